package bind

import "strings"

// IsForm reports whether the binder handles calls of that name itself, so that no function could have it.
func IsForm(name string) bool {
	_, ok := forms[strings.ToLower(name)]
	return ok || takesLambda(name)
}

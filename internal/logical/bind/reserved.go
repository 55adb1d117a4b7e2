package bind

import (
	"maps"
	"slices"
	"strings"
)

// IsForm reports whether the binder handles calls of that name itself, so that no function could have it.
func IsForm(name string) bool {
	_, ok := forms[strings.ToLower(name)]
	return ok || takesLambda(name)
}

// Forms returns the names of the calls without a lambda that the binder handles itself.
func Forms() []string { return slices.Sorted(maps.Keys(forms)) }

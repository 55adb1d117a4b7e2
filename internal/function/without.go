package function

import "strings"

// Without returns a registry that lacks the function of that name.
func (r *Registry) Without(name string) *Registry {
	next := r.With(nil, nil)
	delete(next.scalars, strings.ToLower(name))
	delete(next.aggregates, strings.ToLower(name))
	return next
}

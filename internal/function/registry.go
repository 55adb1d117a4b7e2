package function

import (
	"maps"
	"slices"
	"strings"
)

// Registry finds functions by name, in any case. It is immutable, and its zero value is empty.
type Registry struct {
	scalars    map[string]*Scalar
	aggregates map[string]*Aggregate
}

// With returns a registry that also has the given functions, which replace any of the same name.
func (r *Registry) With(scalars []Scalar, aggregates []Aggregate) *Registry {
	next := &Registry{map[string]*Scalar{}, map[string]*Aggregate{}}
	maps.Copy(next.scalars, r.scalars)
	maps.Copy(next.aggregates, r.aggregates)
	for i := range scalars {
		register(next.scalars, &scalars[i], scalars[i].Name, scalars[i].Aliases)
	}
	for i := range aggregates {
		register(next.aggregates, &aggregates[i], aggregates[i].Name, aggregates[i].Aliases)
	}
	return next
}

// Without returns a registry that lacks the function of that name.
func (r *Registry) Without(name string) *Registry {
	next := r.With(nil, nil)
	delete(next.scalars, strings.ToLower(name))
	delete(next.aggregates, strings.ToLower(name))
	return next
}

func register[F any](byName map[string]*F, f *F, name string, aliases []string) {
	byName[strings.ToLower(name)] = f
	for _, alias := range aliases {
		byName[strings.ToLower(alias)] = f
	}
}

// Scalar returns the scalar function of that name, or nil.
func (r *Registry) Scalar(name string) *Scalar { return r.scalars[strings.ToLower(name)] }

// Aggregate returns the aggregate function of that name, or nil.
func (r *Registry) Aggregate(name string) *Aggregate { return r.aggregates[strings.ToLower(name)] }

// Names returns every name and alias, sorted, but for those with a dot, which belong to some front end.
func (r *Registry) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.scalars)), maps.Keys(r.aggregates))
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, ".") })
	slices.Sort(names)
	return names
}

package function

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Registry finds functions by name, in any case. It is immutable, and its zero value is empty.
type Registry struct {
	load func() tables // or nil
}

type tables struct {
	scalars    map[string]*Scalar
	aggregates map[string]*Aggregate
}

// NewRegistry returns a registry that calls declare when it is first asked for anything.
func NewRegistry(declare func() ([]Scalar, []Aggregate)) *Registry {
	return &Registry{sync.OnceValue(func() tables { return tables{}.with(declare()) })}
}

func (r *Registry) tables() tables {
	if r.load == nil {
		return tables{}
	}
	return r.load()
}

func (t tables) registry() *Registry { return &Registry{func() tables { return t }} }

// With returns a registry that also has the given functions, which replace any of the same name.
func (r *Registry) With(scalars []Scalar, aggregates []Aggregate) *Registry {
	return r.tables().with(scalars, aggregates).registry()
}

func (t tables) with(scalars []Scalar, aggregates []Aggregate) tables {
	next := tables{make(map[string]*Scalar, len(t.scalars)+len(scalars)), make(map[string]*Aggregate, len(t.aggregates)+len(aggregates))}
	maps.Copy(next.scalars, t.scalars)
	maps.Copy(next.aggregates, t.aggregates)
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
	next := r.tables().with(nil, nil)
	delete(next.scalars, strings.ToLower(name))
	delete(next.aggregates, strings.ToLower(name))
	return next.registry()
}

func register[F any](byName map[string]*F, f *F, name string, aliases []string) {
	byName[strings.ToLower(name)] = f
	for _, alias := range aliases {
		byName[strings.ToLower(alias)] = f
	}
}

// Scalar returns the scalar function of that name, or nil.
func (r *Registry) Scalar(name string) *Scalar { return r.tables().scalars[strings.ToLower(name)] }

// Aggregate returns the aggregate function of that name, or nil.
func (r *Registry) Aggregate(name string) *Aggregate {
	return r.tables().aggregates[strings.ToLower(name)]
}

// Names returns every name and alias, sorted, but for those with a dot, which belong to some front end.
func (r *Registry) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.tables().scalars)), maps.Keys(r.tables().aggregates))
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, ".") })
	slices.Sort(names)
	return names
}

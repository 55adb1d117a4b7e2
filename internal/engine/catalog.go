package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format/stored"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical/bind"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// catalog is a session's names and settings at one moment. It is immutable: a change makes a new one.
type catalog struct {
	views     map[string]view // by name, as it was spelled
	functions *function.Registry
	settings  Settings
	cluster   Cluster // or nil
}

// view is a named relation. It is bound anew by each query that uses it.
type view struct {
	relation    unbound.Relation
	attachments []*Attachment
	rows        *stored.Table // of a table, which is a view that scans them. The catalog holds them.
}

func (v view) kind() sql.Object {
	if v.rows != nil {
		return sql.Table
	}
	return sql.View
}

func newCatalog(settings Settings) *catalog {
	return &catalog{views: map[string]view{}, functions: builtin.Registry(), settings: settings}
}

// spelling returns the key of the view that name means. An exact match beats one in another case.
func (c *catalog) spelling(name unbound.Name) (string, bool) {
	if _, ok := c.views[name.Text]; ok || name.Exact {
		return name.Text, ok
	}
	for _, candidate := range c.Names() {
		if strings.EqualFold(candidate, name.Text) {
			return candidate, true
		}
	}
	return name.Text, false
}

// Names lists the views and tables, in order.
func (c *catalog) Names() []string { return slices.Sorted(maps.Keys(c.views)) }

func (c *catalog) clone() *catalog {
	return &catalog{maps.Clone(c.views), c.functions, c.settings, c.cluster}
}

// change applies edit to a copy of the catalog, which becomes the session's unless edit fails.
func (s *Session) change(edit func(*catalog) error) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	last := s.catalog.Load()
	next := last.clone()
	if err := edit(next); err != nil {
		return err
	}
	s.catalog.Store(next)
	for name, v := range last.views {
		if v.rows != nil && v.rows != next.views[name].rows {
			v.rows.Release()
		}
	}
	return nil
}

// Register gives a relation a name, in place of any that had it. The relation is not checked until it is used.
func (s *Session) Register(name string, relation unbound.Relation, attachments ...*Attachment) {
	_ = s.change(func(c *catalog) error {
		c.views[name] = view{relation: relation, attachments: attachments}
		return nil
	})
}

// RegisterFunction makes f callable by its name, in place of any registered before it. It cannot replace a
// built-in function, because the binder and the optimizer write calls to those.
func (s *Session) RegisterFunction(f function.Scalar) error {
	return s.registerFunction(f.Name, []function.Scalar{f}, nil)
}

// RegisterAggregate is RegisterFunction for an aggregate.
func (s *Session) RegisterAggregate(f function.Aggregate) error {
	return s.registerFunction(f.Name, nil, []function.Aggregate{f})
}

// DropFunction takes back a function or an aggregate that has been registered.
func (s *Session) DropFunction(name string) {
	_ = s.change(func(c *catalog) error {
		c.functions = c.functions.Without(name)
		return nil
	})
}

// Threads returns how many threads a query that starts now would use.
func (s *Session) Threads() int { return s.catalog.Load().settings.Threads }

func (s *Session) registerFunction(name string, scalars []function.Scalar, aggregates []function.Aggregate) error {
	builtins := builtin.Registry()
	if builtins.Scalar(name) != nil || builtins.Aggregate(name) != nil || bind.IsForm(name) {
		return fmt.Errorf("%q is a built-in function: choose another name", name)
	}
	return s.change(func(c *catalog) error {
		c.functions = c.functions.Without(name).With(scalars, aggregates)
		return nil
	})
}

package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical/bind"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// catalog is a session's names at one moment. It is immutable: a change makes a new one.
type catalog struct {
	views     map[string]view // by name, as it was spelled
	functions *function.Registry
}

// view is a named relation. It is bound anew by each query that uses it.
type view struct {
	relation    unbound.Relation
	attachments []*Attachment
}

func newCatalog() *catalog { return &catalog{map[string]view{}, builtin.Registry()} }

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

// Lookup implements [bind.Catalog].
func (c *catalog) Lookup(name unbound.Name) (unbound.Relation, bool) {
	key, ok := c.spelling(name)
	return c.views[key].relation, ok
}

// Names implements [bind.Catalog].
func (c *catalog) Names() []string { return slices.Sorted(maps.Keys(c.views)) }

func (c *catalog) clone() *catalog { return &catalog{maps.Clone(c.views), c.functions} }

// change applies edit to a copy of the catalog, which becomes the session's unless edit fails.
func (s *Session) change(edit func(*catalog) error) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	next := s.catalog.Load().clone()
	if err := edit(next); err != nil {
		return err
	}
	s.catalog.Store(next)
	return nil
}

// Register gives a relation a name, in place of any that had it. The relation is not checked until it is used.
func (s *Session) Register(name string, relation unbound.Relation, attachments ...*Attachment) {
	_ = s.change(func(c *catalog) error {
		c.views[name] = view{relation, attachments}
		return nil
	})
}

// RegisterFunction makes f callable by its name, in place of any registered before it. It cannot replace a
// built-in function, because the binder and the optimizer write calls to those.
func (s *Session) RegisterFunction(f function.Scalar) error {
	builtins := builtin.Registry()
	if builtins.Scalar(f.Name) != nil || builtins.Aggregate(f.Name) != nil || bind.IsForm(f.Name) {
		return fmt.Errorf("%q is a built-in function: choose another name", f.Name)
	}
	return s.change(func(c *catalog) error {
		c.functions = c.functions.With([]function.Scalar{f}, nil)
		return nil
	})
}

func (s *Session) createView(ctx context.Context, create *sql.Create) error {
	return s.change(func(c *catalog) error {
		key, exists := c.spelling(create.Name)
		if exists && !create.Replace {
			return create.Errorf("view %q already exists: use CREATE OR REPLACE VIEW", key)
		}
		relation := create.Relation
		if len(create.Columns) > 0 {
			relation = &unbound.Alias{Pos: create.Pos, Input: relation, Name: create.Name, Columns: create.Columns}
		}
		delete(c.views, key)
		c.views[create.Name.Text] = view{relation: relation}
		// Binding with the view in place also refuses one that would refer to itself.
		_, err := s.newQuery(ctx, c, nil).bind(relation)
		return err
	})
}

func (s *Session) dropView(drop *sql.Drop) error {
	return s.change(func(c *catalog) error {
		key, exists := c.spelling(drop.Name)
		if !exists && !drop.IfExists {
			return drop.Errorf("view %q does not exist", key)
		}
		delete(c.views, key)
		return nil
	})
}

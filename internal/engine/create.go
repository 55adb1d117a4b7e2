package engine

import (
	"context"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format/stored"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

func (s *Session) create(ctx context.Context, create *sql.Create) error {
	relation := create.Relation
	if len(create.Columns) > 0 {
		relation = &unbound.Alias{Pos: create.Pos, Input: relation, Name: create.Name, Columns: create.Columns}
	}
	if create.Kind == sql.Table {
		return s.createTable(ctx, create, relation)
	}
	return s.change(func(c *catalog) error {
		if wanted, err := c.clear(create); !wanted {
			return err
		}
		c.views[create.Name.Text] = view{relation: relation}
		// Binding with the view in place also refuses one that would refer to itself.
		_, err := s.newQuery(ctx, c, nil).bind(relation)
		return err
	})
}

// clear frees the name that a statement wants, and reports whether the statement is to go on.
func (c *catalog) clear(create *sql.Create) (bool, error) {
	key, exists := c.spelling(create.Name)
	switch kind := c.views[key].kind(); {
	case !exists:
	case create.IfNotExists:
		return false, nil
	case kind != create.Kind:
		return false, create.Errorf("%s %q already exists: drop it first, or choose another name", kind, key)
	case !create.Replace:
		return false, create.Errorf("%s %q already exists: use CREATE OR REPLACE %s", kind, key, strings.ToUpper(string(kind)))
	}
	delete(c.views, key)
	return true, nil
}

// createTable runs the query without locking the catalog, and so checks the name both before and after.
func (s *Session) createTable(ctx context.Context, create *sql.Create, relation unbound.Relation) error {
	if wanted, err := s.catalog.Load().clone().clear(create); !wanted {
		return err
	}
	result, err := s.Query(ctx, relation)
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, f := range result.Schema {
		if taken[f.Name] {
			return create.Errorf("the table would have two columns named %q; give one an alias", f.Name)
		}
		taken[f.Name] = true
	}
	rows, err := stored.New(result.Schema, result.Batches, s.tables)
	if err != nil {
		return err
	}
	defer rows.Release()
	return s.change(func(c *catalog) error {
		wanted, err := c.clear(create)
		if wanted {
			scan, attachment := AttachTable(create.Name.Text, rows)
			c.views[create.Name.Text] = view{scan, []*Attachment{attachment}, rows}
			rows.Hold()
		}
		return err
	})
}

func (s *Session) drop(drop *sql.Drop) error {
	return s.change(func(c *catalog) error {
		key, exists := c.spelling(drop.Name)
		switch kind := c.views[key].kind(); {
		case !exists && !drop.IfExists:
			return drop.Errorf("%s %q does not exist%s", drop.Kind, key, suggestion(key, c.Names()))
		case exists && kind != drop.Kind:
			return drop.Errorf("%q is a %s: use DROP %s", key, kind, strings.ToUpper(string(kind)))
		}
		delete(c.views, key)
		return nil
	})
}

func suggestion(name string, candidates []string) string {
	if nearest, ok := unbound.Nearest(name, candidates); ok {
		return `; did you mean "` + nearest + `"?`
	}
	return ""
}

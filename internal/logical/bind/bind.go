// Package bind turns an unbound query into a logical plan: it resolves names, types expressions, and
// turns subqueries into joins.
//
// Binding a relation gives a plan and the fields by which its columns can be named. The fields of a FROM
// clause make a scope, in which expressions are bound, and scopes nest as subqueries do.
//
// A query block is bound in two steps. First all its expressions are bound over the FROM clause, with a
// placeholder column for each aggregate, subquery and unnest. Then its operators are stacked in SQL's
// order, and each placeholder is supplied by a node just beneath the first operator that reads it.
//
// A mistake can be found at any depth and always ends the work, so inside the package it unwinds the
// stack, as in go/parser, and [Bind] returns it.
package bind

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Limits on a query once its views and CTEs are expanded. They are far above real use, and stop a
// definition that doubles at every step long before it fills memory.
const (
	maxDepth     = 10_000    // relations and expressions within one another
	maxRelations = 50_000    // tables, joins, query blocks and DataFrame steps
	maxColumns   = 100_000   // of one relation
	maxTerms     = 2_000_000 // expression nodes, and columns of relations
)

// Catalog holds the views and registered tables of a session.
type Catalog interface {
	// Lookup returns the definition of a view or table.
	Lookup(name unbound.Name) (unbound.Relation, bool)
	// Names lists what Lookup can find.
	Names() []string
	// Evaluate runs a small query whose rows the plan depends on, such as the values of a pivot.
	Evaluate(query unbound.Relation) ([][]types.Value, error)
}

// Bind returns the plan of a query. Its root's columns are the result's, by name and in order. A mistake
// in the query is an [*unbound.Error].
func Bind(env *logical.Env, catalog Catalog, query unbound.Relation) (root *logical.Node, err error) {
	defer func() {
		switch raised := recover().(type) {
		case nil:
		case mistake:
			err = raised.error
		default:
			panic(raised)
		}
	}()
	b := &binder{
		env:      env,
		catalog:  catalog,
		files:    map[string]format.Source{},
		ready:    map[unbound.Relation]relation{},
		deferred: map[expr.ColumnID]*deferred{},
		once:     map[*expr.Expr]reuse{},
		written:  map[*expr.Expr]unbound.Pos{},
	}
	result := b.relation(query, enclosing{})
	return b.project(result.node, result.outputs()).node, nil
}

// binder is the state of one call of [Bind].
type binder struct {
	env     *logical.Env
	catalog Catalog

	files    map[string]format.Source      // paths already listed, so that a query sees one set of files
	views    []openView                    // those being expanded, outermost first
	ready    map[unbound.Relation]relation // bound ahead of their one use
	deferred map[expr.ColumnID]*deferred   // what each subquery's or unnest's placeholder stands for
	once     map[*expr.Expr]reuse          // expressions with several uses that must not run twice
	written  map[*expr.Expr]unbound.Pos    // where each reference to a column stands in the query

	conditionals int // how many CASEs and COALESCEs are around the expression being bound

	depth, relations, terms int
}

// mistake is what the binder panics with to end its work.
type mistake struct{ error }

// failf ends the binding with an error at pos.
func (b *binder) failf(pos unbound.Pos, message string, args ...any) {
	b.check(pos, fmt.Errorf(message, args...))
}

// check ends the binding if err is not nil.
func (b *binder) check(pos unbound.Pos, err error) {
	if err == nil {
		return
	}
	if len(b.views) > 0 {
		// pos is in the text that defined the view, and not in the query at hand.
		if pos != (unbound.Pos{}) {
			err = fmt.Errorf("in view %q: %w", b.views[len(b.views)-1].use.Name.Text, err)
		}
		pos = b.views[0].use.Pos
	}
	panic(mistake{&unbound.Error{Pos: pos, Err: err}})
}

// unknown ends the binding because nothing of some kind has that name.
func (b *binder) unknown(pos unbound.Pos, kind, name string, candidates []string) {
	if nearest, ok := unbound.Nearest(name, candidates); ok {
		b.failf(pos, "unknown %s %q; did you mean %q?", kind, name, nearest)
	}
	b.failf(pos, "unknown %s %q", kind, name)
}

// descend goes one level into the query. The caller defers ascend.
func (b *binder) descend(pos unbound.Pos) {
	if b.depth++; b.depth > maxDepth {
		b.failf(pos, "the query is nested more than %d levels deep", maxDepth)
	}
}

func (b *binder) ascend() { b.depth-- }

// spend counts terms against the limit on a query's size.
func (b *binder) spend(pos unbound.Pos, terms int) {
	if b.terms += terms; b.terms > maxTerms {
		b.failf(pos, "the query expands to more than %d expressions and columns", maxTerms)
	}
}

// Package logical is the bound plan: what a query computes, with every name resolved and every
// expression typed, but not yet how.
//
// A plan is a tree of [Node]s, each an [Operator] and its inputs. Both are immutable data, so a rewrite
// builds new nodes and shares the rest. Columns are named by ids that are unique within a plan, so a
// rule can move an operator or reorder a join without renumbering anything. Only the inputs of a union
// or recursion, and the root's output, are matched by position.
//
// Subpackage unbound is the plan as a front end writes it, and bind turns that into this.
package logical

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Node is an operator applied to inputs. Build one with [New].
type Node struct {
	Op      Operator
	Inputs  []*Node
	Columns []expr.Column // the output
}

// Operator is what a node does: a pointer to one of this package's operator structs.
type Operator interface {
	// Output returns the columns that the operator gives for the inputs.
	Output(inputs []*Node) []expr.Column
	// MapExprs returns a copy of the operator with each of its expressions replaced by f's result.
	MapExprs(f func(*expr.Expr) *expr.Expr) Operator
}

// New returns the node that applies op to inputs.
func New(op Operator, inputs ...*Node) *Node {
	return &Node{Op: op, Inputs: inputs, Columns: op.Output(inputs)}
}

// Exprs returns the expressions of the node's operator.
func (n *Node) Exprs() []*expr.Expr { return expr.Mapped(n.Op.MapExprs) }

// Env is what the planning of one query draws on, from binding to the physical plan.
type Env struct {
	Context   context.Context
	Functions *function.Registry
	Tables    *format.Tables
	// NoScaledDecode keeps the optimizer from trading a little accuracy for speed.
	NoScaledDecode bool

	lastColumn expr.ColumnID
	lastShared int
}

// NewColumn returns a column with an id that the plan does not use yet.
func (e *Env) NewColumn(name string, t types.Type) expr.Column {
	e.lastColumn++
	return expr.Column{ID: e.lastColumn, Name: name, Type: t}
}

// NewSharedID returns an id for a [With] that the plan does not use yet.
func (e *Env) NewSharedID() int {
	e.lastShared++
	return e.lastShared
}

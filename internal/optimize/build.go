package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// This file has the small pieces that rules build plans from and take them apart with.

// filter returns the rows of input that pass the conditions, if there are any.
func filter(input *logical.Node, conditions ...*expr.Expr) *logical.Node {
	if len(conditions) == 0 {
		return input
	}
	return logical.New(&logical.Filter{Conditions: conditions}, input)
}

func project(input *logical.Node, items []expr.Named) *logical.Node {
	return logical.New(&logical.Project{Items: items}, input)
}

// pick returns a projection that passes the columns through.
func pick(input *logical.Node, columns []expr.Column) *logical.Node {
	return project(input, slicefn.Map(columns, expr.Column.Pass))
}

// oneRow returns a row that has no columns.
func oneRow() *logical.Node { return logical.New(&logical.Values{Rows: [][]types.Value{{}}}) }

func join(kind logical.JoinKind, conditions []*expr.Expr, inputs ...*logical.Node) *logical.Node {
	return logical.New(&logical.Join{Kind: kind, Conditions: conditions}, inputs...)
}

// asJoin returns the node's operator if it is a join of one of the kinds, and otherwise nil.
func asJoin(node *logical.Node, kinds ...logical.JoinKind) *logical.Join {
	if op, ok := node.Op.(*logical.Join); ok && slices.Contains(kinds, op.Kind) {
		return op
	}
	return nil
}

// readsByPosition reports whether the columns of node's inputs match its own by their places.
func readsByPosition(node *logical.Node) bool {
	switch node.Op.(type) {
	case *logical.Union, *logical.Recursive:
		return true
	}
	return false
}

// pads reports whether a join may give rows that have NULLs in place of a side's columns.
func pads(kind logical.JoinKind, side int) bool {
	if side == 0 {
		return kind == logical.RightJoin || kind == logical.FullJoin
	}
	return kind == logical.LeftJoin || kind == logical.SingleJoin || kind == logical.FullJoin
}

// ignoresUnmatched reports whether a side's rows that have no match make no difference to a join.
func ignoresUnmatched(kind logical.JoinKind, side int) bool {
	if side == 0 {
		return kind == logical.InnerJoin || kind == logical.SemiJoin || kind == logical.RightJoin
	}
	return kind != logical.RightJoin && kind != logical.FullJoin
}

func substituteAll(exprs []*expr.Expr, defined map[expr.ColumnID]*expr.Expr) []*expr.Expr {
	return slicefn.Map(exprs, func(e *expr.Expr) *expr.Expr { return e.Substitute(defined) })
}

// substituteOp returns op with references to the defined columns replaced.
func substituteOp(op logical.Operator, defined map[expr.ColumnID]*expr.Expr) logical.Operator {
	return op.MapExprs(func(e *expr.Expr) *expr.Expr { return e.Substitute(defined) })
}

func isLiteral(e *expr.Expr) bool { return e.Op == expr.OpLiteral }

func isNullLiteral(e *expr.Expr) bool { return isLiteral(e) && e.Value.Null }

// isTruth reports whether e is the literal TRUE or FALSE, as given.
func isTruth(e *expr.Expr, truth bool) bool {
	return isLiteral(e) && !e.Value.Null && e.Value.Bool() == truth
}

// isTrivial reports whether e costs nothing to repeat.
func isTrivial(e *expr.Expr) bool { return e.Op == expr.OpColumn || isLiteral(e) }

// isComputed reports whether an item does more than pass on or rename a column.
func isComputed(item expr.Named) bool { return item.Expr.Op != expr.OpColumn }

// isCostly reports whether e must run at most once for a row.
func isCostly(e *expr.Expr) bool { return !e.Repeatable() }

// isHarmless reports whether e may be evaluated for any row, any number of times.
func isHarmless(e *expr.Expr) bool { return e.Repeatable() && !e.CanFail() }

// isEquality reports whether e is a comparison that a hash table can answer.
func isEquality(e *expr.Expr) bool {
	return e.Op == expr.OpCompare && (e.Comparison == types.Eq || e.Comparison == types.NotDistinct)
}

func null(t types.Type) *expr.Expr { return expr.Literal(types.NullValue(t)) }

// where returns the items that pass test.
func where[T any](items []T, test func(T) bool) (passed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

package logical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// Window adds a column for each call. Rows that tie in Order are taken in their input order. With no
// Partition and no Order it keeps the order of its rows, and otherwise it promises none.
type Window struct {
	Partition []*expr.Expr
	Order     []expr.SortKey
	Calls     []expr.WindowCall
	// Top, unless zero, is a hint beneath a filter that only the first so many rows of each partition, and
	// their peers, are needed. No call then depends on later rows.
	Top int64
}

// Expand gives each input row once for each of its projections, in no promised order. Grouping sets are
// an Aggregate over it.
type Expand struct {
	Columns     []expr.Column
	Projections [][]*expr.Expr // each has an expression for every column
}

// Recursive gives the rows of its first input, and then those of its second, again and again until that
// gives none. Within the second, a [Shared] of the same ID reads the rows of the round before, from
// Columns. Both inputs match Columns by position and type.
type Recursive struct {
	ID       int
	Columns  []expr.Column
	Distinct bool // a row that has been given before is dropped
}

// AsOfJoin pairs each left row with at most one right row: of those that meet the Keys and Nearest, the
// one whose side of Nearest is closest to the left row's. Every condition compares an expression of the
// left input with one of the right, in that order.
type AsOfJoin struct {
	Keys    []*expr.Expr // equalities
	Nearest *expr.Expr   // an inequality
	Outer   bool         // a left row with no match is kept, padded with NULLs
}

// Output implements [Operator].
func (w *Window) Output(inputs []*Node) []expr.Column {
	return slices.Concat(inputs[0].Columns, slicefn.Map(w.Calls, func(call expr.WindowCall) expr.Column { return call.Column }))
}

// MapExprs implements [Operator].
func (w *Window) MapExprs(f exprMapper) Operator {
	return &Window{slicefn.Map(w.Partition, f), mapKeys(w.Order, f), slicefn.Map(w.Calls, func(call expr.WindowCall) expr.WindowCall {
		call.Args, call.Filter = slicefn.Map(call.Args, f), mapOptional(call.Filter, f)
		call.Frame.Start.Offset, call.Frame.End.Offset = mapOptional(call.Frame.Start.Offset, f), mapOptional(call.Frame.End.Offset, f)
		return call
	}), w.Top}
}

// Output implements [Operator].
func (e *Expand) Output([]*Node) []expr.Column { return e.Columns }

// MapExprs implements [Operator].
func (e *Expand) MapExprs(f exprMapper) Operator {
	return &Expand{e.Columns, slicefn.Map(e.Projections, func(exprs []*expr.Expr) []*expr.Expr { return slicefn.Map(exprs, f) })}
}

// Output implements [Operator].
func (r *Recursive) Output([]*Node) []expr.Column { return r.Columns }

// MapExprs implements [Operator].
func (r *Recursive) MapExprs(exprMapper) Operator { return r }

// Output implements [Operator].
func (*AsOfJoin) Output(inputs []*Node) []expr.Column {
	return slices.Concat(inputs[0].Columns, inputs[1].Columns)
}

// MapExprs implements [Operator]. It maps the sides of each condition, so that they stay comparisons, and in place.
func (j *AsOfJoin) MapExprs(f exprMapper) Operator {
	sides := func(condition *expr.Expr) *expr.Expr { return condition.MapArgs(f) }
	return &AsOfJoin{slicefn.Map(j.Keys, sides), sides(j.Nearest), j.Outer}
}

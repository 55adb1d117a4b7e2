package tailrace

import (
	"errors"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// Window says which rows a window function sees, for [Expr.Over]. It is immutable, and its zero value is all rows.
//
// Once it has an order, an aggregate over it sees the partition up to the last row that ties with the current one,
// unless [Window.Rows], [Window.Range] or [Window.Groups] gives another frame.
type Window struct {
	window unbound.Window
	baggage
}

// PartitionBy lets a row see only those with equal keys. Each key is a column's name or an [Expr].
func (w Window) PartitionBy(keys ...any) Window {
	w.window.Partition = w.exprs(keys)
	return w
}

// OrderBy orders each partition, by keys as [DataFrame.Sort] takes them.
func (w Window) OrderBy(keys ...any) Window {
	w.window.OrderBy = w.sortKeys(keys)
	return w
}

// Rows gives a frame whose bounds count rows.
func (w Window) Rows(start, end Bound) Window { return w.frame(expr.RowsFrame, start, end) }

// Range gives a frame whose bounds are distances in the value of the one sort key, such as an [Interval].
func (w Window) Range(start, end Bound) Window { return w.frame(expr.RangeFrame, start, end) }

// Groups gives a frame whose bounds count groups of rows that tie.
func (w Window) Groups(start, end Bound) Window { return w.frame(expr.GroupsFrame, start, end) }

func (w Window) frame(units expr.FrameUnits, start, end Bound) Window {
	frame := &unbound.Frame{Units: units, Start: w.bound(start), End: w.bound(end)}
	if end.kind == expr.UnboundedPreceding {
		frame.End.Kind = expr.UnboundedFollowing
	}
	w.fail(frame.Check(unbound.Pos{}))
	w.window.Frame = frame
	return w
}

func (b *baggage) bound(bound Bound) unbound.FrameBound {
	if bound.kind == expr.Preceding || bound.kind == expr.Following {
		return unbound.FrameBound{Kind: bound.kind, Offset: b.use(bound.offset)}
	}
	return unbound.FrameBound{Kind: bound.kind}
}

// Exclusion is the rows that [Window.Exclude] takes out of a frame.
type Exclusion int

// The exclusions.
const (
	ExcludeCurrentRow Exclusion = iota + 1
	ExcludeGroup                // the current row and those that tie with it
	ExcludeTies                 // those that tie with it, but not the row itself
)

// Exclude takes rows out of the frame that w has been given.
func (w Window) Exclude(rows Exclusion) Window {
	switch {
	case w.window.Frame == nil:
		w.fail(errors.New("the window has no frame to exclude from: call Rows, Range or Groups first"))
	case rows < ExcludeCurrentRow || rows > ExcludeTies:
		w.fail(fmt.Errorf("%d is not an exclusion", rows))
	default:
		frame := *w.window.Frame
		frame.Exclude, w.window.Frame = expr.FrameExclusion(rows), &frame
	}
	return w
}

// Bound is where a window's frame starts or ends. Both ends are in the frame.
type Bound struct {
	kind   expr.BoundKind
	offset Expr
}

// Unbounded is the partition's first row as a start, and its last as an end.
func Unbounded() Bound { return Bound{kind: expr.UnboundedPreceding} }

// CurrentRow is the row itself. In a range or in groups, it takes in the rows that tie with it.
func CurrentRow() Bound { return Bound{kind: expr.CurrentRow} }

// Preceding is some distance before the current row.
func Preceding(distance any) Bound { return Bound{expr.Preceding, operand(distance)} }

// Following is some distance after the current row.
func Following(distance any) Bound { return Bound{expr.Following, operand(distance)} }

// Over computes e, which is an aggregate or a window function, for each row over its window. [Call] reaches the
// window functions that have no method, such as ntile and nth_value. A step that has one promises no order of rows,
// unless its windows have neither partitions nor an order.
func (e Expr) Over(w Window) Expr {
	e.add(w.baggage)
	return e.withCall("Over", func(c *unbound.Call) { c.Over = &w.window })
}

// IgnoreNulls makes a window function that picks a value, such as [Expr.Lag], pass over NULLs.
func (e Expr) IgnoreNulls() Expr {
	return e.withCall("IgnoreNulls", func(c *unbound.Call) { c.IgnoreNulls = true })
}

// RowNumber is the window function that numbers the rows of each partition from 1.
func RowNumber() Expr { return Call("row_number") }

// Rank is [RowNumber], except that rows that tie all get the number of the first.
func Rank() Expr { return Call("rank") }

// DenseRank is [Rank] without gaps.
func DenseRank() Expr { return Call("dense_rank") }

// Lag is the window function that gives e from so many rows before, or NULL if there is no such row.
func (e Expr) Lag(rows any) Expr { return Call("lag", e, rows) }

// Lead is [Expr.Lag] for rows after.
func (e Expr) Lead(rows any) Expr { return Call("lead", e, rows) }

// Qualify is [DataFrame.Filter] for a condition that has window functions.
func (df DataFrame) Qualify(condition Expr) DataFrame {
	return df.then(&unbound.Select{Items: star(&unbound.Star{}), From: df.input(), Qualify: df.use(condition)})
}

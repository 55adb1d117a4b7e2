package format

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// MayMatch reports whether filter may be TRUE for a row of a split whose columns stats describes. It
// says false only when the statistics prove it.
//
// [Stats] do not hold the number of rows, so a split of only NULLs is recognised by a Min that is NULL.
func MayMatch(filter *expr.Expr, stats func(expr.ColumnID) Stats) bool {
	return mayBe(true, filter, stats)
}

// mayBe reports whether e may have the given truth value, which NULL never is.
func mayBe(truth bool, e *expr.Expr, stats func(expr.ColumnID) Stats) bool {
	switch e.Op {
	case expr.OpLiteral:
		return !e.Value.Null && e.Value.Bool() == truth
	case expr.OpNot:
		return mayBe(!truth, e.Args[0], stats)
	case expr.OpAnd, expr.OpOr:
		oneSuffices := (e.Op == expr.OpOr) == truth
		for _, arg := range e.Args {
			if mayBe(truth, arg, stats) == oneSuffices {
				return oneSuffices
			}
		}
		return !oneSuffices
	case expr.OpColumn:
		return stats(e.Column).mayCompare(types.Eq, types.BoolValue(truth))
	case expr.OpCompare:
		c := e.Comparison
		if !truth {
			c = c.Negate()
		}
		return mayCompare(c, e.Args[0], e.Args[1], stats)
	case expr.OpIn:
		return e.Args[0].Op != expr.OpColumn || stats(e.Args[0].Column).mayBeIn(truth, e.Values)
	case expr.OpIsNull:
		return e.Args[0].Op != expr.OpColumn || stats(e.Args[0].Column).mayBeNull(truth)
	}
	return true
}

func mayCompare(c types.Comparison, left, right *expr.Expr, stats func(expr.ColumnID) Stats) bool {
	switch {
	case left.Op == expr.OpColumn && right.Op == expr.OpLiteral:
		return stats(left.Column).mayCompare(c, *right.Value)
	case left.Op == expr.OpLiteral && right.Op == expr.OpColumn:
		return stats(right.Column).mayCompare(c.Flip(), *left.Value)
	}
	return true
}

func (s Stats) allNull() bool { return s.Min != nil && s.Min.Null }

func (s Stats) mayBeNull(truth bool) bool {
	if truth {
		return s.Nulls != 0
	}
	return !s.allNull()
}

func (s Stats) mayBeIn(truth bool, values []types.Value) bool {
	if truth {
		return slices.ContainsFunc(values, func(v types.Value) bool { return s.mayCompare(types.Eq, v) })
	}
	return !slices.ContainsFunc(values, func(v types.Value) bool { return !s.mayCompare(types.Ne, v) })
}

// mayCompare reports whether "column c v" may be TRUE.
func (s Stats) mayCompare(c types.Comparison, v types.Value) bool {
	switch {
	case v.Null && c >= types.NotDistinct:
		return s.mayBeNull(c == types.NotDistinct)
	case c == types.Distinct && s.mayBeNull(true):
		return true
	case v.Null || s.allNull():
		return false
	}
	// The orders in which some value may stand to v run from lowest to highest.
	lowest, highest := -1, 1
	if s.Min != nil {
		lowest = s.Min.Compare(v)
	}
	if s.Max != nil {
		highest = s.Max.Compare(v)
	}
	inBounds := c.Holds(lowest) || c.Holds(highest) || (lowest < 0 && highest > 0 && c.Holds(0))
	isEquality := c == types.Eq || c == types.NotDistinct
	return inBounds && (!isEquality || s.MayContain == nil || s.MayContain(v))
}

// SplitStats returns what [MayMatch] should be told of a column of a split: the table's statistics,
// with a NULL Min and Max if the split holds nothing else.
func SplitStats(table Table, split, column int) Stats {
	stats := table.Stats(split, column)
	if stats.Nulls > 0 && stats.Nulls == table.Rows(split) {
		null := types.NullValue(table.Schema()[column].Type)
		stats.Min, stats.Max = &null, &null
	}
	return stats
}

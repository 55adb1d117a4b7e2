package estimate

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// The shares of rows that pass a condition when statistics say nothing of it.
const (
	// thresholdShare is for a comparison with a constant. People set thresholds to pick out the few.
	thresholdShare = 0.2
	// orderShare is for a comparison of two columns, where either may be the larger.
	orderShare = 0.5
	// testShare is for a function such as LIKE.
	testShare = 0.1
	// flagShare is for a boolean column.
	flagShare = 0.5
	// equalShare is for an equality on a column that may have any number of values.
	equalShare = 0.005
)

// filtered returns the profile of the rows of p for which all conditions are TRUE.
func (p *profile) filtered(conditions []*expr.Expr) *profile {
	if len(conditions) == 0 {
		return p
	}
	share, narrowed := p.conjunction(conditions)
	result := p.resized(p.rows * share)
	for id, c := range narrowed {
		c.Distinct = min(c.Distinct, result.column(expr.Column{ID: id}.Ref()).Distinct)
		result.columns[id] = c
	}
	return result
}

// conjunction returns the share of rows that pass all conditions, and the columns that they compare with
// constants. Each comparison sees its column as the last one left it, so two bounds make one range.
func (p *profile) conjunction(conditions []*expr.Expr) (share float64, narrowed map[expr.ColumnID]Column) {
	share, narrowed = 1, map[expr.ColumnID]Column{}
	for _, condition := range expr.And(conditions...).Operands(expr.OpAnd) {
		if !testsConstants(condition) || condition.Args[0].Op != expr.OpColumn {
			share *= p.selectivity(condition)
			continue
		}
		id := condition.Args[0].Column
		c, ok := narrowed[id]
		if !ok {
			c = p.column(condition.Args[0])
		}
		share *= c.narrow(condition)
		narrowed[id] = c
	}
	return share, narrowed
}

func testsConstants(e *expr.Expr) bool {
	return e.Op == expr.OpIn || e.Op == expr.OpCompare && e.Args[1].Op == expr.OpLiteral
}

// selectivity returns the share of p's rows for which e is TRUE.
func (p *profile) selectivity(e *expr.Expr) float64 {
	if testsConstants(e) {
		c := p.column(e.Args[0])
		return c.narrow(e)
	}
	switch e.Op {
	case expr.OpLiteral:
		if e.Value.Bool() {
			return 1
		}
		return 0
	case expr.OpAnd:
		share, _ := p.conjunction(e.Args)
		return share
	case expr.OpOr:
		share := 0.0 // people write branches that seldom overlap
		for _, arg := range e.Args {
			share += p.selectivity(arg)
		}
		return min(share, 1)
	case expr.OpNot:
		return max(1-p.selectivity(e.Args[0]), equalShare)
	case expr.OpIsNull:
		return max(p.column(e.Args[0]).nulls, 1/max(p.rows, 1))
	case expr.OpCompare:
		equal := KeySelectivity([]Key{{p.column(e.Args[0]), p.column(e.Args[1])}})
		return compareShare(e.Comparison, equal, orderShare)
	case expr.OpColumn:
		return flagShare
	}
	return testShare
}

func compareShare(c types.Comparison, equal, ordered float64) float64 {
	switch c {
	case types.Eq, types.NotDistinct:
		return equal
	case types.Ne, types.Distinct:
		return max(1-equal, equalShare)
	}
	return ordered
}

// narrow restricts c to the values that pass a test against constants, and returns the share of rows
// that do. The share is never 0, since statistics may be loose.
func (c *Column) narrow(test *expr.Expr) float64 {
	each := 1 / c.Distinct
	if !c.measured && (!c.span.known || c.span.step == 0) {
		each = max(each, equalShare)
	}
	var share float64
	switch {
	case test.Op == expr.OpIn:
		share = min(each*float64(len(test.Values)), 1)
		c.keep(float64(len(test.Values)))
	case test.Comparison == types.Eq || test.Comparison == types.NotDistinct:
		share, c.span = each, spanOf(test.Args[1].Value, test.Args[1].Value)
		c.keep(1)
	default:
		share = compareShare(test.Comparison, each, max(c.bound(test.Comparison, *test.Args[1].Value), min(each, equalShare)))
		c.Distinct, c.domain = max(c.Distinct*share, 1), max(c.domain*share, 1)
	}
	share *= max(1-c.nulls, equalShare)
	c.nulls = 0
	return share
}

func (c *Column) keep(values float64) {
	values = max(values, 1)
	c.Distinct, c.domain, c.measured = min(c.Distinct, values), min(c.domain, values), true
}

// bound cuts c's span at v, and returns the share of it that is left.
func (c *Column) bound(comparison types.Comparison, v types.Value) float64 {
	at, ok := position(v)
	before := c.span.length()
	if !ok || !c.span.known || before == 0 {
		return thresholdShare
	}
	gap := 0.0
	if comparison == types.Lt || comparison == types.Gt {
		gap = c.span.step
	}
	switch comparison {
	case types.Lt, types.Le:
		c.span.hi = min(c.span.hi, at-gap)
	case types.Gt, types.Ge:
		c.span.lo = max(c.span.lo, at+gap)
	}
	return c.span.length() / before
}

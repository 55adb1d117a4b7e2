package estimate

import (
	"maps"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	// unmatchedShare is the least share of rows that an anti join is expected to keep. Whoever wrote it
	// expects some, even where statistics suggest that every row has a match.
	unmatchedShare = 0.2
	// residualShare is the share of rows with equal keys that also have a match under other conditions.
	residualShare = 0.5
)

// Key is a pair of columns that a join equates.
type Key struct{ Left, Right Column }

// domain returns how many values the two columns draw on together.
func (k Key) domain() float64 {
	small, large := k.Left, k.Right
	if small.domain > large.domain {
		small, large = large, small
	}
	// A table such as a calendar covers far more values than are in use. Whoever picks out a few of its rows
	// picks among those in use.
	if small.span.known && large.span.known && small.span.length() < large.span.length()/2 && large.Distinct <= 2*small.domain {
		return max(small.domain, large.Distinct)
	}
	if large.measured {
		return large.domain
	}
	// The larger count is only a bound, and most often that of a foreign key, which repeats the other
	// column's values. So take its values to be as dense as the other's.
	if small.span.known && large.span.known && small.span.length() > 0 {
		return min(small.domain*max(large.span.length()/small.span.length(), 1), large.domain)
	}
	return small.domain
}

// KeySelectivity returns the share of pairs of rows that agree on all keys. Keys between the same two
// tables are one compound key, which has no more values than the smaller table has rows.
func KeySelectivity(keys []Key) float64 {
	share := 1.0
	for i, key := range keys {
		sameTables := func(o Key) bool {
			return o.Left.table == key.Left.table && o.Right.table == key.Right.table ||
				o.Left.table == key.Right.table && o.Right.table == key.Left.table
		}
		if slices.ContainsFunc(keys[:i], sameTables) {
			continue
		}
		product, largest := 1.0, 1.0
		for _, part := range keys[i:] {
			if sameTables(part) {
				product, largest = product*part.domain(), max(largest, part.domain())
			}
		}
		share /= max(min(product, key.Left.table.rows, key.Right.table.rows), largest)
	}
	return share
}

// matching is a join's conditions, taken apart.
type matching struct {
	keys     []Key
	operands [][2]*expr.Expr // of each key
	others   []*expr.Expr
}

func matchingOf(conditions []*expr.Expr, left, right *profile) (m matching) {
	for _, c := range conditions {
		if c.Op == expr.OpCompare && (c.Comparison == types.Eq || c.Comparison == types.NotDistinct) {
			a, b := c.Args[0], c.Args[1]
			if right.describes(a) {
				a, b = b, a
			}
			if left.describes(a) && right.describes(b) {
				m.keys = append(m.keys, Key{left.column(a), right.column(b)})
				m.operands = append(m.operands, [2]*expr.Expr{a, b})
				continue
			}
		}
		m.others = append(m.others, c)
	}
	return m
}

// describes reports whether e reads some columns, and only p's.
func (p *profile) describes(e *expr.Expr) bool {
	columns := expr.Columns(e)
	return len(columns) > 0 && !slices.ContainsFunc(columns, func(c expr.Column) bool {
		_, ok := p.columns[c.ID]
		return !ok
	})
}

func joined(op *logical.Join, left, right *profile) *profile {
	m := matchingOf(op.Conditions, left, right)
	switch op.Kind {
	case logical.MarkJoin:
		return left
	case logical.SemiJoin:
		return m.equated(left.resized(left.rows * m.matchedShare(right)))
	case logical.AntiJoin:
		return left.resized(left.rows * max(1-m.matchedShare(right), unmatchedShare))
	}
	rows := left.rows * right.rows * KeySelectivity(m.keys)
	if len(m.others) > 0 {
		rows *= left.cross(right).selectivity(expr.And(m.others...))
	}
	switch op.Kind {
	case logical.LeftJoin:
		rows = max(rows, left.rows)
	case logical.RightJoin:
		rows = max(rows, right.rows)
	case logical.FullJoin:
		rows = max(rows, left.rows, right.rows)
	case logical.SingleJoin:
		rows = left.rows
	}
	result := left.resized(rows)
	maps.Copy(result.columns, right.resized(rows).columns)
	if op.Kind == logical.InnerJoin {
		return m.equated(result)
	}
	if op.Kind != logical.RightJoin {
		result.pad(right)
	}
	if op.Kind == logical.RightJoin || op.Kind == logical.FullJoin {
		result.pad(left)
	}
	return result
}

// pad records in p, which is new, that an outer join gives NULLs for some rows of one side's columns.
func (p *profile) pad(side *profile) {
	for id := range side.columns {
		c := p.columns[id]
		c.nulls = max(c.nulls, unmatchedShare)
		p.columns[id] = c
	}
}

// matchedShare returns the share of left rows that have a match.
func (m matching) matchedShare(right *profile) float64 {
	share := min(right.rows*KeySelectivity(m.keys), 1)
	for _, key := range m.keys {
		share = min(share, key.Right.Distinct/max(key.Right.domain, key.domain()))
	}
	if len(m.others) > 0 {
		share *= residualShare
	}
	return share
}

// equated records in p, which is new, that each key's columns hold only the values that both had.
func (m matching) equated(p *profile) *profile {
	for i, key := range m.keys {
		for _, operand := range m.operands[i] {
			if c, ok := p.columns[operand.Column]; ok && operand.Op == expr.OpColumn {
				c.domain, c.measured = key.domain(), key.Left.measured || key.Right.measured
				c.Distinct = min(c.Distinct, key.Left.Distinct, key.Right.Distinct, c.domain)
				p.columns[operand.Column] = c
			}
		}
	}
	return p
}

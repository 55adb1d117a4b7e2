package optimize

import (
	"maps"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// maxBounds is how many bounds on one column are carried. More would cost more to test than they save.
const maxBounds = 8

// carryFilters copies comparisons with constants across a join's equalities: a.x = b.y and a.x < 5
// give b.y < 5.
func carryFilters(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Join)
	if !ok {
		return node
	}
	known := slicefn.Map(node.Inputs, boundsOf)
	return filterSides(env, node, func(side int) []*expr.Expr {
		given := setOf(node.Inputs[side].Columns)
		return where(known[1-side].carried(op.Conditions), func(c *expr.Expr) bool { return given.covers(c) && !known[side].has(c) })
	})
}

// bounds holds, for each column, conditions that compare it with constants and reject NULL.
type bounds map[expr.ColumnID][]*expr.Expr

// boundsOf returns bounds that hold for every row of node.
func boundsOf(node *logical.Node) bounds {
	switch op := node.Op.(type) {
	case *logical.Scan:
		return bounds{}.add(op.Filters)
	case *logical.Filter:
		return boundsOf(node.Inputs[0]).add(op.Conditions)
	case *logical.Project:
		return boundsOf(node.Inputs[0]).through(op.Items)
	case *logical.Aggregate:
		return boundsOf(node.Inputs[0]).through(op.Keys)
	case *logical.Sort, *logical.Limit, *logical.TopN, *logical.RowWise, *logical.Repartition, *logical.Batches, *logical.Window, *logical.AsOfJoin:
		return boundsOf(node.Inputs[0])
	case *logical.Join:
		switch op.Kind {
		case logical.InnerJoin, logical.SemiJoin:
			b := boundsOf(node.Inputs[0])
			maps.Copy(b, boundsOf(node.Inputs[1]))
			return b.add(b.carried(op.Conditions))
		case logical.LeftJoin, logical.AntiJoin, logical.MarkJoin, logical.SingleJoin:
			return boundsOf(node.Inputs[0])
		}
	}
	return bounds{}
}

// add records those of the conditions that are bounds, and returns b.
func (b bounds) add(conditions []*expr.Expr) bounds {
	for _, c := range conditions {
		testsConstants := c.Op == expr.OpIn || c.Op == expr.OpCompare && isStrict(c) && isLiteral(c.Args[1])
		if testsConstants && c.Args[0].Op == expr.OpColumn && len(b[c.Args[0].Column]) < maxBounds && !b.has(c) {
			b[c.Args[0].Column] = append(b[c.Args[0].Column], c)
		}
	}
	return b
}

func (b bounds) has(c *expr.Expr) bool { return slices.ContainsFunc(b[c.Args[0].Column], c.Equal) }

// through returns the bounds on the items that pass b's columns on.
func (b bounds) through(items []expr.Named) bounds {
	result := bounds{}
	for _, item := range items {
		result.add(b.restated(item.Expr, item.Column.Ref()))
	}
	return result
}

// carried returns what b says of the other operands of the equalities among conditions.
func (b bounds) carried(conditions []*expr.Expr) (result []*expr.Expr) {
	for _, c := range where(conditions, isEquality) {
		for side, to := range c.Args {
			if isHarmless(to) {
				result = append(result, b.restated(c.Args[1-side], to)...)
			}
		}
	}
	return result
}

// restated returns the bounds on from, if it is a column or a lossless cast of one, as conditions on to.
func (b bounds) restated(from, to *expr.Expr) []*expr.Expr {
	if isLosslessCast(from) {
		from = from.Args[0]
	}
	if from.Op != expr.OpColumn {
		return nil
	}
	widen := func(v types.Value) types.Value {
		if !v.Type.Equal(to.Type) {
			v, _, _ = nearest(v, to.Type) // which is exact, since the cast is lossless
		}
		return v
	}
	return slicefn.Map(b[from.Column], func(bound *expr.Expr) *expr.Expr {
		if bound.Op == expr.OpIn {
			return expr.In(to, slicefn.Map(bound.Values, widen))
		}
		return expr.Compare(bound.Comparison, to, expr.Literal(widen(*bound.Args[1].Value)))
	})
}

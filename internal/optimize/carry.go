package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// carryFilters copies comparisons with constants across a join's equalities: a.x = b.y and a.x < 5
// give b.y < 5.
func carryFilters(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Join)
	if !ok {
		return node
	}
	known := mapped(node.Inputs, boundsOf)
	return filterSides(env, node, func(side int) []*expr.Expr {
		given := setOf(node.Inputs[side].Columns)
		return where(carried(known[1-side], op.Conditions), func(bound *expr.Expr) bool {
			return given.covers(bound) && !slices.ContainsFunc(known[side], bound.Equal)
		})
	})
}

// isBound reports whether e compares a column with constants, and rejects NULL.
func isBound(e *expr.Expr) bool {
	comparesConstants := e.Op == expr.OpIn || e.Op == expr.OpCompare && isStrict(e) && isLiteral(e.Args[1])
	return comparesConstants && e.Args[0].Op == expr.OpColumn
}

// boundsOf returns comparisons of columns with constants that hold for every row of node.
func boundsOf(node *logical.Node) []*expr.Expr {
	switch op := node.Op.(type) {
	case *logical.Scan:
		return where(op.Filters, isBound)
	case *logical.Filter:
		return append(boundsOf(node.Inputs[0]), where(op.Conditions, isBound)...)
	case *logical.Project:
		return boundsOfItems(op.Items, boundsOf(node.Inputs[0]))
	case *logical.Aggregate:
		return boundsOfItems(op.Keys, boundsOf(node.Inputs[0]))
	case *logical.Sort, *logical.Limit, *logical.TopN, *logical.Explode, *logical.Repartition:
		return boundsOf(node.Inputs[0])
	case *logical.Join:
		switch op.Kind {
		case logical.InnerJoin, logical.SemiJoin:
			bounds := append(boundsOf(node.Inputs[0]), boundsOf(node.Inputs[1])...)
			return withoutRepeats(append(bounds, carried(bounds, op.Conditions)...))
		case logical.LeftJoin, logical.AntiJoin, logical.MarkJoin, logical.SingleJoin:
			return boundsOf(node.Inputs[0])
		}
	}
	return nil
}

func boundsOfItems(items []expr.Named, below []*expr.Expr) (bounds []*expr.Expr) {
	for _, item := range items {
		bounds = append(bounds, restated(below, item.Expr, item.Column.Ref())...)
	}
	return bounds
}

// carried returns what the bounds say of the other operands of the equalities among conditions.
func carried(bounds, conditions []*expr.Expr) (result []*expr.Expr) {
	for _, c := range where(conditions, isEquality) {
		for side, to := range c.Args {
			if isHarmless(to) {
				result = append(result, restated(bounds, c.Args[1-side], to)...)
			}
		}
	}
	return result
}

// restated returns the bounds on from, which is a column or a lossless cast of one, as conditions on to.
func restated(bounds []*expr.Expr, from, to *expr.Expr) (result []*expr.Expr) {
	if isLosslessCast(from) {
		from = from.Args[0]
	}
	for _, bound := range bounds {
		if !bound.Args[0].Equal(from) {
			continue
		}
		if bound.Op == expr.OpIn {
			result = append(result, expr.In(to, mapped(bound.Values, func(v types.Value) types.Value { return widen(v, to.Type) })))
		} else {
			result = append(result, expr.Compare(bound.Comparison, to, expr.Literal(widen(*bound.Args[1].Value, to.Type))))
		}
	}
	return result
}

// widen casts v to a type that holds every value of its own.
func widen(v types.Value, t types.Type) types.Value {
	if v.Type.Equal(t) {
		return v
	}
	wide, _, _ := nearest(v, t)
	return wide
}

package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

// dropOrdering removes sorts and repartitions whose effect nothing can see, and sort keys that decide nothing.
func dropOrdering(env *logical.Env, node *logical.Node) *logical.Node {
	switch op := node.Op.(type) {
	case *logical.Aggregate:
		if !slices.ContainsFunc(op.Calls, func(call expr.AggregateCall) bool { return orderMatters(env, call) }) {
			return node.WithInputs(unordered(node.Inputs[0], false))
		}
	case *logical.Join, *logical.Repartition:
		return node.MapInputs(func(input *logical.Node) *logical.Node { return unordered(input, false) })
	case *logical.Sort:
		keys, input := op.Keys, node.Inputs[0]
		switch inner := input.Op.(type) {
		case *logical.Sort: // a sort is stable, so the inner one decides the outer one's ties
			keys, input = slices.Concat(keys, inner.Keys), input.Inputs[0]
		case *logical.Repartition:
			input = input.Inputs[0]
		case *logical.Project:
			if isOrdering(input.Inputs[0]) && !slices.ContainsFunc(inner.Items, isComputed) {
				return input.WithInputs(logical.New(substituteOp(op, expr.Definitions(inner.Items)), input.Inputs...))
			}
		}
		keys = decidingKeys(keys, input)
		if len(keys) == 0 || hasOneRow(input) {
			return dropOrdering(env, input)
		}
		if input != node.Inputs[0] || len(keys) != len(op.Keys) {
			return dropOrdering(env, logical.New(&logical.Sort{Keys: keys}, input))
		}
	}
	return node
}

// orderMatters reports whether a call's result may depend on the order of its rows.
func orderMatters(env *logical.Env, call expr.AggregateCall) bool {
	bound, _, err := expr.BindAggregate(env.Functions.Aggregate(call.Function), call.Args)
	return err != nil || bound.OrderMatters
}

func isOrdering(node *logical.Node) bool {
	switch node.Op.(type) {
	case *logical.Sort, *logical.Repartition:
		return true
	}
	return false
}

// unordered returns node's rows in any order. Beneath a costly call it keeps a repartition, whose purpose
// is to spread that work.
func unordered(node *logical.Node, feedsCostly bool) *logical.Node {
	switch node.Op.(type) {
	case *logical.Sort:
		return unordered(node.Inputs[0], feedsCostly)
	case *logical.Repartition:
		if !feedsCostly {
			return unordered(node.Inputs[0], false)
		}
	case *logical.Filter, *logical.Project, *logical.RowWise, *logical.Expand, *logical.Union:
		feedsCostly = feedsCostly || slices.ContainsFunc(node.Exprs(), isCostly)
		return node.MapInputs(func(input *logical.Node) *logical.Node { return unordered(input, feedsCostly) })
	}
	return node
}

// decidingKeys drops the keys that are constant or that repeat an earlier one.
func decidingKeys(keys []expr.SortKey, input *logical.Node) (kept []expr.SortKey) {
	var defined map[expr.ColumnID]*expr.Expr
	if below, ok := input.Op.(*logical.Project); ok {
		defined = expr.Definitions(below.Items)
	}
	var seen []*expr.Expr
	for _, key := range keys {
		e := key.Expr.Substitute(defined)
		if e.Volatile() || !isLiteral(e) && !slices.ContainsFunc(seen, e.Equal) {
			kept, seen = append(kept, key), append(seen, e)
		}
	}
	return kept
}

package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// groupByDistinct is for plain calls beside DISTINCT ones that all have one argument. It first groups by that argument
// too, and does a part of the plain calls there. [Lower] would have to repeat each row instead.
func groupByDistinct(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Aggregate)
	if !ok {
		return node
	}
	distinct, plain := slicefn.Partition(op.Calls, func(call expr.AggregateCall) bool { return call.Distinct })
	for _, call := range distinct {
		if call.Filter != nil || len(call.Args) != 1 || !call.Args[0].Equal(distinct[0].Args[0]) || !call.Args[0].Repeatable() {
			return node
		}
		if bound, _, err := expr.BindAggregate(env.Functions.Aggregate(call.Function), call.Args); err != nil || bound.OrderMatters || bound.IgnoresRepeats {
			return node
		}
	}
	if len(distinct) == 0 || len(plain) == 0 {
		return node
	}
	split, ok := splitCalls(env, plain, node.Inputs[0].Columns, node.Inputs...)
	if !ok || slices.ContainsFunc(allInputsOf(split.partial), mayOverflow) {
		return node
	}
	first := &logical.Aggregate{Calls: split.partial}
	addKey := func(name string, e *expr.Expr) *expr.Expr {
		first.Keys = append(first.Keys, expr.Named{Column: env.NewColumn(name, e.Type), Expr: e})
		return first.Keys[len(first.Keys)-1].Column.Ref()
	}
	keys := slices.Clone(op.Keys)
	for i, key := range keys {
		keys[i].Expr = addKey(key.Column.Name, key.Expr)
	}
	argument := addKey("distinct", distinct[0].Args[0])
	for _, call := range distinct {
		call.Distinct, call.Args = false, []*expr.Expr{argument}
		split.final, split.results = append(split.final, call), append(split.results, call.Column.Pass())
	}
	return split.finish(keys, logical.New(first, node.Inputs[0]))
}

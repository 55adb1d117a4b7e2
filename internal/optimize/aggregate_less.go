package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// dropDerivedKeys computes a key that follows from other keys once for each group, afterwards.
func dropDerivedKeys(_ *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Aggregate)
	if !ok {
		return node
	}
	var given columnSet
	asKeys := map[expr.ColumnID]*expr.Expr{}
	for _, key := range op.Keys {
		if !isComputed(key) && !hasUnlikeEquals(key.Expr.Type) {
			given.add(key.Expr.Column)
			asKeys[key.Expr.Column] = key.Column.Ref()
		}
	}
	results, keys := slicefn.Map(node.Columns, expr.Column.Pass), []expr.Named(nil)
	for i, key := range op.Keys {
		if len(asKeys) > 0 && isComputed(key) && key.Expr.Repeatable() && given.covers(key.Expr) {
			results[i].Expr = key.Expr.Substitute(asKeys)
		} else {
			keys = append(keys, key)
		}
	}
	if len(keys) == len(op.Keys) {
		return node
	}
	return project(logical.New(&logical.Aggregate{Keys: keys, Calls: op.Calls}, node.Inputs...), results)
}

// shareOffsetSums turns sum(x + c) into sum(x) + c * count(x), which many such calls can share.
func shareOffsetSums(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Aggregate)
	if !ok || !slices.ContainsFunc(op.Calls, isOffsetSum) || !hasUsualAggregates(env) || env.Functions.Scalar("+") != builtin.Registry().Scalar("+") {
		return node
	}
	split, results := &callSplit{env: env}, slicefn.Map(node.Columns, expr.Column.Pass)
	var others []expr.AggregateCall
	for i, call := range op.Calls {
		if !isOffsetSum(call) {
			others = append(others, call)
			continue
		}
		x, c := call.Args[0].Args[0], call.Args[0].Args[1]
		sum := split.add(&split.final, expr.AggregateCall{Function: "sum", Args: x.Args, Filter: call.Filter})
		count := split.add(&split.final, expr.AggregateCall{Function: "count", Args: x.Args, Filter: call.Filter})
		result, err := expr.Call(env.Functions.Scalar("*"), count, expr.Literal(types.IntValue(types.Decimal(types.MaxPrecision/2, 0), c.Value.Int())))
		if err == nil {
			result, err = expr.Call(env.Functions.Scalar("+"), sum, result)
		}
		if err != nil || !result.Type.Equal(call.Column.Type) {
			return node
		}
		results[len(op.Keys)+i].Expr = result
	}
	return project(logical.New(&logical.Aggregate{Keys: op.Keys, Calls: append(others, split.final...)}, node.Inputs...), results)
}

// isOffsetSum is true only where x has been widened so far that no row's addition can overflow.
func isOffsetSum(call expr.AggregateCall) bool {
	if call.Function != "sum" || call.Distinct || len(call.Args) != 1 || !all(inputsOf(call), (*expr.Expr).Repeatable) {
		return false
	}
	plus := call.Args[0]
	if plus.Op != expr.OpCall || plus.Name != "+" || len(plus.Args) != 2 || !plus.Type.IsSigned() {
		return false
	}
	x, c := plus.Args[0], plus.Args[1]
	if x.Op != expr.OpCast || !x.Args[0].Type.IsInteger() || !isLiteral(c) || c.Value.Null {
		return false
	}
	least, greatest := x.Args[0].Type.Range()
	floor, ceiling := plus.Type.Range()
	offset := types.Int128From(c.Value.Int())
	return !x.CanFail() && least.Add(offset).Compare(floor) >= 0 && greatest.Add(offset).Compare(ceiling) <= 0
}

package optimize

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// carrier is the aggregate that hands a finished result from one aggregation through the next.
const carrier = "any_value"

// Lower rewrites what the executor cannot run, which is DISTINCT in aggregate calls. It comes last,
// with or without [Optimize], and keeps the root's columns.
func Lower(env *logical.Env, root *logical.Node) (*logical.Node, error) {
	var err error
	lowered := bottomUp(env, root, func(_ *logical.Env, node *logical.Node) *logical.Node {
		op, ok := node.Op.(*logical.Aggregate)
		if !ok || err != nil || !slices.ContainsFunc(op.Calls, func(call expr.AggregateCall) bool { return call.Distinct }) {
			return node
		}
		var result *logical.Node
		if result, err = lowerDistinct(env, node, op); err != nil {
			return node
		}
		return result
	})
	if err == nil && lowered != root {
		err = check(root, lowered)
	}
	if err != nil {
		return nil, fmt.Errorf("internal error in lowering DISTINCT aggregates: %w", err)
	}
	return lowered, nil
}

// callSet is calls that read the same rows: those of one DISTINCT argument list and filter, or all plain calls.
type callSet struct {
	distinct bool
	places   []int // among the aggregate's calls
}

// lowerDistinct makes two aggregations of one. The first groups by the keys and the DISTINCT arguments,
// and the second runs the calls on what is left.
//
// If there are several sets of calls, each row is first repeated for each set, with a tag. A set's
// arguments are NULL under the other tags, so they add no groups there. The plain calls run in the first
// aggregation, where their tag has one group for each key, and are carried through the second.
func lowerDistinct(env *logical.Env, node *logical.Node, op *logical.Aggregate) (*logical.Node, error) {
	calls := slices.Clone(op.Calls)
	bound := make([]function.BoundAggregate, len(calls))
	for i, call := range calls {
		var err error
		if bound[i], _, err = expr.BindAggregate(env.Functions.Aggregate(call.Function), call.Args); err != nil {
			return nil, err
		}
	}
	sets := groupCalls(calls, bound)
	if !slices.ContainsFunc(sets, func(set callSet) bool { return set.distinct }) {
		return logical.New(&logical.Aggregate{Keys: op.Keys, Calls: calls}, node.Inputs...), nil
	}
	l := lowering{env: env, first: &logical.Aggregate{}, second: &logical.Aggregate{Calls: calls}}
	input := l.prepare(node.Inputs[0], op.Keys, sets)
	for tag, set := range sets {
		if set.distinct {
			l.addDistinct(set, tag)
		} else {
			l.addPlain(set, l.hasTag(tag))
		}
	}
	if l.expand != nil {
		input = logical.New(l.expand, input)
	}
	if len(l.first.Keys) == 0 { // all were constants, and without a key no rows would give one
		l.first.Keys = []expr.Named{{Column: env.NewColumn("key", types.Bool), Expr: expr.Bool(true)}}
	}
	results := slicefn.Map(node.Columns, expr.Column.Pass)
	if plain := slices.IndexFunc(sets, func(set callSet) bool { return !set.distinct }); plain >= 0 && len(op.Keys) == 0 {
		// With no rows there is nothing to carry, yet a call such as count has a result.
		for _, i := range sets[plain].places {
			v, err := env.EmptyResult(op.Calls[i])
			if err != nil {
				return nil, err
			}
			calls[i].Column = env.NewColumn(calls[i].Column.Name, calls[i].Column.Type)
			results[i].Expr = simplifyCoalesce(expr.Coalesce(calls[i].Column.Ref(), expr.Literal(v)))
		}
	}
	return dropIdentity(env, project(logical.New(l.second, logical.New(l.first, input)), results)), nil
}

// groupCalls sorts calls into sets, and clears their Distinct.
func groupCalls(calls []expr.AggregateCall, bound []function.BoundAggregate) (sets []callSet) {
	sameInput := func(a, b expr.AggregateCall) bool {
		return slices.EqualFunc(inputsOf(a), inputsOf(b), func(x, y *expr.Expr) bool { return x.Equal(y) && !x.Volatile() })
	}
	for i, call := range calls {
		distinct := call.Distinct && !bound[i].IgnoresRepeats
		calls[i].Distinct = false
		at := slices.IndexFunc(sets, func(set callSet) bool {
			return set.distinct && (distinct || bound[i].IgnoresRepeats) && sameInput(calls[set.places[0]], call)
		})
		if at < 0 && !distinct {
			at = slices.IndexFunc(sets, func(set callSet) bool { return !set.distinct })
		}
		if at < 0 {
			at, sets = len(sets), append(sets, callSet{distinct: distinct})
		}
		sets[at].places = append(sets[at].places, i)
	}
	return sets
}

// inputsOf returns a call's filter, or TRUE, and then its arguments.
func inputsOf(call expr.AggregateCall) []*expr.Expr {
	if call.Filter == nil {
		return append([]*expr.Expr{expr.Bool(true)}, call.Args...)
	}
	return append([]*expr.Expr{call.Filter}, call.Args...)
}

package optimize

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/logical"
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
			l.addDistinct(set, l.hasTag(tag))
		} else {
			l.addPlain(set, l.hasTag(tag))
		}
	}
	results := mapped(node.Columns, expr.Column.Pass)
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

// lowering builds the two aggregations. The second starts out with the original calls.
type lowering struct {
	env           *logical.Env
	first, second *logical.Aggregate
	tag           *expr.Expr // a key of the first; nil when rows are not repeated
}

// prepare returns the input of the first aggregation. It computes the keys, filters and arguments before
// rows are repeated, and an argument only where its filter passes.
func (l *lowering) prepare(input *logical.Node, keys []expr.Named, sets []callSet) *logical.Node {
	filters, arguments := stagedColumns{env: l.env}, stagedColumns{env: l.env}
	for _, key := range keys {
		l.second.Keys = append(l.second.Keys, expr.Named{Column: key.Column, Expr: l.groupBy(arguments.add(key.Column.Name, key.Expr))})
	}
	for _, set := range sets {
		for n, i := range set.places {
			if set.distinct && n > 0 {
				break // the others have the same inputs
			}
			call := &l.second.Calls[i]
			passes := filters.add("passes", inputsOf(*call)[0])
			call.Args = mapped(call.Args, func(arg *expr.Expr) *expr.Expr { return arguments.add("argument", onlyWhere(passes, arg)) })
			call.Filter = arguments.add("passes", passes)
		}
	}
	if len(filters.items) > 0 {
		input = project(input, append(mapped(input.Columns, expr.Column.Pass), where(filters.items, isComputed)...))
	}
	if slices.ContainsFunc(arguments.items, isComputed) {
		input = project(input, arguments.items)
	}
	if len(sets) == 1 {
		return input
	}
	tags := &logical.Values{Columns: []expr.Column{l.env.NewColumn("tag", types.Int32)}}
	for tag := range sets {
		tags.Rows = append(tags.Rows, []types.Value{types.IntValue(types.Int32, int64(tag))})
	}
	l.tag = l.groupBy(tags.Columns[0].Ref())
	return join(logical.InnerJoin, nil, input, logical.New(tags))
}

func (l *lowering) hasTag(tag int) *expr.Expr {
	if l.tag == nil {
		return expr.Bool(true)
	}
	return expr.Compare(types.Eq, l.tag, expr.Literal(types.IntValue(types.Int32, int64(tag))))
}

func (l *lowering) addDistinct(set callSet, tagged *expr.Expr) {
	model := l.second.Calls[set.places[0]]
	args := mapped(model.Args, func(arg *expr.Expr) *expr.Expr { return l.groupBy(onlyWhere(tagged, arg)) })
	counts := simplifyConnective(expr.And(tagged, l.groupBy(onlyWhere(tagged, model.Filter))))
	if isTruth(counts, true) {
		counts = nil
	}
	for _, i := range set.places {
		l.second.Calls[i].Args, l.second.Calls[i].Filter = args, counts
	}
}

func (l *lowering) addPlain(set callSet, tagged *expr.Expr) {
	for _, i := range set.places {
		call := l.second.Calls[i]
		partial := l.env.NewColumn(call.Column.Name, call.Column.Type)
		l.second.Calls[i] = expr.AggregateCall{Column: call.Column, Function: carrier, Args: []*expr.Expr{partial.Ref()}, Filter: tagged}
		call.Column, call.Filter = partial, simplifyConnective(expr.And(tagged, call.Filter))
		l.first.Calls = append(l.first.Calls, call)
	}
}

// groupBy makes e a key of the first aggregation, and returns what the second reads it as.
func (l *lowering) groupBy(e *expr.Expr) *expr.Expr {
	keys := stagedColumns{l.env, l.first.Keys}
	ref := keys.add("key", e)
	l.first.Keys = keys.items
	return ref
}

// onlyWhere returns e where condition is TRUE, and NULL elsewhere. A constant stays one, since a function may need that.
func onlyWhere(condition, e *expr.Expr) *expr.Expr {
	if isTruth(condition, true) || isLiteral(e) {
		return e
	}
	return expr.Case(condition, e, null(e.Type))
}

// stagedColumns collects the expressions that one node computes for the next.
type stagedColumns struct {
	env   *logical.Env
	items []expr.Named
}

// add returns what the next node reads in place of e.
func (s *stagedColumns) add(name string, e *expr.Expr) *expr.Expr {
	if isLiteral(e) {
		return e
	}
	at := slices.IndexFunc(s.items, func(item expr.Named) bool { return item.Expr.Equal(e) && !e.Volatile() })
	if at < 0 {
		column := expr.Column{ID: e.Column, Name: e.Name, Type: e.Type}
		if e.Op != expr.OpColumn {
			column = s.env.NewColumn(name, e.Type)
		}
		at, s.items = len(s.items), append(s.items, expr.Named{Column: column, Expr: e})
	}
	return s.items[at].Column.Ref()
}

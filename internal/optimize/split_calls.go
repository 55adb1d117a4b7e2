package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// callSplit is an aggregate's calls in two stages: some over the parts of a group, and some over their results.
type callSplit struct {
	env            *logical.Env
	given          columnSet       // what the partial calls can read
	inputs         []*logical.Node // where those come from, if the partial calls read them directly
	partial, final []expr.AggregateCall
	results        []expr.Named // the original calls, in terms of the final ones
}

// splitCalls reports false unless all the calls can be split, with their arguments computed from the given
// columns. A filter that reads others goes to the final stage. It knows the built-in aggregates by name.
func splitCalls(env *logical.Env, calls []expr.AggregateCall, given []expr.Column, inputs ...*logical.Node) (*callSplit, bool) {
	if !hasUsualAggregates(env) {
		return nil, false
	}
	s := &callSplit{env: env, given: setOf(given), inputs: inputs}
	for _, call := range calls {
		result := s.result(call)
		if result != nil {
			result, _ = expr.Cast(result, call.Column.Type)
		}
		if result == nil {
			return nil, false
		}
		s.results = append(s.results, expr.Named{Column: call.Column, Expr: result})
	}
	return s, true
}

// hasUsualAggregates is false if the user has given one of these names another meaning.
func hasUsualAggregates(env *logical.Env) bool {
	return all([]string{"count", "sum", "avg", "min", "max"}, func(name string) bool {
		return env.Functions.Aggregate(name) == builtin.Registry().Aggregate(name)
	})
}

// result returns the call's value in terms of final calls, or nil.
func (s *callSplit) result(call expr.AggregateCall) *expr.Expr {
	if !all(call.Args, s.given.covers) {
		call = caseAsFilter(call)
	}
	if call.Distinct || len(call.Args) > 1 || !all(call.Args, s.given.covers) || !all(inputsOf(call), (*expr.Expr).Repeatable) {
		return nil
	}
	switch call.Function {
	case "sum", "min", "max":
		return s.stage(call, call.Function, call.Function)
	case "count":
		if total := s.stage(call, "count", "sum"); total != nil {
			return expr.Coalesce(total, expr.Literal(types.IntValue(total.Type, 0)))
		}
	case "avg":
		// The quotient of a decimal's sum would be rounded differently from its average.
		if t := call.Args[0].Type; t.IsInteger() || t.IsFloat() {
			return s.quotient(s.stage(call, "sum", "sum"), s.stage(call, "count", "sum"))
		}
	}
	return nil
}

// caseAsFilter turns f(CASE WHEN c THEN x END) into f(x) FILTER (WHERE c), which is the same if f skips NULLs.
func caseAsFilter(call expr.AggregateCall) expr.AggregateCall {
	if arg := call.Args[0]; len(call.Args) == 1 && call.Filter == nil && arg.Op == expr.OpCase && len(arg.Args) == 3 && isNullLiteral(arg.Args[2]) {
		call.Filter, call.Args = arg.Args[0], arg.Args[1:2:2]
	}
	return call
}

// stage applies one function to the call's input, and another to the results of that. It returns their outcome, or nil.
func (s *callSplit) stage(call expr.AggregateCall, first, second string) *expr.Expr {
	early, late := call.Filter, (*expr.Expr)(nil)
	if early != nil && !s.given.covers(early) {
		if !all(call.Args, isHarmless) { // the filter may be their guard
			return nil
		}
		early, late = nil, early
	}
	if first == "count" && len(call.Args) == 1 && call.Args[0].Op == expr.OpColumn && neverNull(s.env, call.Args[0], s.inputs...) {
		call.Args = nil // so that all such counts are one
	}
	partial := s.add(&s.partial, expr.AggregateCall{Function: first, Args: call.Args, Filter: early})
	if partial == nil {
		return nil
	}
	return s.add(&s.final, expr.AggregateCall{Function: second, Args: []*expr.Expr{partial}, Filter: late})
}

// add binds a call, and puts it among calls unless its like is there. It returns its result, or nil.
func (s *callSplit) add(calls *[]expr.AggregateCall, call expr.AggregateCall) *expr.Expr {
	bound, args, err := expr.BindAggregate(s.env.Functions.Aggregate(call.Function), call.Args)
	if err != nil {
		return nil
	}
	call.Args = args
	if at := indexOfCall(*calls, call); at >= 0 {
		return (*calls)[at].Column.Ref()
	}
	call.Column = s.env.NewColumn(call.Function, bound.Result)
	*calls = append(*calls, call)
	return call.Column.Ref()
}

// indexOfCall returns the place of a call's like among the first of calls, or -1.
func indexOfCall(calls []expr.AggregateCall, call expr.AggregateCall) int {
	return slices.IndexFunc(calls[:min(len(calls), maxCompared)], func(known expr.AggregateCall) bool {
		return known.Function == call.Function && known.Distinct == call.Distinct && slices.EqualFunc(inputsOf(known), inputsOf(call), (*expr.Expr).Equal)
	})
}

func (s *callSplit) quotient(sum, count *expr.Expr) *expr.Expr {
	if sum == nil || count == nil {
		return nil
	}
	result, _ := expr.Call(s.env.Functions.Scalar("/"), sum, count)
	return result
}

// mayOverflow reports whether the sum of some values of e can be too large, although that of all is not.
func mayOverflow(e *expr.Expr) bool { return e.Type.Layout() == types.LayoutInt128 }

// allInputsOf returns the filters and arguments of calls.
func allInputsOf(calls []expr.AggregateCall) []*expr.Expr {
	return slices.Concat(slicefn.Map(calls, inputsOf)...)
}

// finish returns the keys and the original calls, from an input that has the results of the partial ones.
func (s *callSplit) finish(keys []expr.Named, input *logical.Node) *logical.Node {
	items := append(slicefn.Map(expr.ColumnsOf(keys), expr.Column.Pass), s.results...)
	return project(logical.New(&logical.Aggregate{Keys: keys, Calls: s.final}, input), items)
}

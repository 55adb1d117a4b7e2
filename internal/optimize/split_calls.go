package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// callSplit is an aggregate's calls in two stages: some over the parts of a group, and some over their results.
type callSplit struct {
	env            *logical.Env
	partial, final []expr.AggregateCall
	results        []expr.Named // the original calls, in terms of the final ones
}

// splitCalls reports false unless all the calls can be split. It knows the built-in aggregates by name.
func splitCalls(env *logical.Env, calls []expr.AggregateCall) (*callSplit, bool) {
	for _, name := range []string{"count", "sum", "avg", "min", "max"} {
		if env.Functions.Aggregate(name) != builtin.Registry().Aggregate(name) {
			return nil, false // the user has given the name another meaning
		}
	}
	s := &callSplit{env: env}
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

// result returns the call's value in terms of final calls, or nil.
func (s *callSplit) result(call expr.AggregateCall) *expr.Expr {
	if call.Distinct || len(call.Args) > 1 || !all(inputsOf(call), (*expr.Expr).Repeatable) {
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

// stage applies one function to the call's input, and another to the results of that. It returns their outcome, or nil.
func (s *callSplit) stage(call expr.AggregateCall, first, second string) *expr.Expr {
	add := func(calls *[]expr.AggregateCall, name string, args []*expr.Expr, filter *expr.Expr) *expr.Expr {
		bound, args, err := expr.BindAggregate(s.env.Functions.Aggregate(name), args)
		if err != nil {
			return nil
		}
		column := s.env.NewColumn(name, bound.Result)
		*calls = append(*calls, expr.AggregateCall{Column: column, Function: name, Args: args, Filter: filter})
		return column.Ref()
	}
	partial := add(&s.partial, first, call.Args, call.Filter)
	if partial == nil {
		return nil
	}
	return add(&s.final, second, []*expr.Expr{partial}, nil)
}

func (s *callSplit) quotient(sum, count *expr.Expr) *expr.Expr {
	if sum == nil || count == nil {
		return nil
	}
	result, _ := expr.Call(s.env.Functions.Scalar("/"), sum, count)
	return result
}

// inputs returns the arguments and filters of the partial calls.
func (s *callSplit) inputs() []*expr.Expr { return slices.Concat(mapped(s.partial, inputsOf)...) }

// finish returns the keys and the original calls, from an input that has the results of the partial ones.
func (s *callSplit) finish(keys []expr.Named, input *logical.Node) *logical.Node {
	items := append(mapped(itemColumns(keys), expr.Column.Pass), s.results...)
	return project(logical.New(&logical.Aggregate{Keys: keys, Calls: s.final}, input), items)
}

// Package aggregate declares the aggregate functions.
//
// Most accumulators keep one small, pointer-free state per group, in an array that its account counts, and
// a zeroed state has seen no rows. NULL rows are dropped from a batch before its loop starts, so no loop
// tests for them. A group with no values gives NULL, or 0 for count.
//
// The rarer aggregates are a [fold] of a small state, a [collection] of all rows, or a [rowChooser].
//
// Sums of integers, decimals and intervals are kept wide enough that they cannot overflow on the way. Only
// the final value is checked, so neither a result nor an error depends on how the rows were shared out.
//
// Rows that follow each other into one group make each addition wait for the store before it. When there
// are few groups, a batch is therefore first added up in lanes: see [lanes].
package aggregate

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Functions returns the declarations.
func Functions() []function.Aggregate {
	return slices.Concat(basics(), reductions(), rowChoices(), statistics(), quantiles(), sketches(), lists())
}

func basics() []function.Aggregate {
	return []function.Aggregate{
		{Name: "count", Bind: bindCount,
			Doc: function.Describe("count(*)\ncount(x)", "The number of rows, or of values that are not NULL.", "count(x) FROM (VALUES (1), (2), (NULL)) t(x)", "2")},
		{Name: "sum", Bind: unary(bindSum),
			Doc: function.Describe("sum(x)", "The sum of numbers, intervals or booleans. It is exact for integers and decimals.", "sum(x) FROM (VALUES (1), (2), (NULL)) t(x)", "3")},
		{Name: "avg", Aliases: []string{"mean"}, Bind: unary(bindAverage),
			Doc: function.Describe("avg(x)", "The mean of numbers, as a DOUBLE, or of intervals.", "avg(x) FROM (VALUES (1), (2), (NULL)) t(x)", "1.5")},
		{Name: "min", Bind: unary(least.bind),
			Doc: function.Describe("min(x)", "The smallest value.", "min(x) FROM (VALUES (1), (2), (NULL)) t(x)", "1")},
		{Name: "max", Bind: unary(greatest.bind),
			Doc: function.Describe("max(x)", "The largest value.", "max(x) FROM (VALUES (1), (2), (NULL)) t(x)", "2")},
		{Name: "any_value", Bind: unary(earliest.bind),
			Doc: function.Describe("any_value(x)", "One of the values that are not NULL.", "any_value(x) FROM (VALUES (NULL), (2)) t(x)", "2")},
		{Name: "bool_and", Aliases: []string{"every"}, Bind: unary(least.bindBool),
			Doc: function.Describe("bool_and(x)", "Whether every value is true.", "bool_and(x > 1) FROM (VALUES (1), (2), (NULL)) t(x)", "false")},
		{Name: "bool_or", Bind: unary(greatest.bindBool),
			Doc: function.Describe("bool_or(x)", "Whether any value is true.", "bool_or(x > 1) FROM (VALUES (1), (2), (NULL)) t(x)", "true")},
	}
}

// constructor makes an accumulator. It is the type of [function.BoundAggregate.New].
type constructor = func(*memory.Account) function.Accumulator

func unary(bind func(types.Type) (function.BoundAggregate, error)) func([]function.Arg) (function.BoundAggregate, error) {
	return func(args []function.Arg) (function.BoundAggregate, error) {
		if len(args) != 1 {
			return function.BoundAggregate{}, fmt.Errorf("takes 1 argument, not %d", len(args))
		}
		return bind(args[0].Type)
	}
}

// orIfNull gives a bare NULL a type that the function takes.
func orIfNull(t, fallback types.Type) types.Type {
	if t.Kind == types.KindNull {
		return fallback
	}
	return t
}

func bindSum(t types.Type) (function.BoundAggregate, error) {
	t = orIfNull(t, types.Int32)
	result := types.Decimal(types.MaxPrecision, int(t.Scale))
	switch {
	case t.IsFloat():
		return bindFloats(t, floatTotal.sum), nil
	case t.Kind == types.KindInterval:
		return bindIntervals(t, intervalTotal.sum), nil
	case t.Layout() == types.LayoutInt128:
		return bindTotals(t, result, writeDecimalSums), nil
	case t.IsNumeric() || t.Kind == types.KindBool:
		state := result
		if t.Layout().Width() <= shortInteger {
			state = types.Int64
		}
		return bound(t, result, []types.Type{state}, integerAccumulators[t.Layout()].sum), nil
	}
	return function.BoundAggregate{}, fmt.Errorf("takes numbers, intervals or booleans, not %s", t)
}

func bindAverage(t types.Type) (function.BoundAggregate, error) {
	t = orIfNull(t, types.Int32)
	switch {
	case t.IsFloat():
		return bindFloats(t, floatTotal.average), nil
	case t.Kind == types.KindInterval:
		return bindIntervals(t, intervalTotal.average), nil
	case t.IsNumeric():
		return bindTotals(t, types.Float64, averageWriter(int(t.Scale))), nil
	}
	return function.BoundAggregate{}, fmt.Errorf("takes numbers or intervals, not %s", t)
}

func bound(arg, result types.Type, state []types.Type, create constructor) function.BoundAggregate {
	return function.BoundAggregate{Args: []types.Type{arg}, Result: result, State: state, New: create}
}

// integerAccumulators lets each width of integer be added up as it is, without a cast.
var integerAccumulators = [...]struct {
	sum   constructor
	total func(totals) function.Accumulator
}{
	types.LayoutBool:   {newIntegerSum[uint8], newIntegerTotals[uint8]},
	types.LayoutInt8:   {newIntegerSum[int8], newIntegerTotals[int8]},
	types.LayoutInt16:  {newIntegerSum[int16], newIntegerTotals[int16]},
	types.LayoutInt32:  {newIntegerSum[int32], newIntegerTotals[int32]},
	types.LayoutInt64:  {newIntegerSum[int64], newIntegerTotals[int64]},
	types.LayoutUint8:  {newIntegerSum[uint8], newIntegerTotals[uint8]},
	types.LayoutUint16: {newIntegerSum[uint16], newIntegerTotals[uint16]},
	types.LayoutUint32: {newIntegerSum[uint32], newIntegerTotals[uint32]},
	types.LayoutUint64: {newIntegerSum[uint64], newIntegerTotals[uint64]},
	types.LayoutInt128: {total: newDecimalTotals},
}

package aggregate

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func reductions() []function.Aggregate {
	const xs = " FROM (VALUES (3), (6), (NULL)) t(x)"
	bitwise := func(name, summary, result string, combine func(a, b uint64) uint64) function.Aggregate {
		return function.Aggregate{Name: name, Doc: function.Describe(name+"(x)", summary, name+"(x)"+xs, result),
			Bind: unary(func(t types.Type) (function.BoundAggregate, error) {
				if t = orIfNull(t, types.Int64); !t.IsInteger() {
					return function.BoundAggregate{}, fmt.Errorf("takes integers, not %s", t)
				} else if t.Kind != types.KindUint64 {
					t = types.Int64
				}
				return reduction(combine).bind(t, t), nil
			})}
	}
	return []function.Aggregate{
		{Name: "product", Bind: ofDoubles(1, reduction(func(a, b float64) float64 { return a * b })),
			Doc: function.Describe("product(x)", "The product of numbers, as a DOUBLE.", "product(x)"+xs, "18.0")},
		{Name: "count_if", Aliases: []string{"countif"}, Bind: unary(bindCountIf),
			Doc: function.Describe("count_if(x)", "The number of values that are true.", "count_if(x > 3)"+xs, "1")},
		bitwise("bit_and", "The bits that every integer has.", "2", func(a, b uint64) uint64 { return a & b }),
		bitwise("bit_or", "The bits that any integer has.", "7", func(a, b uint64) uint64 { return a | b }),
		bitwise("bit_xor", "The bits that an odd number of the integers have.", "5", func(a, b uint64) uint64 { return a ^ b }),
	}
}

func bindCountIf(t types.Type) (function.BoundAggregate, error) {
	if orIfNull(t, types.Bool).Kind != types.KindBool {
		return function.BoundAggregate{}, fmt.Errorf("takes booleans, not %s", t)
	}
	return fold[int64, int64]{
		adder: func(args []*vector.Vector) func(*int64, int) {
			return func(count *int64, row int) { *count += int64(args[0].Data[row]) }
		},
		merge:  func(count, other *int64) { *count += *other },
		result: func(count *int64) (int64, bool) { return *count, true },
	}.bind(types.Int64, types.Bool), nil
}

package numeric

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func choices() []function.Scalar {
	return []function.Scalar{
		{Name: "greatest", Bind: choice(0, extreme(1)),
			Doc: doc("greatest(x, ...)", "The largest of values of any one type. NULLs are skipped.", "greatest(3, NULL, 7)", "7")},
		{Name: "least", Bind: choice(0, extreme(-1)),
			Doc: doc("least(x, ...)", "The smallest of values of any one type. NULLs are skipped.", "least('b', 'a')", "a")},
		{Name: "clip", Aliases: []string{"clamp"}, Bind: choice(3, clip),
			Doc: doc("clip(x, low, high)", "x raised to low, and then lowered to high. A NULL bound is no bound.", "clip(12, NULL, 10)", "10")},
		{Name: "fill_nan", Aliases: []string{"nanvl"}, Bind: choice(2, fillNaN),
			Doc: doc("fill_nan(x, y)", "y if x is NaN, and otherwise x.", "fill_nan('nan'::DOUBLE, 0)", "0.0")},
	}
}

// chooser returns the argument whose value is the result for a row.
type chooser func(args []*vector.Vector, row int) *vector.Vector

// choice binds a function of count arguments of a common type, where a count of 0 is any but none.
func choice(count int, choose chooser) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := cast.CommonOf(function.Types(args))
		switch {
		case count == 0 && (!ok || len(args) == 0):
			return function.Bound{}, function.Mismatch("values that can be compared, ...")
		case count != 0 && (!ok || len(args) != count):
			return function.Bound{}, function.Mismatch(fmt.Sprint(count, " values that can be compared"))
		}
		kernel := func(result *vector.Vector, args []*vector.Vector) error {
			result.Reset(0)
			for row := range args[0].Len {
				result.Append(choose(args, row), row, row+1)
			}
			return nil
		}
		return function.Bound{Args: slices.Repeat([]types.Type{t}, len(args)), Result: t, NewKernel: function.Flat(kernel)}, nil
	}
}

// extreme chooses the greatest if order is 1, and the least if it is -1.
func extreme(order int) chooser {
	return func(args []*vector.Vector, row int) *vector.Vector {
		best := args[0]
		for _, arg := range args[1:] {
			if best.IsNull(row) || !arg.IsNull(row) && compare(arg, best, row) == order {
				best = arg
			}
		}
		return best
	}
}

func clip(args []*vector.Vector, row int) *vector.Vector {
	value, low, high := args[0], args[1], args[2]
	if value.IsNull(row) {
		return value
	}
	if !low.IsNull(row) && compare(value, low, row) < 0 {
		value = low
	}
	if !high.IsNull(row) && compare(value, high, row) > 0 {
		value = high
	}
	return value
}

func fillNaN(args []*vector.Vector, row int) *vector.Vector {
	if args[0].Type.IsFloat() && !args[0].IsNull(row) && math.IsNaN(args[0].Value(row).Float()) {
		return args[1]
	}
	return args[0]
}

func compare(a, b *vector.Vector, row int) int {
	switch a.Type.Layout() {
	case types.LayoutInt32:
		return cmp.Compare(vector.Values[int32](a)[row], vector.Values[int32](b)[row])
	case types.LayoutInt64:
		return cmp.Compare(vector.Values[int64](a)[row], vector.Values[int64](b)[row])
	case types.LayoutView:
		return bytes.Compare(a.Bytes(row), b.Bytes(row))
	}
	return a.Value(row).Compare(b.Value(row))
}

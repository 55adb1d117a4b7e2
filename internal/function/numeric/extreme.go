package numeric

import (
	"bytes"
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
		{Name: "greatest", Bind: choice(0, extreme(1), raise),
			Doc: doc("greatest(x, ...)", "The largest of values of any one type. NULLs are skipped.", "greatest(3, NULL, 7)", "7")},
		{Name: "least", Bind: choice(0, extreme(-1), lower),
			Doc: doc("least(x, ...)", "The smallest of values of any one type. NULLs are skipped.", "least('b', 'a')", "a")},
		{Name: "clip", Aliases: []string{"clamp"}, Bind: choice(3, clip, raiseToBound, lowerToBound),
			Doc: doc("clip(x, low, high)", "x raised to low, and then lowered to high. A NULL bound is no bound.", "clip(12, NULL, 10)", "10")},
		{Name: "fill_nan", Aliases: []string{"nanvl"}, Bind: choice(2, first, replaceNaN),
			Doc: doc("fill_nan(x, y)", "y if x is NaN, and otherwise x.", "fill_nan('nan'::DOUBLE, 0)", "0.0")},
	}
}

// chooser returns the argument whose value is the result for a row.
type chooser func(args []*vector.Vector, row int) *vector.Vector

// choice binds a function of count arguments of a common type, where a count of 0 is any but none.
// For numbers it takes a step for each argument after the first, and repeats the last of those.
func choice(count int, choose chooser, steps ...step) function.Binder {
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
		switch t.Layout() {
		case types.LayoutInt32:
			kernel = inSteps[int32](steps)
		case types.LayoutInt64:
			kernel = inSteps[int64](steps)
		case types.LayoutFloat32:
			kernel = inSteps[float32](steps)
		case types.LayoutFloat64:
			kernel = inSteps[float64](steps)
		}
		return function.Bound{Args: slices.Repeat([]types.Type{t}, len(args)), Result: t, NewKernel: function.Flat(kernel)}, nil
	}
}

// step says when an argument takes the place of the result so far.
type step uint8

const (
	raise step = iota
	lower
	raiseToBound // which, unlike raise, leaves NULL as it is
	lowerToBound
	replaceNaN
)

func inSteps[T int32 | int64 | types.Float](steps []step) function.Kernel {
	return func(result *vector.Vector, args []*vector.Vector) error {
		out := vector.Values[T](result)
		copy(out, vector.Values[T](args[0]))
		if args[0].Nulls != nil {
			copy(result.WritableNulls(), args[0].Nulls)
		}
		for i, arg := range args[1:] {
			takeStep(steps[min(i, len(steps)-1)], result, arg, out, vector.Values[T](arg)[:len(out)])
		}
		return nil
	}
}

func takeStep[T int32 | int64 | types.Float](s step, result, arg *vector.Vector, out, values []T) {
	isNaN := func(x T) bool { return math.IsNaN(float64(x)) }
	for i, v := range values {
		switch have := out[i]; {
		case result.Nulls != nil && result.Nulls[i]:
			if s <= lower {
				out[i], result.Nulls[i] = v, arg.IsNull(i)
			}
		case arg.Nulls != nil && arg.Nulls[i]:
			if s == replaceNaN && isNaN(have) {
				result.SetNull(i)
			}
		case s == raise || s == raiseToBound:
			if have < v || isNaN(v) {
				out[i] = v
			}
		case isNaN(have) || s != replaceNaN && v < have:
			out[i] = v
		}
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

// first is fill_nan of a type that has no NaN.
func first(args []*vector.Vector, _ int) *vector.Vector { return args[0] }

func compare(a, b *vector.Vector, row int) int {
	if a.Type.Layout() == types.LayoutView {
		return bytes.Compare(a.Bytes(row), b.Bytes(row))
	}
	return a.Value(row).Compare(b.Value(row))
}

package numeric

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// extreme binds greatest, whose order is 1, or least, whose order is -1. Both skip NULLs.
func extreme(order int) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := cast.CommonOf(function.Types(args))
		if !ok || len(args) == 0 {
			return function.Bound{}, function.Mismatch("values that can be compared, ...")
		}
		kernel := func(result *vector.Vector, args []*vector.Vector) error {
			result.Reset(0)
			for row := range args[0].Len {
				best := args[0]
				for _, arg := range args[1:] {
					if best.IsNull(row) || !arg.IsNull(row) && compare(arg, best, row) == order {
						best = arg
					}
				}
				result.Append(best, row, row+1)
			}
			return nil
		}
		return function.Bound{Args: slices.Repeat([]types.Type{t}, len(args)), Result: t, NewKernel: function.Flat(kernel)}, nil
	}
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

package dialect

import (
	"cmp"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// nested has the comparisons of two lists or structs of one type. Each gives -1, 0 or 1, or NULL if that hangs on a
// NULL inside them.
func nested() kernels {
	return kernels{"order": comparing(false), "differ": comparing(true)}
}

func comparing(onlyEquality bool) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		if len(args) != 2 {
			return function.Bound{}, function.Mismatch("value, value")
		}
		return function.ByRow(func(r *function.Row) error {
			if order, known := compareNested(r.Value(0), r.Value(1), onlyEquality); known {
				return r.SetValue(types.IntValue(types.Int64, int64(order)))
			}
			return r.SetNull()
		}, types.Int64, args[0].Type, args[0].Type), nil
	}
}

// compareNested stops at the first NULL for an order, and looks on for a difference if only that is wanted.
func compareNested(a, b types.Value, onlyEquality bool) (order int, known bool) {
	lengths := cmp.Compare(len(a.Items), len(b.Items))
	switch {
	case a.Null || b.Null:
		return 0, false
	case !a.Type.IsNested():
		return a.Compare(b), true
	case onlyEquality && lengths != 0:
		return lengths, true
	}
	known = true
	for i := range min(len(a.Items), len(b.Items)) {
		order, sure := compareNested(a.Items[i], b.Items[i], onlyEquality)
		if order != 0 || !sure && !onlyEquality {
			return order, sure
		}
		known = known && sure
	}
	return lengths, known
}

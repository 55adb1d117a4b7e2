package kernel

import (
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Selector returns a function that selects the rows where a compares with b as c says. Both have type t,
// a is flat, and b is flat or constant. NULL flags are ignored. It returns nil for a nested type.
func Selector(t types.Type, c types.Comparison) func(sel []uint32, a, b *vector.Vector) []uint32 {
	if t.IsNested() {
		return nil
	}
	loop := selectors[t.Layout()]
	return func(sel []uint32, a, b *vector.Vector) []uint32 { return loop(sel, c, a, b) }
}

var selectors = [...]func(sel []uint32, c types.Comparison, a, b *vector.Vector) []uint32{
	types.LayoutBool:    selectNumbers[uint8],
	types.LayoutInt8:    selectNumbers[int8],
	types.LayoutInt16:   selectNumbers[int16],
	types.LayoutInt32:   selectNumbers[int32],
	types.LayoutInt64:   selectNumbers[int64],
	types.LayoutUint8:   selectNumbers[uint8],
	types.LayoutUint16:  selectNumbers[uint16],
	types.LayoutUint32:  selectNumbers[uint32],
	types.LayoutUint64:  selectNumbers[uint64],
	types.LayoutFloat32: selectNumbers[float32],
	types.LayoutFloat64: selectNumbers[float64],
	types.LayoutInt128: func(sel []uint32, c types.Comparison, a, b *vector.Vector) []uint32 {
		y, mask := operand[types.Int128](b, a.Len)
		return selectInt128s(room(sel, a.Len), outcomesOf(c), elements[types.Int128](a), y, mask)
	},
	types.LayoutInterval: func(sel []uint32, c types.Comparison, a, b *vector.Vector) []uint32 {
		y, mask := operand[types.Duration](b, a.Len)
		return selectIntervals(room(sel, a.Len), outcomesOf(c), elements[types.Duration](a), y, mask)
	},
	types.LayoutView: selectViews,
}

func selectNumbers[T types.Number](sel []uint32, c types.Comparison, a, b *vector.Vector) []uint32 {
	if b.Form == vector.Constant {
		return SelectConstant(sel, c, elements[T](a), vector.Values[T](b)[0])
	}
	return SelectPair(sel, c, elements[T](a), vector.Values[T](b))
}

func elements[T any](flat *vector.Vector) []T { return vector.Values[T](flat)[:flat.Len] }

// operand returns the elements of a flat or constant vector, and the mask that turns a row into its element.
func operand[T any](v *vector.Vector, rows int) (values []T, mask int) {
	if v.Form == vector.Constant {
		return vector.Values[T](v)[:1], 0
	}
	return vector.Values[T](v)[:rows], -1
}

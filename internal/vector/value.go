package vector

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// FromValues returns a flat vector of values, which have type t.
func FromValues(t types.Type, values ...types.Value) *Vector {
	v := New(t)
	v.Reset(len(values))
	for row, value := range values {
		v.SetValue(row, value)
	}
	return v
}

// NewConstant returns a constant vector. Set its Len to the number of rows wanted.
func NewConstant(value types.Value) *Vector {
	v := FromValues(value.Type, value)
	v.Form = Constant
	return v
}

// Value returns a copy of one row, in any form.
func (v *Vector) Value(row int) types.Value {
	t := v.Type
	if v.IsNull(row) {
		return types.NullValue(t)
	}
	v, row = v.Locate(row)
	value := types.Value{Type: t}
	switch layout := t.Layout(); layout {
	case types.LayoutInt8:
		return types.IntValue(t, int64(Values[int8](v)[row]))
	case types.LayoutInt16:
		return types.IntValue(t, int64(Values[int16](v)[row]))
	case types.LayoutInt32:
		return types.IntValue(t, int64(Values[int32](v)[row]))
	case types.LayoutInt64:
		return types.IntValue(t, Values[int64](v)[row])
	case types.LayoutFloat32:
		return types.FloatValue(t, float64(Values[float32](v)[row]))
	case types.LayoutView:
		value.Bytes = slices.Clone(v.Bytes(row))
	case types.LayoutSpan:
		span := Values[Span](v)[row]
		value.Items = make([]types.Value, span.Len)
		for i := range value.Items {
			value.Items[i] = v.Children[0].Value(int(span.Start) + i)
		}
	case types.LayoutStruct:
		value.Items = make([]types.Value, len(v.Children))
		for i, field := range v.Children {
			value.Items[i] = field.Value(row)
		}
	default: // the element is the low bytes of Bits as they are
		var bits [1]types.Int128
		copy(BytesOf(bits[:]), v.Data[row*layout.Width():][:layout.Width()])
		value.Bits = bits[0]
	}
	return value
}

// SetValue sets a row of a vector that was built with Reset to a copy of value, which has v's type.
func (v *Vector) SetValue(row int, value types.Value) {
	if value.Null {
		v.SetNull(row)
		return
	}
	if v.Nulls != nil {
		v.Nulls[row] = false
	}
	switch layout := v.Type.Layout(); layout {
	case types.LayoutFloat32:
		Values[float32](v)[row] = float32(value.Float())
	case types.LayoutView:
		v.SetBytes(row, value.Bytes)
	case types.LayoutSpan:
		first := v.Children[0].Grow(len(value.Items))
		Values[Span](v)[row] = Span{uint32(first), uint32(len(value.Items))}
		for i, item := range value.Items {
			v.Children[0].SetValue(first+i, item)
		}
	case types.LayoutStruct:
		for i, field := range v.Children {
			field.SetValue(row, value.Items[i])
		}
	default:
		copy(v.Data[row*layout.Width():][:layout.Width()], BytesOf([]types.Int128{value.Bits}))
	}
}

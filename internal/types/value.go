package types

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

// Value is one value of any type: a literal, a statistic, a cell on its way out. It is plain data, too
// slow for inner loops, and immutable.
type Value struct {
	Type  Type
	Null  bool    `json:",omitempty"`
	Bits  Int128  `json:",omitzero"`  // integers, widened; floats, as the bits of a float64; intervals, packed
	Bytes []byte  `json:",omitempty"` // text and binary
	Items []Value `json:",omitempty"` // a list's elements, a map's entries, a struct's fields
}

// NullValue returns the NULL of type t.
func NullValue(t Type) Value { return Value{Type: t, Null: true} }

// BoolValue returns TRUE or FALSE.
func BoolValue(b bool) Value {
	if b {
		return IntValue(Bool, 1)
	}
	return IntValue(Bool, 0)
}

// IntValue returns the value of t that is stored as n: an integer, an unscaled decimal, a date or a time.
func IntValue(t Type, n int64) Value { return Value{Type: t, Bits: Int128From(n)} }

// UintValue returns a value of the unsigned type t.
func UintValue(t Type, n uint64) Value { return Value{Type: t, Bits: Int128{Lo: n}} }

// FloatValue returns a value of the floating-point type t.
func FloatValue(t Type, f float64) Value { return UintValue(t, math.Float64bits(f)) }

// StringValue returns a text value.
func StringValue(s string) Value { return Value{Type: String, Bytes: []byte(s)} }

// IntervalValue returns an interval.
func IntervalValue(d Duration) Value {
	return Value{Type: Interval, Bits: Int128{uint64(uint32(d.Months)) | uint64(d.Days)<<32, d.Nanos}}
}

// Bool reports whether a boolean is TRUE.
func (v Value) Bool() bool { return !v.Null && v.Bits.Lo != 0 }

// Int returns the integer that v is stored as.
func (v Value) Int() int64 { return int64(v.Bits.Lo) }

// Float returns a floating-point value.
func (v Value) Float() float64 { return math.Float64frombits(v.Bits.Lo) }

// Duration returns an interval's parts.
func (v Value) Duration() Duration {
	return Duration{int32(v.Bits.Lo), int32(v.Bits.Lo >> 32), v.Bits.Hi}
}

// Compare orders two values of one type as ORDER BY does: NaN is above every number, NULL is above
// everything, and the two zeros are equal.
func (v Value) Compare(o Value) int {
	switch {
	case v.Null || o.Null:
		return compareBools(v.Null, o.Null)
	case v.Type.IsNested():
		return slices.CompareFunc(v.Items, o.Items, Value.Compare)
	case v.Type.IsFloat():
		return cmp.Compare(-o.Float(), -v.Float()) // cmp puts NaN first; mirroring puts it last
	case v.Type.Layout() == LayoutView:
		return bytes.Compare(v.Bytes, o.Bytes)
	case v.Type.Kind == KindInterval:
		return v.Duration().Compare(o.Duration())
	}
	return v.Bits.Compare(o.Bits)
}

// Identical reports whether two values have the same type and representation, so that nothing could
// tell them apart.
func (v Value) Identical(o Value) bool {
	return v.Null == o.Null && v.Bits == o.Bits && bytes.Equal(v.Bytes, o.Bytes) && v.Type.Equal(o.Type) &&
		slices.EqualFunc(v.Items, o.Items, Value.Identical)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

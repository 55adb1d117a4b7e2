package types

// Layout is the way values are stored. Several logical types share each layout.
type Layout uint8

// The layouts. Each is an array of the Go type that it is named after.
const (
	LayoutBool Layout = iota
	LayoutInt8
	LayoutInt16
	LayoutInt32
	LayoutInt64
	LayoutUint8
	LayoutUint16
	LayoutUint32
	LayoutUint64
	LayoutFloat32
	LayoutFloat64
	LayoutInt128
	LayoutInterval // Duration
	LayoutView     // vector.View
	LayoutSpan     // vector.Span, into one child
	LayoutStruct   // no array of its own, and a child for each field
)

var layouts = [...]Layout{
	KindNull: LayoutBool, KindBool: LayoutBool,
	KindInt8: LayoutInt8, KindInt16: LayoutInt16, KindInt32: LayoutInt32, KindInt64: LayoutInt64,
	KindUint8: LayoutUint8, KindUint16: LayoutUint16, KindUint32: LayoutUint32, KindUint64: LayoutUint64,
	KindFloat32: LayoutFloat32, KindFloat64: LayoutFloat64, KindDecimal: LayoutInt64,
	KindString: LayoutView, KindBinary: LayoutView,
	KindDate: LayoutInt32, KindTime: LayoutInt64, KindTimestamp: LayoutInt64, KindInterval: LayoutInterval,
	KindList: LayoutSpan, KindFixedList: LayoutSpan, KindMap: LayoutSpan, KindStruct: LayoutStruct,
}

var widths = [...]uint8{
	LayoutBool: 1, LayoutInt8: 1, LayoutInt16: 2, LayoutInt32: 4, LayoutInt64: 8,
	LayoutUint8: 1, LayoutUint16: 2, LayoutUint32: 4, LayoutUint64: 8, LayoutFloat32: 4, LayoutFloat64: 8,
	LayoutInt128: 16, LayoutInterval: 16, LayoutView: 16, LayoutSpan: 8, LayoutStruct: 0,
}

// Layout returns how values of t are stored.
func (t Type) Layout() Layout {
	if t.Precision > MaxInt64Precision {
		return LayoutInt128
	}
	return layouts[t.Kind]
}

// Width returns the size in bytes of one element of the layout's array.
func (l Layout) Width() int { return int(widths[l]) }

// Signed is any signed integer that a layout holds.
type Signed interface {
	int8 | int16 | int32 | int64
}

// Unsigned is any unsigned integer that a layout holds.
type Unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

// Integer is any integer that a layout holds, short of Int128.
type Integer interface{ Signed | Unsigned }

// Float is either floating-point number.
type Float interface{ float32 | float64 }

// Number is any element that Go's operators work on.
type Number interface{ Integer | Float }

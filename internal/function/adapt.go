package function

import (
	"bytes"
	"context"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Strict returns a strict call of the given types that cannot fail.
func Strict(newKernel func(context.Context) Kernel, result types.Type, args ...types.Type) Bound {
	return Bound{Args: args, Result: result, Properties: Properties{Strict: true}, NewKernel: newKernel}
}

// Typed returns b with other types, which have the same layouts.
func (b Bound) Typed(result types.Type, args ...types.Type) Bound {
	b.Result, b.Args = result, args
	return b
}

// FailsIf returns b, declaring whether it can fail. A strict kernel that is declared safe also sees what
// lies under NULLs, and must return no error for that either.
func (b Bound) FailsIf(canFail bool) Bound {
	b.CanFail = canFail
	return b
}

// Rearranged returns b as a call of other arguments. Its kernel is given those at the listed places.
func (b Bound) Rearranged(args []types.Type, places ...int) Bound {
	newKernel := b.NewKernel
	b.Args, b.NewKernel = args, func(ctx context.Context) Kernel {
		kernel, picked := newKernel(ctx), make([]*vector.Vector, len(places))
		return func(result *vector.Vector, args []*vector.Vector) error {
			for i, place := range places {
				picked[i] = args[place]
			}
			return kernel(result, picked)
		}
	}
	return b
}

// Flat adapts a kernel that takes only flat arguments. A constant is written out once for as long as it
// stays the same, so it costs the kernel no more than a column does.
func Flat(kernel Kernel) func(context.Context) Kernel {
	return func(context.Context) Kernel {
		var spreaders []Spreader
		var flat []*vector.Vector
		return func(result *vector.Vector, args []*vector.Vector) error {
			if flat == nil {
				spreaders, flat = make([]Spreader, len(args)), make([]*vector.Vector, len(args))
			}
			for i, arg := range args {
				flat[i] = spreaders[i].Spread(arg, result.Len)
			}
			return kernel(result, flat)
		}
	}
}

// Spreader flattens one argument of a kernel, batch after batch. Its zero value is ready to use.
type Spreader struct{ flat *vector.Vector }

// Spread returns arg as a flat vector of the given number of rows.
func (s *Spreader) Spread(arg *vector.Vector, rows int) *vector.Vector {
	if arg.Form == vector.Flat {
		return arg
	}
	if s.flat == nil {
		s.flat = vector.New(arg.Type)
	}
	flat, layout := s.flat, arg.Type.Layout()
	if size := rows * layout.Width(); layout < types.LayoutView && arg.Nulls == nil && flat.Nulls == nil &&
		0 < size && size <= len(flat.Data) && bytes.HasPrefix(flat.Data, arg.Data) {
		flat.Len, flat.Data = rows, flat.Data[:size]
		return flat
	}
	constant := *arg
	constant.Len = rows
	return flat.Flatten(&constant)
}

// Element returns where a row of a kernel's argument is stored.
func Element(arg *vector.Vector, row int) int {
	if arg.Form == vector.Constant {
		return 0
	}
	return row
}

// TextAt returns a row of a text or binary argument, without a copy: it is borrowed as the argument is.
func TextAt(arg *vector.Vector, row int) string {
	value := arg.Bytes(Element(arg, row))
	return unsafe.String(unsafe.SliceData(value), len(value))
}

// Reader returns a function that gives the rows of an argument as T: its layout's element, a borrowed
// string for text and binary, or an Int128 for an integer or decimal of any layout.
func Reader[T any](arg *vector.Vector) func(row int) T {
	switch any((*T)(nil)).(type) {
	case *string:
		return any(func(row int) string { return TextAt(arg, row) }).(func(int) T)
	case *types.Int128:
		return any(exactReader(arg)).(func(int) T)
	}
	values := vector.Values[T](arg)
	return func(row int) T { return values[Element(arg, row)] }
}

func exactReader(arg *vector.Vector) func(row int) types.Int128 {
	switch arg.Type.Layout() {
	case types.LayoutInt128:
		values := vector.Values[types.Int128](arg)
		return func(row int) types.Int128 { return values[Element(arg, row)] }
	case types.LayoutInt64:
		return signedReader[int64](arg)
	case types.LayoutInt32:
		return signedReader[int32](arg)
	}
	return func(row int) types.Int128 {
		element := vector.Vector{Type: arg.Type, Data: arg.Data} // without NULL flags
		return element.Value(Element(arg, row)).Bits
	}
}

func signedReader[T types.Signed](arg *vector.Vector) func(row int) types.Int128 {
	values := vector.Values[T](arg)
	return func(row int) types.Int128 { return types.Int128From(int64(values[Element(arg, row)])) }
}

// Writer returns a function that sets the rows of a result from T, which is as for [Reader].
func Writer[T any](result *vector.Vector) func(row int, value T) {
	switch any((*T)(nil)).(type) {
	case *string:
		return any(func(row int, value string) {
			result.SetBytes(row, unsafe.Slice(unsafe.StringData(value), len(value)))
		}).(func(int, T))
	case *types.Int128:
		width := result.Type.Layout().Width()
		return any(func(row int, value types.Int128) { // a narrower element is the low bytes
			copy(result.Data[row*width:][:width], vector.BytesOf([]types.Int128{value}))
		}).(func(int, T))
	}
	values := vector.Values[T](result)
	return func(row int, value T) { values[row] = value }
}

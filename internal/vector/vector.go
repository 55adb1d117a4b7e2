// Package vector holds columns of values and the batches that carry them between operators.
//
// A [Vector] has one of three forms. A flat vector is an array with an element for each row. A constant
// one stores a single element that stands for every row. An indexed one is an index into a flat base:
// that is both a dictionary-coded column and a selection, so a filter or a join narrows a vector without
// copying values, and no code can forget to apply a selection.
//
// Vectors are borrowed. One that is passed to a call is valid until the call returns, and one that is
// returned is valid until the next call to its producer. Whoever keeps rows copies them, with
// [Vector.Append] or into the row format. In return producers reuse their buffers, and a running
// pipeline allocates nothing.
//
// The element under a NULL is arbitrary but safe to read: a view or span there is still in bounds.
package vector

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Form is the way that a vector's rows map to its elements.
type Form uint8

// The forms.
const (
	Flat     Form = iota // row i is element i
	Constant             // every row is element 0
	Indexed              // row i is row Index[i] of Base
)

// Vector is a column of values. Its exported slices may be borrowed from elsewhere, so only write to
// them after [Vector.Reset], which points them at storage of the vector's own.
type Vector struct {
	Type types.Type
	Form Form
	Len  int

	// The elements of a flat or constant vector.
	Data     []byte    // an array in the type's layout; see Values
	Nulls    []bool    // nil when no element is NULL
	Buffers  [][]byte  // what long views point into
	Children []*Vector // flat: a list's elements, or a struct's fields

	// The rows of an indexed vector.
	Base  *Vector // flat
	Index []uint32

	// Dictionary, unless zero, promises that a flat vector with this identity always has the same
	// contents. Work done once per entry can then be reused for every batch that indexes it.
	Dictionary uint64

	own storage
}

// storage is what a vector reuses from batch to batch.
type storage struct {
	data     []byte
	nulls    []bool
	buffers  [][]byte
	children []*Vector
	arena    []byte   // the buffer that long values are appended to
	arenaAt  int      // one more than the arena's place in Buffers, or 0 when it is not there
	full     [][]byte // earlier arenas of the largest size
	filled   int      // how many of those, from the first, this batch uses
	given    []byte   // see [Vector.Give]
}

// Span is the element of a list or map: a range of rows in the child. Spans may overlap or be out of order.
type Span struct{ Start, Len uint32 }

// New returns an empty flat vector.
func New(t types.Type) *Vector {
	v := &Vector{Type: t}
	for _, f := range t.Fields {
		v.own.children = append(v.own.children, New(f.Type))
	}
	v.Children = v.own.children
	return v
}

// Values returns the elements of a flat or constant vector. T must match the type's layout in size.
func Values[T any](v *Vector) []T { return elements[T](v.Data) }

func elements[T any](data []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(element)))
}

// BytesOf returns the memory of values, to be a vector's Data. T must hold no pointers.
func BytesOf[T any](values []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(element)))
}

// Reset makes v a flat vector of n rows in its own storage, none of them NULL. The caller must then set
// every element, NULL ones included. A struct's fields get n rows too, and a list's child gets none.
func (v *Vector) Reset(n int) {
	layout := v.Type.Layout()
	size := n * layout.Width()
	if size > cap(v.own.data) {
		v.own.data = alignedBytes(max(size, 2*cap(v.own.data)))
	}
	v.Form, v.Len, v.Dictionary = Flat, n, 0
	v.Data, v.Nulls, v.Base, v.Index = v.own.data[:size], nil, nil, nil
	v.resetBuffers()
	v.Children = v.own.children
	if layout == types.LayoutSpan {
		n = 0
	}
	for _, child := range v.Children {
		child.Reset(n)
	}
}

// Grow adds n rows that are not NULL to a vector that was built with Reset, and returns the first one's number.
func (v *Vector) Grow(n int) int {
	first := v.Len
	v.Len += n
	layout := v.Type.Layout()
	size := v.Len * layout.Width()
	if size > cap(v.own.data) {
		v.own.data = alignedBytes(max(size, 2*cap(v.own.data)))
		copy(v.own.data, v.Data)
	}
	v.Data = v.own.data[:size]
	if v.Nulls != nil {
		v.own.nulls = slices.Grow(v.Nulls, n)[:v.Len]
		v.Nulls = v.own.nulls
		clear(v.Nulls[first:])
	}
	if layout == types.LayoutStruct {
		for _, field := range v.Children {
			field.Grow(n)
		}
	}
	return first
}

// alignedBytes allocates bytes that are aligned for any element.
func alignedBytes(n int) []byte { return BytesOf(make([]uint64, (n+7)/8)) }

// WritableNulls returns the NULL flags of a flat vector that was built with Reset, first creating them
// all false if it had none.
func (v *Vector) WritableNulls() []bool {
	if v.Nulls == nil {
		v.own.nulls = slices.Grow(v.own.nulls[:0], max(v.Len, 1))[:v.Len]
		v.Nulls = v.own.nulls
		clear(v.Nulls)
	}
	return v.Nulls
}

// SetNull makes a row NULL, and gives it an element that is safe to read.
func (v *Vector) SetNull(row int) {
	v.WritableNulls()[row] = true
	layout := v.Type.Layout()
	clear(v.Data[row*layout.Width():][:layout.Width()])
	if layout == types.LayoutStruct {
		for _, field := range v.Children {
			field.SetNull(row)
		}
	}
}

// SetIndexed makes v the rows of the flat vector base at index. Both are borrowed.
func (v *Vector) SetIndexed(base *Vector, index []uint32) {
	v.Form, v.Len, v.Base, v.Index, v.Dictionary = Indexed, len(index), base, index, 0
	v.Data, v.Nulls, v.Buffers, v.Children = nil, nil, nil, nil
}

// SetConstant makes v n copies of a row of src, which is borrowed.
func (v *Vector) SetConstant(src *Vector, row, n int) {
	src, row = src.Locate(row)
	v.Gather(src, []uint32{uint32(row)})
	v.Form, v.Len = Constant, n
}

// Locate returns the vector that stores a row, and the row's element in it.
func (v *Vector) Locate(row int) (*Vector, int) {
	switch v.Form {
	case Constant:
		return v, 0
	case Indexed:
		return v.Base, int(v.Index[row])
	}
	return v, row
}

// IsNull reports whether a row is NULL, in any form.
func (v *Vector) IsNull(row int) bool {
	v, row = v.Locate(row)
	return v.Nulls != nil && v.Nulls[row]
}

// MayHaveNulls is false when no row is NULL, in any form.
func (v *Vector) MayHaveNulls() bool {
	return v.Nulls != nil || v.Form == Indexed && v.Base.Nulls != nil
}

var lastDictionary atomic.Uint64

// NewDictionaryID returns a value for [Vector.Dictionary] that has not been used before.
func NewDictionaryID() uint64 { return lastDictionary.Add(1) }

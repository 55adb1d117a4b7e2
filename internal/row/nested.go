package row

import (
	"encoding/binary"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// AppendVector serialises a flat vector.
func AppendVector(dst []byte, v *vector.Vector) []byte { return appendValues(dst, v, 0, v.Len) }

// ReadVector undoes [AppendVector] into a vector that has been Reset to the same length.
func ReadVector(src []byte, v *vector.Vector) { readValues(src, v, 0, v.Len) }

// appendValues serialises n rows of a flat vector, from first on: a byte that says whether any is NULL,
// a flag for each if so, and then the elements. A list of numbers is therefore one copy.
func appendValues(dst []byte, v *vector.Vector, first, n int) []byte {
	if v.Nulls != nil && slices.Contains(v.Nulls[first:first+n], true) {
		dst = append(append(dst, 1), vector.BytesOf(v.Nulls[first:first+n])...)
	} else {
		dst = append(dst, 0)
	}
	switch layout := v.Type.Layout(); layout {
	case types.LayoutView:
		for row := first; row < first+n; row++ {
			value := v.Bytes(row)
			dst = append(binary.AppendUvarint(dst, uint64(len(value))), value...)
		}
	case types.LayoutSpan:
		for _, span := range vector.Values[vector.Span](v)[first : first+n] {
			dst = binary.AppendUvarint(dst, uint64(span.Len))
			dst = appendValues(dst, v.Children[0], int(span.Start), int(span.Len))
		}
	case types.LayoutStruct:
		for _, field := range v.Children {
			dst = appendValues(dst, field, first, n)
		}
	default:
		dst = append(dst, v.Data[first*layout.Width():][:n*layout.Width()]...)
	}
	return dst
}

// readValues undoes appendValues into rows of v, and returns the rest of src.
func readValues(src []byte, v *vector.Vector, first, n int) []byte {
	anyNull := src[0] == 1
	if src = src[1:]; anyNull {
		src = src[copy(vector.BytesOf(v.WritableNulls()[first:first+n]), src):]
	}
	switch layout := v.Type.Layout(); layout {
	case types.LayoutView:
		for row := first; row < first+n; row++ {
			size, skip := binary.Uvarint(src)
			v.SetBytes(row, src[skip:][:size])
			src = src[skip:][size:]
		}
	case types.LayoutSpan:
		for row := first; row < first+n; row++ {
			size, skip := binary.Uvarint(src)
			start := v.Children[0].Grow(int(size))
			vector.Values[vector.Span](v)[row] = vector.Span{Start: uint32(start), Len: uint32(size)}
			src = readValues(src[skip:], v.Children[0], start, int(size))
		}
	case types.LayoutStruct:
		for _, field := range v.Children {
			src = readValues(src, field, first, n)
		}
	default:
		src = src[copy(v.Data[first*layout.Width():][:n*layout.Width()], src):]
	}
	return src
}

package vector

import "github.com/tailrace-engine/tailrace/internal/types"

// Gather makes v a flat vector of the elements of src at index. The source is flat or constant. Long
// values and list elements are not copied, so v stays valid only as long as src does.
func (v *Vector) Gather(src *Vector, index []uint32) {
	v.Reset(len(index))
	if src.Nulls != nil {
		gather(v.WritableNulls(), src.Nulls, index)
	}
	layout := src.Type.Layout()
	gatherElements(v.Data, src.Data, index, layout.Width())
	switch layout {
	case types.LayoutView:
		v.ShareBuffers(src.Buffers)
	case types.LayoutSpan:
		v.Children = src.Children
	case types.LayoutStruct:
		for i, field := range v.Children {
			field.Gather(src.Children[i], index)
		}
	}
}

func gatherElements(dst, src []byte, index []uint32, width int) {
	switch width {
	case 1:
		gather(dst, src, index)
	case 2:
		gather(elements[uint16](dst), elements[uint16](src), index)
	case 4:
		gather(elements[uint32](dst), elements[uint32](src), index)
	case 8:
		gather(elements[uint64](dst), elements[uint64](src), index)
	case 16:
		gather(elements[[2]uint64](dst), elements[[2]uint64](src), index)
	}
}

func gather[T any](dst, src []T, index []uint32) {
	dst = dst[:len(index)]
	i := 0
	for ; i < len(index)-3; i += 4 {
		to, at := dst[i:i+4:i+4], index[i:i+4:i+4]
		to[0] = src[at[0]]
		to[1] = src[at[1]]
		to[2] = src[at[2]]
		to[3] = src[at[3]]
	}
	for ; i < len(index); i++ {
		dst[i] = src[index[i]]
	}
}

// Flatten returns src if it is flat. Otherwise it gathers the rows of src into v, and returns v.
func (v *Vector) Flatten(src *Vector) *Vector {
	switch src.Form {
	case Indexed:
		v.Gather(src.Base, src.Index)
	case Constant:
		v.Gather(src, Zeros(src.Len))
	default:
		return src
	}
	return v
}

// Append copies the rows [from, to) of src, in any form, to the end of a vector that was built with
// Reset. The copy borrows nothing.
func (v *Vector) Append(src *Vector, from, to int) {
	if layout := src.Type.Layout(); src.Form == Flat && layout <= types.LayoutView {
		first, width := v.Grow(to-from), layout.Width()
		if copy(v.Data[first*width:], src.Data[from*width:to*width]); src.Nulls != nil {
			copy(v.WritableNulls()[first:], src.Nulls[from:to])
		}
		if layout == types.LayoutView && (to-from != 1 || !v.shareGiven(first, src, from)) {
			v.ownLongValues(first, first+to-from, src.Buffers)
		}
		return
	}
	src, index := src.locateAll(from, to)
	v.copyRows(v.Grow(len(index)), src, index)
}

// Give promises that the bytes of the first row, if it is a giant text or binary value, will never change. Appending
// that row alone then shares them, and passes the promise on.
func (v *Vector) Give() {
	if v.Form == Flat && v.Type.Layout() == types.LayoutView && !v.IsNull(0) && len(v.Bytes(0)) > maxArena {
		v.own.given = v.Bytes(0)
	}
}

// shareGiven sets a row to one of src, if that is the value which was given.
func (v *Vector) shareGiven(row int, src *Vector, from int) bool {
	given := src.own.given
	if given == nil || src.IsNull(from) || len(src.Bytes(from)) != len(given) || &src.Bytes(from)[0] != &given[0] {
		return false
	}
	Values[View](v)[row], v.own.given = NewView(given, v.AddBuffer(given), 0), given
	return true
}

// locateAll is [Vector.Locate] for the rows [from, to).
func (v *Vector) locateAll(from, to int) (*Vector, []uint32) {
	switch v.Form {
	case Indexed:
		return v.Base, v.Index[from:to]
	case Constant:
		return v, Zeros(to - from)
	}
	return v, Sequence(from, to)
}

// copyRows copies the elements of src at index over v's rows from first on.
func (v *Vector) copyRows(first int, src *Vector, index []uint32) {
	if src.Nulls != nil {
		gather(v.WritableNulls()[first:], src.Nulls, index)
	}
	layout := src.Type.Layout()
	gatherElements(v.Data[first*layout.Width():], src.Data, index, layout.Width())
	switch layout {
	case types.LayoutView:
		v.ownLongValues(first, first+len(index), src.Buffers)
	case types.LayoutSpan:
		spans, child := Values[Span](v), v.Children[0]
		var run Span // lists that follow each other in src, and are copied as one
		for row := first; row < first+len(index); row++ {
			span := spans[row]
			if v.IsNull(row) {
				span.Len = 0
			}
			if span.Len > 0 && span.Start != run.Start+run.Len {
				child.Append(src.Children[0], int(run.Start), int(run.Start+run.Len))
				run = Span{Start: span.Start}
			}
			spans[row] = Span{uint32(child.Len) + run.Len, span.Len}
			run.Len += span.Len
		}
		child.Append(src.Children[0], int(run.Start), int(run.Start+run.Len))
	case types.LayoutStruct:
		for i, field := range v.Children {
			field.copyRows(first, src.Children[i], index)
		}
	}
}

// ownLongValues copies what the views of the rows [from, to) point to in other buffers.
func (v *Vector) ownLongValues(from, to int, buffers [][]byte) {
	views, nulls := Values[View](v)[from:to], v.Nulls
	if nulls != nil {
		nulls = nulls[from:to]
	}
	if stretch, start, ok := Stretch(views, nulls, buffers); ok && len(stretch) <= maxArena/4 { // or arenas would be left part empty
		if len(stretch) > 0 {
			buffer, offset := v.store(stretch)
			Move(views, uint32(buffer), uint32(offset)-start)
		}
		return
	}
	for i := range views {
		if views[i].Len > MaxInline {
			v.SetBytes(from+i, views[i].Bytes(buffers))
		}
	}
}

var (
	zeroIndex     [BatchRows]uint32
	sequenceIndex = sequence(0, BatchRows)
)

// Zeros returns an index of n zeros. The caller must not change it.
func Zeros(n int) []uint32 {
	if n <= len(zeroIndex) {
		return zeroIndex[:n]
	}
	return make([]uint32, n)
}

// Sequence returns the index from, from+1, ..., to-1. The caller must not change it.
func Sequence(from, to int) []uint32 {
	if to <= len(sequenceIndex) {
		return sequenceIndex[from:to:to]
	}
	return sequence(from, to)
}

func sequence(from, to int) []uint32 {
	index := make([]uint32, to-from)
	for i := range index {
		index[i] = uint32(from + i)
	}
	return index
}

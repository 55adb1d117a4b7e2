package vector

import "github.com/tailrace-engine/tailrace/internal/types"

// Slice makes b the rows [from, to) of src, in their forms, and returns it. It borrows them and copies nothing. Such
// a batch is for nothing but more slices of the same columns.
func (b *Batch) Slice(src *Batch, from, to int) *Batch {
	b.Len, b.Columns = to-from, sliceAll(b.Columns, src.Columns, from, to)
	return b
}

func sliceAll(slices, sources []*Vector, from, to int) []*Vector {
	for len(slices) < len(sources) {
		slices = append(slices, &Vector{})
	}
	for i, src := range sources {
		slices[i].slice(src, from, to)
	}
	return slices
}

func (v *Vector) slice(src *Vector, from, to int) {
	*v = Vector{
		Type: src.Type, Form: src.Form, Len: to - from, Data: src.Data, Nulls: src.Nulls, Buffers: src.Buffers,
		Children: src.Children, Base: src.Base,
	}
	switch src.Form {
	case Indexed:
		v.Index = src.Index[from:to]
	case Flat:
		width := src.Type.Layout().Width()
		v.Data = src.Data[from*width : to*width]
		if src.Nulls != nil {
			v.Nulls = src.Nulls[from:to]
		}
		if src.Type.Layout() == types.LayoutStruct {
			v.Children = sliceAll(nil, src.Children, from, to)
		}
	case Constant:
	}
}

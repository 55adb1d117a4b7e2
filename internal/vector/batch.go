package vector

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Bounds on a batch. The rows keep a few columns and their intermediates in the L1 and L2 caches. The
// bytes matter when rows are large: a producer stops adding rows once a copy would take that many.
const (
	BatchRows  = 2048
	BatchBytes = 4 << 20
)

// Batch is some rows of several columns. It is borrowed just as its vectors are, and may have no columns.
type Batch struct {
	Len     int
	Columns []*Vector
}

// NewBatch returns an empty batch with a flat vector for each type.
func NewBatch(columns []types.Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(columns))}
	for i, t := range columns {
		b.Columns[i] = New(t)
	}
	return b
}

// Reset calls [Vector.Reset] on every column.
func (b *Batch) Reset(n int) {
	b.Len = n
	for _, column := range b.Columns {
		column.Reset(n)
	}
}

// Append copies the rows [from, to) of src to the end of b.
func (b *Batch) Append(src *Batch, from, to int) {
	b.Len += to - from
	for i, column := range b.Columns {
		column.Append(src.Columns[i], from, to)
	}
}

// Pick makes b the columns of src at the given places. It borrows them, and returns b.
func (b *Batch) Pick(src *Batch, places []int) *Batch {
	b.Len, b.Columns = src.Len, b.Columns[:0]
	for _, place := range places {
		b.Columns = append(b.Columns, src.Columns[place])
	}
	return b
}

// Size returns about how many bytes a copy of the rows [from, to) would take.
func (b *Batch) Size(from, to int) int {
	size := 0
	for _, column := range b.Columns {
		size += column.Size(from, to)
	}
	return size
}

// MaxRowSize returns a bound on the size of a copy of any one row.
func (b *Batch) MaxRowSize() int {
	size := 0
	for _, column := range b.Columns {
		size += column.MaxRowSize()
	}
	return size
}

// RowsWithin returns how many rows of the given size make a batch of at most maxRows.
func RowsWithin(maxRows, rowSize int) int { return max(1, min(maxRows, BatchBytes/max(rowSize, 1))) }

// Narrower selects rows of batches without copying values. Its zero value is ready to use, and it
// serves one sequence of column types.
type Narrower struct {
	batch    Batch
	vectors  []*Vector
	composed [][]uint32
}

// Narrow returns the rows of src at sel, which may repeat or reorder them. The result borrows both.
func (n *Narrower) Narrow(src *Batch, sel []uint32) *Batch {
	for i := len(n.vectors); i < len(src.Columns); i++ {
		n.vectors, n.composed = append(n.vectors, New(src.Columns[i].Type)), append(n.composed, nil)
	}
	n.batch = Batch{Len: len(sel), Columns: n.vectors[:len(src.Columns)]}
	for i, column := range src.Columns {
		switch column.Form {
		case Flat:
			n.vectors[i].SetIndexed(column, sel)
		case Constant:
			n.vectors[i].SetConstant(column, 0, len(sel))
		case Indexed:
			n.vectors[i].SetIndexed(column.Base, n.compose(src.Columns[:i], column.Index, sel))
		}
	}
	return &n.batch
}

// NarrowOne is Narrow for a single vector.
func (n *Narrower) NarrowOne(src *Vector, sel []uint32) *Vector {
	return n.Narrow(&Batch{Len: src.Len, Columns: []*Vector{src}}, sel).Columns[0]
}

// compose returns index[sel]. Columns that were narrowed together share an index, and so share the result.
func (n *Narrower) compose(earlier []*Vector, index, sel []uint32) []uint32 {
	if len(sel) == 0 {
		return nil
	}
	for i, column := range earlier {
		if column.Form == Indexed && &column.Index[0] == &index[0] {
			return n.vectors[i].Index
		}
	}
	composed := Resize(n.composed[len(earlier)], len(sel))
	gather(composed, index, sel)
	n.composed[len(earlier)] = composed
	return composed
}

// Resize returns scratch space for n items, whose contents are arbitrary. It reuses scratch if it can.
func Resize[T any](scratch []T, n int) []T { return slices.Grow(scratch[:0], n)[:n] }

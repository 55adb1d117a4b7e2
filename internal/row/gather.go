package row

import "github.com/tailrace-engine/tailrace/internal/vector"

// Gather makes dst a flat vector of one column of the given rows. Long values stay in their blocks, so
// dst is valid only as long as those are.
func (t *Table) Gather(dst *vector.Vector, column int, refs []Ref) {
	dst.Reset(len(refs))
	switch c := t.layout.columns[column]; {
	case c.nested:
		t.gatherNested(dst, column, refs)
		return
	case c.view:
		t.gatherViews(dst, c.offset, refs)
	case c.width == 1:
		gather(vector.Values[uint8](dst), t.starts, refs, c.offset)
	case c.width == 2:
		gather(vector.Values[uint16](dst), t.starts, refs, c.offset)
	case c.width == 4:
		gather(vector.Values[uint32](dst), t.starts, refs, c.offset)
	case c.width == 8:
		gather(vector.Values[uint64](dst), t.starts, refs, c.offset)
	default:
		gather(vector.Values[wide](dst), t.starts, refs, c.offset)
	}
	if t.nulls.has(column) {
		t.gatherNulls(dst, column, refs)
	}
}

// gatherNulls leaves dst without flags if none of these rows is NULL, which spares its readers some work.
func (t *Table) gatherNulls(dst *vector.Vector, column int, refs []Ref) {
	offset, mask := t.layout.nullBit(column)
	nulls, s, seen := dst.WritableNulls()[:len(refs)], t.starts, byte(0)
	for i, ref := range refs {
		flag := *(*byte)(s.field(ref, offset)) & mask
		nulls[i], seen = flag != 0, seen|flag
	}
	if seen == 0 {
		dst.Nulls = nil
	}
}

// GatherBatch fills each column of dst from the table's columns, from first on.
func (t *Table) GatherBatch(dst *vector.Batch, first int, refs []Ref) {
	dst.Len = len(refs)
	for i, v := range dst.Columns {
		t.Gather(v, first+i, refs)
	}
}

func (t *Table) isNull(ref Ref, column int) bool {
	offset, mask := t.layout.nullBit(column)
	return *(*byte)(t.starts.field(ref, offset))&mask != 0
}

func gather[T any](dst []T, s starts, refs []Ref, offset int) {
	dst = dst[:len(refs)]
	for i, ref := range refs {
		dst[i] = *(*T)(s.field(ref, offset))
	}
}

func (t *Table) gatherViews(dst *vector.Vector, offset int, refs []Ref) {
	dst.ShareBuffers(t.buffers)
	views, s := vector.Values[vector.View](dst)[:len(refs)], t.starts
	for i, ref := range refs {
		view := *(*vector.View)(s.field(ref, offset))
		if view.Len > vector.MaxInline {
			view.Buffer = uint32(ref.block())
		}
		views[i] = view
	}
}

func (t *Table) gatherNested(dst *vector.Vector, column int, refs []Ref) {
	for i, ref := range refs {
		if t.isNull(ref, column) {
			dst.SetNull(i)
		} else {
			readValues(t.Bytes(ref, column), dst, i, 1)
		}
	}
}

package row

import (
	"bytes"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/vector"
)

// match compares key rows[i] with the first columns of the row at refs[i], and sets differ[i]. NULL equals NULL.
func (t *Table) match(differ []bool, keys *Keys, rows []uint32, refs []Ref) {
	clear(differ)
	for i, v := range keys.Batch.Columns {
		switch c := t.layout.columns[i]; {
		case v.Nulls != nil || t.nulls.has(i):
			t.matchNullable(differ, v, i, rows, refs)
		case c.view:
			t.matchViews(differ, v, c.offset, rows, refs)
		case c.width == 1:
			matchElements(differ, vector.Values[uint8](v), t.starts, c.offset, rows, refs)
		case c.width == 2:
			matchElements(differ, vector.Values[uint16](v), t.starts, c.offset, rows, refs)
		case c.width == 4:
			matchElements(differ, vector.Values[uint32](v), t.starts, c.offset, rows, refs)
		case c.width == 8:
			matchElements(differ, vector.Values[uint64](v), t.starts, c.offset, rows, refs)
		default:
			matchElements(differ, vector.Values[wide](v), t.starts, c.offset, rows, refs)
		}
	}
}

func matchElements[T comparable](differ []bool, values []T, s starts, offset int, rows []uint32, refs []Ref) {
	differ, rows = differ[:len(refs)], rows[:len(refs)]
	for i, ref := range refs {
		if values[rows[i]] != *(*T)(s.field(ref, offset)) {
			differ[i] = true
		}
	}
}

func (t *Table) matchViews(differ []bool, v *vector.Vector, offset int, rows []uint32, refs []Ref) {
	views, s := vector.Values[vector.View](v), t.starts
	for i, ref := range refs {
		view := &views[rows[i]]
		if view.Len <= vector.MaxInline {
			if *(*wide)(unsafe.Pointer(view)) != *(*wide)(s.field(ref, offset)) {
				differ[i] = true
			}
		} else if !bytes.Equal(view.Bytes(v.Buffers), t.bytesAt(ref, offset)) {
			differ[i] = true
		}
	}
}

func (t *Table) matchNullable(differ []bool, v *vector.Vector, column int, rows []uint32, refs []Ref) {
	c := t.layout.columns[column]
	for i, ref := range refs {
		row := int(rows[i])
		null, storedNull := v.Nulls != nil && v.Nulls[row], t.isNull(ref, column)
		var equal bool
		switch {
		case null || storedNull:
			equal = null == storedNull
		case c.view:
			equal = bytes.Equal(v.Bytes(row), t.bytesAt(ref, c.offset))
		case c.width == 8:
			equal = vector.Values[uint64](v)[row] == *(*uint64)(t.starts.field(ref, c.offset))
		default:
			equal = bytes.Equal(v.Data[row*c.width:][:c.width], unsafe.Slice((*byte)(t.starts.field(ref, c.offset)), c.width))
		}
		differ[i] = differ[i] || !equal
	}
}

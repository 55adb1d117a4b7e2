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
		if v.Nulls != nil || t.nulls.has(i) {
			t.matchNulls(differ, v.Nulls, i, rows, refs)
		}
		switch c := t.layout.columns[i]; {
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

func (t *Table) matchNulls(differ, nulls []bool, column int, rows []uint32, refs []Ref) {
	offset, mask := t.layout.nullBit(column)
	flags, s := vector.BytesOf(differ)[:len(refs)], t.starts
	if nulls == nil {
		for i, ref := range refs {
			flags[i] |= byte(count(*(*byte)(s.field(ref, offset))&mask != 0))
		}
		return
	}
	for i, ref := range refs {
		flags[i] |= byte(count(nulls[rows[i]] != (*(*byte)(s.field(ref, offset))&mask != 0)))
	}
}

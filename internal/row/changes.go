package row

import (
	"bytes"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Changes finds the rows whose keys differ from those of the row before, over a sequence of batches.
type Changes struct {
	keys    *Keys
	last    *vector.Batch // the last row's keys, or no rows
	changed []bool
}

// NewChanges returns a finder for keys of the given types.
func NewChanges(columns []types.Type) *Changes {
	return &Changes{keys: NewKeys(columns), last: vector.NewBatch(KeyTypes(columns))}
}

// Find flags those rows of a batch that is not empty, whose first columns are the keys. The very first row has changed
// if there is any key.
func (c *Changes) Find(b *vector.Batch) []bool {
	c.keys.Set(b)
	c.changed = vector.Resize(c.changed, b.Len)
	clear(c.changed)
	for i, v := range c.keys.Batch.Columns {
		c.changed[0] = c.changed[0] || c.last.Len == 0 || startsAnew(c.last.Columns[i], v)
		if v.Nulls != nil {
			markChanges(c.changed, v.Nulls)
		}
		switch layout := v.Type.Layout(); {
		case layout == types.LayoutView:
			markChangedViews(c.changed, v)
		case layout.Width() == 1:
			markChanges(c.changed, v.Data)
		case layout.Width() == 2:
			markChanges(c.changed, vector.Values[uint16](v))
		case layout.Width() == 4:
			markChanges(c.changed, vector.Values[uint32](v))
		case layout.Width() == 8:
			markChanges(c.changed, vector.Values[uint64](v))
		default:
			markChanges(c.changed, vector.Values[wide](v))
		}
	}
	c.last.Reset(0)
	c.last.Append(&c.keys.Batch, b.Len-1, b.Len)
	return c.changed
}

// startsAnew compares the first rows of two columns of keys.
func startsAnew(last, v *vector.Vector) bool {
	if last.IsNull(0) || v.IsNull(0) {
		return last.IsNull(0) != v.IsNull(0)
	}
	if v.Type.Layout() == types.LayoutView {
		return !bytes.Equal(last.Bytes(0), v.Bytes(0))
	}
	return !bytes.HasPrefix(v.Data, last.Data)
}

func markChanges[T comparable](changed []bool, values []T) {
	flags, values := vector.BytesOf(changed), values[:len(changed)]
	for row := 1; row < len(values); row++ {
		flags[row] |= byte(count(values[row] != values[row-1]))
	}
}

func markChangedViews(changed []bool, v *vector.Vector) {
	views := vector.Values[vector.View](v)[:len(changed)]
	for row := 1; row < len(views); row++ {
		if a, b := &views[row-1], &views[row]; *(*wide)(unsafe.Pointer(a)) != *(*wide)(unsafe.Pointer(b)) {
			changed[row] = changed[row] || !bytes.Equal(a.Bytes(v.Buffers), b.Bytes(v.Buffers))
		}
	}
}

// Package row is the one format in which joins, aggregates, sorts and exchanges keep rows, and the hash
// tables, sort keys and partitioned stores that are built on it.
//
// Rows live in blocks from the memory pool. Their fixed-width parts grow from the front of a block, and
// their long values from the back:
//
//	| row 0 | row 1 | row 2 | ...free... | long value of row 2 | long value of row 0 |
//
//	row: | header word, if any | column 0 | column 1 | ... | a NULL bit for each column |
//
// A column is its vector element, unaligned. A view's offset counts from the start of its own block, and
// a nested value is serialised and kept as a view. So a block holds no pointers and refers to nothing
// outside itself, and can go to disk or to another process as it is.
//
// Work goes a column at a time over a batch of [Ref]s, so that the type is looked at once per batch and
// the cache misses of different rows overlap.
package row

import (
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	headerWidth = 8
	viewWidth   = int(unsafe.Sizeof(vector.View{}))
)

// Layout says where each column is in a row.
type Layout struct {
	types   []types.Type
	columns []column
	views   []int // the offsets of the columns that are stored as views
	nullsAt int
	width   int
}

type column struct {
	offset, width int
	view, nested  bool
}

// NewLayout returns the layout of rows with the given columns.
func NewLayout(columns []types.Type) *Layout { return newLayout(columns, 0) }

// NewHeadedLayout also gives each row a header word, aligned for atomic access.
func NewHeadedLayout(columns []types.Type) *Layout {
	l := newLayout(columns, headerWidth)
	l.width = (l.width + headerWidth - 1) &^ (headerWidth - 1)
	return l
}

func newLayout(columns []types.Type, offset int) *Layout {
	l := &Layout{types: columns}
	for _, t := range columns {
		c := column{offset: offset, width: t.Layout().Width(), nested: t.IsNested()}
		if c.view = c.nested || t.Layout() == types.LayoutView; c.view {
			c.width = viewWidth
			l.views = append(l.views, offset)
		}
		l.columns = append(l.columns, c)
		offset += c.width
	}
	l.nullsAt = offset
	l.width = max(offset+(len(columns)+7)/8, 1)
	return l
}

// nullBit returns the offset of the byte that holds a column's NULL flag, and the flag's mask.
func (l *Layout) nullBit(column int) (offset int, mask byte) {
	return l.nullsAt + column/8, 1 << (column % 8)
}

// columnSet is a set of columns that may err on the large side: columns 64 apart share a bit.
type columnSet uint64

func (s *columnSet) add(column int)     { *s |= 1 << (column % 64) }
func (s columnSet) has(column int) bool { return s&(1<<(column%64)) != 0 }

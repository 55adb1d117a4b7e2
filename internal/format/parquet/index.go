package parquet

import (
	"sort"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

// rowRange is the rows [from, to) of a row group.
type rowRange struct{ from, to int64 }

// locations is a chunk's offset index: where its data pages are, each of which starts a row.
type locations []spec.PageLocation

// fit reports whether the pages are in order, and cover a chunk of so many rows.
func (l locations) fit(c *chunk, rows int64) bool {
	offset, row, end := c.start(), int64(-1), c.start()+c.CompressedSize
	for _, page := range l {
		size := int64(page.CompressedPageSize)
		if page.Offset < offset || page.Offset > end || size <= 0 || size > end-page.Offset || page.FirstRowIndex <= row {
			return false
		}
		offset, row = page.Offset+size, page.FirstRowIndex
	}
	return len(l) > 0 && l[0].FirstRowIndex == 0 && row < rows
}

// find returns the number of the page that holds a row.
func (l locations) find(row int64) int {
	return sort.Search(len(l), func(i int) bool { return l[i].FirstRowIndex > row }) - 1
}

// rowsOf returns the rows of a page, in a group of so many.
func (l locations) rowsOf(page int, rows int64) rowRange {
	if page+1 < len(l) {
		rows = l[page+1].FirstRowIndex
	}
	return rowRange{l[page].FirstRowIndex, rows}
}

// cover returns the bytes of the pages that hold some rows, and the first row of the first of them.
func (l locations) cover(rows rowRange) (storage.Range, int64) {
	first, last := l[l.find(rows.from)], l[l.find(rows.to-1)]
	return storage.Range{Offset: first.Offset, Length: last.Offset + int64(last.CompressedPageSize) - first.Offset}, first.FirstRowIndex
}

// confine moves the leaf on to the pages that hold some rows, which are after those that it has read, and
// keeps it from touching a byte of any other.
func (l *leafReader) confine(rows rowRange) error {
	if l.locations == nil {
		return nil
	}
	for l.end = l.locations[0].Offset; l.offset < l.end; { // the dictionary comes first
		if err := l.nextHeader(); err != nil {
			return err
		}
	}
	pages, firstRow := l.locations.cover(rows)
	if l.end = pages.Offset + pages.Length; pages.Offset >= l.offset {
		l.offset, l.row, l.left = pages.Offset, firstRow, 0
	}
	return nil
}

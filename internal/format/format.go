// Package format is what the engine knows of any table that it can scan. Each format is a subpackage.
//
// A plan names a table by a [Source], which is plain data. A query's [Tables] opens each source once. A
// table is cut into splits, which depend on its contents alone and are the unit of parallel work. A
// [Reader] hands out one column of one window of rows at a time, so a scan can test its filters first
// and decode the other columns only for the rows that pass.
package format

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Opener reads what it must of a source to learn its schema, splits and statistics.
type Opener func(ctx context.Context, source Source) (Table, error)

// Table is an opened source. It holds no open files, and is safe for concurrent use.
type Table interface {
	Schema() types.Schema
	// Splits returns how many splits there are. They are numbered in row order.
	Splits() int
	// Rows returns the number of rows in a split, or an estimate of it.
	Rows(split int) int64
	// Exact reports whether Rows is exact for every split.
	Exact() bool
	// Stats describes a column of a split.
	Stats(split, column int) Stats
	// NewReader returns a reader for one goroutine. It should cost little, as one is made for each file.
	NewReader(Request) Reader
}

// Ranger is a [Table] that knows what its readers will read, so that those bytes can be fetched ahead.
type Ranger interface {
	// Ranges returns the bytes that a request needs of a split. It may itself read a little, such as an index.
	Ranges(split int, request Request) (storage.File, []storage.Range)
}

// Numberer is a table whose file may give no names to its columns.
type Numberer interface {
	// Numbered reports whether the columns are known only by their places.
	Numbered() bool
}

// Retyper is a [Table] whose types were inferred from text.
type Retyper interface {
	// WithSchema returns the same file, read as the types that were united over many files. The schema has
	// the table's own columns in their own order. Their types are wider, or text, and structs may have
	// more fields, in another order.
	WithSchema(types.Schema) (Table, error)
}

// Request says what a reader is to read.
type Request struct {
	Context context.Context
	Account *memory.Account
	Columns []int // places in the table's schema
	// Subfields is nil, or has for each of the columns the paths of struct fields that are needed, or nil for
	// all. A reader may give NULL for the other fields.
	Subfields [][][]string
	// MayMatch, unless nil, is false if no row is wanted whose i'th requested column stats describes. A reader
	// may skip such rows.
	MayMatch func(stats func(i int) Stats) bool
}

// Stats is what is known of a column in a split without reading it.
type Stats struct {
	// Min and Max bound the values that are not NULL, in the order of [types.Value.Compare], where
	// NaN is largest. Each is nil when unknown.
	Min, Max *types.Value
	Nulls    int64 // -1 when unknown
	Distinct int64 // an estimate; 0 when unknown
	Bytes    int64 // an estimate of the size when decoded
	// MayContain is false for a value that a Bloom filter rules out, and nil if there is no filter. It may
	// have to read the filter, so ask it last.
	MayContain func(types.Value) bool
}

// Reader reads splits, one window of rows after another. Its errors name the file.
type Reader interface {
	// Seek moves to just before the first window of a split.
	Seek(split int) error
	// Next moves to the next window and returns its number of rows, or 0 at the end of the split. A
	// window has at most maxRows rows, and fewer if a copy would be far beyond [vector.BatchBytes].
	Next(maxRows int) (int, error)
	// Column returns the window's values for the i'th of the reader's columns: the rows in sel, which
	// ascends and is not empty, or all rows if sel is nil. The vector is valid until the next window,
	// and does not borrow sel. A column is read at most once per window, and costs little when it is not.
	Column(i int, sel []uint32) (*vector.Vector, error)
	// Close frees the reader's memory and closes its files.
	Close()
}

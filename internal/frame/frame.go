// Package frame is a table with row numbers.
//
// A [Frame] is a schema and a list of (row offset, block) pairs. A block has every column and any height, and holds
// no rows: it refers to rows and columns of the splits of other tables, its origins. An origin is a file, or a stored
// table if the rows had to be computed. So slicing, assigning and binding only make new lists, a frame may be larger
// than memory, and reading one touches only the splits that its blocks name.
//
// A frame is itself a [format.Table] with a split for each block, so a query streams and spills it like any other.
//
// Each frame holds the origins that count their holders, until it is closed or collected. Closing one frame therefore
// never harms another that was made from it.
package frame

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Frame is immutable, and safe for concurrent use.
type Frame struct {
	schema types.Schema
	blocks blocks
	lease  *lease
}

// Origin is a table whose splits have been counted.
type Origin struct {
	Table format.Table
	Rows  []int64        // of each split
	Files []storage.File // that it reads, if any
}

// holder is a table that frees its rows when nobody holds it.
type holder interface {
	Hold() bool
	Release()
}

// Exactly returns the origin of a table that knows its rows.
func Exactly(table format.Table) *Origin {
	o := &Origin{Table: table, Rows: make([]int64, table.Splits())}
	for split := range o.Rows {
		o.Rows[split] = table.Rows(split)
	}
	return o
}

// New returns the frame of all of an origin. The offsets are the running sum of its splits' rows.
func New(origin *Origin) (*Frame, error) {
	var all blocks
	schema := origin.Table.Schema()
	for split, rows := range origin.Rows {
		all = all.with(rows, []part{{origin: origin, split: split, width: len(schema)}})
	}
	return build(schema, all)
}

func build(schema types.Schema, all blocks) (*Frame, error) {
	if len(schema) == 0 {
		return nil, errors.New("a frame needs at least one column")
	}
	f := &Frame{schema: schema, blocks: all, lease: &lease{}}
	seen := map[*Origin]bool{}
	for _, b := range all {
		for _, p := range b.parts {
			if !seen[p.origin] {
				seen[p.origin], f.lease.origins = true, append(f.lease.origins, p.origin)
			}
		}
	}
	if !f.lease.hold() {
		return nil, ErrClosed
	}
	runtime.AddCleanup(f, (*lease).end, f.lease)
	return f, nil
}

// ErrClosed is what any use of a closed frame gives.
var ErrClosed = errors.New("the frame is closed")

// lease is a hold on some origins.
type lease struct {
	origins []*Origin
	ended   atomic.Bool
}

// hold takes all of the origins, or none if one is gone.
func (l *lease) hold() bool {
	for i, o := range l.origins {
		if h, ok := o.Table.(holder); ok && !h.Hold() {
			l.origins = l.origins[:i]
			l.end()
			return false
		}
	}
	return true
}

func (l *lease) end() {
	if l.ended.Swap(true) {
		return
	}
	for _, o := range l.origins {
		if h, ok := o.Table.(holder); ok {
			h.Release()
		}
	}
}

// Close lets go of the frame's rows. The garbage collector does the same for a frame that is dropped.
func (f *Frame) Close() { f.lease.end() }

// Check returns [ErrClosed] if the frame is closed.
func (f *Frame) Check() error {
	if f.lease.ended.Load() {
		return ErrClosed
	}
	return nil
}

// Len returns the number of rows.
func (f *Frame) Len() int64 { return f.blocks.rows() }

// Offset returns the number of a block's first row.
func (f *Frame) Offset(block int) int64 { return f.blocks[block].offset }

// Overlapping returns the blocks [first, end) that have any of the rows [top, bottom).
func (f *Frame) Overlapping(top, bottom int64) (first, end int) {
	return f.blocks.at(top), sort.Search(len(f.blocks), func(i int) bool { return f.blocks[i].offset >= bottom })
}

// Files returns the files of the frame's origins.
func (f *Frame) Files() (files []storage.File) {
	for _, o := range f.lease.origins {
		files = append(files, o.Files...)
	}
	return files
}

// Schema implements [format.Table].
func (f *Frame) Schema() types.Schema { return f.schema }

// Splits implements [format.Table].
func (f *Frame) Splits() int { return len(f.blocks) }

// Rows implements [format.Table].
func (f *Frame) Rows(split int) int64 { return f.blocks[split].rows }

// Exact implements [format.Table].
func (f *Frame) Exact() bool { return true }

// Stats implements [format.Table]. What bounds a split also bounds some of its rows.
func (f *Frame) Stats(split, column int) format.Stats {
	b := f.blocks[split]
	p, place := b.locate(column)
	table, all := p.origin.Table, p.origin.Rows[p.split]
	stats := table.Stats(p.split, place)
	stats.Bytes, stats.Distinct = int64(float64(stats.Bytes)*float64(b.rows)/float64(all)), min(stats.Distinct, b.rows)
	switch {
	case len(p.casts) > 0:
		return format.Stats{Nulls: -1, Bytes: stats.Bytes}
	case stats.Nulls > 0 && stats.Nulls == table.Rows(p.split):
		stats.Nulls = b.rows
	case stats.Nulls > 0 && (b.rows < all || !table.Exact()):
		stats.Nulls = -1
	}
	return stats
}

// Extents implements [format.Spanner].
func (f *Frame) Extents(split int, request format.Request) (extents []format.Extent) {
	for _, n := range f.blocks[split].needs(request.Columns) {
		own := format.Request{Context: request.Context, Account: request.Account, Columns: n.columns}
		extents = append(extents, format.ExtentsOf(n.origin.Table, n.split, own)...)
	}
	return extents
}

// CheckNames refuses a schema in which two columns have one name.
func CheckNames(schema types.Schema) error {
	names := make([]string, len(schema))
	for i, field := range schema {
		names[i] = field.Name
	}
	slices.Sort(names)
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			return fmt.Errorf("the frame would have two columns named %q: rename one", names[i])
		}
	}
	return nil
}

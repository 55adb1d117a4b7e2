package row

import (
	"sync"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Dictionary gives the rows of a small, finished table as indexes into whole columns. Nothing is then copied, and
// whatever is computed from a value is computed once. Many goroutines may use it at once.
type Dictionary struct {
	table      *Table
	firsts     []uint32 // the number of each block's first row
	reciprocal uint64   // of the width of a row
	columns    []func() *vector.Vector
	asked      atomic.Int64
	charged    atomic.Int64
}

const (
	// A larger table's columns would not stay in cache, and are then slower to read than its rows.
	maxDictionaryRows, maxDictionarySize = 1 << 17, 16 << 20
	// Columns are made once one row has been asked for in so many of the table's.
	dictionaryWorth = 4
	reciprocalBits  = 2 * offsetBits
)

// NewDictionary returns nil unless the table is small beside the memory limit, and has no nested column.
func NewDictionary(t *Table) *Dictionary {
	const limitShare = 32
	if t.rows > maxDictionaryRows || int64(t.size) > min(maxDictionarySize, t.account.Limit()/limitShare) {
		return nil
	}
	d := &Dictionary{table: t, reciprocal: 1<<reciprocalBits/uint64(t.layout.width) + 1}
	for i, c := range t.layout.columns {
		if c.nested {
			return nil
		}
		d.columns = append(d.columns, sync.OnceValue(func() *vector.Vector { return d.gather(i) }))
	}
	rows := 0
	for _, block := range t.blocks {
		d.firsts, rows = append(d.firsts, uint32(rows)), rows+block.front/t.layout.width
	}
	return d
}

func (d *Dictionary) gather(column int) *vector.Vector {
	t, v := d.table, vector.New(d.table.layout.types[column])
	refs := make([]Ref, 0, t.rows)
	for block := range t.blocks {
		refs = t.Refs(refs, block)
	}
	t.Gather(v, column, refs)
	v.Dictionary = vector.NewDictionaryID()
	d.charged.Add(int64(len(v.Data) + len(v.Nulls)))
	t.account.Charge(len(v.Data) + len(v.Nulls))
	return v
}

// Ask counts so many more rows as wanted, and reports whether they should be taken from the dictionary.
func (d *Dictionary) Ask(rows int) bool {
	enough := int64(d.table.rows / dictionaryWorth)
	return d.asked.Load() > enough || d.asked.Add(int64(rows)) > enough
}

// Index writes to dst the place of each row in the columns.
func (d *Dictionary) Index(dst []uint32, refs []Ref) []uint32 {
	dst = vector.Resize(dst, len(refs))
	for i, ref := range refs {
		dst[i] = d.firsts[ref.block()] + uint32(uint64(ref.offset())*d.reciprocal>>reciprocalBits)
	}
	return dst
}

// Column returns all the values of a column.
func (d *Dictionary) Column(column int) *vector.Vector { return d.columns[column]() }

// Release gives up the columns.
func (d *Dictionary) Release() { d.table.account.Charge(-int(d.charged.Swap(0))) }

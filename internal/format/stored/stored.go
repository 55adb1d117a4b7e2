// Package stored is a table that keeps the rows of a query, in order, for as long as its session wants them.
//
// Rows are kept by column, in blocks of chunks that a reader borrows. Blocks stay in the pool while all stored tables
// together take at most a quarter of it, which leaves room for the queries that read them. The rest go to a spill file.
package stored

import (
	"iter"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	poolShare  = 4        // stored tables take at most one part in this many
	splitRows  = 1 << 17  // about the size of a Parquet row group
	splitBytes = 16 << 20 // so that few large rows are parallel work too
	blockBytes = 1 << 20  // or more, for one row
)

// Table is a [format.Table]. It has a count of holders, and frees its rows when the last lets go. Its schema and
// statistics outlive them.
type Table struct {
	schema  types.Schema
	account *memory.Account
	file    *memory.SpillFile
	splits  []split

	mu      sync.Mutex
	holders int
}

type split struct {
	blocks     []block
	rows, size int64
	sizes      []int64 // by column
}

func (s *split) full() bool { return s.rows >= splitRows || s.size >= splitBytes }

type block struct {
	size   int
	data   []byte        // nil if it is in the file
	extent memory.Extent // and then where
}

// New keeps the rows of batches, which may have any sizes, and returns their table with one holder. All of a
// session's tables share the account.
func New(schema types.Schema, batches iter.Seq2[*vector.Batch, error], account *memory.Account) (_ *Table, err error) {
	columns := make([]types.Type, len(schema))
	for i, f := range schema {
		columns[i] = f.Type
	}
	t := &Table{schema: schema, account: account, file: account.NewSpillFile(), holders: 1}
	defer func() {
		if err != nil {
			t.Release()
		}
	}()
	w := &writer{Table: t, small: vector.NewBatch(columns), scratch: vector.NewBatch(columns)}
	for batch, err := range batches {
		if err == nil {
			err = w.write(batch)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := w.writeSmall(); err != nil {
		return nil, err
	}
	return t, w.endBlock()
}

// Hold adds a holder, and reports whether the rows are still there.
func (t *Table) Hold() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holders > 0 {
		t.holders++
	}
	return t.holders > 0
}

// Release takes a holder away.
func (t *Table) Release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holders--; t.holders > 0 {
		return
	}
	for i, s := range t.splits {
		for _, b := range s.blocks {
			t.account.Free(b.data)
		}
		t.splits[i].blocks = nil
	}
	t.file.Close()
}

// Schema implements [format.Table].
func (t *Table) Schema() types.Schema { return t.schema }

// Splits implements [format.Table].
func (t *Table) Splits() int { return len(t.splits) }

// Exact implements [format.Table].
func (t *Table) Exact() bool { return true }

// Rows implements [format.Table].
func (t *Table) Rows(split int) int64 { return t.splits[split].rows }

// Stats implements [format.Table].
func (t *Table) Stats(split, column int) format.Stats {
	return format.Stats{Nulls: -1, Bytes: t.splits[split].sizes[column]}
}

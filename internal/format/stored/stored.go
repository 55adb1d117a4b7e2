// Package stored is a table that keeps the rows of a query, in order, for as long as its session wants them.
//
// Rows are blocks of the shared row format. They stay in the pool while all stored tables together take at most a
// quarter of it, which leaves room for the queries that read them. The rest go to a spill file.
package stored

import (
	"iter"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	poolShare = 4       // stored tables take at most one part in this many
	splitRows = 1 << 17 // about the size of a Parquet row group
	runBytes  = 1 << 20 // how much is written between decisions to keep or spill
)

// Table is a [format.Table]. It has a count of holders, and frees its rows when the last lets go. Its schema and
// statistics outlive them.
type Table struct {
	schema  types.Schema
	layout  *row.Layout
	account *memory.Account
	file    *memory.SpillFile
	splits  []split

	mu      sync.Mutex
	holders int
}

type split struct {
	blocks []block
	rows   int64
	size   int64
}

type block struct {
	*row.Block
	spilled bool
}

// New keeps the rows of batches, and returns their table with one holder. All of a session's tables share the account.
func New(schema types.Schema, batches iter.Seq2[*vector.Batch, error], account *memory.Account) (_ *Table, err error) {
	columns := make([]types.Type, len(schema))
	for i, f := range schema {
		columns[i] = f.Type
	}
	t := &Table{schema: schema, layout: row.NewLayout(columns), account: account, file: account.NewSpillFile(), holders: 1}
	run := row.NewTable(t.layout, account)
	defer func() {
		if run.Release(); err != nil {
			t.Release()
		}
	}()
	for batch, err := range batches {
		if err != nil {
			return nil, err
		}
		if run.Append(batch, nil); run.Size() >= runBytes {
			if err := t.add(run); err != nil {
				return nil, err
			}
		}
	}
	return t, t.add(run)
}

// add moves the rows of run to the end of the table.
func (t *Table) add(run *row.Table) (err error) {
	if run.Len() == 0 {
		return nil
	}
	if len(t.splits) == 0 || t.splits[len(t.splits)-1].rows >= splitRows {
		t.splits = append(t.splits, split{})
	}
	last := &t.splits[len(t.splits)-1]
	last.rows, last.size = last.rows+int64(run.Len()), last.size+int64(run.Size())
	spill := t.account.Used() > t.account.Limit()/poolShare || !t.account.Fits(0)
	for _, b := range run.Detach() {
		last.blocks = append(last.blocks, block{b, spill})
		if spill && err == nil {
			err = b.Spill(t.file, t.account)
		}
	}
	return err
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
	for _, s := range t.splits {
		for _, b := range s.blocks {
			b.Free(t.account)
		}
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
func (t *Table) Stats(split, _ int) format.Stats {
	return format.Stats{Nulls: -1, Bytes: t.splits[split].size / int64(len(t.schema))}
}

package row

import (
	"bytes"
	"context"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Sorter sorts any number of rows stably, for one goroutine. It is for work that has outgrown its memory, so it
// keeps only a small share of the pool, and spills the rest.
type Sorter struct {
	ctx     context.Context
	account *memory.Account
	workers int
	keys    *SortKeys
	values  []types.Type

	table  *Table
	runs   *Runs
	rows   int
	stored vector.Batch
}

// NewSorter returns a sorter of rows that are keys and then values, for one of so many workers. It must be released.
func NewSorter(ctx context.Context, account *memory.Account, workers int, keys []types.Type, orders []Order, values []types.Type) *Sorter {
	layout := NewHeadedLayout(append([]types.Type{types.Binary}, values...))
	return &Sorter{
		ctx: ctx, account: account, workers: workers, keys: NewSortKeys(keys, orders), values: values,
		table: NewTable(layout, account), runs: NewRuns(layout, account),
	}
}

// Len returns the number of rows.
func (s *Sorter) Len() int { return s.rows }

// Add adds rows.
func (s *Sorter) Add(b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	s.stored = vector.Batch{Len: b.Len, Columns: append(append(s.stored.Columns[:0], s.keys.Encode(b)), b.Columns[len(s.keys.orders):]...)}
	for _, ref := range s.table.Append(&s.stored, nil) {
		*s.table.Header(ref) = uint64(s.rows)
		s.rows++
	}
	const poolShare = 8
	if int64(s.table.Size()+EntrySize*s.table.Len()) < s.account.Limit()/int64(poolShare*s.workers) {
		return nil
	}
	entries, err := s.table.Sort(s.ctx)
	if err != nil {
		return err
	}
	defer s.table.Release()
	defer entries.Release(s.account)
	return s.runs.Spill(s.ctx, s.table, entries.Items)
}

// Read passes the values to take in order, and says for each whether its keys differ from those before. More rows
// may be added afterwards, and all read again.
func (s *Sorter) Read(take func(values *vector.Batch, differs []bool) error) error {
	if s.table.Len() > 0 {
		entries, err := s.table.Sort(s.ctx)
		if err != nil {
			return err
		}
		s.runs.Keep(s.table, entries)
	}
	merge, err := s.runs.Merge(s.ctx, serially)
	if err != nil {
		return err
	}
	merge.keepsDisk = true
	values, first := vector.NewBatch(s.values), true
	var last []byte
	var differs []bool
	return serially(merge, func(reader *MergeReader, split int) error {
		return reader.Read(split, func(refs []Ref) error {
			before := last
			differs = vector.Resize(differs, len(refs))
			for i, ref := range refs {
				key := reader.Table.Bytes(ref, 0)
				differs[i], before, first = first || !bytes.Equal(key, before), key, false
			}
			last = append(last[:0], before...)
			reader.Table.GatherBatch(values, 1, refs)
			if err := take(values, differs); err != nil {
				return err
			}
			return s.ctx.Err()
		})
	})
}

func serially(m *Merge, read func(*MergeReader, int) error) (err error) {
	reader := m.NewReader()
	for split := 0; split < m.Splits() && err == nil; split++ {
		err = read(reader, split)
	}
	return err
}

// Release frees everything. It may be called again.
func (s *Sorter) Release() {
	s.table.Release()
	s.runs.Release()
}

package exchange

import (
	"context"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// seen is the rows that a recursive UNION has given.
//
// They are in a hash table until that outgrows its memory. It is then emptied into partitions on disk, and a
// Bloom filter stands for those. A row that the filter does not know is looked up in the table at once. One that
// it may know waits for the end of the round, when each partition that such rows belong to is read once.
type seen struct {
	query   *operator.Query
	account *memory.Account
	columns []types.Type

	mu       sync.Mutex
	recent   *row.Groups // none of which passes the filter
	filter   *hint.Bloom // nil until some rows are on disk
	older    *Writer
	doubtful *Writer // nil while no row waits

	keys       *row.Keys
	partitions []uint32
	sel        []uint32
	narrower   vector.Narrower
}

// seenPartitions is many, because a round of one doubtful row reads a whole partition.
const seenPartitions = 256

func newSeen(q *operator.Query, columns []types.Type) *seen {
	s := &seen{query: q, account: q.Pool.Account(recursiveName), columns: columns, keys: row.NewKeys(columns)}
	s.recent, s.older = row.NewGroups(columns, s.account), s.newWriter()
	return s
}

func (s *seen) newWriter() *Writer { return NewBuffer(s.query, recursiveName, s.columns).NewWriter() }

func (s *seen) release() {
	s.recent.Release()
	s.older.discard()
	s.doubtful.discard()
	if s.filter != nil {
		s.filter.Release()
	}
}

// drop returns the rows of a flow that have not been seen, and sees them.
func (s *seen) drop(flow pipeline.Flow) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		err := flow.Through(func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
			var sel []uint32
			var narrower vector.Narrower
			return pipeline.PushOnly(func(b *vector.Batch) (err error) {
				if sel, err = s.selectNew(sel[:0], b); err != nil {
					return err
				}
				return next(narrower.Narrow(b, sel))
			}), nil
		})(ctx, to)
		if err != nil || s.doubtful == nil {
			return err
		}
		return to.Drain(ctx, pipeline.NewSource(1, func() pipeline.ReadFunc { return s.settle }), 1)
	}
}

// selectNew appends to sel the rows of b that are surely met for the first time.
func (s *seen) selectNew(sel []uint32, b *vector.Batch) ([]uint32, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isFull(s.recent) {
		if err := s.spillRecent(); err != nil {
			return nil, err
		}
	}
	rows, err := s.setAsideDoubtful(b)
	if err != nil || len(rows) == 0 {
		return sel, err
	}
	known := s.recent.Len()
	groups := s.recent.Find(s.narrower.Narrow(b, rows))
	taken := make([]bool, s.recent.Len()-known)
	for i, group := range groups {
		if fresh := int(group) - known; fresh >= 0 && !taken[fresh] {
			sel, taken[fresh] = append(sel, rows[i]), true
		}
	}
	return sel, s.account.Require(0)
}

// isFull leaves most of the memory to the recursive part of the query, and room for the table to double.
func (s *seen) isFull(groups *row.Groups) bool {
	const share = 8
	size := groups.Size()
	return groups.Len() > 0 && (int64(size) > s.account.Limit()/share || s.query.MustSpill(s.account, size, size))
}

// setAsideDoubtful returns the rows of b that are surely not on disk.
func (s *seen) setAsideDoubtful(b *vector.Batch) (others []uint32, err error) {
	if s.filter == nil {
		return vector.Sequence(0, b.Len), nil
	}
	s.keys.Set(b)
	s.sel = s.filter.Select(vector.Resize(s.sel, b.Len), s.keys.Hash())
	for row, doubtful := uint32(0), s.sel; int(row) < b.Len; row++ {
		if len(doubtful) > 0 && doubtful[0] == row {
			doubtful = doubtful[1:]
		} else {
			others = append(others, row)
		}
	}
	if len(s.sel) == 0 {
		return others, nil
	}
	if s.doubtful == nil {
		s.doubtful = s.newWriter()
	}
	return others, s.write(s.doubtful, s.narrower.Narrow(b, s.sel))
}

// write also makes the rows the current keys.
func (s *seen) write(to *Writer, b *vector.Batch) error {
	s.keys.Set(b)
	s.partitions = s.keys.Partition(s.partitions, seenPartitions, 0)
	return to.Write(b, s.partitions)
}

func (s *seen) spillRecent() error {
	if s.filter == nil {
		hashes := int(s.account.Limit() / 32) // it cannot grow, so it gets up to a tenth of the memory
		if s.query.ForceSpill {
			hashes = vector.BatchRows
		}
		s.filter = hint.NewBloom(hashes, s.account)
	}
	defer s.recent.Release()
	err := s.eachBatch(s.recent, func(_ int, b *vector.Batch) error {
		err := s.write(s.older, b)
		s.filter.Add(s.keys.Hash())
		return err
	})
	if err != nil {
		return err
	}
	return s.spillOlder()
}

func (s *seen) spillOlder() error {
	s.older.Commit()
	return s.older.buffer.Spill()
}

func (s *seen) eachBatch(groups *row.Groups, visit func(first int, b *vector.Batch) error) error {
	b, most := vector.NewBatch(s.columns), vector.RowsWithin(s.query.BatchRows, groups.MaxRowSize())
	for first := 0; first < groups.Len(); first += most {
		b.Len = min(most, groups.Len()-first)
		groups.Gather(b.Columns, first, b.Len)
		if err := visit(first, b); err != nil {
			return err
		}
	}
	return nil
}

// settle pushes the doubtful rows that are not on disk, and puts them there.
func (s *seen) settle(_ int, push pipeline.Push) error {
	doubtful, candidates := s.doubtful, row.NewGroups(s.columns, s.account)
	defer doubtful.discard()
	defer candidates.Release()
	s.doubtful = nil
	doubtful.Commit()
	reader := doubtful.buffer.NewReader(s.query.BatchRows, true)
	for _, partition := range doubtful.buffer.Partitions() {
		err := reader.Read(partition, func(b *vector.Batch) error {
			if candidates.Find(b); s.isFull(candidates) {
				return s.admit(candidates, partition, push)
			}
			return nil
		})
		if err == nil && candidates.Len() > 0 {
			err = s.admit(candidates, partition, push)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// admit pushes the candidates that a partition lacks, adds them to it, and forgets them all.
func (s *seen) admit(candidates *row.Groups, partition int, push pipeline.Push) error {
	defer candidates.Release()
	isOld := make([]bool, candidates.Len())
	err := s.older.buffer.NewReader(vector.BatchRows, false).Read(partition, func(b *vector.Batch) error {
		for _, group := range candidates.Lookup(b) {
			isOld[group] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = s.eachBatch(candidates, func(first int, b *vector.Batch) error {
		s.sel = kernel.SelectFlag(vector.Resize(s.sel, b.Len+kernel.Slack), isOld[first:first+b.Len], false)
		if b = s.narrower.Narrow(b, s.sel); b.Len == 0 {
			return nil
		}
		if err := s.write(s.older, b); err != nil {
			return err
		}
		return push(b)
	})
	if err != nil {
		return err
	}
	return s.spillOlder()
}

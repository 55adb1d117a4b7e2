package sort

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// writeRun spills the rows of src that produce passes on, which are in order, as one run.
func (s *state) writeRun(ctx context.Context, src *row.Table, produce func(take func([]row.Ref) error) error) error {
	const flushBytes = 1 << 20 // a few blocks, so that few are left part empty
	staged := s.newTable()
	defer staged.Release()
	staged.SetBlockSizes(flushBytes/4, flushBytes/4)
	var run []*row.Block
	flush := func() (err error) {
		for _, block := range staged.Detach() {
			if err == nil {
				err = block.Spill(s.file, s.account)
			}
			block.Free(s.account)
			run = append(run, block)
		}
		return cmp.Or(err, ctx.Err())
	}
	err := produce(func(refs []row.Ref) error {
		if staged.AppendRows(src, refs); staged.Size() < flushBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spilled = append(s.spilled, run)
	return err
}

// open returns a cursor for each spilled run, which keeps one of its blocks at a time in table.
func (s *state) open(table *row.Table, runs [][]*row.Block) (cursors []cursor, err error) {
	for _, run := range runs {
		var entries []row.Entry
		number := -1
		c := cursor{refill: func() ([]row.Entry, error) {
			if len(run) == 0 {
				return nil, nil
			}
			block, err := run[0].Load(s.file, s.account)
			if err != nil {
				return nil, err
			}
			if run = run[1:]; number < 0 {
				number = table.Adopt(block)
			} else {
				table.Replace(number, block)
			}
			entries = table.Entries(entries[:0], number)
			return entries, nil
		}}
		if c.entries, err = c.refill(); err != nil {
			return nil, err
		}
		cursors = append(cursors, c)
	}
	return cursors, nil
}

// reduceRuns merges spilled runs into longer ones until a block of each fits in memory.
func (s *state) reduceRuns(ctx context.Context) error {
	for n := s.mergeable(); n < len(s.spilled); n = s.mergeable() {
		runs := s.spilled[:n]
		s.spilled = s.spilled[n:]
		if err := s.mergeRuns(ctx, runs); err != nil {
			return err
		}
	}
	return nil
}

// mergeable returns how many of the first spilled runs can be read at once.
func (s *state) mergeable() int {
	budget := s.account.Limit() / 4
	for n, run := range s.spilled {
		largest := slices.MaxFunc(run, func(a, b *row.Block) int { return cmp.Compare(a.Size(), b.Size()) })
		if budget -= int64(largest.Size()); n >= 2 && (budget < 0 || s.query.ForceSpill && n == forcedFanIn) {
			return n
		}
	}
	return len(s.spilled)
}

// forcedFanIn makes forced spilling merge in several passes, as a small limit would.
const forcedFanIn = 8

func (s *state) mergeRuns(ctx context.Context, runs [][]*row.Block) error {
	table := s.newTable()
	defer table.Release()
	cursors, err := s.open(table, runs)
	if err != nil {
		return err
	}
	return s.writeRun(ctx, table, func(take func([]row.Ref) error) error {
		left := s.wanted()
		err := merge(table, cursors, vector.BatchRows, func(refs []row.Ref) error {
			refs = refs[:min(len(refs), left)]
			if left -= len(refs); left == 0 {
				return cmp.Or(take(refs), pipeline.ErrSplitDone)
			}
			return take(refs)
		})
		if errors.Is(err, pipeline.ErrSplitDone) {
			return nil
		}
		return err
	})
}

// spilledSource merges the spilled and the resident runs, as one split.
func (s *state) spilledSource() pipeline.Source {
	read := func(_ int, push pipeline.Push) error {
		cursors, err := s.open(s.table, s.spilled)
		if err != nil {
			return err
		}
		for _, run := range s.resident {
			cursors = append(cursors, cursor{entries: run.Items})
		}
		return s.emit(cursors, 0, push)
	}
	return pipeline.NewSource(1, func() pipeline.ReadFunc { return read })
}

// Package sort orders rows, within the memory limit.
//
// Each worker keeps its rows in the row format, with a sort key first and the row's position in the
// header, which makes the order total and the sort stable. It sorts them into a run when its input ends,
// or earlier onto disk when memory is short. The runs are then cut at the same keys, and the pieces merged in
// parallel as they are read.
//
// When only the first rows are wanted, a worker keeps just those, and publishes the worst value that can
// still make it as a run-time filter. It can likewise keep just the first rows of each partition of a window.
package sort

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Sort orders its input, skips Offset rows and gives the next Count. Its output may leave columns out.
type Sort struct {
	Keys          []expr.SortKey
	Offset, Count int64
	Hint          int // the slot for a filter on the first key, or 0

	// Rows that agree on the first Together keys are a partition, and stay in one split. Unless Top is 0, only
	// that many rows of each, and those that tie with them, are needed. Neither goes with a Count.
	Together int
	Top      int64
}

func (s *Sort) String() string {
	text := "Sort " + expr.Join(s.Keys)
	if s.Count != operator.NoLimit {
		text = fmt.Sprintf("TopN %d by %s", s.Count, expr.Join(s.Keys))
	}
	if s.Offset > 0 {
		text += fmt.Sprintf("; offset: %d", s.Offset)
	}
	if s.Top > 0 {
		text += fmt.Sprintf("; top %d of each partition", s.Top)
	}
	if s.Hint != 0 {
		text += fmt.Sprintf("; makes run-time filter #%d", s.Hint)
	}
	return text
}

func (s *Sort) hasPartitions() bool { return s.Together > 0 || s.Top > 0 }

// OneSplit reports whether so few rows are wanted that the result is never cut into splits.
func (s *Sort) OneSplit() bool { return s.wanted() <= row.SplitRows }

// wanted returns how many of the first rows can matter.
func (s *Sort) wanted() int {
	if s.Count == operator.NoLimit || s.Count > math.MaxInt-s.Offset {
		return math.MaxInt
	}
	return int(s.Offset + s.Count)
}

// state is what the workers of one sort share.
type state struct {
	*Sort
	query   *operator.Query
	account *memory.Account
	input   []expr.Column
	output  []expr.Column
	layout  *row.Layout // the sort key, the output, then the first key for a cutoff, or else how much of the key is the partition's
	runs    *row.Runs
	cutoff  *hint.Slot // nil unless only the first rows are wanted
}

// Flow implements [operator.Operator].
func (s *Sort) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		if s.Count == 0 {
			return nil
		}
		shared := s.newState(q, inputs[0].Columns, output)
		defer shared.runs.Release()
		if err := inputs[0].Flow.Into(ctx, shared.newSorter); err != nil {
			return err
		}
		merge, err := shared.runs.Merge(ctx, func(m *row.Merge, read func(*row.MergeReader, int) error) error {
			return shared.inParallel(ctx, m, read)
		})
		if err != nil {
			return err
		}
		return to.Drain(ctx, shared.source(merge), merge.Readers(q.Threads))
	}
}

func (s *state) inParallel(ctx context.Context, m *row.Merge, read func(*row.MergeReader, int) error) error {
	var claimed atomic.Int64
	return pipeline.Parallel(ctx, m.Readers(s.query.Threads), func(ctx context.Context) error {
		reader := m.NewReader()
		for split := int(claimed.Add(1) - 1); split < m.Splits() && ctx.Err() == nil; split = int(claimed.Add(1) - 1) {
			if err := read(reader, split); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

func (s *state) source(m *row.Merge) pipeline.Source {
	return pipeline.NewSource(m.Splits(), func() pipeline.ReadFunc {
		reader, batch := m.NewReader(), vector.NewBatch(expr.Types(s.output))
		return func(split int, push pipeline.Push) error {
			return reader.Read(split, func(refs []row.Ref) error {
				for refs := range slices.Chunk(refs, s.query.BatchRows) {
					reader.Table.GatherBatch(batch, 1, refs)
					if err := push(batch); err != nil {
						return err
					}
				}
				return nil
			})
		}
	})
}

func (s *Sort) newState(q *operator.Query, input, output []expr.Column) *state {
	shared := &state{Sort: s, query: q, account: q.Pool.Account("sort"), input: input, output: output}
	stored := append([]types.Type{types.Binary}, expr.Types(output)...)
	if first := s.Keys[0].Expr.Type; s.Count != operator.NoLimit && !first.IsNested() {
		stored, shared.cutoff = append(stored, first), &hint.Slot{}
		if s.Hint != 0 {
			shared.cutoff = operator.Shared[hint.Slot](q, s.Hint)
			shared.cutoff.Store(nil) // a recursive query runs the sort again
		}
	}
	if s.hasPartitions() {
		stored = append(stored, types.Uint32)
	}
	shared.layout = row.NewHeadedLayout(stored)
	shared.runs = row.NewRuns(shared.layout, shared.account)
	if shared.runs.Offset, shared.runs.End, shared.runs.Eager = int(s.Offset), s.wanted(), q.ForceSpill; s.Together > 0 {
		shared.runs.Leading = shared.partitionOf
	}
	return shared
}

func (s *state) newTable() *row.Table { return row.NewTable(s.layout, s.account) }

// partitionOf returns the start of a row's key, which all rows of its partition share.
func (s *state) partitionOf(table *row.Table, ref row.Ref) []byte {
	return table.Bytes(ref, 0)[:table.Uint32(ref, 1+len(s.output))]
}

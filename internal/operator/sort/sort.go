// Package sort orders rows, within the memory limit.
//
// Each worker keeps its rows in the row format, with a sort key first and the row's position in the
// header, which makes the order total and the sort stable. It sorts them into a run when its input ends,
// or earlier onto disk when memory is short. The runs are then merged as they are read.
//
// When only the first rows are wanted, a worker keeps just those, and publishes the worst value that can
// still make it as a run-time filter. It can likewise keep just the first rows of each partition of a window.
package sort

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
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
func (s *Sort) OneSplit() bool { return s.wanted() <= splitRows }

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
	file    *memory.SpillFile
	cutoff  *hint.Slot // nil unless only the first rows are wanted

	mu       sync.Mutex
	table    *row.Table // the rows of the resident runs
	resident []memory.Array[row.Entry]
	spilled  [][]*row.Block
}

// Flow implements [operator.Operator].
func (s *Sort) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		if s.Count == 0 {
			return nil
		}
		shared := s.newState(q, inputs[0].Columns, output)
		defer shared.release()
		if err := inputs[0].Flow.Into(ctx, shared.newSorter); err != nil {
			return err
		}
		if len(shared.spilled) == 0 {
			return to.Drain(ctx, shared.residentSource(), q.Threads)
		}
		if err := shared.reduceRuns(ctx); err != nil {
			return err
		}
		return to.Drain(ctx, shared.spilledSource(), 1)
	}
}

func (s *Sort) newState(q *operator.Query, input, output []expr.Column) *state {
	shared := &state{Sort: s, query: q, account: q.Pool.Account("sort"), input: input, output: output}
	shared.file = shared.account.NewSpillFile()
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
	shared.table = shared.newTable()
	return shared
}

func (s *state) newTable() *row.Table { return row.NewTable(s.layout, s.account) }

// partitionOf returns the start of a row's key, which all rows of its partition share.
func (s *state) partitionOf(table *row.Table, ref row.Ref) []byte {
	return table.Bytes(ref, 0)[:table.Uint32(ref, 1+len(s.output))]
}

func (s *state) release() {
	for i := range s.resident {
		s.resident[i].Release(s.account)
	}
	s.table.Release()
	s.file.Close()
}

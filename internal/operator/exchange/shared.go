package exchange

import (
	"context"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// With computes its first input once and keeps it, split by split, while it gives the rows of its second.
type With struct{ ID int }

// Shared reads the rows that the enclosing [With] or [Recursive] of the same ID keeps.
type Shared struct {
	ID   int
	From []expr.ColumnID // the kept column for each column of the output
}

type sharedRows struct {
	buffer  *Buffer
	columns []expr.Column
}

func (w *With) String() string { return fmt.Sprintf("With #%d", w.ID) }

// Flow implements [operator.Operator].
func (w *With) Flow(q *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		buffer, err := keep(ctx, q, "shared subplan", inputs[0].Flow, inputs[0].Columns)
		defer buffer.Release()
		if err != nil {
			return err
		}
		*operator.Shared[sharedRows](q, w.ID) = sharedRows{buffer, inputs[0].Columns}
		return inputs[1].Flow(ctx, to)
	}
}

// keep runs a flow into a new buffer, which must be released even if that fails.
func keep(ctx context.Context, q *operator.Query, name string, flow pipeline.Flow, columns []expr.Column) (*Buffer, error) {
	buffer := NewBuffer(q, name, expr.Types(columns))
	err := flow.Into(ctx, func(w *pipeline.Worker) (pipeline.Stream, error) {
		return &keeper{Writer: buffer.NewWriter(), worker: w}, nil
	})
	// The rows are held for as long as their readers run, so they must leave most of the free memory to those.
	const freeTimes = 3
	if err == nil && freeTimes*int64(buffer.Resident()) > buffer.account.Room() {
		err = buffer.Spill()
	}
	return buffer, err
}

// keeper writes each split to a partition of its own, which keeps the rows' order.
type keeper struct {
	*Writer
	worker *pipeline.Worker
}

func (k *keeper) Push(b *vector.Batch) error {
	k.First = k.worker.Split
	return k.Write(b, nil)
}

func (k *keeper) EndSplit() error {
	k.Commit()
	return nil
}

func (*keeper) Flush() error { return nil }

func (s *Shared) String() string { return fmt.Sprintf("Shared #%d", s.ID) }

// Flow implements [operator.Operator].
func (s *Shared) Flow(q *operator.Query, _ []expr.Column, _ []operator.Input) pipeline.Flow {
	shared := operator.Shared[sharedRows](q, s.ID)
	read := pipeline.Flow(func(ctx context.Context, to pipeline.Outlet) error {
		return to.Drain(ctx, shared.buffer.Source(false), q.Threads)
	})
	return read.Through(func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		places := make([]int, len(s.From))
		for i, id := range s.From {
			places[i] = expr.IndexOf(shared.columns, id)
		}
		var picked vector.Batch
		return pipeline.PushOnly(func(b *vector.Batch) error { return next(picked.Pick(b, places)) }), nil
	})
}

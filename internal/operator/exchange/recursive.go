package exchange

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A recursion that passes either limit is taken never to end.
const (
	MaxRounds        = 1_000_000
	MaxRecursiveRows = 200_000_000
)

const recursiveName = "recursive query"

// Recursive gives the rows of its first input, and then runs its second again and again until that gives
// none. Each time, a [Shared] of the same ID within it reads the rows of the round before. Rows are given
// as it goes, so a limit above stops it.
type Recursive struct {
	ID       int
	Distinct bool // a row that has been given before is dropped
}

func (r *Recursive) String() string {
	if r.Distinct {
		return fmt.Sprintf("Recursive #%d; distinct", r.ID)
	}
	return fmt.Sprintf("Recursive #%d", r.ID)
}

// Flow implements [operator.Operator].
func (r *Recursive) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		state := &recursion{query: q, last: operator.Shared[sharedRows](q, r.ID)}
		*state.last = sharedRows{NewBuffer(q, recursiveName, nil), output}
		defer func() { state.last.buffer.Release() }()
		if r.Distinct {
			state.seen = newSeen(q, expr.Types(output))
			defer state.seen.release()
		}
		out := &outbox{query: q, columns: expr.Types(output), to: to}
		defer out.release()
		for round := range MaxRounds {
			rows, err := state.round(ctx, inputs[min(round, 1)].Flow)
			if err == nil && rows > 0 {
				err = out.add(ctx, state.last.buffer, rows)
			}
			// Sending at ever longer intervals keeps a limit above from waiting for more than as many rounds again.
			if err == nil && (rows == 0 || round&(round+1) == 0) {
				err = out.send(ctx)
			}
			if err != nil || rows == 0 {
				return err
			}
		}
		return runaway(MaxRounds, "rounds")
	}
}

// outbox gives small rounds together, because every drain opens and flushes all the operators above.
type outbox struct {
	query   *operator.Query
	columns []types.Type
	to      pipeline.Outlet
	waiting *Writer // nil when there are no rows
}

func (o *outbox) add(ctx context.Context, round *Buffer, rows int64) error {
	if rows >= vector.BatchRows {
		if err := o.send(ctx); err != nil {
			return err
		}
		return o.to.Drain(ctx, round.Source(false), o.query.Threads)
	}
	if o.waiting == nil {
		o.waiting = NewBuffer(o.query, recursiveName, o.columns).NewWriter()
	}
	reader := round.NewReader(vector.BatchRows, false)
	for _, partition := range round.Partitions() {
		if err := reader.Read(partition, func(b *vector.Batch) error { return o.waiting.Write(b, nil) }); err != nil {
			return err
		}
	}
	return nil
}

func (o *outbox) send(ctx context.Context) error {
	if o.waiting == nil {
		return nil
	}
	defer o.release()
	o.waiting.Commit()
	return o.to.Drain(ctx, o.waiting.buffer.Source(true), 1)
}

func (o *outbox) release() {
	o.waiting.discard()
	o.waiting = nil
}

// discard frees a writer, if there is one, and its buffer, which has no other.
func (w *Writer) discard() {
	if w != nil {
		w.Close()
		w.buffer.Release()
	}
}

func runaway(limit int, of string) error {
	return fmt.Errorf("a recursive query has not ended after %d %s: give it a condition that stops it, or use UNION to drop repeated rows", limit, of)
}

type recursion struct {
	query *operator.Query
	last  *sharedRows
	rows  atomic.Int64
	seen  *seen // nil unless distinct
}

// round makes the rows of flow the last round's, and returns how many they are.
func (r *recursion) round(ctx context.Context, flow pipeline.Flow) (int64, error) {
	before := r.rows.Load()
	if r.seen != nil {
		flow = r.seen.drop(flow)
	}
	buffer, err := keep(ctx, r.query, recursiveName, flow.Through(r.count), r.last.columns)
	r.last.buffer.Release()
	r.last.buffer = buffer
	return r.rows.Load() - before, err
}

func (r *recursion) count(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	return pipeline.PushOnly(func(b *vector.Batch) error {
		if r.rows.Add(int64(b.Len)) > MaxRecursiveRows {
			return runaway(MaxRecursiveRows, "rows")
		}
		return next(b)
	}), nil
}

package exchange

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A recursion that passes either limit is taken never to end.
const (
	MaxRounds        = 1_000_000
	MaxRecursiveRows = 200_000_000
)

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
		state := &recursion{query: q, last: operator.Shared[sharedRows](q, r.ID), account: q.Pool.Account("recursive query")}
		*state.last = sharedRows{NewBuffer(q, "recursive query", nil), output}
		defer func() { state.last.buffer.Release() }()
		if r.Distinct {
			state.seen = row.NewGroups(expr.Types(output), state.account)
			defer state.seen.Release()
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
		o.waiting = NewBuffer(o.query, "recursive query", o.columns).NewWriter()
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
	if o.waiting != nil {
		o.waiting.Close()
		o.waiting.buffer.Release()
		o.waiting = nil
	}
}

func runaway(limit int, of string) error {
	return fmt.Errorf("a recursive query has not ended after %d %s: give it a condition that stops it, or use UNION to drop repeated rows", limit, of)
}

type recursion struct {
	query   *operator.Query
	account *memory.Account
	last    *sharedRows
	rows    atomic.Int64

	mu   sync.Mutex
	seen *row.Groups // nil unless distinct
}

// round makes the rows of flow the last round's, and returns how many they are.
func (r *recursion) round(ctx context.Context, flow pipeline.Flow) (int64, error) {
	before := r.rows.Load()
	buffer, err := keep(ctx, r.query, "recursive query", flow.Through(r.admit), r.last.columns)
	r.last.buffer.Release()
	r.last.buffer = buffer
	return r.rows.Load() - before, err
}

// admit counts rows, and drops those that have been seen.
func (r *recursion) admit(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	var sel []uint32
	var narrower vector.Narrower
	return pipeline.PushOnly(func(b *vector.Batch) error {
		if r.seen != nil {
			sel = r.unseen(sel[:0], b)
			b = narrower.Narrow(b, sel)
		}
		if r.rows.Add(int64(b.Len)) > MaxRecursiveRows {
			return runaway(MaxRecursiveRows, "rows")
		}
		if err := r.account.Require(0); err != nil {
			return err
		}
		return next(b)
	}), nil
}

// unseen appends to sel the rows of b that are met for the first time.
func (r *recursion) unseen(sel []uint32, b *vector.Batch) []uint32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.seen.Len()
	groups := r.seen.Find(b)
	taken := make([]bool, r.seen.Len()-known)
	for row, group := range groups {
		if fresh := int(group) - known; fresh >= 0 && !taken[fresh] {
			sel, taken[fresh] = append(sel, uint32(row)), true
		}
	}
	return sel
}

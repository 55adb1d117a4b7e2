package stream

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// windowShare is the part of the query's memory that a window may hold.
	windowShare = 8
	// aheadBytes bounds the results that gather behind a slow row, and readyBytes those that wait for a slow next stage.
	aheadBytes, readyBytes = 32 << 20, 2 << 20
	// slotBytes is about what a result takes besides its value.
	slotBytes = 1 << 10
	// A result past copiedBytes keeps the memory that it was made in, and its worker starts afresh. That saves a copy,
	// and no worker's scratch space grows as large as the largest row.
	copiedBytes = 16 << 10
)

// budget is what the windows of one stage share, when its flow is run several times at once.
type budget struct {
	account *memory.Account
	limit   int
	turns   chan struct{} // one for each call in flight

	mu         sync.Mutex
	room       sync.Cond // what rows wait for
	held, done int       // bytes in all, and in finished rows
}

// window has the rows of a call that are [function.Batching.Apart], from when they start until they are passed on
// in order. It is bounded in bytes: a row starts only while few results wait, and a row that learns its size
// waits for room. The first row never does, and can always be passed on, so the window cannot deadlock.
type window struct {
	*budget
	ready            sync.Cond // what the passing on waits for
	slots            []*slot
	ownHeld, ownDone int // its part of the budget's
	ended            bool
}

// slot is one row.
type slot struct {
	input    *vector.Batch
	row      int
	carries  int // the input's bytes, if this is its last row
	reserved int
	result   *vector.Vector
}

// apart returns the stage's rows as one split.
func (w *Wait) apart(q *operator.Query, in pipeline.Link, input operator.Input, output []expr.Column, workers int) pipeline.Flow {
	places := make([]int, len(output)-1)
	for i := range places {
		places[i] = expr.IndexOf(input.Columns, output[i].ID)
	}
	shared := &budget{account: in.Account, limit: int(in.Account.Limit() / windowShare), turns: make(chan struct{}, workers)}
	shared.room.L = &shared.mu
	run := func(ctx context.Context, push pipeline.Push) error {
		defer profile.During(ctx, profile.Idle)()
		win := &window{budget: shared}
		win.ready.L = &win.mu
		defer win.change(func() {
			win.charge(-win.ownHeld)
			win.finish(-win.ownDone)
		})
		ctx, cancel := context.WithCancel(ctx)
		group, ctx := errgroup.WithContext(ctx)
		defer context.AfterFunc(ctx, func() { win.change(func() {}) })()
		defer func() { cancel(); _ = group.Wait() }() // for when the rest of the rows are not wanted
		started := make(chan *slot)
		group.Go(func() error {
			defer close(started)
			return pipeline.Parallel(ctx, 1, func(ctx context.Context) error { return win.fill(ctx, in, input.Flow, started) })
		})
		for range workers {
			group.Go(func() error {
				return pipeline.AsOneOf(ctx, workers, func(ctx context.Context) error {
					return win.work(q.Compiler(&pipeline.Worker{Context: ctx}, input.Columns), w.Item.Expr, started)
				})
			})
		}
		if err := win.pass(ctx, places, vector.New(w.Item.Expr.Type), push); err != nil {
			return err
		}
		if err := group.Wait(); err != nil || win.ended && len(win.slots) == 0 {
			return err
		}
		return ctx.Err()
	}
	return func(ctx context.Context, to pipeline.Outlet) error {
		return to.Drain(ctx, pipeline.OneSplit(run), 1)
	}
}

// change does something under the lock, and wakes all that wait.
func (w *window) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
	w.room.Broadcast()
	w.ready.Signal()
}

// take waits until there is room, and then does something under the lock.
func (w *window) take(ctx context.Context, hasRoom func() bool, do func()) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for !hasRoom() && ctx.Err() == nil {
		end := profile.During(ctx, profile.AwaitingOutput)
		w.room.Wait()
		end()
	}
	do()
	return ctx.Err()
}

func (w *window) charge(bytes int) {
	w.held, w.ownHeld = w.held+bytes, w.ownHeld+bytes
	w.account.Charge(bytes)
}

func (w *window) finish(bytes int) { w.done, w.ownDone = w.done+bytes, w.ownDone+bytes }

func (w *window) mayStart() bool {
	if len(w.slots) == 0 {
		return true
	}
	return w.held < w.limit && w.done < aheadBytes && (w.slots[0].result == nil || w.done < readyBytes)
}

// fill hands the input's rows to the workers.
func (w *window) fill(ctx context.Context, in pipeline.Link, flow pipeline.Flow, started chan<- *slot) error {
	err := in.InOrder(ctx, flow, func(b *vector.Batch) error {
		kept := vector.NewBatch(in.Columns)
		*kept, *b = *b, *kept
		size := kept.Size(0, kept.Len)
		w.change(func() { w.charge(size) })
		for row := range kept.Len {
			s := &slot{input: kept, row: row}
			if row == kept.Len-1 {
				s.carries = size
			}
			if err := w.take(ctx, w.mayStart, func() { w.slots = append(w.slots, s) }); err != nil {
				return err
			}
			if err := w.start(ctx, s, started); err != nil {
				return err
			}
		}
		return nil
	})
	w.change(func() { w.ended = err == nil })
	return err
}

// start takes the row's turn, which its worker gives back. Rows get theirs in order, so none waits for a later one.
func (w *window) start(ctx context.Context, s *slot, started chan<- *slot) error {
	defer profile.During(ctx, profile.Idle)()
	select {
	case w.turns <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case started <- s:
		return nil
	case <-ctx.Done():
		<-w.turns
		return ctx.Err()
	}
}

func (w *window) work(compiler eval.Compiler, e *expr.Expr, started <-chan *slot) error {
	var s *slot
	ctx := compiler.Context
	compiler.Context = function.WithRoom(ctx, func(bytes int) error {
		return w.take(ctx, func() bool { return w.slots[0] == s || w.held+bytes <= w.limit }, func() {
			s.reserved += bytes
			w.charge(bytes)
		})
	})
	program, err := compiler.Program(e)
	if err != nil {
		return err
	}
	tally := profile.TallyOf(ctx)
	tally.Begin(profile.Calling)
	tally.Begin(profile.AwaitingInput)
	for s = range started {
		tally.End(profile.AwaitingInput)
		results, err := program.Run(new(vector.Batch).Slice(s.input, s.row, s.row+1))
		tally.Begin(profile.AwaitingInput)
		if <-w.turns; err != nil {
			return err
		}
		result := results.Columns[0]
		size := slotBytes + result.Size(0, 1)
		if size <= copiedBytes {
			result = vector.New(e.Type)
			result.Append(results.Columns[0], 0, 1)
		} else if program, err = compiler.Program(e); err != nil {
			return err
		}
		result.Give()
		w.change(func() {
			w.charge(size - s.reserved)
			s.result, s.reserved = result, size
			w.finish(size)
		})
	}
	return nil
}

// pass pushes the finished rows in order, until there are no more or the context ends.
func (w *window) pass(ctx context.Context, places []int, gathered *vector.Vector, push pipeline.Push) error {
	var rows, out vector.Batch
	for {
		run := w.finished(ctx)
		if len(run) == 0 {
			return nil
		}
		first, results, size := run[0], run[0].result, 0
		if len(run) > 1 {
			results = gathered
			gathered.Reset(0)
		}
		for _, s := range run {
			if size += s.reserved; len(run) > 1 {
				gathered.Append(s.result, 0, 1)
			}
		}
		out.Pick(rows.Slice(first.input, first.row, first.row+len(run)), places)
		out.Columns = append(out.Columns, results)
		if err := push(&out); err != nil {
			return err
		}
		w.change(func() {
			w.charge(-size - run[len(run)-1].carries)
			w.finish(-size)
			clear(w.slots[:len(run)])
			w.slots = w.slots[len(run):]
		})
	}
}

// finished waits for the first row, and returns it with the finished ones that follow it in its batch.
func (w *window) finished(ctx context.Context) []*slot {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.slots) == 0 || w.slots[0].result == nil {
		if ctx.Err() != nil || w.ended && len(w.slots) == 0 {
			return nil
		}
		w.ready.Wait()
	}
	n, size := 1, w.slots[0].reserved
	for ; n < len(w.slots) && w.slots[n].result != nil && w.slots[n].row > 0; n++ {
		if size += w.slots[n].reserved; size > passBytes {
			break
		}
	}
	return w.slots[:n]
}

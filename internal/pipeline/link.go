package pipeline

import (
	"context"
	"errors"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Link describes a queue between two stages that run at the same time.
type Link struct {
	Columns []types.Type
	Account *memory.Account
}

// InOrder runs the flow in the background, and pushes its rows in order from the calling goroutine. If
// push fails, the flow is stopped. Each batch is the queue's own copy, so push may keep its contents by
// swapping them for those of another batch from [vector.NewBatch].
func (l Link) InOrder(ctx context.Context, f Flow, push Push) error {
	q := newQueue(l.Columns, l.Account, 1)
	defer q.fill(ctx, f)()
	for number := 0; ; number++ {
		if err := q.read(ctx, number, push); errors.Is(err, errExhausted) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Gather returns the rows of the flow as one split, in order. Whatever stops that split stops the flow.
func (l Link) Gather(f Flow) Flow {
	return func(ctx context.Context, to Outlet) error {
		return to.Drain(ctx, OneSplit(func(ctx context.Context, push Push) error { return l.InOrder(ctx, f, push) }), 1)
	}
}

// Spread returns the rows of the flow with each batch as a split, to be read by a new set of workers.
func (l Link) Spread(f Flow, workers int) Flow {
	return func(ctx context.Context, to Outlet) error {
		q := newQueue(l.Columns, l.Account, workers)
		defer q.fill(ctx, f)()
		return to.Drain(ctx, queueSource{q}, workers)
	}
}

type queueSource struct{ queue *queue }

func (queueSource) Splits() int { return unknownSplits }

func (s queueSource) Open(w *Worker) (Reader, error) {
	return ReadFunc(func(split int, push Push) error { return s.queue.read(w.Context, split, push) }), nil
}

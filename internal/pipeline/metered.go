package pipeline

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Metered returns the flow with its rows and time charged to an operator, until they reach the one that runs it.
// The flows of that operator's inputs take their own part out of it in the same way.
func (f Flow) Metered(m *profile.Meter) Flow {
	if m == nil {
		return f
	}
	return func(ctx context.Context, to Outlet) error {
		if reader := profile.MeterOf(ctx); reader != nil {
			to.stages = append(slices.Clip(to.stages), border(m, reader))
			to.readers = slices.Insert(slices.Clip(to.readers), 0, reader)
		}
		defer profile.During(ctx, profile.Idle)()
		ctx, clock := m.Start(ctx, 1)
		defer clock.Stop()
		return f(ctx, to)
	}
}

// border is where rows pass from one operator to another. Streams are opened from the sink up, so it also gives
// those that are opened after it the context of the operator that they belong to.
func border(from, to *profile.Meter) Intermediate {
	return func(w *Worker, next Push) (Stream, error) {
		own := w.clock.Tally(from)
		if w.Context = own.Context(w.base); w.last == nil {
			w.last = own
		}
		own.Gives()
		own.Enter(0)
		return &crossing{to: w.clock.Tally(to), next: next}, nil
	}
}

type crossing struct {
	to   *profile.Tally
	next Push
}

func (c *crossing) Push(b *vector.Batch) error {
	from := c.to.Enter(b.Len)
	err := c.next(b)
	from.Enter(0)
	return err
}

// EndSplit and the other steps reach each stream in turn from the source down, so those that follow are the reader's.
func (c *crossing) EndSplit() error {
	c.to.Enter(0)
	return nil
}

func (c *crossing) Flush() error { return c.EndSplit() }

func (c *crossing) Close() { c.to.Enter(0) }

// newWorker returns a worker that is in the operator of the outlet's sink, ready to open that.
func (o Outlet) newWorker(ctx context.Context, peers int, run profile.Pipeline) *Worker {
	w := &Worker{Context: ctx, Peers: peers, Split: *o.nextSplit, base: ctx, source: profile.TallyOf(ctx)}
	if w.source == nil {
		return w
	}
	w.clock = w.source.Clock
	w.clock.Join(run)
	if len(o.readers) > 0 {
		sink := w.clock.Tally(o.readers[len(o.readers)-1])
		w.Context = sink.Context(ctx)
		sink.Enter(0)
	}
	return w
}

// enterSource undoes what opening the streams did to the worker's context.
func (w *Worker) enterSource() {
	w.Context = w.base
	w.source.Enter(0)
}

// blocked charges the time until end to the operator whose rows find no room.
func (w *Worker) blocked() (end func()) {
	t := w.last
	if t == nil {
		t = w.source
	}
	sink := t.Enter(0)
	t.Begin(profile.AwaitingOutput)
	return func() {
		t.End(profile.AwaitingOutput)
		sink.Enter(0)
	}
}

package stream

import (
	"sync"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// turns holds a waiting stage to its concurrency when its flow is run several times at once.
type turns struct {
	slots   chan struct{}
	holders sync.Map // the tally of each worker that has a slot
}

// take goes before the call.
func (t *turns) take(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	tally := profile.TallyOf(w.Context)
	return pipeline.PushOnly(func(b *vector.Batch) error {
		tally.Begin(profile.Idle)
		select {
		case t.slots <- struct{}{}:
		case <-w.Context.Done():
			return w.Context.Err()
		}
		tally.End(profile.Idle)
		tally.Begin(profile.Calling)
		t.holders.Store(w, tally)
		defer t.leave(w)
		return next(b)
	}), nil
}

// give goes after it, as a worker that waits for room in a queue must not keep an earlier batch from its turn.
func (t *turns) give(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	return pipeline.PushOnly(func(b *vector.Batch) error {
		t.leave(w)
		return next(b)
	}), nil
}

func (t *turns) leave(w *pipeline.Worker) {
	if tally, held := t.holders.LoadAndDelete(w); held {
		tally.(*profile.Tally).End(profile.Calling)
		<-t.slots
	}
}

package stream

import (
	"sync"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// turns holds a waiting stage to its concurrency when its flow is run several times at once.
type turns struct {
	slots   chan struct{}
	holders sync.Map // of workers
}

// take goes before the call.
func (t *turns) take(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	return pipeline.PushOnly(func(b *vector.Batch) error {
		select {
		case t.slots <- struct{}{}:
		case <-w.Context.Done():
			return w.Context.Err()
		}
		t.holders.Store(w, nil)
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
	if _, held := t.holders.LoadAndDelete(w); held {
		<-t.slots
	}
}

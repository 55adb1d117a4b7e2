package features

import (
	"errors"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// numbering gives a faulty cell its row in the whole input. A worker that finds one waits for the splits before its
// own to end, which they always can. If one of those fails too, that failure stops the wait, so the fault that is
// reported is the first in the table at any thread count.
type numbering struct {
	mu      sync.Mutex
	oldest  int           // the first split that has not ended
	before  int64         // the rows of those before it
	later   map[int]int64 // the rows of those after it that have ended
	changed chan struct{} // closed when oldest moves
}

// Place is where a task's rows start in the whole input.
type Place struct {
	Row   int64
	Split int // above every split of the tasks before, and less than [transform.MaxSplits]
}

func newNumbering(start Place) *numbering {
	return &numbering{oldest: -1, before: start.Row, later: map[int]int64{}, changed: make(chan struct{})}
}

// stream returns a worker's stream, which pushes to push and renumbers the faults that it returns.
func (n *numbering) stream(w *pipeline.Worker, push pipeline.Push) pipeline.Stream {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.oldest < 0 {
		n.oldest = w.Split
	}
	return &numbered{numbering: n, worker: w, push: push}
}

type numbered struct {
	pipeline.Passive
	*numbering
	worker *pipeline.Worker
	push   pipeline.Push
	rows   int64 // of the current split
}

func (s *numbered) Push(b *vector.Batch) error {
	err := s.push(b)
	if cell, ok := errors.AsType[*transform.CellError](err); ok {
		return s.renumber(cell)
	}
	s.rows += int64(b.Len)
	return err
}

func (s *numbered) renumber(cell *transform.CellError) error {
	for {
		s.mu.Lock()
		oldest, before, changed := s.oldest, s.before, s.changed
		s.mu.Unlock()
		if oldest >= s.worker.Split {
			cell.Row += before + s.rows
			return errors.New(cell.Error()) // which no transform before this one takes for its own
		}
		select {
		case <-changed:
		case <-s.worker.Context.Done():
			return s.worker.Context.Err()
		}
	}
}

func (s *numbered) EndSplit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.later[s.worker.Split], s.rows = s.rows, 0
	for rows, ended := s.later[s.oldest]; ended; rows, ended = s.later[s.oldest] {
		delete(s.later, s.oldest)
		s.oldest, s.before = s.oldest+1, s.before+rows
	}
	close(s.changed)
	s.changed = make(chan struct{})
	return nil
}

package write

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// lane is one split's way through a resumable job. The operators beneath the write find it in their context.
type lane struct {
	split   int
	stalled *atomic.Int64 // how many of the job's batches wait for room in a waiting stage
	fed     chan struct{} // closed once the split has been read
	endFeed func()

	badRows *format.BadRows
	mu      sync.Mutex
	nulled  []format.Noted
}

type laneKey struct{}

func newLane(split int, stalled *atomic.Int64, badRows *format.BadRows) *lane {
	l := &lane{split: split, stalled: stalled, fed: make(chan struct{}), badRows: badRows}
	l.endFeed = sync.OnceFunc(func() { close(l.fed) })
	return l
}

func (l *lane) context(ctx context.Context) context.Context {
	return function.WithBadValues(context.WithValue(ctx, laneKey{}, l), l)
}

func laneOf(ctx context.Context) *lane { return ctx.Value(laneKey{}).(*lane) }

// Expect implements [function.BadValues].
func (l *lane) Expect(path string) { l.badRows.Expect(path) }

// Null implements [function.BadValues]. The row counts only once its split is recorded.
func (l *lane) Null(value function.BadValue, path string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.nulled = append(l.nulled, format.Noted{Value: &value, Rejects: path})
	return nil
}

// Split is a source of a resumable job, whose splits are numbered from First. Each run of its flow gives one, or
// nothing if that is another source's. It has either a Scan or Values.
type Split struct {
	Scan   *scan.Scan   `json:",omitempty"`
	Values *scan.Values `json:",omitempty"`
	First  int
}

func (s *Split) String() string {
	if s.Scan == nil {
		return s.Values.String()
	}
	return s.Scan.String() + "; one at a time"
}

// Count returns the number of splits.
func (s *Split) Count() int {
	if s.Scan == nil {
		return 1
	}
	return len(s.Scan.Splits)
}

// Flow implements [operator.Operator].
func (s *Split) Flow(q *operator.Query, output []expr.Column, _ []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		l := laneOf(ctx)
		at := l.split - s.First
		if at < 0 || at >= s.Count() {
			return nil
		}
		defer l.endFeed()
		if s.Scan == nil {
			return s.Values.Flow(q, output, nil)(ctx, to)
		}
		one := *s.Scan
		one.Splits = one.Splits[at : at+1]
		if _, err := q.Tables.Open(ctx, one.Source); err != nil {
			return err
		}
		// The table is open, so the scan would only search the list for a remote file, once for each split.
		one.Source.Files = one.Source.Files[max(len(one.Source.Files)-1, 0):]
		return one.Flow(q, output, nil)(ctx, to)
	}
}

// Gauge goes before a waiting stage of a resumable job, and tells the job when that has all the rows it can take.
type Gauge struct{}

func (*Gauge) String() string { return "Gauge" }

// Flow implements [operator.Operator].
func (*Gauge) Flow(_ *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return inputs[0].Flow.Through(func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		stalled := laneOf(w.Context).stalled
		return pipeline.PushOnly(func(b *vector.Batch) error {
			stalled.Add(1)
			defer stalled.Add(-1)
			return next(b)
		}), nil
	})
}

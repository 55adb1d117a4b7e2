package stream

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Limit skips and keeps rows of each split, and then stops the split. A limit on a whole result is this
// over an input that is one split.
type Limit struct{ Offset, Count int64 }

func (l *Limit) String() string {
	if l.Count == operator.NoLimit {
		return fmt.Sprintf("Offset %d", l.Offset)
	}
	return fmt.Sprintf("Limit %d; offset: %d", l.Count, l.Offset)
}

// Flow implements [operator.Operator].
func (l *Limit) Flow(_ *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return inputs[0].Flow.Through(func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		return &limiter{limit: *l, left: *l, next: next}, nil
	})
}

type limiter struct {
	pipeline.Passive
	limit, left Limit
	next        pipeline.Push
	narrower    vector.Narrower
}

func (l *limiter) Push(b *vector.Batch) error {
	skip := min(l.left.Offset, int64(b.Len))
	keep := int64(b.Len) - skip
	if l.left.Offset -= skip; l.left.Count != operator.NoLimit {
		keep = min(keep, l.left.Count)
		l.left.Count -= keep
	}
	if keep < int64(b.Len) {
		b = l.narrower.Narrow(b, vector.Sequence(int(skip), int(skip+keep)))
	}
	if err := l.next(b); err != nil || l.left.Count != 0 {
		return err
	}
	return pipeline.ErrSplitDone
}

func (l *limiter) EndSplit() error {
	l.left = l.limit
	return nil
}

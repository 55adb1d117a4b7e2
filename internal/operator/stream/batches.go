package stream

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Batches cuts each batch into pieces of no more than Rows.
type Batches struct{ Rows int }

func (c *Batches) String() string { return fmt.Sprintf("Batches of %d", c.Rows) }

// Flow implements [operator.Operator].
func (c *Batches) Flow(_ *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return inputs[0].Flow.Through(func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		var narrower vector.Narrower
		return pipeline.PushOnly(func(b *vector.Batch) (err error) {
			if b.Len <= c.Rows {
				return next(b)
			}
			for from := 0; from < b.Len && err == nil; from += c.Rows {
				err = next(narrower.Narrow(b, vector.Sequence(from, min(from+c.Rows, b.Len))))
			}
			return err
		}), nil
	})
}

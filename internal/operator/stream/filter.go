package stream

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Filter keeps the rows that meet all conditions. Its output may leave columns out.
type Filter struct{ Conditions []*expr.Expr }

func (f *Filter) String() string {
	return "Filter " + expr.And(f.Conditions...).String()
}

// Flow implements [operator.Operator].
func (f *Filter) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	places := expr.Places(inputs[0].Columns, output)
	return inputs[0].Flow.Through(func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		predicate, err := q.Compiler(w, inputs[0].Columns).Predicate(f.Conditions...)
		var picked vector.Batch
		var narrower vector.Narrower
		return pipeline.PushOnly(func(b *vector.Batch) error {
			sel, err := predicate.Select(b)
			switch {
			case err != nil:
				return err
			case len(sel) == b.Len:
				return next(picked.Pick(b, places))
			}
			return next(narrower.Narrow(picked.Pick(b, places), sel))
		}), err
	})
}

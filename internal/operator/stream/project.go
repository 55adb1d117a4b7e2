// Package stream has the operators that hold no rows: they take a batch and pass one on.
package stream

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Project computes a column for each item.
type Project struct{ Items []expr.Named }

func (p *Project) String() string { return "Project " + expr.Join(p.Items) }

// Flow implements [operator.Operator].
func (p *Project) Flow(q *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return inputs[0].Flow.Through(func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		program, err := q.Compiler(w, inputs[0].Columns).Program(expr.Exprs(p.Items)...)
		pacer := operator.NewPacer(expr.Exprs(p.Items))
		return pacer.Before(pipeline.PushOnly(func(b *vector.Batch) error {
			results, err := program.Run(b)
			if err != nil {
				return err
			}
			pacer.Note(results)
			return next(results)
		})), err
	})
}

// Package stream has the operators that hold no rows: they take a batch and pass one on.
package stream

import (
	"cmp"
	"fmt"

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
		return pipeline.PushOnly(func(b *vector.Batch) error {
			results, err := program.Run(b)
			if err != nil {
				return err
			}
			return next(results)
		}), err
	})
}

// Wait adds a column whose expression may block. It is a stage with goroutines of its own between two
// queues, so its waiting overlaps the work before and after it, and rows keep their order. A call under a
// condition brings the whole conditional here, which gives it only the rows that the branch takes.
type Wait struct {
	Item        expr.Named
	Concurrency int // 0 means one goroutine per thread
}

func (w *Wait) String() string {
	if w.Concurrency == 0 {
		return "Wait " + w.Item.String()
	}
	return fmt.Sprintf("Wait %s; concurrency: %d", w.Item, w.Concurrency)
}

// Flow implements [operator.Operator].
func (w *Wait) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	var project Project
	for _, column := range output[:len(output)-1] {
		project.Items = append(project.Items, column.Pass())
	}
	project.Items = append(project.Items, w.Item)
	input := inputs[0]
	input.Flow = q.Link("waiting stage", input.Columns).Spread(input.Flow, cmp.Or(w.Concurrency, q.Threads))
	return q.Link("waiting stage", output).Spread(project.Flow(q, output, []operator.Input{input}), q.Threads)
}

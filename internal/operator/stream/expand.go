package stream

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Expand gives each batch once for each projection. What the projections have in common is computed once.
type Expand struct{ Projections [][]*expr.Expr }

func (e *Expand) String() string {
	projections := make([]string, len(e.Projections))
	for i, projection := range e.Projections {
		projections[i] = "(" + expr.Join(projection) + ")"
	}
	return "Expand " + strings.Join(projections, ", ")
}

// Flow implements [operator.Operator].
func (e *Expand) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return inputs[0].Flow.Through(func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		program, err := q.Compiler(w, inputs[0].Columns).Program(slices.Concat(e.Projections...)...)
		var one vector.Batch
		return pipeline.PushOnly(func(b *vector.Batch) error {
			results, err := program.Run(b)
			for i := 0; err == nil && i < len(e.Projections); i++ {
				one = vector.Batch{Len: b.Len, Columns: results.Columns[i*len(output):][:len(output)]}
				err = next(&one)
			}
			return err
		}), err
	})
}

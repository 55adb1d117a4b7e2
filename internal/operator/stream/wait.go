package stream

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Wait adds a column whose expression may block. It is a stage with goroutines of its own between two
// queues, so its waiting overlaps the work before and after it, and rows keep their order. A call under a
// condition brings the whole conditional here, which gives it only the rows that the branch takes.
type Wait struct {
	Item        expr.Named
	Concurrency int               // 0 means one goroutine per thread
	Batching    function.Batching `json:",omitzero"`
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
	input, workers := inputs[0], cmp.Or(w.Concurrency, q.Threads)
	in, out := q.Link("waiting stage", input.Columns), q.Link("waiting stage", output)
	turns := &turns{slots: make(chan struct{}, workers)}
	if w.Batching == (function.Batching{}) {
		input.Flow = in.Spread(input.Flow, workers).Through(turns.take)
		return out.Spread(project.Flow(q, output, []operator.Input{input}).Through(turns.give), q.Threads)
	}
	if w.Batching.Apart {
		return out.Spread(w.apart(q, in, input, output, workers), q.Threads)
	}
	pace := newPace(w.Batching, int(in.Account.Limit()/8)/workers)
	scratch := newScratch(q.Pool.Account("one row"))
	calls := in.Recut(input.Flow, workers, pace.next).Through(turns.take).Through(paced(q, input.Columns, project, pace, scratch))
	return out.Spread(calls.Through(turns.give), q.Threads)
}

// paced is a projection that tells pace how its last column went, and passes on batches of the usual size.
func paced(q *operator.Query, input []expr.Column, project Project, pace *pace, scratch *scratch) pipeline.Intermediate {
	return func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		compiler, claim := q.Compiler(w, input), &claim{scratch: scratch, ctx: w.Context}
		compiler.Context = function.WithRoom(w.Context, claim.reserve)
		program, err := compiler.Program(expr.Exprs(project.Items)...)
		var piece vector.Batch
		return pipeline.PushOnly(func(b *vector.Batch) error {
			start := time.Now()
			results, err := program.Run(b)
			if claim.release(); err != nil {
				return err
			}
			pace.note(b.Len, time.Since(start), results.Columns[len(results.Columns)-1].Size(0, b.Len))
			step := vector.RowsWithin(q.BatchRows, results.MaxRowSize())
			for from := 0; from < b.Len && err == nil; from += step {
				err = next(piece.Slice(results, from, min(from+step, b.Len)))
			}
			return err
		}), err
	}
}

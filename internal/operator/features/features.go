// Package features has the operators that fit and apply feature transforms. Package transform has their kernels.
package features

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Transform encodes or decodes. Its output is some of the input's columns, and then the Adds that the stage makes.
type Transform struct {
	Stage transform.Stage
	Args  []*expr.Expr
	Adds  int
	Place Place `json:",omitzero"`
}

func (t *Transform) String() string { return fmt.Sprintf("%s; of %.200s", t.Stage, expr.Join(t.Args)) }

// Flow implements [operator.Operator].
func (t *Transform) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	places := expr.Places(inputs[0].Columns, output[:len(output)-t.Adds])
	return func(ctx context.Context, to pipeline.Outlet) error {
		account, size := q.Pool.Account("the fitted transform"), t.Stage.Model.Size()
		if err := account.Require(size); err != nil {
			return err
		}
		account.Charge(size)
		defer account.Charge(-size)

		var counts totals
		rows := newNumbering(t.Place)
		err := inputs[0].Flow.Through(func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
			program, err := q.Compiler(w, inputs[0].Columns).Program(t.Args...)
			if err != nil {
				return nil, err
			}
			run, err := t.newKernel(&counts)
			var carried, joined vector.Batch
			var narrower vector.Narrower
			emit := func(rows []uint32, made *vector.Batch) error {
				kept := &carried
				if len(rows) < carried.Len {
					kept = narrower.Narrow(&carried, rows)
				}
				joined = vector.Batch{Len: made.Len, Columns: append(append(joined.Columns[:0], kept.Columns...), made.Columns...)}
				return next(&joined)
			}
			return rows.stream(w, func(b *vector.Batch) error {
				args, err := program.Run(b)
				if carried.Pick(b, places); err != nil {
					return err
				}
				return run(args, emit)
			}), err
		})(ctx, to)
		if err == nil || errors.Is(err, context.Canceled) { // as it is by a limit, which has taken rows
			transform.Report(ctx, counts.sum())
		}
		return err
	}
}

func (t *Transform) newKernel(counts *totals) (func(*vector.Batch, transform.Emit) error, error) {
	if t.Stage.Kind == transform.Decode {
		decoder, err := t.Stage.NewDecoder(expr.TypesOf(t.Args))
		return decoder.Run, err
	}
	encoder, err := t.Stage.NewEncoder(expr.TypesOf(t.Args))
	if err == nil {
		counts.watch(encoder.Counts)
	}
	return encoder.Run, err
}

// totals is the counts of each worker, which it keeps up to date.
type totals struct {
	mu      sync.Mutex
	workers [][]transform.Counts
}

func (t *totals) watch(counts []transform.Counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.workers = append(t.workers, counts)
}

// sum is for when the workers have ended.
func (t *totals) sum() (sum []transform.Counts) {
	for _, counts := range t.workers {
		if sum == nil {
			sum = make([]transform.Counts, len(counts))
		}
		for i := range counts {
			sum[i].Add(counts[i])
		}
	}
	return sum
}

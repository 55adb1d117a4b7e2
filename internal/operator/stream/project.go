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

// Stage marks an operator whose expressions may block. It gets goroutines of its own between two queues,
// so that its waiting overlaps the work before and after it, and rows keep their order.
type Stage struct {
	Concurrency int // 0 means one goroutine per thread
}

func (s *Stage) String() string {
	switch {
	case s == nil:
		return ""
	case s.Concurrency == 0:
		return "; waiting stage"
	}
	return fmt.Sprintf("; waiting stage of %d", s.Concurrency)
}

// apply runs op on the input: in a stage of its own, or on the input's workers if s is nil.
func (s *Stage) apply(q *operator.Query, op pipeline.Intermediate, input operator.Input, output []expr.Column) pipeline.Flow {
	if s == nil {
		return input.Flow.Through(op)
	}
	staged := q.Link("waiting stage", input.Columns).Spread(input.Flow, cmp.Or(s.Concurrency, q.Threads)).Through(op)
	return q.Link("waiting stage", output).Spread(staged, q.Threads)
}

// Project computes a column for each item.
type Project struct {
	Items []expr.Named
	Stage *Stage
}

func (p *Project) String() string { return "Project " + expr.Join(p.Items) + p.Stage.String() }

// Flow implements [operator.Operator].
func (p *Project) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return p.Stage.apply(q, func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		program, err := q.Compiler(w, inputs[0].Columns).Program(expr.Exprs(p.Items)...)
		return pipeline.PushOnly(func(b *vector.Batch) error {
			results, err := program.Run(b)
			if err != nil {
				return err
			}
			return next(results)
		}), err
	}, inputs[0], output)
}

// Filter keeps the rows that meet all conditions. Its output may leave columns out.
type Filter struct {
	Conditions []*expr.Expr
	Stage      *Stage
}

func (f *Filter) String() string {
	return "Filter " + expr.And(f.Conditions...).String() + f.Stage.String()
}

// Flow implements [operator.Operator].
func (f *Filter) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	places := expr.Places(inputs[0].Columns, output)
	return f.Stage.apply(q, func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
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
	}, inputs[0], output)
}

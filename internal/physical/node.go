// Package physical decides how a logical plan is computed, and runs the result in this process.
//
// A physical plan is a tree of operators, and like the logical one it is data: it round-trips through
// JSON. The planner picks each join's build side, cuts aggregations into partial and final halves, gives
// calls that wait stages of their own, and routes run-time filters to scans. It tracks how each node's
// rows are partitioned and ordered, and adds an exchange or a sort only where they are not so already.
package physical

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/estimate"
	"github.com/tailrace-engine/tailrace/internal/logical/explain"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Node is an operator applied to inputs.
type Node struct {
	ID       int // by which profiles know it; see [Number]
	Op       operator.Operator
	Inputs   []*Node
	Columns  []expr.Column
	Estimate estimate.Estimate

	properties properties // known only while planning
}

// Runtime is what a plan needs from the process that runs it.
type Runtime = operator.Runtime

var errAbandoned = errors.New("the result was abandoned")

// Run returns the plan's rows in order. A batch is valid until the next. When the iteration ends, for
// whatever reason, every goroutine has finished and all memory and files have been given back.
func Run(ctx context.Context, plan *Node, runtime Runtime) iter.Seq2[*vector.Batch, error] {
	return Batches(func(push pipeline.Push) error {
		q := &operator.Query{Runtime: runtime}
		Describe(plan, q.Recorder)
		q.Recorder.ProbeMemory(q.Pool.TakePeak)
		ctx, clock := q.Recorder.Reader().Start(ctx, 1)
		defer clock.Stop()
		return q.Link("result", plan.Columns).InOrder(ctx, plan.input(q).Flow, push)
	})
}

// Batches returns what run pushes, and then its error. If the reader stops early, the push fails.
func Batches(run func(pipeline.Push) error) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		err := run(func(b *vector.Batch) error {
			if !yield(b, nil) {
				return errAbandoned
			}
			return nil
		})
		if err != nil && !errors.Is(err, errAbandoned) {
			yield(nil, err)
		}
	}
}

func (n *Node) input(q *operator.Query) operator.Input {
	meter := n.meter(q.Recorder)
	q = q.For(meter)
	inputs := make([]operator.Input, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = input.input(q)
	}
	return operator.Input{Flow: n.Op.Flow(q, n.Columns, inputs).Metered(meter), Columns: n.Columns}
}

// Explain draws the plan as a tree.
func Explain(plan *Node) string { return plan.line().String() }

// Each visits n, and then each node beneath it.
func (n *Node) Each(visit func(*Node)) {
	visit(n)
	for _, input := range n.Inputs {
		input.Each(visit)
	}
}

// With returns a copy of n that has another operator and other inputs.
func (n *Node) With(op operator.Operator, inputs ...*Node) *Node {
	return &Node{ID: n.ID, Op: op, Inputs: inputs, Columns: n.Columns, Estimate: n.Estimate}
}

func (n *Node) line() explain.Line {
	line := explain.Line{Text: fmt.Sprintf("%s  (%s)", n.Op, explain.Size(n.Estimate))}
	for _, input := range n.Inputs {
		line.Children = append(line.Children, input.line())
	}
	return line
}

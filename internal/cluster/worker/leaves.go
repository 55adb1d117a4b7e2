package worker

import (
	"cmp"
	"context"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
)

// input is one split of a leaf whose rows come from another process.
type input struct {
	Stage int
	task.Piece
	InOrder bool
	Pull    *task.Pull // in place of the rest
}

// inputsOf returns the splits of an operator, if it is such a leaf.
func inputsOf(op operator.Operator) (inputs []input) {
	switch op := op.(type) {
	case *task.Receive:
		for _, piece := range op.Pieces {
			inputs = append(inputs, input{Stage: op.Stage, Piece: piece, InOrder: op.InOrder})
		}
	case *task.Pull:
		for split := op.Splits.From; split < op.Splits.To; split++ {
			inputs = append(inputs, input{Pull: &task.Pull{Scan: op.Scan, Splits: task.Span{From: split, To: split + 1}}})
		}
	}
	return inputs
}

// fetch hands take the frames of an input.
type fetch func(ctx context.Context, in input, take func(frames []byte) error) error

// source implements [task.Leaves].
func (f fetch) source(q *operator.Query, leaf operator.Operator, columns []expr.Column) pipeline.Source {
	return frameSource{q, columns, inputsOf(leaf), f}
}

type frameSource struct {
	query   *operator.Query
	columns []expr.Column
	inputs  []input
	fetch   fetch
}

func (s frameSource) Splits() int { return len(s.inputs) }

func (s frameSource) Open(w *pipeline.Worker) (pipeline.Reader, error) {
	reader := row.NewFrameReader(expr.Types(s.columns), s.query.Pool.Account("shuffle"), s.query.BatchRows)
	return pipeline.ReadFunc(func(split int, push pipeline.Push) error {
		ctx, cancel := context.WithCancel(w.Context)
		defer cancel()
		defer reader.Release()
		if err := s.fetch(ctx, s.inputs[split], func(frames []byte) error { return reader.Read(frames, push) }); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		return reader.Flush(push)
	}), nil
}

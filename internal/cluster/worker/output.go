package worker

import (
	"context"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/cluster/shuffle"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// output is the root of a task's plan. It does with the rows what the stage says, and gives none.
type output struct{ *attempt }

func (o output) String() string { return o.stage.Output.String() }

// Flow implements [operator.Operator].
func (o output) Flow(q *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, _ pipeline.Outlet) error {
		switch o.stage.Output.Kind {
		case task.Stream:
			return o.stream(ctx, q, inputs[0])
		case task.Sample:
			return o.sample(ctx, q, inputs[0])
		}
		return o.write(ctx, q, inputs[0])
	}
}

func (o output) stream(ctx context.Context, q *operator.Query, input operator.Input) error {
	o.query.tell(task.Message{Streaming: o.Attempt})
	select {
	case outlet := <-o.outlet:
		send := shuffle.Sender(expr.Types(input.Columns), q.Pool.Account("result"), outlet)
		return q.Link("result", input.Columns).InOrder(ctx, input.Flow, func(b *vector.Batch) error {
			defer profile.During(ctx, profile.AwaitingOutput)()
			o.report.Rows += int64(b.Len)
			return send(b)
		})
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (o output) sample(ctx context.Context, q *operator.Query, input operator.Input) error {
	sampler := shuffle.NewSampler(o.stage.Output)
	defer func() { o.report.Rows, o.report.Keys = sampler.Rows, sampler.Keys }()
	return q.Link("sample", input.Columns).Gather(input.Flow).Into(ctx, func(w *pipeline.Worker) (pipeline.Stream, error) {
		return o.withKeys(q, w, input, func(_, keys *vector.Batch) error {
			sampler.Add(keys)
			return nil
		})
	})
}

// withKeys returns a stream that hands on each batch with its keys.
func (o output) withKeys(q *operator.Query, w *pipeline.Worker, input operator.Input, take func(rows, keys *vector.Batch) error) (pipeline.Stream, error) {
	exprs, _ := operator.SortKeys(o.stage.Output.Keys)
	program, err := q.Compiler(w, input.Columns).Program(exprs...)
	return pipeline.PushOnly(func(b *vector.Batch) error {
		keys, err := program.Run(b)
		if err != nil {
			return err
		}
		return take(b, keys)
	}), err
}

func (o output) write(ctx context.Context, q *operator.Query, input operator.Input) (err error) {
	spec := o.stage.Output
	if spec.InOrder {
		input.Flow = q.Link("shuffle", input.Columns).Gather(input.Flow)
	}
	var rows atomic.Int64
	if spec.Kind == task.Even {
		rows.Store(int64(o.Number)) // so that tasks with few rows do not all deal them to the first partitions
	}
	writer := shuffle.NewWriter(expr.Types(input.Columns), q.Pool.Account("shuffle"), o.query.disk)
	err = input.Flow.Into(ctx, func(w *pipeline.Worker) (pipeline.Stream, error) {
		lane, partition := writer.NewLane(w.Peers, max(spec.Partitions, 1)), shuffle.NewPartitioner(spec, &rows)
		keyed, err := o.withKeys(q, w, input, func(b, keys *vector.Batch) error { return lane.Write(b, partition(keys)) })
		return laneStream{keyed, lane}, err
	})
	if err != nil {
		writer.Abort()
		return err
	}
	o.file, o.report.Result, err = writer.Finish()
	q.Meter.Add(profile.Counters{BytesShuffled: o.report.Bytes})
	return err
}

type laneStream struct {
	pipeline.Stream
	lane *shuffle.Lane
}

func (s laneStream) Flush() error { return s.lane.Flush() }

func (s laneStream) Close() { s.lane.Close() }

package cluster

import (
	"context"
	"errors"

	"github.com/tailrace-engine/tailrace/internal/cluster/shuffle"
	"github.com/tailrace-engine/tailrace/internal/cluster/stage"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Serve implements [stage.Cluster].
func (j *job) Serve(scan *physical.Node) (number int) {
	j.update(func() { number, j.scans = len(j.scans), append(j.scans, scan) })
	return number
}

// serve sends a worker some splits of a table that only the driver can read.
func (j *job) serve(call context.Context, pull task.Pull, send func([]byte) error) error {
	var n *physical.Node
	err := j.wait(func() bool {
		if pull.Scan < len(j.scans) {
			n = j.scans[pull.Scan]
			j.running.Add(1)
		}
		return true
	})
	if n == nil {
		return errors.Join(errors.New("the driver has no such table"), err)
	}
	defer j.running.Done()
	ctx, cancel := context.WithCancel(j.ctx)
	defer cancel()
	defer context.AfterFunc(call, cancel)()
	some := *n.Op.(*scan.Scan)
	some.Splits = some.Splits[pull.Splits.From:pull.Splits.To]
	return some.Flow(j.alone(), n.Columns, nil).Into(ctx, func(*pipeline.Worker) (pipeline.Stream, error) {
		return pipeline.PushOnly(shuffle.Sender(expr.Types(n.Columns), j.results, send)), nil
	})
}

// alone returns a query for what the driver runs itself.
func (j *job) alone() *operator.Query { return &operator.Query{Runtime: j.runtime} }

// Write implements [stage.Cluster]. The driver is the one committer.
func (j *job) Write(n *physical.Node, last func(*write.Part) (*stage.Stage, error)) (files [][]types.Value, _ error) {
	op, columns := n.Op.(*write.Write), n.Inputs[0].Columns
	stream := func(part *write.Part, push pipeline.Push) error {
		s, err := last(part)
		if err != nil {
			return err
		}
		return j.stream(s, part != nil, push)
	}
	if op.InParts() {
		files, err := op.Commit(j.ctx, j.alone(), columns, stream)
		return files, j.cause(err)
	}
	rows := func(ctx context.Context, to pipeline.Outlet) error {
		return to.Drain(ctx, pipeline.OneSplit(func(_ context.Context, push pipeline.Push) error { return stream(nil, push) }), 1)
	}
	err := op.Flow(j.alone(), n.Columns, []operator.Input{{Flow: rows, Columns: columns}}).Into(j.ctx, func(*pipeline.Worker) (pipeline.Stream, error) {
		return pipeline.PushOnly(func(b *vector.Batch) error {
			files = append(files, []types.Value{b.Columns[0].Value(0), b.Columns[1].Value(0), b.Columns[2].Value(0)})
			return nil
		}), nil
	})
	return files, j.cause(err)
}

// cause returns why the job has failed, if it has, as an operator on the driver only sees that it was cancelled.
func (j *job) cause(err error) error {
	if err != nil && j.ctx.Err() != nil {
		return context.Cause(j.ctx)
	}
	return err
}

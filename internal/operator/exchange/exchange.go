// Package exchange has the operators that regroup rows into other splits.
//
// In one process an exchange is a partitioned [row.Store]: every worker writes to all partitions, and
// then each partition is a split. The store spills, which is how an aggregation's partial states reach
// disk.
package exchange

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// DefaultPartitions is few enough that writing to all of them stays in cache, and enough that each is
// a small unit of work for a few cores.
const DefaultPartitions = 64

// Exchange regroups rows into partitions: by the hash of the keys, or evenly if there are none.
type Exchange struct {
	Keys  []*expr.Expr
	Count int // 0 leaves the number to the machine
}

func (e *Exchange) String() string {
	text := "Exchange even"
	if len(e.Keys) > 0 {
		text = "Exchange hash " + expr.Join(e.Keys)
	} else if e.Count == 1 {
		return "Exchange gather"
	}
	if e.Count > 0 {
		text += fmt.Sprintf("; partitions: %d", e.Count)
	}
	return text
}

// Flow implements [operator.Operator].
func (e *Exchange) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		buffer := NewBuffer(q, "exchange", expr.Types(output))
		defer buffer.Release()
		err := inputs[0].Flow.Into(ctx, func(w *pipeline.Worker) (pipeline.Stream, error) {
			program, err := q.Compiler(w, output).Program(e.Keys...)
			return &partitioner{
				query: q, writer: buffer.NewWriter(), count: cmp.Or(e.Count, max(DefaultPartitions, 4*q.Threads)),
				program: program, keys: row.NewKeys(expr.TypesOf(e.Keys)),
			}, err
		})
		if err != nil {
			return err
		}
		return to.Drain(ctx, buffer.Source(true), q.Threads)
	}
}

type partitioner struct {
	pipeline.Passive
	query   *operator.Query
	writer  *Writer
	count   int
	program *eval.Program
	keys    *row.Keys

	partitions []uint32
	dealt      int
}

func (p *partitioner) Push(b *vector.Batch) (err error) {
	if p.query.Transit != nil {
		if b, err = p.query.Transit(b); err != nil {
			return err
		}
	}
	if meter := p.query.Meter; meter != nil {
		meter.Add(profile.Counters{BytesShuffled: int64(b.Size(0, b.Len))})
	}
	keys, err := p.program.Run(b)
	if err != nil {
		return err
	}
	if len(keys.Columns) > 0 {
		p.keys.Set(keys)
		p.partitions = p.keys.Partition(p.partitions, p.count, 0)
	} else {
		p.partitions = vector.Resize(p.partitions, b.Len)
		for i := range p.partitions {
			p.partitions[i], p.dealt = uint32(p.dealt), (p.dealt+1)%p.count
		}
	}
	return p.writer.Write(b, p.partitions)
}

func (p *partitioner) Flush() error {
	p.writer.Commit()
	return nil
}

func (p *partitioner) Close() { p.writer.Close() }

// Gather makes all rows one split, in order, and streams them. Whatever stops that split stops the input.
type Gather struct{}

func (*Gather) String() string { return "Exchange gather, in order" }

// Flow implements [operator.Operator].
func (*Gather) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return q.Link("exchange", output).Gather(inputs[0].Flow)
}

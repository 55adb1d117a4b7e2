// Package window adds the results of window functions to rows.
//
// Its input is sorted by partition and then by the window's order, with each partition inside one split,
// so the sort beneath it does the spilling and the splits give the parallelism. It collects rows until it
// has a batch of whole partitions, and evaluates every call over those at once.
//
// An aggregate is computed from its mergeable states, so every aggregate works over every frame: a tree of
// states covers each frame with a few nodes.
package window

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Window is the operator whose output is some of its input's columns, and then one for each call.
type Window struct {
	Partition []*expr.Expr
	Order     []expr.SortKey
	Calls     []expr.WindowCall
}

func (w *Window) String() string {
	text := "Window " + expr.Join(w.Calls)
	if len(w.Partition) > 0 {
		text += "; partition: " + expr.Join(w.Partition)
	}
	if len(w.Order) > 0 {
		text += "; order: " + expr.Join(w.Order)
	}
	return text
}

// Flow implements [operator.Operator].
func (w *Window) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	account, carried := q.Pool.Account("window"), output[:len(output)-len(w.Calls)]
	return inputs[0].Flow.Through(func(worker *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		c := &collector{query: q, account: account, ctx: worker.Context, next: next, carried: len(carried)}
		for _, column := range carried {
			c.kept = append(c.kept, column.Ref())
		}
		for _, call := range w.Calls {
			bound, err := c.bind(call, w.Order)
			if err != nil {
				return nil, err
			}
			c.calls = append(c.calls, bound)
		}
		c.rows = vector.NewBatch(expr.TypesOf(c.kept))
		order, orders := operator.SortKeys(w.Order)
		c.partitions, c.peers = newChanges(w.Partition, make([]row.Order, len(w.Partition))), newChanges(order, orders)
		var err error
		c.program, err = q.Compiler(worker, inputs[0].Columns).Program(append(append(c.kept, w.Partition...), order...)...)
		return c, err
	})
}

// collector gathers one worker's rows into whole partitions.
type collector struct {
	pipeline.Passive
	query   *operator.Query
	account *memory.Account
	ctx     context.Context
	next    pipeline.Push

	kept    []*expr.Expr  // the carried columns, then what the calls read
	program *eval.Program // those, then the partition's keys and the order's
	carried int
	calls   []*call

	rows                        *vector.Batch
	held                        int
	partitions, peers           *changes
	partitionStarts, peerStarts []int32

	window   fn.Rows
	output   vector.Batch
	narrower vector.Narrower
}

// keep returns the column of the collected rows that will hold e.
func (c *collector) keep(e *expr.Expr) int {
	if at := slices.IndexFunc(c.kept, e.Equal); at >= 0 && !e.Volatile() {
		return at
	}
	c.kept = append(c.kept, e)
	return len(c.kept) - 1
}

// bytesPerRow is about what evaluating takes for a row, beside its columns.
const bytesPerRow = 64

func (c *collector) Push(b *vector.Batch) error {
	b, err := c.program.Run(b)
	if err != nil {
		return err
	}
	keys := b.Columns[len(c.kept):]
	newPartition := c.partitions.find(keys, b.Len)
	newPeers := c.peers.find(keys[c.partitions.keys:], b.Len)
	from := 0
	for row := range b.Len {
		if newPartition[row] && c.rows.Len+row-from >= c.query.BatchRows {
			if err := c.add(b, from, row); err != nil {
				return err
			}
			if err := c.evaluate(); err != nil {
				return err
			}
			from = row
		}
		if at := int32(c.rows.Len + row - from); newPartition[row] || at == 0 {
			c.partitionStarts, c.peerStarts = append(c.partitionStarts, at), append(c.peerStarts, at)
		} else if newPeers[row] {
			c.peerStarts = append(c.peerStarts, at)
		}
	}
	return c.add(b, from, b.Len)
}

func (c *collector) add(b *vector.Batch, from, to int) error {
	if c.rows.Len+to-from > math.MaxInt32/2 {
		return fmt.Errorf("a window's partition has more than %d rows: partition by more columns", math.MaxInt32/2)
	}
	first := c.rows.Len
	c.rows.Append(b, from, to)
	size := c.rows.Size(first, c.rows.Len) + bytesPerRow*(to-from)
	c.held += size
	c.account.Charge(size)
	return c.account.Require(0)
}

func (c *collector) EndSplit() error { return c.evaluate() }

// evaluate pushes the collected rows with their results, and forgets them.
func (c *collector) evaluate() error {
	defer c.forget()
	n := c.rows.Len
	if n == 0 {
		return nil
	}
	c.window.Partitions, c.window.Peers = rangesOf(c.window.Partitions, c.partitionStarts, n), rangesOf(c.window.Peers, c.peerStarts, n)
	c.output = vector.Batch{Len: n, Columns: append(c.output.Columns[:0], c.rows.Columns[:c.carried]...)}
	for _, call := range c.calls {
		result, err := call.evaluate(c)
		if err != nil {
			return fmt.Errorf("in %s over a window: %w", call.Function, err)
		}
		c.output.Columns = append(c.output.Columns, result)
	}
	step := vector.RowsWithin(c.query.BatchRows, c.output.MaxRowSize())
	for from := 0; from < n; from += step {
		if err := c.next(c.narrower.Narrow(&c.output, vector.Sequence(from, min(from+step, n)))); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) Close() { c.forget() }

func (c *collector) forget() {
	c.rows.Reset(0)
	c.account.Charge(-c.held)
	c.held, c.partitionStarts, c.peerStarts = 0, c.partitionStarts[:0], c.peerStarts[:0]
}

// rangesOf gives each of n rows the range that it is in, given where the ranges start.
func rangesOf(dst []fn.Range, starts []int32, n int) []fn.Range {
	dst = vector.Resize(dst, n)
	end := int32(n)
	for i := len(starts) - 1; i >= 0; i-- {
		for row := starts[i]; row < end; row++ {
			dst[row] = fn.Range{Start: starts[i], End: end}
		}
		end = starts[i]
	}
	return dst
}

// changes finds the rows whose keys differ from those of the row before.
type changes struct {
	keys    int
	encoder *row.SortKeys
	last    []byte
	changed []bool
}

func newChanges(keys []*expr.Expr, orders []row.Order) *changes {
	return &changes{keys: len(keys), encoder: row.NewSortKeys(expr.TypesOf(keys), orders)}
}

func (c *changes) find(columns []*vector.Vector, n int) []bool {
	keys, last := c.encoder.Encode(&vector.Batch{Len: n, Columns: columns}), c.last
	c.changed = vector.Resize(c.changed, n)
	for row := range n {
		key := keys.Bytes(row)
		c.changed[row], last = string(key) != string(last), key
	}
	c.last = append(c.last[:0], last...)
	return c.changed
}

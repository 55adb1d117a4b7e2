// Package window adds the results of window functions to rows.
//
// Its input is sorted by partition and then by the window's order, with each partition inside one split,
// so the sort beneath it does most of the spilling and the splits give the parallelism. It collects rows until it
// has a batch of whole partitions, and then evaluates the calls a page at a time. Usually there is one page. A
// large partition has many, which a [spool] moves to disk and back, so no partition is too large.
//
// An aggregate is computed from its mergeable states, so every aggregate works over every frame. Frames that only
// grow are a running scan, and any others are covered with a few nodes of a tree of states. A quantile's
// states are as large as their frames, so wide ones are searched through the [ranks] of their rows instead.
package window

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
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
		c := &collector{spool: newSpool(worker.Context, q, account), next: next, carried: len(carried), partitionKeys: len(w.Partition)}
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
		for _, v := range c.rows.Columns {
			c.columns = append(c.columns, c.newColumn(v.Type))
		}
		c.partitionStarts, c.peerStarts = c.newMarks(), c.newMarks()
		order, _ := operator.SortKeys(w.Order)
		c.partitions, c.peers = row.NewChanges(expr.TypesOf(w.Partition)), row.NewChanges(expr.TypesOf(order))
		var err error
		c.program, err = q.Compiler(worker, inputs[0].Columns).Program(append(append(c.kept, w.Partition...), order...)...)
		return c, err
	})
}

// collector gathers one worker's rows into whole partitions.
type collector struct {
	pipeline.Passive
	*spool
	next pipeline.Push

	kept                   []*expr.Expr  // the carried columns, then what the calls read
	program                *eval.Program // those, then the partition's keys and the order's
	carried, partitionKeys int
	calls                  []*call

	columns                     []*column
	partitions, peers           *row.Changes
	partitionStarts, peerStarts *marks

	// The open page, which the columns do not have yet.
	rows                    *vector.Batch
	size                    int
	newPartitions, newPeers []uint32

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

func (c *collector) Push(b *vector.Batch) error {
	b, err := c.program.Run(b)
	if err != nil {
		return err
	}
	if c.size >= pageBytes {
		c.turnPage()
	}
	keys := b.Columns[len(c.kept):]
	newPartition := c.partitions.Find(&vector.Batch{Len: b.Len, Columns: keys})
	newPeers := c.peers.Find(&vector.Batch{Len: b.Len, Columns: keys[c.partitionKeys:]})
	from := 0
	for row := range b.Len {
		if newPartition[row] && (c.rows.Len+row-from >= c.query.BatchRows || c.pages.len() > 0) {
			c.add(b, from, row)
			if err := c.evaluate(); err != nil {
				return err
			}
			from = row
		} else if c.rows.Len+row-from >= c.rowsPerPage() {
			c.add(b, from, row)
			c.turnPage()
			from = row
		}
		if at := uint32(c.rows.Len + row - from); newPartition[row] || at == 0 && c.pages.len() == 0 {
			c.newPartitions, c.newPeers = append(c.newPartitions, at), append(c.newPeers, at)
		} else if newPeers[row] {
			c.newPeers = append(c.newPeers, at)
		}
	}
	c.add(b, from, b.Len)
	return c.failure()
}

func (c *collector) add(b *vector.Batch, from, to int) {
	first := c.rows.Len
	c.rows.Append(b, from, to)
	size := c.rows.Size(first, c.rows.Len)
	c.size += size
	c.account.Charge(size)
}

func (c *collector) turnPage() {
	c.closePage(true)
	c.rows = vector.NewBatch(expr.TypesOf(c.kept))
}

// closePage gives the open page to the columns. Unless they are to own it, it is lent until the rows are forgotten.
func (c *collector) closePage(own bool) {
	if c.rows.Len > 0 {
		c.pages.add(c.rows.Len)
		for i, v := range c.rows.Columns {
			c.columns[i].add(v, own)
		}
		c.partitionStarts.add(c.newPartitions, own)
		c.peerStarts.add(c.newPeers, own)
	}
	c.account.Charge(-c.size)
	c.size, c.newPartitions, c.newPeers = 0, c.newPartitions[:0], c.newPeers[:0]
}

func (c *collector) EndSplit() error { return c.evaluate() }

// evaluate pushes the collected rows with their results, and forgets them.
func (c *collector) evaluate() error {
	defer c.forget()
	if c.closePage(false); c.pages.len() == 0 {
		return nil
	}
	for _, call := range c.calls {
		if err := call.start(c); err != nil {
			return call.explain(err)
		}
	}
	for page := range c.pages.len() {
		if err := c.evaluatePage(page); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) evaluatePage(page int) error {
	first, n := c.pages.span(page)
	rows := &c.window
	rows.First, rows.Groups = first, c.peerStarts
	rows.Partitions, rows.Peers = c.partitionStarts.ranges(rows.Partitions, page), c.peerStarts.ranges(rows.Peers, page)
	c.output = vector.Batch{Len: n, Columns: c.output.Columns[:0]}
	for _, column := range c.columns[:c.carried] {
		c.output.Columns = append(c.output.Columns, column.get(page))
	}
	for _, call := range c.calls {
		result, err := call.evaluate(c, page)
		if c.err != nil {
			break
		} else if err != nil {
			return call.explain(err)
		}
		c.output.Columns = append(c.output.Columns, result)
	}
	if err := c.failure(); err != nil {
		return err
	}
	step := vector.RowsWithin(c.query.BatchRows, c.output.MaxRowSize())
	if step >= n {
		return c.next(&c.output)
	}
	for from := 0; from < n; from += step {
		if err := c.next(c.narrower.Narrow(&c.output, vector.Sequence(from, min(from+step, n)))); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) Close() {
	c.account.Charge(-c.size)
	c.forget()
}

func (c *collector) forget() {
	for _, call := range c.calls {
		call.stop()
	}
	c.rows.Reset(0)
	c.clear()
}

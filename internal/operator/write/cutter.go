package write

import (
	"sort"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// run is the rows of one part. It owns its batches, and their bytes are charged to the write's account.
type run struct {
	batches     []*vector.Batch
	rows, bytes int
}

// cutter cuts rows that come in order into runs, none of which spans two partitions.
type cutter struct {
	*Write
	out *output

	key     []types.Value // of the current partition; nil before the first
	pending run
	open    *vector.Batch // the last of the pending batches, if more rows may be copied into it
}

func newCutter(w *Write, columns []expr.Column, out *output) *cutter {
	out.spare.New = func() *vector.Batch { return vector.NewBatch(expr.Types(columns)) }
	return &cutter{Write: w, out: out}
}

func (c *cutter) push(b *vector.Batch) error {
	for from, rows := 0, b.Len; from < rows; {
		if c.key == nil || !c.inPartition(b, from) {
			if err := c.startPartition(b, from); err != nil {
				return err
			}
		}
		to := rows
		if !c.inPartition(b, to-1) {
			to = from + sort.Search(to-from, func(i int) bool { return !c.inPartition(b, from+i) })
		}
		if err := c.add(b, from, to); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (c *cutter) inPartition(b *vector.Batch, row int) bool {
	for i, place := range c.PartitionBy {
		if b.Columns[place].Value(row).Compare(c.key[i]) != 0 {
			return false
		}
	}
	return true
}

func (c *cutter) startPartition(b *vector.Batch, row int) error {
	if err := c.endPartition(); err != nil {
		return err
	}
	c.key = make([]types.Value, len(c.PartitionBy))
	for i, place := range c.PartitionBy {
		c.key[i] = b.Columns[place].Value(row)
	}
	c.out.partition = c.key
	return nil
}

func (c *cutter) endPartition() error {
	if err := c.flush(); err != nil {
		return err
	}
	c.out.endFile()
	return nil
}

// add puts the rows [from, to) in runs. It may leave other rows in b once it has the last.
func (c *cutter) add(b *vector.Batch, from, to int) error {
	rowSize := 1 + b.Size(from, to)/(to-from)
	for from < to {
		rows := min(to-from, c.out.runRows-c.pending.rows, 1+(c.out.runBytes-c.pending.bytes)/rowSize)
		c.keep(b, from, from+rows)
		c.pending.rows, c.pending.bytes, from = c.pending.rows+rows, c.pending.bytes+rows*rowSize, from+rows
		c.out.account.Charge(rows * rowSize)
		ofMedia := c.pending.bytes >= max(mediaRunBytes, c.pending.rows*mediaRowBytes)
		if c.pending.rows >= c.out.runRows || c.pending.bytes >= c.out.runBytes || ofMedia {
			if err := c.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep adds rows to the pending batches. A whole batch of a fair size is the queue's own copy, and is
// traded for a spare one rather than copied again.
func (c *cutter) keep(b *vector.Batch, from, to int) {
	if to-from == b.Len && (b.Len >= vector.BatchRows/4 || b.Size(0, b.Len) > vector.BatchBytes/2) {
		own := c.nextBatch()
		*own, *b, c.open = *b, *own, nil
		return
	}
	if c.open == nil || c.open.Len+to-from > vector.BatchRows {
		c.open = c.nextBatch()
		c.open.Reset(0)
	}
	c.open.Append(b, from, to)
}

func (c *cutter) nextBatch() *vector.Batch {
	b := c.out.spare.Get()
	c.pending.batches = append(c.pending.batches, b)
	return b
}

func (c *cutter) flush() error {
	if c.pending.rows == 0 {
		return nil
	}
	if err := c.out.encode(c.pending); err != nil {
		return err
	}
	c.pending, c.open = run{}, nil
	return nil
}

func (c *cutter) release() { c.out.recycle(c.pending) }

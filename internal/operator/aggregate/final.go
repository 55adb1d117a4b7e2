package aggregate

import (
	"context"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// final aggregates each split by itself, and gives its results when it ends.
type final struct {
	pipeline.Passive
	ctx         context.Context
	table       *table
	add, next   pipeline.Push
	takesStates bool
	oneGroup    bool      // the split is known to have no more
	level       int       // how many times these rows have overflowed
	overflow    *overflow // nil while the split fits in memory
}

const (
	overflowPartitions = 16
	// maxLevel is far beyond what any input needs. It ends the recursion when memory is short for another reason.
	maxLevel = 6
)

func (f *final) Push(b *vector.Batch) error {
	if f.overflow != nil && f.takesStates { // merging them now would only be undone
		return f.overflow.write(b)
	}
	if err := f.add(b); err != nil {
		return err
	}
	if f.oneGroup && f.table.groups() == 1 { // there would be more if two keys had one hash
		return f.spillGroup()
	}
	if f.table.groups() <= 1 && len(f.table.collectors) == 0 || f.level == maxLevel {
		return f.table.account.Require(0) // cutting the split up would not help
	}
	if f.level > 0 && f.table.query.ForceSpill || !f.table.mustSpill() {
		return nil
	}
	if f.overflow == nil {
		f.overflow = newOverflow(f.table, f.level+1)
	}
	defer f.table.release()
	return f.table.export(f.overflow.write)
}

func (f *final) spillGroup() error {
	if len(f.table.collectors) > 0 && f.table.mustSpill() {
		for _, c := range f.table.collectors {
			if err := c.Spill(f.ctx, f.table.query.Threads); err != nil {
				return err
			}
		}
	}
	return f.table.account.Require(0)
}

func (f *final) EndSplit() error {
	if f.overflow == nil {
		return f.table.finalize(f.next)
	}
	defer f.dropOverflow()
	if err := f.table.export(f.overflow.write); err != nil {
		return err
	}
	f.overflow.writer.Commit()
	below := &final{ctx: f.ctx, table: f.table, add: f.table.merge, next: f.next, takesStates: true, level: f.level + 1}
	defer below.dropOverflow()
	reader := f.overflow.buffer.NewReader(f.table.query.BatchRows, true)
	for _, partition := range f.overflow.buffer.Partitions() {
		below.oneGroup = f.overflow.isOneGroup(partition)
		if err := reader.Read(partition, below.Push); err != nil {
			return err
		}
		if err := below.EndSplit(); err != nil {
			return err
		}
	}
	return nil
}

func (f *final) Close() {
	f.dropOverflow()
	f.table.release()
}

func (f *final) dropOverflow() {
	if f.overflow != nil {
		f.overflow.writer.Close()
		f.overflow.buffer.Release()
		f.overflow = nil
	}
}

// overflow holds the states of a split that did not fit, cut into smaller partitions.
type overflow struct {
	buffer     *exchange.Buffer
	writer     *exchange.Writer
	keys       *row.Keys
	level      int
	partitions []uint32

	// For each partition, the least and the greatest hash of its keys. They are kept only if calls collect their rows.
	least, greatest []uint64
}

func newOverflow(t *table, level int) *overflow {
	buffer := exchange.NewBuffer(t.query, "aggregate", t.stateTypes)
	o := &overflow{buffer: buffer, writer: buffer.NewWriter(), keys: row.NewKeys(t.keyTypes), level: level}
	if len(t.collectors) > 0 {
		o.least, o.greatest = slices.Repeat([]uint64{math.MaxUint64}, overflowPartitions), make([]uint64, overflowPartitions)
	}
	return o
}

func (o *overflow) isOneGroup(partition int) bool {
	return o.least != nil && o.least[partition] == o.greatest[partition]
}

func (o *overflow) write(states *vector.Batch) error {
	o.keys.Set(states)
	o.partitions = o.keys.Partition(o.partitions, overflowPartitions, o.level)
	if o.least != nil {
		for i, hash := range o.keys.Hash() {
			p := o.partitions[i]
			o.least[p], o.greatest[p] = min(o.least[p], hash), max(o.greatest[p], hash)
		}
	}
	return o.writer.Write(states, o.partitions)
}

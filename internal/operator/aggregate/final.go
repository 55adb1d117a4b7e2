package aggregate

import (
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// final aggregates each split by itself, and gives its results when it ends.
type final struct {
	pipeline.Passive
	table     *table
	add, next pipeline.Push
	level     int       // how many times these rows have overflowed
	overflow  *overflow // nil while the split fits in memory
}

const (
	overflowPartitions = 16
	// maxLevel is far beyond what any input needs. It ends the recursion when memory is short for another reason.
	maxLevel = 6
)

func (f *final) Push(b *vector.Batch) error {
	if err := f.add(b); err != nil {
		return err
	}
	if f.table.groups() <= 1 || f.level == maxLevel {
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

func (f *final) EndSplit() error {
	if f.overflow == nil {
		return f.table.finalize(f.next)
	}
	defer f.dropOverflow()
	if err := f.table.export(f.overflow.write); err != nil {
		return err
	}
	f.overflow.writer.Commit()
	below := &final{table: f.table, add: f.table.merge, next: f.next, level: f.level + 1}
	defer below.dropOverflow()
	reader := f.overflow.buffer.NewReader(f.table.query.BatchRows, true)
	for _, partition := range f.overflow.buffer.Partitions() {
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
}

func newOverflow(t *table, level int) *overflow {
	buffer := exchange.NewBuffer(t.query, "aggregate", t.stateTypes)
	return &overflow{buffer: buffer, writer: buffer.NewWriter(), keys: row.NewKeys(t.keyTypes), level: level}
}

func (o *overflow) write(states *vector.Batch) error {
	o.keys.Set(states)
	o.partitions = o.keys.Partition(o.partitions, overflowPartitions, o.level)
	return o.writer.Write(states, o.partitions)
}

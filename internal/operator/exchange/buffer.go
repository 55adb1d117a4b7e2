package exchange

import (
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Buffer is a [row.Store] that spills whenever the query's memory is short.
type Buffer struct {
	*row.Store
	query   *operator.Query
	account *memory.Account
}

// NewBuffer returns an empty buffer, whose memory is counted under name.
func NewBuffer(q *operator.Query, name string, columns []types.Type) *Buffer {
	account := q.Pool.Account(name)
	return &Buffer{row.NewStore(columns, account), q, account}
}

// Source returns the committed rows, with a split for each partition that has any, and at least one.
// With consume, reading a partition frees it.
func (b *Buffer) Source(consume bool) pipeline.Source {
	partitions := b.Partitions()
	if len(partitions) == 0 {
		partitions = []int{0}
	}
	return pipeline.NewSource(len(partitions), func() pipeline.ReadFunc {
		reader := b.NewReader(b.query.BatchRows, consume)
		return func(split int, push pipeline.Push) error { return reader.Read(partitions[split], push) }
	})
}

// Writer adds one worker's rows to a buffer.
type Writer struct {
	// First is added to the partition of every row. Change it only after a Commit.
	First  int
	buffer *Buffer
	table  *row.Table
}

// NewWriter returns a writer, which must be closed.
func (b *Buffer) NewWriter() *Writer { return &Writer{buffer: b, table: b.NewTable()} }

// Write adds each row to its partition, or all to partition 0 if partitions is nil.
func (w *Writer) Write(b *vector.Batch, partitions []uint32) error {
	w.table.Append(b, partitions)
	if !w.buffer.query.MustSpill(w.buffer.account, w.table.Size()+w.buffer.Resident(), 0) {
		return nil
	}
	w.Commit()
	return w.buffer.Spill()
}

// Commit hands the rows written so far to the buffer.
func (w *Writer) Commit() { w.buffer.Add(w.table, w.First) }

// Close drops whatever has not been committed.
func (w *Writer) Close() { w.table.Release() }

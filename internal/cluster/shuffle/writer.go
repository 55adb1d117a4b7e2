package shuffle

import (
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Writer makes a file. Each of its goroutines has a [Lane].
type Writer struct {
	layout  *row.Layout
	account *memory.Account
	file    *File

	mu      sync.Mutex
	entries []entry
	result  task.Result
}

// NewWriter returns a writer that takes its memory from one account, and its file from another, which outlives the
// task. It must end with Finish or Abort.
func NewWriter(columns []types.Type, account, disk *memory.Account) *Writer {
	return &Writer{layout: row.NewLayout(columns), account: account, file: &File{data: disk.NewSpillFile()}}
}

// Finish returns the file, once all lanes are flushed.
func (w *Writer) Finish() (*File, task.Result, error) {
	if err := w.file.writeIndex(w.entries); err != nil {
		w.Abort()
		return nil, task.Result{}, err
	}
	return w.file, w.result, nil
}

// Abort removes the file.
func (w *Writer) Abort() { w.file.Release() }

// Lane gathers rows by partition, and writes them a run at a time.
type Lane struct {
	*Writer
	table   *row.Table
	runSize int
	chunk   []byte
	framed  []entry // those in the chunk
}

const (
	// leastRun stays in cache. A run is longer only for its partitions to have frames of wantedFrame.
	leastRun, wantedFrame = 1 << 20, 32 << 10
	// poolShare is the part of the task's memory that all lanes take.
	poolShare = 4
)

// NewLane returns one of so many lanes, for about so many partitions at a time. It must be closed.
func (w *Writer) NewLane(lanes, partitions int) *Lane {
	l := &Lane{Writer: w, table: row.NewTable(w.layout, w.account)}
	l.runSize = min(max(leastRun, partitions*wantedFrame), int(w.account.Limit())/poolShare/lanes)
	each := max(l.runSize/partitions, 1<<10)
	l.table.SetBlockSizes(min(each/4, 4<<10), each/2)
	return l
}

// Write adds each row to its partition.
func (l *Lane) Write(b *vector.Batch, partitions []uint32) error {
	if l.table.Append(b, partitions); l.table.Size() < l.runSize {
		return nil
	}
	return l.Flush()
}

// Flush writes the rows so far.
func (l *Lane) Flush() (err error) {
	rows, blocks := l.table.Len(), l.table.Detach()
	slices.SortStableFunc(blocks, func(a, b *row.Block) int { return a.Partition() - b.Partition() })
	l.measure(rows, blocks)
	for i, block := range blocks {
		if start := len(l.chunk); err == nil {
			l.chunk = block.AppendFrame(l.chunk)
			l.framed = append(l.framed, entry{int64(start), uint32(len(l.chunk) - start), uint32(block.Partition())})
		}
		if block.Free(l.account); err == nil && (len(l.chunk) >= chunkSize || i == len(blocks)-1) {
			err = l.writeChunk()
		}
	}
	return err
}

func (l *Lane) measure(rows int, blocks []*row.Block) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := &l.result
	r.Rows += int64(rows)
	for _, block := range blocks {
		r.Sizes = append(r.Sizes, make([]int64, max(block.Partition()+1-len(r.Sizes), 0))...)
		r.Sizes[block.Partition()] += int64(block.Used())
		r.Bytes += int64(block.Used())
	}
}

func (l *Lane) writeChunk() error {
	offset, err := l.file.data.Append(l.chunk)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.framed {
		l.entries = append(l.entries, entry{offset + e.offset, e.size, e.partition})
	}
	l.chunk, l.framed = l.chunk[:0], l.framed[:0]
	return err
}

// Close drops what has not been flushed.
func (l *Lane) Close() { l.table.Release() }

package stored

import (
	"errors"
	"math"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Batches with fewer rows and bytes than these are joined into one chunk.
const (
	fewRows  = vector.BatchRows / 4
	fewBytes = 64 << 10
)

var errHugeRow = errors.New("a row of more than 4 GiB cannot be kept")

// writer adds rows to the end of a table.
type writer struct {
	*Table
	small     *vector.Batch // rows that wait for more
	smallSize int
	scratch   *vector.Batch
	chunks    []byte // of the next block
}

func (w *writer) write(batch *vector.Batch) error {
	if batch.Len < fewRows {
		if size := batch.Size(0, batch.Len); size < fewBytes {
			w.small.Append(batch, 0, batch.Len)
			if w.smallSize += size; w.small.Len < fewRows && w.smallSize < fewBytes {
				return nil
			}
			return w.writeSmall()
		}
	}
	if err := w.writeSmall(); err != nil {
		return err
	}
	return w.writeChunks(batch)
}

func (w *writer) writeSmall() error {
	defer w.small.Reset(0)
	w.smallSize = 0
	return w.writeChunks(w.small)
}

func (w *writer) writeChunks(batch *vector.Batch) error {
	for from, rows := 0, vector.BatchRows; from < batch.Len; from += rows {
		rows = min(2*rows, vector.BatchRows, batch.Len-from)
		size := batch.Size(from, from+rows)
		for size > blockBytes && rows > 1 {
			rows = max(1, min(rows/2, rows*blockBytes/size))
			size = batch.Size(from, from+rows)
		}
		if int64(size) > math.MaxUint32 {
			return errHugeRow
		}
		if err := w.writeChunk(batch, from, from+rows, size); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) writeChunk(batch *vector.Batch, from, to, size int) error {
	newSplit := len(w.splits) == 0 || w.splits[len(w.splits)-1].full()
	if newSplit || len(w.chunks)+size > blockBytes {
		if err := w.endBlock(); err != nil {
			return err
		}
	}
	if newSplit {
		w.splits = append(w.splits, split{sizes: make([]int64, len(w.schema))})
	}
	last := &w.splits[len(w.splits)-1]
	last.rows, last.size = last.rows+int64(to-from), last.size+int64(size)
	w.chunks = appendWord(w.chunks, to-from)
	for i, column := range batch.Columns {
		start, first := len(w.chunks), from
		if column.Form != vector.Flat || column.Type.Layout() > types.LayoutView {
			w.scratch.Columns[i].Reset(0)
			w.scratch.Columns[i].Append(column, from, to)
			column, first = w.scratch.Columns[i], 0
		}
		w.chunks = endSection(appendColumn(appendWord(w.chunks, 0), column, first, first+to-from), start)
		last.sizes[i] += int64(len(w.chunks) - start)
	}
	return nil
}

// endBlock moves the chunks to the pool or to the file.
func (w *writer) endBlock() (err error) {
	b := block{size: len(w.chunks)}
	if b.size == 0 {
		return nil
	}
	if w.account.Used()+int64(b.size) > w.account.Limit()/poolShare || !w.account.Fits(b.size) {
		b.extent, err = w.file.Write(w.chunks)
	} else {
		b.data = w.account.Alloc(b.size)
		copy(b.data, w.chunks)
	}
	last := &w.splits[len(w.splits)-1]
	last.blocks, w.chunks = append(last.blocks, b), w.chunks[:0]
	return err
}

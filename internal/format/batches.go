package format

import (
	"cmp"
	"iter"

	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Batches reads the requested columns of a whole table, in order, on the caller's goroutine. Each batch is valid until
// the next, and an error ends the sequence.
func Batches(table Table, request Request) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		reader := table.NewReader(request)
		defer reader.Close()
		batch := &vector.Batch{Columns: make([]*vector.Vector, len(request.Columns))}
		for split := range table.Splits() {
			for err := reader.Seek(split); ; {
				if err == nil {
					err = cmp.Or(request.Context.Err(), ReadWindow(reader, vector.BatchRows, batch))
				}
				if err != nil {
					yield(nil, err)
					return
				}
				if batch.Len == 0 {
					break
				}
				if !yield(batch, nil) {
					return
				}
			}
		}
	}
}

// ReadWindow moves to the next window, and fills a batch that has a place for each of the reader's columns. The batch
// has no rows at the end of the split.
func ReadWindow(reader Reader, maxRows int, batch *vector.Batch) (err error) {
	batch.Len, err = reader.Next(maxRows)
	for i := 0; err == nil && batch.Len > 0 && i < len(batch.Columns); i++ {
		batch.Columns[i], err = reader.Column(i, nil)
	}
	return err
}

package scan

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

type reader struct {
	*source
	worker *pipeline.Worker
	sieves sieves
	window *window
}

func (r *reader) Close() { r.window.reader.Close() }

func (r *reader) Read(number int, push pipeline.Push) error {
	split := r.Scan.Splits[number]
	if !r.mayMatch(split) {
		return nil
	}
	if err := r.window.reader.Seek(split); err != nil {
		return err
	}
	r.sieves.startSplit()
	for remaining := r.Limit; remaining != 0; {
		if more, err := r.next(remaining); err != nil || !more {
			return err
		}
		if remaining != operator.NoLimit {
			if int64(r.window.rows) > remaining {
				r.window.narrow(vector.Sequence(0, int(remaining)))
			}
			remaining -= int64(r.window.rows)
		}
		if r.window.rows == 0 {
			continue
		}
		batch, err := r.window.load(r.output)
		if err == nil {
			err = push(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// next moves to the next window and filters it. It reports false at the end of the split.
func (r *reader) next(remaining int64) (bool, error) {
	if err := r.worker.Context.Err(); err != nil {
		return false, err
	}
	rows := r.query.BatchRows
	if remaining != operator.NoLimit && len(r.Filters) == 0 {
		rows = int(min(int64(rows), remaining))
	}
	if err := r.window.next(rows); err != nil || r.window.rows == 0 {
		return false, err
	}
	return true, r.sieves.apply(r.window)
}

func (r *reader) mayMatch(split int) bool {
	for _, t := range r.sieves.all {
		if filter := t.hint(); filter != nil && !filter.MayMatch(r.table.Stats(split, r.Fields[t.columns[0]])) {
			return false
		}
	}
	return true
}

// window is the rows of the reader's current window that have passed every sieve so far.
type window struct {
	reader  format.Reader
	rows    int
	sel     []uint32 // nil while no row has failed
	columns []windowColumn

	selBuffer []uint32
	batch     vector.Batch
}

// windowColumn is a column of the window. It catches up with the rows that have failed only when it is
// needed again, which a column that was read for a filter often is not.
type windowColumn struct {
	values    *vector.Vector // nil until read
	pending   [][]uint32
	narrowers [2]vector.Narrower // taken in turn, since each step reads the result of the last
	turn      int
}

func newWindow(reader format.Reader, columns int) *window {
	return &window{reader: reader, columns: make([]windowColumn, columns)}
}

func (w *window) next(maxRows int) (err error) {
	for i := range w.columns {
		w.columns[i].values = nil
	}
	w.sel = nil
	w.rows, err = w.reader.Next(maxRows)
	return err
}

// load returns some columns of the rows that are left.
func (w *window) load(columns []int) (_ *vector.Batch, err error) {
	w.batch = vector.Batch{Len: w.rows, Columns: w.batch.Columns[:0]}
	for _, i := range columns {
		c := &w.columns[i]
		if c.values == nil {
			if c.values, err = w.reader.Column(i, w.sel); err != nil {
				return nil, err
			}
		} else {
			for _, places := range c.pending {
				c.turn ^= 1
				c.values = c.narrowers[c.turn].NarrowOne(c.values, places)
			}
		}
		c.pending, w.batch.Columns = c.pending[:0], append(w.batch.Columns, c.values)
	}
	return &w.batch, nil
}

// narrow keeps the rows at the given places among those that are left. It borrows places until the next window.
func (w *window) narrow(places []uint32) {
	if len(places) == w.rows {
		return
	}
	if w.rows = len(places); w.sel == nil {
		w.sel = places
	} else {
		w.selBuffer = vector.Resize(w.selBuffer, len(places))
		kernel.Gather(w.selBuffer, w.sel, places) // in place is safe, because places ascend
		w.sel = w.selBuffer
	}
	for i := range w.columns {
		if c := &w.columns[i]; c.values != nil {
			c.pending = append(c.pending, places)
		}
	}
}

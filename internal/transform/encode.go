package transform

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Encoder turns batches of a model's columns into features, for one goroutine. Once its buffers have grown it
// allocates nothing.
type Encoder struct {
	Counts []Counts // by column, over all batches so far

	steps  []*step
	width  int
	layout Layout
	made   *vector.Batch

	omitted []bool
	rows    []uint32
	cursors []uint32
	scratch []float64
}

const (
	sparseEntryBytes = 12
	// Rows are written a column at a time, in tiles of about this many bytes so that they stay in cache.
	tileBytes   = 24 << 10
	minTileRows = 16
)

// NewEncoder returns a kernel for inputs of the given types, which [Stage.Match] has passed.
func (s Stage) NewEncoder(inputs []types.Type) (*Encoder, error) {
	e := &Encoder{Counts: make([]Counts, len(inputs)), layout: s.layout(), made: newBatch(s.Schema())}
	for i, c := range s.Model.Columns {
		e.Counts[i].Column = c.Name
		step, err := newStep(c, inputs[i], s.Unseen, &e.Counts[i])
		if err != nil {
			return nil, err
		}
		step.first = e.width
		e.steps, e.width = append(e.steps, step), e.width+step.width
	}
	return e, nil
}

// Read works through a batch that is not empty, and returns the rows that are not omitted.
func (e *Encoder) Read(b *vector.Batch) ([]uint32, error) {
	e.omitted = vector.Resize(e.omitted, b.Len)
	clear(e.omitted)
	for i, s := range e.steps {
		if err := s.read(b.Columns[i], e.omitted); err != nil {
			return nil, err
		}
	}
	e.rows = kernel.SelectFlag(vector.Resize(e.rows, b.Len+kernel.Slack), e.omitted, false)
	for _, s := range e.steps {
		s.finish(e.rows)
	}
	return e.rows, nil
}

// Run emits the features of a batch, in pieces that are bounded in bytes.
func (e *Encoder) Run(b *vector.Batch, emit Emit) error {
	rows, err := e.Read(b)
	rowBytes := 8 * e.width
	if e.layout == Sparse {
		rowBytes = sparseEntryBytes * e.mostEntries()
	}
	for from := 0; from < len(rows) && err == nil; from += e.made.Len {
		switch e.made.Reset(vector.RowsWithin(len(rows)-from, rowBytes)); e.layout {
		case Sparse:
			e.writeSparse(e.made.Columns[0], from)
		case Dense:
			e.writeLists(e.made.Columns[0], from)
		default:
			e.writeColumns(from)
		}
		err = emit(rows[from:][:e.made.Len], e.made)
	}
	return err
}

// Dense returns the features of all rows that [Encoder.Read] last returned, in the room of scratch if it can.
func (e *Encoder) Dense(scratch []float64) ([]float64, error) {
	const most = 1 << 28
	if int64(len(e.rows))*int64(e.width) > most {
		return scratch, fmt.Errorf("%d rows of %d features are over the limit of %d numbers: take fewer rows, or take them sparse", len(e.rows), e.width, most)
	}
	scratch = vector.Resize(scratch, len(e.rows)*e.width)
	e.writeDense(scratch, 0)
	return scratch, nil
}

// writeDense fills dst with whole rows of features, starting at a place among those that are not omitted.
func (e *Encoder) writeDense(dst []float64, from int) {
	width := e.width
	for tileRows := max(minTileRows, tileBytes/(8*width)); len(dst) > 0; from += tileRows {
		n := min(tileRows, len(dst)/width)
		clear(dst[:n*width])
		for _, s := range e.steps {
			switch features := dst[s.first:]; {
			case s.isScalar():
				for i, x := range s.numbers[from:][:n] {
					features[i*width] = x
				}
			case s.isOneHot():
				for i, code := range s.codes[from:][:n] {
					if code != 0 {
						features[i*width+int(code)-1] = 1
					}
				}
			default:
				for i := range n {
					s.expand(features[i*width:], from+i)
				}
			}
		}
		dst = dst[n*width:]
	}
}

func (e *Encoder) writeLists(v *vector.Vector, from int) {
	for row, spans := 0, vector.Values[vector.Span](v); row < v.Len; row++ {
		spans[row] = vector.Span{Start: uint32(row * e.width), Len: uint32(e.width)}
	}
	v.Children[0].Reset(v.Len * e.width)
	e.writeDense(vector.Values[float64](v.Children[0]), from)
}

func (e *Encoder) writeColumns(from int) {
	e.scratch = vector.Resize(e.scratch, e.made.Len*e.width)
	e.writeDense(e.scratch, from)
	for feature, column := range e.made.Columns {
		for row, values := 0, vector.Values[float64](column); row < len(values); row++ {
			values[row] = e.scratch[row*e.width+feature]
		}
	}
}

func (e *Encoder) mostEntries() (most int) {
	for _, s := range e.steps {
		most += s.mostEntries()
	}
	return max(most, 1)
}

// writeSparse gives each row of a tile room for the most entries that it could have, and then closes the gaps.
func (e *Encoder) writeSparse(v *vector.Vector, from int) {
	room, spans := e.mostEntries(), vector.Values[vector.Span](v.Children[0])
	indexList, valueList := v.Children[0].Children[0], v.Children[1].Children[0]
	indexList.Reset(v.Len * room)
	valueList.Reset(v.Len * room)
	indices, values := vector.Values[int32](indexList), vector.Values[float64](valueList)
	written, tileRows := uint32(0), max(minTileRows, tileBytes/(sparseEntryBytes*room))
	for first := 0; first < v.Len; first += tileRows {
		e.cursors = vector.Resize(e.cursors, min(tileRows, v.Len-first))
		for i := range e.cursors {
			e.cursors[i] = written + uint32(i*room)
		}
		for _, s := range e.steps {
			e.addEntries(s, indices, values, from+first)
		}
		start := written
		for i, end := range e.cursors {
			if start != written {
				copy(indices[written:], indices[start:end])
				copy(values[written:], values[start:end])
			}
			spans[first+i] = vector.Span{Start: written, Len: end - start}
			written, start = written+end-start, start+uint32(room)
		}
	}
	copy(vector.Values[vector.Span](v.Children[1]), spans)
	indexList.Reset(int(written))
	valueList.Reset(int(written))
}

// addEntries writes one column's entries at the cursor of each row. A zero is written too, but the cursor stays on it.
func (e *Encoder) addEntries(s *step, indices []int32, values []float64, from int) {
	cursors, first := e.cursors, int32(s.first)
	values = values[:len(indices)]
	switch {
	case s.isScalar():
		for i, x := range s.numbers[from:][:len(cursors)] {
			at := cursors[i]
			indices[at], values[at], cursors[i] = first, x, at+oneIf(x != 0)
		}
	case s.isOneHot():
		for i, code := range s.codes[from:][:len(cursors)] {
			at := cursors[i]
			indices[at], values[at], cursors[i] = first+int32(code)-1, 1, at+oneIf(code != 0)
		}
	default:
		for i := range cursors {
			add := func(feature int, x float64) {
				at := cursors[i]
				indices[at], values[at], cursors[i] = first+int32(feature), x, at+oneIf(x != 0)
			}
			if s.Scale == "" {
				s.unscaled(from+i, add)
				continue
			}
			e.scratch = vector.Resize(e.scratch, s.width)
			clear(e.scratch)
			s.expand(e.scratch, from+i)
			for feature, x := range e.scratch {
				add(feature, x)
			}
		}
	}
}

func oneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}

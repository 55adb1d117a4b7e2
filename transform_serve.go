package tailrace

import (
	"fmt"
	"reflect"

	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// RowEncoder applies a transform to a few Go values at a time, as a server does. It makes no plan, starts no
// goroutine and reuses its buffers. It is for one goroutine at a time; many may share one [Transform].
type RowEncoder[T any] struct {
	record  encoder
	records *vector.Vector
	places  []int
	batch   vector.Batch
	kernel  *transform.Encoder
	emit    transform.Emit
	rows    []T
	result  EncodedRows
}

// EncodedRows is the features of some rows.
type EncodedRows struct {
	// Rows has the place in the input of each row that was not omitted.
	Rows []int
	// Values is all features, row after row, or of sparse rows those that are not zero.
	Values []float64
	// Of sparse rows, Indices has the feature of each value, and the i'th row is [Starts[i], Starts[i+1]).
	Indices []int32
	Starts  []int
}

// NewRowEncoder returns an encoder of T, a struct or a pointer to one. Its fields are columns, as in [FromSlice],
// and those that were not fitted are passed over.
func NewRowEncoder[T any](t *Transform, unseen UnseenPolicy) (*RowEncoder[T], error) {
	record, err := newEncoder(reflect.TypeFor[T]())
	switch {
	case t == nil || t.model == nil:
		return nil, errZeroTransform
	case err != nil:
		return nil, err
	case record.t.Kind != types.KindStruct:
		return nil, fmt.Errorf("a row must be a struct, but is %s", reflect.TypeFor[T]())
	}
	stage := transform.Stage{Kind: transform.Encode, Model: t.model, Layout: transform.Sparse, Unseen: transform.Policy(unseen)}
	if err := stage.Check(); err != nil {
		return nil, err
	}
	var names []string
	for _, f := range record.t.Fields {
		names = append(names, f.Name)
	}
	e := &RowEncoder[T]{record: record, records: vector.New(record.t)}
	if e.places, _, err = stage.Match(record.t.Fields, names); err != nil {
		return nil, err
	}
	var inputs []types.Type
	for _, at := range e.places {
		inputs = append(inputs, record.t.Fields[at].Type)
	}
	e.emit = e.addSparse
	e.kernel, err = stage.NewEncoder(inputs)
	return e, err
}

func (e *RowEncoder[T]) start(rows []T) error {
	r := &e.result
	*r = EncodedRows{r.Rows[:0], r.Values[:0], r.Indices[:0], r.Starts[:0]}
	e.records.Reset(len(rows))
	e.batch.Pick(&vector.Batch{Len: len(rows), Columns: e.records.Children}, e.places)
	e.rows = rows // reflecting on the argument would move it to the heap
	err := e.record.encodeAll(e.records, 0, reflect.ValueOf(&e.rows).Elem())
	e.rows = nil
	return err
}

// Dense returns every feature of the rows. The result is valid until the next call.
func (e *RowEncoder[T]) Dense(rows []T) (*EncodedRows, error) {
	if err := e.start(rows); err != nil || len(rows) == 0 {
		return &e.result, err
	}
	kept, err := e.kernel.Read(&e.batch)
	if err == nil {
		e.addRows(kept)
		e.result.Values, err = e.kernel.Dense(e.result.Values)
	}
	return &e.result, err
}

// Sparse returns the features of the rows that are not zero. The result is valid until the next call.
func (e *RowEncoder[T]) Sparse(rows []T) (*EncodedRows, error) {
	err := e.start(rows)
	if e.result.Starts = append(e.result.Starts, 0); err == nil && len(rows) > 0 {
		err = e.kernel.Run(&e.batch, e.emit)
	}
	return &e.result, err
}

func (e *RowEncoder[T]) addRows(rows []uint32) {
	for _, row := range rows {
		e.result.Rows = append(e.result.Rows, int(row))
	}
}

func (e *RowEncoder[T]) addSparse(rows []uint32, made *vector.Batch) error {
	r, indices, values := &e.result, made.Columns[0].Children[0], made.Columns[0].Children[1]
	e.addRows(rows)
	for _, span := range vector.Values[vector.Span](indices) {
		r.Starts = append(r.Starts, len(r.Values)+int(span.Start+span.Len))
	}
	r.Indices = append(r.Indices, vector.Values[int32](indices.Children[0])...)
	r.Values = append(r.Values, vector.Values[float64](values.Children[0])...)
	return nil
}

// Counts returns what each column has counted, over all calls so far, leaving out those that have counted nothing.
func (e *RowEncoder[T]) Counts() (counts []TransformCounts) {
	for _, c := range e.kernel.Counts {
		if c.Any() {
			counts = append(counts, TransformCounts(c))
		}
	}
	return counts
}

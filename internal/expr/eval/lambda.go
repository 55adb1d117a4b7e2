package eval

import (
	"context"
	"errors"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// lambda runs a body over the elements of the lists of many rows at once.
type lambda struct {
	*expr.Lambda
	context context.Context
	args    []node
	body    node

	values    []*vector.Vector // of args
	lists     *vector.Vector   // the first of values, flat
	input     vector.Batch     // for the body
	narrowers []vector.Narrower

	// For each row of input, the row that it belongs to and its place among the lists' elements.
	owners, places []uint32

	flat, element, position *vector.Vector
}

func (s *scope) compileLambda(e *expr.Expr, args []node) (node, error) {
	body, err := newScope(Compiler{s.Context, s.Functions, e.Lambda.Inputs}).compile(e.Lambda.Body)
	list, inputs := e.Args[0].Type, len(e.Lambda.Inputs)
	l := &lambda{
		Lambda: e.Lambda, context: s.Context, args: args, body: body, values: make([]*vector.Vector, len(args)),
		input: vector.Batch{Columns: make([]*vector.Vector, inputs)}, narrowers: make([]vector.Narrower, inputs-e.Lambda.Parameters),
		flat: vector.New(list), element: vector.New(list.Elem()), position: vector.New(types.Int64),
	}
	if l.Use == expr.Reduce {
		return &reduction{lambda: l, merger: newMerger(e.Type), soFar: vector.New(e.Type), spare: vector.New(e.Type)}, err
	}
	return &mapping{lambda: l, filter: filterOf(body), result: vector.New(e.Type)}, err
}

// evaluateArgs returns the span of each row's list, which means nothing where that is NULL.
func (l *lambda) evaluateArgs(in rows) (_ []vector.Span, err error) {
	for i, arg := range l.args {
		if l.values[i], err = arg.evaluate(in); err != nil {
			return nil, err
		}
	}
	l.lists, l.owners, l.places = l.flat.Flatten(l.values[0]), l.owners[:0], l.places[:0]
	return vector.Values[vector.Span](l.lists), nil
}

// bodyRows sets the inputs from the given one, which is the element, for the current owners and places.
func (l *lambda) bodyRows(element int) rows {
	l.element.SetIndexed(l.lists.Children[0], l.places)
	l.input.Len, l.input.Columns[element] = len(l.places), l.element
	if element+1 < l.Parameters {
		l.position.Reset(len(l.places))
		positions, spans := vector.Values[int64](l.position), vector.Values[vector.Span](l.lists)
		for i, place := range l.places {
			positions[i] = int64(place-spans[l.owners[i]].Start) + 1
		}
		l.input.Columns[element+1] = l.position
	}
	for i, capture := range l.values[len(l.values)-len(l.narrowers):] {
		l.input.Columns[l.Parameters+i] = l.narrowers[i].NarrowOne(capture, l.owners)
	}
	return rows{batch: &l.input}
}

// mapping is a lambda that transforms or filters. It takes the elements in order, a batch at a time.
type mapping struct {
	*lambda
	filter filter
	kept   []uint32
	size   int
	result *vector.Vector
}

func (m *mapping) evaluate(in rows) (*vector.Vector, error) {
	spans, err := m.evaluateArgs(in)
	if err != nil {
		return nil, err
	}
	m.result.Reset(len(spans))
	clear(m.result.Data)
	m.kept, m.size = m.kept[:0], 0
	for row, span := range spans {
		if m.lists.IsNull(row) {
			m.result.SetNull(row)
			continue
		}
		for place := span.Start; place < span.Start+span.Len; place++ {
			m.owners, m.places = append(m.owners, uint32(row)), append(m.places, place)
			if len(m.places) < vector.BatchRows {
				continue
			}
			if err := m.flush(); err != nil {
				return nil, err
			}
		}
	}
	if err := m.flush(); err != nil {
		return nil, err
	}
	m.finish()
	return m.result, nil
}

// flush runs the body on the elements that wait, and counts what it gives in the lengths of the results.
func (m *mapping) flush() error {
	if len(m.places) == 0 {
		return nil
	}
	run := m.transform
	if m.Use == expr.Filter {
		run = m.keep
	}
	if err := run(m.bodyRows(0), vector.Values[vector.Span](m.result)); err != nil {
		return err
	}
	m.owners, m.places = m.owners[:0], m.places[:0]
	return m.context.Err()
}

func (m *mapping) transform(in rows, results []vector.Span) error {
	v, err := m.body.evaluate(in)
	if err != nil {
		return err
	}
	m.size += v.Size(0, in.len())
	if err := function.CheckSize(0, m.size); err != nil {
		return err
	}
	m.result.Children[0].Append(v, 0, in.len())
	for _, owner := range m.owners {
		results[owner].Len++
	}
	return nil
}

func (m *mapping) keep(in rows, results []vector.Span) error {
	sel, err := m.filter.selectTrue(in)
	if err != nil {
		return err
	}
	for _, i := range sel {
		m.kept = append(m.kept, m.places[i])
		results[m.owners[i]].Len++
	}
	return function.CheckSize(0, len(m.kept)*types.LayoutView.Width())
}

func (m *mapping) finish() {
	if m.Use == expr.Filter {
		m.result.Children[0].Gather(m.lists.Children[0], m.kept)
	}
	results, start := vector.Values[vector.Span](m.result), uint32(0)
	for row := range results {
		results[row].Start, start = start, start+results[row].Len
	}
}

var errNothingToReduce = errors.New("list_reduce cannot reduce an empty list; give it a first value as its third argument")

// reduction is a lambda that reduces. Each step takes the next element of every list that has one.
type reduction struct {
	*lambda
	merger
	soFar, spare *vector.Vector // a row for each of owners
	narrower     vector.Narrower
	going        []uint32
}

func (r *reduction) evaluate(in rows) (*vector.Vector, error) {
	spans, err := r.evaluateArgs(in)
	if err == nil {
		err = r.begin(spans)
	}
	if err != nil {
		return nil, err
	}
	for r.retire(spans); len(r.owners) > 0; r.retire(spans) {
		if err := r.step(); err != nil {
			return nil, err
		}
	}
	return r.finish(), nil
}

// begin sets each row's first value, and its place to the element that comes next.
func (r *reduction) begin(spans []vector.Span) error {
	r.start(len(spans))
	clear(r.index) // every row is NULL until it retires
	r.parts.SetNull(r.parts.Grow(1))
	r.soFar.Reset(0)
	for row, span := range spans {
		switch {
		case r.lists.IsNull(row):
			continue
		case len(r.values) > 1+len(r.narrowers):
			r.soFar.Append(r.values[1], row, row+1)
		case span.Len == 0:
			return errNothingToReduce
		default:
			r.soFar.Append(r.lists.Children[0], int(span.Start), int(span.Start)+1)
			span.Start++
		}
		r.owners, r.places = append(r.owners, uint32(row)), append(r.places, span.Start)
	}
	return nil
}

// retire takes the results of the rows whose lists have ended, and leaves in going where soFar has the others.
func (r *reduction) retire(spans []vector.Span) {
	r.going = slices.Grow(r.going[:0], len(r.owners))
	for i, owner := range r.owners {
		if span := spans[owner]; r.places[i] == span.Start+span.Len {
			r.index[owner] = uint32(r.parts.Len)
			r.parts.Append(r.soFar, i, i+1)
			continue
		}
		r.owners[len(r.going)], r.places[len(r.going)] = owner, r.places[i]
		r.going = append(r.going, uint32(i))
	}
	r.owners, r.places = r.owners[:len(r.going)], r.places[:len(r.going)]
}

func (r *reduction) step() error {
	r.input.Columns[0] = r.narrower.NarrowOne(r.soFar, r.going)
	v, err := r.body.evaluate(r.bodyRows(1))
	if err != nil {
		return err
	}
	size := v.Size(0, len(r.going))
	if err := function.CheckSize(size/len(r.going), size); err != nil {
		return err
	}
	r.spare.Reset(0)
	r.spare.Append(v, 0, len(r.going))
	r.soFar, r.spare = r.spare, r.soFar
	for i := range r.places {
		r.places[i]++
	}
	return r.context.Err()
}

package encode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// entries is some whole rows of a column, as far down as one of its nodes.
type entries struct {
	rows, count int
	repetitions []uint16 // nil above the first list
	definitions []uint16 // nil while every entry reaches the node
	// The elements of a flat or constant vector, one for each entry that reaches the node.
	vector   *vector.Vector
	elements []uint32
}

// shredder takes one node of a column apart for the chunks of its leaves.
type shredder struct {
	*node
	children []*shredder
	chunks   []*chunk

	present, items entries // their slices are reused
	sawNull        bool    // in any row so far
}

func newShredder(n *node, chunks []*chunk) *shredder {
	s := &shredder{node: n}
	for _, child := range n.children {
		s.children = append(s.children, newShredder(child, chunks))
	}
	for _, l := range n.leaves {
		s.chunks = append(s.chunks, chunks[l.number])
	}
	return s
}

// writeRows writes the rows [from, to) of a column, in steps that are small beside a page.
func (s *shredder) writeRows(v *vector.Vector, from, to int) error {
	if to-from > 1 && (to-from > vector.BatchRows || v.Size(from, to) > pageBytes/2) {
		middle := (from + to) / 2
		if err := s.writeRows(v, from, middle); err != nil {
			return err
		}
		return s.writeRows(v, middle, to)
	}
	e := entries{rows: to - from, count: to - from, vector: v}
	switch v.Form {
	case vector.Indexed:
		e.vector, e.elements = v.Base, v.Index[from:to]
	case vector.Constant:
		e.elements = vector.Zeros(to - from)
	default:
		e.elements = vector.Sequence(from, to)
	}
	return s.write(e)
}

func (s *shredder) write(e entries) error {
	e, err := s.dropNulls(e)
	if err != nil {
		return err
	}
	for _, c := range s.chunks {
		if err := c.write(e); err != nil {
			return err
		}
	}
	if s.typ.Layout() == types.LayoutSpan {
		if e, err = s.expand(e); err != nil {
			return err
		}
		return s.children[0].write(e)
	}
	fields := e.vector.Children
	for i, child := range s.children {
		if i < len(fields) {
			e.vector = fields[i]
		}
		if err := child.write(e); err != nil {
			return err
		}
	}
	return nil
}

// dropNulls takes the entries that reach the node's parent, and stops those that are NULL here.
func (s *shredder) dropNulls(e entries) (entries, error) {
	nulls, allNull := e.vector.Nulls, s.typ.Kind == types.KindNull
	if !allNull && (nulls == nil || !slices.ContainsFunc(e.elements, func(at uint32) bool { return nulls[at] })) {
		if e.definitions == nil || s.required {
			return e, nil
		}
		nulls = nil
	} else if s.required {
		return e, errors.New("a map has a NULL key, which Parquet does not allow")
	}
	definitions, kept := vector.Resize(s.present.definitions, e.count), vector.Resize(s.present.elements, len(e.elements))[:0]
	parent, next := s.definition-1, 0
	for i := range definitions {
		if definitions[i] = parent; e.definitions != nil && e.definitions[i] < parent {
			definitions[i] = e.definitions[i]
			continue
		}
		if at := e.elements[next]; !allNull && (nulls == nil || !nulls[at]) {
			definitions[i], kept = s.definition, append(kept, at)
		} else {
			s.sawNull = true
		}
		next++
	}
	e.definitions, e.elements = definitions, kept
	s.present.definitions, s.present.elements = definitions, kept
	return e, nil
}

// expand takes the entries that reach a list, and gives one for each of its items.
func (s *shredder) expand(e entries) (entries, error) {
	spans, out := vector.Values[vector.Span](e.vector), &s.items
	repetitions, definitions, items := out.repetitions[:0], out.definitions[:0], out.elements[:0]
	next := 0
	for i := range e.count {
		repetition, definition, span := uint16(0), s.definition, vector.Span{}
		if e.repetitions != nil {
			repetition = e.repetitions[i]
		}
		if e.definitions != nil {
			definition = e.definitions[i]
		}
		if definition == s.definition {
			span, next = spans[e.elements[next]], next+1
			if s.typ.Kind == types.KindFixedList && int32(span.Len) != s.typ.Size {
				return e, fmt.Errorf("a value of %s has %d elements", s.typ, span.Len)
			}
		}
		if span.Len > 0 {
			definition++
		}
		repetitions, definitions = append(repetitions, repetition), append(definitions, definition)
		for item := range span.Len {
			if items = append(items, span.Start+item); item > 0 {
				repetitions, definitions = append(repetitions, s.repetition+1), append(definitions, definition)
			}
		}
	}
	*out = entries{e.rows, len(definitions), repetitions, definitions, e.vector.Children[0], items}
	if e = *out; len(items) == e.count {
		e.definitions = nil
	}
	return e, nil
}

// findNulls adds the nodes at or under s that were NULL in some row.
func (s *shredder) findNulls(found map[*node]bool) {
	if s.sawNull {
		found[s.node] = true
	}
	for _, child := range s.children {
		child.findNulls(found)
	}
}

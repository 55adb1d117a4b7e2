package transform

import (
	"errors"
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// cellFunc sets a result for each row of a flat vector, from that row's cell alone.
type cellFunc[T any] func(results []T, flat *vector.Vector) error

// memo runs a [cellFunc] on vectors of any form. It gives it each entry of a dictionary once, when a row first has it.
type memo[T any] struct {
	compute cellFunc[T]
	flat    *vector.Vector
	results []T

	dictionary uint64
	known      []bool
	entries    []T
	unknown    int
	rows, new  []uint32 // the rows that are the first with their entries, and those entries
}

func newMemo[T any](t types.Type, compute cellFunc[T]) *memo[T] {
	return &memo[T]{compute: compute, flat: vector.New(t)}
}

// of returns the results for v, which the caller may change. They are valid until the next call.
func (m *memo[T]) of(v *vector.Vector) ([]T, error) {
	m.results = vector.Resize(m.results, v.Len)
	if v.Form != vector.Indexed || v.Base.Dictionary == 0 {
		return m.results, m.compute(m.results, m.flat.Flatten(v))
	}
	if m.dictionary != v.Base.Dictionary {
		m.dictionary, m.unknown = v.Base.Dictionary, v.Base.Len
		m.known, m.entries = vector.Resize(m.known, m.unknown), vector.Resize(m.entries, m.unknown)
		clear(m.known)
	}
	if m.unknown > 0 {
		if err := m.learn(v); err != nil {
			return nil, err
		}
	}
	kernel.Gather(m.results, m.entries, v.Index)
	return m.results, nil
}

func (m *memo[T]) learn(v *vector.Vector) error {
	m.rows, m.new = m.rows[:0], m.new[:0]
	known := m.known
	for row, entry := range v.Index {
		if !known[entry] {
			known[entry], m.rows, m.new = true, append(m.rows, uint32(row)), append(m.new, entry)
		}
	}
	if m.unknown -= len(m.new); len(m.new) == 0 {
		return nil
	}
	m.flat.Gather(v.Base, m.new)
	if err := m.compute(m.results[:len(m.new)], m.flat); err != nil {
		if cell, ok := errors.AsType[*CellError](err); ok {
			cell.Row = int64(m.rows[cell.Row])
		}
		m.dictionary = 0
		return err
	}
	for i, entry := range m.new {
		m.entries[entry] = m.results[i]
	}
	return nil
}

// numberReader reads a column of type t as numbers, with NaN for a missing cell.
func (c *Column) numberReader(t types.Type) cellFunc[float64] {
	if t.Kind == types.KindString {
		return c.parseNumbers
	}
	convert, _ := newConverter(t, types.Float64) // checkType let only numbers through
	return func(numbers []float64, v *vector.Vector) error {
		v = convert(v)
		copy(numbers, vector.Values[float64](v))
		for row, null := range v.Nulls {
			if null {
				numbers[row] = math.NaN()
			}
		}
		return nil
	}
}

func (c *Column) parseNumbers(numbers []float64, v *vector.Vector) error {
	for row := range numbers {
		var ok bool
		if v.IsNull(row) {
			numbers[row] = math.NaN()
		} else if numbers[row], ok = matrix.Number(function.TextAt(v, row)); !ok {
			return c.failAt(row, "%.64q is not a number: recode the column, or have its reader take this text for NULL", v.Bytes(row))
		}
	}
	return nil
}

// isMissing reports whether a cell is NULL or empty.
func isMissing(v *vector.Vector, row int) bool {
	v, row = v.Locate(row)
	return v.Nulls != nil && v.Nulls[row] || v.Type.Kind == types.KindString && vector.Values[vector.View](v)[row].Len == 0
}

// splitter cuts text into words, which are runs of letters, in lower case.
type splitter struct {
	text  converter
	flat  *vector.Vector
	words *vector.Vector
	ends  []int // for each row, how many words there are up to its end
	word  []byte
}

func newSplitter(t types.Type) *splitter {
	text, _ := newConverter(t, types.String) // every type has its text
	return &splitter{text: text, flat: vector.New(t), words: vector.New(types.String)}
}

func (s *splitter) split(v *vector.Vector) {
	v = s.text(s.flat.Flatten(v))
	s.words.Reset(0)
	s.ends = s.ends[:0]
	for row := range v.Len {
		if !v.IsNull(row) {
			for _, r := range function.TextAt(v, row) {
				if unicode.IsLetter(r) {
					s.word = utf8.AppendRune(s.word, unicode.ToLower(r))
				} else {
					s.endWord()
				}
			}
			s.endWord()
		}
		s.ends = append(s.ends, s.words.Len)
	}
}

func (s *splitter) endWord() {
	if len(s.word) > 0 {
		s.words.SetBytes(s.words.Grow(1), s.word)
		s.word = s.word[:0]
	}
}

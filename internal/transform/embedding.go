package transform

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Embedding is the table that embedded columns look their words up in.
type Embedding struct {
	// Words has the word of each row. Without it, a column's words take the rows in the order of their codes.
	Words  []string  `json:"-"`
	Size   int       `json:"size"` // of a row
	Values []float64 `json:"values"`
}

func (e *Embedding) rows() int { return len(e.Values) / e.Size }

func (e *Embedding) check() error {
	switch {
	case e == nil:
		return errors.New("word_embedding needs a table of vectors, and none was given")
	case e.Size < 1 || len(e.Values) == 0 || len(e.Values)%e.Size != 0:
		return fmt.Errorf("the embedding's %d numbers do not make rows of %d", len(e.Values), e.Size)
	case e.Words != nil && len(e.Words) != e.rows():
		return fmt.Errorf("the embedding has %d words for %d rows", len(e.Words), e.rows())
	}
	if at := slices.IndexFunc(e.Values, notFinite); at >= 0 {
		return fmt.Errorf("row %d of the embedding holds %v", at/e.Size+1, e.Values[at])
	}
	return nil
}

// ReadEmbedding reads a table whose first column is the words, if it is text. The rest are numbers or lists of them.
func ReadEmbedding(schema types.Schema, batches iter.Seq2[*vector.Batch, error], account *memory.Account) (*Embedding, error) {
	e, first := &Embedding{}, 0
	if len(schema) > 0 && schema[0].Type.Kind == types.KindString {
		first = 1
	}
	var converters []converter
	var flat []*vector.Vector
	for _, f := range schema[first:] {
		t, wanted := f.Type, types.Float64
		if t.Kind == types.KindList || t.Kind == types.KindFixedList {
			t, wanted = t.Elem(), types.List(wanted)
		}
		convert, err := newConverter(f.Type, wanted)
		if err != nil || !t.IsNumeric() {
			return nil, fmt.Errorf("column %q of the embedding is %s, and not numbers", f.Name, f.Type)
		}
		converters, flat = append(converters, convert), append(flat, vector.New(f.Type))
	}
	rows, columns := 0, make([]*vector.Vector, len(flat))
	for b, err := range batches {
		if err == nil {
			err = account.Require(8*cap(e.Values) + tokenBytes*len(e.Words))
		}
		if err != nil {
			return nil, err
		}
		for i, convert := range converters {
			columns[i] = convert(flat[i].Flatten(b.Columns[first+i]))
		}
		for row := range b.Len {
			if first > 0 {
				e.Words = append(e.Words, string(b.Columns[0].Value(row).Bytes))
			}
			e.addRow(columns, row)
			if rows++; rows == 1 {
				e.Size = len(e.Values)
			} else if len(e.Values) != rows*e.Size {
				return nil, fmt.Errorf("row %d of the embedding has %d numbers, but the first has %d", rows, len(e.Values)-(rows-1)*e.Size, e.Size)
			}
		}
	}
	return e, e.check()
}

func (e *Embedding) addRow(columns []*vector.Vector, row int) {
	for _, v := range columns {
		if !v.Type.IsNested() {
			e.Values = append(e.Values, numberAt(v, row))
		} else if span := vector.Values[vector.Span](v)[row]; !v.IsNull(row) {
			for i := range span.Len {
				e.Values = append(e.Values, numberAt(v.Children[0], int(span.Start+i)))
			}
		}
	}
}

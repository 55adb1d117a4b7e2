package systemds

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/inmemory"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// readTripleFrame reads the whole frame into memory, since its cells may come in any order.
func (s *source) readTripleFrame() (format.Table, error) {
	schema, err := s.schema(nil, s.Columns)
	if err != nil || s.Rows == unknown {
		return nil, s.named(cmp.Or(err, errors.New("the sidecar of a frame of triples must give its rows")))
	}
	size := 17 * s.Rows * s.Columns
	for _, file := range s.files {
		size += file.Size
	}
	if err := s.env.Pool.Account("reading a frame of triples").Require(int(size)); err != nil {
		return nil, s.named(err)
	}
	cells := &vector.Batch{Len: int(s.Rows)}
	for _, field := range schema {
		column := vector.New(field.Type)
		padWithNulls(column, cells.Len)
		cells.Columns = append(cells.Columns, column)
	}
	err = s.lines(func(line string) error {
		if line == noCells || strings.HasPrefix(line, "-1 ") || strings.HasPrefix(line, "-2 ") { // the attributes
			return nil
		}
		row, column, text, err := s.cellOf(line)
		if err != nil {
			return err
		}
		value, err := types.Parse(text, schema[column].Type)
		switch {
		case !utf8.ValidString(text):
			return textfile.ErrNotUTF8
		case err != nil:
			return fmt.Errorf("column %d is of type %s, which cannot hold %s", column+1, schema[column].Type, function.Brief(text))
		case !cells.Columns[column].IsNull(int(row)):
			return fmt.Errorf("the cell in row %d, column %d is given twice", row+1, column+1)
		}
		cells.Columns[column].SetValue(int(row), value)
		return nil
	})
	for _, column := range cells.Columns {
		if column.Type.Kind != types.KindString {
			column.Nulls = nil // SystemDS leaves out zero and false, which is what lies under a NULL
		}
	}
	return inmemory.New(schema, []*vector.Batch{cells}), err
}

func (w *frameWriter) beginTriples() (write func(*vector.Batch) error, end func() error) {
	var text []byte
	isEmpty := true
	write = func(b *vector.Batch) error {
		text = text[:0]
		for row := range b.Len {
			for i, column := range b.Columns {
				switch {
				case column.IsNull(row) && valueTypes[w.kinds[i]].is.Kind != types.KindString:
					return w.failAt(row, i, errors.New("among triples a missing number is 0, so NULL cannot be written: write binary or CSV"))
				case column.IsNull(row):
					continue
				case len(column.Bytes(row)) == 0:
					return w.failAt(row, i, errEmptyText)
				case bytes.ContainsAny(column.Bytes(row), " \t\r\n"):
					return w.failAt(row, i, errors.New("a triple cannot hold a space or a line break: write binary or CSV"))
				}
				text = append(append(appendPlace(appendPlace(text, w.Rows+int64(row), ' '), int64(i), ' '), column.Bytes(row)...), '\n')
			}
		}
		w.Rows, isEmpty = w.Rows+int64(b.Len), isEmpty && len(text) == 0
		_, err := w.Write(text)
		return err
	}
	return write, func() (err error) {
		if isEmpty {
			_, err = w.WriteString(noCells + "\n")
		}
		return err
	}
}

package csv

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// table is an opened file.
type table struct {
	file       *textfile.File
	options    format.Options
	badRows    *format.BadRows
	boundaries *boundaries
	spelling   *spelling
	columns    []column
	padding    padding

	maxFields int  // a row may have empty fields beyond the columns, up to so many in all
	keepBlank bool // a blank row is a row of NULLs
	asDaft    bool // see [format.AsDaft]
	numbered  bool // neither a header nor the options name the columns

	sampledRows, sampledText int64
}

// column is how one field of each record becomes a value.
type column struct {
	name   string
	place  int
	typ    types.Type
	given  bool // the type is the user's, so 007 may be 7
	rounds bool // a DOUBLE need not keep every digit
	style  numberStyle
	order  dayOrder

	sampledBytes int64
}

func (t *table) Schema() types.Schema {
	schema := make(types.Schema, len(t.columns))
	for i, c := range t.columns {
		schema[i] = types.Field{Name: c.name, Type: c.typ}
	}
	return schema
}

func (t *table) Numbered() bool { return t.numbered }

func (t *table) Splits() int { return t.file.Splits() }

func (t *table) Exact() bool { return false }

func (t *table) Rows(split int) int64 {
	return max(1, int64(float64(t.file.SplitSize(split))*float64(t.sampledRows)/float64(max(t.sampledText, 1))))
}

func (t *table) Stats(split, column int) format.Stats {
	c := &t.columns[column]
	width := int64(c.typ.Layout().Width())
	if c.typ.Layout() == types.LayoutView {
		width += c.sampledBytes / max(t.sampledRows, 1)
	}
	return format.Stats{Nulls: -1, Bytes: width * t.Rows(split)}
}

func (t *table) Ranges(split int, _ format.Request) (storage.File, []storage.Range) {
	return t.file.Ranges(split)
}

func (t *table) WithSchema(schema types.Schema) (format.Table, error) {
	if len(schema) != len(t.columns) {
		return nil, fmt.Errorf("%s: cannot read %s as %d", t.file.Stored.Path, counted(len(t.columns), "column"), len(schema))
	}
	retyped := *t
	retyped.columns = slices.Clone(t.columns)
	for i, field := range schema {
		retyped.columns[i].typ = field.Type
	}
	return &retyped, nil
}

// Package json reads and writes JSON files.
//
// A file is a sequence of records: one to a line, the elements of one array, or values that follow one
// another over any number of lines. Only lines can be cut into splits. Records that are objects give a
// column for each key, and any others give one column.
//
// Opening a file folds a sample of its records into a tree of shapes, from which come the types. Reading
// is one pass over the text, straight into a tree of columns. A value that its column cannot hold
// exactly, or a key that has no column, makes the record a bad row.
package json

import (
	"context"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// valueColumn names the one column of records that are not unpacked.
const valueColumn = "json"

// Format returns the JSON format.
func Format() format.Format {
	return format.Format{
		Name: "json", Extensions: []string{".jsonl", ".json", ".ndjson"}, Compressible: true,
		ReadOptions: textfile.ReadOptions(
			format.Option{
				Name: "format", Aliases: []string{"layout"}, Type: types.String, Doc: "how the records are set apart",
				Choices: []string{"auto", "lines", "array", "concatenated", "newline_delimited", "unstructured"},
			},
			format.Option{Name: "records", Type: types.Bool, Doc: "whether each key of a record becomes a column"},
			format.Option{Name: "columns", NamesTypes: true, Doc: "all the columns and their types; other keys are ignored"},
			format.Option{Name: "types", Aliases: []string{"dtypes"}, NamesTypes: true, Doc: "the types of some columns"},
			format.Option{Name: "sample_size", Type: types.Int64, Doc: "infer types from the first so many records, or from all if -1"},
		),
		WriteOptions: WriteOptions(),
		Open:         open, NewEncoder: NewEncoder,
	}
}

type table struct {
	env     *format.Env
	options format.Options
	file    *textfile.File
	layout  layout

	unpacked    bool         // whether the records' keys are the columns
	schema      types.Schema // as it is read
	inferred    types.Schema // as it was before it was united with those of other files
	recordBytes int64        // on average
}

func open(ctx context.Context, env *format.Env, stored storage.File, options format.Options) (format.Table, error) {
	t := &table{env: env, options: options}
	var err error
	if t.file, err = textfile.Open(ctx, env, stored, options); err == nil {
		err = t.infer(ctx)
	}
	if err != nil {
		return nil, named(stored, err)
	}
	return t, nil
}

func named(file storage.File, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", file.Path, err)
}

func (t *table) Schema() types.Schema { return t.schema }
func (t *table) Exact() bool          { return false }

func (t *table) Splits() int {
	if t.layout != inLines {
		return 1
	}
	return t.file.Splits()
}

func (t *table) Rows(split int) int64 {
	size := t.file.Size()
	if t.layout == inLines {
		size = t.file.SplitSize(split)
	}
	return max(1, size/t.recordBytes)
}

func (t *table) Stats(split, _ int) format.Stats {
	return format.Stats{Nulls: -1, Bytes: t.Rows(split) * t.recordBytes / int64(len(t.schema))}
}

// Ranges implements [format.Ranger]. A file that is one long split is streamed, and not fetched ahead.
func (t *table) Ranges(split int, _ format.Request) (storage.File, []storage.Range) {
	if t.Splits() < t.file.Splits() {
		return t.file.Stored, nil
	}
	return t.file.Ranges(split)
}

// WithSchema implements [format.Retyper].
func (t *table) WithSchema(schema types.Schema) (format.Table, error) {
	retyped := *t
	retyped.schema = schema
	return &retyped, nil
}

// givenTypes returns the columns whose types the user chose.
func (t *table) givenTypes() types.Schema {
	return slices.Concat(t.options.Schema("columns"), t.options.Schema("types"))
}

func findField(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == name })
}

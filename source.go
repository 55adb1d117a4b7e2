package tailrace

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/inmemory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// FromArrow is a copy of the rows of record batches, so the caller may release them at once. There must be at
// least one, and their columns must have the same names and types.
func FromArrow(records ...arrow.RecordBatch) DataFrame {
	if len(records) == 0 {
		return failed(errors.New("FromArrow needs a record batch to take the schema from, even one with no rows"))
	}
	var first types.Schema
	batches := make([]*vector.Batch, len(records))
	for i, record := range records {
		schema, err := arrowconv.SchemaFromArrow(record.Schema())
		if err != nil {
			return failed(err)
		}
		if i == 0 {
			first = schema
		} else if got, want := types.Struct(schema...), types.Struct(first...); !got.Equal(want) {
			return failed(fmt.Errorf("record batch %d has the columns %s, but the first has %s", i, got, want))
		}
		if batches[i], err = arrowconv.FromArrow(record); err != nil {
			return failed(fmt.Errorf("record batch %d: %w", i, err))
		}
	}
	return fromBatches("arrow", first, batches...)
}

// FromSlice is a copy of rows. If T is a struct, or a pointer to one, its fields are the columns. Otherwise
// there is one column, named "value".
func FromSlice[T any](rows []T) DataFrame {
	v, err := vectorOf(reflect.ValueOf(rows))
	switch {
	case err != nil:
		return failed(fmt.Errorf("%T: %w", rows, err))
	case v.Type.Kind == types.KindStruct:
		return fromBatches("slice", v.Type.Fields, &vector.Batch{Len: v.Len, Columns: v.Children})
	}
	return fromBatches("slice", types.Schema{{Name: "value", Type: v.Type}}, &vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}})
}

// Column is a named slice, such as a []int64 or a []*string, for [FromColumns].
type Column struct {
	Name   string
	Values any
}

// FromColumns is a copy of slices that all have the same length.
func FromColumns(columns ...Column) DataFrame {
	var schema types.Schema
	var batch vector.Batch
	for i, c := range columns {
		values := reflect.ValueOf(c.Values)
		if values.Kind() != reflect.Slice {
			return failed(fmt.Errorf("column %q: the values must be a slice, but are %T", c.Name, c.Values))
		}
		if i > 0 && values.Len() != batch.Len {
			return failed(fmt.Errorf("column %q has %d values, but %q has %d", c.Name, values.Len(), columns[0].Name, batch.Len))
		}
		v, err := vectorOf(values)
		if err != nil {
			return failed(fmt.Errorf("column %q: %w", c.Name, err))
		}
		schema = append(schema, types.Field{Name: c.Name, Type: v.Type})
		batch.Len, batch.Columns = v.Len, append(batch.Columns, v)
	}
	return fromBatches("columns", schema, &batch)
}

func fromBatches(name string, schema types.Schema, batches ...*vector.Batch) DataFrame {
	if len(schema) == 0 {
		return failed(errors.New("a table needs at least one column"))
	}
	if err := checkUnique(schema); err != nil {
		return failed(err)
	}
	relation, table := engine.AttachTable(name, inmemory.New(schema, batches))
	return DataFrame{relation: relation, baggage: baggage{attachments: []*engine.Attachment{table}}}
}

func checkUnique(fields []types.Field) error {
	seen := make(map[string]bool, len(fields))
	for _, field := range fields {
		if seen[field.Name] {
			return fmt.Errorf("the name %q is used twice", field.Name)
		}
		seen[field.Name] = true
	}
	return nil
}

package systemds

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// valueType is a type of a frame's column.
type valueType struct {
	names []string // in sidecars, the usual one first
	is    types.Type
	tag   byte // of the arrays that are written for it
}

// valueTypes is in the order of their numbers in binary files, which begin at 1. Those with a tag are written.
var valueTypes = []valueType{
	{[]string{"UINT4"}, types.Int32, 0}, {[]string{"UINT8"}, types.Int32, 0},
	{[]string{"FP32", "FLOAT"}, types.Float32, float32Array}, {[]string{"FP64", "DOUBLE"}, types.Float64, float64Array},
	{[]string{"INT32"}, types.Int32, int32Array}, {[]string{"INT64", "INT", "INTEGER"}, types.Int64, int64Array},
	{[]string{"BOOLEAN", "BOOL"}, types.Bool, boolArray}, {[]string{"STRING", "STR"}, types.String, stringArray},
	{[]string{"UNKNOWN"}, types.String, 0}, {[]string{"HASH64"}, types.String, 0}, {[]string{"HASH32"}, types.String, 0},
	{[]string{"CHARACTER", "CHAR"}, types.String, 0},
}

// storedAs returns the place among valueTypes of the narrowest type that holds every value of t.
func storedAs(t types.Type) (int, bool) {
	name := "STRING"
	switch t.Kind {
	case types.KindBool:
		name = "BOOLEAN"
	case types.KindInt8, types.KindInt16, types.KindInt32, types.KindUint8, types.KindUint16:
		name = "INT32"
	case types.KindInt64, types.KindUint32:
		name = "INT64"
	case types.KindFloat32:
		name = "FP32"
	case types.KindFloat64:
		name = "FP64"
	}
	return typeNamed(name), !t.IsNested()
}

func typeNamed(name string) int {
	return slices.IndexFunc(valueTypes, func(t valueType) bool { return slices.Contains(t.names, name) })
}

// schema returns the columns of a text frame, which has the given names or else as many as the sidecar says.
func (c *sidecar) schema(names []string, width int64) (types.Schema, error) {
	declared := strings.FieldsFunc(strings.ToUpper(c.Schema), func(r rune) bool { return r == ',' || r == ' ' })
	if width < 1 || width > matrix.MaxTableColumns {
		return nil, fmt.Errorf("a frame must have from 1 to %d columns, which its sidecar's cols gives", matrix.MaxTableColumns)
	}
	if err := agree("columns", c.Columns, width); err != nil {
		return nil, err
	}
	if len(declared) > 0 && len(declared) != int(width) && c.Schema != "*" {
		return nil, fmt.Errorf("the sidecar's schema has %d types for %d columns", len(declared), width)
	}
	schema := make(types.Schema, width)
	for i := range schema {
		if schema[i] = (types.Field{Name: matrix.ColumnName(i), Type: types.String}); names != nil {
			schema[i].Name = cmp.Or(names[i], schema[i].Name)
		}
		if i < len(declared) && c.Schema != "*" {
			at := typeNamed(declared[i])
			if at < 0 {
				return nil, fmt.Errorf("the sidecar's schema has the unknown type %s", function.Brief(declared[i]))
			}
			schema[i].Type = valueTypes[at].is
		}
	}
	return schema, nil
}

func (s *source) openFrame() (format.Table, error) {
	switch s.Format {
	case Binary:
		return s.openBinaryFrame()
	case CSV:
		return s.openCSVFrame()
	}
	return s.readTripleFrame()
}

// Attributes is what a frame keeps about a column besides its cells. Transforms use it in their metadata.
type Attributes struct {
	Distinct int64  // ND, or -1
	Missing  string // MV, or nothing
}

var noAttributes = Attributes{Distinct: unknown}

// frameWriter writes a frame. Its schema has only the types that SystemDS has.
type frameWriter struct {
	*bufio.Writer
	*sidecar
	schema     types.Schema
	attributes []Attributes
	kinds      []int // places among valueTypes
}

// WriteFrame writes a table as one file, and its sidecar. Dates, decimals and whatever else SystemDS lacks become text.
func WriteFrame(ctx context.Context, client *storage.Client, to Target, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
	return to.write(ctx, client, frameFormats, func(w *bufio.Writer, c *sidecar) error {
		return writeFrame(w, c, schema, slices.Repeat([]Attributes{noAttributes}, len(schema)), batches)
	})
}

func writeFrame(out *bufio.Writer, c *sidecar, schema types.Schema, attributes []Attributes, batches iter.Seq2[*vector.Batch, error]) error {
	w := &frameWriter{Writer: out, sidecar: c, schema: slices.Clone(schema), attributes: attributes}
	c.Kind, c.Columns = kindFrame, int64(len(schema))
	casters, names := make([]*cast.Caster, len(schema)), make([]string, len(schema))
	for i, field := range schema {
		kind, ok := storedAs(field.Type)
		if !ok {
			return fmt.Errorf("column %q is of type %s, which SystemDS's frames lack: leave it out, cast it to VARCHAR, or write a matrix", field.Name, field.Type)
		}
		w.kinds, w.schema[i].Type, names[i] = append(w.kinds, kind), valueTypes[kind].is, valueTypes[kind].names[0]
		if c.Format != Binary {
			w.schema[i].Type = types.String
		}
		casters[i], _ = cast.NewCaster(field.Type, w.schema[i].Type) // all are wider, or text
	}
	c.Schema = strings.Join(names, ",")
	write, end := map[string]func() (func(*vector.Batch) error, func() error){Binary: w.beginBlocks, CSV: w.beginCSV, Text: w.beginTriples}[c.Format]()
	stored := &vector.Batch{Columns: make([]*vector.Vector, len(schema))}
	for batch, err := range batches {
		for i := 0; err == nil && i < len(schema); i++ {
			stored.Len = batch.Len
			stored.Columns[i], _, err = casters[i].Cast(batch.Columns[i])
		}
		if err == nil {
			err = write(stored)
		}
		if err != nil {
			return err
		}
	}
	return end()
}

// failAt names a cell, whose row counts from the first that is not yet written.
func (w *frameWriter) failAt(row, column int, err error) error {
	return fmt.Errorf("column %q, row %d: %w", w.schema[column].Name, w.Rows+int64(row), err)
}

// Package spark is what a frame needs on its way to or from Apache Spark.
//
// Rows travel as a directory of Parquet parts, which each side reads and writes in parallel. A [Manifest] lists the
// parts in order with their offsets, since Spark reads a directory in no particular order. What Spark writes needs
// none: its parts are numbered, and their footers count their rows.
package spark

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/series"
	"github.com/tailrace-engine/tailrace/internal/frame"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// IndexColumn is where SystemDS keeps a DataFrame's row numbers, as doubles that count from 1.
const IndexColumn = "__INDEX"

// Export returns a frame in Spark's types, and a manifest that has no parts yet.
func Export(f *frame.Frame, withIndex bool) (*frame.Frame, *Manifest, error) {
	manifest := &Manifest{Version: manifestVersion, Vectors: []string{}}
	for _, field := range f.Schema() {
		if t, found := lacking(field.Type); found {
			return nil, nil, fmt.Errorf("column %q has the type %s, which Spark cannot read from Parquet: cast it, to TIMESTAMP or VARCHAR for one", field.Name, t)
		} else if frame.IsVector(field.Type) {
			manifest.Vectors = append(manifest.Vectors, field.Name)
		} else if field.Name == IndexColumn {
			return nil, nil, fmt.Errorf("a column named %s would be taken for the row numbers: rename it, or leave it out", IndexColumn)
		}
	}
	rows, err := f.Cast(func(_ int, field types.Field) types.Type {
		if frame.IsVector(field.Type) {
			return frame.SparkVector
		}
		return field.Type
	})
	if err != nil || !withIndex {
		return rows, manifest, err
	}
	defer rows.Close()
	index, err := numbers(f.Len())
	if err == nil {
		rows, err = frame.Cbind(index, rows)
	}
	return rows, manifest, err
}

// lacking finds within t a type that Spark does not have.
func lacking(t types.Type) (types.Type, bool) {
	for _, field := range t.Fields {
		if inner, found := lacking(field.Type); found {
			return inner, true
		}
	}
	isNano := t.Kind == types.KindTimestamp && t.Unit == types.Nano
	return t, isNano || t.IsUUID() || t.Kind == types.KindTime || t.Kind == types.KindInterval || t.Kind == types.KindNull
}

// numbers returns the index column of so many rows.
func numbers(rows int64) (*frame.Frame, error) {
	one := types.IntValue(types.Int64, 1)
	table, err := series.Open(context.Background(), format.Source{Args: []types.Value{one, types.IntValue(types.Int64, rows), one}})
	if err != nil {
		return nil, err
	}
	f, err := frame.New(frame.Exactly(table))
	if err == nil {
		f, err = f.Cast(func(int, types.Field) types.Type { return types.Float64 })
	}
	if err != nil {
		return nil, err
	}
	return f.Rename([]string{IndexColumn})
}

// ErrUnordered says that the rows must be sorted by the index column, and given to [ImportSorted].
var ErrUnordered = errors.New("the rows are not in the order of their index")

// Import returns the frame that Spark's rows stand for: without an index column, and with our vectors for Spark's. It
// reads those columns, under the context and the account of a request.
func Import(f *frame.Frame, request format.Request) (*frame.Frame, error) {
	return convert(f, request, func(int64, types.Value) error { return ErrUnordered })
}

// ImportSorted is [Import] for rows that are sorted by their index, so that a number out of place is an error.
func ImportSorted(f *frame.Frame, request format.Request) (*frame.Frame, error) {
	return convert(f, request, func(due int64, found types.Value) error {
		problem := fmt.Sprintf("has %s where %d should be", found, due)
		if n := found.Float(); !found.Null && n == float64(due-1) && n > 0 {
			problem = fmt.Sprintf("has %d twice", due-1)
		} else if found.Null || n >= float64(due+1) {
			problem = fmt.Sprintf("lacks %d", due)
		}
		return fmt.Errorf("column %q %s: it must number the rows from 1 to %d, with no gap or repeat", IndexColumn, problem, f.Len())
	})
}

func convert(f *frame.Frame, request format.Request, misplaced func(due int64, found types.Value) error) (*frame.Frame, error) {
	var kept []int
	schema := slices.Clone(f.Schema())
	for i, field := range schema {
		if field.Name != IndexColumn {
			kept = append(kept, i)
		} else if err := checkIndex(f, i, request, misplaced); err != nil {
			return nil, err
		}
	}
	for i, field := range schema {
		if field.Type.Equal(frame.SparkVector) {
			var err error
			if schema[i].Type, err = vectorType(f, i, request); err != nil {
				return nil, err
			}
		}
	}
	typed, err := f.Cast(func(i int, _ types.Field) types.Type { return schema[i].Type })
	if err != nil {
		return nil, err
	}
	defer typed.Close()
	return typed.Pick(kept, nil)
}

// eachRow visits one column, in flat vectors, with the number in the frame of each row.
func eachRow(f *frame.Frame, column int, request format.Request, visit func(v *vector.Vector, row int, number int64) error) error {
	request.Columns = []int{column}
	flat, number := vector.New(f.Schema()[column].Type), int64(0)
	for batch, err := range format.Batches(f, request) {
		if err != nil {
			return err
		}
		v := flat.Flatten(batch.Columns[0])
		for row := range batch.Len {
			if err := visit(v, row, number); err != nil {
				return err
			}
			number++
		}
	}
	return nil
}

func checkIndex(f *frame.Frame, column int, request format.Request, misplaced func(int64, types.Value) error) error {
	if t := f.Schema()[column].Type; !t.IsNumeric() {
		return fmt.Errorf("column %q must number the rows, but is of type %s", IndexColumn, t)
	}
	doubles, err := f.Cast(func(i int, field types.Field) types.Type {
		if i == column {
			return types.Float64
		}
		return field.Type
	})
	if err != nil {
		return err
	}
	defer doubles.Close()
	return eachRow(doubles, column, request, func(v *vector.Vector, row int, number int64) error {
		if v.IsNull(row) || vector.Values[float64](v)[row] != float64(number+1) {
			return misplaced(number+1, v.Value(row))
		}
		return nil
	})
}

// vectorType returns our type for a column of Spark's vectors, which is sparse if any of them is.
func vectorType(f *frame.Frame, column int, request format.Request) (types.Type, error) {
	size, anySparse := -1, false
	err := eachRow(f, column, request, func(v *vector.Vector, row int, number int64) error {
		if v.IsNull(row) {
			return nil
		}
		own, sparse := frame.SparkShape(v, row)
		if own < 0 || size >= 0 && own != size {
			return fmt.Errorf("column %q, row %d: the vector has %d elements, but those before it have %d", f.Schema()[column].Name, number, own, max(size, 0))
		}
		size, anySparse = own, anySparse || sparse
		return nil
	})
	if anySparse || size <= 0 {
		return types.SparseVector(max(size, 0)), err
	}
	return types.FixedList(types.Float64, size), err
}

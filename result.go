package tailrace

import (
	"context"
	"fmt"
	"iter"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// runner returns the session that runs df, or the first mistake made in building it.
func (df DataFrame) runner() (*engine.Session, error) {
	if df.input(); df.err != nil {
		return nil, df.err
	}
	if df.session == nil {
		return DefaultSession().engine, nil
	}
	return df.session.engine, nil
}

// Schema returns the columns. It reads the footers of files, but no rows.
func (df DataFrame) Schema(ctx context.Context) (Schema, error) {
	runner, err := df.runner()
	if err != nil {
		return nil, err
	}
	columns, err := runner.Schema(ctx, df.relation, df.attachments...)
	var schema Schema
	for _, column := range columns {
		schema = append(schema, Field{column.Name, DataType{t: column.Type}})
	}
	return schema, err
}

// Explain describes the plan as written, as optimized and as it would run. The text is for people, and may change.
func (df DataFrame) Explain(ctx context.Context) (string, error) {
	runner, err := df.runner()
	if err != nil {
		return "", err
	}
	return runner.Explain(ctx, df.relation, df.attachments...)
}

// Count runs the plan and returns its number of rows.
func (df DataFrame) Count(ctx context.Context) (int64, error) {
	counts, err := Collect[int64](ctx, df.Agg(CountRows()))
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// Batches runs the plan and gives its rows as Arrow record batches. They belong to the garbage collector, so
// they may be kept and need no Release. An error ends the sequence.
func (df DataFrame) Batches(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
	return stream(ctx, df, func(columns types.Schema) (converter[arrow.RecordBatch], error) {
		schema := arrowconv.SchemaToArrow(columns)
		return func(batch *vector.Batch, yield func(arrow.RecordBatch, error) bool) bool {
			record, err := arrowconv.ToArrow(schema, batch)
			return yield(record, err) && err == nil
		}, nil
	})
}

// Rows runs the plan and gives each row as a new slice, with nil for NULL. An error ends the sequence.
func (df DataFrame) Rows(ctx context.Context) iter.Seq2[[]any, error] {
	return stream(ctx, df, func(columns types.Schema) (converter[[]any], error) {
		decode, err := tupleDecoder(columns)
		return eachRow[[]any](decode), err
	})
}

// Rows runs a plan and gives each row as a T, under the mapping in the package's documentation. T is a struct
// whose fields are columns, a pointer to one, a map from column names, or the type of the only column. An error
// ends the sequence.
func Rows[T any](ctx context.Context, df DataFrame) iter.Seq2[T, error] {
	return stream(ctx, df, func(columns types.Schema) (converter[T], error) {
		decode, err := rowDecoder(columns, reflect.TypeFor[T]())
		return eachRow[T](decode), err
	})
}

// Collect runs a plan and returns all that [Rows] would give.
func Collect[T any](ctx context.Context, df DataFrame) ([]T, error) {
	var rows []T
	for row, err := range Rows[T](ctx, df) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// converter yields what it makes of a batch, and reports whether to go on.
type converter[T any] func(batch *vector.Batch, yield func(T, error) bool) bool

// stream runs df each time that the sequence is read. Prepare is called once per run, before any row is computed.
func stream[T any](ctx context.Context, df DataFrame, prepare func(types.Schema) (converter[T], error)) iter.Seq2[T, error] {
	run := func(yield func(T, error) bool) error {
		runner, err := df.runner()
		if err != nil {
			return err
		}
		result, err := runner.Query(ctx, df.relation, df.attachments...)
		if err != nil {
			return err
		}
		convert, err := prepare(result.Schema)
		if err != nil {
			return err
		}
		for batch, err := range result.Batches {
			if err != nil || !convert(batch, yield) {
				return err
			}
		}
		return nil
	}
	return func(yield func(T, error) bool) {
		if err := run(yield); err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

// eachRow converts with a decoder that takes a batch as one vector of structs.
func eachRow[T any](decode decoder) converter[T] {
	var value, zero T
	target, done := reflect.ValueOf(&value).Elem(), 0
	return func(batch *vector.Batch, yield func(T, error) bool) bool {
		rows := &vector.Vector{Len: batch.Len, Children: batch.Columns}
		for row := range batch.Len {
			if err := decode(target, rows, row); err != nil {
				yield(zero, fmt.Errorf("row %d: %w", done+row+1, err))
				return false
			}
			if !yield(value, nil) {
				return false
			}
		}
		done += batch.Len
		return true
	}
}

package tailrace

import (
	"context"
	"iter"

	"github.com/tailrace-engine/tailrace/internal/engine"
)

// Query is [Session.Exec] for a script whose last statement gives rows, be it a query, EXPLAIN or SHOW. It returns
// their columns, and a sequence that runs the statement and gives them as [DataFrame.Rows] does.
func (s *Session) Query(ctx context.Context, script string, args ...any) (Schema, iter.Seq2[[]any, error], error) {
	result, err := s.upToLast(ctx, script, args)
	if err != nil {
		return nil, nil, err
	}
	decode, err := tupleDecoder(result.Schema)
	if err != nil {
		return nil, nil, err
	}
	var schema Schema
	for _, column := range result.Schema {
		schema = append(schema, Field{column.Name, DataType{t: column.Type}})
	}
	return schema, func(yield func([]any, error) bool) {
		if result.Batches == nil {
			return
		}
		convert := eachRow[[]any](decode)
		for batch, err := range result.Batches {
			if err != nil {
				yield(nil, err)
			}
			if err != nil || !convert(batch, yield) {
				return
			}
		}
	}, nil
}

// upToLast runs a script, but for the rows of its last statement.
func (s *Session) upToLast(ctx context.Context, script string, args []any) (*engine.Result, error) {
	statements, err := parse(script, args)
	result := &engine.Result{}
	for i := 0; i < len(statements) && err == nil; i++ {
		if err = discard(result); err == nil {
			result, err = s.engine.Execute(ctx, statements[i])
		}
	}
	return result, err
}

func discard(result *engine.Result) error {
	if result.Batches != nil {
		for _, err := range result.Batches {
			if err != nil {
				return err
			}
		}
	}
	return nil
}

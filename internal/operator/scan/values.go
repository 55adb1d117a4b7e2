package scan

import (
	"context"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Values gives rows that are written in the plan, as one split.
type Values struct{ Rows [][]types.Value }

func (v *Values) String() string { return fmt.Sprintf("Values; rows: %d", len(v.Rows)) }

// Flow implements [operator.Operator].
func (v *Values) Flow(q *operator.Query, output []expr.Column, _ []operator.Input) pipeline.Flow {
	read := func(_ int, push pipeline.Push) error {
		batch := vector.NewBatch(expr.Types(output))
		for first := 0; first < len(v.Rows); first += batch.Len {
			batch.Reset(min(q.BatchRows, len(v.Rows)-first))
			for i, column := range batch.Columns {
				for row := range batch.Len {
					column.SetValue(row, v.Rows[first+row][i])
				}
			}
			if err := push(batch); err != nil {
				return err
			}
		}
		return nil
	}
	return func(ctx context.Context, to pipeline.Outlet) error {
		return to.Drain(ctx, pipeline.NewSource(1, func() pipeline.ReadFunc { return read }), 1)
	}
}

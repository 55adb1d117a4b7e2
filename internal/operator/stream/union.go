package stream

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
)

// Union gives the rows of each input in turn.
type Union struct{}

func (*Union) String() string { return "Union" }

// Flow implements [operator.Operator].
func (*Union) Flow(_ *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		for _, input := range inputs {
			if err := input.Flow(ctx, to); err != nil {
				return err
			}
		}
		return nil
	}
}

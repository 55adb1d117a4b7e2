package join

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
)

// Filters gives the rows of its first input, once it has made the run-time filters of a join whose build side is its
// second. On a cluster that brings them to scans in stages before the join's own.
type Filters struct{ Keys []Key }

func (f *Filters) String() string { return "Filters of a later join; keys: " + expr.Join(f.Keys) }

// Flow implements [operator.Operator].
func (f *Filters) Flow(q *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		r := (&Join{Kind: Semi, Keys: f.Keys}).newRun(q, nil, inputs)
		defer r.release()
		if err := r.summarize(ctx); err != nil {
			return err
		}
		return inputs[0].Flow(ctx, to)
	}
}

func (r *run) summarize(ctx context.Context) error {
	built := r.newHybrid(0)
	defer built.release()
	if err := built.collect(ctx, r.build.Flow.Through(r.newBuildReader)); err != nil {
		return err
	}
	return r.publishFilters(ctx, built)
}

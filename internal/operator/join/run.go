package join

import (
	"context"
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// run is one run of a join: what stays the same however its rows are cut up.
type run struct {
	*Join
	query        *operator.Query
	account      *memory.Account
	probe, build side
	output       []expr.Column
	equalities   int         // how many of the keys
	layout       *row.Layout // of the build rows

	// What is known of the whole build side.
	mu         sync.Mutex
	keyedRows  int
	anyUnkeyed bool
	unkeyed    *row.Partitions // rows that cannot match for a NULL key, if the join gives them
	ranges     []intRange      // of each key that is stored as an integer
	filters    []hint.Filter   // by key
}

// side says how the join holds the rows of one input. Each key is evaluated once, on the way in.
type side struct {
	operator.Input
	stored   []*expr.Expr // the keys, then the columns that are needed and are not keys
	types    []types.Type
	columnOf map[expr.ColumnID]int // where each needed column is stored
}

func newSide(input operator.Input, keys []*expr.Expr, needed []expr.Column, keepsKey func(types.Type) bool) side {
	s := side{Input: input, stored: keys, columnOf: map[expr.ColumnID]int{}}
	for i, key := range keys {
		if key.Op == expr.OpColumn && keepsKey(key.Type) {
			s.columnOf[key.Column] = i
		}
	}
	for _, column := range needed {
		if _, isStored := s.columnOf[column.ID]; !isStored && expr.IndexOf(input.Columns, column.ID) >= 0 {
			s.columnOf[column.ID], s.stored = len(s.stored), append(s.stored, column.Ref())
		}
	}
	s.types = expr.TypesOf(s.stored)
	return s
}

func (j *Join) newRun(q *operator.Query, output []expr.Column, inputs []operator.Input) *run {
	r := &run{Join: j, query: q, account: q.Pool.Account("join"), output: output, ranges: emptyRanges(len(j.Keys))}
	var probeKeys, buildKeys []*expr.Expr
	for _, key := range j.Keys {
		if probeKeys, buildKeys = append(probeKeys, key.Probe), append(buildKeys, key.Build); key.IsEquality() {
			r.equalities++
		}
	}
	needed := slices.Concat(output, j.pairColumns())
	r.probe = newSide(inputs[0], probeKeys, needed, func(types.Type) bool { return true })
	r.build = newSide(inputs[1], buildKeys, needed, row.IsOwnKey)
	copy(r.build.types, row.KeyTypes(r.build.types[:len(j.Keys)]))
	r.layout = row.NewHeadedLayout(r.build.types)
	r.unkeyed = r.newPartitions(r.layout, 1, 1)
	return r
}

// pairColumns returns the columns that are tested for each pair.
func (j *Join) pairColumns() []expr.Column {
	if j.Test == nil {
		return expr.Columns(j.Residual...)
	}
	return expr.Columns(append(slices.Clip(j.Residual), j.Test)...)
}

func (r *run) release() {
	r.unkeyed.Release()
	for _, filter := range r.filters {
		filter.Release()
	}
}

// Flow implements [operator.Operator].
func (j *Join) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		r := j.newRun(q, output, inputs)
		defer r.release()
		built := r.newHybrid(0)
		defer built.release()
		if err := built.collect(ctx, r.build.Flow.Through(r.newBuildReader)); err != nil {
			return err
		}
		if err := r.publishFilters(ctx, built); err != nil {
			return err
		}
		joined := func(ctx context.Context, to pipeline.Outlet) error {
			if r.keyedRows > 0 || !j.FiltersProbe() {
				if err := built.join(ctx, r.probe.Flow.Through(r.newProbeReader), to); err != nil {
					return err
				}
			}
			return r.giveUnkeyed(ctx, to)
		}
		rows := []operator.Input{{Flow: joined, Columns: output}}
		switch {
		case built.parts == nil:
		case j.OneSplit:
			joined = new(exchange.Gather).Flow(q, output, rows)
		case j.Regroup != nil:
			joined = j.Regroup.Flow(q, output, rows)
		}
		return joined(ctx, to)
	}
}

// newProbeReader brings probe rows into their stored form.
func (r *run) newProbeReader(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	program, err := r.query.Compiler(w, r.probe.Columns).Program(r.probe.stored...)
	return pipeline.PushOnly(func(b *vector.Batch) error {
		stored, err := program.Run(b)
		if err != nil {
			return err
		}
		return next(stored)
	}), err
}

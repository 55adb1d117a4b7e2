package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

const (
	// With fewer than leastRolledUp groups, repeating them costs less than an aggregation for each set does.
	leastRolledUp = 20_000
	mostLevels    = 32
)

// level is the groups of one grouping set, which are kept for the coarser sets to read.
type level struct {
	values []*expr.Expr // of the aggregate's keys in this set
	keys   []*expr.Expr // the different ones that are not constant
	id     int
	rows   *logical.Node // the keys, and then the states
}

// rollUp computes each grouping set from the groups of a finer one, in place of repeating every row for every set.
func (a earlyAggregator) rollUp(op *logical.Aggregate, node *logical.Node, expand *logical.Expand) *logical.Node {
	common, levels := commonItems(expand), levelsOf(op, expand)
	split, ok := splitCalls(a.env, op.Calls, expr.ColumnsOf(common))
	if !ok || levels == nil || !all(node.Exprs(), (*expr.Expr).Repeatable) ||
		slices.ContainsFunc(split.final, func(call expr.AggregateCall) bool { return call.Filter != nil }) {
		return nil
	}
	partial := substituteOp(&logical.Aggregate{Calls: split.partial}, expr.Definitions(common)).(*logical.Aggregate).Calls
	finest := a.groupLevel(node.Inputs[0], levels[0].keys, partial)
	if a.estimator.Of(finest).Rows < leastRolledUp {
		return nil
	}
	states := slicefn.Map(finest.Columns[:len(levels[0].keys)], expr.Column.Pass)
	for _, call := range split.final {
		state, err := expr.Cast(call.Args[0], call.Column.Type)
		if err != nil {
			return nil
		}
		states = append(states, expr.Named{Column: a.env.NewColumn(call.Column.Name, state.Type), Expr: state})
	}
	levels[0].id, levels[0].rows = a.env.NewSharedID(), project(finest, states)
	for i := 1; i < len(levels); i++ {
		if !a.coarsen(&levels[i], levels[:i], split.final) {
			return nil
		}
	}
	union := &logical.Union{Columns: op.Output(nil)}
	result := logical.New(union, slicefn.Map(levels, func(l level) *logical.Node { return a.resultsOf(l, split) })...)
	for _, l := range slices.Backward(levels) {
		result = logical.New(&logical.With{ID: l.id}, l.rows, result)
	}
	a.estimator.Enter(result)
	return result
}

// levelsOf returns the sets from the finest down. It returns nil unless a constant key tells them apart, and the
// finest has the keys of all.
func levelsOf(op *logical.Aggregate, expand *logical.Expand) (levels []level) {
	if len(expand.Projections) > mostLevels {
		return nil
	}
	for _, projection := range expand.Projections {
		given := map[expr.ColumnID]*expr.Expr{}
		for i, column := range expand.Columns {
			given[column.ID] = projection[i]
		}
		l := level{values: substituteAll(expr.Exprs(op.Keys), given)}
		l.keys = withoutRepeats(where(l.values, func(e *expr.Expr) bool { return !isLiteral(e) }))
		if slices.ContainsFunc(levels, l.mayShareGroups) || !all(l.values, (*expr.Expr).Repeatable) {
			return nil
		}
		levels = append(levels, l)
	}
	slices.SortStableFunc(levels, func(a, b level) int { return len(b.keys) - len(a.keys) })
	if len(levels) < 2 || !all(levels, levels[0].refines) {
		return nil
	}
	return levels
}

func (l level) mayShareGroups(other level) bool {
	for i, value := range l.values {
		if o := other.values[i]; isLiteral(value) && isLiteral(o) && value.Type.IsInteger() && !value.Equal(o) {
			return false
		}
	}
	return true
}

func (l level) refines(other level) bool {
	return all(other.keys, func(key *expr.Expr) bool { return slices.ContainsFunc(l.keys, key.Equal) })
}

// coarsen makes the rows of l from the coarsest level that will do. It reports false if a state would change its type.
func (a earlyAggregator) coarsen(l *level, finer []level, merges []expr.AggregateCall) bool {
	var from level
	for _, candidate := range finer {
		if candidate.refines(*l) {
			from = candidate
		}
	}
	input, split := a.read(from), callSplit{env: a.env}
	for i, state := range input.Columns[len(input.Columns)-len(merges):] {
		merged := split.add(&split.final, expr.AggregateCall{Function: merges[i].Function, Args: []*expr.Expr{state.Ref()}})
		if merged == nil || !merged.Type.Equal(state.Type) {
			return false
		}
	}
	l.id, l.rows = a.env.NewSharedID(), a.groupLevel(input, from.restate(l.keys, input), split.final)
	return true
}

func (a earlyAggregator) groupLevel(input *logical.Node, keys []*expr.Expr, calls []expr.AggregateCall) *logical.Node {
	if len(keys) == 0 { // without a key, no rows would give one group
		keys = []*expr.Expr{expr.Bool(true)}
	}
	return logical.New(&logical.Aggregate{Keys: a.named(keys), Calls: calls}, input)
}

func (a earlyAggregator) named(exprs []*expr.Expr) []expr.Named {
	return slicefn.Map(exprs, func(e *expr.Expr) expr.Named {
		name := "key"
		if e.Op == expr.OpColumn {
			name = e.Name
		}
		return expr.Named{Column: a.env.NewColumn(name, e.Type), Expr: e}
	})
}

func (a earlyAggregator) read(l level) *logical.Node {
	return readShared(a.env, l.id, l.rows.Columns)
}

// restate returns keys of the level, and constants, in terms of a node that reads it.
func (l level) restate(values []*expr.Expr, reader *logical.Node) []*expr.Expr {
	return slicefn.Map(values, func(value *expr.Expr) *expr.Expr {
		if at := slices.IndexFunc(l.keys, value.Equal); at >= 0 {
			return reader.Columns[at].Ref()
		}
		return value
	})
}

// resultsOf returns the level's part of the aggregate's rows.
func (a earlyAggregator) resultsOf(l level, split *callSplit) *logical.Node {
	input, states := a.read(l), map[expr.ColumnID]*expr.Expr{}
	for i, state := range input.Columns[len(input.Columns)-len(split.final):] {
		states[split.final[i].Column.ID] = state.Ref()
	}
	return project(input, a.named(append(l.restate(l.values, input), substituteAll(expr.Exprs(split.results), states)...)))
}

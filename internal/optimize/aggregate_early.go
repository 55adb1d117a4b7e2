package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/estimate"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

const (
	// leastReduction is how many rows a group must have for an early aggregation to repay its hash table.
	leastReduction = 4
	// leastSurvival is the share of an input's rows that a join must keep, or it had better drop them first.
	leastSurvival = 0.5
)

// aggregateEarly also aggregates beneath the join or expansion that an aggregate reads, where that leaves
// far fewer rows. A fact table is then grouped by its narrow keys before it meets the wide ones.
func aggregateEarly(env *logical.Env, root *logical.Node) *logical.Node {
	early := earlyAggregator{env, estimate.New(env)}
	return topDown(env, root, func(_ *logical.Env, node *logical.Node) *logical.Node {
		early.estimator.Enter(node)
		op, ok := node.Op.(*logical.Aggregate)
		if !ok {
			return node
		}
		var result *logical.Node
		switch below := node.Inputs[0].Op.(type) {
		case *logical.Expand:
			if result = early.rollUp(op, node.Inputs[0], below); result == nil {
				result = early.beneathExpand(op, node.Inputs[0], below)
			}
		case *logical.Join:
			result = early.beneathJoin(op, node.Inputs[0], below)
		}
		if result == nil {
			return node
		}
		return result
	})
}

// earlyAggregator's methods return nil where an early aggregation is wrong or does not pay.
type earlyAggregator struct {
	env       *logical.Env
	estimator *estimate.Estimator
}

func (a earlyAggregator) beneathExpand(op *logical.Aggregate, node *logical.Node, expand *logical.Expand) *logical.Node {
	common := commonItems(expand)
	split, ok := splitCalls(a.env, op.Calls, expr.ColumnsOf(common))
	if !ok || !all(slices.Concat(node.Exprs(), expr.Exprs(op.Keys)), (*expr.Expr).Repeatable) {
		return nil
	}
	split.partial = substituteOp(&logical.Aggregate{Calls: split.partial}, expr.Definitions(common)).(*logical.Aggregate).Calls
	keys := pruneExpand(node, expand, columnSet{}.with(expr.Exprs(op.Keys)...).with(allInputsOf(split.final)...))
	grouped := a.group(node.Inputs[0], keys.Exprs(), split.partial)
	if grouped == nil {
		return nil
	}
	partials := grouped.Columns[len(grouped.Columns)-len(split.partial):]
	projections := slicefn.Map(keys.Op.(*logical.Expand).Projections, func(exprs []*expr.Expr) []*expr.Expr {
		return slices.Concat(exprs, slicefn.Map(partials, expr.Column.Ref))
	})
	expanded := &logical.Expand{Columns: slices.Concat(keys.Columns, partials), Projections: projections}
	return split.finish(op.Keys, logical.New(expanded, mergeProjections(a.env, grouped)))
}

func (a earlyAggregator) beneathJoin(op *logical.Aggregate, node *logical.Node, join *logical.Join) *logical.Node {
	read := slices.Concat(join.Conditions, expr.Exprs(op.Keys))
	if asJoin(node, logical.InnerJoin, logical.LeftJoin, logical.RightJoin) == nil || !all(read, (*expr.Expr).Repeatable) {
		return nil
	}
	// The calls will also see the rows that have no match, which must not make an argument fail or a sum overflow.
	mayFail := func(e *expr.Expr) bool { return e.CanFail() || mayOverflow(e) }
	for side, input := range node.Inputs {
		if pads(join.Kind, side) && !all(op.Calls, skipsPadding) {
			continue
		}
		split, ok := splitCalls(a.env, op.Calls, input.Columns)
		if !ok || slices.ContainsFunc(allInputsOf(split.partial), mayFail) ||
			a.estimator.Of(node).Rows < leastSurvival*a.estimator.Of(input).Rows {
			continue
		}
		inputs := slices.Clone(node.Inputs)
		if inputs[side] = a.group(input, slices.Concat(read, allInputsOf(split.final)), split.partial); inputs[side] != nil {
			return split.finish(op.Keys, node.WithInputs(inputs...))
		}
	}
	return nil
}

// skipsPadding reports whether a call that can be split ignores the rows in which its argument's side is all NULL.
func skipsPadding(call expr.AggregateCall) bool {
	if len(call.Args) != 1 {
		return false
	}
	arg := call.Args[0]
	for arg.Op == expr.OpCast {
		arg = arg.Args[0]
	}
	return arg.Op == expr.OpColumn
}

// group aggregates input by those of its columns that are still to be read.
func (a earlyAggregator) group(input *logical.Node, read []*expr.Expr, calls []expr.AggregateCall) *logical.Node {
	keys := at(input.Columns, placesOf(input.Columns, columnSet{}.with(read...)))
	if len(keys) == 0 || slices.ContainsFunc(expr.Types(keys), hasUnlikeEquals) {
		return nil
	}
	grouped := logical.New(&logical.Aggregate{Keys: slicefn.Map(keys, expr.Column.Pass), Calls: calls}, input)
	if a.estimator.Of(input).Rows > leastReduction*a.estimator.Of(grouped).Rows { // strictly, so that it ends at no rows
		return grouped
	}
	return nil
}

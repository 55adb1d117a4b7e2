package physical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var joinKinds = [...]join.Kind{
	logical.InnerJoin: join.Inner, logical.LeftJoin: join.Left, logical.RightJoin: join.Left, logical.FullJoin: join.Full,
	logical.SemiJoin: join.Semi, logical.AntiJoin: join.Anti, logical.MarkJoin: join.Mark, logical.SingleJoin: join.Single,
}

func (p *planner) join(n *logical.Node, op *logical.Join, w wanted) *Node {
	left, right := n.Inputs[0], n.Inputs[1]
	if op.Kind == logical.RightJoin {
		left, right = right, left
	}
	result := &join.Join{Kind: joinKinds[op.Kind], Mark: op.Mark.ID, Test: op.Test}
	conditions := op.Conditions
	if op.Test != nil && len(conditions) == 0 {
		if key, ok := keyOf(op.Test, left, right); ok && !key.NullsEqual {
			conditions, result.Test, result.NullAware = []*expr.Expr{op.Test}, nil, true
		}
	}
	probe, build := left, right
	if result.BuildLeft = !result.NullAware && p.buildCost(left) < p.buildCost(right); result.BuildLeft {
		probe, build = right, left
	}

	read := w.and(n.Exprs()...)
	probeStages, buildStages := p.newStages(p.plan(probe, read)), p.newStages(p.plan(build, read))
	for _, condition := range conditions {
		key, ok := keyOf(condition, probe, build)
		if !ok {
			result.Residual = append(result.Residual, condition)
			continue
		}
		key.Probe, key.Build = probeStages.hoist(key.Probe), buildStages.hoist(key.Build)
		if result.FiltersProbe() && !key.NullsEqual {
			key.Hint = p.addHint(key.Probe, probeStages.input, route{fromJoin: true, buildRows: p.estimator.Of(build).Rows})
		}
		result.Keys = append(result.Keys, key)
	}
	return node(result, w.among(n.Columns), probeStages.input, buildStages.input)
}

// buildCost is about the memory that a hash table of n takes, which is also a fair guide to the time.
func (p *planner) buildCost(n *logical.Node) float64 {
	const overheadPerRow = 32
	size := p.estimator.Of(n)
	return size.Bytes + overheadPerRow*size.Rows
}

// keyOf returns the key that a condition is, if it equates something of one side with something of the other.
func keyOf(condition *expr.Expr, probe, build *logical.Node) (join.Key, bool) {
	nullsEqual := condition.Comparison == types.NotDistinct
	if condition.Op != expr.OpCompare || condition.Comparison != types.Eq && !nullsEqual || condition.Volatile() {
		return join.Key{}, false
	}
	a, b := condition.Args[0], condition.Args[1]
	if !readsOnly(a, probe) || !readsOnly(b, build) {
		a, b = b, a
	}
	return join.Key{Probe: a, Build: b, NullsEqual: nullsEqual}, readsOnly(a, probe) && readsOnly(b, build)
}

func readsOnly(e *expr.Expr, n *logical.Node) bool {
	return !slices.ContainsFunc(expr.Columns(e), func(c expr.Column) bool { return expr.IndexOf(n.Columns, c.ID) < 0 })
}

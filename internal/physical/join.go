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
	if op.Test != nil && len(op.Conditions) == 0 {
		if key, ok := keyOf(op.Test, left, right); ok && key.Comparison != types.NotDistinct {
			result.Keys, result.Test, result.NullAware = []join.Key{key}, nil, true
			return p.joinInputs(n, result, left, right, w)
		}
	}
	result.Keys, result.Residual = p.chooseKeys(op.Conditions, left, right)
	// A search can stop at a left row's first match only if the left is what streams.
	testsEveryPair := len(result.Keys) == 0 && p.estimator.Of(left).Rows > searchWorth
	searchesForOne := !result.GivesPairs() && (testsEveryPair || slices.ContainsFunc(result.Keys, isInequality))
	if result.BuildLeft = !searchesForOne && p.buildCost(left)*p.probeCost(right, n) < p.buildCost(right)*p.probeCost(left, n); result.BuildLeft {
		left, right = right, left
		result.Keys, result.Residual = p.chooseKeys(op.Conditions, left, right)
	}
	return p.joinInputs(n, result, left, right, w)
}

func (p *planner) asOfJoin(n *logical.Node, op *logical.AsOfJoin, w wanted) *Node {
	result := &join.Join{Nearest: true}
	if op.Outer {
		result.Kind = join.Left
	}
	for _, condition := range append(slices.Clip(op.Keys), op.Nearest) {
		result.Keys = append(result.Keys, join.Key{Probe: condition.Args[0], Build: condition.Args[1], Comparison: condition.Comparison})
	}
	return p.joinInputs(n, result, n.Inputs[0], n.Inputs[1], w)
}

// joinInputs plans the two sides of a join whose keys have been chosen.
func (p *planner) joinInputs(n *logical.Node, op *join.Join, probe, build *logical.Node, w wanted) *Node {
	read := w.and(n.Exprs()...)
	probeStages, buildStages := p.newStages(p.plan(probe, read)), p.newStages(p.plan(build, read))
	for i := range op.Keys {
		key := &op.Keys[i]
		key.Probe, key.Build = probeStages.hoist(key.Probe), buildStages.hoist(key.Build)
		if op.FiltersProbe() && key.Comparison == types.Eq {
			key.Hint = p.addHint(key.Probe, probeStages.input, route{fromJoin: true, buildRows: p.estimator.Of(build).Rows})
		}
	}
	return node(op, w.among(n.Columns), probeStages.input, buildStages.input)
}

// buildCost is about the memory that a hash table of n takes, which is also a fair guide to the time.
func (p *planner) buildCost(n *logical.Node) float64 {
	const overheadPerRow = 32
	size := p.estimator.Of(n)
	return size.Bytes + overheadPerRow*size.Rows
}

// probeCost is by how much a join's cost grows for having n as its probe side: a table of one split leaves all that
// follows to one thread.
func (p *planner) probeCost(n, join *logical.Node) float64 {
	const serial, leastRows = 2, 1 << 15
	if scan, ok := n.Op.(*logical.Scan); ok && p.estimator.Of(join).Rows >= leastRows {
		if splits, _ := p.estimator.Splits(scan); len(splits) == 1 {
			return serial
		}
	}
	return 1
}

// Testing searchWorth pairs costs about as much as one search in an ordered index.
const searchWorth = 100

// chooseKeys makes every equality a key, and up to two inequalities if the equalities leave many pairs to test.
func (p *planner) chooseKeys(conditions []*expr.Expr, probe, build *logical.Node) ([]join.Key, []*expr.Expr) {
	var keys []join.Key
	var residual []*expr.Expr
	pairsPerRow := p.estimator.Of(build).Rows
	for _, condition := range conditions {
		if key, ok := keyOf(condition, probe, build); ok && key.IsEquality() {
			keys, pairsPerRow = append(keys, key), pairsPerRow/max(1, p.estimator.Column(build, key.Build).Distinct)
		} else {
			residual = append(residual, condition)
		}
	}
	// A key is evaluated for every row, so one that can fail must not overtake a condition that may guard it.
	var rest []*expr.Expr
	room := len(keys) + 2
	for _, condition := range residual {
		if key, ok := keyOf(condition, probe, build); ok && pairsPerRow > searchWorth && len(keys) < room && (len(rest) == 0 || !condition.CanFail()) {
			keys = append(keys, key)
		} else {
			rest = append(rest, condition)
		}
	}
	return keys, rest
}

func isInequality(key join.Key) bool { return !key.IsEquality() }

// keyOf returns the key that a condition is, if it compares something of one side with something of the other.
func keyOf(condition *expr.Expr, probe, build *logical.Node) (join.Key, bool) {
	c := condition.Comparison
	if condition.Op != expr.OpCompare || c == types.Ne || c == types.Distinct || condition.Volatile() {
		return join.Key{}, false
	}
	a, b := condition.Args[0], condition.Args[1]
	if !readsOnly(a, probe) || !readsOnly(b, build) {
		a, b, c = b, a, c.Flip()
	}
	return join.Key{Probe: a, Build: b, Comparison: c}, readsOnly(a, probe) && readsOnly(b, build)
}

func readsOnly(e *expr.Expr, n *logical.Node) bool {
	return !slices.ContainsFunc(expr.Columns(e), func(c expr.Column) bool { return expr.IndexOf(n.Columns, c.ID) < 0 })
}

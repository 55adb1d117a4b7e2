package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// deferCalls splits a projection with costly calls around a node that drops rows, so that what the node
// does not read is computed only for the rows that it keeps.
func deferCalls(_ *logical.Env, node *logical.Node) *logical.Node {
	if !dropsRows(node) || !computesCostly(node.Inputs[0]) {
		return node
	}
	input := node.Inputs[0]
	items := input.Op.(*logical.Project).Items
	read := columnSet{}.with(node.Exprs()...)
	early, late := slicefn.Partition(items, func(item expr.Named) bool { return read.has(item.Column.ID) || item.Expr.Op == expr.OpColumn })
	if len(late) == 0 {
		return node
	}
	computed := setOf(expr.ColumnsOf(early))
	for _, c := range expr.Columns(slicefn.Map(late, func(item expr.Named) *expr.Expr { return item.Expr })...) {
		if !computed.has(c.ID) {
			early = append(early, c.Pass())
		}
	}
	inputs := slices.Clone(node.Inputs)
	inputs[0] = project(input.Inputs[0], early)
	return project(node.WithInputs(inputs...), slicefn.Map(items, func(item expr.Named) expr.Named {
		if computed.has(item.Column.ID) {
			return item.Column.Pass()
		}
		return item
	}))
}

// dropsRows reports whether node gives some of the rows of its first input, and nothing else.
func dropsRows(node *logical.Node) bool {
	switch node.Op.(type) {
	case *logical.Filter, *logical.TopN:
		return true
	}
	return asJoin(node, logical.SemiJoin, logical.AntiJoin) != nil
}

// computesCostly reports whether node is a run of projections, of which one has a costly call.
func computesCostly(node *logical.Node) bool {
	op, ok := node.Op.(*logical.Project)
	return ok && (slices.ContainsFunc(op.Items, func(item expr.Named) bool { return isCostly(item.Expr) }) || computesCostly(node.Inputs[0]))
}

package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// markToSemi turns a mark join into a semi join when a filter requires its mark, and into an anti join
// when a filter requires its negation. NOT IN qualifies only if its test is never NULL.
func markToSemi(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Filter)
	if !ok {
		return node
	}
	input := node.Inputs[0]
	mark := asJoin(input, logical.MarkJoin)
	if mark == nil {
		return node
	}
	kind, at := logical.SemiJoin, slices.IndexFunc(op.Conditions, mark.Mark.Ref().Equal)
	if at < 0 {
		kind, at = logical.AntiJoin, slices.IndexFunc(op.Conditions, expr.Not(mark.Mark.Ref()).Equal)
	}
	if at < 0 || kind == logical.AntiJoin && mark.Test != nil && !neverNull(env, mark.Test, input.Inputs...) {
		return node
	}
	conditions := mark.Conditions
	if mark.Test != nil {
		conditions = slices.Concat(conditions, mark.Test.Operands(expr.OpAnd))
	}
	joined := join(kind, conditions, input.Inputs...)
	items := append(slicefn.Map(joined.Columns, expr.Column.Pass), expr.Named{Column: mark.Mark, Expr: expr.Bool(kind == logical.SemiJoin)})
	return filter(project(joined, items), slices.Concat(op.Conditions[:at], op.Conditions[at+1:])...)
}

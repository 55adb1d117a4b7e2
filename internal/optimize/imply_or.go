package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// implyFromOr filters the inputs of a join by what an OR across them implies for each:
// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) needs a.x to be 1 or 3.
func implyFromOr(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Join)
	if !ok {
		return node
	}
	ors := where(op.Conditions, func(c *expr.Expr) bool { return c.Op == expr.OpOr })
	return filterSides(env, node, func(side int) (implied []*expr.Expr) {
		for _, or := range ors {
			if c := impliedFor(or, setOf(node.Inputs[side].Columns)); c != nil {
				implied = append(implied, c)
			}
		}
		return implied
	})
}

// impliedFor returns a condition on the given columns that holds whenever e does, or nil if it finds none.
func impliedFor(e *expr.Expr, columns columnSet) *expr.Expr {
	if columns.covers(e) && isHarmless(e) {
		return e
	}
	if e.Op != expr.OpAnd && e.Op != expr.OpOr {
		return nil
	}
	parts := where(slicefn.Map(e.Args, func(arg *expr.Expr) *expr.Expr { return impliedFor(arg, columns) }),
		func(part *expr.Expr) bool { return part != nil })
	switch {
	case e.Op == expr.OpAnd && len(parts) > 0:
		return expr.And(parts...)
	case len(parts) == len(e.Args):
		return expr.Or(parts...)
	}
	return nil
}

// filterSides filters each input of a join, if its unmatched rows do not matter, by conditions that
// every row with a match meets.
func filterSides(env *logical.Env, node *logical.Node, conditions func(side int) []*expr.Expr) *logical.Node {
	inputs := slices.Clone(node.Inputs)
	for side, input := range inputs {
		if ignoresUnmatched(node.Op.(*logical.Join).Kind, side) {
			inputs[side] = pushNew(env, input, conditions(side))
		}
	}
	return node.WithInputs(inputs...)
}

package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// guard says for which rows an operand of CASE, COALESCE, AND or OR is evaluated. A subquery there becomes a
// join beneath the whole expression, and the guard keeps that join from failing on the other rows.
// The nil guard lets every row through.
type guard struct {
	outer  *guard
	op     expr.Op
	before []*expr.Expr // the operands before this one, already supplied
}

// within returns the guard of the operand of e that follows those given.
func (g *guard) within(e *expr.Expr, before []*expr.Expr) *guard {
	if len(before) == 0 || e.Op != expr.OpCase && e.Op != expr.OpCoalesce && e.Op != expr.OpAnd && e.Op != expr.OpOr {
		return g
	}
	return &guard{g, e.Op, before}
}

// exits returns the conditions, to be tested in order, under which a row does not pass. SQL promises no
// order for AND and OR, so they add none.
func (g *guard) exits() []*expr.Expr {
	if g == nil {
		return nil
	}
	exits := g.outer.exits()
	for i, operand := range g.before {
		switch {
		case g.op == expr.OpCoalesce:
			exits = append(exits, expr.Not(expr.IsNull(operand)))
		case g.op != expr.OpCase || i%2 == 1:
		case i == len(g.before)-1: // the guarded operand is this condition's result
			exits = append(exits, expr.Compare(types.Distinct, operand, expr.Bool(true)))
		default:
			exits = append(exits, operand)
		}
	}
	return exits
}

// reached adds a column that is TRUE for the rows that pass the guard. It returns nil if all do, or if
// finding out would run a second time what must run once.
func (p *stack) reached(g *guard) *expr.Expr {
	var branches []*expr.Expr
	for _, exit := range g.exits() {
		branches = append(branches, exit, expr.Bool(false))
	}
	passes := expr.Case(append(branches, expr.Bool(true))...)
	if branches == nil || !passes.Repeatable() {
		return nil
	}
	var column expr.Column
	p.node, column = p.extend(p.node, "reached", p.share(unbound.Pos{}, passes, always))
	return column.Ref()
}

// delicate reports whether e must not see rows that the query keeps from it.
func delicate(e *expr.Expr) bool { return e.CanFail() || !e.Repeatable() }

// delicatePlan reports whether anything in a plan is delicate.
func delicatePlan(node *logical.Node) bool {
	join, ok := node.Op.(*logical.Join)
	return ok && join.Kind == logical.SingleJoin || slices.ContainsFunc(node.Exprs(), delicate) || slices.ContainsFunc(node.Inputs, delicatePlan)
}

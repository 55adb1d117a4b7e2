package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

// simplifyOuterJoins gives each join the simplest kind that has the same effect, since inner joins can
// be reordered and filtered most freely. It leaves no right join.
func simplifyOuterJoins(_ *logical.Env, node *logical.Node) *logical.Node {
	switch op := node.Op.(type) {
	case *logical.Filter:
		return node.WithInputs(dropPadding(node.Inputs[0], op.Conditions))
	case *logical.Join:
		left, right := node.Inputs[0], node.Inputs[1]
		switch {
		case op.Kind == logical.RightJoin:
			return join(logical.LeftJoin, op.Conditions, right, left)
		case (op.Kind == logical.SingleJoin || op.Kind == logical.LeftJoin) && len(op.Conditions) == 0 && hasOneRow(right):
			return join(logical.InnerJoin, nil, left, right)
		case op.Kind == logical.SingleJoin && len(op.Conditions) == 0 && !hasOneRow(left) && !matchesOnce(nil, right):
			// The subquery's one value is a table of its own, to be joined wherever it filters most.
			return join(logical.InnerJoin, nil, left, node.WithInputs(oneRow(), right))
		case op.Kind == logical.SingleJoin && matchesOnce(op.Conditions, right):
			return join(logical.LeftJoin, op.Conditions, left, right)
		}
		inputs := slices.Clone(node.Inputs)
		for side, input := range inputs {
			if ignoresUnmatched(op.Kind, side) {
				inputs[side] = dropPadding(input, op.Conditions)
			}
		}
		return node.WithInputs(inputs...)
	}
	return node
}

// dropPadding stops the outer joins at the top of node from giving padded rows that the conditions,
// which apply to node's output, would reject.
func dropPadding(node *logical.Node, conditions []*expr.Expr) *logical.Node {
	switch op := node.Op.(type) {
	case *logical.Filter:
		return node.WithInputs(dropPadding(node.Inputs[0], conditions))
	case *logical.Join:
		stillPads := func(side int) bool {
			return pads(op.Kind, side) && !rejectsNulls(expr.And(conditions...), setOf(node.Inputs[side].Columns))
		}
		kind := op.Kind
		if kind == logical.LeftJoin || kind == logical.RightJoin || kind == logical.FullJoin {
			kind = outerKind(stillPads(0), stillPads(1))
		}
		inputs := slices.Clone(node.Inputs)
		for side, input := range inputs {
			// Dropping a padded row from an input must not leave a row of the other side without its match.
			if !pads(kind, side) && (side == 0 || kind == logical.InnerJoin || kind == logical.RightJoin) {
				inputs[side] = dropPadding(input, conditions)
			}
		}
		if kind != op.Kind {
			return join(kind, op.Conditions, inputs...)
		}
		return node.WithInputs(inputs...)
	}
	return node
}

func outerKind(padsLeft, padsRight bool) logical.JoinKind {
	switch {
	case padsLeft && padsRight:
		return logical.FullJoin
	case padsLeft:
		return logical.RightJoin
	case padsRight:
		return logical.LeftJoin
	}
	return logical.InnerJoin
}

// leftToAnti turns a left join into an anti join when a filter keeps only its padded rows, by requiring
// NULL of a column that is not NULL in any match.
func leftToAnti(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Filter)
	if !ok || asJoin(node.Inputs[0], logical.LeftJoin) == nil {
		return node
	}
	input := node.Inputs[0]
	conditions, right := input.Exprs(), input.Inputs[1]
	if !slices.ContainsFunc(op.Conditions, func(c *expr.Expr) bool {
		if c.Op != expr.OpIsNull || c.Args[0].Op != expr.OpColumn || !setOf(right.Columns).covers(c) {
			return false
		}
		return rejectsNulls(expr.And(conditions...), columnSet{}.with(c)) || neverNull(env, c.Args[0], right)
	}) {
		return node
	}
	return node.WithInputs(unmatched(input, join(logical.AntiJoin, conditions, input.Inputs...)))
}

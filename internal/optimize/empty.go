package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// propagateEmpty replaces what can give no rows by an empty table, and simplifies what reads one.
func propagateEmpty(_ *logical.Env, node *logical.Node) *logical.Node {
	if givesNothing(node) {
		return logical.New(&logical.Values{Columns: node.Columns})
	}
	if !slices.ContainsFunc(node.Inputs, isEmpty) {
		return node
	}
	_, inputs := slicefn.Partition(node.Inputs, isEmpty)
	switch op := node.Op.(type) {
	case *logical.Union:
		if len(inputs) > 1 {
			return node.WithInputs(inputs...)
		}
		return project(inputs[0], renames(op.Columns, inputs[0].Columns))
	case *logical.Join:
		return unmatched(node, inputs[0])
	}
	return node
}

func isEmpty(node *logical.Node) bool {
	values, ok := node.Op.(*logical.Values)
	return ok && len(values.Rows) == 0
}

func givesNothing(node *logical.Node) bool {
	neverTrue := func(c *expr.Expr) bool { return isLiteral(c) && !c.Value.Bool() }
	switch op := node.Op.(type) {
	case *logical.Values, *logical.Shared, *logical.Write:
		return false
	case *logical.Scan:
		return slices.ContainsFunc(op.Filters, neverTrue)
	case *logical.Filter:
		return slices.ContainsFunc(op.Conditions, neverTrue) || isEmpty(node.Inputs[0])
	case *logical.Limit:
		return op.Count == 0 || isEmpty(node.Inputs[0])
	case *logical.Aggregate:
		return len(op.Keys) > 0 && isEmpty(node.Inputs[0])
	case *logical.AsOfJoin:
		return isEmpty(node.Inputs[0]) || !op.Outer && isEmpty(node.Inputs[1])
	case *logical.With:
		return isEmpty(node.Inputs[1])
	case *logical.Join:
		left, right := isEmpty(node.Inputs[0]), isEmpty(node.Inputs[1])
		return left && (right || ignoresUnmatched(op.Kind, 1)) || right && ignoresUnmatched(op.Kind, 0)
	}
	return all(node.Inputs, isEmpty)
}

// unmatched returns what a join gives for rows of one of its inputs that have no match.
func unmatched(node, input *logical.Node) *logical.Node {
	given := setOf(input.Columns)
	return project(input, slicefn.Map(node.Columns, func(c expr.Column) expr.Named {
		switch {
		case given.has(c.ID):
			return c.Pass()
		case asJoin(node, logical.MarkJoin) != nil:
			return expr.Named{Column: c, Expr: expr.Bool(false)}
		}
		return expr.Named{Column: c, Expr: null(c.Type)}
	}))
}

// renames returns the items that give each of from as the column in the same place of to.
func renames(to, from []expr.Column) []expr.Named {
	items := make([]expr.Named, len(to))
	for i := range to {
		items[i] = expr.Named{Column: to[i], Expr: from[i].Ref()}
	}
	return items
}

package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// maxGrowth bounds how many nodes conditions may have in all once a projection's expressions are written into
// them. Without a bound, a chain of projections such as x + x doubles one at every step, and a chain of filters
// and projections carries all its conditions through each.
const maxGrowth = 256

// pushFilters moves a node's conditions one step towards the scans. Walking down, the driver meets them again.
func pushFilters(env *logical.Env, node *logical.Node) *logical.Node {
	switch op := node.Op.(type) {
	case *logical.Filter:
		moved, kept := pushInto(env, node.Inputs[0], op.Conditions)
		if len(kept) == len(op.Conditions) {
			return node
		}
		if len(kept) == 0 {
			return pushFilters(env, moved)
		}
		return filter(moved, kept...)
	case *logical.Join:
		return pushJoinConditions(node, op)
	}
	return node
}

// pushNew filters input by conditions, simplified and as far down as they go.
func pushNew(env *logical.Env, input *logical.Node, conditions []*expr.Expr) *logical.Node {
	if len(conditions) == 0 {
		return input
	}
	return topDown(env, simplifyExpressions(env, filter(input, conditions...)), pushFilters)
}

// movable splits conditions into those that may move ahead of the rest and those that may not. A costly
// one stays, and one that can fail stays behind any that stays, since that one may be its guard.
func movable(conditions []*expr.Expr, fits func(*expr.Expr) bool) (moved, kept []*expr.Expr) {
	for _, c := range conditions {
		if c.Repeatable() && fits(c) && (len(kept) == 0 || !c.CanFail()) {
			moved = append(moved, c)
		} else {
			kept = append(kept, c)
		}
	}
	return moved, kept
}

func anywhere(*expr.Expr) bool { return true }

// pushInto returns node with as many of the conditions as it can take, and the rest.
func pushInto(env *logical.Env, node *logical.Node, conditions []*expr.Expr) (*logical.Node, []*expr.Expr) {
	switch op := node.Op.(type) {
	case *logical.Filter:
		return filter(node.Inputs[0], slices.Concat(op.Conditions, conditions)...), nil
	case *logical.Scan:
		if op.Limit == logical.NoLimit {
			moved, kept := movable(conditions, anywhere)
			return withFilters(op, withoutRepeats(slices.Concat(op.Filters, moved))), kept
		}
	case *logical.Project:
		return pushThroughItems(env, node, op.Items, conditions)
	case *logical.Aggregate:
		if len(op.Keys) > 0 {
			return pushThroughItems(env, node, op.Keys, conditions)
		}
	case *logical.Join:
		return pushIntoJoin(node, op, conditions)
	case *logical.AsOfJoin:
		return pushIntoAsOf(node, op, conditions)
	case *logical.Window:
		moved, kept := movable(conditions, func(c *expr.Expr) bool { return followsFrom(c, op.Partition) })
		return node.WithInputs(filter(node.Inputs[0], moved...)), kept
	case *logical.Expand:
		return pushThroughItems(env, node, commonItems(op), conditions)
	case *logical.Sort, *logical.Repartition, *logical.Batches:
		return pushToInput(node, 0, conditions, true)
	case *logical.With:
		return pushToInput(node, 1, conditions, true)
	case *logical.RowWise:
		_, givesEveryRow := op.Op.Fanout()
		return pushToInput(node, 0, conditions, givesEveryRow)
	case *logical.Union:
		moved, kept := movable(conditions, anywhere)
		return node.MapInputs(func(input *logical.Node) *logical.Node {
			renamed := map[expr.ColumnID]*expr.Expr{}
			for i, c := range op.Columns {
				renamed[c.ID] = input.Columns[i].Ref()
			}
			return filter(input, substituteAll(moved, renamed)...)
		}), kept
	}
	return node, conditions
}

// pushToInput moves the conditions that read only one input's columns onto that input. Unless the node
// gives every row of that input, those that can fail stay.
func pushToInput(node *logical.Node, i int, conditions []*expr.Expr, givesEveryRow bool) (*logical.Node, []*expr.Expr) {
	given := setOf(node.Inputs[i].Columns)
	moved, kept := movable(conditions, func(c *expr.Expr) bool { return given.covers(c) && (givesEveryRow || !c.CanFail()) })
	inputs := slices.Clone(node.Inputs)
	inputs[i] = filter(inputs[i], moved...)
	return node.WithInputs(inputs...), kept
}

// pushThroughItems moves conditions beneath the node that computes items, in terms of its input.
func pushThroughItems(env *logical.Env, node *logical.Node, items []expr.Named, conditions []*expr.Expr) (*logical.Node, []*expr.Expr) {
	defined, total := expr.Definitions(items), 0
	moved, kept := movable(conditions, func(c *expr.Expr) bool {
		growth := 0
		fits := !c.Any(func(e *expr.Expr) bool {
			if e.Op != expr.OpColumn {
				return false
			}
			definition := defined[e.Column]
			if definition == nil || isCostly(definition) {
				return true
			}
			growth += size(definition) - 1
			return growth > 0 && size(c)+growth > maxGrowth
		})
		if fits && growth > 0 {
			total += size(c) + growth
			return total <= maxGrowth
		}
		return fits
	})
	if len(moved) == 0 {
		return node, kept
	}
	return node.WithInputs(simplifyExpressions(env, filter(node.Inputs[0], substituteAll(moved, defined)...))), kept
}

// followsFrom reports whether e is the same for all rows whose keys are equal.
func followsFrom(e *expr.Expr, keys []*expr.Expr) bool {
	if slices.ContainsFunc(keys, e.Equal) {
		return !hasUnlikeEquals(e.Type)
	}
	return e.Op != expr.OpColumn && all(e.Args, func(arg *expr.Expr) bool { return followsFrom(arg, keys) })
}

// commonItems returns the columns of an expansion that are the same in every projection.
func commonItems(op *logical.Expand) (items []expr.Named) {
	for i, column := range op.Columns {
		first := op.Projections[0][i]
		if all(op.Projections, func(exprs []*expr.Expr) bool { return exprs[i].Equal(first) }) {
			items = append(items, expr.Named{Column: column, Expr: first})
		}
	}
	return items
}

// pushIntoAsOf filters the right input only by its keys, since to drop some rows of a key would make others the nearest.
func pushIntoAsOf(node *logical.Node, op *logical.AsOfJoin, conditions []*expr.Expr) (*logical.Node, []*expr.Expr) {
	node, conditions = pushToInput(node, 0, conditions, op.Outer)
	keys := slicefn.Map(op.Keys, func(key *expr.Expr) *expr.Expr { return key.Args[1] })
	moved, kept := movable(conditions, func(c *expr.Expr) bool { return !op.Outer && !c.CanFail() && followsFrom(c, keys) })
	return node.WithInputs(node.Inputs[0], filter(node.Inputs[1], moved...)), kept
}

func size(e *expr.Expr) int {
	n := 1
	for _, arg := range e.Args {
		n += size(arg)
	}
	return n
}

func pushIntoJoin(node *logical.Node, op *logical.Join, conditions []*expr.Expr) (*logical.Node, []*expr.Expr) {
	switch op.Kind {
	case logical.InnerJoin:
		moved, kept := movable(conditions, anywhere)
		// As the only key, an expensive call runs once for each row. Above the join, it would for each pair.
		if len(kept) > 0 && !kept[0].Volatile() && isKey(kept[0], node) &&
			!slices.ContainsFunc(slices.Concat(op.Conditions, moved), func(c *expr.Expr) bool { return isKey(c, node) }) {
			moved, kept = append(moved, kept[0]), kept[1:]
		}
		return withConditions(op, slices.Concat(op.Conditions, moved), node.Inputs...), kept
	case logical.RightJoin:
		return pushToInput(node, 1, conditions, true)
	case logical.FullJoin:
		return node, conditions
	}
	return pushToInput(node, 0, conditions, op.Kind != logical.SemiJoin && op.Kind != logical.AntiJoin)
}

// isKey reports whether c equates something from each input of a join.
func isKey(c *expr.Expr, node *logical.Node) bool {
	if !isEquality(c) {
		return false
	}
	left, right := setOf(node.Inputs[0].Columns), setOf(node.Inputs[1].Columns)
	a, b := c.Args[0], c.Args[1]
	if right.feeds(a) {
		a, b = b, a
	}
	return left.feeds(a) && left.covers(a) && right.feeds(b) && right.covers(b)
}

// pushJoinConditions turns the conditions of a join that read only one side into filters on that side.
// Only in an inner join may one that can fail overtake others.
func pushJoinConditions(node *logical.Node, op *logical.Join) *logical.Node {
	conditions, inputs := op.Conditions, slices.Clone(node.Inputs)
	for side, input := range node.Inputs {
		if !ignoresUnmatched(op.Kind, side) {
			continue
		}
		given, guarded := setOf(input.Columns), false
		var moved []*expr.Expr
		moved, conditions = slicefn.Partition(conditions, func(c *expr.Expr) bool {
			moves := c.Repeatable() && given.covers(c) && (!guarded || !c.CanFail())
			guarded = guarded || isCostly(c) || !moves && op.Kind != logical.InnerJoin
			return moves
		})
		inputs[side] = filter(input, moved...)
	}
	if len(conditions) == len(op.Conditions) {
		return node
	}
	return withConditions(op, conditions, inputs...)
}

func withConditions(op *logical.Join, conditions []*expr.Expr, inputs ...*logical.Node) *logical.Node {
	changed := *op
	changed.Conditions = conditions
	return logical.New(&changed, inputs...)
}

func withFilters(op *logical.Scan, filters []*expr.Expr) *logical.Node {
	changed := *op
	changed.Filters = filters
	return logical.New(&changed)
}

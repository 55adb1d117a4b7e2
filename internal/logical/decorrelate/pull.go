package decorrelate

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// pull splits node into a plan that reads no outer column and conditions, such that filtering the one by
// the others gives node's rows. It fails if node has no such form.
//
// What lay above the conditions then sees rows that no outer row asks for. So it must not be able to fail on
// them, nor be expensive.
func (d *dependence) pull(node *logical.Node) (_ *logical.Node, conditions []*expr.Expr, ok bool) {
	if !d.correlated[node] {
		return node, nil, true
	}
	switch op := node.Op.(type) {
	case *logical.Join:
		return d.pullJoin(op, node)
	case *logical.With:
		body, conditions, ok := d.pull(node.Inputs[1])
		if !ok || d.withs[op.ID] {
			return nil, nil, false
		}
		return logical.New(op, node.Inputs[0], body), conditions, true
	case *logical.Filter, *logical.Sort, *logical.Project, *logical.Aggregate, *logical.RowWise:
		if input, conditions, ok := d.pull(node.Inputs[0]); ok {
			return d.pullThrough(node, input, conditions)
		}
	}
	return nil, nil, false
}

// pullThrough lifts the conditions pulled from a node's only input above that node.
func (d *dependence) pullThrough(node, input *logical.Node, conditions []*expr.Expr) (*logical.Node, []*expr.Expr, bool) {
	if op, ok := node.Op.(*logical.Filter); ok {
		local, conditions, ok := d.split(op.Conditions, conditions)
		if len(local) > 0 {
			input = logical.New(&logical.Filter{Conditions: local}, input)
		}
		return input, conditions, ok
	}
	if slices.ContainsFunc(node.Exprs(), d.pinned) {
		return nil, nil, false
	}
	switch op := node.Op.(type) {
	case *logical.Project:
		needed := among(expr.Columns(conditions...), input.Columns)
		return logical.New(&logical.Project{Items: passing(op.Items, needed)}, input), conditions, true
	case *logical.Aggregate:
		if len(op.Keys) == 0 { // it gives a row even when the conditions leave none
			return nil, nil, false
		}
		return d.pullGroups(op, input, conditions)
	}
	return logical.New(node.Op, input), conditions, true
}

// pinned reports whether e may see only the rows that the subquery gives it for some outer row.
func (d *dependence) pinned(e *expr.Expr) bool {
	return d.readsOuter(e) || e.CanFail() || !e.Repeatable()
}

// split adds to pulled the conditions that must go up with them, and returns those that can stay.
func (d *dependence) split(conditions, pulled []*expr.Expr) (local, _ []*expr.Expr, ok bool) {
	for _, condition := range conditions {
		switch {
		case !d.readsOuter(condition) && (len(pulled) == 0 || !d.pinned(condition)):
			local = append(local, condition)
		case condition.Repeatable():
			pulled = append(pulled, condition)
		default:
			return nil, nil, false
		}
	}
	return local, pulled, true
}

func (d *dependence) pullJoin(join *logical.Join, node *logical.Node) (*logical.Node, []*expr.Expr, bool) {
	left, fromLeft, leftOK := d.pull(node.Inputs[0])
	right, fromRight, rightOK := d.pull(node.Inputs[1])
	if !leftOK || !rightOK {
		return nil, nil, false
	}
	conditions := slices.Concat(fromLeft, fromRight)
	ok := false
	switch join.Kind {
	case logical.InnerJoin:
		join = &logical.Join{}
		join.Conditions, conditions, ok = d.split(node.Exprs(), conditions)
	case logical.LeftJoin, logical.SemiJoin, logical.AntiJoin, logical.MarkJoin:
		ok = len(fromRight) == 0 && !slices.ContainsFunc(node.Exprs(), d.pinned)
	}
	return logical.New(join, left, right), conditions, ok
}

// pullGroups lifts conditions above an aggregation. An equality with the outer row picks one value of its
// inner side, so grouping by that side as well keeps the groups of different outer rows apart.
func (d *dependence) pullGroups(op *logical.Aggregate, input *logical.Node, conditions []*expr.Expr) (*logical.Node, []*expr.Expr, bool) {
	keys := slices.Clip(op.Keys)
	var lifted []*expr.Expr
	for _, condition := range conditions {
		if !d.readsInner(condition) {
			lifted = append(lifted, condition)
			continue
		}
		inner, outer, ok := d.equality(condition)
		if !ok {
			return nil, nil, false
		}
		i := slices.IndexFunc(keys, func(key expr.Named) bool { return key.Expr.Equal(inner) })
		if i < 0 {
			key := expr.Named{Column: expr.Column{ID: inner.Column, Name: inner.Name, Type: inner.Type}, Expr: inner}
			if expr.IndexOf(input.Columns, inner.Column) < 0 {
				key.Column = d.env.NewColumn("key", inner.Type)
			}
			i, keys = len(keys), append(keys, key)
		}
		lifted = append(lifted, expr.Compare(condition.Comparison, outer, keys[i].Column.Ref()))
	}
	return logical.New(&logical.Aggregate{Keys: keys, Calls: op.Calls}, input), lifted, true
}

// equality returns the sides of a condition that equates something of the subquery's with something of the outer row's.
func (d *dependence) equality(condition *expr.Expr) (inner, outer *expr.Expr, ok bool) {
	if condition.Op != expr.OpCompare || condition.Comparison != types.Eq && condition.Comparison != types.NotDistinct {
		return nil, nil, false
	}
	inner, outer = condition.Args[0], condition.Args[1]
	if d.readsOuter(inner) {
		inner, outer = outer, inner
	}
	return inner, outer, !d.pinned(inner) && !d.readsInner(outer)
}

// joinTotals handles the commonest scalar subquery: an expression over aggregates of the rows that equal
// the outer row in something. They are computed for each value of that, and the expression after the join.
func (d *dependence) joinTotals(left, subquery *logical.Node) (*logical.Node, *expr.Expr, bool) {
	if !d.correlated[subquery] {
		return nil, nil, false
	}
	value := subquery.Columns[0].Ref()
	if project, ok := subquery.Op.(*logical.Project); ok {
		value, subquery = project.Items[0].Expr, subquery.Inputs[0]
	}
	if rows, ok := subquery.Op.(*logical.Values); ok && len(rows.Rows) == 1 && len(rows.Columns) == 0 {
		return left, value, value.Repeatable() // no FROM, and so nothing to join
	}
	op, ok := subquery.Op.(*logical.Aggregate)
	if !ok || len(op.Keys) > 0 || !value.Repeatable() || slices.ContainsFunc(subquery.Exprs(), d.pinned) {
		return nil, nil, false
	}
	input, conditions, ok := d.pull(subquery.Inputs[0])
	if !ok {
		return nil, nil, false
	}
	groups, conditions, ok := d.pullGroups(op, input, conditions)
	if !ok {
		return nil, nil, false
	}
	results := map[expr.ColumnID]*expr.Expr{}
	for _, call := range op.Calls {
		result, err := d.padded(call)
		if err != nil {
			return nil, nil, false // the general method reports it
		}
		results[call.Column.ID] = result
	}
	return logical.New(&logical.Join{Kind: logical.LeftJoin, Conditions: conditions}, left, groups), value.Substitute(results), true
}

// Package decorrelate joins a plan with a subquery that reads the plan's columns, so that the subquery
// runs once for all rows and not once for each.
//
// There are two ways. Most subqueries only compare an outer column with one of their own, and those
// conditions can be pulled up into the join. Any other subquery is evaluated for the domain: the distinct
// values of the outer columns that it reads. The domain is pushed down to where the subquery no longer
// depends on it, and the result is joined back on it. That is the method of Neumann and Kemper,
// "Unnesting Arbitrary Queries" (2015).
//
// Subqueries are handled from the inside out. Columns of blocks further out than the plan at hand count as
// constants, and are dealt with when their own block joins its subquery.
package decorrelate

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

// Join applies join to left and to right, which may read left's columns. The join is not a right or full
// one. The result has the columns that the join gives, and perhaps more.
func Join(env *logical.Env, join *logical.Join, left, right *logical.Node) (*logical.Node, error) {
	d := newDependence(env, left, right)
	if onlyMatches(join) {
		join, right = d.trim(join, right)
	}
	if pulled, conditions, ok := d.pull(right); ok {
		return logical.New(withConditions(join, conditions), left, pulled), nil
	}
	return d.joinOnDomain(join, left, right)
}

// Scalar joins left with a subquery of one column, and returns the expression for the subquery's value.
// That is needed only for the rows of left whose columns in wanted are TRUE.
func Scalar(env *logical.Env, left, subquery *logical.Node, wanted []*expr.Expr) (*logical.Node, *expr.Expr, error) {
	d := newDependence(env, left, subquery)
	if node, value, ok := d.joinTotals(left, subquery); ok {
		return node, value, nil
	}
	join := &logical.Join{Kind: logical.SingleJoin, Conditions: wanted}
	if atLeast, atMost := oneRow(subquery); atLeast && atMost && (len(wanted) == 0 || !d.correlated[subquery]) {
		join = &logical.Join{Kind: logical.InnerJoin}
	} else if atMost {
		join.Kind = logical.LeftJoin
	}
	node, err := Join(env, join, left, subquery)
	return node, subquery.Columns[0].Ref(), err
}

// Reads returns the columns that any expression in a plan reads.
func Reads(plan *logical.Node) []expr.Column {
	var exprs []*expr.Expr
	plan.Visit(func(node *logical.Node) { exprs = append(exprs, node.Exprs()...) })
	return expr.Columns(exprs...)
}

// dependence is how one subquery depends on the plan that it is joined with.
type dependence struct {
	env        *logical.Env
	outer      map[expr.ColumnID]bool // the plan's columns
	correlated map[*logical.Node]bool // the nodes whose rows depend on them
	withs      map[int]bool           // whether each With within the subquery computes such rows
}

func newDependence(env *logical.Env, left, right *logical.Node) *dependence {
	d := &dependence{env, map[expr.ColumnID]bool{}, map[*logical.Node]bool{}, map[int]bool{}}
	for _, c := range left.Columns {
		d.outer[c.ID] = true
	}
	d.mark(right)
	return d
}

func (d *dependence) mark(node *logical.Node) bool {
	correlated := slices.ContainsFunc(node.Exprs(), d.readsOuter)
	for i, input := range node.Inputs {
		correlated = d.mark(input) || correlated
		if with, ok := node.Op.(*logical.With); ok && i == 0 {
			d.withs[with.ID] = correlated
		}
	}
	if recursive, ok := node.Op.(*logical.Recursive); ok && correlated && !d.withs[recursive.ID] {
		d.withs[recursive.ID] = true // so the rows of the round before are correlated too
		d.mark(node.Inputs[1])
	}
	if shared, ok := node.Op.(*logical.Shared); ok {
		correlated = d.withs[shared.ID]
	}
	d.correlated[node] = correlated
	return correlated
}

func (d *dependence) readsOuter(e *expr.Expr) bool {
	return e.Any(func(e *expr.Expr) bool { return d.outer[e.Column] })
}

func (d *dependence) readsInner(e *expr.Expr) bool {
	return e.Any(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && !d.outer[e.Column] })
}

// trim drops from the top of a subquery what cannot change whether a row has a match in it.
func (d *dependence) trim(join *logical.Join, right *logical.Node) (*logical.Join, *logical.Node) {
	for projected := false; ; right = right.Inputs[0] {
		exists := onlyExists(join, right)
		var items []expr.Named
		switch op := right.Op.(type) {
		case *logical.Sort:
			continue
		case *logical.Limit:
			if exists && keepsFirstRow(right) {
				continue
			}
			if exists && op.Count != 0 && d.correlated[right] {
				return join, d.moreRowsThan(op.Offset, right.Inputs[0])
			}
		case *logical.Project:
			items = op.Items
		case *logical.Aggregate:
			if len(op.Calls) == 0 || exists {
				items = op.Keys
			}
		}
		switch {
		case len(items) == 0:
		case exists:
			continue
		case d.correlated[right] && !projected && !slices.ContainsFunc(right.Exprs(), unrepeatable):
			// Only once: substituting through layer after layer could double the conditions each time.
			join, projected = substitute(join, valuesOf(items)).(*logical.Join), true
			continue
		}
		if exists && !d.correlated[right] {
			right = logical.New(&logical.Limit{Count: 1}, right)
		}
		return join, right
	}
}

// onlyMatches reports whether a join gives none of its right side's columns, and ignores repeats there.
func onlyMatches(join *logical.Join) bool {
	return join.Kind == logical.SemiJoin || join.Kind == logical.AntiJoin || join.Kind == logical.MarkJoin
}

// onlyExists reports whether all that a join asks of its right side is whether it has a row.
func onlyExists(join *logical.Join, right *logical.Node) bool {
	return onlyMatches(join) && join.Test == nil && len(among(expr.Columns(join.Conditions...), right.Columns)) == 0
}

// keepsFirstRow reports whether node is a limit that gives a row if its input does.
func keepsFirstRow(node *logical.Node) bool {
	limit, ok := node.Op.(*logical.Limit)
	return ok && limit.Offset == 0 && limit.Count != 0
}

// oneRow reports whether a plan is sure to give at least, and at most, one row.
func oneRow(node *logical.Node) (atLeast, atMost bool) {
	switch op := node.Op.(type) {
	case *logical.Values:
		return len(op.Rows) >= 1, len(op.Rows) <= 1
	case *logical.Aggregate:
		return len(op.Keys) == 0, len(op.Keys) == 0
	case *logical.Project, *logical.Sort, *logical.With:
		return oneRow(node.Inputs[len(node.Inputs)-1])
	case *logical.Filter:
		_, atMost = oneRow(node.Inputs[0])
	case *logical.Limit:
		_, atMost = oneRow(node.Inputs[0])
		atMost = atMost || op.Count == 0 || op.Count == 1
	}
	return false, atMost
}

func unrepeatable(e *expr.Expr) bool { return !e.Repeatable() }

func withConditions(join *logical.Join, conditions []*expr.Expr) *logical.Join {
	extended := *join
	extended.Conditions = slices.Concat(conditions, join.Conditions)
	return &extended
}

func valuesOf(items []expr.Named) map[expr.ColumnID]*expr.Expr {
	values := make(map[expr.ColumnID]*expr.Expr, len(items))
	for _, item := range items {
		values[item.Column.ID] = item.Expr
	}
	return values
}

func substitute(op logical.Operator, values map[expr.ColumnID]*expr.Expr) logical.Operator {
	return op.MapExprs(func(e *expr.Expr) *expr.Expr { return e.Substitute(values) })
}

// among narrows columns, in place, to those that are also in given.
func among(columns, given []expr.Column) []expr.Column {
	return slices.DeleteFunc(columns, func(c expr.Column) bool { return expr.IndexOf(given, c.ID) < 0 })
}

// passing returns items, and after them an item for each of the columns that they do not pass through already.
func passing(items []expr.Named, columns []expr.Column) []expr.Named {
	present := valuesOf(items)
	items = slices.Clip(items)
	for _, c := range columns {
		if present[c.ID] == nil {
			items = append(items, c.Pass())
		}
	}
	return items
}

// padded returns a call's result after a left join with its groups. An outer row with no group has NULL
// there, where count, for one, must give 0.
func (d *dependence) padded(call expr.AggregateCall) (*expr.Expr, error) {
	empty, err := d.env.EmptyResult(call)
	if err != nil || empty.Null {
		return call.Column.Ref(), err
	}
	return expr.Coalesce(call.Column.Ref(), expr.Literal(empty)), nil
}

package decorrelate

import (
	"errors"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// errLimit is for what the domain cannot be pushed through: that takes numbering the rows of each outer value.
var errLimit = errors.New("over rows that depend on the outer query, the only limit supported is LIMIT 1, with any ORDER BY just before it")

func (m *domain) pushLimit(op *logical.Limit, input *logical.Node) tagged {
	_, atMostOne := oneRow(input)
	switch {
	case op.Count == 0:
		t := m.push(input)
		return tagged{logical.New(op, t.node), t.tags}
	case op.Offset == 0 && (op.Count == logical.NoLimit || atMostOne):
	case op.Offset == 0 && op.Count == 1:
		return m.pushFirst(input, input.Columns)
	default:
		m.err = errLimit
	}
	return m.push(input)
}

// pushFirst returns some columns of node's first row for every value of the domain. It keeps the rows that
// are best by each sort key in turn. SQL leaves ties open, and they go to the smallest values, so that
// the answer is the same every time.
func (m *domain) pushFirst(node *logical.Node, columns []expr.Column) tagged {
	var keys []expr.SortKey
	switch op := node.Op.(type) {
	case *logical.Project:
		input := node.Inputs[0]
		return m.over(op, m.pushFirst(input, among(expr.Columns(node.Exprs()...), input.Columns)))
	case *logical.Sort:
		keys, node = op.Keys, node.Inputs[0]
	default:
		node.Visit(func(below *logical.Node) {
			if _, sorts := below.Op.(*logical.Sort); sorts {
				m.err = errLimit
			}
		})
	}
	items := passing(nil, columns)
	var order []expr.SortKey
	for _, key := range keys {
		if expr.IndexOf(columns, key.Expr.Column) < 0 {
			column := m.env.NewColumn("key", key.Expr.Type)
			items, key.Expr = append(items, expr.Named{Column: column, Expr: key.Expr}), column.Ref()
		}
		order = append(order, key)
	}
	for _, c := range columns {
		if !slices.ContainsFunc(order, func(key expr.SortKey) bool { return key.Expr.Column == c.ID }) {
			order = append(order, expr.SortKey{Expr: c.Ref()})
		}
	}
	rows := m.over(&logical.Project{Items: items}, m.push(node))
	for _, key := range order {
		rows.node = m.keepBest(rows, key)
	}
	return tagged{logical.New(&logical.Aggregate{Keys: passing(nil, slices.Concat(columns, rows.tags))}, rows.node), rows.tags}
}

// keepBest keeps, for each value of the domain, the rows that come first by a key that is a column.
func (m *domain) keepBest(rows tagged, key expr.SortKey) *logical.Node {
	id := m.env.NewSharedID()
	from := slices.Concat(expr.Columns(key.Expr), rows.tags)
	copies := m.copies(from)
	value, tags := copies[0].Ref(), copies[1:]

	extreme := "min"
	if key.Descending {
		extreme = "max"
	}
	calls := []expr.AggregateCall{m.call(extreme, value)}
	best := calls[0].Column.Ref()
	if key.NullsFirst {
		calls = append(calls, m.call("bool_or", expr.IsNull(value)))
		best = expr.Case(calls[1].Column.Ref(), expr.Literal(types.NullValue(best.Type)), best)
	}
	bests := logical.New(&logical.Aggregate{Keys: passing(nil, tags), Calls: calls}, read(id, copies, from))
	join := &logical.Join{Kind: logical.SemiJoin, Conditions: append(sameValues(rows.tags, tags), expr.Compare(types.NotDistinct, key.Expr, best))}
	return logical.New(&logical.With{ID: id}, rows.node, logical.New(join, read(id, rows.node.Columns, rows.node.Columns), bests))
}

// call returns a call of an aggregate whose result has the type of its argument.
func (d *dependence) call(function string, arg *expr.Expr) expr.AggregateCall {
	return expr.AggregateCall{Column: d.env.NewColumn(function, arg.Type), Function: function, Args: []*expr.Expr{arg}}
}

// moreRowsThan returns a plan that has a row if input has more than n: all that EXISTS needs of an OFFSET.
func (d *dependence) moreRowsThan(n int64, input *logical.Node) *logical.Node {
	count := expr.AggregateCall{Column: d.env.NewColumn("count", types.Int64), Function: "count"}
	more := expr.Compare(types.Gt, count.Column.Ref(), expr.Literal(types.IntValue(types.Int64, n)))
	node := logical.New(&logical.Filter{Conditions: []*expr.Expr{more}}, logical.New(&logical.Aggregate{Calls: []expr.AggregateCall{count}}, input))
	d.mark(node)
	return node
}

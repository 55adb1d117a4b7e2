package decorrelate

import (
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// pushOrdered is push for rows whose order matters. A join with the domain keeps no order, so it returns
// that as keys, which are columns of the result.
func (m *domain) pushOrdered(node *logical.Node) (tagged, []expr.SortKey) {
	if _, limits := node.Op.(*logical.Limit); !isOrdered(node) && (!limits || !m.correlated[node]) {
		return m.push(node), nil
	}
	rows, order := m.pushOrdered(node.Inputs[0])
	switch op := node.Op.(type) {
	case *logical.Limit:
		return m.limitEach(op, rows, order, node.Inputs[0]), order
	case *logical.Sort:
		items, keys := passing(nil, rows.node.Columns), slices.Clone(op.Keys)
		for i, key := range keys {
			column := m.env.NewColumn("key", key.Expr.Type)
			items, keys[i].Expr = append(items, expr.Named{Column: column, Expr: key.Expr}), column.Ref()
		}
		return m.over(&logical.Project{Items: items}, rows), append(keys, order...)
	case *logical.Project:
		items := op.Items
		for _, key := range order {
			items = passing(items, expr.Columns(key.Expr))
		}
		return m.over(&logical.Project{Items: items}, rows), order
	}
	return m.over(node.Op, rows), order
}

// pushSorted is push for the input of a window or an aggregate, whose result may show the order of its rows.
func (m *domain) pushSorted(node *logical.Node) tagged {
	rows, order := m.pushOrdered(node)
	if order != nil {
		rows.node = logical.New(&logical.Sort{Keys: order}, rows.node)
	}
	return rows
}

// isOrdered reports whether a node's rows are in the order of a sort.
func isOrdered(node *logical.Node) bool {
	switch node.Op.(type) {
	case *logical.Sort:
		return true
	case *logical.Project, *logical.Filter, *logical.Limit:
		return isOrdered(node.Inputs[0])
	}
	return false
}

// limitEach applies a limit to the rows of each value of the domain. SQL leaves ties open, and they go to the
// smallest values, so that the answer is the same every time.
func (m *domain) limitEach(op *logical.Limit, rows tagged, order []expr.SortKey, input *logical.Node) tagged {
	if _, atMostOne := oneRow(input); op.Offset == 0 && (op.Count == logical.NoLimit || op.Count > 0 && atMostOne) {
		return rows
	}
	order = slices.Clip(order)
	for _, c := range input.Columns {
		order = append(order, expr.SortKey{Expr: c.Ref()})
	}
	window := m.env.NumberRows(refs(rows.tags), order)
	number := window.Calls[0].Column.Ref()
	within := []*expr.Expr{expr.Compare(types.Gt, number, bigint(op.Offset))}
	if op.Count != logical.NoLimit && op.Count <= math.MaxInt64-op.Offset {
		within = append(within, expr.Compare(types.Le, number, bigint(op.Offset+op.Count)))
	}
	return tagged{logical.New(&logical.Filter{Conditions: within}, logical.New(window, rows.node)), rows.tags}
}

func bigint(n int64) *expr.Expr { return expr.Literal(types.IntValue(types.Int64, n)) }

func refs(columns []expr.Column) []*expr.Expr { return expr.Exprs(passing(nil, columns)) }

// moreRowsThan returns a plan that has a row if input has more than n: all that EXISTS needs of an OFFSET.
func (d *dependence) moreRowsThan(n int64, input *logical.Node) *logical.Node {
	count := expr.AggregateCall{Column: d.env.NewColumn("count", types.Int64), Function: "count"}
	more := expr.Compare(types.Gt, count.Column.Ref(), bigint(n))
	node := logical.New(&logical.Filter{Conditions: []*expr.Expr{more}}, logical.New(&logical.Aggregate{Calls: []expr.AggregateCall{count}}, input))
	d.mark(node)
	return node
}

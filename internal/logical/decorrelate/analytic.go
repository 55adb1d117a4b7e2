package decorrelate

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

func (m *domain) pushWindow(op *logical.Window, input *logical.Node) tagged {
	rows := m.pushSorted(input)
	window := m.localize(op, rows.tags).(*logical.Window)
	window.Partition = append(window.Partition, refs(rows.tags)...)
	return tagged{logical.New(window, rows.node), rows.tags}
}

func (m *domain) pushExpand(op *logical.Expand, input tagged) tagged {
	expand := m.localize(op, input.tags).(*logical.Expand)
	expand.Columns = slices.Concat(op.Columns, input.tags)
	for i, projection := range expand.Projections {
		expand.Projections[i] = append(projection, refs(input.tags)...)
	}
	return tagged{logical.New(expand, input.node), input.tags}
}

func (m *domain) pushAsOf(op *logical.AsOfJoin, left, right tagged) tagged {
	bySide := func(condition *expr.Expr) *expr.Expr {
		return expr.Compare(condition.Comparison, m.localizeExpr(condition.Args[0], left.tags), m.localizeExpr(condition.Args[1], right.tags))
	}
	join := &logical.AsOfJoin{Keys: sameValues(left.tags, right.tags), Nearest: bySide(op.Nearest), Outer: op.Outer}
	for _, key := range op.Keys {
		join.Keys = append(join.Keys, bySide(key))
	}
	return tagged{logical.New(join, left.node, right.node), left.tags}
}

func (m *domain) pushRecursive(op *logical.Recursive, inputs []*logical.Node) tagged {
	tags := m.copies(m.params)
	m.carried[op.ID] = tags
	return tagged{logical.New(&logical.Recursive{ID: op.ID, Columns: slices.Concat(op.Columns, tags), Distinct: op.Distinct}, m.pushByPosition(inputs)...), tags}
}

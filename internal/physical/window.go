package physical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/operator/window"
)

// window sorts the input into whole partitions, unless it is in them already, and evaluates the calls over those.
func (p *planner) window(op *logical.Window, input *Node, w wanted) *Node {
	var results []expr.Column
	for _, call := range op.Calls {
		results = append(results, call.Column)
	}
	if len(op.Partition)+len(op.Order) == 0 && len(op.Calls) == 1 && op.Calls[0].Function == window.NumberFunction {
		return node(&window.Number{}, slices.Concat(input.Columns, results), inOneSplit(input))
	}
	input, op = p.computeKeys(input, op)
	var keys []expr.SortKey
	for _, key := range op.Partition {
		keys = append(keys, expr.SortKey{Expr: key})
	}
	keys = append(keys, op.Order...)
	if !input.properties.orderedBy(keys) || len(op.Partition) > 0 && !input.properties.keepsTogether(op.Partition) {
		sorted := &sort.Sort{Keys: keys, Count: operator.NoLimit, Together: len(op.Partition), Top: op.Top}
		input = node(sorted, w.and((&logical.Node{Op: op}).Exprs()...).among(input.Columns), input)
	}
	if len(op.Partition) == 0 {
		input = inOneSplit(input)
	}
	return node(&window.Window{Partition: op.Partition, Order: op.Order, Calls: op.Calls}, append(w.among(input.Columns), results...), input)
}

// computeKeys makes each key a column, since both the sort and the window read it.
func (p *planner) computeKeys(input *Node, op *logical.Window) (*Node, *logical.Window) {
	items, columns := passAll(input.Columns), slices.Clone(input.Columns)
	asColumn := func(key *expr.Expr) *expr.Expr {
		if key.Op == expr.OpColumn {
			return key
		}
		column := p.env.NewColumn(key.String(), key.Type)
		items, columns = append(items, expr.Named{Column: column, Expr: key}), append(columns, column)
		return column.Ref()
	}
	keyed := (&logical.Window{Partition: op.Partition, Order: op.Order, Top: op.Top}).MapExprs(asColumn).(*logical.Window)
	if keyed.Calls = op.Calls; len(columns) > len(input.Columns) {
		input = node(&stream.Project{Items: items}, columns, input)
	}
	return input, keyed
}

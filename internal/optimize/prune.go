package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// pruneColumns stops every node from reading or computing columns that nothing above it needs.
func pruneColumns(_ *logical.Env, root *logical.Node) *logical.Node {
	return pruner{}.prune(root, setOf(root.Columns))
}

// pruner holds, for the id of each With, the columns that its readers need.
type pruner map[int]columnSet

// prune returns a node that gives at least the needed columns of node. The set may hold other nodes' columns too.
func (p pruner) prune(node *logical.Node, needed columnSet) *logical.Node {
	isNeeded := func(item expr.Named) bool { return needed.has(item.Column.ID) }
	switch op := node.Op.(type) {
	case *logical.Scan:
		return pruneScan(node, op, needed)
	case *logical.Values:
		if kept := placesOf(op.Columns, needed); len(kept) < len(op.Columns) {
			rows := slicefn.Map(op.Rows, func(row []types.Value) []types.Value { return at(row, kept) })
			return logical.New(&logical.Values{Columns: at(op.Columns, kept), Rows: rows})
		}
	case *logical.Project:
		if !all(op.Items, isNeeded) {
			node = project(node.Inputs[0], where(op.Items, isNeeded))
		}
		needed = nil
	case *logical.Aggregate:
		node, needed = pruneCalls(node, op, needed), nil
	case *logical.Window:
		calls := where(op.Calls, func(call expr.WindowCall) bool { return needed.has(call.Column.ID) })
		if len(calls) == 0 {
			return p.prune(node.Inputs[0], needed)
		}
		if len(calls) < len(op.Calls) {
			node = logical.New(&logical.Window{Partition: op.Partition, Order: op.Order, Calls: calls, Top: op.Top}, node.Inputs...)
		}
	case *logical.Expand:
		node, needed = pruneExpand(node, op, needed), nil
	case *logical.Recursive:
		return p.keepColumns(node)
	case *logical.Join:
		if onlyAddsColumns(node, op) && !needed.hasAny(node.Columns[len(node.Inputs[0].Columns):]) {
			return p.prune(node.Inputs[0], needed)
		}
	case *logical.Sort, *logical.TopN, *logical.Repartition, *logical.Batches:
		return node.WithInputs(p.narrow(node.Inputs[0], needed.with(node.Exprs()...)))
	case *logical.Union:
		return p.pruneUnion(node, op, needed)
	case *logical.With:
		body := p.prune(node.Inputs[1], needed)
		return node.WithInputs(p.narrow(node.Inputs[0], p[op.ID]), body)
	case *logical.Shared:
		return p.pruneShared(node, op, needed)
	}
	needed = needed.with(node.Exprs()...)
	return node.MapInputs(func(input *logical.Node) *logical.Node { return p.prune(input, needed) })
}

// narrow prunes the input of an operator that stores its rows, and drops the columns that a filter or
// explode in it has finished with. The physical planner does that for a join.
func (p pruner) narrow(node *logical.Node, needed columnSet) *logical.Node {
	node = p.prune(node, needed)
	kept := placesOf(node.Columns, needed)
	if _, isJoin := node.Op.(*logical.Join); isJoin || len(kept) == len(node.Columns) {
		return node
	}
	return pick(node, at(node.Columns, kept))
}

// onlyAddsColumns reports whether a join gives each left row exactly once, and cannot fail.
func onlyAddsColumns(node *logical.Node, op *logical.Join) bool {
	return op.Kind == logical.MarkJoin || op.Kind == logical.LeftJoin && matchesOnce(op.Conditions, node.Inputs[1])
}

func pruneScan(node *logical.Node, op *logical.Scan, needed columnSet) *logical.Node {
	read, pruned := needed.with(op.Filters...), *op
	pruned.Columns = where(op.Columns, func(c logical.ScanColumn) bool { return read.has(c.ID) })
	for i, c := range pruned.Columns {
		pruned.Columns[i].FilterOnly = !needed.has(c.ID)
	}
	if slices.EqualFunc(pruned.Columns, op.Columns, func(a, b logical.ScanColumn) bool { return a.FilterOnly == b.FilterOnly }) {
		return node
	}
	return logical.New(&pruned)
}

func pruneCalls(node *logical.Node, op *logical.Aggregate, needed columnSet) *logical.Node {
	calls := where(op.Calls, func(call expr.AggregateCall) bool { return needed.has(call.Column.ID) })
	switch {
	case len(calls) == 0 && len(op.Keys) == 0:
		return oneRow()
	case len(calls) == len(op.Calls):
		return node
	}
	return logical.New(&logical.Aggregate{Keys: op.Keys, Calls: calls}, node.Inputs...)
}

func pruneExpand(node *logical.Node, op *logical.Expand, needed columnSet) *logical.Node {
	kept := placesOf(op.Columns, needed)
	if len(kept) == len(op.Columns) {
		return node
	}
	projections := slicefn.Map(op.Projections, func(exprs []*expr.Expr) []*expr.Expr { return at(exprs, kept) })
	return logical.New(&logical.Expand{Columns: at(op.Columns, kept), Projections: projections}, node.Inputs...)
}

// keepColumns prunes beneath the inputs of a node that needs all their columns.
func (p pruner) keepColumns(node *logical.Node) *logical.Node {
	return node.MapInputs(func(input *logical.Node) *logical.Node { return p.prune(input, setOf(input.Columns)) })
}

func (p pruner) pruneUnion(node *logical.Node, op *logical.Union, needed columnSet) *logical.Node {
	kept := placesOf(op.Columns, needed)
	if len(kept) == len(op.Columns) {
		return p.keepColumns(node)
	}
	return logical.New(&logical.Union{Columns: at(op.Columns, kept)}, slicefn.Map(node.Inputs, func(input *logical.Node) *logical.Node {
		columns := at(input.Columns, kept)
		return pick(p.prune(input, setOf(columns)), columns)
	})...)
}

func (p pruner) pruneShared(node *logical.Node, op *logical.Shared, needed columnSet) *logical.Node {
	kept, read := placesOf(op.Columns, needed), p[op.ID]
	for _, place := range kept {
		read.add(op.From[place])
	}
	if p[op.ID] = read; len(kept) == len(op.Columns) {
		return node
	}
	return logical.New(&logical.Shared{ID: op.ID, Columns: at(op.Columns, kept), From: at(op.From, kept)})
}

// placesOf returns the places among columns of those in the set.
func placesOf(columns []expr.Column, set columnSet) (places []int) {
	for i := range columns {
		if set.has(columns[i].ID) {
			places = append(places, i)
		}
	}
	return places
}

// at returns the items in the given places.
func at[T any](items []T, places []int) []T {
	return slicefn.Map(places, func(i int) T { return items[i] })
}

package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// pinColumns puts a projection wherever columns are read by position, which frees other rules from
// keeping them in order.
func pinColumns(env *logical.Env, root *logical.Node) *logical.Node {
	pin := func(node *logical.Node) *logical.Node { return pick(node, node.Columns) }
	return pin(bottomUp(env, root, func(_ *logical.Env, node *logical.Node) *logical.Node {
		if readsByPosition(node) {
			return node.MapInputs(pin)
		}
		return node
	}))
}

// mergeProjections writes a projection's expressions into the projection or aggregate above it, unless
// that would compute one twice or bury a costly one.
func mergeProjections(env *logical.Env, node *logical.Node) *logical.Node {
	var passed columnSet // what node only hands on
	switch op := node.Op.(type) {
	case *logical.Project:
		for _, item := range op.Items {
			if item.Expr.Op == expr.OpColumn {
				passed.add(item.Expr.Column)
			}
		}
	case *logical.Aggregate:
	default:
		return node
	}
	below, ok := node.Inputs[0].Op.(*logical.Project)
	if !ok {
		return node
	}
	uses := map[expr.ColumnID]int{}
	for _, e := range node.Exprs() {
		eachColumn(e, func(id expr.ColumnID) { uses[id]++ })
	}
	for _, item := range below.Items {
		n := uses[item.Column.ID]
		buried := n == 1 && !passed.has(item.Column.ID)
		if n > 1 && !isTrivial(item.Expr) || buried && (isCostly(item.Expr) || size(item.Expr) > maxGrowth) {
			return node
		}
	}
	return mergeProjections(env, logical.New(substituteOp(node.Op, expr.Definitions(below.Items)), node.Inputs[0].Inputs...))
}

// liftProjections moves projections from the inputs of a join to above it, so that the joins of a view or
// a derived table can be ordered together with those around it.
func liftProjections(_ *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Join)
	if !ok {
		return node
	}
	var lifted []expr.Named
	inputs := slices.Clone(node.Inputs)
	for side, input := range node.Inputs {
		below, ok := input.Op.(*logical.Project)
		if ok && canLift(node, side, below.Items) && !setOf(inputs[1-side].Columns).hasAny(input.Inputs[0].Columns) {
			lifted, inputs[side] = append(lifted, below.Items...), input.Inputs[0]
		}
	}
	if slices.Equal(inputs, node.Inputs) {
		return node
	}
	defined := expr.Definitions(lifted)
	return project(logical.New(substituteOp(op, defined), inputs...), slicefn.Map(node.Columns, func(c expr.Column) expr.Named {
		return expr.Named{Column: c, Expr: c.Ref().Substitute(defined)}
	}))
}

// canLift reports whether the items of a join's input may be computed after the join, and whether that helps.
func canLift(node *logical.Node, side int, items []expr.Named) bool {
	_, overJoin := node.Inputs[side].Inputs[0].Op.(*logical.Join)
	mayCompute := overJoin && !pads(node.Op.(*logical.Join).Kind, side)
	read := columnSet{}.with(node.Exprs()...)
	return all(items, func(item expr.Named) bool {
		return item.Expr.Op == expr.OpColumn || mayCompute && item.Expr.Repeatable() && !read.has(item.Column.ID)
	})
}

// dropIdentity removes a projection that only passes on its input's columns, under their names. If it
// reorders them, the scan that they come from is told to.
func dropIdentity(_ *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Project)
	if !ok {
		return node
	}
	input := node.Inputs[0]
	unclaimed := columnsByID(input.Columns)
	for _, item := range op.Items {
		if c, ok := unclaimed[item.Expr.Column]; !ok || isComputed(item) || c.Name != item.Column.Name {
			return node
		}
		delete(unclaimed, item.Expr.Column)
	}
	if len(op.Items) != len(input.Columns) {
		return node
	}
	if result := giveAs(input, op.Items); result != nil {
		return result
	}
	return node
}

// giveAs returns node with the items, which are a permutation of its columns, as its output. It returns
// nil if that takes a projection.
func giveAs(node *logical.Node, items []expr.Named) *logical.Node {
	if slices.EqualFunc(items, node.Columns, func(item expr.Named, c expr.Column) bool { return item.Column.ID == c.ID }) {
		return node
	}
	renamed := map[expr.ColumnID]*expr.Expr{}
	for _, item := range items {
		renamed[item.Expr.Column] = item.Column.Ref()
	}
	switch op := substituteOp(node.Op, renamed).(type) {
	case *logical.Filter, *logical.Sort, *logical.Limit, *logical.TopN, *logical.Repartition:
		if input := giveAs(node.Inputs[0], items); input != nil {
			return logical.New(op, input)
		}
	case *logical.Scan:
		fields := fieldsOf(op)
		columns := slicefn.Map(items, func(item expr.Named) logical.ScanColumn {
			return logical.ScanColumn{Column: item.Column, Field: fields[item.Expr.Column]}
		})
		op.Columns = slices.Concat(columns, where(op.Columns, func(c logical.ScanColumn) bool { return c.FilterOnly }))
		return logical.New(op)
	}
	return nil
}

package optimize

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// inlineShared removes a With that is read at most once, and puts its plan in the reader's place.
func inlineShared(env *logical.Env, node *logical.Node) *logical.Node {
	with, ok := node.Op.(*logical.With)
	if !ok {
		return node
	}
	source, body := node.Inputs[0], node.Inputs[1]
	if reads(body, with.ID) > 1 {
		return node
	}
	return bottomUp(env, body, func(_ *logical.Env, reader *logical.Node) *logical.Node {
		op, ok := reader.Op.(*logical.Shared)
		if !ok || op.ID != with.ID {
			return reader
		}
		given := columnsByID(source.Columns)
		return project(source, renames(op.Columns, slicefn.Map(op.From, func(id expr.ColumnID) expr.Column { return given[id] })))
	})
}

// readShared returns a node that reads the rows which the With of that id keeps, in columns of its own.
func readShared(env *logical.Env, id int, kept []expr.Column) *logical.Node {
	op := &logical.Shared{ID: id}
	for _, column := range kept {
		op.Columns, op.From = append(op.Columns, env.NewColumn(column.Name, column.Type)), append(op.From, column.ID)
	}
	return logical.New(op)
}

// reads counts how often node reads the shared rows of that id. The step of a recursion counts twice, for its many rounds.
func reads(node *logical.Node, id int) (n int) {
	switch op := node.Op.(type) {
	case *logical.Shared:
		if op.ID == id {
			return 1
		}
	case *logical.Recursive:
		return reads(node.Inputs[0], id) + min(2*reads(node.Inputs[1], id), 2)
	}
	for _, input := range node.Inputs {
		n += reads(input, id)
	}
	return n
}

// filterShared keeps a With from computing rows that none of its readers wants: if each reader filters a
// column, the plan is filtered by the OR of their conditions on it.
func filterShared(env *logical.Env, node *logical.Node) *logical.Node {
	with, ok := node.Op.(*logical.With)
	if !ok {
		return node
	}
	source := node.Inputs[0]
	wanted := expr.Or(wantedOf(node.Inputs[1], nil, with.ID, columnsByID(source.Columns))...)
	var conditions []*expr.Expr
	for _, column := range expr.Columns(wanted) {
		if c := impliedFor(wanted, setOf([]expr.Column{column})); c != nil {
			conditions = append(conditions, c)
		}
	}
	if len(conditions) == 0 {
		return node
	}
	return node.WithInputs(topDown(env, pushNew(env, source, conditions), carryFilters), node.Inputs[1])
}

// wantedOf returns, for each reader of the shared rows in node, the condition that it puts on their columns.
// Above is the conditions of node's parent, if that is a filter.
func wantedOf(node *logical.Node, above []*expr.Expr, id int, shared map[expr.ColumnID]expr.Column) (wanted []*expr.Expr) {
	var conditions []*expr.Expr
	switch op := node.Op.(type) {
	case *logical.Shared:
		if op.ID == id {
			from := slicefn.Map(op.From, func(id expr.ColumnID) expr.Column { return shared[id] })
			return []*expr.Expr{expr.And(above...).Substitute(expr.Definitions(renames(op.Columns, from)))}
		}
	case *logical.Filter:
		conditions = op.Conditions
	}
	for _, input := range node.Inputs {
		wanted = append(wanted, wantedOf(input, conditions, id, shared)...)
	}
	return wanted
}

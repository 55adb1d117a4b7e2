package optimize

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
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
		return project(source, renames(op.Columns, mapped(op.From, func(id expr.ColumnID) expr.Column { return given[id] })))
	})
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

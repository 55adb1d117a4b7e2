package optimize

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

// inlineShared removes a With that has fewer than two readers, and puts its plan in the reader's place.
func inlineShared(env *logical.Env, node *logical.Node) *logical.Node {
	with, ok := node.Op.(*logical.With)
	if !ok {
		return node
	}
	source, body := node.Inputs[0], node.Inputs[1]
	readers := 0
	inlined := bottomUp(env, body, func(_ *logical.Env, reader *logical.Node) *logical.Node {
		op, ok := reader.Op.(*logical.Shared)
		if !ok || op.ID != with.ID {
			return reader
		}
		readers++
		given := columnsByID(source.Columns)
		return project(source, renames(op.Columns, mapped(op.From, func(id expr.ColumnID) expr.Column { return given[id] })))
	})
	if readers > 1 {
		return node
	}
	return inlined
}

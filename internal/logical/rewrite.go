package logical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// WithInputs returns the node's operator over other inputs, or n itself if they are the same.
func (n *Node) WithInputs(inputs ...*Node) *Node {
	if slices.Equal(inputs, n.Inputs) {
		return n
	}
	return New(n.Op, inputs...)
}

// MapInputs returns n with each input replaced by f's result, or n itself if none changed.
func (n *Node) MapInputs(f func(*Node) *Node) *Node { return n.WithInputs(slicefn.Map(n.Inputs, f)...) }

// RewriteExprs returns n with each of its expressions replaced by f's result, or n itself if none changed.
func (n *Node) RewriteExprs(f func(*expr.Expr) *expr.Expr) *Node {
	changed := false
	op := n.Op.MapExprs(func(e *expr.Expr) *expr.Expr {
		mapped := f(e)
		changed = changed || mapped != e
		return mapped
	})
	if !changed {
		return n
	}
	return &Node{Op: op, Inputs: n.Inputs, Columns: n.Columns}
}

// Visit calls f for n and then for every node beneath it.
func (n *Node) Visit(f func(*Node)) {
	f(n)
	for _, input := range n.Inputs {
		input.Visit(f)
	}
}

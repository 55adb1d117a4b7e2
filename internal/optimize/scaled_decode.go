package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

// fuseScaling has a call whose result is only scaled, such as a decoded image, give it at that size.
func fuseScaling(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Project)
	if !ok || env.NoScaledDecode {
		return node
	}
	input, changed := node.Inputs[0], false
	items := mapped(op.Items, func(item expr.Named) expr.Named {
		item.Expr = item.Expr.Rewrite(func(e *expr.Expr) *expr.Expr {
			if !e.Properties.Scales {
				return e
			}
			fused, below := scaledSource(env, op, e.Args[0], input, e.Args[1:])
			if fused == nil || !fused.Type.Equal(e.Type) {
				return e
			}
			input, changed = below, true
			return fused
		})
		return item
	})
	if !changed {
		return node
	}
	return project(input, items)
}

// scaledSource returns what gives e, a part of a projection over input, at a size, and the input for that. It follows a
// column down through projections to its call, and returns nil if anything on the way needs the value as it is.
func scaledSource(env *logical.Env, op *logical.Project, e *expr.Expr, input *logical.Node, size []*expr.Expr) (*expr.Expr, *logical.Node) {
	uses := 0
	for _, item := range op.Items {
		item.Expr.Any(func(part *expr.Expr) bool {
			if part.Equal(e) {
				uses++
			}
			return false
		})
	}
	below, overProjection := input.Op.(*logical.Project)
	switch {
	case uses != 1:
	case e.Properties.Scaled != "":
		fused, _ := expr.Call(env.Functions.Scalar(e.Properties.Scaled), slices.Concat(size, e.Args)...)
		return fused, input
	case e.Op == expr.OpColumn && overProjection:
		at := expr.IndexOf(input.Columns, e.Column)
		if at < 0 { // it is a lambda's parameter
			break
		}
		if fused, rest := scaledSource(env, below, below.Items[at].Expr, input.Inputs[0], size); fused != nil {
			items := slices.Clone(below.Items)
			items[at] = expr.Named{Column: env.NewColumn(e.Name, fused.Type), Expr: fused}
			return items[at].Column.Ref(), project(rest, items)
		}
	}
	return nil, nil
}

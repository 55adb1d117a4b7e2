package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// fuseScaling has a call whose result is only scaled, such as a decoded image, give it at that size.
func fuseScaling(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Project)
	if !ok || env.NoScaledDecode {
		return node
	}
	input, changed := node.Inputs[0], false
	items := slicefn.Map(op.Items, func(item expr.Named) expr.Named {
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
// column down to its call, and returns nil if anything on the way needs the value as it is.
func scaledSource(env *logical.Env, op *logical.Project, e *expr.Expr, input *logical.Node, size []*expr.Expr) (*expr.Expr, *logical.Node) {
	switch {
	case occurrences(e, expr.Exprs(op.Items)) != 1:
	case e.Properties.Scaled != "":
		fused, _ := expr.Call(env.Functions.Scalar(e.Properties.Scaled), slices.Concat(size, e.Args)...)
		return fused, input
	case e.Op == expr.OpColumn && expr.IndexOf(input.Columns, e.Column) >= 0: // and not a lambda's parameter
		return scaledColumn(env, e, input, size)
	}
	return nil, nil
}

// scaledColumn returns node with one of its columns at a size, and that column. Scaling does not change which are NULL.
func scaledColumn(env *logical.Env, column *expr.Expr, node *logical.Node, size []*expr.Expr) (*expr.Expr, *logical.Node) {
	switch op := node.Op.(type) {
	case *logical.Project:
		at := expr.IndexOf(node.Columns, column.Column)
		if fused, rest := scaledSource(env, op, op.Items[at].Expr, node.Inputs[0], size); fused != nil {
			items := slices.Clone(op.Items)
			items[at] = expr.Named{Column: env.NewColumn(column.Name, fused.Type), Expr: fused}
			return items[at].Column.Ref(), project(rest, items)
		}
	case *logical.Filter, *logical.Limit:
		if occurrences(column, node.Exprs()) != occurrences(expr.IsNull(column), node.Exprs()) {
			break
		}
		if fused, rest := scaledColumn(env, column, node.Inputs[0], size); fused != nil {
			return fused, logical.New(substituteOp(op, map[expr.ColumnID]*expr.Expr{column.Column: fused}), rest)
		}
	}
	return nil, nil
}

func occurrences(part *expr.Expr, within []*expr.Expr) (n int) {
	for _, e := range within {
		e.Any(func(e *expr.Expr) bool {
			if e.Equal(part) {
				n++
			}
			return false
		})
	}
	return n
}

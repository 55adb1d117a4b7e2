package optimize

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func simplifyComparison(e *expr.Expr) *expr.Expr {
	c, left, right := e.Comparison, e.Args[0], e.Args[1]
	switch {
	case isLiteral(left) && !isLiteral(right):
		return simplifyComparison(expr.Compare(c.Flip(), right, left))
	case !isLiteral(right):
		return e
	case right.Value.Null && c == types.NotDistinct:
		return expr.IsNull(left)
	case right.Value.Null && c == types.Distinct:
		return expr.Not(expr.IsNull(left))
	case left.Type.Equal(types.Bool) && (c == types.Eq || c == types.Ne):
		if right.Value.Bool() == (c == types.Eq) {
			return left
		}
		return negate(left)
	case isLosslessCast(left):
		if moved := compareUncast(c, left.Args[0], *right.Value); moved != nil {
			return simplifyComparison(moved)
		}
	}
	return e
}

func isLosslessCast(e *expr.Expr) bool {
	return e.Op == expr.OpCast && !e.Type.IsNested() && cast.Lossless(e.Args[0].Type, e.Type)
}

// compareUncast returns a comparison in x's own type that agrees with "CAST(x) c v", or nil.
func compareUncast(c types.Comparison, x *expr.Expr, v types.Value) *expr.Expr {
	near, order, ok := nearest(v, x.Type)
	switch {
	case !ok:
		return nil
	case order == 0:
	case c < types.Lt || c > types.Ge:
		return nil
	case order < 0 && c.Holds(-1): // no value of x lies between near and v
		c = types.Le
	case order < 0:
		c = types.Gt
	case c.Holds(-1):
		c = types.Lt
	default:
		c = types.Ge
	}
	return expr.Compare(c, x, expr.Literal(near))
}

// nearest returns a value of type t that is next to v, and whether it is below, equal to or above v.
func nearest(v types.Value, t types.Type) (near types.Value, order int, ok bool) {
	near, err := cast.Value(v, t)
	if err != nil {
		return near, 0, false
	}
	back, err := cast.Value(near, v.Type)
	return near, back.Compare(v), err == nil
}

func simplifyIn(e *expr.Expr) *expr.Expr {
	if len(e.Values) == 1 {
		return simplifyComparison(expr.Compare(types.Eq, e.Args[0], expr.Literal(e.Values[0])))
	}
	if !isLosslessCast(e.Args[0]) {
		return e
	}
	x := e.Args[0].Args[0]
	var values []types.Value
	for _, v := range e.Values {
		near, order, ok := nearest(v, x.Type)
		if !ok {
			return e
		}
		if order == 0 {
			values = append(values, near)
		}
	}
	if len(values) == 0 {
		return e
	}
	return simplifyIn(expr.In(x, values))
}

package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// row binds an operand of a comparison: a row's values, or a single one.
func (s *scope) row(e unbound.Expr) []*expr.Expr {
	if row, ok := e.(*unbound.Row); ok {
		return slicefn.Map(row.Items, s.expr)
	}
	return []*expr.Expr{s.expr(e)}
}

// adapt gives a literal the type of what it is compared with, if it fits exactly. That spares the other
// side a cast, which would cost time and hide a column from the statistics.
func adapt(literal, other *expr.Expr) *expr.Expr {
	if !isLiteral(literal) || isLiteral(other) || literal.Type.Equal(other.Type) {
		return literal
	}
	if value, ok := narrow(*literal.Value, other.Type); ok {
		return expr.Literal(value)
	}
	return literal
}

func (b *binder) compare(pos unbound.Pos, c types.Comparison, left, right *expr.Expr) *expr.Expr {
	operands := b.unify(pos, "a comparison", []*expr.Expr{adapt(left, right), adapt(right, left)})
	return b.fold(expr.Compare(c, operands[0], operands[1]))
}

// compareRows compares rows of equal length, by their first difference.
func (b *binder) compareRows(pos unbound.Pos, c types.Comparison, left, right []*expr.Expr) *expr.Expr {
	if len(left) != len(right) {
		b.failf(pos, "cannot compare %s with %d", count(len(left), "value"), len(right))
	}
	pairs := make([]*expr.Expr, len(left))
	switch c {
	case types.Eq, types.NotDistinct, types.Ne, types.Distinct:
		for i := range pairs {
			pairs[i] = b.compare(pos, c, left[i], right[i])
		}
		if c == types.Eq || c == types.NotDistinct {
			return expr.And(pairs...)
		}
		return expr.Or(pairs...)
	}
	strict := types.Gt
	if c.Holds(-1) {
		strict = types.Lt
	}
	last := len(left) - 1
	result := b.compare(pos, c, left[last], right[last])
	for i := last - 1; i >= 0; i-- {
		pair := b.shareRow(pos, []*expr.Expr{left[i], right[i]})
		tie := b.compare(pos, types.Eq, pair[0], pair[1])
		result = expr.Or(b.compare(pos, strict, pair[0], pair[1]), expr.And(tie, result))
	}
	return result
}

// in binds IN over a list: one lookup for its constants, and a comparison with each other item.
func (s *scope) in(e *unbound.In) *expr.Expr {
	arg := s.row(e.Arg)
	var constants, tests []*expr.Expr
	for _, item := range e.List {
		row := s.row(item)
		if len(arg) == 1 && len(row) == 1 && isLiteral(row[0]) {
			constants = append(constants, adapt(row[0], arg[0]))
		} else {
			tests = append(tests, s.compareRows(item.Position(), types.Eq, s.shareRow(e.Pos, arg), row))
		}
	}
	if constants == nil {
		return expr.Or(tests...)
	}
	operands := s.unify(e.Pos, "IN", slices.Concat(arg, constants))
	var values []types.Value
	for _, operand := range operands[1:] {
		if isLiteral(operand) {
			values = append(values, *operand.Value)
		} else { // its cast fails, which is an error only if a row gets here
			tests = append(tests, expr.Compare(types.Eq, s.share(e.Pos, operands[0], unlessConditional), operand))
		}
	}
	return expr.Or(slices.Insert(tests, 0, expr.In(operands[0], values))...)
}

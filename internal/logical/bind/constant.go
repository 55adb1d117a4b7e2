package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func isLiteral(e *expr.Expr) bool { return e.Op == expr.OpLiteral }

// isText reports whether e is a text literal, which takes its type from its use.
func isText(e *expr.Expr) bool { return isLiteral(e) && e.Type.Equal(types.String) }

func allLiterals(exprs []*expr.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return !isLiteral(e) })
}

// fold computes e if its arguments are literals. An error is left for run time, which may never reach it.
func (b *binder) fold(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpColumn || isLiteral(e) || !allLiterals(e.Args) || !e.Repeatable() || e.Properties.Waits {
		return e
	}
	value, err := eval.Constant(b.env.Context, b.env.Functions, e)
	if err != nil {
		return e
	}
	return expr.Literal(value)
}

// constant computes an expression that must not depend on any row.
func (b *binder) constant(e unbound.Expr, user string) types.Value {
	bound := b.newScope(nil, enclosing{}, user).expr(e)
	if isLiteral(bound) {
		return *bound.Value
	}
	if len(expr.Columns(bound)) > 0 || !bound.Repeatable() {
		b.failf(e.Position(), "%s needs a constant", user)
	}
	value, err := eval.Constant(b.env.Context, b.env.Functions, bound)
	b.check(e.Position(), err)
	return value
}

// integer computes a constant BIGINT.
func (b *binder) integer(e unbound.Expr, user string) types.Value {
	value := b.constant(e, user)
	n, err := cast.Value(value, types.Int64)
	if value.Type.IsNumeric() {
		_, exact := narrow(value, types.Int64)
		if err == nil && !exact {
			b.failf(e.Position(), "%s needs an integer, not %s", user, value.SQL())
		}
	} else if !value.Null && value.Type.Kind != types.KindString {
		b.failf(e.Position(), "%s needs an integer, not %s", user, value.Type)
	}
	b.check(e.Position(), err)
	return n
}

// coerce casts e to the type that its use calls for. A text literal that is no such value is a mistake.
func (b *binder) coerce(pos unbound.Pos, e *expr.Expr, to types.Type) *expr.Expr {
	if e.Type.Equal(to) {
		return e
	}
	if isLiteral(e) {
		value, err := cast.Value(*e.Value, to)
		if err == nil {
			return expr.Literal(value)
		}
		if isText(e) {
			b.check(pos, err)
		}
	}
	converted, err := expr.Cast(e, to)
	b.check(pos, err)
	return converted
}

// commonType returns the type that can hold all the expressions. Text literals have no say unless there is nothing else.
func (b *binder) commonType(pos unbound.Pos, user string, exprs []*expr.Expr) types.Type {
	common := types.Null
	for _, e := range exprs {
		if isText(e) || e.Type.Equal(common) {
			continue
		}
		next, ok := cast.Common(common, e.Type)
		if !ok {
			b.failf(pos, "%s cannot mix %s and %s; add a cast", user, common, e.Type)
		}
		common = next
	}
	if common.Kind == types.KindNull && slices.ContainsFunc(exprs, isText) {
		return types.String
	}
	return common
}

// unify casts the expressions to one type.
func (b *binder) unify(pos unbound.Pos, user string, exprs []*expr.Expr) []*expr.Expr {
	common := b.commonType(pos, user, exprs)
	return slicefn.Map(exprs, func(e *expr.Expr) *expr.Expr { return b.coerce(pos, e, common) })
}

// narrow returns v as a value of type to, if that is the same number or instant.
func narrow(v types.Value, to types.Type) (types.Value, bool) {
	numbers := v.Type.IsNumeric() && to.IsNumeric()
	midnight := v.Type.Kind == types.KindTimestamp && v.Type.Zone == "" && to.Kind == types.KindDate
	if !numbers && !midnight {
		return v, false
	}
	common, ok := cast.Common(v.Type, to)
	narrowed, err := cast.Value(v, to)
	if !ok || err != nil {
		return v, false
	}
	before, errBefore := cast.Value(v, common)
	after, errAfter := cast.Value(narrowed, common)
	return narrowed, errBefore == nil && errAfter == nil && before.Compare(after) == 0
}

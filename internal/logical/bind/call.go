package bind

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/function/dialect"
	"github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// structExtract is the function behind s.name.
const structExtract = "struct_extract"

// forms are written as calls, but are not functions: they skip arguments, or add rows. Each has the number of
// arguments given here, where 0 is any but none.
var forms = map[string]int{"coalesce": 0, "ifnull": 2, "nullif": 2, "if": 3, "unnest": 1, "grouping": 0}

func (s *scope) call(c *unbound.Call) *expr.Expr {
	switch aggregate := s.env.Functions.Aggregate(c.Function); {
	case c.Over != nil:
		return s.windowCall(c)
	case isRowID(c.Function) && len(c.Args) == 0:
		return s.rowID(c.Pos)
	case c.IgnoreNulls:
		s.failf(c.Pos, "IGNORE NULLS needs OVER; an aggregate takes FILTER (WHERE ... IS NOT NULL)")
	case aggregate != nil:
		return s.aggregateCall(c, aggregate)
	case s.env.Functions.Scalar(c.Function) == nil && window.Lookup(c.Function) != nil:
		s.failf(c.Pos, "%s is a window function, so it needs OVER", c.Function)
	case c.OrderBy != nil:
		s.failf(c.Pos, "%s is not an aggregate, so it takes no ORDER BY", c.Function)
	case slices.ContainsFunc(c.Args, isLambda) || takesLambda(c.Function):
		return s.lambdaCall(c)
	}
	name := strings.ToLower(c.Function)
	arity, isForm := forms[name]
	var f *function.Scalar
	if !isForm {
		f = s.scalarFunction(c.Pos, c.Function)
	}
	switch {
	case c.Distinct || c.Filter != nil:
		s.failf(c.Pos, "%s is not an aggregate, so it takes no DISTINCT or FILTER", c.Function)
	case !isForm:
		return s.scalarCall(c, f)
	case len(c.Args) == 0 && arity == 0:
		s.failf(c.Pos, "%s needs an argument", name)
	case len(c.Args) != arity && arity != 0:
		s.failf(c.Pos, "%s takes %s, not %d", name, count(arity, "argument"), len(c.Args))
	}
	return s.form(name, c)
}

func (s *scope) form(name string, c *unbound.Call) *expr.Expr {
	switch name {
	case "if":
		return s.caseExpr(&unbound.Case{Pos: c.Pos, Branches: []unbound.Branch{{When: c.Args[0], Then: c.Args[1]}}, Else: c.Args[2]})
	case "grouping":
		return s.groupingForm(c)
	case "nullif":
		value := s.share(c.Pos, s.expr(c.Args[0]), unlessConditional)
		return expr.Case(s.compare(c.Pos, types.Eq, value, s.expr(c.Args[1])), expr.Literal(types.NullValue(value.Type)), value)
	case "unnest":
		if clause := cmp.Or(s.barred, s.noWindows); clause != "" {
			s.failf(c.Pos, "unnest is not allowed in %s", clause)
		}
		list := s.list(c.Pos, s.expr(c.Args[0]))
		return s.placeholder(name, list.Type.Elem(), &deferred{kind: element, pos: c.Pos, operand: list})
	}
	defer s.enterConditional()()
	operands := s.unify(c.Pos, name, slicefn.Map(c.Args, s.expr))
	if len(operands) == 1 {
		return operands[0]
	}
	return expr.Coalesce(operands...)
}

// list checks that e can be unnested.
func (b *binder) list(pos unbound.Pos, e *expr.Expr) *expr.Expr {
	switch e.Type.Kind {
	case types.KindNull:
		return b.coerce(pos, e, types.List(types.Null))
	case types.KindList, types.KindFixedList, types.KindMap:
	default:
		b.failf(pos, "only a list can be unnested, not %s", e.Type)
	}
	return e
}

func (b *binder) scalarFunction(pos unbound.Pos, name string) *function.Scalar {
	f := b.env.Functions.Scalar(name)
	if f == nil || pos != (unbound.Pos{}) && dialect.Has(name) {
		b.unknown(pos, "function", name, b.functionNames())
	}
	return f
}

func (b *binder) functionNames() []string {
	return slices.Concat(b.env.Functions.Names(), slices.Sorted(maps.Keys(forms)), slicefn.Map(window.Functions(), func(f window.Function) string { return f.Name }))
}

func isLambda(e unbound.Expr) bool {
	_, ok := e.(*unbound.Lambda)
	return ok
}

func (s *scope) scalarCall(c *unbound.Call, f *function.Scalar) *expr.Expr {
	args := slicefn.Map(c.Args, s.expr)
	if f.Name == structExtract && len(args) == 2 && isText(args[1]) {
		return s.structField(c.Pos, args[0], unbound.Name{Text: string(args[1].Value.Bytes), Exact: c.Pos == unbound.Pos{}})
	}
	return s.apply(c.Pos, f, args...)
}

// apply binds a call of a scalar function.
func (b *binder) apply(pos unbound.Pos, f *function.Scalar, args ...*expr.Expr) *expr.Expr {
	call, err := expr.Call(f, args...)
	if err != nil {
		if retried, retryErr := expr.Call(f, typeTexts(args)...); retryErr == nil {
			call, err = retried, nil
		}
	}
	b.check(pos, err)
	b.spendType(pos, call.Type)
	return call.MapArgs(b.fold)
}

// typeTexts gives the text literals among args the type of the first other argument, where they can have it.
func typeTexts(args []*expr.Expr) []*expr.Expr {
	other := slices.IndexFunc(args, func(arg *expr.Expr) bool { return !isText(arg) })
	return slicefn.Map(args, func(arg *expr.Expr) *expr.Expr {
		if other >= 0 && isText(arg) {
			if value, err := cast.Value(*arg.Value, args[other].Type); err == nil {
				return expr.Literal(value)
			}
		}
		return arg
	})
}

// spendType counts the parts of a nested type, which a chain of queries could double at every step.
func (b *binder) spendType(pos unbound.Pos, t types.Type) {
	b.spend(pos, len(t.Fields))
	for _, f := range t.Fields {
		b.spendType(pos, f.Type)
	}
}

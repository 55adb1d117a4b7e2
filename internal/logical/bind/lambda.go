package bind

import (
	"slices"
	"strings"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/function/nested"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// lambdaFunctions are in the order of their uses.
var lambdaFunctions = sync.OnceValue(nested.LambdaFunctions)

// lambdaUse reports what the function of that name does with a lambda, if it takes one.
func lambdaUse(name string) (expr.LambdaUse, bool) {
	for use, f := range lambdaFunctions() {
		if name = strings.ToLower(name); name == f.Name || slices.Contains(f.Aliases, name) {
			return expr.LambdaUse(use), true
		}
	}
	return 0, false
}

func takesLambda(name string) bool {
	_, ok := lambdaUse(name)
	return ok
}

// lambdaCall binds a call that has a lambda among its arguments, or should have.
func (s *scope) lambdaCall(c *unbound.Call) *expr.Expr {
	use, ok := lambdaUse(c.Function)
	switch {
	case !ok:
		s.failf(c.Pos, "%s takes no lambda", c.Function)
	case c.Distinct || c.Filter != nil:
		s.failf(c.Pos, "%s is not an aggregate, so it takes no DISTINCT or FILTER", c.Function)
	case len(c.Args) != 2 && (len(c.Args) != 3 || use != expr.Reduce) || !isLambda(c.Args[1]):
		s.failf(c.Pos, "%s takes a list and a lambda, such as lambda x: x + 1", c.Function)
	}
	list, lambda := s.expr(c.Args[0]), c.Args[1].(*unbound.Lambda)
	switch list.Type.Kind {
	case types.KindNull:
		return list
	case types.KindList, types.KindFixedList:
	default:
		s.failf(c.Pos, "%s needs a list, not %s", c.Function, list.Type)
	}
	if use == expr.Reduce {
		return s.reduce(c, lambda, list)
	}
	parameters, body := s.lambdaBody(lambda, list.Type.Elem())
	if use == expr.Filter {
		if kind := body.Type.Kind; kind != types.KindBool && kind != types.KindNull {
			s.failf(lambda.Pos, "%s needs a BOOLEAN, not %s", c.Function, body.Type)
		}
		body = s.coerce(lambda.Pos, body, types.Bool)
	}
	return s.applyLambda(c.Pos, use, parameters, body, list)
}

// reduce binds list_reduce. The result so far has a type that holds both the first value and what the body
// makes of that.
func (s *scope) reduce(c *unbound.Call, lambda *unbound.Lambda, list *expr.Expr) *expr.Expr {
	element := list.Type.Elem()
	soFar, first := element, slicefn.Map(c.Args[2:], s.expr)
	if first != nil && first[0].Type.Kind != types.KindNull {
		soFar = first[0].Type
	}
	parameters, body := s.lambdaBody(lambda, soFar, element)
	wider, ok := cast.Common(soFar, body.Type)
	if !ok {
		s.failf(lambda.Pos, "%s starts with %s, but its lambda gives %s; add a cast", c.Function, soFar, body.Type)
	}
	if wider.Kind == types.KindDecimal { // each step may add digits
		wider = types.Decimal(types.MaxPrecision, int(wider.Scale))
	}
	if first == nil {
		element, list = wider, s.coerce(c.Pos, list, types.List(wider))
	} else {
		first[0] = s.coerce(c.Pos, first[0], wider)
	}
	if !wider.Equal(soFar) {
		parameters, body = s.lambdaBody(lambda, wider, element)
	}
	return s.applyLambda(c.Pos, expr.Reduce, parameters, s.coerce(lambda.Pos, body, wider), append([]*expr.Expr{list}, first...)...)
}

// lambdaBody binds a lambda whose parameters have the given types, and may end with a position.
func (s *scope) lambdaBody(lambda *unbound.Lambda, given ...types.Type) ([]expr.Column, *expr.Expr) {
	if n := len(lambda.Parameters); n != len(given) && n != len(given)+1 {
		s.failf(lambda.Pos, "this lambda takes %s and perhaps a position, not %d", count(len(given), "parameter"), n)
	}
	fields, byName, calls, windows := s.fields, s.byName, len(s.calls), len(s.windows)
	s.spend(lambda.Pos, len(fields))
	s.fields, s.byName = slices.Clone(fields), nil
	var parameters []expr.Column
	for i, name := range lambda.Parameters {
		parameters = append(parameters, s.env.NewColumn(name.Text, append(given, types.Int64)[i]))
		for at, f := range s.fields {
			if matches(name, f.name) && at >= len(fields) {
				s.failf(lambda.Pos, "the parameter %q is named twice", name.Text)
			} else if strings.EqualFold(name.Text, f.name) && at < len(fields) {
				s.fields[at].reach = qualifiedOnly
			}
		}
		s.fields = append(s.fields, field{name: name.Text, column: parameters[i], reach: listed})
	}
	leave := s.enterConditional()
	body := s.expr(lambda.Body)
	leave()
	s.fields, s.byName = fields, byName
	s.checkLambda(lambda.Pos, parameters, body, calls, windows)
	return parameters, body
}

// checkLambda refuses what an operator would have to compute for each element. The body's aggregates and
// windows are the block's from the given ones on.
func (s *scope) checkLambda(pos unbound.Pos, parameters []expr.Column, body *expr.Expr, calls, windows int) {
	refuse := func(what string, exprs ...*expr.Expr) {
		reads := s.reads(exprs...)
		for _, p := range parameters {
			if reads[p.ID] {
				s.failf(pos, "%s cannot read the lambda's parameter %q", what, p.Name)
			}
		}
	}
	for _, call := range s.calls[calls:] {
		refuse("an aggregate", operandsOf(call)...)
	}
	for _, w := range s.windows[windows:] {
		w.MapExprs(func(e *expr.Expr) *expr.Expr { refuse("a window function", e); return e })
	}
	for _, c := range expr.Columns(body) {
		if s.deferred[c.ID] != nil {
			refuse("a subquery or unnest", c.Ref())
		}
	}
}

// applyLambda computes once for each row whatever reads no parameter and is safe to compute in vain.
func (b *binder) applyLambda(pos unbound.Pos, use expr.LambdaUse, parameters []expr.Column, body *expr.Expr, operands ...*expr.Expr) *expr.Expr {
	e := expr.Apply(use, operands, parameters, body, func(part *expr.Expr) bool {
		readsParameter := part.Any(func(e *expr.Expr) bool {
			b.spend(pos, 1)
			return e.Op == expr.OpColumn && expr.IndexOf(parameters, e.Column) >= 0
		})
		return !readsParameter && (!delicate(part) || b.once[part] == always)
	})
	b.spendType(pos, e.Type)
	return e
}

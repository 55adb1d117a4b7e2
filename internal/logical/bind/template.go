package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// maxRepeated is the most nodes in an operand that an expansion may simply repeat. Templates within one
// another would otherwise double the expression at each level.
const maxRepeated = 64

// boundOperand is an operand, the clause that it was bound in, and whether its expansion has used it yet.
type boundOperand struct {
	value             *expr.Expr
	barred, noWindows string
	used              bool
}

// template binds the expression that t stands for.
func (s *scope) template(t *unbound.Template) *expr.Expr {
	bound := slicefn.Map(t.Args, s.expr)
	operands := slicefn.Map(bound, func(e *expr.Expr) *unbound.Operand {
		return &unbound.Operand{Pos: t.Pos, Type: e.Type, Constant: e.Value, Bound: &boundOperand{value: e, barred: s.barred, noWindows: s.noWindows}}
	})
	expansion, err := t.Expander.Expand(operands)
	s.check(t.Pos, err)
	result := s.expr(expansion)
	for _, operand := range bound {
		if larger(operand, maxRepeated) {
			result = s.computeOnce(t.Pos, result, operand, bound)
		}
	}
	return result
}

// operand binds one use of o, which may be in a clause that allows less than the template's own did.
func (s *scope) operand(o *unbound.Operand) *expr.Expr {
	use := o.Bound.(*boundOperand)
	switch {
	case s.barred != use.barred && s.hasAggregate(use.value):
		s.failf(o.Pos, "an aggregate is not allowed in %s", s.barred)
	case s.noWindows != use.noWindows && s.hasWindow(use.value):
		s.failf(o.Pos, "a window function is not allowed in %s", s.noWindows)
	case s.noWindows != use.noWindows && s.hasUnnest(use.value):
		s.failf(o.Pos, "a list cannot be exploded in %s", s.noWindows)
	case use.used:
		return s.share(o.Pos, use.value, unlessConditional)
	}
	use.used = true
	return use.value
}

func larger(e *expr.Expr, nodes int) bool {
	return e.Any(func(*expr.Expr) bool { nodes--; return nodes < 0 })
}

// computeOnce returns e with a single copy of part, which is one of its operands. If it had several, it becomes
// list_transform([part], lambda x: e)[1], since that is right within a conditional or a lambda too.
func (b *binder) computeOnce(pos unbound.Pos, e, part *expr.Expr, operands []*expr.Expr) *expr.Expr {
	parameter, copies := b.env.NewColumn("operand", part.Type), 0
	var replace func(*expr.Expr) *expr.Expr
	replace = func(e *expr.Expr) *expr.Expr {
		if e == part {
			copies++
			return parameter.Ref()
		} else if slices.Contains(operands, e) {
			return e
		}
		return e.MapArgs(replace)
	}
	body := replace(e)
	if copies < 2 || body.Any(func(e *expr.Expr) bool { return e.Properties.Waits }) {
		return e
	}
	single := b.apply(pos, b.scalarFunction(pos, "list_value"), part)
	return b.apply(pos, b.scalarFunction(pos, "list_extract"), b.applyLambda(pos, expr.Transform, []expr.Column{parameter}, body, single), bigint(1))
}

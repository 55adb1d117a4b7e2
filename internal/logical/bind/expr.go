package bind

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// expr binds an expression in the scope.
func (s *scope) expr(e unbound.Expr) *expr.Expr {
	s.descend(e.Position())
	defer s.ascend()
	s.spend(e.Position(), 1)
	return s.fold(s.dispatchExpr(e))
}

func (s *scope) dispatchExpr(e unbound.Expr) *expr.Expr {
	switch e := e.(type) {
	case *unbound.Column:
		return s.column(e)
	case *unbound.Literal:
		return expr.Literal(e.Value)
	case *unbound.Call:
		return s.call(e)
	case *unbound.Template:
		return s.template(e)
	case *unbound.Operand:
		return s.operand(e)
	case *unbound.Cast:
		return s.explicitCast(e)
	case *unbound.Compare:
		return s.compareRows(e.Pos, e.Comparison, s.row(e.Left), s.row(e.Right))
	case *unbound.Between:
		arg := s.row(e.Arg)
		low := s.compareRows(e.Pos, types.Ge, arg, s.row(e.Low))
		return expr.And(low, s.compareRows(e.Pos, types.Le, s.shareRow(e.Pos, arg), s.row(e.High)))
	case *unbound.Logic:
		return s.logic(e)
	case *unbound.Not:
		return expr.Not(s.condition(e.Arg, "NOT"))
	case *unbound.IsNull:
		if _, isRow := e.Arg.(*unbound.Row); isRow {
			s.failf(e.Pos, "IS NULL cannot test a row of values; test each of them")
		}
		return expr.IsNull(s.expr(e.Arg))
	case *unbound.In:
		return s.in(e)
	case *unbound.Case:
		return s.caseExpr(e)
	case *unbound.Subquery:
		return s.scalarSubquery(e)
	case *unbound.Exists:
		return s.placeholder("exists", types.Bool, &deferred{kind: mark, pos: e.Pos, plan: s.relation(e.Query, s.inner()).node})
	case *unbound.Any:
		return s.anySubquery(e)
	case *unbound.Star:
		s.failf(e.Pos, "* can only be a select item, or the argument of count")
	case *unbound.Row:
		return s.rowValue(e)
	case *unbound.Lambda:
		s.failf(e.Pos, "a lambda can only be the argument of a function")
	}
	panic(fmt.Sprintf("bind: unknown expression %T", e))
}

// rowValue binds a row that is not being compared, as a struct with the fields v1, v2 and so on.
func (s *scope) rowValue(row *unbound.Row) *expr.Expr {
	var args []*expr.Expr
	for i, item := range row.Items {
		args = append(args, expr.Literal(types.StringValue(fmt.Sprint("v", i+1))), s.expr(item))
	}
	return s.apply(row.Pos, s.scalarFunction(row.Pos, "struct_pack"), args...)
}

// condition binds an expression that must be a boolean.
func (s *scope) condition(e unbound.Expr, user string) *expr.Expr {
	bound := s.expr(e)
	if kind := bound.Type.Kind; kind != types.KindBool && kind != types.KindNull && !isText(bound) {
		s.failf(e.Position(), "%s needs a BOOLEAN, not %s", user, bound.Type)
	}
	return s.coerce(e.Position(), bound, types.Bool)
}

// conjuncts binds an optional clause to the conditions that must all hold.
func (s *scope) conjuncts(e unbound.Expr, clause string) []*expr.Expr {
	if e == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.condition(e, clause).Operands(expr.OpAnd)), func(c *expr.Expr) bool {
		return isLiteral(c) && c.Value.Bool()
	})
}

func (s *scope) logic(e *unbound.Logic) *expr.Expr {
	connect, name := expr.And, "AND"
	if e.Or {
		connect, name = expr.Or, "OR"
	}
	return connect(slicefn.Map(e.Operands, func(operand unbound.Expr) *expr.Expr { return s.condition(operand, name) })...)
}

func (s *scope) explicitCast(e *unbound.Cast) *expr.Expr {
	convert := expr.Cast
	if e.Try {
		convert = expr.TryCast
	}
	arg := s.expr(e.Arg)
	if isText(arg) && !e.Try && s.conditionals == 0 { // a bad literal is best reported now, with its place
		return s.coerce(e.Pos, arg, e.Type)
	}
	converted, err := convert(arg, e.Type)
	s.check(e.Pos, err)
	return converted
}

// enterConditional starts an expression that may skip operands, and returns the function that ends it.
func (b *binder) enterConditional() (leave func()) {
	b.conditionals++
	return func() { b.conditionals-- }
}

func (s *scope) caseExpr(e *unbound.Case) *expr.Expr {
	defer s.enterConditional()()
	var operand, conditions, results []*expr.Expr
	if e.Operand != nil {
		operand = s.row(e.Operand)
	}
	for _, branch := range e.Branches {
		if operand == nil {
			conditions = append(conditions, s.condition(branch.When, "WHEN"))
		} else {
			conditions = append(conditions, s.compareRows(branch.When.Position(), types.Eq, s.shareRow(e.Pos, operand), s.row(branch.When)))
		}
		results = append(results, s.expr(branch.Then))
	}
	otherwise := expr.Literal(types.NullValue(types.Null))
	if e.Else != nil {
		otherwise = s.expr(e.Else)
	}
	results = s.unify(e.Pos, "CASE", append(results, otherwise))
	var args []*expr.Expr
	for i, condition := range conditions {
		args = append(args, condition, results[i])
	}
	return expr.Case(append(args, results[len(conditions)])...)
}

// reuse says when an expression with several uses is computed ahead of them, into a column.
type reuse uint8

const (
	// Within a conditional it may not be needed at all, and is left to the evaluator, which computes
	// what one operator repeats only once.
	unlessConditional reuse = iota + 1
	// A join compares it with many rows, and knows nothing of the conditional around it.
	beforeJoin
	// Several operators read it.
	always
)

// share prepares e for one more use.
func (b *binder) share(pos unbound.Pos, e *expr.Expr, when reuse) *expr.Expr {
	e.Any(func(e *expr.Expr) bool {
		b.spend(pos, 1)
		if d := b.deferred[e.Column]; d != nil {
			d.shared = true
		}
		return false
	})
	if !e.Repeatable() || when == beforeJoin && e.CanFail() {
		b.once[e] = max(b.once[e], when)
	}
	return e
}

func (b *binder) shareRow(pos unbound.Pos, row []*expr.Expr) []*expr.Expr {
	for _, e := range row {
		b.share(pos, e, unlessConditional)
	}
	return row
}

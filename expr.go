package tailrace

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Expr computes a value for each row, by the rules of SQL. It is immutable.
//
// Where a method or function takes an operand as any, that is an Expr, or a Go value to be passed to [Lit].
// So a string operand is text, and a column needs [Col].
type Expr struct {
	node  unbound.Expr
	alias string
	baggage
}

// use returns the tree of e, and takes on what it carries.
func (b *baggage) use(e Expr) unbound.Expr {
	b.add(e.baggage)
	if e.node == nil {
		b.fail(errors.New("an Expr is the zero value: start from Col or Lit"))
	}
	return e.node
}

func operand(value any) Expr {
	if e, ok := value.(Expr); ok {
		return e
	}
	return Lit(value)
}

// build returns the expression that node makes of the operands' trees.
func build(operands []any, node func(args []unbound.Expr) unbound.Expr) Expr {
	var e Expr
	args := make([]unbound.Expr, len(operands))
	for i, value := range operands {
		args[i] = e.use(operand(value))
	}
	e.node = node(args)
	return e
}

// Col is the column with exactly that name. More names continue a dotted path, as in SQL: Col("t", "id") is
// the column id of the table that [DataFrame.As] named t.
func Col(name string, path ...string) Expr {
	return Expr{node: &unbound.Column{Path: exactAll(name, path)}}
}

// Lit is a constant, of the type that the package's documentation gives. Nil is NULL, and a [Decimal] keeps its
// own scale. As in SQL, text and numbers take the type of what they are compared with, so
// Col("day").Ge("2024-01-01") compares dates.
func Lit(value any) Expr {
	constant, err := valueOf(value)
	if err != nil {
		err = fmt.Errorf("a constant of type %T: %w", value, err)
	}
	return Expr{node: &unbound.Literal{Value: constant}, baggage: baggage{err: err}}
}

// SQLExpr is an expression in SQL, such as "price * (1 - discount)".
func SQLExpr(text string) Expr {
	node, err := sql.ParseExpr(text)
	return Expr{node: node, baggage: baggage{err: err}}
}

// Call calls any scalar, aggregate or window function that SQL can, such as Call("upper", Col("name")).
func Call(function string, args ...any) Expr {
	return build(args, func(args []unbound.Expr) unbound.Expr { return &unbound.Call{Function: function, Args: args} })
}

// Alias names the column that e gives.
func (e Expr) Alias(name string) Expr {
	if name == "" {
		e.fail(errors.New("a column's name cannot be empty"))
	}
	e.alias = name
	return e
}

// Add is e + other. Overflow is an error, here and in all arithmetic.
func (e Expr) Add(other any) Expr { return Call("+", e, other) }

// Sub is e - other.
func (e Expr) Sub(other any) Expr { return Call("-", e, other) }

// Mul is e * other.
func (e Expr) Mul(other any) Expr { return Call("*", e, other) }

// Div is e / other, which keeps the fraction even for integers.
func (e Expr) Div(other any) Expr { return Call("/", e, other) }

// IntDiv is e // other, which drops the fraction.
func (e Expr) IntDiv(other any) Expr { return Call("//", e, other) }

// Mod is e % other.
func (e Expr) Mod(other any) Expr { return Call("%", e, other) }

// Neg is -e.
func (e Expr) Neg() Expr { return Call("-", e) }

// Eq is e = other. Like every comparison, it is NULL when either side is.
func (e Expr) Eq(other any) Expr { return e.compare(types.Eq, other) }

// Ne is e <> other.
func (e Expr) Ne(other any) Expr { return e.compare(types.Ne, other) }

// Lt is e < other.
func (e Expr) Lt(other any) Expr { return e.compare(types.Lt, other) }

// Le is e <= other.
func (e Expr) Le(other any) Expr { return e.compare(types.Le, other) }

// Gt is e > other.
func (e Expr) Gt(other any) Expr { return e.compare(types.Gt, other) }

// Ge is e >= other.
func (e Expr) Ge(other any) Expr { return e.compare(types.Ge, other) }

// IsDistinctFrom is [Expr.Ne] with NULL as an ordinary value, so it is never NULL itself.
func (e Expr) IsDistinctFrom(other any) Expr { return e.compare(types.Distinct, other) }

func (e Expr) compare(c types.Comparison, other any) Expr {
	return build([]any{e, other}, func(args []unbound.Expr) unbound.Expr {
		return &unbound.Compare{Comparison: c, Left: args[0], Right: args[1]}
	})
}

// And is true when both e and other are.
func (e Expr) And(other any) Expr { return e.connect(false, other) }

// Or is true when either e or other is.
func (e Expr) Or(other any) Expr { return e.connect(true, other) }

// connect keeps a chain of one operator flat, so that a long one is not deep.
func (e Expr) connect(or bool, other any) Expr {
	return build([]any{e, other}, func(args []unbound.Expr) unbound.Expr {
		if chain, ok := args[0].(*unbound.Logic); ok && chain.Or == or {
			args = slices.Concat(chain.Operands, args[1:])
		}
		return &unbound.Logic{Or: or, Operands: args}
	})
}

// Not is true when e is false, and NULL when e is.
func (e Expr) Not() Expr {
	return build([]any{e}, func(args []unbound.Expr) unbound.Expr { return &unbound.Not{Arg: args[0]} })
}

// IsNull is whether e is NULL.
func (e Expr) IsNull() Expr {
	return build([]any{e}, func(args []unbound.Expr) unbound.Expr { return &unbound.IsNull{Arg: args[0]} })
}

// IsNotNull is whether e is not NULL.
func (e Expr) IsNotNull() Expr { return e.IsNull().Not() }

// In is whether e equals one of the values. With none, it is false.
func (e Expr) In(values ...any) Expr {
	if len(values) == 0 {
		return e.IsNull().And(false) // a mistake in e is still reported
	}
	return build(append([]any{e}, values...), func(args []unbound.Expr) unbound.Expr {
		return &unbound.In{Arg: args[0], List: args[1:]}
	})
}

// Between is whether low <= e and e <= high.
func (e Expr) Between(low, high any) Expr {
	return build([]any{e, low, high}, func(args []unbound.Expr) unbound.Expr {
		return &unbound.Between{Arg: args[0], Low: args[1], High: args[2]}
	})
}

// Like is whether e matches a pattern, in which % stands for any text and _ for any one character.
func (e Expr) Like(pattern any) Expr { return Call("like", e, pattern) }

// Cast converts e to another type. A value that cannot be converted is an error.
func (e Expr) Cast(to DataType) Expr { return e.cast(to, false) }

// TryCast is [Expr.Cast] with NULL for a value that cannot be converted.
func (e Expr) TryCast(to DataType) Expr { return e.cast(to, true) }

func (e Expr) cast(to DataType, try bool) Expr {
	e.fail(to.err)
	return build([]any{e}, func(args []unbound.Expr) unbound.Expr { return &unbound.Cast{Arg: args[0], Type: to.t, Try: try} })
}

// Field is a field of a struct. It names its column after the field.
func (e Expr) Field(name string) Expr {
	field := Call("struct_extract", e, name)
	field.alias = name
	return field
}

// Element is a list's element at a position counted from 1, or a map's value for a key. It is NULL if there is none.
func (e Expr) Element(at any) Expr { return Call("element_at", e, at) }

// Coalesce is the first of the values that is not NULL. Those after it are not evaluated.
func Coalesce(values ...any) Expr { return Call("coalesce", values...) }

// Case is a conditional that waits for [Case.Otherwise].
type Case struct{ branches []any } // condition, result, condition, result, ...

// When starts a conditional that gives result where condition is true. A branch is evaluated only for the rows that take it.
func When(condition Expr, result any) Case { return Case{}.When(condition, result) }

// When adds a branch for the rows that no earlier one took.
func (c Case) When(condition Expr, result any) Case {
	return Case{append(slices.Clip(c.branches), condition, operand(result))}
}

// Otherwise ends the conditional with the result for all other rows, which may be nil.
func (c Case) Otherwise(result any) Expr {
	if len(c.branches) == 0 {
		return operand(result)
	}
	return build(append(slices.Clip(c.branches), result), func(args []unbound.Expr) unbound.Expr {
		node := &unbound.Case{Else: args[len(args)-1]}
		for pair := range slices.Chunk(args[:len(args)-1], 2) {
			node.Branches = append(node.Branches, unbound.Branch{When: pair[0], Then: pair[1]})
		}
		return node
	})
}

// CountRows is the aggregate count(*).
func CountRows() Expr { return Call("count", Expr{node: &unbound.Star{}}) }

// Count is how many values of e are not NULL. The other aggregates also skip NULLs, and are NULL if that leaves nothing.
func (e Expr) Count() Expr { return Call("count", e) }

// Sum is the total of e.
func (e Expr) Sum() Expr { return Call("sum", e) }

// Avg is the mean of e.
func (e Expr) Avg() Expr { return Call("avg", e) }

// Min is the least value of e.
func (e Expr) Min() Expr { return Call("min", e) }

// Max is the greatest value of e.
func (e Expr) Max() Expr { return Call("max", e) }

// Distinct makes the aggregate e see each value once: Col("x").Count().Distinct() is count(DISTINCT x).
func (e Expr) Distinct() Expr {
	return e.withCall("Distinct", func(c *unbound.Call) { c.Distinct = true })
}

// SortKey is an expression and the direction in which [DataFrame.Sort] orders it.
type SortKey struct {
	expr                   Expr
	descending, nullsFirst bool
}

// Asc sorts by e from the least value up. NULL is the largest value, and so comes last.
func (e Expr) Asc() SortKey { return SortKey{expr: e} }

// Desc sorts by e from the greatest value down, with NULLs first.
func (e Expr) Desc() SortKey { return SortKey{expr: e, descending: true, nullsFirst: true} }

// NullsFirst puts NULLs before all values.
func (k SortKey) NullsFirst() SortKey { return SortKey{k.expr, k.descending, true} }

// NullsLast puts NULLs after all values.
func (k SortKey) NullsLast() SortKey { return SortKey{k.expr, k.descending, false} }

// Package expr is typed expression trees, and their evaluation over batches.
//
// An [Expr] is immutable data: it names columns by id and functions by name. Logic, comparisons and
// conditionals are operators of their own, because rules take them apart and the evaluator skips their
// operands. Everything else is a call, of which only its [function.Properties] are known.
//
// Subpackage eval compiles trees for one goroutine to run.
package expr

import (
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// ColumnID identifies a column within a plan. Two columns with the same id hold the same values,
// apart from the NULLs that an outer join pads them with.
type ColumnID int32

// Column is a column of a plan node's output. Its name is only for people to read.
type Column struct {
	ID   ColumnID
	Name string
	Type types.Type
}

// Op says what an expression does with its arguments.
type Op uint8

// The operators.
const (
	OpColumn   Op = iota // the column with id Column, called Name
	OpLiteral            // Value
	OpCall               // the function called Name
	OpCast               // Args[0] as Type
	OpTryCast            // the same, with NULL in place of an error
	OpCompare            // Args[0] and Args[1], which have one type, under Comparison
	OpIn                 // whether Args[0] equals one of Values, which have its type and may include NULL
	OpIsNull             // whether Args[0] is NULL
	OpNot                // the negation of Args[0]
	OpAnd                // two or more operands
	OpOr                 // two or more operands
	OpCase               // condition, result, condition, result, ..., the result otherwise
	OpCoalesce           // the first operand that is not NULL
	OpLambda             // Lambda over the list Args[0]; then a reduction's first value, if any, and what Lambda captures
)

// Expr is a node of an expression tree.
type Expr struct {
	Op         Op
	Type       types.Type
	Args       []*Expr             `json:",omitempty"`
	Column     ColumnID            `json:",omitempty"`
	Name       string              `json:",omitempty"`
	Value      *types.Value        `json:",omitempty"`
	Values     []types.Value       `json:",omitempty"`
	Comparison types.Comparison    `json:",omitempty"`
	Lambda     *Lambda             `json:",omitempty"`
	Properties function.Properties `json:",omitzero"` // of a call or cast itself, without its arguments
}

// Ref returns a reference to the column.
func (c Column) Ref() *Expr { return &Expr{Op: OpColumn, Type: c.Type, Column: c.ID, Name: c.Name} }

// Literal returns a constant.
func Literal(v types.Value) *Expr { return &Expr{Op: OpLiteral, Type: v.Type, Value: &v} }

// Bool returns the literal TRUE or FALSE.
func Bool(b bool) *Expr { return Literal(types.BoolValue(b)) }

// Compare compares two expressions of one type.
func Compare(c types.Comparison, left, right *Expr) *Expr {
	return &Expr{Op: OpCompare, Type: types.Bool, Comparison: c, Args: []*Expr{left, right}}
}

// In tests e against constants of its type.
func In(e *Expr, values []types.Value) *Expr {
	return &Expr{Op: OpIn, Type: types.Bool, Args: []*Expr{e}, Values: values}
}

// IsNull tests e for NULL.
func IsNull(e *Expr) *Expr { return &Expr{Op: OpIsNull, Type: types.Bool, Args: []*Expr{e}} }

// Not negates e.
func Not(e *Expr) *Expr { return &Expr{Op: OpNot, Type: types.Bool, Args: []*Expr{e}} }

// And is TRUE when all operands are, and so when there are none.
func And(operands ...*Expr) *Expr { return connect(OpAnd, operands) }

// Or is TRUE when any operand is.
func Or(operands ...*Expr) *Expr { return connect(OpOr, operands) }

func connect(op Op, operands []*Expr) *Expr {
	var flat []*Expr
	for _, operand := range operands {
		flat = append(flat, operand.Operands(op)...)
	}
	switch len(flat) {
	case 0:
		return Bool(op == OpAnd)
	case 1:
		return flat[0]
	}
	return &Expr{Op: op, Type: types.Bool, Args: flat}
}

// Operands returns the arguments of e if its operator is op, and otherwise e alone.
func (e *Expr) Operands(op Op) []*Expr {
	if e.Op == op {
		return e.Args[:len(e.Args):len(e.Args)]
	}
	return []*Expr{e}
}

// Case takes pairs of a condition and a result, then the result when no condition is TRUE. The results have one type.
func Case(args ...*Expr) *Expr { return &Expr{Op: OpCase, Type: args[len(args)-1].Type, Args: args} }

// Coalesce picks the first of operands of one type that is not NULL.
func Coalesce(operands ...*Expr) *Expr {
	return &Expr{Op: OpCoalesce, Type: operands[0].Type, Args: operands}
}

// Named is an expression and the column that holds its result.
type Named struct {
	Column Column
	Expr   *Expr
}

// Pass returns the item that passes the column through unchanged.
func (c Column) Pass() Named { return Named{c, c.Ref()} }

// Definitions maps the columns of items to their expressions, for [Expr.Substitute].
func Definitions(items []Named) map[ColumnID]*Expr {
	defined := make(map[ColumnID]*Expr, len(items))
	for _, item := range items {
		defined[item.Column.ID] = item.Expr
	}
	return defined
}

// Mapped returns the expressions that an operator's MapExprs goes through.
func Mapped[Op any](mapExprs func(func(*Expr) *Expr) Op) (exprs []*Expr) {
	mapExprs(func(e *Expr) *Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr       *Expr
	Descending bool `json:",omitempty"`
	NullsFirst bool `json:",omitempty"`
}

// AggregateCall applies an aggregate function to the rows of each group.
type AggregateCall struct {
	Column   Column // holds the result
	Function string
	Args     []*Expr `json:",omitempty"` // none for count(*)
	Distinct bool    `json:",omitempty"`
	Filter   *Expr   `json:",omitempty"` // only rows where it is TRUE count
}

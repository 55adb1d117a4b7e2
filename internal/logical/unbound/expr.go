package unbound

import "github.com/tailrace-engine/tailrace/internal/types"

// Expr is a pointer to one of the structs below.
type Expr interface {
	Position() Pos
	expr()
}

type (
	// Column is a dotted name: a column, perhaps after its table and before fields of a struct.
	Column struct {
		Pos
		Path []Name
	}
	// Star is every column, or every column of Table. As a call's only argument it is count(*).
	Star struct {
		Pos
		Table Name
		// The rest edit the columns, which keep their places. Each must name at least one of them, and no
		// column may be named twice.
		Exclude []*Column
		Replace []Item // Expr takes the place of the column that Alias names
		Rename  []Item // Expr is a *Column, which is given the name Alias
	}
	// Literal is a constant. A text literal, a number or NULL takes its type from its use where it can.
	// The value of a parameter is a Literal with no Pos, so that it is never an ordinal.
	Literal struct {
		Pos
		Value types.Value
	}
	// Call is a scalar or aggregate function, or an operator under its symbol: + - * / // % ||, and "-"
	// with one argument. The forms coalesce, nullif, ifnull, if and unnest are written as calls too, and so is
	// grouping(key, ...), which has a bit for each key, the last lowest, that is set where the row's grouping set lacks it.
	Call struct {
		Pos
		Function string
		Args     []Expr
		Distinct bool
		Filter   Expr
		// OrderBy is the order in which an aggregate takes its rows. An integer in it is not an ordinal.
		OrderBy     []SortKey
		IgnoreNulls bool
		Over        *Window // makes it a call of a window function, or of an aggregate as one
	}
	// Lambda is a function written as an argument of a call. In Body its parameters hide columns of the same name.
	Lambda struct {
		Pos
		Parameters []Name
		Body       Expr
	}
	// Cast converts a value. With Try, a value that cannot be converted becomes NULL.
	Cast struct {
		Pos
		Arg  Expr
		Type types.Type
		Try  bool
	}
	// Compare compares two values, or two Rows.
	Compare struct {
		Pos
		Comparison  types.Comparison
		Left, Right Expr
	}
	// Between is Low <= Arg AND Arg <= High, with Arg evaluated once.
	Between struct {
		Pos
		Arg, Low, High Expr
	}
	// Logic is the AND or the OR of two or more operands.
	Logic struct {
		Pos
		Or       bool
		Operands []Expr
	}
	// Not negates its argument. NOT IN, NOT LIKE and the like are written with it.
	Not struct {
		Pos
		Arg Expr
	}
	// IsNull tests for NULL.
	IsNull struct {
		Pos
		Arg Expr
	}
	// In tests Arg against a list.
	In struct {
		Pos
		Arg  Expr
		List []Expr
	}
	// Case picks the first branch whose When is TRUE, or equals Operand if there is one. Else may be nil.
	Case struct {
		Pos
		Operand  Expr
		Branches []Branch
		Else     Expr
	}
	// Row is a parenthesised list of two or more values.
	Row struct {
		Pos
		Items []Expr
	}
	// Subquery is the one value that Query gives, or NULL if it gives no row.
	Subquery struct {
		Pos
		Query Relation
	}
	// Exists is whether Query gives a row.
	Exists struct {
		Pos
		Query Relation
	}
	// Any is whether the comparison holds between Arg and some row of Query. IN is = ANY, and ALL is
	// written as NOT ANY with the comparison negated.
	Any struct {
		Pos
		Comparison types.Comparison
		Arg        Expr
		Query      Relation
	}
)

// Branch is one WHEN of a [Case].
type Branch struct{ When, Then Expr }

func (*Column) expr()   {}
func (*Star) expr()     {}
func (*Literal) expr()  {}
func (*Call) expr()     {}
func (*Lambda) expr()   {}
func (*Cast) expr()     {}
func (*Compare) expr()  {}
func (*Between) expr()  {}
func (*Logic) expr()    {}
func (*Not) expr()      {}
func (*IsNull) expr()   {}
func (*In) expr()       {}
func (*Case) expr()     {}
func (*Row) expr()      {}
func (*Subquery) expr() {}
func (*Exists) expr()   {}
func (*Any) expr()      {}

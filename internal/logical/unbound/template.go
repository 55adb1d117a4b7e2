package unbound

import "github.com/tailrace-engine/tailrace/internal/types"

// Template stands for an expression over Args that can be written only once their types are known. The binder
// binds each of them once, and then binds the expansion in the template's place.
type Template struct {
	Pos
	Name     string // for labels
	Args     []Expr
	Expander Expander
}

// Expander writes the expansion of a [Template], which may use each operand any number of times.
type Expander interface {
	Expand(args []*Operand) (Expr, error)
}

// Operand is a bound argument of a [Template].
type Operand struct {
	Pos
	Type     types.Type
	Constant *types.Value // nil unless it is a literal
	Bound    any          // for the binder alone
}

func (*Template) expr() {}
func (*Operand) expr()  {}

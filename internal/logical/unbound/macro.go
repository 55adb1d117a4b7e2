package unbound

import "github.com/tailrace-engine/tailrace/internal/types"

// Macro is a relation that stands for a query over its input, which can be written only once the input's
// columns are known. The binder binds Operand for those, and then binds what Expand returns in the macro's place.
type Macro interface {
	Relation
	// Operand returns the input.
	Operand() Relation
	// Expand returns the query, given the columns that a star over the input gives. Its errors have their places.
	Expand(columns types.Schema, evaluate Evaluator) (Relation, error)
}

// Evaluator runs a small query now, with the CTEs that a macro can see, and returns its rows.
type Evaluator func(query Relation) ([][]types.Value, error)

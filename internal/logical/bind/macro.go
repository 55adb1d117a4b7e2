package bind

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// macro binds the query that m stands for.
func (b *binder) macro(m unbound.Macro, in enclosing) relation {
	operand := b.relation(m.Operand(), in)
	columns := slicefn.Map(operand.listed(), func(f field) types.Field { return types.Field{Name: f.name, Type: f.column.Type} })
	expansion, err := m.Expand(columns, func(query unbound.Relation) ([][]types.Value, error) {
		for c := in.ctes; c != nil; c = c.in.ctes {
			if !c.working {
				query = &unbound.With{Tables: []*unbound.Alias{c.definition}, Recursive: c.recursive, Body: query}
			}
		}
		return b.catalog.Evaluate(query)
	})
	if err != nil {
		panic(mistake{err})
	}
	// Binding the operand again would double the work with each macro within it.
	b.ready[m.Operand()] = operand
	defer delete(b.ready, m.Operand())
	return b.relation(expansion, in)
}

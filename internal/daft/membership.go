package daft

import (
	"encoding/json"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// inputName is that of a step's whole input, for its expressions to look in.
var inputName = exact("#input")

// among is whether a value equals any row's value of a column, or any element of its own row's list. Daft looks in
// the row's batch, which makes the answer depend on the size of that.
type among struct{ Args [2]ref }

func (a among) expr(b *builder) unbound.Expr {
	others := b.expr(a.Args[1])
	b.needsInput[b.next()] = true
	return site{name: "is_in", meaning: binary(func(c *site, x, other operand) term {
		switch {
		case other.Constant != nil:
			return isIn(c, []operand{x, other})
		case isList(other.Type):
			return fn("list_contains", other, x)
		}
		values := &unbound.Select{From: &unbound.Table{Name: inputName}, Items: []unbound.Item{{Expr: others}}}
		return &unbound.Any{Comparison: types.Eq, Arg: x, Query: values}
	})}.with(b.expr(a.Args[0]), others)
}

// withInput builds a step whose expressions look in its whole input, which is computed once.
func (b *builder) withInput(s step, text json.RawMessage) unbound.Relation {
	var own struct{ Input ref }
	b.fail(json.Unmarshal(text, &own))
	input := b.frame(own.Input)
	if b.err != nil {
		return nil
	}
	b.built[own.Input] = &unbound.Table{Name: inputName}
	defer func() { b.built[own.Input] = input }()
	return &unbound.With{Tables: []*unbound.Alias{{Input: input, Name: inputName}}, Body: s.relation(b)}
}

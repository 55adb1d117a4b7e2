package unbound

import "github.com/tailrace-engine/tailrace/internal/types"

// Deferred is a [Macro] of a front end's own: Write gives its query, once the columns of Input are known.
type Deferred struct {
	Pos
	Input Relation
	Write func(columns types.Schema) (Relation, error)
}

func (*Deferred) relation() {}

// Operand implements [Macro].
func (d *Deferred) Operand() Relation { return d.Input }

// Expand implements [Macro].
func (d *Deferred) Expand(columns types.Schema, _ Evaluator) (Relation, error) {
	return d.Write(columns)
}

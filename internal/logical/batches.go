package logical

import "github.com/tailrace-engine/tailrace/internal/expr"

// Batches passes its input on in order, no more than Rows at a time.
type Batches struct{ Rows int }

// Output implements [Operator].
func (*Batches) Output(inputs []*Node) []expr.Column { return inputs[0].Columns }

// MapExprs implements [Operator].
func (b *Batches) MapExprs(exprMapper) Operator { return b }

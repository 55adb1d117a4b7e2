package logical

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
)

// Write puts its input in files, in order, and gives a row for each file. It is only ever the root of a plan.
type Write struct {
	Target format.Target
	Items  []expr.Named // the columns of the table that is written
	// PartitionBy is the places of the items whose values name directories. The input is sorted by them, unless
	// the target has a checkpoint.
	PartitionBy []int
	Columns     []expr.Column // a file's path, rows and bytes
}

// Output implements [Operator].
func (w *Write) Output([]*Node) []expr.Column { return w.Columns }

// MapExprs implements [Operator].
func (w *Write) MapExprs(f exprMapper) Operator {
	return &Write{w.Target, expr.MapNamed(w.Items, f), w.PartitionBy, w.Columns}
}

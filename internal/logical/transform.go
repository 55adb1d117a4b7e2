package logical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/transform"
)

// Transform runs a stage of a feature transform on Args. One that tallies gives only Columns. Any other adds them to
// its input's rows, of which it may omit some. It numbers those rows, in its errors and in ranking categories, so
// nothing may filter or reorder them for it.
type Transform struct {
	Stage   transform.Stage
	Args    []*expr.Expr
	Columns []expr.Column
}

// Output implements [Operator].
func (t *Transform) Output(inputs []*Node) []expr.Column {
	if t.Stage.Tallies() {
		return t.Columns
	}
	return slices.Concat(inputs[0].Columns, t.Columns)
}

// MapExprs implements [Operator].
func (t *Transform) MapExprs(f exprMapper) Operator {
	return &Transform{t.Stage, slicefn.Map(t.Args, f), t.Columns}
}

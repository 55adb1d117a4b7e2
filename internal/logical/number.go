package logical

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// NumberRows returns the window whose one call numbers the rows of each partition from 1.
func (e *Env) NumberRows(partition []*expr.Expr, order []expr.SortKey) *Window {
	call := expr.AggregateCall{Column: e.NewColumn("row_number", types.Int64), Function: "row_number"}
	return &Window{Partition: partition, Order: order, Calls: []expr.WindowCall{{AggregateCall: call, Frame: expr.DefaultFrame}}}
}

package window

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// call is a window call bound to a collector's columns.
type call struct {
	expr.WindowCall
	args   []int
	filter int // -1 if there is none
	framer *framer

	function  fn.Bound
	aggregate function.BoundAggregate // if the function has no Evaluate
	result    *vector.Vector
}

func (c *collector) bind(w expr.WindowCall, order []expr.SortKey) (_ *call, err error) {
	bound := &call{WindowCall: w, filter: -1, framer: c.newFramer(w.Frame, order), result: vector.New(w.Column.Type)}
	args := make([]function.Arg, len(w.Args))
	for i, arg := range w.Args {
		bound.args, args[i] = append(bound.args, c.keep(arg)), function.Arg{Type: arg.Type, Constant: arg.Value}
	}
	if w.Filter != nil {
		bound.filter = c.keep(w.Filter)
	}
	if f := fn.Lookup(w.Function); f != nil {
		bound.function, err = f.Bind(args)
	} else {
		bound.aggregate, err = aggregate.Bind(c.query.Functions, w.AggregateCall)
	}
	return bound, err
}

// evaluate returns the call's result for each collected row.
func (b *call) evaluate(c *collector) (*vector.Vector, error) {
	var args vector.Batch
	rows := &c.window
	rows.Args, rows.IgnoreNulls, rows.Frame = args.Pick(c.rows, b.args).Columns, b.IgnoreNulls, b.framer.start(c)
	if b.function.Evaluate != nil {
		b.result.Reset(c.rows.Len)
		return b.result, b.function.Evaluate(b.result, rows)
	}
	a := &framedAggregate{ctx: c.ctx, bound: b.aggregate, account: c.account, rows: rows, args: args}
	defer a.release()
	if b.filter >= 0 {
		a.applyFilter(c.rows.Columns[b.filter])
	}
	return a.evaluate(b.result, b.Frame, b.Distinct)
}

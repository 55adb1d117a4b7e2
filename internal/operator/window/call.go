package window

import (
	"fmt"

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
	ranked    *function.Ranked        // if the aggregate is a quantile
	result    *vector.Vector

	counted *marks           // under IGNORE NULLS
	framed  *framedAggregate // while rows are being evaluated
	scratch *aggregateScratch
	picker  picker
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
	if w.IgnoreNulls {
		bound.counted = c.newMarks()
	}
	if f := fn.Lookup(w.Function); f != nil {
		bound.function, err = f.Bind(args)
	} else {
		bound.aggregate, err = aggregate.Bind(c.query.Functions, w.AggregateCall)
	}
	if err == nil && bound.aggregate.Collects {
		accumulator := bound.aggregate.New(c.account)
		defer accumulator.Release()
		if ranker, ok := accumulator.(function.Ranker); ok {
			bound.ranked = ranker.Ranked()
		}
	}
	return bound, err
}

func (b *call) explain(err error) error {
	return fmt.Errorf("in %s over a window: %w", b.Function, err)
}

// start prepares for the rows that c has collected.
func (b *call) start(c *collector) error {
	if b.framer.start(c); b.function.Evaluate == nil {
		b.framed = newFramedAggregate(c, b)
		return b.framed.start()
	}
	if b.counted != nil {
		var places []uint32
		for page := range c.pages.len() {
			values := c.columns[b.args[0]].get(page)
			places = places[:0]
			for i := range values.Len {
				if !values.IsNull(i) {
					places = append(places, uint32(i))
				}
			}
			b.counted.add(places, page < c.pages.len()-1)
		}
	}
	return nil
}

func (b *call) stop() {
	if b.framed != nil {
		b.framed.release()
		b.framed = nil
	}
}

// evaluate returns the call's result for each row of a page.
func (b *call) evaluate(c *collector, page int) (*vector.Vector, error) {
	rows := &c.window
	b.framer.turnTo(c, page)
	if rows.Frame = b.framer.frameOf; b.framed != nil {
		return b.framed.evaluate(rows)
	}
	rows.Args, rows.Counted = rows.Args[:0], nil
	for _, arg := range b.args {
		rows.Args = append(rows.Args, c.columns[arg].get(page))
	}
	if b.counted != nil {
		rows.Counted = b.counted
	}
	rows.Pick = func(result *vector.Vector, picked []int, others *vector.Vector) {
		b.picker.pick(result, c.columns[b.args[0]], &c.pages, picked, others)
	}
	b.result.Reset(len(rows.Peers))
	return b.result, b.function.Evaluate(b.result, rows)
}

// picker fetches values by the numbers of their rows.
type picker struct {
	index, places []uint32
	pageOf        []int
	found         *vector.Vector
	narrower      vector.Narrower
}

// pick is [fn.Rows.Pick], for a column that is cut as given.
func (p *picker) pick(result *vector.Vector, from *column, cut *pages, rows []int, others *vector.Vector) {
	p.index = vector.Resize(p.index, len(rows))
	var source *vector.Vector
	if cut.len() == 1 && others == nil {
		source = from.get(0)
		for i, row := range rows {
			p.index[i] = uint32(max(row, 0))
		}
	} else {
		source = p.collect(from, cut, rows, others)
	}
	if source.Len > 0 {
		result.Gather(source, p.index)
	}
	for i, row := range rows {
		if row == fn.NoRow && others == nil {
			result.SetNull(i)
		}
	}
}

// collect copies the wanted values, visiting each page once, and points the index at the copies.
func (p *picker) collect(from *column, cut *pages, rows []int, others *vector.Vector) *vector.Vector {
	if p.found == nil {
		p.found = vector.New(from.typ)
	}
	p.found.Reset(0)
	const done = -2
	p.pageOf = vector.Resize(p.pageOf, len(rows))
	for i, row := range rows {
		switch p.index[i], p.pageOf[i] = 0, done; {
		case row != fn.NoRow:
			p.pageOf[i] = cut.of(row)
		case others != nil:
			p.pageOf[i] = fn.NoRow
		}
	}
	for next, page := range p.pageOf {
		if page == done {
			continue
		}
		p.places = p.places[:0]
		for i := next; i < len(rows); i++ {
			if p.pageOf[i] != page {
				continue
			}
			place := uint32(i)
			if page != fn.NoRow {
				place = uint32(rows[i] - cut.starts[page])
			}
			if last := len(p.places) - 1; last < 0 || p.places[last] != place { // many rows may want one large value
				p.places = append(p.places, place)
			}
			p.index[i], p.pageOf[i] = uint32(p.found.Len+len(p.places)-1), done
		}
		values := others
		if page != fn.NoRow {
			values = from.get(page)
		}
		p.found.Append(p.narrower.NarrowOne(values, p.places), 0, len(p.places))
	}
	return p.found
}

package daft

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

func windowFunctions() []family {
	return []family{
		each("row_number rank dense_rank", func(name string) meaning {
			return func(c *site, _ []operand) term { return to(c.positional(name), types.Uint64) }
		}),
		each("lag lead", func(name string) meaning {
			return binary(func(c *site, x, fallback operand) term {
				return c.positional(name, x, bigint(option[int64](c, "offset")), conversion{}.of(fallback, fallback.Type, x.Type))
			})
		}),
		each("first_value last_value", func(name string) meaning {
			return unary(func(c *site, x operand) term {
				call := c.positional(name, x)
				call.IgnoreNulls = option[bool](c, "ignore_nulls")
				return call
			})
		}),
	}
}

// positional calls a function that means nothing without a window.
func (c *site) positional(name string, args ...term) *unbound.Call {
	if c.over == nil {
		c.failf("it needs a window: add .over(window)")
	}
	return c.aggregate(name, args...)
}

// frameOfRows is the window of a site, which notes whether the function had a use for it.
type frameOfRows struct {
	window *unbound.Window
	used   bool
}

func (f *frameOfRows) use() *unbound.Window {
	if f == nil {
		return nil
	}
	f.used = true
	return f.window
}

// over applies an aggregate or a window function to a window.
type over struct {
	Arg       ref
	Partition []ref
	Order     []struct {
		Expr             ref
		Desc, NullsFirst bool
	}
	Frame *struct {
		Range      bool
		Start, End frameEnd
		MinPeriods int64
	}
}

// frameEnd is a signed distance from the current row, or else a place that needs none.
type frameEnd struct {
	Offset *wire.Value
	Place  string
}

var framePlaces = map[string]expr.BoundKind{
	"unbounded_preceding": expr.UnboundedPreceding, "current_row": expr.CurrentRow, "unbounded_following": expr.UnboundedFollowing,
}

// bound takes the directions in which lesser and greater distances lie.
func (end frameEnd) bound(lesser, greater expr.BoundKind) unbound.FrameBound {
	if end.Offset == nil {
		return unbound.FrameBound{Kind: framePlaces[end.Place]}
	}
	offset := end.Offset.Value
	switch order := offset.Compare(types.Value{Type: offset.Type}); {
	case order < 0:
		return unbound.FrameBound{Kind: lesser, Offset: fn("-", constant(offset))}
	case order > 0:
		return unbound.FrameBound{Kind: greater, Offset: constant(offset)}
	}
	return unbound.FrameBound{Kind: expr.CurrentRow}
}

func (o over) window(b *builder) *unbound.Window {
	w := &unbound.Window{Partition: b.exprs(o.Partition), Frame: o.frame()}
	for _, key := range o.Order {
		w.OrderBy = append(w.OrderBy, unbound.SortKey{Expr: b.expr(key.Expr), Descending: key.Desc, NullsFirst: key.NullsFirst})
	}
	return w
}

// frame differs from SQL's in three ways. By default it is the whole partition. A range's distances are added
// to the key whichever way that is sorted. And with no distance at either end, a range takes in no ties.
func (o over) frame() *unbound.Frame {
	f := o.Frame
	if f == nil && len(o.Order) == 0 {
		return nil
	} else if f == nil {
		return &unbound.Frame{Units: expr.RowsFrame, Start: unbound.FrameBound{Kind: expr.UnboundedPreceding}, End: unbound.FrameBound{Kind: expr.UnboundedFollowing}}
	}
	units, start, end, lesser, greater := expr.RowsFrame, f.Start, f.End, expr.Preceding, expr.Following
	if f.Range && (start.Offset != nil || end.Offset != nil) {
		units = expr.RangeFrame
	}
	if units == expr.RangeFrame && len(o.Order) > 0 && o.Order[0].Desc {
		if lesser, greater = greater, lesser; !start.isUnbounded() && !end.isUnbounded() {
			start, end = end, start
		}
	}
	return &unbound.Frame{Units: units, Start: start.bound(lesser, greater), End: end.bound(lesser, greater)}
}

func (end frameEnd) isUnbounded() bool {
	return end.Offset == nil && framePlaces[end.Place] != expr.CurrentRow
}

func (o over) expr(b *builder) unbound.Expr {
	const misplaced = "over needs an aggregate or a window function just before it, as in col(\"x\").sum().over(window)"
	window := o.window(b)
	switch arg := b.expr(o.Arg).(type) {
	case *unbound.Call: // a user's aggregate
		windowed := *arg
		windowed.Over = window
		return o.withEnoughRows(&windowed, window)
	case *unbound.Template:
		if plain, ok := arg.Expander.(site); ok && !plain.windowed {
			return site{name: plain.name, options: plain.options, windowed: true, meaning: func(c *site, args []operand) term {
				c.over = &frameOfRows{window: window}
				result := plain.meaning(c, args)
				if !c.over.used {
					return c.failf(misplaced)
				}
				return o.withEnoughRows(result, window)
			}}.with(arg.Args...)
		}
	}
	b.failf(misplaced)
	return nil
}

// withEnoughRows is NULL where the frame has fewer rows than min_periods.
func (o over) withEnoughRows(result term, window *unbound.Window) term {
	if f := window.Frame; o.Frame == nil || o.Frame.MinPeriods <= 1 && f.Start.Kind <= expr.CurrentRow && f.End.Kind >= expr.CurrentRow {
		return result
	}
	rows := &unbound.Call{Function: "count", Over: window}
	return choose(compare(rows, types.Ge, bigint(o.Frame.MinPeriods)), result, nil)
}

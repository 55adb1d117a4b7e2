package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// windowCall adds a call with OVER to the block, and returns the column of its result.
func (s *scope) windowCall(c *unbound.Call) *expr.Expr {
	if s.noWindows != "" {
		s.failf(c.Pos, "a window function is not allowed in %s", s.noWindows)
	}
	defer s.barWindows("another window function")()
	call := expr.WindowCall{IgnoreNulls: c.IgnoreNulls, Frame: expr.DefaultFrame}
	var result types.Type
	f, aggregate := window.Lookup(c.Function), s.env.Functions.Aggregate(c.Function)
	switch {
	case c.IgnoreNulls && (f == nil || !f.TakesIgnoreNulls):
		s.failf(c.Pos, "%s takes no IGNORE NULLS", c.Function)
	case f != nil:
		call.AggregateCall, result = s.windowFunction(c, f)
	case aggregate != nil:
		call.AggregateCall, result = s.aggregateOperands(c, aggregate)
	case s.env.Functions.Scalar(c.Function) != nil || IsForm(c.Function):
		s.failf(c.Pos, "%s is neither an aggregate nor a window function, so it takes no OVER", c.Function)
	default:
		s.unknown(c.Pos, "window function", c.Function, s.functionNames())
	}
	w := &logical.Window{Partition: slicefn.Map(c.Over.Partition, s.expr), Order: s.plainKeys(c.Over.OrderBy)}
	if c.Over.Frame != nil {
		call.Frame = s.frame(c.Pos, c.Over.Frame, w)
	}
	call.Column = s.env.NewColumn(call.Function, result)
	w.Calls, s.windows = []expr.WindowCall{call}, append(s.windows, w)
	return s.reference(c.Pos, field{column: call.Column})
}

func isRowID(name string) bool {
	return strings.EqualFold(name, "row_id") || strings.EqualFold(name, "monotonically_increasing_id")
}

// rowID binds the number of a row, from 0, in the order in which rows reach the select list.
func (s *scope) rowID(pos unbound.Pos) *expr.Expr {
	number := s.windowCall(&unbound.Call{Pos: pos, Function: "row_number", Over: &unbound.Window{}})
	return s.apply(pos, s.scalarFunction(pos, "-"), number, bigint(1))
}

func (s *scope) windowFunction(c *unbound.Call, f *window.Function) (expr.AggregateCall, types.Type) {
	if c.Distinct || c.Filter != nil || c.OrderBy != nil {
		s.failf(c.Pos, "%s is not an aggregate, so it takes no DISTINCT, FILTER or ORDER BY of its own", f.Name)
	}
	bound, args, err := expr.BindScalar(&function.Scalar{Name: f.Name, Bind: func(args []function.Arg) (function.Bound, error) {
		bound, err := f.Bind(args)
		return function.Bound{Args: bound.Args, Result: bound.Result}, err
	}}, slicefn.Map(c.Args, s.expr))
	s.check(c.Pos, err)
	return expr.AggregateCall{Function: f.Name, Args: args}, bound.Result
}

// plainKeys binds an ordering in which neither ordinals nor output names mean anything.
func (s *scope) plainKeys(terms []unbound.SortKey) []expr.SortKey {
	return slicefn.Map(terms, func(term unbound.SortKey) expr.SortKey {
		return expr.SortKey{Expr: s.expr(term.Expr), Descending: term.Descending, NullsFirst: term.NullsFirst}
	})
}

// frame binds a frame of w. A range may widen w's sort key, to the type of its bounds.
func (s *scope) frame(pos unbound.Pos, written *unbound.Frame, w *logical.Window) expr.Frame {
	s.check(pos, written.Check(unbound.Pos{}))
	if written.Units == expr.GroupsFrame && len(w.Order) == 0 {
		s.failf(pos, "a GROUPS frame needs an ORDER BY")
	}
	bound := func(end unbound.FrameBound) expr.FrameBound {
		if end.Offset == nil {
			return expr.FrameBound{Kind: end.Kind}
		}
		if written.Units == expr.RangeFrame {
			return expr.FrameBound{Kind: end.Kind, Offset: s.rangeBound(end, w.Order)}
		}
		offset := s.expr(end.Offset)
		if !offset.Type.IsInteger() && !isText(offset) {
			s.failf(end.Offset.Position(), "a frame's offset in rows or groups must be an integer, not %s", offset.Type)
		}
		return expr.FrameBound{Kind: end.Kind, Offset: s.checkOffset(end.Offset.Position(), s.coerce(pos, offset, types.Int64))}
	}
	frame := expr.Frame{Units: written.Units, Start: bound(written.Start), End: bound(written.End), Exclude: written.Exclude}
	if written.Units == expr.RangeFrame && (frame.Start.Offset != nil || frame.End.Offset != nil) {
		compared := slices.DeleteFunc([]**expr.Expr{&w.Order[0].Expr, &frame.Start.Offset, &frame.End.Offset}, func(e **expr.Expr) bool { return *e == nil })
		for i, e := range s.unify(pos, "a RANGE frame", slicefn.Map(compared, func(e **expr.Expr) *expr.Expr { return *e })) {
			*compared[i] = e
		}
	}
	return frame
}

func (b *binder) checkOffset(pos unbound.Pos, offset *expr.Expr) *expr.Expr {
	if isLiteral(offset) && (offset.Value.Null || offset.Value.Compare(types.Value{Type: offset.Type}) < 0) {
		b.failf(pos, "a frame's offset must not be NULL or negative")
	}
	return offset
}

// rangeBound returns the value of the sort key at which a range starts or ends.
func (s *scope) rangeBound(end unbound.FrameBound, order []expr.SortKey) *expr.Expr {
	pos := end.Offset.Position()
	if len(order) != 1 {
		s.failf(pos, "a RANGE frame with an offset needs exactly one ORDER BY key")
	}
	if order[0].Expr.Type.Kind == types.KindTime { // on a day, so that a bound does not wrap around midnight
		order[0].Expr = s.apply(pos, s.scalarFunction(pos, "+"), expr.Literal(types.IntValue(types.Date, 0)), order[0].Expr)
	}
	key, offset := s.share(pos, order[0].Expr, always), s.expr(end.Offset)
	if !isLiteral(offset) {
		s.failf(pos, "the offset of a RANGE frame must be a constant")
	}
	if key.Type.IsInteger() && key.Type.Kind != types.KindUint64 { // so that a bound past the key's own type is no overflow
		key = s.coerce(pos, key, types.Int64)
	} else if !key.Type.IsNumeric() && isText(offset) {
		offset = s.coerce(pos, offset, types.Interval)
	}
	operator := "+"
	if (end.Kind == expr.Preceding) != order[0].Descending {
		operator = "-"
	}
	return s.apply(pos, s.scalarFunction(pos, operator), key, s.checkOffset(pos, offset))
}

// hasWindow reports whether e holds one of this block's window calls.
func (s *scope) hasWindow(e *expr.Expr) bool {
	if len(s.windows) == 0 {
		return false
	}
	reads := s.reads(e)
	return slices.ContainsFunc(s.windows, func(w *logical.Window) bool { return reads[w.Calls[0].Column.ID] })
}

// addWindows stacks one node for each distinct window. Those that keep the rows' order come first, and
// longer orderings before the shorter ones that may then need no sort.
func (p *stack) addWindows(calls []*logical.Window) {
	var windows []*logical.Window
	for _, w := range calls {
		if i := slices.IndexFunc(windows, func(other *logical.Window) bool { return sameWindow(w, other) }); i >= 0 {
			windows[i].Calls = append(windows[i].Calls, w.Calls...)
		} else {
			windows = append(windows, &logical.Window{Partition: w.Partition, Order: w.Order, Calls: slices.Clone(w.Calls)})
		}
	}
	sorts := func(w *logical.Window) int { return min(len(w.Partition)+len(w.Order), 1) }
	slices.SortStableFunc(windows, func(a, b *logical.Window) int {
		return cmp.Or(sorts(a)-sorts(b), cmp.Compare(expr.Join(a.Partition), expr.Join(b.Partition)), len(b.Order)-len(a.Order))
	})
	for _, w := range windows {
		p.add(w)
	}
}

func sameWindow(a, b *logical.Window) bool {
	return slices.EqualFunc(a.Partition, b.Partition, sameValue) && slices.EqualFunc(a.Order, b.Order, func(x, y expr.SortKey) bool {
		return sameValue(x.Expr, y.Expr) && x.Descending == y.Descending && x.NullsFirst == y.NullsFirst
	})
}

// number adds each row's number within its partition, from 1, and returns it.
func (p *stack) number(partition []*expr.Expr, order []expr.SortKey) *expr.Expr {
	w := p.env.NumberRows(partition, order)
	p.add(w)
	return w.Calls[0].Column.Ref()
}

func bigint(n int64) *expr.Expr { return expr.Literal(types.IntValue(types.Int64, n)) }

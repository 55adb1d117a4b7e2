package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// aggregateCall adds a call to the block that it belongs to, and returns the column of its result.
func (s *scope) aggregateCall(c *unbound.Call, f *function.Aggregate) *expr.Expr {
	leave := s.bar("the argument of an aggregate")
	call, result := s.aggregateOperands(c, f)
	leave()
	owner := s.ownerOf(call)
	if owner.barred != "" {
		s.failf(c.Pos, "aggregate %s is not allowed in %s", f.Name, owner.barred)
	}
	i := slices.IndexFunc(owner.calls, func(other expr.AggregateCall) bool { return sameCall(call, other) })
	if i < 0 {
		call.Column = s.env.NewColumn(f.Name, result)
		i, owner.calls = len(owner.calls), append(owner.calls, call)
	}
	return s.reference(c.Pos, field{column: owner.calls[i].Column})
}

// aggregateOperands binds all of a call but its column, and returns the type of its result.
func (s *scope) aggregateOperands(c *unbound.Call, f *function.Aggregate) (expr.AggregateCall, types.Type) {
	var args []*expr.Expr
	if len(c.Args) != 1 || !isStar(c.Args[0]) {
		args = slicefn.Map(c.Args, s.expr)
	}
	var filter *expr.Expr
	if c.Filter != nil {
		filter = s.condition(c.Filter, "FILTER")
	}
	order := s.plainKeys(c.OrderBy)
	if c.Distinct && len(args) == 0 {
		s.failf(c.Pos, "DISTINCT needs an argument other than *")
	}
	if c.Distinct && slices.ContainsFunc(order, func(key expr.SortKey) bool { return !slices.ContainsFunc(args, key.Expr.Equal) }) {
		s.failf(c.Pos, "with DISTINCT, an aggregate can be ordered only by its arguments")
	}
	bound, args, err := expr.BindAggregate(f, args)
	s.check(c.Pos, err)
	distinct := c.Distinct && !bound.IgnoresRepeats
	if len(order) > 0 && len(args) > 0 {
		f, args = s.env.Functions.Aggregate("ordered"), orderedArgs(f, args, order)
		bound, args, err = expr.BindAggregate(f, args)
		s.check(c.Pos, err)
	}
	return expr.AggregateCall{Function: f.Name, Args: slicefn.Map(args, s.fold), Distinct: distinct, Filter: filter}, bound.Result
}

// orderedArgs returns the arguments of the aggregate that gives f its rows in order: f's name, two letters
// for the direction and the NULLs of each key, f's arguments, and the keys.
func orderedArgs(f *function.Aggregate, args []*expr.Expr, order []expr.SortKey) []*expr.Expr {
	var letters string
	for _, key := range order {
		letters += map[bool]string{false: "a", true: "d"}[key.Descending] + map[bool]string{false: "l", true: "f"}[key.NullsFirst]
		args = append(args, key.Expr)
	}
	return slices.Insert(args, 0, expr.Literal(types.StringValue(f.Name)), expr.Literal(types.StringValue(letters)))
}

// isStar reports whether e is a bare *.
func isStar(e unbound.Expr) bool {
	star, ok := e.(*unbound.Star)
	return ok && star.Table.Text == "" && len(star.Exclude)+len(star.Replace)+len(star.Rename) == 0
}

func operandsOf(call expr.AggregateCall) []*expr.Expr {
	if call.Filter == nil {
		return call.Args
	}
	return append(slices.Clip(call.Args), call.Filter)
}

func sameCall(a, b expr.AggregateCall) bool {
	return a.Function == b.Function && a.Distinct == b.Distinct && len(a.Args) == len(b.Args) &&
		slices.EqualFunc(operandsOf(a), operandsOf(b), sameValue)
}

func sameValue(a, b *expr.Expr) bool { return a.Equal(b) && !a.Volatile() }

// ownerOf returns the block whose rows a call aggregates: the innermost one whose columns it reads.
func (s *scope) ownerOf(call expr.AggregateCall) *scope {
	if s.outer == nil {
		return s
	}
	reads := s.reads(operandsOf(call)...)
	for level := s; level != nil; level = level.outer {
		if slices.ContainsFunc(level.fields, func(f field) bool { return reads[f.column.ID] }) {
			return level
		}
	}
	return s
}

// hasAggregate reports whether e holds one of this block's aggregates.
func (s *scope) hasAggregate(e *expr.Expr) bool {
	reads := s.reads(e)
	return slices.ContainsFunc(s.calls, func(call expr.AggregateCall) bool { return reads[call.Column.ID] }) ||
		slices.ContainsFunc(s.groupings, func(call groupingCall) bool { return reads[call.column.ID] })
}

// grouping restates expressions over the rows beneath an aggregation as expressions over its groups.
type grouping struct {
	*binder
	keys      []expr.Named // as they were bound, with placeholders
	ungrouped map[expr.ColumnID]bool
	complaint string // about a column that is not grouped, given its name
	restated  map[*expr.Expr]*expr.Expr
	replaced  map[expr.ColumnID]*expr.Expr // the results of calls that are not simply columns of the aggregation
}

// group ends the stack with an aggregation, and starts it again from there.
func (p *stack) group(keys []output, calls []expr.AggregateCall, complaint string) *grouping {
	g := &grouping{binder: p.binder, ungrouped: map[expr.ColumnID]bool{}, complaint: complaint, restated: map[*expr.Expr]*expr.Expr{}}
	g.replaced = map[expr.ColumnID]*expr.Expr{}
	supplied := p.supplyOutputs(keys)
	aggregate := &logical.Aggregate{Keys: p.name(p.node, supplied), Calls: calls}
	op := aggregate.MapExprs(p.supply)
	for _, c := range p.node.Columns {
		g.ungrouped[c.ID] = true
	}
	for i, key := range aggregate.Keys {
		g.keys = append(g.keys, expr.Named{Column: key.Column, Expr: keys[i].value})
		delete(g.ungrouped, key.Column.ID)
	}
	if len(keys)+len(calls) == 0 {
		*p = *p.newStack(oneRow())
	} else {
		*p = *p.newStack(logical.New(op, p.node))
	}
	return g
}

// restate replaces the keys within e by their columns. Any other use of the ungrouped rows is a mistake.
func (g *grouping) restate(e *expr.Expr) *expr.Expr {
	if isLiteral(e) {
		return e
	}
	if done, ok := g.restated[e]; ok {
		return done
	}
	if value, ok := g.replaced[e.Column]; ok {
		return value
	}
	var result *expr.Expr
	if i := slices.IndexFunc(g.keys, func(key expr.Named) bool { return key.Expr.Equal(e) }); i >= 0 {
		result = g.keys[i].Column.Ref()
		g.written[result] = g.written[e]
	} else {
		g.checkColumn(e)
		result = e.MapArgs(g.restate)
		if when, ok := g.once[e]; ok {
			g.once[result] = when
		}
	}
	g.restated[e] = result
	return result
}

// checkColumn makes sure that e, if it is a column other than a key, can be had from the groups.
func (g *grouping) checkColumn(e *expr.Expr) {
	d := g.deferred[e.Column]
	switch {
	case g.ungrouped[e.Column] || d != nil && d.value != nil:
		g.failf(g.written[e], g.complaint, e.Name)
	case d == nil:
		return
	}
	if d.operand != nil {
		d.operand = g.restate(d.operand)
	}
	for _, c := range d.planReads() {
		if g.ungrouped[c.ID] {
			g.failf(d.pos, g.complaint, c.Name)
		}
	}
}

func (g *grouping) restateOutputs(outputs []output) []output {
	return slicefn.Map(outputs, func(o output) output { return output{o.name, g.restate(o.value)} })
}

func (g *grouping) restateKeys(keys []expr.SortKey) []expr.SortKey {
	return slicefn.Map(keys, func(key expr.SortKey) expr.SortKey {
		key.Expr = g.restate(key.Expr)
		return key
	})
}

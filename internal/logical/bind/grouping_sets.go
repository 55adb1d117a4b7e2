package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// groupingCall is a call of grouping(), whose column is replaced once the keys are known.
type groupingCall struct {
	pos    unbound.Pos
	column expr.Column
	keys   []*expr.Expr
}

// maxGroupingKeys is how many bits the result of grouping() has.
const maxGroupingKeys = 63

func (s *scope) groupingForm(c *unbound.Call) *expr.Expr {
	if s.barred != "" {
		s.failf(c.Pos, "grouping is not allowed in %s", s.barred)
	}
	if len(c.Args) > maxGroupingKeys {
		s.failf(c.Pos, "grouping takes at most %d keys", maxGroupingKeys)
	}
	defer s.bar("the argument of grouping")()
	call := groupingCall{c.Pos, s.env.NewColumn("grouping", types.Int64), slicefn.Map(c.Args, s.expr)}
	s.groupings = append(s.groupings, call)
	return s.reference(c.Pos, field{column: call.column})
}

// groupBlock ends the stack with the block's aggregation, by each of the sets of keys or by all keys if sets is nil.
func (p *stack) groupBlock(s *scope, keys []output, sets unbound.GroupingSets, complaint string) *grouping {
	var g *grouping
	set := bigint(1)
	if sets == nil {
		g, sets = p.group(keys, s.calls, complaint), unbound.GroupingSets{places(len(keys))}
	} else {
		g, set = p.groupBySets(keys, sets, s.calls, complaint)
	}
	for _, call := range s.groupings {
		masks := types.Value{Type: types.List(types.Int64), Items: slicefn.Map(sets, func(set []int) types.Value { return p.mask(call, keys, set) })}
		g.replaced[call.column.ID] = p.fold(p.apply(call.pos, p.scalarFunction(call.pos, "element_at"), expr.Literal(masks), set))
	}
	for i, w := range s.windows {
		s.windows[i] = w.MapExprs(g.restate).(*logical.Window)
	}
	return g
}

func places(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// mask returns what a call of grouping() gives in one set.
func (b *binder) mask(call groupingCall, keys []output, set []int) types.Value {
	var mask int64
	for _, arg := range call.keys {
		isArg := func(key int) bool { return keys[key].value.Equal(arg) }
		if !slices.ContainsFunc(places(len(keys)), isArg) {
			b.failf(call.pos, "the arguments of grouping must be keys of GROUP BY, and %s is not", arg)
		}
		if mask <<= 1; !slices.ContainsFunc(set, isArg) {
			mask |= 1
		}
	}
	return types.IntValue(types.Int64, mask)
}

// groupBySets repeats each row for each set, with NULL for the keys that the set lacks, and groups by the
// keys and the set's number, which it also returns.
func (p *stack) groupBySets(keys []output, sets unbound.GroupingSets, calls []expr.AggregateCall, complaint string) (*grouping, *expr.Expr) {
	supplied := p.supplyOutputs(keys)
	calls = (&logical.Aggregate{Calls: calls}).MapExprs(p.supply).(*logical.Aggregate).Calls
	carried := slices.DeleteFunc(slices.Clone(p.node.Columns), func(c expr.Column) bool {
		return !slices.ContainsFunc(calls, func(call expr.AggregateCall) bool { return p.reads(operandsOf(call)...)[c.ID] })
	})
	columns := append(p.newColumns(supplied), p.env.NewColumn("grouping set", types.Int64))
	expand := &logical.Expand{Columns: slices.Concat(columns, carried)}
	var emptySets [][]types.Value
	for i, set := range sets {
		projection := slicefn.Map(supplied, func(key output) *expr.Expr { return expr.Literal(types.NullValue(key.value.Type)) })
		for _, key := range set {
			projection[key] = supplied[key].value
		}
		if len(set) == 0 {
			emptySets = append(emptySets, []types.Value{*bigint(int64(i + 1)).Value})
		}
		p.spend(unbound.Pos{}, len(expand.Columns))
		expand.Projections = append(expand.Projections, slices.Concat(projection, []*expr.Expr{bigint(int64(i + 1))}, slicefn.Map(carried, expr.Column.Ref)))
	}
	input := p.node
	p.node = logical.New(expand, input)
	g := p.group(slicefn.Map(columns, func(c expr.Column) output { return output{c.Name, c.Ref()} }), calls, complaint)
	for _, c := range input.Columns {
		g.ungrouped[c.ID] = true
	}
	set := g.keys[len(keys)].Column.Ref()
	for i, key := range keys {
		g.keys[i].Expr = key.value
	}
	if emptySets != nil {
		set = p.ensureTotals(g, set, emptySets, calls)
	}
	return g, set
}

// ensureTotals adds the row that an empty set gives even when there is no input, and returns each row's set.
func (p *stack) ensureTotals(g *grouping, set *expr.Expr, emptySets [][]types.Value, calls []expr.AggregateCall) *expr.Expr {
	wanted := p.env.NewColumn("grouping set", types.Int64)
	join := &logical.Join{Kind: logical.FullJoin, Conditions: []*expr.Expr{expr.Compare(types.Eq, set, wanted.Ref())}}
	p.node = logical.New(join, p.node, logical.New(&logical.Values{Columns: []expr.Column{wanted}, Rows: emptySets}))
	for _, call := range calls {
		empty, err := p.env.EmptyResult(call)
		if p.check(unbound.Pos{}, err); !empty.Null {
			g.replaced[call.Column.ID] = expr.Case(expr.IsNull(set), expr.Literal(empty), call.Column.Ref())
		}
	}
	return expr.Coalesce(set, wanted.Ref())
}

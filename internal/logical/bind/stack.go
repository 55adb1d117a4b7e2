package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// stack is a plan that grows by one operator after another, and loses no column on the way.
type stack struct {
	*binder
	node     *logical.Node
	supplied map[*expr.Expr]*expr.Expr // keeps what was one subexpression one
}

func (b *binder) newStack(node *logical.Node) *stack {
	return &stack{b, node, map[*expr.Expr]*expr.Expr{}}
}

// supply adds the nodes that e needs beneath it, and returns e as the next operator can evaluate it.
func (p *stack) supply(e *expr.Expr) *expr.Expr { return p.supplyUnder(e, nil) }

// supplyUnder is supply for an expression that is evaluated only for the rows that pass g.
func (p *stack) supplyUnder(e *expr.Expr, g *guard) *expr.Expr {
	if d := p.deferred[e.Column]; d != nil {
		return p.resolve(d, g)
	}
	if e.Op == expr.OpColumn || isLiteral(e) {
		return e
	}
	if done, ok := p.supplied[e]; ok {
		return done
	}
	when := p.once[e]
	if when == always {
		g = nil
	}
	var before []*expr.Expr
	result := e.MapArgs(func(arg *expr.Expr) *expr.Expr {
		before = append(before, p.supplyUnder(arg, g.within(e, before)))
		return before[len(before)-1]
	})
	if when != 0 && (g == nil && !e.Repeatable() || g != nil && when == beforeJoin) {
		if reached := p.reached(g); reached != nil {
			result = expr.Case(reached, result, expr.Literal(types.NullValue(e.Type)))
		}
		var column expr.Column
		p.node, column = p.extend(p.node, "value", result)
		result = column.Ref()
	}
	p.supplied[e] = result
	return result
}

// needsNodes reports whether supplying e may add to the plan.
func (p *stack) needsNodes(e *expr.Expr) bool {
	return e.Any(func(e *expr.Expr) bool { return p.deferred[e.Column] != nil || p.once[e] != 0 && p.supplied[e] == nil })
}

func (p *stack) supplyOutputs(outputs []output) []output {
	p.explode(slicefn.Map(outputs, func(o output) *expr.Expr { return o.value }))
	return slicefn.Map(outputs, func(o output) output { return output{o.name, p.supply(o.value)} })
}

// explode supplies every unnest within exprs, from the inside out. Those that hold equally many levels of
// unnest advance together, as in PostgreSQL.
func (p *stack) explode(exprs []*expr.Expr) {
	for ready := p.innermostUnnests(exprs); ready != nil; ready = p.innermostUnnests(exprs) {
		explode := &stream.Explode{}
		for _, d := range ready {
			if d.value == nil {
				explode.Lists = append(explode.Lists, expr.Named{Column: d.column, Expr: p.supply(d.operand)})
				d.value = d.column.Ref()
			}
		}
		p.node = logical.New(&logical.RowWise{Op: explode}, p.node)
	}
}

// innermostUnnests returns the unnests within exprs that are not supplied yet, and hold no other such.
func (p *stack) innermostUnnests(exprs []*expr.Expr) []*deferred {
	var found []*deferred
	for _, c := range expr.Columns(exprs...) {
		if d := p.deferred[c.ID]; d != nil && d.kind == element && d.value == nil {
			p.spend(d.pos, 1)
			inner := p.innermostUnnests([]*expr.Expr{d.operand})
			if inner == nil {
				inner = []*deferred{d}
			}
			found = append(found, inner...)
		}
	}
	return found
}

// filter keeps the rows that pass all conditions. Plain ones go beneath the joins of subqueries.
func (p *stack) filter(conditions []*expr.Expr) {
	if slices.ContainsFunc(conditions, p.hasPlaceholder) {
		plain, rest := slicefn.Partition(conditions, func(c *expr.Expr) bool { return !p.hasPlaceholder(c) && c.Repeatable() })
		conditions = slices.Concat(plain, rest)
	}
	var ready []*expr.Expr
	flush := func() {
		if ready != nil {
			p.node, ready = logical.New(&logical.Filter{Conditions: ready}, p.node), nil
		}
	}
	for _, condition := range conditions {
		if p.needsNodes(condition) {
			flush()
		}
		if !p.filterByJoin(condition) {
			ready = append(ready, p.supply(condition))
		}
	}
	flush()
}

func (p *stack) sort(keys []expr.SortKey) {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key expr.SortKey) bool { return isLiteral(key.Expr) })
	if len(keys) > 0 {
		p.add(&logical.Sort{Keys: keys})
	}
}

// add puts an operator on the stack, above whatever its expressions need.
func (p *stack) add(op logical.Operator) {
	op = op.MapExprs(p.supply)
	p.node = logical.New(op, p.node)
}

// finish ends the stack with the given columns.
func (p *stack) finish(outputs []output) relation {
	outputs = p.supplyOutputs(outputs)
	return p.project(p.node, outputs)
}

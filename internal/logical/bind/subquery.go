package bind

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/decorrelate"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// deferred is what a placeholder column stands for: a value that takes a node of the plan to compute.
type deferred struct {
	kind   deferredKind
	pos    unbound.Pos
	column expr.Column // the placeholder

	plan    *logical.Node // a subquery's, which may read the columns of the blocks around it
	operand *expr.Expr    // the comparison of ANY, or the list of unnest

	shared bool       // it has more than one use
	value  *expr.Expr // what replaces the placeholder, once its node is in the plan
}

type deferredKind uint8

const (
	scalar  deferredKind = iota // a subquery's one value
	mark                        // EXISTS, or ANY if there is an operand
	element                     // unnest
)

func (d *deferred) planReads() []expr.Column {
	if d.plan == nil {
		return nil
	}
	return decorrelate.Reads(d.plan)
}

func (b *binder) placeholder(name string, t types.Type, d *deferred) *expr.Expr {
	d.column = b.env.NewColumn(name, t)
	b.deferred[d.column.ID] = d
	ref := d.column.Ref()
	b.written[ref] = d.pos
	return ref
}

func (b *binder) hasPlaceholder(e *expr.Expr) bool {
	return len(b.deferred) > 0 && e.Any(func(e *expr.Expr) bool { return b.deferred[e.Column] != nil })
}

// hasUnnest reports whether e holds an unnest, itself or in what it compares with a subquery.
func (b *binder) hasUnnest(e *expr.Expr) bool {
	for id := range b.reads(e) {
		if d := b.deferred[id]; d != nil && d.kind == element {
			return true
		}
	}
	return false
}

// reads returns the columns that the expressions read, themselves or through their placeholders.
func (b *binder) reads(exprs ...*expr.Expr) map[expr.ColumnID]bool {
	reads := map[expr.ColumnID]bool{}
	for pending := expr.Columns(exprs...); len(pending) > 0; pending = pending[1:] {
		id := pending[0].ID
		if d := b.deferred[id]; d != nil && !reads[id] {
			pending = append(pending, d.planReads()...)
			if d.operand != nil {
				pending = append(pending, expr.Columns(d.operand)...)
			}
		}
		reads[id] = true
	}
	return reads
}

// subquery binds a query within an expression, to a plan with exactly the wanted number of columns.
func (s *scope) subquery(pos unbound.Pos, query unbound.Relation, want int) *logical.Node {
	result := s.relation(query, s.inner())
	outputs := result.outputs()
	if len(outputs) != want {
		s.failf(pos, "the subquery must give %s, not %d", count(want, "column"), len(outputs))
	}
	return s.project(result.node, outputs).node
}

func (s *scope) scalarSubquery(e *unbound.Subquery) *expr.Expr {
	plan := s.subquery(e.Pos, e.Query, 1)
	return s.placeholder("subquery", plan.Columns[0].Type, &deferred{kind: scalar, pos: e.Pos, plan: plan})
}

func (s *scope) anySubquery(e *unbound.Any) *expr.Expr {
	arg := s.row(e.Arg)
	for _, value := range arg {
		s.share(e.Pos, value, beforeJoin)
	}
	plan := s.subquery(e.Pos, e.Query, len(arg))
	test := s.compareRows(e.Pos, e.Comparison, arg, slicefn.Map(plan.Columns, expr.Column.Ref))
	return s.placeholder("any", types.Bool, &deferred{kind: mark, pos: e.Pos, plan: plan, operand: test})
}

// resolve adds the node that computes a placeholder, unless it is there already, and returns the value.
func (p *stack) resolve(d *deferred, g *guard) *expr.Expr {
	if d.value != nil {
		return d.value
	}
	if d.shared { // its other uses may need it for other rows
		g = nil
	}
	var wanted []*expr.Expr
	if g != nil && (d.kind == scalar || d.kind == mark && delicatePlan(d.plan)) {
		if reached := p.reached(g); reached != nil {
			wanted = append(wanted, reached)
		}
	}
	switch d.kind {
	case scalar:
		var err error
		p.node, d.value, err = decorrelate.Scalar(p.env, p.node, d.plan, wanted)
		p.check(d.pos, err)
		p.spend(d.pos, len(p.node.Columns))
	case mark:
		join := &logical.Join{Kind: logical.MarkJoin, Conditions: wanted, Mark: d.column}
		if d.operand != nil {
			join.Test = p.supplyUnder(d.operand, g)
		}
		p.join(d.pos, join, d.plan)
		d.value = d.column.Ref()
	case element:
		p.explode([]*expr.Expr{d.column.Ref()})
	}
	return d.value
}

// join joins the stack with a plan that may read the stack's columns.
func (p *stack) join(pos unbound.Pos, join *logical.Join, right *logical.Node) {
	node, err := decorrelate.Join(p.env, join, p.node, right)
	p.check(pos, err)
	p.spend(pos, len(node.Columns))
	p.node = node
}

// filterByJoin applies a condition as a semi or anti join, if it is one. NOT IN is not: a NULL on either
// side rejects a row that an anti join would keep.
func (p *stack) filterByJoin(condition *expr.Expr) bool {
	join := &logical.Join{Kind: logical.SemiJoin}
	if condition.Op == expr.OpNot {
		join.Kind, condition = logical.AntiJoin, condition.Args[0]
	}
	d := p.deferred[condition.Column]
	if d == nil || d.kind != mark || d.shared || d.value != nil || d.operand != nil && join.Kind == logical.AntiJoin {
		return false
	}
	if d.operand != nil {
		join.Conditions = p.supply(d.operand).Operands(expr.OpAnd)
	}
	p.join(d.pos, join, d.plan)
	return true
}

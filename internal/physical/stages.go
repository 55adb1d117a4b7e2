package physical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
)

// stages moves the calls that wait out of one operator's expressions, into stages beneath it.
type stages struct {
	planner *planner
	input   *Node
	hoisted []expr.Named
}

func (p *planner) newStages(input *Node) *stages { return &stages{planner: p, input: input} }

func waits(e *expr.Expr) bool { return e.Any(func(e *expr.Expr) bool { return e.Properties.Waits }) }

// hoist returns e with a column in place of each part that waits.
func (s *stages) hoist(e *expr.Expr) *expr.Expr {
	if !waits(e) {
		return e
	}
	if column := s.find(e); column != nil {
		return column
	}
	var staged *expr.Expr
	switch e.Op {
	case expr.OpAnd, expr.OpOr, expr.OpCase, expr.OpCoalesce:
		staged = s.reuse(e) // its operands do not see every row, so they cannot leave it
	default:
		staged = e.MapArgs(s.hoist)
	}
	if !waits(staged) {
		return staged
	}
	column := s.planner.env.NewColumn(e.String(), e.Type)
	op := &stream.Wait{Item: expr.Named{Column: column, Expr: staged}}
	s.suit(op, staged)
	s.bound(op)
	s.input = node(op, append(slices.Clip(s.input.Columns), column), s.input)
	s.hoisted = append(s.hoisted, expr.Named{Column: column, Expr: e})
	return column.Ref()
}

// carryOnly has the stages drop each column that neither a later one nor the given expressions read.
func (s *stages) carryOnly(read []*expr.Expr) {
	for n, left := s.input, len(s.hoisted); left > 0; n, left = n.Inputs[0], left-1 {
		needed, item := expr.Columns(read...), n.Op.(*stream.Wait).Item
		n.Columns = slices.DeleteFunc(n.Columns, func(c expr.Column) bool { return c.ID != item.Column.ID && expr.IndexOf(needed, c.ID) < 0 })
		read = append(read, item.Expr)
	}
}

// find returns the column that holds e already, or nil.
func (s *stages) find(e *expr.Expr) *expr.Expr {
	for _, h := range s.hoisted {
		if h.Expr == e || h.Expr.Equal(e) && !e.Volatile() {
			return h.Column.Ref()
		}
	}
	return nil
}

func (s *stages) reuse(e *expr.Expr) *expr.Expr {
	if column := s.find(e); column != nil {
		return column
	}
	return e.MapArgs(s.reuse)
}

// suit gives a stage the least concurrency, and the smallest batches, that any of the calls in item asks for.
func (s *stages) suit(op *stream.Wait, item *expr.Expr) {
	isLess := func(asked, least int) bool { return asked > 0 && (least == 0 || asked < least) }
	item.Any(func(e *expr.Expr) bool {
		if e.Op == expr.OpLambda {
			s.suit(op, e.Lambda.Body)
		}
		if e.Op == expr.OpLambda || !e.Properties.Waits {
			return false
		}
		bound, _, err := expr.BindScalar(s.planner.env.Functions.Scalar(e.Name), e.Args)
		if err != nil {
			s.planner.fail(err)
		}
		if isLess(bound.Concurrency, op.Concurrency) {
			op.Concurrency = bound.Concurrency
		}
		if isLess(bound.Batching.Most, op.Batching.Most) {
			op.Batching = bound.Batching
		}
		return false
	})
}

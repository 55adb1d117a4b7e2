package bind

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// recursivePlan binds a CTE that is a union whose right side reads the CTE. It returns nil for any other.
func (b *binder) recursivePlan(c *cte) *logical.Node {
	union, ok := c.definition.Input.(*unbound.SetOp)
	if !ok || !c.recursive || union.Kind != unbound.Union || union.ByName {
		return nil
	}
	first := b.alias(c.definition, b.relation(union.Left, c.in))
	anchor := branch{union.Left.Position(), first.node, first.outputs()}
	for range maxWidenings {
		op := &logical.Recursive{ID: b.env.NewSharedID(), Columns: b.newColumns(anchor.outputs), Distinct: !union.All}
		self := &cte{definition: c.definition, in: c.in, id: op.ID, plan: &logical.Node{Columns: op.Columns}, working: true}
		step := branchOf(union.Right.Position(), b.relation(union.Right, enclosing{c.in.outer, self}))
		if len(self.uses) == 0 {
			return nil
		}
		if !b.widenAnchor(anchor, step) {
			return logical.New(op, b.branchPlan(anchor), b.branchPlan(step))
		}
	}
	b.failf(union.Pos, "the types of the recursive query %q keep growing; cast its first values", c.definition.Name.Text)
	return nil
}

// maxWidenings lets a type pass from one column to the next many times, and stops one that nests in itself.
const maxWidenings = 16

// widenAnchor gives the step's columns the anchor's types. Where the anchor has a bare NULL or a narrower
// integer it widens that instead, and reports that the step must be bound again.
func (b *binder) widenAnchor(anchor, step branch) (widened bool) {
	b.sameWidth("UNION", []branch{anchor, step})
	for i := range anchor.outputs {
		first, next := &anchor.outputs[i], &step.outputs[i]
		have, common := first.value.Type, first.value.Type
		if !isText(next.value) || have.Kind == types.KindNull {
			var ok bool
			if common, ok = cast.Common(have, next.value.Type); !ok || have.IsInteger() && !wholeNumbers(next.value) {
				b.failf(step.pos, "column %q starts as %s, but the recursion makes it %s; cast its first value", first.name, have, next.value.Type)
			}
		}
		if !common.Equal(have) && (have.IsInteger() || holdsNull(have)) {
			first.value, widened = b.coerce(anchor.pos, first.value, common), true
		}
		next.value = b.coerce(step.pos, next.value, first.value.Type)
	}
	return widened
}

func wholeNumbers(e *expr.Expr) bool { return !e.Type.IsFloat() && e.Type.Scale == 0 }

// holdsNull reports whether t is the type of a bare NULL, or of a list of those, such as [].
func holdsNull(t types.Type) bool {
	return t.Kind == types.KindNull || t.Kind == types.KindList && holdsNull(t.Elem())
}

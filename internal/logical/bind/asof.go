package bind

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// asOfPlan builds a join that takes only the nearest match.
func (b *binder) asOfPlan(j *pairing) *logical.Node {
	const shape = "an ASOF join's condition must be equalities and one inequality, each between its two sides"
	if j.kind != logical.InnerJoin && j.kind != logical.LeftJoin {
		b.failf(j.pos, "an ASOF join is an inner or a left join")
	}
	op := &logical.AsOfJoin{Outer: j.kind == logical.LeftJoin}
	left, right := b.newStack(j.left.node), b.newStack(j.right.node)
	for _, condition := range j.conditions {
		if condition.Op != expr.OpCompare {
			b.failf(j.pos, shape)
		}
		c, x, y := condition.Comparison, condition.Args[0], condition.Args[1]
		if readsAny(b.reads(x), j.right.node) {
			c, x, y = c.Flip(), y, x
		}
		isKey := c == types.Eq || c == types.NotDistinct
		if readsAny(b.reads(x), j.right.node) || readsAny(b.reads(y), j.left.node) || c == types.Ne || c == types.Distinct || !isKey && op.Nearest != nil {
			b.failf(j.pos, shape)
		}
		if condition = expr.Compare(c, left.supply(x), right.supply(y)); isKey {
			op.Keys = append(op.Keys, condition)
		} else {
			op.Nearest = condition
		}
	}
	if op.Nearest == nil {
		b.failf(j.pos, shape)
	}
	return logical.New(op, left.node, right.node)
}

package optimize

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/logical"
)

// pushLimits moves a limit beneath projections, merges it with a limit there, and makes a TopN of a sort.
func pushLimits(env *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Limit)
	if !ok || op.Local {
		return node
	}
	input := node.Inputs[0]
	if op.Offset == 0 && op.Count == logical.NoLimit {
		return pushLimits(env, input)
	}
	switch inner := input.Op.(type) {
	case *logical.Project, *logical.Batches:
		return input.WithInputs(node.WithInputs(input.Inputs[0]))
	case *logical.With:
		return input.WithInputs(input.Inputs[0], node.WithInputs(input.Inputs[1]))
	case *logical.Limit:
		if !inner.Local {
			return pushLimits(env, logical.New(stack(op, inner), input.Inputs...))
		}
	case *logical.Sort:
		if _, ok := rowsNeeded(op); ok && op.Count > 0 {
			return logical.New(&logical.TopN{Keys: inner.Keys, Offset: op.Offset, Count: op.Count}, input.Inputs...)
		}
	case *logical.TopN:
		both := stack(op, &logical.Limit{Offset: inner.Offset, Count: inner.Count})
		return pushLimits(env, logical.New(both, logical.New(&logical.Sort{Keys: inner.Keys}, input.Inputs...)))
	}
	return node
}

// stack returns the one limit that does what outer does over inner.
func stack(outer, inner *logical.Limit) *logical.Limit {
	// No input has so many rows that a capped offset would leave any.
	both := &logical.Limit{Offset: inner.Offset + min(outer.Offset, math.MaxInt64-inner.Offset), Count: outer.Count}
	if inner.Count != logical.NoLimit {
		if left := max(inner.Count-outer.Offset, 0); both.Count == logical.NoLimit || left < both.Count {
			both.Count = left
		}
	}
	return both
}

// rowsNeeded returns how many rows a limit reads, if it stops at a number that can be counted.
func rowsNeeded(op *logical.Limit) (int64, bool) {
	return op.Offset + op.Count, op.Count != logical.NoLimit && op.Count <= math.MaxInt64-op.Offset
}

// hintLimits tells the operators beneath a limit that no split need give more rows than it reads.
func hintLimits(_ *logical.Env, node *logical.Node) *logical.Node {
	if op, ok := node.Op.(*logical.Limit); ok && !op.Local {
		if rows, ok := rowsNeeded(op); ok {
			return node.WithInputs(limitLocally(node.Inputs[0], rows))
		}
	}
	return node
}

func limitLocally(node *logical.Node, rows int64) *logical.Node {
	switch op := node.Op.(type) {
	case *logical.Scan:
		limited := *op
		if op.Limit == logical.NoLimit || rows < op.Limit {
			limited.Limit = rows
		}
		return logical.New(&limited)
	case *logical.Project, *logical.Union:
		return node.MapInputs(func(input *logical.Node) *logical.Node { return limitLocally(input, rows) })
	case *logical.Filter, *logical.RowWise, *logical.Join:
		return logical.New(&logical.Limit{Count: rows, Local: true}, node)
	}
	return node
}

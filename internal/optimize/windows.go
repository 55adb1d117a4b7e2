package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// hintTop tells a window beneath a filter on a rank that it needs only the first rows of each partition.
func hintTop(_ *logical.Env, node *logical.Node) *logical.Node {
	op, ok := node.Op.(*logical.Filter)
	if !ok {
		return node
	}
	below, ok := node.Inputs[0].Op.(*logical.Window)
	if !ok || !all(below.Calls, looksBack) {
		return node
	}
	hinted := *below
	for _, c := range op.Conditions {
		if top := highestRank(c, below.Calls); top > 0 && (hinted.Top == 0 || top < hinted.Top) {
			hinted.Top = top
		}
	}
	if hinted.Top == below.Top {
		return node
	}
	return node.WithInputs(logical.New(&hinted, node.Inputs[0].Inputs...))
}

// looksBack reports whether a call's result depends on no row after the current row's peers.
func looksBack(call expr.WindowCall) bool {
	if f := window.Lookup(call.Function); f != nil {
		return f.LooksBack
	}
	return call.Frame.End.Kind <= expr.CurrentRow
}

// highestRank returns the bound that a condition puts on a rank among the calls, or 0 if it puts none.
func highestRank(c *expr.Expr, calls []expr.WindowCall) int64 {
	if c.Op != expr.OpCompare || c.Args[0].Op != expr.OpColumn || !isLiteral(c.Args[1]) || c.Args[1].Value.Null {
		return 0
	}
	if !slices.ContainsFunc(calls, func(call expr.WindowCall) bool {
		f := window.Lookup(call.Function)
		return call.Column.ID == c.Args[0].Column && f != nil && f.Ranks
	}) {
		return 0
	}
	switch bound := max(c.Args[1].Value.Int(), 0); c.Comparison {
	case types.Le, types.Eq:
		return bound
	case types.Lt:
		return max(bound-1, 0)
	}
	return 0
}

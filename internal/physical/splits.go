package physical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
)

// keepSplits tells each join beneath n how to make its splits again if it spills, unless nothing above it can
// have counted on them.
func keepSplits(n *Node, countedOn bool) {
	first, others := true, true
	switch op := n.Op.(type) {
	case *stream.Filter, *stream.Project, operator.RowWise:
		first = countedOn
	case *exchange.Exchange, *exchange.Gather, *sort.Sort:
		first = false
	case *exchange.With:
		first, others = false, countedOn
	case *aggregate.Aggregate:
		first = op.Mode != aggregate.Partial
	case *join.Join:
		if countedOn {
			op.OneSplit, op.Regroup = n.properties.oneSplit, regroupAs(n)
		}
		first, others = op.OneSplit || op.Regroup != nil, false
	}
	for i, input := range n.Inputs {
		keepSplits(input, i == 0 && first || i > 0 && others)
	}
}

// regroupAs returns the exchange that keeps the same rows together as n does, or nil if its columns cannot tell any.
func regroupAs(n *Node) *exchange.Exchange {
	p := n.properties
	isGone := func(c expr.Column) bool { return expr.IndexOf(n.Columns, c.ID) < 0 }
	if p.oneSplit || len(p.together) == 0 || slices.ContainsFunc(expr.Columns(p.together...), isGone) {
		return nil
	}
	return &exchange.Exchange{Keys: p.together, Count: max(p.partitions, 0)}
}

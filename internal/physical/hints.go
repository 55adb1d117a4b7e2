package physical

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
)

// route is a run-time filter on its way down to the scans that can use it.
//
// A join's filter is complete before anything beneath its probe side starts, and rejects NULL. So it can go
// anywhere that its column's values come from. A TopN's filter is learnt as rows arrive, and may want NULL.
// So it stays within the TopN's own pipeline, and away from sides that a join pads.
type route struct {
	id        int
	fromJoin  bool
	buildRows float64
}

// addHint routes a filter on e down from n. It returns the filter's slot, or 0 if no scan can use it.
func (p *planner) addHint(e *expr.Expr, n *Node, r route) int {
	if r.id = p.hints + 1; e.Type.IsNested() || !r.down(e, n) {
		return 0
	}
	p.hints++
	return r.id
}

// down reports whether any scan beneath n took the filter.
func (r route) down(e *expr.Expr, n *Node) bool {
	at := expr.IndexOf(n.Columns, e.Column)
	if e.Op != expr.OpColumn || at < 0 {
		return false
	}
	switch op := n.Op.(type) {
	case *scan.Scan:
		// A filter of more keys than the scan has rows would cost more to make than it could save.
		if op.Limit != operator.NoLimit || r.buildRows > 2*n.Estimate.Rows {
			return false
		}
		op.Hints = append(op.Hints, scan.Hint{ID: r.id, Column: n.Columns[at]})
		return true
	case *stream.Project:
		return r.down(op.Items[at].Expr, n.Inputs[0])
	case *stream.Filter, *stream.Wait, operator.RowWise:
		return r.down(e, n.Inputs[0])
	case *exchange.With:
		return r.down(e, n.Inputs[1])
	case *stream.Union:
		taken := false
		for _, input := range n.Inputs {
			taken = r.down(input.Columns[at].Ref(), input) || taken
		}
		return taken
	case *join.Join:
		return r.throughJoin(e, op, n.Inputs[0], n.Inputs[1])
	}
	return r.fromJoin && r.throughBlocking(e, n, at)
}

func (r route) throughBlocking(e *expr.Expr, n *Node, at int) bool {
	switch op := n.Op.(type) {
	case *exchange.Exchange:
		return r.down(e, n.Inputs[0])
	case *sort.Sort:
		return op.Count == operator.NoLimit && op.Top == 0 && r.down(e, n.Inputs[0])
	case *aggregate.Aggregate:
		if at < len(op.Keys) && op.Mode != aggregate.Final {
			e = op.Keys[at].Expr
		}
		return at < len(op.Keys) && r.down(e, n.Inputs[0])
	}
	return false
}

func (r route) throughJoin(e *expr.Expr, op *join.Join, probe, build *Node) bool {
	if !r.fromJoin {
		return !op.GivesBuildRows() && r.down(e, probe)
	}
	// A row whose key is filtered out can only have matched rows that are filtered out too.
	onProbe, onBuild := e, e
	for _, key := range op.Keys {
		switch {
		case !key.IsEquality():
		case key.Probe.Equal(e) && !op.NullAware:
			onBuild = key.Build
		case key.Build.Equal(e):
			onProbe = key.Probe
		}
	}
	taken := r.down(onProbe, probe)
	if op.Nearest && onBuild == e { // without its nearest row, another would take its place
		return taken
	}
	return r.down(onBuild, build) || taken
}

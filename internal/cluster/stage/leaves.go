package stage

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

func (p *planner) scan(n *physical.Node, op *scan.Scan) flow {
	f := p.whole(n)
	if len(op.Splits) == 0 {
		return f
	}
	x, lead := f.parts[0], p.splitsOf(op)
	table, err := p.env.Tables.Open(p.env.Context, op.Source)
	x.lead, x.counted, f.single = lead, err == nil && lead.sliceable && table.Exact(), len(op.Splits) == 1
	if p.Fine && f.single {
		return p.spread(f)
	}
	return f
}

func (p *planner) splitsOf(op *scan.Scan) splits {
	if known, ok := p.scans[op]; ok || len(op.Splits) == 0 {
		return known
	}
	s := splits{rows: make([]int64, len(op.Splits)), sliceable: len(op.Filters)+len(op.Hints) == 0 && op.Limit == operator.NoLimit}
	table, err := p.env.Tables.Open(p.env.Context, op.Source)
	if p.fail(err); err != nil {
		return s
	}
	for i, split := range op.Splits {
		s.rows[i] = table.Rows(split)
	}
	// The first split stands for all. Even a column that is stored in no bytes takes time.
	const leastWidth = 8
	s.rowBytes = 1
	for _, field := range op.Fields {
		s.rowBytes += max(table.Stats(op.Splits[0], field).Bytes/max(s.rows[0], 1), leastWidth)
	}
	p.scans[op] = s
	return s
}

// isOnDriver reports whether only the driver can read a scan's rows.
func isOnDriver(op *scan.Scan) bool {
	return op.Source.Format == format.InMemory || slices.ContainsFunc(op.Source.Files, func(f storage.File) bool { return storage.IsStdin(f.Path) })
}

// whole returns the rows of n as one task computes them.
func (p *planner) whole(n *physical.Node) flow {
	x := &part{traits: traits{repeats: true}}
	x.node = p.reachable(x, n)
	return flowOf(x)
}

// reachable returns n with leaves that a worker can read.
func (p *planner) reachable(x *part, n *physical.Node) *physical.Node {
	inputs := make([]*physical.Node, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = p.reachable(x, input)
	}
	p.note(&x.traits, n.Op)
	switch op := n.Op.(type) {
	case *scan.Scan:
		if isOnDriver(op) {
			return n.With(&task.Pull{Scan: p.cluster.Serve(n), Name: op.String(), Splits: task.Span{To: len(op.Splits)}})
		}
	case *exchange.Shared:
		if s := p.shared[op.ID]; s != nil {
			x.repeats = x.repeats && s.Repeats
			return n.With(p.picking(n, op), x.receive(s, true))
		}
	}
	return n.With(n.Op, inputs...)
}

// isSmall reports whether n would need stages, and is so little work that one task is quicker.
func (p *planner) isSmall(n *physical.Node) bool {
	switch n.Op.(type) {
	case *scan.Scan, *exchange.Shared, *stream.Project, *stream.Filter, operator.RowWise, *stream.Batches, *stream.Union:
		return false
	}
	room := int64(2 * leastTask)
	return !p.Fine && p.fits(n, &room)
}

// fits takes from room the bytes that n reads, and reports whether nothing else in it asks for more than one task.
func (p *planner) fits(n *physical.Node, room *int64) bool {
	var t traits
	p.note(&t, n.Op)
	inputs := n.Inputs
	switch op := n.Op.(type) {
	case *scan.Scan:
		bytes, _ := p.splitsOf(op).size(nil)
		*room -= bytes
	case *exchange.Shared:
		if s := p.shared[op.ID]; s != nil {
			*room -= s.Bytes
		}
	case *aggregate.Aggregate:
		if op.Mode == aggregate.Final {
			inputs = inputs[0].Inputs
		}
	case *exchange.Exchange, *write.Write:
		return false
	}
	return *room >= 0 && !t.costly && n.Estimate.Bytes <= 2*leastTask && !slices.ContainsFunc(inputs, func(input *physical.Node) bool { return !p.fits(input, room) })
}

func hasOnlyValues(n *physical.Node) bool {
	_, isValues := n.Op.(*scan.Values)
	return isValues || len(n.Inputs) > 0 && !slices.ContainsFunc(n.Inputs, func(input *physical.Node) bool { return !hasOnlyValues(input) })
}

// StaysOnDriver reports whether a plan reads only what the driver holds, and is either little work, or hardly more
// than sending its rows to a worker would be.
func StaysOnDriver(env *logical.Env, plan *physical.Node, fine bool) bool {
	p := newPlanner(env, Shape{})
	var all traits
	onDriver, scans, streams := true, false, true
	plan.Each(func(n *physical.Node) {
		p.note(&all, n.Op)
		switch op := n.Op.(type) {
		case *scan.Scan:
			onDriver, scans = onDriver && isOnDriver(op), true
		case *write.Split:
			onDriver = false
		case *scan.Values, *stream.Project, *stream.Filter, *stream.Limit, *stream.Batches, *stream.Union, *exchange.Gather:
		default:
			streams = false
		}
	})
	room := int64(2 * leastTask)
	return onDriver && !all.costly && (!scans || !fine) && (streams || p.fits(plan, &room))
}

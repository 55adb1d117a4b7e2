package stage

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/physical"
)

const (
	// A build side that is estimated below likelyBroadcast bytes is not partitioned. A larger one is, and can still be broadcast.
	likelyBroadcast = 1 << 20
	// rowCost is what partitioning or indexing a row costs, in bytes moved.
	rowCost = 48
	// broadcastShare is the part of a worker's memory that one broadcast may take.
	broadcastShare = 8
)

// join runs the build side first. Its real size then decides whether each task of the probe side reads all of it, or
// both sides meet in partitions.
func (p *planner) join(n *physical.Node, planned *join.Join) flow {
	op := *planned
	op.Keys = slices.Clone(op.Keys)
	hashable := len(op.Keys) > 0 && op.Keys[0].IsEquality()
	if op.BuildLeft && op.GivesBuildRows() && op.Kind != join.Full && !hashable && n.Inputs[0].Estimate.Bytes <= likelyBroadcast {
		// Built from its right side, it needs no task that sees all of either.
		op.BuildLeft = false
		for i, key := range op.Keys {
			op.Keys[i] = join.Key{Probe: key.Build, Build: key.Probe, Comparison: key.Comparison.Flip()}
		}
		n = n.With(&op, n.Inputs[1], n.Inputs[0])
	}
	_, buildKeys := sidesOf(op.Keys)
	build, buildKeys := p.computed(p.settle(p.place(n.Inputs[1])), buildKeys)
	equalities := 0
	for i := range op.Keys {
		if op.Keys[i].Build = buildKeys[i]; op.Keys[i].IsEquality() && !op.NullAware {
			equalities++
		}
	}
	output := task.Output{Kind: task.Keep}
	if equalities > 0 && (n.Inputs[1].Estimate.Bytes > likelyBroadcast || op.GivesBuildRows()) {
		output = p.hashBy(buildKeys[:equalities])
	}
	built := p.run(build, output)
	defer p.release(built)

	found := min(float64(built.Rows)/max(n.Inputs[1].Estimate.Rows, 1), 1) // of the rows that were expected
	p.filters = append(p.filters, filters{op.Keys, built, 1 - found*n.Estimate.Rows/max(n.Inputs[0].Estimate.Rows, 1)})
	probe := p.place(n.Inputs[0])
	if op.GivesBuildRows() { // which only a task that has seen all probe rows can
		probe = p.settle(probe)
	}
	if equalities > 0 && p.shuffles(&op, probe, built) {
		return p.shuffleJoin(n, &op, equalities, probe, built)
	}
	if op.GivesBuildRows() && !probe.isWhole() {
		probe = fallBack(p.gather(probe), n)
	}
	p.filters = p.filters[:len(p.filters)-1]
	for _, x := range probe.parts {
		p.grow(x, n.With(&op, x.node, x.receive(built, false)))
		x.broadcast += built.Bytes
		if op.Kind == join.Inner {
			x.ruledOut = 1 - (1-x.ruledOut)*found
		}
	}
	probe.single = probe.single && op.OneSplit
	return probe
}

func sidesOf(keys []join.Key) (probe, build []*expr.Expr) {
	for _, key := range keys {
		probe, build = append(probe, key.Probe), append(build, key.Build)
	}
	return probe, build
}

// shuffles reports whether a join that can be done in partitions should be.
func (p *planner) shuffles(op *join.Join, probe flow, built *Stage) bool {
	tasks, shuffling := 0, 0.0
	for _, x := range probe.parts {
		tasks += len(p.share(x))
		shuffling += (1 - x.ruledOut) * (x.node.Estimate.Bytes + rowCost*x.node.Estimate.Rows)
	}
	switch {
	case built.Bytes > p.Memory/broadcastShare, op.GivesBuildRows() && !probe.isWhole():
		return true
	case p.Fine:
		return built.Rows%2 == 1
	}
	broadcasting := float64(built.Bytes+rowCost*built.Rows) * float64(min(tasks, p.Lanes)-1)
	return built.Bytes > likelyBroadcast && (broadcasting > shuffling || tasks > 1 && isPartitionedFor(probe, op.Keys, built))
}

// isPartitionedFor reports whether each task of the probe side already has the partitions of some of the build side.
func isPartitionedFor(probe flow, keys []join.Key, built *Stage) bool {
	x, theirs := probe.parts[0], built.Output
	lead, ok := x.lead.(partitions)
	if !ok || len(probe.parts) > 1 || theirs.Kind != task.Hash || lead.Output.Level != theirs.Level || lead.Output.Partitions != theirs.Partitions {
		return false
	}
	probeKeys, _ := sidesOf(keys[:len(theirs.Keys)])
	return slices.ContainsFunc(x.hashed, func(by []*expr.Expr) bool { return slices.EqualFunc(by, probeKeys, (*expr.Expr).Equal) })
}

func (p *planner) shuffleJoin(n *physical.Node, op *join.Join, equalities int, probe flow, built *Stage) flow {
	probeKeys, buildKeys := sidesOf(op.Keys[:equalities])
	if built.Output.Kind != task.Hash {
		built = p.run(p.from(built, false), p.hashBy(buildKeys))
		defer p.release(built)
	}
	oneSplit, regroup := op.OneSplit, op.Regroup
	if isPartitionedFor(probe, op.Keys, built) {
		regroup = nil
	} else {
		probe, probeKeys = p.computed(probe, probeKeys)
		for i, key := range probeKeys {
			op.Keys[i].Probe = key
		}
		s := p.run(probe, p.hashBy(probeKeys))
		defer p.release(s)
		probe, op.OneSplit, op.Regroup = p.from(s, false), false, nil
		probe.parts[0].divisible = true
	}
	p.filters = p.filters[:len(p.filters)-1]

	x := probe.parts[0]
	follower := x.receive(built, false)
	follower.Op.(*task.Receive).Follows = true
	p.grow(x, n.With(op, x.node, follower))
	x.followers, x.divisible = append(x.followers, built), x.divisible && !op.GivesBuildRows()
	// The keys of a side that is padded with NULLs no longer say where a row is.
	if op.Kind == join.Full || op.BuildLeft && op.Kind != join.Inner {
		x.hashed = nil
	}
	if op.Kind == join.Inner || op.BuildLeft && op.Kind != join.Full {
		x.hashed = append(x.hashed, buildKeys)
	}
	if probe.single = oneSplit; regroup != nil {
		return p.regroup(probe, &physical.Node{Op: regroup, Columns: n.Columns, Estimate: n.Estimate})
	}
	return probe
}

// filters is a join whose build side has run, and whose run-time filters earlier stages of its probe side can make.
type filters struct {
	keys  []join.Key
	built *Stage
	drops float64 // the part of the probe side that is expected to find no match
}

// addFilters has a part make the run-time filters that its scans could use, where that is less work than it saves.
func (p *planner) addFilters(x *part) {
	if len(p.filters) == 0 {
		return
	}
	scanned := map[int]int64{} // rows, by hint
	x.node.Each(func(n *physical.Node) {
		if op, ok := n.Op.(*scan.Scan); ok {
			for _, hint := range op.Hints {
				scanned[hint.ID] += sum(p.splitsOf(op).rows)
			}
		}
	})
	tasks := int64(min(len(p.share(x)), p.Lanes))
	for _, f := range p.filters {
		const leastDropped = 1.0 / 16 // as the estimate may be wrong
		keys := slices.DeleteFunc(slices.Clone(f.keys), func(key join.Key) bool {
			return float64(scanned[key.Hint])*max(f.drops, leastDropped) <= float64(f.built.Rows*tasks)
		})
		if len(keys) > 0 && f.built.Bytes <= p.Memory/broadcastShare {
			x.node = &physical.Node{
				Op: &join.Filters{Keys: keys}, Inputs: []*physical.Node{x.node, x.receive(f.built, false)}, Columns: x.node.Columns, Estimate: x.node.Estimate,
			}
			x.broadcast += f.built.Bytes
		}
	}
}

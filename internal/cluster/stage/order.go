package stage

import (
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/shuffle"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/physical"
)

// firstRows returns how many rows must be read for an offset and a count, or [operator.NoLimit].
func firstRows(offset, count int64) int64 {
	if count == operator.NoLimit || count > math.MaxInt64-offset {
		return operator.NoLimit
	}
	return offset + count
}

// limit runs only as many tasks as give the rows that it needs, each of which stops when it has that many itself.
func (p *planner) limit(n *physical.Node, op *stream.Limit, in flow) flow {
	rows := firstRows(op.Offset, op.Count)
	if in = p.settle(in); in.isWhole() || rows == operator.NoLimit {
		return p.then(p.gather(in), n)
	}
	s := p.submit(p.add(p.add(in, &exchange.Gather{}), &stream.Limit{Count: rows}), task.Output{Kind: task.Keep, InOrder: true})
	defer p.release(s)
	s.Counted = true
	p.await(s, rows)
	return p.then(p.asOneSplit(s), n)
}

// number has each task go on from the rows of those before it. Unless their counts are known, that takes a stage,
// whose files stay where they are.
func (p *planner) number(n *physical.Node, in flow) flow {
	if in = p.settle(in); in.isWhole() {
		return p.then(p.gather(in), n)
	}
	if len(in.parts) > 1 || !in.parts[0].counted {
		s := p.keep(in)
		defer p.release(s)
		in = p.from(s, true)
	}
	if lead, ok := in.parts[0].lead.(kept); ok {
		lead.Counted = true
	}
	in.single = true
	return p.then(p.add(in, &exchange.Gather{}), n)
}

// sort gives each task a range of the keys. Rows come to it in their order, so it is stable.
func (p *planner) sort(n *physical.Node, op *sort.Sort, in flow) flow {
	in = p.settle(in)
	if in.single = false; in.isWhole() {
		return p.then(in, n)
	}
	exprs, _ := operator.SortKeys(op.Keys)
	in, exprs = p.computed(in, exprs)
	last := *op
	last.Keys, last.Hint = slices.Clone(op.Keys), 0
	for i, e := range exprs {
		last.Keys[i].Expr = e
	}
	if op.Count != operator.NoLimit {
		each := &sort.Sort{Keys: last.Keys, Count: firstRows(op.Offset, op.Count), Hint: op.Hint}
		best := p.keep(p.add(in, each))
		defer p.release(best)
		out := p.from(best, true)
		out.parts[0].lead = nil
		return p.then(out, n.With(&last))
	}
	return p.then(p.inRanges(in, last.Keys, op.Together), n.With(&last))
}

// inRanges shuffles rows by ranges of the keys, or of so many of the first. It finds the bounds in a sample, and so
// first keeps any rows that cannot simply be read twice.
func (p *planner) inRanges(in flow, keys []expr.SortKey, together int) flow {
	if together > 0 {
		keys = keys[:together]
	}
	sample, bytes := p.scanOfKeys(in, keys)
	if sample.parts == nil {
		s := p.keep(in)
		defer p.release(s)
		if in = p.settle(p.from(s, true)); in.isWhole() {
			return in
		}
		sample, bytes = p.from(s, true), s.Bytes
	}
	const keysPerRange, mostKeys = 32, 1 << 12
	ranges := max(p.partitions, int(min(bytes/usualTask, 4*mostWaves*int64(p.Lanes))))
	wanted := min(1+keysPerRange*ranges/len(p.share(sample.parts[0])), mostKeys)
	samples := p.run(sample, task.Output{Kind: task.Sample, Keys: keys, Partitions: wanted})
	p.release(samples)
	s := p.run(in, task.Output{Kind: task.Range, Keys: keys, Partitions: ranges, Bounds: shuffle.Bounds(samples.Results, ranges), InOrder: true})
	defer p.release(s)
	return p.from(s, true)
}

// scanOfKeys returns a flow with the keys of some of the splits, and the bytes of all, if the rows are just a scan's.
func (p *planner) scanOfKeys(in flow, keys []expr.SortKey) (flow, int64) {
	const mostSplits = 1 << 10
	x := in.parts[0]
	op, ok := x.node.Op.(*scan.Scan)
	if !ok || len(in.parts) > 1 || x.costly || x.varies {
		return flow{}, 0
	}
	exprs, _ := operator.SortKeys(keys)
	some := op.Narrowed(exprs...)
	some.Splits, some.Hints = nil, nil
	for i := 0; i < len(op.Splits); i += (len(op.Splits) + mostSplits - 1) / mostSplits {
		some.Splits = append(some.Splits, op.Splits[i])
	}
	bytes, _ := x.lead.size(x)
	return p.scan(&physical.Node{Op: some, Columns: expr.Columns(exprs...), Estimate: x.node.Estimate}, some), bytes
}

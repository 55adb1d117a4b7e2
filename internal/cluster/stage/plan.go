package stage

import (
	"cmp"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/features"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/operator/window"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
)

// Cut runs all of a plan but its last stage, which streams to the driver and which it returns. If what is left needs
// no worker, it returns that as a plan instead.
func Cut(env *logical.Env, plan *physical.Node, shape Shape, cluster Cluster) (last *Stage, rest *physical.Node, err error) {
	p := newPlanner(env, shape)
	p.cluster, p.partitions = cluster, p.partitionsFor(plan)
	f := p.place(plan)
	if x := f.parts[0]; f.isWhole() && !x.costly && hasOnlyValues(x.node) {
		return nil, x.node, p.err
	}
	last = p.submit(p.settle(f), task.Output{Kind: task.Stream})
	return last, nil, p.err
}

type planner struct {
	Shape
	env        *logical.Env
	cluster    Cluster
	partitions int // of each shuffle by hash, so that its rows need not move again for a join
	stages     int
	current    int // the ID of the node that is being planned, which a profile charges for the stages that it ends
	scans      map[*scan.Scan]splits
	shared     map[int]*Stage // by the ID of a With whose body is being planned
	filters    []filters      // of the joins whose probe side is
	err        error          // the first failure; planning goes on regardless, and nothing more runs
}

func newPlanner(env *logical.Env, shape Shape) *planner {
	return &planner{Shape: shape, env: env, scans: map[*scan.Scan]splits{}, shared: map[int]*Stage{}}
}

func (p *planner) fail(err error) { p.err = cmp.Or(p.err, err) }

// partitionsFor returns enough partitions for every CPU to have a few, and for the largest input to come in parts that fit.
func (p *planner) partitionsFor(plan *physical.Node) int {
	const finePartitions, mostPartitions = 5, 1 << 13
	if p.Fine {
		return finePartitions
	}
	count, each := float64(max(exchange.DefaultPartitions, 4*p.CPUs)), float64(min(usualTask, p.Memory/8)/4)
	plan.Each(func(n *physical.Node) { count = max(count, n.Estimate.Bytes/each) })
	return int(min(count, mostPartitions))
}

// place returns the rows of n.
func (p *planner) place(n *physical.Node) flow {
	defer func(outer int) { p.current = outer }(p.current)
	p.current = n.ID
	if p.isSmall(n) {
		return p.whole(n)
	}
	switch op := n.Op.(type) {
	case *scan.Scan:
		return p.scan(n, op)
	case *scan.Values:
		return p.whole(n)
	case *exchange.Recursive:
		return fallBack(p.whole(n), n)
	case *exchange.With:
		p.shared[op.ID] = p.keep(p.settle(p.place(n.Inputs[0])))
		defer p.release(p.shared[op.ID])
		return p.place(n.Inputs[1])
	case *exchange.Shared:
		return p.then(p.from(p.shared[op.ID], true), n.With(p.picking(n, op)))
	case *stream.Union:
		var all flow
		for _, input := range n.Inputs {
			all.parts = append(all.parts, p.then(p.place(input), n).parts...)
		}
		return all
	case *join.Join:
		return p.join(n, op)
	case *write.Write:
		return p.write(n)
	case *aggregate.Aggregate:
		if op.Mode == aggregate.Final {
			regroup := n.Inputs[0]
			return p.then(p.regroup(p.place(regroup.Inputs[0]), regroup), n)
		}
	}
	return p.unary(n, p.place(n.Inputs[0]))
}

func (p *planner) unary(n *physical.Node, in flow) flow {
	switch op := n.Op.(type) {
	case *exchange.Exchange:
		return p.repartition(n, op, in)
	case *exchange.Gather:
		if in.single = !in.isWhole(); in.single {
			return in
		}
	case *sort.Sort:
		return p.sort(n, op, in)
	case *stream.Limit:
		if in.single {
			return p.limit(n, op, in)
		}
	case *window.Number:
		return p.number(n, in)
	case *window.Window:
		if in.single {
			in = p.gather(in)
		}
	case *aggregate.Aggregate:
		return p.aggregate(n, op, in)
	case *stream.Wait:
		in = p.prepare(op, in)
		in.single = false
	case *stream.Expand, *features.Tally:
		in.single = false
	}
	return p.then(in, n)
}

// prepare readies a flow for a call that waits. Few rows may be much work, so they are spread over the cluster. And
// what is costly before a call that needs GPUs is left to the nodes that have none.
func (p *planner) prepare(op *stream.Wait, in flow) flow {
	var call traits
	p.note(&call, op)
	x, tasks := in.parts[0], 0
	wasCostly := slices.ContainsFunc(in.parts, func(x *part) bool { return x.costly })
	if call.gpus > 0 && p.Mixed && wasCostly && x.gpus == 0 {
		return p.trail(in)
	}
	for _, x := range in.parts {
		x.costly = true
		tasks += len(p.share(x))
	}
	if scan, ok := x.lead.(splits); tasks >= p.Lanes || x.chosen || wasCostly && x.lead != nil || ok && scan.sliceable && len(in.parts) == 1 {
		return in
	}
	for _, x := range in.parts {
		x.costly = wasCostly
	}
	return p.spread(in)
}

// picking returns the projection that gives a Shared its columns.
func (p *planner) picking(n *physical.Node, op *exchange.Shared) *stream.Project {
	project, columns := new(stream.Project), p.shared[op.ID].Columns
	for i, id := range op.From {
		project.Items = append(project.Items, expr.Named{Column: n.Columns[i], Expr: columns[expr.IndexOf(columns, id)].Ref()})
	}
	return project
}

// fallBack notes that a flow has one task for the sake of n.
func fallBack(f flow, n *physical.Node) flow {
	f.parts[0].fallbacks = append(f.parts[0].fallbacks, n.Op.String())
	return f
}

// write has each task stage its own files, unless there is to be only one.
func (p *planner) write(n *physical.Node) flow {
	var written scan.Values
	last := func(share *write.Part) (*Stage, error) {
		var f flow
		if share != nil && share.Write.Resumable != nil {
			f = p.whole(n.Inputs[0])
			f.parts[0].lead = pending(len(share.Splits))
		} else {
			f = p.settle(p.place(n.Inputs[0]))
		}
		if share != nil {
			staging := &physical.Node{ID: n.ID, Op: share}
			for _, t := range write.PartTypes {
				staging.Columns = append(staging.Columns, p.env.NewColumn("staged", t))
			}
			f = p.then(f, staging)
		}
		return p.submit(f, task.Output{Kind: task.Stream}), p.err
	}
	if p.err == nil {
		rows, err := p.cluster.Write(n, last)
		written.Rows = rows
		p.fail(err)
	}
	return p.whole(&physical.Node{Op: &written, Columns: n.Columns, Estimate: n.Estimate})
}

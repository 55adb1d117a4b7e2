package stage

import (
	"cmp"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/physical"
)

// regroup carries out an exchange that the planner has added, and so may have any number of tasks.
func (p *planner) regroup(in flow, n *physical.Node) flow {
	op := n.Op.(*exchange.Exchange)
	if in = p.settle(in); in.keepsTogether(op.Keys) {
		in.single = false
		return p.then(in, n)
	}
	if len(op.Keys) == 0 {
		s := p.run(in, task.Output{Kind: task.Keep, Operator: n.ID})
		defer p.release(s)
		return standingFor(n, p.asOneSplit(s))
	}
	output := p.hashBy(op.Keys)
	output.Partitions, output.Operator = max(output.Partitions, op.Count), n.ID
	s := p.run(in, output)
	defer p.release(s)
	return standingFor(n, p.from(s, false))
}

// standingFor has a profile count the rows that are received as those of an exchange.
func standingFor(n *physical.Node, received flow) flow {
	received.parts[0].node.ID = n.ID
	return received
}

// repartition carries out an exchange that the user has asked for. It deals rows as one process would.
func (p *planner) repartition(n *physical.Node, op *exchange.Exchange, in flow) flow {
	if op.Count == 1 {
		in = p.gather(in)
		in.parts[0].chosen = true
		return in
	}
	output := p.hashBy(op.Keys)
	output.Partitions, output.Level = cmp.Or(op.Count, p.partitions), 0
	if len(op.Keys) == 0 {
		output.Kind, output.InOrder = task.Even, true
	}
	for _, x := range in.parts {
		p.note(&x.traits, &stream.Filter{Conditions: op.Keys}) // the keys are evaluated here, and no row has moved yet
	}
	s := p.run(in, output)
	defer p.release(s)
	out := standingFor(n, p.from(s, false))
	out.parts[0].chosen = op.Count > 0
	return out
}

// aggregate plans a partial or a complete aggregate. If the plan has its rows in one split, their order may matter.
func (p *planner) aggregate(n *physical.Node, op *aggregate.Aggregate, in flow) flow {
	if !in.single {
		return p.then(in, n)
	}
	if in = p.settle(in); in.isWhole() {
		return p.then(p.gather(in), n)
	}
	if op.Mode == aggregate.Partial { // the states are merged in the order of their tasks
		in.single = false
		return p.then(p.add(in, &exchange.Gather{}), n)
	}
	in, keys := p.computed(in, expr.Exprs(op.Keys))
	complete := &aggregate.Aggregate{Mode: op.Mode, Calls: op.Calls}
	for i, key := range op.Keys {
		complete.Keys = append(complete.Keys, expr.Named{Column: key.Column, Expr: keys[i]})
	}
	output := p.hashBy(keys)
	output.InOrder = true
	s := p.run(in, output)
	defer p.release(s)
	out := p.then(p.from(s, true), n.With(complete))
	out.single = true
	return out
}

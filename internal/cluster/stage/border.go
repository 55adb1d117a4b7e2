package stage

import (
	"cmp"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/physical"
)

// submit ends a stage. Its caller holds it, and must release it.
func (p *planner) submit(f flow, output task.Output) *Stage {
	p.stages++
	output.Operator = cmp.Or(output.Operator, p.current)
	s := &Stage{Stage: task.Stage{ID: p.stages, Output: output}, Columns: f.columns(), holds: 1}
	all := traits{repeats: true}
	for i, x := range f.parts {
		p.addFilters(x)
		shares := p.share(x)
		s.Fragments = append(s.Fragments, task.Fragment{Plan: x.node, Whole: x.lead == nil})
		for _, share := range shares {
			share.Stage, share.Number, share.Fragment = s.ID, len(s.Shares), i
			s.Shares = append(s.Shares, share)
		}
		s.Inputs, s.Fallbacks, s.Broadcast = append(s.Inputs, x.reads...), append(s.Fallbacks, x.fallbacks...), max(s.Broadcast, x.broadcast)
		all.join(x.traits)
	}
	held := slices.Clone(s.Inputs)
	if s.Lead, s.Narrow = leadOf(f); s.Lead != nil {
		s.Inputs = s.Inputs[1:]
	}
	s.Tasks, s.Results = len(s.Shares), make([]task.Result, len(s.Shares))
	if output.Kind > task.Keep {
		s.Sizes = make([]int64, output.Partitions)
	}
	s.Repeats, s.CPUs, s.GPUs = all.repeats && (output.InOrder || output.Kind == task.Stream), all.cpus, all.gpus
	if s.Inherits = all.inherits; len(output.Keys) > 0 && (all.varies || all.inherits) {
		s.Repeats = false
	}
	// Where a row's place decides its task, another order is other rows.
	s.Varies = all.varies || (output.Kind == task.Even || output.Fine) && !s.Repeats
	if p.err == nil {
		p.fail(p.cluster.Add(s))
	}
	for _, input := range held {
		p.release(input)
	}
	return s
}

// leadOf returns the stage of which each task reads only its own pieces, if there is one.
func leadOf(f flow) (_ *Stage, narrow bool) {
	if x := f.parts[0]; len(f.parts) == 1 {
		switch x.lead.(type) {
		case trailing:
			return x.reads[0], true
		case kept, partitions:
			return x.reads[0], false
		}
	}
	return nil, false
}

// run ends a stage, and waits for it.
func (p *planner) run(f flow, output task.Output) *Stage {
	s := p.submit(f, output)
	p.await(s, operator.NoLimit)
	return s
}

func (p *planner) await(s *Stage, rows int64) {
	if p.err == nil {
		p.fail(p.cluster.Await(s, rows))
	}
}

// keep runs a flow into files that keep the order of its rows.
func (p *planner) keep(f flow) *Stage { return p.run(f, task.Output{Kind: task.Keep, InOrder: true}) }

// hashLevel is none that an operator cuts by when it spills, which would else find all its rows in a few partitions.
const hashLevel = 1 << 16

// hashBy returns the output that any two stages with equal keys can be joined by.
func (p *planner) hashBy(keys []*expr.Expr) task.Output {
	output := task.Output{Kind: task.Hash, Partitions: p.partitions, Level: hashLevel}
	for _, key := range keys {
		output.Keys = append(output.Keys, expr.SortKey{Expr: key})
	}
	return output
}

func (p *planner) release(s *Stage) {
	if s.holds--; s.holds == 0 && p.err == nil {
		p.cluster.Release(s)
	}
}

// receive returns a leaf that reads all of a stage, and has the part hold that.
func (x *part) receive(s *Stage, inOrder bool) *physical.Node {
	x.inherits = x.inherits || s.Varies || s.Inherits
	s.holds, x.reads = s.holds+1, append(x.reads, s)
	var all lead = partitions{s}
	if s.Output.Kind == task.Keep {
		all = kept{s}
	}
	leaf := &physical.Node{Op: &task.Receive{Stage: s.ID, InOrder: inOrder, Pieces: all.cut(new(part), 1)[0].Pieces}, Columns: s.Columns}
	leaf.Estimate.Rows, leaf.Estimate.Bytes = float64(s.Rows), float64(s.Bytes)
	return leaf
}

// from starts a flow with the rows of a stage.
func (p *planner) from(s *Stage, inOrder bool) flow {
	x := &part{lead: partitions{s}, traits: traits{repeats: inOrder && s.Repeats}}
	x.node = x.receive(s, inOrder)
	switch s.Output.Kind {
	case task.Keep:
		x.lead, x.counted = kept{s}, !s.Output.Fine
	case task.Hash:
		keys, _ := operator.SortKeys(s.Output.Keys)
		x.hashed = [][]*expr.Expr{keys}
	}
	return flowOf(x)
}

// asOneSplit starts a flow with all the rows of a stage that kept them, as one split.
func (p *planner) asOneSplit(s *Stage) flow {
	f := p.from(s, true)
	x := f.parts[0]
	x.lead, x.node.Op.(*task.Receive).Pieces = nil, []task.Piece{{Maps: task.Span{To: len(s.Results)}, Partitions: allPartitions}}
	return f
}

// spread shares a flow's rows evenly among tasks, in order, however they lay before.
func (p *planner) spread(f flow) flow {
	s := p.run(f, task.Output{Kind: task.Keep, InOrder: true, Fine: true})
	defer p.release(s)
	spread := p.from(s, true)
	spread.single = f.single
	return spread
}

// trail ends a stage without waiting, and goes on with a task for each of its own.
func (p *planner) trail(f flow) flow {
	s := p.submit(f, task.Output{Kind: task.Keep, InOrder: true})
	defer p.release(s)
	next := p.from(s, true)
	x := next.parts[0]
	x.lead, x.counted, x.costly, next.single = trailing{s}, false, true, f.single
	return next
}

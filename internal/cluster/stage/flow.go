package stage

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/physical"
)

// flow is rows that are not computed yet: those of each part in turn. Using a flow uses it up.
type flow struct {
	parts []*part
	// single says that the plan takes the rows for one split, which they may not be yet.
	single bool
}

// part is a fragment that is still growing.
type part struct {
	node *physical.Node
	lead lead // nil if one task runs all of it
	traits

	reads     []*Stage // all, each held once
	followers []*Stage
	broadcast int64
	fallbacks []string

	// ruledOut is the part of the node's estimated rows that it lacks because its joins' build sides came out smaller.
	ruledOut float64
	// hashed has lists of keys, of any of which the hash decides a row's task.
	hashed [][]*expr.Expr
	// divisible says that nothing needs all the rows of one of the lead's partitions in one task.
	divisible bool
	// counted says that it gives one row for each of the lead's, and that the lead knows how many those are.
	counted bool
	// chosen says that the user has set its number of tasks.
	chosen bool
}

func flowOf(x *part) flow { return flow{parts: []*part{x}} }

func (f flow) columns() []expr.Column { return f.parts[0].node.Columns }

func (f flow) isWhole() bool { return len(f.parts) == 1 && f.parts[0].lead == nil }

// then applies the operator of n in each task.
func (p *planner) then(f flow, n *physical.Node) flow {
	for _, x := range f.parts {
		p.grow(x, n.With(n.Op, x.node))
	}
	return f
}

// grow makes a node, whose first input is the part so far, the part's root.
func (p *planner) grow(x *part, n *physical.Node) {
	x.node, x.counted, x.hashed = n, x.counted && keepsEachRow(n.Op), hashedAfter(n.Op, x.hashed)
	p.note(&x.traits, n.Op)
}

// add applies an operator that is not in the plan, and keeps the columns.
func (p *planner) add(f flow, op operator.Operator) flow {
	return p.then(f, &physical.Node{Op: op, Columns: f.columns(), Estimate: f.parts[0].node.Estimate})
}

// settle gives a flow to one task, unless some part of it is worth more.
func (p *planner) settle(f flow) flow {
	var bytes int64
	for _, x := range f.parts {
		if x.lead != nil {
			own, _ := x.lead.size(x)
			bytes += own
		}
		if len(p.share(x)) > 1 || len(f.parts) > 1 && (p.Fine || x.costly || bytes > 2*leastTask) {
			return f
		}
	}
	whole := f.parts[0]
	if len(f.parts) > 1 {
		whole = &part{node: &physical.Node{Op: &stream.Union{}, Columns: f.columns()}, traits: traits{repeats: true}}
		for _, x := range f.parts {
			whole.node.Inputs, whole.reads = append(whole.node.Inputs, x.node), append(whole.reads, x.reads...)
			whole.broadcast, whole.fallbacks = whole.broadcast+x.broadcast, append(whole.fallbacks, x.fallbacks...)
			whole.join(x.traits)
		}
	}
	whole.lead, whole.hashed = nil, nil
	return flow{[]*part{whole}, f.single}
}

// gather returns the rows as one split of one task, in order.
func (p *planner) gather(f flow) flow {
	if f = p.settle(f); !f.isWhole() {
		kept := p.keep(f)
		defer p.release(kept)
		return p.asOneSplit(kept)
	}
	f.single = false
	return p.add(f, &exchange.Gather{})
}

// computed returns the expressions with a column in place of each that must not be evaluated twice.
func (p *planner) computed(f flow, exprs []*expr.Expr) (flow, []*expr.Expr) {
	project, columns := new(stream.Project), slices.Clone(f.columns())
	for _, column := range columns {
		project.Items = append(project.Items, column.Pass())
	}
	exprs = slices.Clone(exprs)
	for i, e := range exprs {
		if !e.Repeatable() {
			column := p.env.NewColumn(e.String(), e.Type)
			project.Items, columns, exprs[i] = append(project.Items, expr.Named{Column: column, Expr: e}), append(columns, column), column.Ref()
		}
	}
	if len(columns) == len(f.columns()) {
		return f, exprs
	}
	return p.then(f, &physical.Node{Op: project, Columns: columns, Estimate: f.parts[0].node.Estimate}), exprs
}

// keepsTogether reports whether rows that agree on the keys are in one task, and has that stay so.
func (f flow) keepsTogether(keys []*expr.Expr) bool {
	isNoKey := func(e *expr.Expr) bool { return e.Volatile() || !slices.ContainsFunc(keys, e.Equal) }
	x := f.parts[0]
	if len(f.parts) > 1 || !slices.ContainsFunc(x.hashed, func(by []*expr.Expr) bool { return !slices.ContainsFunc(by, isNoKey) }) {
		return f.isWhole()
	}
	x.divisible = false
	return true
}

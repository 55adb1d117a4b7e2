package physical

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/estimate"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
)

// Plan returns a physical plan with the columns of root, in order.
func Plan(env *logical.Env, root *logical.Node) (*Node, error) {
	p := &planner{env: env, estimator: estimate.New(env)}
	p.estimator.Of(root)
	plan := p.exactly(root)
	keepSplits(plan, true)
	Number(plan)
	return plan, p.err
}

type planner struct {
	env       *logical.Env
	estimator *estimate.Estimator
	hints     int   // how many slots for run-time filters are in use
	err       error // the first failure; planning goes on regardless, and its result is dropped
}

func (p *planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// wanted is the columns that something above a node reads.
type wanted map[expr.ColumnID]bool

func all(columns []expr.Column) wanted { return wanted{}.andColumns(columns) }

func (w wanted) and(exprs ...*expr.Expr) wanted { return w.andColumns(expr.Columns(exprs...)) }

func (w wanted) andColumns(columns []expr.Column) wanted {
	more := maps.Clone(w)
	for _, column := range columns {
		more[column.ID] = true
	}
	return more
}

func (w wanted) among(columns []expr.Column) []expr.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c expr.Column) bool { return !w[c.ID] })
}

// node returns the node that applies op. Unless its caller knows better, it is as large as its input.
func node(op operator.Operator, columns []expr.Column, inputs ...*Node) *Node {
	n := &Node{Op: op, Inputs: inputs, Columns: columns}
	if len(inputs) > 0 {
		n.Estimate = inputs[0].Estimate
	}
	n.properties = propertiesOf(n)
	return n
}

// exactly plans n with all its columns, in order.
func (p *planner) exactly(n *logical.Node) *Node {
	return narrowed(p.plan(n, all(n.Columns)), n.Columns)
}

func narrowed(input *Node, columns []expr.Column) *Node {
	if slices.EqualFunc(input.Columns, columns, func(a, b expr.Column) bool { return a.ID == b.ID }) {
		return input
	}
	return node(&stream.Project{Items: passAll(columns)}, columns, input)
}

func passAll(columns []expr.Column) []expr.Named {
	items := make([]expr.Named, len(columns))
	for i, column := range columns {
		items[i] = column.Pass()
	}
	return items
}

// plan returns a node with at least the wanted columns of n, in any order.
func (p *planner) plan(n *logical.Node, w wanted) *Node {
	result := p.choose(n, w)
	result.Estimate = p.estimator.Of(n)
	return result
}

func (p *planner) choose(n *logical.Node, w wanted) *Node {
	switch op := n.Op.(type) {
	case *logical.Scan:
		return p.scan(op, w.among(n.Columns))
	case *logical.Values:
		return node(&scan.Values{Rows: op.Rows}, n.Columns)
	case *logical.Filter:
		return p.filter(op, p.plan(n.Inputs[0], w.and(op.Conditions...)), w)
	case *logical.Join:
		return p.join(n, op, w)
	case *logical.AsOfJoin:
		return p.asOfJoin(n, op, w)
	case *logical.Recursive:
		return node(&exchange.Recursive{ID: op.ID, Distinct: op.Distinct}, n.Columns, p.exactly(n.Inputs[0]), p.exactly(n.Inputs[1]))
	case *logical.Limit:
		input := p.plan(n.Inputs[0], w)
		if op.Local {
			return node(&stream.Limit{Count: op.Count}, input.Columns, input)
		}
		return limit(input, op.Offset, op.Count)
	case *logical.Union:
		inputs := make([]*Node, len(n.Inputs))
		for i, input := range n.Inputs {
			inputs[i] = p.exactly(input)
		}
		return node(&stream.Union{}, n.Columns, inputs...)
	case *logical.With:
		kept, body := p.exactly(n.Inputs[0]), p.plan(n.Inputs[1], w)
		return node(&exchange.With{ID: op.ID}, body.Columns, kept, body)
	case *logical.Shared:
		return node(&exchange.Shared{ID: op.ID, From: op.From}, n.Columns)
	}
	stages := p.newStages(p.plan(n.Inputs[0], w.and(n.Exprs()...)))
	op := guardArguments(n.Op).MapExprs(stages.hoist)
	if project, ok := op.(*logical.Project); ok {
		stages.carryOnly(expr.Exprs(project.Items))
	}
	return p.unary(n, op, stages.input, w)
}

// unary plans an operator that evaluates its expressions for every row of its input.
func (p *planner) unary(n *logical.Node, op logical.Operator, input *Node, w wanted) *Node {
	switch op := op.(type) {
	case *logical.Project:
		if !slices.ContainsFunc(op.Items, func(item expr.Named) bool { return !item.Expr.Equal(item.Column.Ref()) }) {
			return narrowed(input, n.Columns)
		}
		return node(&stream.Project{Items: op.Items}, n.Columns, input)
	case *logical.Aggregate:
		return p.aggregate(n, op, input)
	case *logical.Sort:
		return p.sort(&sort.Sort{Keys: op.Keys, Count: operator.NoLimit}, input, w)
	case *logical.TopN:
		return p.sort(&sort.Sort{Keys: op.Keys, Offset: op.Offset, Count: op.Count}, input, w)
	case *logical.Window:
		return p.window(op, input, w)
	case *logical.Expand:
		return node(&stream.Expand{Projections: op.Projections}, n.Columns, input)
	case *logical.RowWise:
		return node(op.Op, append(w.among(input.Columns), op.Op.Added()...), input)
	case *logical.Transform:
		return transformed(op, input, w)
	case *logical.Write:
		return p.write(op, input)
	case *logical.Batches:
		return node(&stream.Batches{Rows: op.Rows}, input.Columns, input)
	case *logical.Repartition:
		if input.properties.partitionedAs(op.Keys, op.Count) {
			return input
		}
		return node(&exchange.Exchange{Keys: op.Keys, Count: op.Count}, input.Columns, input)
	}
	p.fail(fmt.Errorf("internal error: no physical operator for %T", op))
	return input
}

func (p *planner) scan(op *logical.Scan, output []expr.Column) *Node {
	result := &scan.Scan{Source: op.Source, Filters: op.Filters, Limit: op.Limit}
	result.Splits, result.TotalSplits = p.estimator.Splits(op)
	read := all(output).and(op.Filters...)
	for _, c := range op.Columns {
		if read[c.ID] {
			result.Columns, result.Fields = append(result.Columns, c.Column), append(result.Fields, c.Field)
			result.Subfields = append(result.Subfields, c.Subfields)
		}
	}
	return node(result, output)
}

// filter runs the conditions in order, with a stage before each one that waits.
func (p *planner) filter(op *logical.Filter, input *Node, w wanted) *Node {
	stages := p.newStages(input)
	var ready []*expr.Expr
	for _, condition := range op.Conditions {
		if waits(condition) && len(ready) > 0 {
			stages.input, ready = node(&stream.Filter{Conditions: ready}, stages.input.Columns, stages.input), nil
		}
		ready = append(ready, stages.hoist(condition))
	}
	return node(&stream.Filter{Conditions: ready}, w.among(input.Columns), stages.input)
}

func limit(input *Node, offset, count int64) *Node {
	return node(&stream.Limit{Offset: offset, Count: count}, input.Columns, inOneSplit(input))
}

func inOneSplit(input *Node) *Node {
	if input.properties.oneSplit {
		return input
	}
	return node(&exchange.Gather{}, input.Columns, input)
}

func (p *planner) sort(op *sort.Sort, input *Node, w wanted) *Node {
	switch {
	case !input.properties.orderedBy(op.Keys):
		if first := op.Keys[0].Expr; op.Count != operator.NoLimit {
			op.Hint = p.addHint(first, input, route{})
			p.lookAhead(op, input)
		}
		return node(op, w.among(input.Columns), input)
	case op.Count == operator.NoLimit:
		return input
	}
	return limit(input, op.Offset, op.Count)
}

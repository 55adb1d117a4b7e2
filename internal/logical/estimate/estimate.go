// Package estimate predicts how many rows and bytes each node of a logical plan gives.
//
// It starts from what files record (row counts, minimums and maximums, NULL and distinct counts) and
// carries a [Column] summary for every column up through the plan. Values are taken to be spread evenly
// and columns to be independent, except that the columns of a compound key are taken to vary together.
// Estimates guide choices between plans, and never change an answer.
package estimate

import (
	"maps"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

const (
	// unknownRows stands in for the size of an input about which nothing can be learnt.
	unknownRows = 1000
	// rounds is the assumed number of times that the step of a recursion runs.
	rounds = 10
	// MaxRows caps every estimate, so that a long chain of cross joins stays finite.
	MaxRows = 1e30
)

// Estimate is the predicted size of a node's output.
type Estimate struct{ Rows, Bytes float64 }

// Estimator estimates the nodes of one query's plans, each once. It is not safe for concurrent use.
type Estimator struct {
	env      *logical.Env
	profiles map[*logical.Node]*profile
	shared   map[int]*profile // by the id of a With or Recursive
}

// New returns an estimator that reads statistics from env's tables.
func New(env *logical.Env) *Estimator {
	return &Estimator{env, map[*logical.Node]*profile{}, map[int]*profile{}}
}

// Of returns the size of a node's output. A [logical.Shared] learns its size from its With, so ask about
// the root of a plan before asking about its parts, or [Estimator.Enter] each node on the way down.
func (e *Estimator) Of(node *logical.Node) Estimate {
	p, width := e.profile(node), 0.0
	for _, c := range node.Columns {
		width += p.column(c.Ref()).width
	}
	return Estimate{p.rows, p.rows * width}
}

// Enter prepares for questions about the nodes beneath node, which may read rows that it shares.
func (e *Estimator) Enter(node *logical.Node) {
	switch op := node.Op.(type) {
	case *logical.With:
		e.shared[op.ID] = e.profile(node.Inputs[0])
	case *logical.Recursive:
		// The values of the first round are no guide to those of the rest.
		e.shared[op.ID] = newProfile(e.profile(node.Inputs[0]).rows)
	}
}

// Column describes the values that an expression takes over a node's output.
func (e *Estimator) Column(node *logical.Node, of *expr.Expr) Column {
	return e.profile(node).column(of)
}

// Selectivity returns the share of the combinations of the inputs' rows for which condition is TRUE.
func (e *Estimator) Selectivity(condition *expr.Expr, inputs ...*logical.Node) float64 {
	product := newProfile(1)
	for _, input := range inputs {
		product = product.cross(e.profile(input))
	}
	return product.selectivity(condition)
}

// profile describes a node's output. It may describe more columns than the node has. It does not change
// once it has been handed out.
type profile struct {
	rows    float64
	columns map[expr.ColumnID]Column
	// parts, if the rows are those of an Expand, describes each projection. They group very differently.
	parts []*profile
}

func newProfile(rows float64) *profile {
	return &profile{rows: rows, columns: map[expr.ColumnID]Column{}}
}

// resized returns the profile of a sample, or a repetition, of p's rows.
func (p *profile) resized(rows float64) *profile {
	if rows > 0 {
		rows = min(max(rows, 1), MaxRows)
	}
	result := &profile{rows: rows, columns: maps.Clone(p.columns)}
	if rows < p.rows {
		for id, c := range p.columns {
			result.columns[id] = c.sampled(p.rows, rows)
		}
	}
	return result
}

func (p *profile) cross(o *profile) *profile {
	result := p.resized(p.rows * o.rows)
	maps.Copy(result.columns, o.columns)
	return result
}

func (e *Estimator) profile(node *logical.Node) *profile {
	p, ok := e.profiles[node]
	if !ok {
		p = e.derive(node)
		for _, c := range node.Columns {
			if _, ok := p.columns[c.ID]; !ok {
				p = p.resized(p.rows)
				p.describeRest(node.Columns)
			}
		}
		e.profiles[node] = p
	}
	return p
}

// describeRest adds the columns that p says nothing of, such as a join's mark.
func (p *profile) describeRest(columns []expr.Column) {
	for _, c := range columns {
		p.columns[c.ID] = p.column(c.Ref())
	}
}

func (e *Estimator) derive(node *logical.Node) *profile {
	input := func(i int) *profile { return e.profile(node.Inputs[i]) }
	switch op := node.Op.(type) {
	case *logical.Scan:
		return e.scan(op)
	case *logical.Values:
		return values(op)
	case *logical.Filter:
		return input(0).filtered(op.Conditions)
	case *logical.Project:
		return input(0).projected(op.Items)
	case *logical.Aggregate:
		return input(0).grouped(op)
	case *logical.Join:
		return joined(op, input(0), input(1))
	case *logical.Limit:
		if op.Local {
			return input(0)
		}
		return input(0).limited(op.Offset, op.Count)
	case *logical.TopN:
		return input(0).limited(op.Offset, op.Count)
	case *logical.Union:
		parts := make([]*profile, len(node.Inputs))
		for i := range parts {
			parts[i] = e.renamed(node.Inputs[i], op.Columns)
		}
		return united(op.Columns, parts)
	case *logical.RowWise:
		fanout, _ := op.Op.Fanout()
		return input(0).resized(input(0).rows * fanout)
	case *logical.Expand:
		return input(0).expanded(op)
	case *logical.AsOfJoin:
		return joined(&logical.Join{Kind: logical.SingleJoin}, input(0), input(1))
	case *logical.Recursive:
		e.Enter(node)
		return newProfile(min(input(0).rows+rounds*input(1).rows, MaxRows))
	case *logical.With:
		e.Enter(node)
		return input(1)
	case *logical.Shared:
		return e.read(op)
	case *logical.Write:
		return newProfile(1)
	}
	return input(0)
}

func (p *profile) projected(items []expr.Named) *profile {
	result := newProfile(p.rows)
	for _, item := range items {
		result.columns[item.Column.ID] = p.column(item.Expr)
	}
	return result
}

func (p *profile) limited(offset, count int64) *profile {
	rows := max(p.rows-float64(offset), min(p.rows, 1))
	if count != logical.NoLimit {
		rows = min(rows, float64(count))
	}
	return p.resized(rows)
}

func (p *profile) grouped(op *logical.Aggregate) *profile {
	result := p.projected(op.Keys)
	// Keys from one table have no more combinations than it has rows.
	groups := &table{1}
	combinations := map[*table]float64{}
	for _, key := range op.Keys {
		c := result.columns[key.Column.ID]
		before := max(combinations[c.table], 1)
		combinations[c.table] = min(before*c.Distinct, max(c.table.rows, 1))
		groups.rows = min(groups.rows*combinations[c.table]/before, MaxRows)
	}
	if result.rows = groups.rows; len(op.Keys) > 0 {
		result.rows = min(groups.rows, p.rows)
	}
	if len(p.parts) > 0 && len(op.Keys) > 0 {
		result.rows = 0
		for _, part := range p.parts {
			result.rows += part.grouped(op).rows
		}
		groups.rows = result.rows
	}
	for _, call := range op.Calls {
		c := unknownColumn(call.Column.Type, result.rows)
		c.measured = true // a total is no foreign key
		result.columns[call.Column.ID] = c
	}
	for id, c := range result.columns {
		c.table = groups
		result.columns[id] = c
	}
	return result
}

// renamed describes a node's columns as those in the same places of columns.
func (e *Estimator) renamed(node *logical.Node, columns []expr.Column) *profile {
	p := e.profile(node)
	result := newProfile(p.rows)
	for i, column := range columns {
		result.columns[column.ID] = p.column(node.Columns[i].Ref())
	}
	return result
}

// united describes the rows of all the parts, each of which has the columns.
func united(columns []expr.Column, parts []*profile) *profile {
	result := newProfile(0)
	for _, part := range parts {
		result.rows = min(result.rows+part.rows, MaxRows)
	}
	source := &table{result.rows}
	for _, column := range columns {
		var all summary
		for _, part := range parts {
			all.add(part.columns[column.ID], part.rows)
		}
		result.columns[column.ID] = all.column(column.Type, source)
	}
	return result
}

func (p *profile) expanded(op *logical.Expand) *profile {
	parts := make([]*profile, len(op.Projections))
	for i, exprs := range op.Projections {
		parts[i] = newProfile(p.rows)
		for j, column := range op.Columns {
			parts[i].columns[column.ID] = p.column(exprs[j])
		}
	}
	result := united(op.Columns, parts)
	result.parts = parts
	return result
}

func (e *Estimator) read(op *logical.Shared) *profile {
	source, ok := e.shared[op.ID]
	if !ok {
		return newProfile(unknownRows)
	}
	result := newProfile(source.rows)
	for i, column := range op.Columns {
		result.columns[column.ID] = source.column(expr.Column{ID: op.From[i], Type: column.Type}.Ref())
	}
	return result
}

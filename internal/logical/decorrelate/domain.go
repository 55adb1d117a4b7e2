package decorrelate

import (
	"cmp"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// domain rewrites a subquery to give its rows for every distinct value of the outer columns at once.
type domain struct {
	*dependence
	params []expr.Column // the outer columns that the subquery reads
	id     int           // of the With that computes their distinct values
	values []expr.Column // that With's columns

	carried map[int][]expr.Column // the tags of each With within the subquery whose rows depend on the domain
	err     error
}

// tagged is a plan whose every row says, in its tags, which value of the domain it belongs to.
type tagged struct {
	node *logical.Node
	tags []expr.Column // one for each param
}

// joinOnDomain joins left with the rows that right gives for each one's values.
func (d *dependence) joinOnDomain(join *logical.Join, left, right *logical.Node) (*logical.Node, error) {
	m := &domain{dependence: d, id: d.env.NewSharedID(), carried: map[int][]expr.Column{}}
	m.params = slices.DeleteFunc(Reads(right), func(c expr.Column) bool { return !d.outer[c.ID] })
	m.values = d.copies(m.params)
	pushed := m.push(right)

	// The left side is needed twice, and is computed once. Its columns come through under their own ids,
	// since the query around it has been bound to those.
	leftID := d.env.NewSharedID()
	distinct := m.distinct(leftID, join.Conditions)
	joined := logical.New(withConditions(join, sameValues(m.params, pushed.tags)), read(leftID, left.Columns, left.Columns), pushed.node)
	return logical.New(&logical.With{ID: leftID}, left, logical.New(&logical.With{ID: m.id}, distinct, joined)), m.err
}

// distinct computes the domain from the left side's With. A condition that is just a column of that side
// leaves out values that can match nothing, and on which the subquery might fail.
func (m *domain) distinct(leftID int, conditions []*expr.Expr) *logical.Node {
	flags := expr.Columns(slices.DeleteFunc(slices.Clone(conditions), func(c *expr.Expr) bool { return !m.outer[c.Column] })...)
	copies := m.copies(flags)
	rows := read(leftID, slices.Concat(m.values, copies), slices.Concat(m.params, flags))
	for _, flag := range copies {
		rows = logical.New(&logical.Filter{Conditions: []*expr.Expr{flag.Ref()}}, rows)
	}
	return logical.New(&logical.Aggregate{Keys: passing(nil, m.values)}, rows)
}

func (d *dependence) copies(columns []expr.Column) []expr.Column {
	copies := make([]expr.Column, len(columns))
	for i, c := range columns {
		copies[i] = d.env.NewColumn(c.Name, c.Type)
	}
	return copies
}

// read returns the node that gives a With's columns from as columns.
func read(id int, columns, from []expr.Column) *logical.Node {
	shared := &logical.Shared{ID: id, Columns: columns}
	for _, c := range from {
		shared.From = append(shared.From, c.ID)
	}
	return logical.New(shared)
}

func sameValues(left, right []expr.Column) []*expr.Expr {
	conditions := make([]*expr.Expr, len(left))
	for i := range left {
		conditions[i] = expr.Compare(types.NotDistinct, left[i].Ref(), right[i].Ref())
	}
	return conditions
}

// all returns the domain itself.
func (m *domain) all() tagged {
	tags := m.copies(m.params)
	return tagged{read(m.id, tags, m.values), tags}
}

// localize makes an operator read tags in the place of outer columns.
func (m *domain) localize(op logical.Operator, tags []expr.Column) logical.Operator {
	return op.MapExprs(func(e *expr.Expr) *expr.Expr { return m.localizeExpr(e, tags) })
}

func (m *domain) localizeExpr(e *expr.Expr, tags []expr.Column) *expr.Expr {
	values := map[expr.ColumnID]*expr.Expr{}
	for i, param := range m.params {
		values[param.ID] = tags[i].Ref()
	}
	return e.Substitute(values)
}

// push returns node's rows for every value of the domain.
func (m *domain) push(node *logical.Node) tagged {
	if !m.correlated[node] {
		return m.pair(node, nil)
	}
	switch op := node.Op.(type) {
	case *logical.Filter:
		if !m.correlated[node.Inputs[0]] && !slices.ContainsFunc(op.Conditions, unrepeatable) {
			return m.pair(node.Inputs[0], op.Conditions)
		}
	case *logical.Sort, *logical.Repartition, *logical.Batches: // the join above promises no order
		return m.push(node.Inputs[0])
	case *logical.Limit:
		rows, _ := m.pushOrdered(node)
		return rows
	case *logical.Window:
		return m.pushWindow(op, node.Inputs[0])
	case *logical.Expand:
		return m.pushExpand(op, m.push(node.Inputs[0]))
	case *logical.AsOfJoin:
		return m.pushAsOf(op, m.push(node.Inputs[0]), m.push(node.Inputs[1]))
	case *logical.Recursive:
		return m.pushRecursive(op, node.Inputs)
	case *logical.Aggregate:
		return m.pushAggregate(op, m.pushSorted(node.Inputs[0]))
	case *logical.Join:
		right := node.Inputs[1]
		if m.correlated[right] && onlyExists(op, right) { // it kept its limits if it reads nothing of its own left side
			op, right = m.trim(op, right)
		}
		return m.pushJoin(op, node.Inputs[0], right)
	case *logical.Union:
		return m.pushUnion(op, node.Inputs)
	case *logical.With:
		return m.pushWith(op, node.Inputs[0], node.Inputs[1])
	case *logical.Shared:
		tags := m.copies(m.params)
		carried := read(op.ID, tags, m.carried[op.ID]).Op.(*logical.Shared)
		return tagged{logical.New(&logical.Shared{ID: op.ID, Columns: slices.Concat(op.Columns, tags), From: slices.Concat(op.From, carried.From)}), tags}
	}
	return m.over(node.Op, m.push(node.Inputs[0]))
}

// over applies an operator that treats each row on its own.
func (m *domain) over(op logical.Operator, input tagged) tagged {
	op = m.localize(op, input.tags)
	if project, ok := op.(*logical.Project); ok {
		op = &logical.Project{Items: passing(project.Items, input.tags)}
	}
	return tagged{logical.New(op, input.node), input.tags}
}

// pair joins a plan that does not depend on the domain with it.
func (m *domain) pair(node *logical.Node, conditions []*expr.Expr) tagged {
	all := m.all()
	return tagged{logical.New(m.localize(&logical.Join{Conditions: conditions}, all.tags), node, all.node), all.tags}
}

func (m *domain) pushAggregate(op *logical.Aggregate, input tagged) tagged {
	grouped := m.localize(op, input.tags).(*logical.Aggregate)
	grouped.Keys = passing(grouped.Keys, input.tags)
	if len(op.Keys) > 0 {
		return tagged{logical.New(grouped, input.node), input.tags}
	}
	// Without keys, a value of the domain gives a row even if it has no input.
	var items []expr.Named
	for i, call := range op.Calls {
		grouped.Calls[i].Column = m.env.NewColumn(call.Column.Name, call.Column.Type)
		result, err := m.padded(grouped.Calls[i])
		m.err = cmp.Or(m.err, err)
		items = append(items, expr.Named{Column: call.Column, Expr: result})
	}
	all := m.all()
	join := &logical.Join{Kind: logical.LeftJoin, Conditions: sameValues(all.tags, input.tags)}
	joined := logical.New(join, all.node, logical.New(grouped, input.node))
	return tagged{logical.New(&logical.Project{Items: passing(items, all.tags)}, joined), all.tags}
}

// pushJoin tags each side that depends on the domain, and each whose unmatched rows the join keeps.
func (m *domain) pushJoin(op *logical.Join, leftInput, rightInput *logical.Node) tagged {
	tagLeft, tagRight := m.correlated[leftInput], m.correlated[rightInput]
	switch op.Kind {
	case logical.InnerJoin:
		tagLeft = tagLeft || !tagRight
	case logical.RightJoin:
		tagRight = true
	case logical.FullJoin:
		tagLeft, tagRight = true, true
	default:
		tagLeft = true
	}
	left, right := tagged{node: leftInput}, tagged{node: rightInput}
	if tagLeft {
		left = m.push(leftInput)
	}
	if tagRight {
		right = m.push(rightInput)
	}
	tags := left.tags
	if !tagLeft || op.Kind == logical.RightJoin {
		tags = right.tags
	}
	if tagLeft && tagRight {
		op = withConditions(op, sameValues(left.tags, right.tags))
	}
	joined := logical.New(m.localize(op, tags), left.node, right.node)
	if op.Kind != logical.FullJoin {
		return tagged{joined, tags}
	}
	items, tags := passing(nil, joined.Columns), m.copies(tags)
	for i, tag := range tags {
		items = append(items, expr.Named{Column: tag, Expr: expr.Coalesce(left.tags[i].Ref(), right.tags[i].Ref())})
	}
	return tagged{logical.New(&logical.Project{Items: items}, joined), tags}
}

func (m *domain) pushUnion(op *logical.Union, inputs []*logical.Node) tagged {
	tags := m.copies(m.params)
	return tagged{logical.New(&logical.Union{Columns: slices.Concat(op.Columns, tags)}, m.pushByPosition(inputs)...), tags}
}

// pushByPosition gives each input its own columns, and then its tags.
func (m *domain) pushByPosition(inputs []*logical.Node) []*logical.Node {
	pushed := make([]*logical.Node, len(inputs))
	for i, input := range inputs {
		t := m.push(input)
		pushed[i] = t.node
		if columns := slices.Concat(input.Columns, t.tags); !slices.EqualFunc(columns, t.node.Columns, func(a, b expr.Column) bool { return a.ID == b.ID }) {
			pushed[i] = logical.New(&logical.Project{Items: passing(nil, columns)}, t.node)
		}
	}
	return pushed
}

func (m *domain) pushWith(op *logical.With, shared, body *logical.Node) tagged {
	if m.correlated[shared] {
		t := m.push(shared)
		shared, m.carried[op.ID] = t.node, t.tags
	}
	t := m.push(body)
	return tagged{logical.New(op, shared, t.node), t.tags}
}

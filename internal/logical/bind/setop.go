package bind

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var setOpNames = [...]string{unbound.Union: "UNION", unbound.Intersect: "INTERSECT", unbound.Except: "EXCEPT"}

// branch is one input of a union or another set operation, before the types are settled.
type branch struct {
	pos     unbound.Pos
	node    *logical.Node
	outputs []output
}

func (b *binder) setOp(r *unbound.SetOp, in enclosing) relation {
	name := setOpNames[r.Kind]
	branches := slicefn.Map(b.operands(r), func(operand unbound.Relation) branch {
		return branchOf(operand.Position(), b.relation(operand, in))
	})
	if r.ByName {
		b.matchByName(branches)
	}
	b.align(name, branches)
	var node *logical.Node
	if r.Kind == unbound.Union {
		node = b.union(branches)
	} else {
		node = b.intersectOrExcept(r, branches[0], branches[1])
	}
	if !r.All {
		node = logical.New(&logical.Aggregate{Keys: slicefn.Map(node.Columns, expr.Column.Pass)}, node)
	}
	return relationOf(node, "")
}

// operands returns the inputs of a set operation. A chain of unions is one operation, however long.
func (b *binder) operands(r *unbound.SetOp) []unbound.Relation {
	var operands []unbound.Relation
	for pending := []unbound.Relation{r.Right, r.Left}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		b.spend(r.Pos, 1)
		if inner, ok := next.(*unbound.SetOp); ok && r.Kind == unbound.Union && inner.Kind == unbound.Union && inner.All == r.All && inner.ByName == r.ByName {
			pending = append(pending, inner.Right, inner.Left)
		} else {
			operands = append(operands, next)
		}
	}
	return operands
}

// branchOf looks through a last projection, so that its literals can take their types from the other branches.
func branchOf(pos unbound.Pos, r relation) branch {
	outputs := r.outputs()
	project, ok := r.node.Op.(*logical.Project)
	if !ok || !slices.EqualFunc(project.Items, outputs, func(item expr.Named, o output) bool { return item.Column.ID == o.value.Column }) {
		return branch{pos, r.node, outputs}
	}
	for i, item := range project.Items {
		outputs[i].value = item.Expr
	}
	return branch{pos, r.node.Inputs[0], outputs}
}

// matchByName gives every branch every name, in the order first met, with NULL where it has no such column.
func (b *binder) matchByName(branches []branch) {
	var names []string
	place := map[string]int{}
	for i, br := range branches {
		matched := make([]output, len(names))
		for _, o := range br.outputs {
			at, ok := place[strings.ToLower(o.name)]
			if !ok {
				at, names, matched = len(names), append(names, o.name), append(matched, output{})
				place[strings.ToLower(o.name)] = at
			}
			if matched[at].value != nil {
				b.failf(br.pos, "UNION BY NAME cannot match column %q, which this part has twice", o.name)
			}
			matched[at] = o
		}
		branches[i].outputs = matched
	}
	for i, br := range branches {
		b.spend(br.pos, len(names))
		branches[i].outputs = slices.Concat(br.outputs, make([]output, len(names)-len(br.outputs)))
		for at, o := range branches[i].outputs {
			if o.value == nil {
				branches[i].outputs[at] = output{names[at], expr.Literal(types.NullValue(types.Null))}
			}
		}
	}
}

func (b *binder) sameWidth(user string, branches []branch) {
	width := len(branches[0].outputs)
	for _, br := range branches {
		if len(br.outputs) != width {
			b.failf(br.pos, "this part of the %s has %s, and the first has %d", user, count(len(br.outputs), "column"), width)
		}
	}
}

// align gives each column the same type in every branch.
func (b *binder) align(user string, branches []branch) {
	b.sameWidth(user, branches)
	for i := range branches[0].outputs {
		values := slicefn.Map(branches, func(br branch) *expr.Expr { return br.outputs[i].value })
		common := b.commonType(branches[len(branches)-1].pos, fmt.Sprintf("column %d of the %s", i+1, user), values)
		for _, br := range branches {
			br.outputs[i].value = b.coerce(br.pos, br.outputs[i].value, common)
		}
	}
}

// newColumns returns a new column for each output.
func (b *binder) newColumns(outputs []output) []expr.Column {
	return slicefn.Map(outputs, func(o output) expr.Column { return b.env.NewColumn(o.name, o.value.Type) })
}

func (b *binder) branchPlan(br branch) *logical.Node { return b.project(br.node, br.outputs).node }

func (b *binder) union(branches []branch) *logical.Node {
	inputs := slicefn.Map(branches, b.branchPlan)
	if len(inputs) == 1 {
		return inputs[0]
	}
	return logical.New(&logical.Union{Columns: b.newColumns(branches[0].outputs)}, inputs...)
}

// intersectOrExcept is a semi or an anti join. With ALL, equal rows are numbered, so that each matches only one.
func (b *binder) intersectOrExcept(r *unbound.SetOp, first, second branch) *logical.Node {
	join := &logical.Join{Kind: logical.SemiJoin}
	if r.Kind == unbound.Except {
		join.Kind = logical.AntiJoin
	}
	left, right := b.newStack(b.branchPlan(first)), b.newStack(b.branchPlan(second))
	outputs := relationOf(left.node, "").outputs()
	if r.All {
		left.number(slicefn.Map(left.node.Columns, expr.Column.Ref), nil)
		right.number(slicefn.Map(right.node.Columns, expr.Column.Ref), nil)
	}
	for i, c := range left.node.Columns {
		join.Conditions = append(join.Conditions, expr.Compare(types.NotDistinct, c.Ref(), right.node.Columns[i].Ref()))
	}
	return b.project(logical.New(join, left.node, right.node), outputs).node
}

func (b *binder) values(r *unbound.Values, in enclosing) relation {
	if len(r.Rows) == 0 || len(r.Rows[0]) == 0 {
		b.failf(r.Pos, "VALUES needs a row with a value")
	}
	s, start := b.newScope(nil, in, "VALUES"), oneRow()
	var names []string
	rows := slicefn.Map(r.Rows, func(row []unbound.Expr) branch {
		br := branch{r.Pos, start, make([]output, len(row))}
		for i, e := range row {
			if i == len(names) {
				names = append(names, "col"+strconv.Itoa(i))
			}
			br.pos, br.outputs[i] = row[0].Position(), output{names[i], s.expr(e)}
		}
		return br
	})
	b.align("VALUES", rows)
	if constants, ok := constantRows(rows); ok {
		return relationOf(logical.New(&logical.Values{Columns: b.newColumns(rows[0].outputs), Rows: constants}), "")
	}
	return relationOf(b.union(slicefn.Map(rows, func(row branch) branch {
		p := b.newStack(oneRow())
		outputs := p.supplyOutputs(row.outputs)
		return branch{row.pos, p.node, outputs}
	})), "")
}

func constantRows(rows []branch) ([][]types.Value, bool) {
	constants := make([][]types.Value, len(rows))
	for i, row := range rows {
		constants[i] = make([]types.Value, len(row.outputs))
		for j, o := range row.outputs {
			if !isLiteral(o.value) {
				return nil, false
			}
			constants[i][j] = *o.value.Value
		}
	}
	return constants, true
}

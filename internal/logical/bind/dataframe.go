package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// rightPrefix sets apart a column of a DataFrame join's right side whose name is taken.
const rightPrefix = "right."

func (b *binder) withColumns(r *unbound.WithColumns, in enclosing) relation {
	input := b.relation(r.Input, in)
	outputs := input.outputs()
	s := b.newScope(input.fields, in, "")
	items := s.items(r.Items, false)
	if len(s.calls) > 0 {
		b.failf(r.Pos, "aggregate %s is not allowed in a new column; compute it over a window, or in agg", s.calls[0].Function)
	}
	for _, item := range items {
		if i := slices.IndexFunc(outputs, func(o output) bool { return o.name == item.name }); i >= 0 {
			outputs[i] = item
		} else {
			outputs = append(outputs, item)
		}
	}
	p := b.newStack(input.node)
	p.addWindows(s.windows)
	return p.finish(outputs)
}

func (b *binder) aggregate(r *unbound.Aggregate, in enclosing) relation {
	input := b.relation(r.Input, in)
	s := b.newScope(input.fields, in, "")
	leave := s.bar("a group key")
	keys := s.items(r.Keys, false)
	leave()
	items := s.items(r.Items, false)
	for _, item := range items {
		if slices.ContainsFunc(keys, func(key output) bool { return key.name == item.name }) {
			b.failf(r.Pos, "a key and an aggregate are both named %q; give one an alias", item.name)
		}
	}
	p := b.newStack(input.node)
	g := p.groupBlock(s, keys, r.GroupingSets, "column %q must be a group key or inside an aggregate")
	outputs := slices.Concat(relationOf(p.node, "").outputs()[:len(keys)], g.restateOutputs(items))
	p.addWindows(s.windows)
	return p.finish(outputs)
}

func (b *binder) equiJoin(r *unbound.EquiJoin, in enclosing) relation {
	if len(r.LeftKeys) != len(r.RightKeys) {
		b.failf(r.Pos, "the join has %s on the left and %d on the right", count(len(r.LeftKeys), "key"), len(r.RightKeys))
	}
	j := &pairing{pos: r.Pos, kind: joinKinds[r.Kind], asOf: r.AsOf, left: b.relation(r.Left, in), right: b.relation(r.Right, in)}
	leftKeys, rightKeys := b.joinKeys(&j.left, r.LeftKeys, in), b.joinKeys(&j.right, r.RightKeys, in)
	outputs, others := j.left.outputs(), j.right.outputs()
	for i, left := range leftKeys {
		right := rightKeys[i]
		if r.AsOf && i == len(leftKeys)-1 {
			j.conditions = append(j.conditions, b.compare(r.Pos, r.Nearest, left, right))
			break
		}
		j.conditions = append(j.conditions, b.compare(r.Pos, types.Eq, left, right))
		l := slices.IndexFunc(outputs, func(o output) bool { return o.value.Equal(left) })
		o := slices.IndexFunc(others, func(o output) bool { return o.value.Equal(right) })
		if !r.Apart && l >= 0 && o >= 0 && outputs[l].name == others[o].name {
			outputs[l].value, others = b.mergedValue(j, left, right), slices.Delete(others, o, o+1)
		}
	}
	if !j.keepsRight() {
		return relation{b.joinPlan(j), j.left.fields}
	}
	if r.Apart {
		return relation{b.joinPlan(j), slices.Concat(j.left.fields, j.right.fields)}
	}
	return b.project(b.joinPlan(j), append(outputs, prefixTaken(others, outputs)...))
}

// joinKeys binds one side's keys, and adds to that side whatever computes them once per row.
func (b *binder) joinKeys(side *relation, keys []unbound.Expr, in enclosing) []*expr.Expr {
	s, p := b.newScope(side.fields, in, "a join key"), b.newStack(side.node)
	bound := slicefn.Map(keys, func(key unbound.Expr) *expr.Expr { return p.supply(b.share(key.Position(), s.expr(key), always)) })
	side.node = p.node
	return bound
}

// prefixTaken renames the right side's columns whose names the left has.
func prefixTaken(right, left []output) []output {
	onLeft, taken := map[string]bool{}, map[string]bool{}
	for i, o := range slices.Concat(left, right) {
		taken[o.name] = true
		onLeft[o.name] = onLeft[o.name] || i < len(left)
	}
	return slicefn.Map(right, func(o output) output {
		if onLeft[o.name] {
			for taken[o.name] {
				o.name = rightPrefix + o.name
			}
			taken[o.name] = true
		}
		return o
	})
}

func (b *binder) explode(r *unbound.Explode, in enclosing) relation {
	input := b.relation(r.Input, in)
	if len(r.Columns) == 0 {
		b.failf(r.Pos, "explode needs a column")
	}
	s, fields := b.newScope(input.fields, in, ""), input.listed()
	explode := &stream.Explode{KeepEmpty: true}
	for _, name := range r.Columns {
		source := s.mustFind(r.Pos, name).column
		i := slices.IndexFunc(fields, func(f field) bool { return f.column.ID == source.ID })
		if i < 0 {
			b.failf(r.Pos, "explode names column %q twice", name.Text)
		}
		list := b.list(r.Pos, source.Ref())
		fields[i].column = b.env.NewColumn(fields[i].name, list.Type.Elem())
		explode.Lists = append(explode.Lists, expr.Named{Column: fields[i].column, Expr: list})
	}
	return relation{logical.New(&logical.RowWise{Op: explode}, input.node), fields}
}

func (b *binder) repartition(r *unbound.Repartition, in enclosing) relation {
	input := b.relation(r.Input, in)
	if r.Count < 0 {
		b.failf(r.Pos, "the number of partitions must not be negative")
	}
	p := b.newStack(input.node)
	p.add(&logical.Repartition{Keys: slicefn.Map(r.Keys, b.newScope(input.fields, in, "a partition key").expr), Count: r.Count})
	return relation{p.node, input.fields}
}

func (b *binder) batches(r *unbound.Batches, in enclosing) relation {
	input := b.relation(r.Input, in)
	if r.Rows < 1 {
		b.failf(r.Pos, "a batch must have at least one row")
	}
	return relation{logical.New(&logical.Batches{Rows: r.Rows}, input.node), input.fields}
}

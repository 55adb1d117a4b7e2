package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/decorrelate"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var joinKinds = [...]logical.JoinKind{
	unbound.InnerJoin: logical.InnerJoin,
	unbound.LeftJoin:  logical.LeftJoin,
	unbound.RightJoin: logical.RightJoin,
	unbound.FullJoin:  logical.FullJoin,
	unbound.SemiJoin:  logical.SemiJoin,
	unbound.AntiJoin:  logical.AntiJoin,
}

// pairing is a join whose sides are bound.
type pairing struct {
	pos         unbound.Pos
	kind        logical.JoinKind
	left, right relation
	conditions  []*expr.Expr
	asOf        bool
}

func (j *pairing) keepsRight() bool { return j.kind != logical.SemiJoin && j.kind != logical.AntiJoin }

func (b *binder) join(r *unbound.Join, in enclosing) relation {
	j := &pairing{pos: r.Pos, kind: joinKinds[r.Kind], asOf: r.AsOf, left: b.relation(r.Left, in)}
	left := b.newScope(j.left.fields, in, "FROM")
	lateral := (r.Lateral || isGenerator(r.Right)) && !r.AsOf && j.kind != logical.RightJoin && j.kind != logical.FullJoin
	if lateral {
		j.right = b.relation(r.Right, left.inner())
	} else {
		j.right = b.relation(r.Right, in)
	}
	right := b.newScope(j.right.fields, in, "FROM")

	fields := slices.Concat(j.left.fields, j.right.fields)
	j.conditions = b.newScope(fields, in, "a join condition").conjuncts(r.On, "ON")
	var merged [][2]field
	using := usingNames(r, j)
	for i, name := range using {
		pair := [2]field{left.mustFind(r.Pos, name), right.mustFind(r.Pos, name)}
		if slices.ContainsFunc(merged, func(other [2]field) bool { return other[0].column.ID == pair[0].column.ID }) {
			b.failf(r.Pos, "USING names column %q twice", name.Text)
		}
		merged = append(merged, pair)
		comparison := types.Eq
		if r.AsOf && i == len(using)-1 {
			comparison = types.Ge
		}
		j.conditions = append(j.conditions, b.compare(r.Pos, comparison, pair[0].column.Ref(), pair[1].column.Ref()))
	}

	var node *logical.Node
	if lateral && readsAny(b.reads(slicefn.Map(decorrelate.Reads(j.right.node), expr.Column.Ref)...), j.left.node) {
		node = b.joinLateral(j)
	} else {
		node = b.joinPlan(j)
	}
	if !j.keepsRight() {
		return relation{node, j.left.fields}
	}
	return b.mergeUsing(j, relation{node, fields}, merged)
}

// usingNames returns the columns that USING names or NATURAL implies.
func usingNames(r *unbound.Join, j *pairing) []unbound.Name {
	if !r.Natural {
		return r.Using
	}
	var names []unbound.Name
	right := j.right.listed()
	for _, f := range j.left.listed() {
		if name := (unbound.Name{Text: f.name}); named(name, right, fieldName) != nil {
			names = append(names, name)
		}
	}
	return names
}

// mergeUsing puts one column first for each pair that USING compared, and hides the pair behind its tables' names.
func (b *binder) mergeUsing(j *pairing, joined relation, pairs [][2]field) relation {
	var merged []field
	for _, pair := range pairs {
		value := b.mergedValue(j, pair[0].column.Ref(), pair[1].column.Ref())
		f := field{name: pair[0].name, column: expr.Column{ID: value.Column, Name: value.Name, Type: value.Type}}
		if value.Op != expr.OpColumn {
			joined.node, f.column = b.extend(joined.node, f.name, value)
		}
		merged = append(merged, f)
		for i, f := range joined.fields {
			if f.reach == listed && (f.column.ID == pair[0].column.ID || f.column.ID == pair[1].column.ID) {
				joined.fields[i].reach = qualifiedOnly
			}
		}
	}
	return relation{joined.node, append(merged, joined.fields...)}
}

// mergedValue returns the one value of two equal keys, from a side that the join does not pad with NULLs.
func (b *binder) mergedValue(j *pairing, left, right *expr.Expr) *expr.Expr {
	sides := b.unify(j.pos, "a join key", []*expr.Expr{left, right})
	switch j.kind {
	case logical.RightJoin:
		return sides[1]
	case logical.FullJoin:
		return expr.Coalesce(sides...)
	}
	return sides[0]
}

// joinPlan builds a join, and the joins for any subqueries in its conditions.
func (b *binder) joinPlan(j *pairing) *logical.Node {
	if j.asOf {
		return b.asOfPlan(j)
	}
	if j.kind == logical.InnerJoin {
		p := b.newStack(nil)
		rest, plain := slicefn.Partition(j.conditions, p.needsNodes)
		p.node = logical.New(&logical.Join{Conditions: plain}, j.left.node, j.right.node)
		p.filter(rest)
		return p.node
	}
	left, right := b.newStack(j.left.node), b.newStack(j.right.node)
	values := map[expr.ColumnID]*expr.Expr{}
	onBoth := false
	for _, c := range expr.Columns(j.conditions...) {
		d := b.deferred[c.ID]
		if d == nil {
			continue
		}
		switch reads := b.reads(c.Ref()); {
		case !readsAny(reads, j.left.node):
			values[c.ID] = right.resolve(d, nil)
		case !readsAny(reads, j.right.node):
			values[c.ID] = left.resolve(d, nil)
		default:
			onBoth = true
		}
	}
	if onBoth {
		return b.joinAsSubquery(j, left, right)
	}
	conditions := j.conditions
	if len(values) > 0 {
		conditions = slicefn.Map(conditions, func(c *expr.Expr) *expr.Expr { return c.Substitute(values) })
	}
	return logical.New(&logical.Join{Kind: j.kind, Conditions: conditions}, left.node, right.node)
}

func readsAny(reads map[expr.ColumnID]bool, node *logical.Node) bool {
	return slices.ContainsFunc(node.Columns, func(c expr.Column) bool { return reads[c.ID] })
}

// joinAsSubquery builds an outer, semi or anti join whose condition has a subquery over both sides. The
// condition becomes a filter of the inner side, which then depends on the outer row as a subquery does.
func (b *binder) joinAsSubquery(j *pairing, left, right *stack) *logical.Node {
	kind := j.kind
	switch kind {
	case logical.FullJoin:
		b.failf(j.pos, "a subquery in the condition of a FULL JOIN cannot use both sides of the join")
	case logical.RightJoin:
		kind, left, right = logical.LeftJoin, right, left
	}
	right.filter(j.conditions)
	left.join(j.pos, &logical.Join{Kind: kind}, right.node)
	return left.node
}

// joinLateral builds a join whose right side reads its left. One that only unnests lists needs no join at all.
func (b *binder) joinLateral(j *pairing) *logical.Node {
	var explode *stream.Explode
	if right, ok := j.right.node.Op.(*logical.RowWise); ok && len(j.right.node.Inputs[0].Columns) == 0 {
		explode, _ = right.Op.(*stream.Explode)
	}
	p := b.newStack(j.left.node)
	if explode == nil || j.kind != logical.InnerJoin && (j.kind != logical.LeftJoin || len(j.conditions) > 0) {
		return b.joinAsSubquery(j, p, b.newStack(j.right.node))
	}
	p.add(&logical.RowWise{Op: &stream.Explode{Lists: explode.Lists, KeepEmpty: j.kind == logical.LeftJoin}})
	p.filter(j.conditions)
	return p.node
}

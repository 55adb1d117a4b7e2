package optimize

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/estimate"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// relationSet is a set of a graph's relations, a bit for each.
type relationSet uint64

// maxRelations is how many relations a set can hold. Joins beyond that form a graph of their own.
const maxRelations = 64

func (s relationSet) contains(o relationSet) bool { return s&o == o }

func (s relationSet) size() int { return bits.OnesCount64(uint64(s)) }

func (s relationSet) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s relationSet) members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0 && yield(rest.first()); {
			rest &= rest - 1
		}
	}
}

// joinGraph is a tree of joins taken apart: the relations that it joins, and the conditions among them.
type joinGraph struct {
	estimator  *estimate.Estimator
	relations  []relation
	classes    [][]operand // sets of expressions that are all equal, largest relation first
	predicates []predicate // the other conditions, in their order

	owners map[expr.ColumnID]relationSet
	joins  int         // how many have been taken apart
	guards relationSet // the relations whose conditions have dropped rows so far
}

// relation is an input of the joins.
type relation struct {
	node      *logical.Node
	rows      float64
	neighbors relationSet

	// The right input of a semi, anti, left or mark join is attached: it joins only by that operator, as
	// the right input, to a plan that has what it needs. It multiplies that plan's rows by factor.
	attachment *logical.Join
	needs      relationSet
	factor     float64
}

// operand is an expression over one relation.
type operand struct {
	expr     *expr.Expr
	relation relationSet
	column   estimate.Column
}

// predicate is a condition that applies as soon as the relations it needs have been joined.
type predicate struct {
	condition   *expr.Expr
	needs       relationSet
	key         *estimate.Key // if it is an equality between two relations
	selectivity float64       // otherwise
}

// reorderable reports whether node is a join that can change places with others, or a filter over one.
func reorderable(node *logical.Node) bool {
	if _, ok := node.Op.(*logical.Filter); ok {
		return all(node.Exprs(), (*expr.Expr).Repeatable) && reorderable(node.Inputs[0])
	}
	return asJoin(node, logical.InnerJoin, logical.LeftJoin, logical.SemiJoin, logical.AntiJoin, logical.MarkJoin) != nil &&
		all(node.Exprs(), (*expr.Expr).Repeatable)
}

// newJoinGraph takes apart the joins at the top of node. The plans beneath them go through prepare.
func newJoinGraph(estimator *estimate.Estimator, node *logical.Node, prepare func(*logical.Node) *logical.Node) *joinGraph {
	g := &joinGraph{estimator: estimator, owners: map[expr.ColumnID]relationSet{}}
	g.collect(node, prepare)
	for i, class := range g.classes {
		g.classes[i] = g.onePerRelation(class)
	}
	return g
}

// collect adds node to the graph, and returns the relations that it consists of.
func (g *joinGraph) collect(node *logical.Node, prepare func(*logical.Node) *logical.Node) relationSet {
	if !reorderable(node) || g.joins == maxRelations-1 {
		return g.addRelation(prepare(node))
	}
	op, isJoin := node.Op.(*logical.Join)
	if isJoin {
		g.joins++
	}
	beneath := g.collect(node.Inputs[0], prepare)
	if isJoin && op.Kind != logical.InnerJoin {
		return beneath | g.attach(node, op, beneath, prepare(node.Inputs[1]))
	}
	if isJoin {
		beneath |= g.collect(node.Inputs[1], prepare)
	}
	for _, c := range node.Exprs() {
		g.addCondition(c, beneath)
	}
	return beneath
}

func (g *joinGraph) addRelation(node *logical.Node) relationSet {
	set := relationSet(1) << len(g.relations)
	g.relations = append(g.relations, relation{node: node, rows: g.estimator.Of(node).Rows})
	for _, c := range node.Columns {
		g.owners[c.ID] = set
	}
	return set
}

func (g *joinGraph) attach(node *logical.Node, op *logical.Join, left relationSet, right *logical.Node) relationSet {
	set := g.addRelation(right)
	r := &g.relations[set.first()]
	r.attachment, r.factor = op, g.estimator.Of(node).Rows/max(g.estimator.Of(node.Inputs[0]).Rows, 1)
	if r.needs = g.needs(expr.And(node.Exprs()...), left) & left; r.needs == 0 {
		r.needs = left
	}
	g.connect(r.needs | set)
	switch op.Kind {
	case logical.MarkJoin:
		g.owners[op.Mark.ID] = set
	case logical.SemiJoin, logical.AntiJoin:
		g.guards |= set
	}
	return set
}

// reads returns the relations whose columns e reads.
func (g *joinGraph) reads(e *expr.Expr) (set relationSet) {
	eachColumn(e, func(id expr.ColumnID) { set |= g.owners[id] })
	return set
}

// needs returns the relations that must be joined before a condition that sat above the given ones runs.
func (g *joinGraph) needs(condition *expr.Expr, beneath relationSet) relationSet {
	if condition.CanFail() {
		return g.reads(condition) | g.guards&beneath
	}
	return g.reads(condition)
}

func (g *joinGraph) connect(set relationSet) {
	for i := range set.members() {
		g.relations[i].neighbors |= set
	}
}

func (g *joinGraph) addCondition(c *expr.Expr, beneath relationSet) {
	p := predicate{condition: c, needs: g.needs(c, beneath)}
	if p.needs.size() < 2 {
		p.needs = beneath
	}
	if isEquality(c) && g.reads(c.Args[0]).size() == 1 && g.reads(c.Args[1]).size() == 1 && g.reads(c).size() == 2 {
		a, b := g.operand(c.Args[0]), g.operand(c.Args[1])
		if c.Comparison == types.Eq && !c.CanFail() && !g.isAttached(a.relation) && !g.isAttached(b.relation) {
			g.equate(a, b)
			return
		}
		p.key = &estimate.Key{Left: a.column, Right: b.column}
	} else {
		var inputs []*logical.Node
		for i := range g.reads(c).members() {
			inputs = append(inputs, g.relations[i].node)
		}
		p.selectivity = g.estimator.Selectivity(c, inputs...)
		g.guards |= p.needs
	}
	g.connect(g.reads(c))
	g.predicates = append(g.predicates, p)
}

func (g *joinGraph) operand(e *expr.Expr) operand {
	set := g.reads(e)
	return operand{e, set, g.estimator.Column(g.relations[set.first()].node, e)}
}

// isAttached reports whether set is just one relation, and an attached one.
func (g *joinGraph) isAttached(set relationSet) bool {
	return set.size() == 1 && g.relations[set.first()].attachment != nil
}

// equate puts a and b in one class, along with all that either already equals.
func (g *joinGraph) equate(a, b operand) {
	isEither := func(o operand) bool { return o.expr.Equal(a.expr) || o.expr.Equal(b.expr) }
	touched, others := slicefn.Partition(g.classes, func(class []operand) bool { return slices.ContainsFunc(class, isEither) })
	g.classes = others
	g.classes = append(g.classes, append(slices.DeleteFunc(slices.Concat(touched...), isEither), a, b))
}

// onePerRelation finishes a class. Two of its operands in one relation become a filter on that relation.
func (g *joinGraph) onePerRelation(class []operand) (kept []operand) {
	var set relationSet
	for _, o := range class {
		if i := slices.IndexFunc(kept, func(k operand) bool { return k.relation == o.relation }); i >= 0 {
			r := &g.relations[o.relation.first()]
			r.node = filter(r.node, expr.Compare(types.Eq, kept[i].expr, o.expr))
			continue
		}
		kept, set = append(kept, o), set|o.relation
	}
	g.connect(set)
	// A join takes the first operand on each side as its key. The largest relation's is the one on which
	// a run-time filter saves most, and makes the parts of a compound key come from the same tables.
	slices.SortStableFunc(kept, func(a, b operand) int {
		return cmp.Compare(g.relations[b.relation.first()].rows, g.relations[a.relation.first()].rows)
	})
	return kept
}

// between calls key for each pair of operands that a join of two sets must equate, and other for each
// predicate that it is the first to be able to apply.
func (g *joinGraph) between(left, right relationSet, key func(l, r *operand), other func(*predicate)) {
	for _, class := range g.classes {
		if l := firstIn(class, left); l != nil {
			if r := firstIn(class, right); r != nil {
				key(l, r)
			}
		}
	}
	for i := range g.predicates {
		if p := &g.predicates[i]; (left | right).contains(p.needs) && !left.contains(p.needs) && !right.contains(p.needs) {
			other(p)
		}
	}
}

func firstIn(class []operand, set relationSet) *operand {
	for i := range class {
		if set.contains(class[i].relation) {
			return &class[i]
		}
	}
	return nil
}

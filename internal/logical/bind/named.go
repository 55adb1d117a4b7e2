package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// cte is a table named by WITH, and a link in the list of those in sight.
//
// How it is best computed depends on how often it is used, which is known only after all that can use it
// is bound. Until then each use is a Shared node, which settle may overwrite with a plan of its own.
type cte struct {
	definition *unbound.Alias
	in         enclosing // what the definition sees
	plan       *logical.Node
	id         int
	uses       []*logical.Node

	recursive  bool // it may read itself
	working    bool // this is that reading: the rows of the round before
	everyRound bool // the step of a recursion reads it
}

// openView is a view whose definition is being bound.
type openView struct {
	use        *unbound.Table
	definition unbound.Relation
}

func (b *binder) table(r *unbound.Table, in enclosing) relation {
	var folded *cte
	inRecursion := false
	for c := in.ctes; c != nil; c = c.in.ctes {
		name := c.definition.Name.Text
		if matches(r.Name, name) {
			c.everyRound = c.everyRound || inRecursion
		}
		if name == r.Name.Text {
			return b.useCTE(c)
		} else if folded == nil && matches(r.Name, name) {
			folded = c
		}
		inRecursion = inRecursion || c.working
	}
	if folded != nil {
		return b.useCTE(folded)
	}
	definition, ok := b.catalog.Lookup(r.Name)
	if !ok {
		names := slices.Clone(b.catalog.Names())
		for c := in.ctes; c != nil; c = c.in.ctes {
			names = append(names, c.definition.Name.Text)
		}
		b.unknown(r.Pos, "table", r.Name.Text, names)
	}
	return b.view(r, definition)
}

// view binds a view or registered table, which sees nothing of the query that uses it.
func (b *binder) view(use *unbound.Table, definition unbound.Relation) relation {
	if slices.ContainsFunc(b.views, func(v openView) bool { return v.definition == definition }) {
		b.failf(use.Pos, "view %q is defined in terms of itself", use.Name.Text)
	}
	b.views = append(b.views, openView{use, definition})
	bound := b.relation(definition, enclosing{})
	b.views = b.views[:len(b.views)-1]
	return b.alias(&unbound.Alias{Name: use.Name}, bound)
}

func (b *binder) with(r *unbound.With, in enclosing) relation {
	var ctes []*cte
	taken := map[string]bool{}
	for _, definition := range r.Tables {
		if taken[definition.Name.Text] {
			b.failf(definition.Pos, "WITH defines %q twice", definition.Name.Text)
		}
		taken[definition.Name.Text] = true
		c := &cte{definition: definition, in: in, id: b.env.NewSharedID(), recursive: r.Recursive}
		c.plan = b.ctePlan(c)
		ctes, in.ctes = append(ctes, c), c
	}
	body := b.relation(r.Body, in)
	for _, c := range slices.Backward(ctes) { // settling one may add uses of those before it
		body.node = b.settle(c, body.node)
	}
	return body
}

func (b *binder) ctePlan(c *cte) *logical.Node {
	if plan := b.recursivePlan(c); plan != nil {
		return plan
	}
	bound := b.relation(c.definition, c.in)
	return b.project(bound.node, bound.outputs()).node
}

func (b *binder) useCTE(c *cte) relation {
	shared := &logical.Shared{ID: c.id}
	for _, column := range c.plan.Columns {
		shared.Columns = append(shared.Columns, b.env.NewColumn(column.Name, column.Type))
		shared.From = append(shared.From, column.ID)
	}
	use := logical.New(shared)
	c.uses = append(c.uses, use)
	return relationOf(use, c.definition.Name.Text)
}

// settle computes a CTE once above body, or else puts a copy of it in the place of each use.
func (b *binder) settle(c *cte, body *logical.Node) *logical.Node {
	if (len(c.uses) > 1 || c.everyRound) && worthSharing(c.plan) {
		return logical.New(&logical.With{ID: c.id}, c.plan, body)
	}
	plan := c.plan
	for i, use := range c.uses {
		if i > 0 {
			plan = b.ctePlan(c)
		}
		items := make([]expr.Named, len(use.Columns))
		for j, column := range use.Columns {
			items[j] = expr.Named{Column: column, Expr: plan.Columns[j].Ref()}
		}
		*use = *logical.New(&logical.Project{Items: items}, plan)
	}
	return body
}

// worthSharing reports whether a plan must not run twice, or costs more to run again than to keep. A
// plain scan does not: each copy can take its own filters and columns.
func worthSharing(node *logical.Node) bool {
	switch node.Op.(type) {
	case *logical.Aggregate, *logical.Join, *logical.AsOfJoin, *logical.Window, *logical.Recursive:
		return true
	case *logical.Union:
		if readsShared(node) { // copies would multiply along a chain of such CTEs
			return true
		}
	}
	return slices.ContainsFunc(node.Exprs(), func(e *expr.Expr) bool { return !e.Repeatable() }) ||
		slices.ContainsFunc(node.Inputs, worthSharing)
}

func readsShared(node *logical.Node) bool {
	_, shared := node.Op.(*logical.Shared)
	return shared || slices.ContainsFunc(node.Inputs, readsShared)
}

package bind

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// relation is a plan, and the names by which a query reaches its columns. The plan may have more.
type relation struct {
	node   *logical.Node
	fields []field
}

// field is a name for a column. A column may have several.
type field struct {
	table, name string
	column      expr.Column
	reach       reach
}

// reach says how a field can be named.
type reach uint8

const (
	listed        reach = iota // in every way
	qualifiedOnly              // only after its table: one side of a column that USING merged
	unlisted                   // by name, but not by a star: a second name for a column
)

// output is an expression and the name of the column that it will give.
type output struct {
	name  string
	value *expr.Expr
}

// enclosing is what a relation can see of the query around it.
type enclosing struct {
	outer *scope // nil unless it is within a subquery
	ctes  *cte   // the innermost
}

// listed returns the fields that a star stands for.
func (r relation) listed() []field {
	return slices.DeleteFunc(slices.Clone(r.fields), func(f field) bool { return f.reach != listed })
}

func (r relation) outputs() []output {
	return slicefn.Map(r.listed(), func(f field) output { return output{f.name, f.column.Ref()} })
}

// relationOf names each column of a node after itself.
func relationOf(node *logical.Node, table string) relation {
	return relation{node, slicefn.Map(node.Columns, func(c expr.Column) field { return field{table, c.Name, c, listed} })}
}

func (b *binder) relation(r unbound.Relation, in enclosing) relation {
	if bound, ok := b.ready[r]; ok {
		delete(b.ready, r)
		return bound
	}
	b.descend(r.Position())
	defer b.ascend()
	b.check(r.Position(), b.env.Context.Err())
	if b.relations++; b.relations > maxRelations {
		b.failf(r.Position(), "the query expands to more than %d tables and steps", maxRelations)
	}
	bound := b.dispatchRelation(r, in)
	if len(bound.fields) > maxColumns {
		b.failf(r.Position(), "a table in the query expands to more than %d columns", maxColumns)
	}
	b.spend(r.Position(), len(bound.node.Columns))
	return bound
}

func (b *binder) dispatchRelation(r unbound.Relation, in enclosing) relation {
	switch r := r.(type) {
	case *unbound.Table:
		return b.table(r, in)
	case *unbound.TableCall:
		return b.numberedCall(r, in)
	case *unbound.Source:
		return b.scan(b.open(r.Pos, r.Source), "")
	case *unbound.Values:
		return b.values(r, in)
	case *unbound.Alias:
		return b.alias(r, b.relation(r.Input, in))
	case *unbound.Select:
		return b.selectBlock(r, in)
	case *unbound.Join:
		return b.join(r, in)
	case *unbound.SetOp:
		return b.setOp(r, in)
	case *unbound.With:
		return b.with(r, in)
	case *unbound.Sort:
		return b.sort(r, in)
	case *unbound.Limit:
		return b.limit(r, in)
	case *unbound.WithColumns:
		return b.withColumns(r, in)
	case *unbound.Aggregate:
		return b.aggregate(r, in)
	case *unbound.EquiJoin:
		return b.equiJoin(r, in)
	case *unbound.Explode:
		return b.explode(r, in)
	case *unbound.Repartition:
		return b.repartition(r, in)
	case *unbound.Batches:
		return b.batches(r, in)
	case *unbound.Sample:
		return b.sample(r, in)
	case *unbound.Shuffle:
		return b.shuffle(r, in)
	case *unbound.Transform:
		return b.transform(r, in)
	case unbound.Macro:
		return b.macro(r, in)
	case *unbound.Write:
		return b.write(r, in)
	}
	panic(fmt.Sprintf("bind: unknown relation %T", r))
}

// alias renames input, which is a.Input bound.
func (b *binder) alias(a *unbound.Alias, input relation) relation {
	fields := input.listed()
	if len(a.Columns) > len(fields) {
		b.failf(a.Pos, "%q has %s, but is given %s", a.Name.Text, count(len(fields), "column"), count(len(a.Columns), "name"))
	}
	for i := range fields {
		fields[i].table = a.Name.Text
		if i < len(a.Columns) {
			fields[i].name = a.Columns[i].Text
		}
	}
	if len(a.Columns) == 0 && len(fields) == 1 && givesBareValues(a.Input) {
		fields = append(fields, field{a.Name.Text, fields[0].name, fields[0].column, unlisted})
		fields[0].name = a.Name.Text
	}
	return relation{input.node, fields}
}

// project returns a relation with exactly the given columns.
func (b *binder) project(input *logical.Node, outputs []output) relation {
	items := b.name(input, outputs)
	if !slices.EqualFunc(items, input.Columns, func(item expr.Named, c expr.Column) bool { return item.Column.ID == c.ID }) {
		input = logical.New(&logical.Project{Items: items}, input)
	}
	return relationOf(input, "")
}

// name gives each output a column of its own: the input's column if it passes one through under the same name.
func (b *binder) name(input *logical.Node, outputs []output) []expr.Named {
	unused := make(map[expr.ColumnID]expr.Column, len(input.Columns))
	for _, c := range input.Columns {
		unused[c.ID] = c
	}
	return slicefn.Map(outputs, func(o output) expr.Named {
		if c, ok := unused[o.value.Column]; ok && c.Name == o.name {
			delete(unused, c.ID)
			return c.Pass()
		}
		return expr.Named{Column: b.env.NewColumn(o.name, o.value.Type), Expr: o.value}
	})
}

// extend returns input with one more column, and that column.
func (b *binder) extend(input *logical.Node, name string, value *expr.Expr) (*logical.Node, expr.Column) {
	column := b.env.NewColumn(name, value.Type)
	items := append(slicefn.Map(input.Columns, expr.Column.Pass), expr.Named{Column: column, Expr: value})
	b.spend(unbound.Pos{}, len(items))
	return logical.New(&logical.Project{Items: items}, input), column
}

// oneRow returns a table with one row and no columns.
func oneRow() *logical.Node { return logical.New(&logical.Values{Rows: [][]types.Value{{}}}) }

// sort binds an ORDER BY that is not part of a query block.
func (b *binder) sort(r *unbound.Sort, in enclosing) relation {
	input := b.relation(r.Input, in)
	s := b.newScope(input.fields, in, "this ORDER BY")
	terms := r.Keys
	if _, ok := r.Input.(*unbound.SetOp); ok {
		terms = slicefn.Map(terms, input.byLabel)
	}
	keys := s.sortKeys(terms, input.outputs())
	p := b.newStack(input.node)
	p.sort(keys)
	return relation{p.node, input.fields}
}

// byLabel turns a key that repeats a call in a set operation's first select list into the name of its column.
func (r relation) byLabel(key unbound.SortKey) unbound.SortKey {
	if call, ok := key.Expr.(*unbound.Call); ok {
		if name := (unbound.Name{Text: unbound.Label(call)}); named(name, r.fields, fieldName) != nil {
			key.Expr = &unbound.Column{Pos: call.Pos, Path: []unbound.Name{name}}
		}
	}
	return key
}

func (b *binder) limit(r *unbound.Limit, in enclosing) relation {
	input := b.relation(r.Input, in)
	limit := &logical.Limit{Offset: b.rowCount(r.Offset, "OFFSET", 0), Count: b.rowCount(r.Count, "LIMIT", logical.NoLimit)}
	return relation{logical.New(limit, input.node), input.fields}
}

// rowCount returns the number after LIMIT or OFFSET, or absent if there is none or it is NULL.
func (b *binder) rowCount(e unbound.Expr, clause string, absent int64) int64 {
	if e == nil {
		return absent
	}
	n := b.integer(e, clause)
	if n.Null {
		return absent
	}
	if n.Int() < 0 {
		b.failf(e.Position(), "%s must not be negative", clause)
	}
	return n.Int()
}

// count spells a number of things.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

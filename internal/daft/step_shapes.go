package daft

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

type aggregateStep struct {
	Input       ref
	Keys, Items []item
	Count       string // if not empty, the name of a column that counts the rows
}

func (a aggregateStep) relation(b *builder) unbound.Relation {
	groups := &unbound.Aggregate{Input: b.frame(a.Input), Keys: b.items(a.Keys), Items: b.items(a.Items)}
	if a.Count != "" {
		groups.Items = append(groups.Items, as(to(fn("count", &unbound.Star{}), types.Uint64), a.Count))
	}
	return groups
}

// describe is told how Python spells the type of each column.
type describe struct {
	Input ref
	Types []string
}

func (d describe) relation(b *builder) unbound.Relation {
	return d.perColumn(b.frame(d.Input), nil, []string{"column_name", "type"}, func(types.Field) []term { return nil })
}

// perColumn gives a row for each column of input: its name, its type, and more, which may aggregate the rows of from.
func (d describe) perColumn(input, from unbound.Relation, names []string, more func(types.Field) []term) unbound.Relation {
	return knowing(input, func(columns types.Schema) (unbound.Relation, error) {
		if len(columns) != len(d.Types) || len(columns) == 0 {
			return nil, fmt.Errorf("there are %d columns to describe, and %d types", len(columns), len(d.Types))
		}
		cells := make([][]term, len(names))
		for i, f := range columns {
			for j, cell := range append([]term{varchar(f.Name), varchar(d.Types[i])}, more(f)...) {
				cells[j] = append(cells[j], cell)
			}
		}
		lists := &unbound.Select{From: from}
		for j, name := range names {
			lists.Items = append(lists.Items, as(fn("list_value", cells[j]...), name))
		}
		return &unbound.Explode{Input: lists, Columns: slicefn.Map(names, exact)}, nil
	})
}

type summarize struct{ describe }

func (s summarize) relation(b *builder) unbound.Relation {
	input, names := b.frame(s.Input), []string{"column", "type", "min", "max", "count", "count_nulls", "approx_count_distinct"}
	return s.perColumn(input, input, names, func(f types.Field) []term {
		x, least, greatest := columnOf(f.Name), null(types.String), null(types.String)
		if !f.Type.IsNested() && f.Type.Kind != types.KindBinary {
			least, greatest = conversion{}.of(fn("min", x), f.Type, types.String), conversion{}.of(fn("max", x), f.Type, types.String)
		}
		counts := []term{fn("count", x), fn("-", fn("count", &unbound.Star{}), fn("count", x)), fn("approx_count_distinct", x)}
		return append([]term{least, greatest}, slicefn.Map(counts, func(n term) term { return to(n, types.Uint64) })...)
	})
}

type explodeStep struct {
	Input     ref
	Lists     []item
	Index     string // if not empty, the name of a column of positions
	DropEmpty bool
}

func (e explodeStep) relation(b *builder) unbound.Relation {
	if len(e.Lists) == 0 {
		b.failf("explode needs a column")
		return nil
	}
	lists := b.items(e.Lists)
	for i, list := range lists {
		lists[i].Expr = site{name: "explode"}.then(list.Expr, func(c *site, x operand) term {
			if !isList(x.Type) {
				return c.wants("a list", x)
			}
			return x
		})
	}
	input, names := adding(b.frame(e.Input), lists...), slicefn.Map(e.Lists, func(list item) string { return list.Name })
	length := func(name string) term { return fn("coalesce", fn("length", columnOf(name)), bigint(0)) }
	for _, name := range names[1:] {
		unequal := fn("error", varchar(fmt.Sprintf("explode: the lists in %q and %q differ in length; explode them one at a time", names[0], name)))
		input = where(input, choose(compare(length(names[0]), types.Ne, length(name)), unequal, truth(true)))
	}
	if e.DropEmpty {
		input = where(input, compare(length(names[0]), types.Gt, bigint(0)))
	}
	if e.Index != "" {
		positions := as(to(fn("range", length(names[0])), types.List(types.Uint64)), e.Index)
		input, names = &unbound.Select{From: input, Items: append(whole(), positions)}, append(names, e.Index)
	}
	return &unbound.Explode{Input: input, Columns: slicefn.Map(names, exact)}
}

type unpivot struct {
	Input           ref
	IDs, Values     []item
	Variable, Value string
}

func (u unpivot) relation(b *builder) unbound.Relation {
	if len(u.Values) == 0 {
		b.failf("there is no column to unpivot")
	}
	values := site{name: "unpivot", meaning: func(c *site, args []operand) term {
		alike, _ := c.unified(args...)
		return fn("list_value", alike...)
	}}.with(b.values(u.Values)...)
	names := fn("list_value", slicefn.Map(u.Values, func(value item) term { return varchar(value.Name) })...)
	lists := &unbound.Select{From: b.frame(u.Input), Items: append(b.items(u.IDs), as(names, u.Variable), as(values, u.Value))}
	return &unbound.Explode{Input: lists, Columns: []unbound.Name{exact(u.Variable), exact(u.Value)}}
}

// pivot has a column for each cell, with the aggregate Value of the rows whose Text is the cell's.
type pivot struct {
	Input       ref
	Keys        []item
	Text, Value ref
	Cells       []struct {
		Name string
		Text *string
	}
}

func (p pivot) relation(b *builder) unbound.Relation {
	text, value := scratch("text", 0), scratch("value", 0)
	long := &unbound.Aggregate{
		Input: b.frame(p.Input), Keys: append(b.items(p.Keys), as(b.expr(p.Text), text)), Items: []unbound.Item{as(b.expr(p.Value), value)},
	}
	wide := &unbound.Aggregate{Input: long, Keys: slicefn.Map(p.Keys, func(key item) unbound.Item { return as(columnOf(key.Name), key.Name) })}
	for _, cell := range p.Cells {
		belongs := isNull(columnOf(text))
		if cell.Text != nil {
			belongs = compare(columnOf(text), types.Eq, varchar(*cell.Text))
		}
		wide.Items = append(wide.Items, as(&unbound.Call{Function: "any_value", Args: []term{columnOf(value)}, Filter: belongs}, cell.Name))
	}
	return wide
}

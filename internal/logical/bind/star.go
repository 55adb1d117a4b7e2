package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// star returns the columns that * or table.* stands for.
func (s *scope) star(star *unbound.Star) []output {
	fields, hidden := s.fields, qualifiedOnly
	if star.Table.Text != "" {
		if fields, hidden = named(star.Table, fields, fieldTable), unlisted; fields == nil {
			s.unknown(star.Pos, "table", star.Table.Text, slicefn.Map(s.fields, fieldTable))
		}
	}
	fields = slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.reach == hidden || f.reach == unlisted })
	if len(fields) == 0 {
		s.failf(star.Pos, "* needs a FROM clause with columns")
	}
	s.spend(star.Pos, len(fields))
	outputs := slicefn.Map(fields, func(f field) output { return output{f.name, s.reference(star.Pos, f)} })
	edited := map[int]bool{}
	edit := func(c *unbound.Column, change func(*output)) {
		for _, i := range s.starPlaces(fields, c) {
			if edited[i] {
				s.failf(c.Pos, "column %q is edited twice after *", fields[i].name)
			}
			edited[i] = true
			change(&outputs[i])
		}
	}
	for _, c := range star.Exclude {
		edit(c, func(o *output) { o.value = nil })
	}
	for _, item := range star.Replace {
		edit(&unbound.Column{Pos: item.Expr.Position(), Path: []unbound.Name{item.Alias}}, func(o *output) { o.value = s.expr(item.Expr) })
	}
	for _, item := range star.Rename {
		edit(item.Expr.(*unbound.Column), func(o *output) { o.name = item.Alias.Text })
	}
	return slices.DeleteFunc(outputs, func(o output) bool { return o.value == nil })
}

// starPlaces returns the places among a star's fields that a name, perhaps with its table's, picks.
func (b *binder) starPlaces(fields []field, c *unbound.Column) []int {
	name, found := c.Path[len(c.Path)-1], places(len(fields))
	if len(c.Path) > 1 {
		found = named(c.Path[len(c.Path)-2], found, func(i int) string { return fields[i].table })
	}
	if found = named(name, found, func(i int) string { return fields[i].name }); found == nil {
		b.unknown(c.Pos, "column", name.Text, slicefn.Map(fields, fieldName))
	}
	return found
}

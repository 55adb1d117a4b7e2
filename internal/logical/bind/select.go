package bind

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	notGrouped  = "column %q must be in GROUP BY or inside an aggregate"
	notSelected = "with SELECT DISTINCT, ORDER BY can use only what is selected, and not %q"
)

func (b *binder) selectBlock(q *unbound.Select, in enclosing) relation {
	from := relation{node: oneRow()}
	if q.From != nil {
		from = b.relation(q.From, in)
	}
	s := b.newScope(from.fields, in, "")
	outputs := s.items(q.Items, q.Pos != unbound.Pos{})
	leave := s.bar("WHERE")
	where := s.conjuncts(q.Where, "WHERE")
	leave()
	keys, sets := s.groupBy(q, outputs)
	leave = s.barWindows("HAVING")
	having := s.conjuncts(q.Having, "HAVING")
	leave()
	qualify := s.conjuncts(q.Qualify, "QUALIFY")
	order := s.sortKeys(q.OrderBy, outputs)
	distinctOn := s.sortKeys(slicefn.Map(q.DistinctOn, func(e unbound.Expr) unbound.SortKey { return unbound.SortKey{Expr: e} }), outputs)

	p := b.newStack(from.node)
	p.filter(where)
	if len(keys)+len(sets)+len(s.calls)+len(s.groupings) > 0 || q.Having != nil {
		g := p.groupBlock(s, keys, sets, notGrouped)
		outputs, order, distinctOn, qualify = g.restateOutputs(outputs), g.restateKeys(order), g.restateKeys(distinctOn), slicefn.Map(qualify, g.restate)
		p.filter(slicefn.Map(having, g.restate))
	}
	p.addWindows(s.windows)
	p.filter(qualify)
	if q.Distinct {
		g := p.group(outputs, nil, notSelected)
		outputs, order = relationOf(p.node, "").outputs(), g.restateKeys(order)
	}
	outputs = p.supplyOutputs(outputs) // before the sort, because a join would lose its order
	if distinctOn != nil {
		number := p.number(slicefn.Map(distinctOn, func(key expr.SortKey) *expr.Expr { return key.Expr }), order)
		p.filter([]*expr.Expr{expr.Compare(types.Eq, number, bigint(1))})
	}
	p.sort(order)
	return b.project(p.node, outputs)
}

// items binds a select list. SQL's may repeat a name and use its own aliases; a DataFrame's may not.
func (s *scope) items(items []unbound.Item, isSQL bool) []output {
	var outputs []output
	taken := map[string]bool{}
	for _, item := range items {
		if star, ok := item.Expr.(*unbound.Star); ok {
			for _, o := range s.star(star) {
				outputs, taken[o.name] = append(outputs, o), true
			}
			continue
		}
		value := s.expr(item.Expr)
		name := item.Alias.Text
		if item.Alias == (unbound.Name{}) {
			name = s.label(item.Expr, value)
		} else if isSQL {
			s.aliases = append(s.aliases, alias{item, value})
		}
		if !isSQL && taken[name] {
			s.failf(item.Expr.Position(), "two columns are named %q; give one an alias", name)
		}
		outputs, taken[name] = append(outputs, output{name, value}), true
	}
	if len(outputs) == 0 && len(items) > 0 {
		s.failf(items[0].Expr.Position(), "no column is left to select")
	}
	return outputs
}

// label names an item that has no alias. A column or struct field keeps the spelling of its source.
func (s *scope) label(e unbound.Expr, value *expr.Expr) string {
	c, ok := e.(*unbound.Column)
	if !ok {
		return unbound.Label(e)
	}
	last := c.Path[len(c.Path)-1]
	if value.Name == structExtract && len(value.Args) == 2 && len(c.Path) > 1 {
		return string(value.Args[1].Value.Bytes)
	}
	for _, f := range named(last, s.byName[strings.ToLower(last.Text)], fieldName) {
		if f.column.ID == value.Column {
			return f.name
		}
	}
	return last.Text
}

// groupBy returns a block's distinct keys, and its grouping sets in terms of those.
func (s *scope) groupBy(q *unbound.Select, outputs []output) (keys []output, sets unbound.GroupingSets) {
	written := s.groupKeys(q.GroupBy, outputs)
	if q.GroupByAll {
		written = slices.DeleteFunc(slices.Clone(outputs), func(o output) bool {
			return len(expr.Columns(o.value)) == 0 || s.hasAggregate(o.value) || s.hasWindow(o.value)
		})
	}
	place := slicefn.Map(written, func(key output) int {
		if key.value.Op == expr.OpColumn {
			key.name = key.value.Name // so that it keeps its id, by which subqueries read it
		}
		if i := slices.IndexFunc(keys, func(other output) bool { return other.value.Equal(key.value) }); i >= 0 {
			return i
		}
		keys = append(keys, key)
		return len(keys) - 1
	})
	return keys, slicefn.Map(q.GroupingSets, func(set []int) []int { return slicefn.Map(set, func(key int) int { return place[key] }) })
}

// groupKeys binds GROUP BY, where a bare name is a column of the input before it is an alias.
func (s *scope) groupKeys(terms []unbound.Expr, outputs []output) []output {
	defer s.bar("GROUP BY")()
	var keys []output
	for _, term := range terms {
		key, selected := s.byOrdinal(term, outputs, "GROUP BY")
		if name, bare := bareName(term); bare {
			if _, isColumn := s.find(term.Position(), unbound.Name{}, name); !isColumn {
				key, selected = s.byOutputName(term.Position(), name, outputs)
			}
		}
		switch {
		case !selected:
			key = output{unbound.Label(term), s.expr(term)}
		case s.hasAggregate(key.value):
			s.failf(term.Position(), "cannot group by %q, which holds an aggregate", key.name)
		case s.hasWindow(key.value):
			s.failf(term.Position(), "cannot group by %q, which holds a window function", key.name)
		}
		keys = append(keys, key)
	}
	return keys
}

// sortKeys binds ORDER BY, where a bare name is a column of the output before it is one of the input.
func (s *scope) sortKeys(terms []unbound.SortKey, outputs []output) []expr.SortKey {
	if len(terms) == 1 && isStar(terms[0].Expr) {
		return slicefn.Map(outputs, func(o output) expr.SortKey {
			return expr.SortKey{Expr: s.share(terms[0].Expr.Position(), o.value, always), Descending: terms[0].Descending, NullsFirst: terms[0].NullsFirst}
		})
	}
	return slicefn.Map(terms, func(term unbound.SortKey) expr.SortKey {
		key := expr.SortKey{Descending: term.Descending, NullsFirst: term.NullsFirst}
		pos := term.Expr.Position()
		o, selected := s.byOrdinal(term.Expr, outputs, "ORDER BY")
		if name, bare := bareName(term.Expr); bare {
			o, selected = s.byOutputName(pos, name, outputs)
		}
		if !selected {
			key.Expr = s.expr(term.Expr)
			i := slices.IndexFunc(outputs, func(o output) bool { return o.value.Equal(key.Expr) })
			if i < 0 {
				return key
			}
			o = outputs[i]
		}
		key.Expr = s.share(pos, o.value, always)
		return key
	})
}

func bareName(e unbound.Expr) (unbound.Name, bool) {
	if c, ok := e.(*unbound.Column); ok && len(c.Path) == 1 {
		return c.Path[0], true
	}
	return unbound.Name{}, false
}

// byOrdinal returns the output that e picks, if it is an integer written in SQL.
func (b *binder) byOrdinal(e unbound.Expr, outputs []output, clause string) (output, bool) {
	literal, ok := e.(*unbound.Literal)
	if !ok || !literal.Value.Type.IsInteger() || literal.Value.Null || literal.Pos == (unbound.Pos{}) {
		return output{}, false
	}
	n := literal.Value.Int()
	if n < 1 || n > int64(len(outputs)) {
		b.failf(literal.Pos, "%s %s is not in the select list, which has %s", clause, literal.Value, count(len(outputs), "column"))
	}
	return outputs[n-1], true
}

func (b *binder) byOutputName(pos unbound.Pos, name unbound.Name, outputs []output) (output, bool) {
	found := named(name, outputs, func(o output) string { return o.name })
	if len(found) == 0 {
		return output{}, false
	}
	if slices.ContainsFunc(found, func(o output) bool { return !o.value.Equal(found[0].value) }) {
		b.failf(pos, "%q is ambiguous: the select list has more than one column of that name", name.Text)
	}
	return found[0], true
}

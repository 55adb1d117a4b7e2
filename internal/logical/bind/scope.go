package bind

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// scope is the names that the expressions of one query block can use.
type scope struct {
	*binder
	enclosing
	fields []field
	byName map[string][]field // by lower-case name; built when first needed

	aliases []alias              // of the select items bound so far
	calls   []expr.AggregateCall // the aggregates that belong to this block

	groupings []groupingCall
	windows   []*logical.Window // one for each call

	// barred names the clause being bound if that comes before grouping, and so can hold no aggregate or unnest.
	barred string
	// noWindows likewise names a clause that comes before windows.
	noWindows string
}

// alias is a select item that the rest of its block may use by name.
type alias struct {
	item  unbound.Item
	value *expr.Expr
}

func (b *binder) newScope(fields []field, in enclosing, barred string) *scope {
	return &scope{binder: b, enclosing: in, fields: fields, barred: barred, noWindows: barred}
}

// inner returns what a subquery of this block can see.
func (s *scope) inner() enclosing { return enclosing{s, s.ctes} }

// bar enters a clause that can hold no aggregate, and returns the function that leaves it.
func (s *scope) bar(clause string) (leave func()) {
	barred, noWindows := s.barred, s.noWindows
	s.barred, s.noWindows = clause, clause
	return func() { s.barred, s.noWindows = barred, noWindows }
}

// barWindows enters a clause that can hold an aggregate but no window function, likewise.
func (s *scope) barWindows(clause string) (leave func()) {
	before := s.noWindows
	s.noWindows = clause
	return func() { s.noWindows = before }
}

func matches(name unbound.Name, text string) bool {
	return name.Text == text || !name.Exact && strings.EqualFold(name.Text, text)
}

// named returns the candidates that name matches. Those spelled exactly like it hide the others.
func named[T any](name unbound.Name, candidates []T, nameOf func(T) string) []T {
	var exact, folded []T
	for _, candidate := range candidates {
		if text := nameOf(candidate); text == name.Text {
			exact = append(exact, candidate)
		} else if matches(name, text) {
			folded = append(folded, candidate)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

func fieldName(f field) string { return f.name }

func fieldTable(f field) string { return f.table }

// find returns this scope's field of that name, in the given table unless that is the zero Name.
func (s *scope) find(pos unbound.Pos, table, name unbound.Name) (field, bool) {
	if s.byName == nil {
		s.byName = make(map[string][]field, len(s.fields))
		for _, f := range s.fields {
			key := strings.ToLower(f.name)
			s.byName[key] = append(s.byName[key], f)
		}
	}
	found := slices.Clone(s.byName[strings.ToLower(name.Text)])
	if table.Text == "" {
		found = slices.DeleteFunc(found, func(f field) bool { return f.reach == qualifiedOnly })
	} else {
		found = named(table, found, fieldTable)
	}
	if found = named(name, found, fieldName); len(found) == 0 {
		return field{}, false
	}
	if i := slices.IndexFunc(found, func(f field) bool { return f.column.ID != found[0].column.ID }); i >= 0 {
		b, first, second := s.binder, found[0], found[i]
		if first.table == second.table || first.table == "" || second.table == "" {
			b.failf(pos, "column %q is ambiguous; give its namesakes aliases", name.Text)
		}
		b.failf(pos, "column %q is ambiguous; write %s.%s or %s.%s", name.Text, first.table, first.name, second.table, second.name)
	}
	return found[0], true
}

// mustFind is find for an unqualified name that has to be there.
func (s *scope) mustFind(pos unbound.Pos, name unbound.Name) field {
	f, ok := s.find(pos, unbound.Name{}, name)
	if !ok {
		s.unknown(pos, "column", name.Text, slicefn.Map(s.fields, fieldName))
	}
	return f
}

// column binds a dotted name: a column of the nearest scope that has one, or else a select alias.
func (s *scope) column(c *unbound.Column) *expr.Expr {
	value, rest := s.resolve(c)
	for _, name := range rest {
		value = s.structField(c.Pos, value, name)
	}
	return value
}

// resolve returns what the start of a dotted name stands for, and the names of struct fields after it.
func (s *scope) resolve(c *unbound.Column) (*expr.Expr, []unbound.Name) {
	for level := s; level != nil; level = level.outer {
		if len(c.Path) > 1 {
			if f, ok := level.find(c.Pos, c.Path[0], c.Path[1]); ok {
				return s.reference(c.Pos, f), c.Path[2:]
			}
			if table := named(c.Path[0], level.fields, fieldTable); table != nil && !level.hasStruct(c.Path[0]) {
				s.unknown(c.Pos, "column", c.Path[1].Text, slicefn.Map(table, fieldName))
			}
		}
		if f, ok := level.find(c.Pos, unbound.Name{}, c.Path[0]); ok {
			return s.reference(c.Pos, f), c.Path[1:]
		}
	}
	value := s.useAlias(c.Pos, c.Path[0])
	if value == nil {
		s.unknownColumn(c)
	}
	return value, c.Path[1:]
}

func (s *scope) hasStruct(name unbound.Name) bool {
	return slices.ContainsFunc(s.fields, func(f field) bool {
		return f.column.Type.Kind == types.KindStruct && matches(name, f.name)
	})
}

func (s *scope) unknownColumn(c *unbound.Column) {
	names := slicefn.Map(s.aliases, func(a alias) string { return a.item.Alias.Text })
	var tables []string
	for level := s; level != nil; level = level.outer {
		names = append(names, slicefn.Map(level.fields, fieldName)...)
		tables = append(tables, slicefn.Map(level.fields, fieldTable)...)
	}
	if len(c.Path) > 1 {
		s.unknown(c.Pos, "table", c.Path[0].Text, append(tables, names...))
	}
	s.unknown(c.Pos, "column", c.Path[0].Text, names)
}

func (s *scope) reference(pos unbound.Pos, f field) *expr.Expr {
	ref := f.column.Ref()
	s.written[ref] = pos
	return ref
}

// useAlias returns the value of the select item of that name, or nil.
func (s *scope) useAlias(pos unbound.Pos, name unbound.Name) *expr.Expr {
	found := named(name, s.aliases, func(a alias) string { return a.item.Alias.Text })
	if len(found) == 0 {
		return nil
	}
	if len(found) > 1 {
		s.failf(pos, "alias %q is ambiguous", name.Text)
	}
	a := found[0]
	if (s.barred == "" || !s.hasPlaceholder(a.value) && !s.hasAggregate(a.value)) && (s.noWindows == "" || !s.hasWindow(a.value)) {
		return s.share(pos, a.value, always)
	}
	// The item's placeholders are supplied after grouping, which is too late for this clause.
	all := s.aliases
	defer func() { s.aliases = all }()
	s.aliases = all[:slices.Index(all, a)]
	return s.expr(a.item.Expr)
}

// structField binds value.name.
func (s *scope) structField(pos unbound.Pos, value *expr.Expr, name unbound.Name) *expr.Expr {
	if value.Type.Kind != types.KindStruct {
		s.failf(pos, "cannot take field %q of %s, which is not a struct", name.Text, value.Type)
	}
	names := slicefn.Map(value.Type.Fields, func(f types.Field) string { return f.Name })
	found := named(name, names, func(text string) string { return text })
	if len(found) == 0 {
		s.unknown(pos, "field", name.Text, names)
	}
	if len(found) > 1 {
		s.failf(pos, "field %q is ambiguous", name.Text)
	}
	return s.apply(pos, s.scalarFunction(pos, structExtract), value, expr.Literal(types.StringValue(found[0])))
}

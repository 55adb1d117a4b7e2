package sqltest

import (
	"fmt"
	"slices"
	"strings"
)

// special returns a query whose form decides its columns.
func (g *generator) special(budget, depth int) relation {
	q := pick(g, []func(budget, depth int) relation{
		g.unionByName, g.recursion, g.rangeJoin, g.asOfJoin, g.joinUsing, g.unnesting, g.pivot, g.unpivot, g.starEdits,
	})(budget, depth)
	q.text = "SELECT * FROM (" + q.text + ")"
	return q
}

func (g *generator) newColumns(kinds ...kind) (columns []column) {
	for _, k := range kinds {
		columns = append(columns, column{g.newName("x"), k})
	}
	return columns
}

// named returns a derived table that has these columns.
func (g *generator) named(columns []column, budget, depth int) relation {
	q := g.query(kindsOf(columns), budget, depth)
	return relation{fmt.Sprintf("(%s) %s(%s)", q.text, g.newName("r"), namesOf(columns)), columns, q.rows}
}

func (g *generator) unionByName(budget, depth int) relation {
	left, extra := g.query(nil, budget/2, depth), g.newColumns(g.kind())
	right := g.named(slices.Concat(extra, some(g, left.columns, 3)), budget/2, depth)
	text := fmt.Sprintf("(%s) UNION %s BY NAME (FROM %s)", left.text, pick(g, []string{"", "ALL"}), right.text)
	return relation{text, slices.Concat(left.columns, extra), left.rows + right.rows}
}

// recursion ends after three rounds or, under UNION, when its few values have all been seen.
func (g *generator) recursion(budget, depth int) relation {
	const value = "(<int>::BIGINT % 9)"
	self := relation{g.newName("w"), g.newColumns("int", "int"), 1}
	start := g.input(min(budget/4, 50), depth)
	anchor := "SELECT 0, " + g.fill(value, scope{columns: start.columns}, "", 1) + " " + start.text
	last := g.alias(self)
	step, round, op := last, last.columns[0].name, pick(g, []string{"UNION", "UNION ALL"})
	if op == "UNION" {
		other := g.table(2, 200)
		step.text += pick(g, []string{" JOIN ", " LEFT JOIN "}) + other.text + " ON " + g.link(last.columns, other.columns)
		step.columns = slices.Concat(last.columns, other.columns)
	}
	next, more := round+" + 1", round+" < 3"
	if op == "UNION" && g.oneIn(2) {
		next, more = "("+next+") % 3", "true"
	}
	if g.oneIn(3) {
		more += " AND " + g.condition(scope{columns: step.columns}, 1)
	}
	return relation{fmt.Sprintf("WITH RECURSIVE %s(%s) AS (%s %s SELECT %s, %s FROM %s WHERE %s) FROM %[1]s",
		self.text, namesOf(self.columns), anchor, op, next, g.fill(value, scope{columns: step.columns}, "", 1), step.text, more),
		self.columns, 4 * max(start.rows, 17)}
}

var inequalities = []string{"<", "<=", ">", ">="}

// rangeJoin joins tables that are large enough to be worth an ordered index, and counts the pairs.
func (g *generator) rangeJoin(_, _ int) relation {
	left, right := g.table(pick(g, []int{2, 100}), 200), g.table(100, 200)
	var conditions []string
	for range 1 + g.IntN(3) {
		c := pick(g, right.columns)
		conditions = append(conditions, fmt.Sprintf("%s %s %s", g.expr(scope{columns: left.columns}, c.kind, g.IntN(2)), pick(g, inequalities), c.name))
	}
	if g.oneIn(3) {
		conditions[0] = g.fill("<int>", scope{columns: right.columns}, "", 0) + g.fill(" BETWEEN <int> AND <again>::BIGINT + 2", scope{columns: left.columns}, "", 0)
	}
	how := pick(g, []string{"INNER", "INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"})
	on := strings.Join(conditions, " AND ")
	text := fmt.Sprintf("FROM %s %s JOIN %s ON ", left.text, how, right.text)
	if how == "SEMI" || how == "ANTI" {
		// DuckDB's semi join on two inequalities turns a NULL into its type's least value. IS TRUE hides them from it.
		right, on = left, either(on, "("+on+") IS TRUE")
	}
	text += on + " GROUP BY ALL"
	a, b := pick(g, left.columns), pick(g, right.columns)
	return g.selecting("", relation{text: text, rows: 100}, item{a.name, a.kind}, item{b.name, b.kind}, item{"count(*)", "int"})
}

// asOfJoin groups its right side by the keys, so that no two rows are equally near.
func (g *generator) asOfJoin(budget, depth int) relation {
	kinds := []kind{pick(g, []kind{"int", "int", "date", "timestamp", "float", "decimal", "text"}), "int", "text"}[:1+g.IntN(3)]
	left, in := g.derived(g.plain(kinds, g.input(budget, depth))), g.input(budget, depth)
	keys := g.derived(g.plain(kinds, in))
	var items []item
	for _, c := range keys.columns {
		items = append(items, item{c.name, c.kind})
	}
	right := g.derived(g.selecting("", relation{text: "FROM " + keys.text + " GROUP BY ALL"}, append(items, item{"count(*)", "int"})...))
	var conditions []string
	for i, op := range []string{pick(g, inequalities), "=", "="}[:len(kinds)] {
		conditions = append(conditions, fmt.Sprintf("%s %s %s", left.columns[i].name, op, right.columns[i].name))
	}
	text := fmt.Sprintf("FROM %s ASOF %s JOIN %s ON %s", left.text, pick(g, []string{"", "LEFT"}), right.text, strings.Join(conditions, " AND "))
	items = nil
	for _, c := range slices.Concat(left.columns, right.columns) {
		items = append(items, item{c.name, c.kind})
	}
	return g.selecting("", relation{text: text, rows: left.rows}, items...)
}

// joinUsing has its keys first, since PostgreSQL moves them there and DuckDB does not.
func (g *generator) joinUsing(budget, depth int) relation {
	keys := g.newColumns([]kind{"int", g.kind()}[:1+g.IntN(2)]...)
	left := g.named(slices.Concat(keys, g.newColumns(g.kind())), min(budget/5, 200), depth)
	right := g.named(slices.Concat(keys, g.newColumns(g.kind())), budget/left.rows, depth)
	join := pick(g, []string{"INNER", "LEFT", "RIGHT", "FULL"}) + " JOIN " + right.text
	join = pick(g, []string{"NATURAL " + join, join + " USING (" + namesOf(keys) + ")"})
	return relation{"FROM " + left.text + " " + join, slices.Concat(left.columns, right.columns[len(keys):]), left.rows*right.rows + 1}
}

func (g *generator) unnesting(budget, depth int) relation {
	in := g.input(budget/longestList, depth)
	s := scope{columns: in.columns}
	items := itemsOf(g.kindsIn(in.columns), func(k kind) string { return g.expr(s, k, 0) })
	for _, k := range some(g, []kind{"list", "list", "words"}, 2) {
		items = append(items, item{"unnest(" + g.expr(s, k, 1) + ")", elementKinds[k]})
	}
	in.rows *= longestList
	return g.selecting("", in, items...)
}

func (g *generator) pivot(budget, depth int) relation {
	in := g.input(budget, depth)
	k := g.kindIn(scope{columns: in.columns})
	q := g.plain([]kind{g.kindIn(scope{columns: in.columns}), "int", k}, in)
	group, key, call := q.columns[0], q.columns[1].name, pick(g, []string{"min", "max", "count"})
	if call == "count" {
		k = "int"
	}
	made := g.newColumns(k, k, k)
	values := fmt.Sprintf("1 AS %s, 0 AS %s, 3 AS %s", made[0].name, made[1].name, made[2].name)
	form := pick(g, []string{"PIVOT (%s) ON %s IN (%s) USING %s(%s)", "FROM (%s) PIVOT (%[4]s(%[5]s) FOR %[2]s IN (%[3]s))"})
	return relation{fmt.Sprintf(form, q.text, key, values, call, q.columns[2].name), append([]column{group}, made...), in.rows}
}

func (g *generator) unpivot(budget, depth int) relation {
	in := g.input(budget/3, depth)
	k := g.kindIn(scope{columns: in.columns})
	q, made := g.plain([]kind{g.kindIn(scope{columns: in.columns}), k, k, k}, in), g.newColumns("text", k)
	form := pick(g, []string{"UNPIVOT (%s) ON %s INTO NAME %s VALUE %s", "FROM (%s) UNPIVOT INCLUDE NULLS (%[4]s FOR %[3]s IN (%[2]s))"})
	return relation{fmt.Sprintf(form, q.text, namesOf(q.columns[1:]), made[0].name, made[1].name), slices.Concat(q.columns[:1], made), 3 * in.rows}
}

func (g *generator) starEdits(budget, depth int) relation {
	in := g.named(g.newColumns(g.kind(), g.kind(), g.kind(), "int"), budget, depth)
	at, columns := g.Perm(len(in.columns)), slices.Clone(in.columns)
	replaced, renamed := &columns[at[1]], &columns[at[2]]
	replaced.kind, renamed.name = g.kindIn(scope{columns: in.columns}), g.newName("x")
	text := fmt.Sprintf("SELECT * EXCLUDE (%s) REPLACE (%s AS %s) RENAME (%s AS %s) FROM %s", columns[at[0]].name,
		g.expr(scope{columns: in.columns}, replaced.kind, 1), replaced.name, in.columns[at[2]].name, renamed.name, in.text)
	return relation{text, slices.Delete(columns, at[0], at[0]+1), in.rows}
}

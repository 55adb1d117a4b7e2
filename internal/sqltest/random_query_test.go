package sqltest

import (
	"fmt"
	"slices"
	"strings"
)

// rowBudget bounds the rows that a query could produce on the way, even if every join were a cross product.
const rowBudget = 20_000

// statement returns a query, and whether it fixes the order of its rows.
func (g *generator) statement() (text string, ordered bool) {
	if g.oneIn(6) {
		common, tables := g.query(nil, 200, 1), g.tables
		defer func() { g.tables = tables }()
		name := g.newName("w")
		text, common.text = fmt.Sprintf("WITH %s AS (%s) ", name, common.text), name
		g.tables = slices.Concat(tables, slices.Repeat([]relation{common}, len(tables))) // often read, and often twice
	}
	q := g.unordered(nil, rowBudget, 2)
	if ordered = g.oneIn(3); ordered {
		q = g.order(q)
	}
	return text + q.text, ordered
}

// query returns a query whose columns have the given kinds, or any if there are none.
func (g *generator) query(kinds []kind, budget, depth int) relation {
	q := g.unordered(kinds, budget, depth)
	if g.oneIn(4) {
		return g.order(q)
	}
	return q
}

func (g *generator) unordered(kinds []kind, budget, depth int) relation {
	if kinds == nil && depth > 0 && budget >= 50 && g.oneIn(3) {
		return g.special(budget, depth-1)
	}
	if depth == 0 || !g.oneIn(6) {
		return g.block(kinds, g.input(budget, depth), budget*min(depth, 1))
	}
	left := g.query(kinds, budget/2, depth-1)
	right := g.query(kindsOf(left.columns), budget/2, depth-1)
	op := pick(g, []string{"UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"})
	return relation{fmt.Sprintf("(%s) %s (%s)", left.text, op, right.text), left.columns, left.rows + right.rows}
}

// order sorts by every column, so that rows that tie are equal and a limit has one answer.
func (g *generator) order(q relation) relation {
	q.text += " ORDER BY " + g.sortKeys(q.columns)
	q.text += pick(g, []string{"", " LIMIT 1", " LIMIT 5", " LIMIT 7 OFFSET 2", " LIMIT 100", " OFFSET 3"})
	return q
}

// sortKeys lists all the columns, in any order and direction.
func (g *generator) sortKeys(columns []column) string {
	var keys []string
	for _, i := range g.Perm(len(columns)) {
		keys = append(keys, columns[i].name+g.direction())
	}
	return strings.Join(keys, ", ")
}

func (g *generator) direction() string {
	return pick(g, []string{"", " DESC"}) + pick(g, []string{"", "", " NULLS FIRST", " NULLS LAST"})
}

// input returns the FROM and WHERE of a query.
func (g *generator) input(budget, depth int) relation {
	in := g.from(budget, depth)
	in.text = "FROM " + in.text
	if !g.oneIn(3) {
		// One condition often passes no row, and would leave the rest of the query untested.
		template := pick(g, []string{"<bool>", "<bool> OR <bool>", "<bool> IS NOT FALSE"})
		in.text += " WHERE " + g.fill(template, scope{in.columns, min(depth, 1) * budget / in.rows}, "", 1+g.IntN(2))
	}
	return in
}

// from returns a tree of joins.
func (g *generator) from(budget, depth int) relation {
	left := g.source(budget, depth)
	for joins := 0; joins < 3 && budget/left.rows >= 5 && g.oneIn(2); joins++ {
		if depth > 0 && g.oneIn(5) {
			left = g.lateral(left, budget/left.rows)
			continue
		}
		right := g.source(budget/left.rows, depth)
		if depth > 0 && g.oneIn(6) {
			if nested := g.from(budget/left.rows, 0); strings.Contains(nested.text, " JOIN ") {
				right, right.text = nested, "("+nested.text+")"
			}
		}
		left = g.join(left, right)
	}
	return left
}

func (g *generator) join(left, right relation) relation {
	how := pick(g, []string{"INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "CROSS"})
	joined := relation{
		text:    fmt.Sprintf("%s %s JOIN %s", left.text, how, right.text),
		columns: slices.Concat(left.columns, right.columns),
		rows:    left.rows*right.rows + 1,
	}
	if how != "CROSS" {
		joined.text += " ON " + g.link(left.columns, right.columns)
	}
	if how == "SEMI" || how == "ANTI" {
		joined.columns, joined.rows = left.columns, left.rows
	}
	return joined
}

// link returns a condition between two sides, most often an equality.
func (g *generator) link(left, right []column) string {
	both := scope{columns: slices.Concat(left, right)}
	pair := func() string {
		for _, i := range g.Perm(len(left)) {
			if partners := (scope{columns: right}).ofKind(left[i].kind); len(partners) > 0 {
				op := pick(g, []string{"=", "=", "=", "=", "IS NOT DISTINCT FROM", pick(g, comparisons)})
				return fmt.Sprintf("(%s %s %s)", g.expr(scope{columns: left}, left[i].kind, g.IntN(5)/4), op, pick(g, partners).name)
			}
		}
		return g.condition(both, 1)
	}
	switch g.IntN(8) {
	case 0:
		return pair() + " AND " + pair()
	case 1:
		return "(" + pair() + " OR " + pair() + ")"
	case 2, 3:
		return pair() + " AND " + g.condition(both, 2)
	}
	return pair()
}

// source returns a table or a derived table, under a new alias.
func (g *generator) source(budget, depth int) relation {
	if depth > 0 && g.oneIn(4) {
		return g.derived(g.query(nil, budget, depth-1))
	}
	if g.oneIn(5) {
		return g.table(1, max(budget, 5))
	}
	return g.table(2, max(budget, 5))
}

// table returns one that has between so many rows, under a new alias.
func (g *generator) table(fewest, most int) relation {
	return g.alias(pick(g, slices.DeleteFunc(slices.Clone(g.tables), func(t relation) bool { return t.rows < fewest || t.rows > most })))
}

// derived makes a table of a query.
func (g *generator) derived(q relation) relation {
	q.text = "(" + q.text + ")"
	return g.alias(q)
}

func (g *generator) alias(r relation) relation {
	alias := g.newName("r")
	r.text, r.columns = r.text+" "+alias, slices.Clone(r.columns)
	for i := range r.columns {
		r.columns[i].name = alias + "." + r.columns[i].name
	}
	return r
}

// inner returns the FROM and WHERE of a subquery, which is usually correlated.
func (g *generator) inner(outer scope) relation {
	from := g.from(outer.budget, g.IntN(2))
	var conditions []string
	if !g.oneIn(4) {
		conditions = append(conditions, g.link(outer.columns, from.columns))
	}
	if g.oneIn(3) { // this may hold a further subquery, correlated with either level
		conditions = append(conditions, g.condition(scope{slices.Concat(outer.columns, from.columns), outer.budget / from.rows / 4}, 1))
	}
	if conditions != nil {
		from.text += " WHERE " + strings.Join(conditions, " AND ")
	}
	from.text = "FROM " + from.text
	return from
}

// lateral joins left to a query or a list that reads it.
func (g *generator) lateral(left relation, budget int) relation {
	var right relation
	if g.oneIn(4) {
		alias, k := g.newName("r"), pick(g, []kind{"list", "words"})
		right = relation{
			fmt.Sprintf("unnest(%s) WITH ORDINALITY %s(item, place)", g.expr(scope{columns: left.columns}, k, 1), alias),
			[]column{{alias + ".item", elementKinds[k]}, {alias + ".place", "int"}}, longestList,
		}
	} else {
		right = g.block(nil, g.inner(scope{left.columns, budget}), 0)
		if g.oneIn(2) {
			right = g.order(right)
		}
		right = g.derived(right)
	}
	how := pick(g, []string{"%s CROSS JOIN LATERAL %s", "%s LEFT JOIN LATERAL %s ON true"})
	if g.oneIn(4) { // DuckDB takes few conditions on an outer lateral join
		how = "%s JOIN LATERAL %s ON " + strings.ReplaceAll(g.link(left.columns, right.columns), "%", "%%")
	}
	return relation{fmt.Sprintf(how, left.text, right.text), slices.Concat(left.columns, right.columns), left.rows * right.rows}
}

func (g *generator) scalarSubquery(outer scope, k kind) string {
	in := g.inner(outer)
	body, columns := in.text, in.columns
	if g.oneIn(4) {
		order := pick(g, []string{"", " DESC", " DESC NULLS LAST"})
		return fmt.Sprintf("(SELECT %s AS v %s ORDER BY v%s LIMIT 1)", g.expr(scope{columns: columns}, k, 1), body, order)
	}
	return fmt.Sprintf("(SELECT %s %s)", g.aggregate(columns, k, ""), body)
}

func (g *generator) subqueryTest(outer scope) string {
	in := g.inner(outer)
	if g.oneIn(3) {
		return fmt.Sprintf("(%sEXISTS (SELECT 1 %s))", pick(g, []string{"", "NOT "}), in.text)
	}
	if g.oneIn(5) {
		return g.rowIn(scope{columns: outer.columns}, in)
	}
	own := scope{columns: in.columns}
	k := g.kindIn(own)
	q := g.selecting("", in, item{g.expr(own, k, 1), k})
	if g.oneIn(4) {
		q = g.order(g.block([]kind{k}, in, 0))
	}
	test := pick(g, []string{"IN", "NOT IN", pick(g, comparisons) + pick(g, []string{" ANY", " ALL"})})
	return fmt.Sprintf("(%s %s (%s))", g.expr(scope{columns: outer.columns}, k, 1), test, q.text)
}

// DuckDB compares rows as it does structs, where a NULL is a value like any other. So rowIn and rowComparison
// give it the standard's definition in place of the row.
func (g *generator) rowIn(outer scope, in relation) string {
	own := scope{columns: in.columns}
	j, k := g.kindIn(own), g.kindIn(own)
	a, b := g.expr(outer, j, 0), g.expr(outer, k, 0)
	q := g.selecting("", in, item{g.expr(own, j, 0), j}, item{g.expr(own, k, 0), k})
	exists := fmt.Sprintf("EXISTS (FROM (%s) WHERE (%s = %s AND %s = %s)", q.text, a, q.columns[0].name, b, q.columns[1].name)
	return "(" + pick(g, []string{"", "NOT "}) + either(
		fmt.Sprintf("(%s, %s) IN (%s)", a, b, q.text),
		fmt.Sprintf("CASE WHEN %s) THEN true WHEN %[1]s IS NULL) THEN NULL ELSE false END", exists)) + ")"
}

func (g *generator) rowComparison(s scope) string {
	j, k, op := g.kindIn(s), g.kindIn(s), pick(g, comparisons)
	definition := "(%[1]s " + op[:1] + " %[3]s OR %[1]s = %[3]s AND %[2]s " + op + " %[4]s)"
	switch op {
	case "=":
		definition = "(%[1]s = %[3]s AND %[2]s = %[4]s)"
	case "<>":
		definition = "(%[1]s <> %[3]s OR %[2]s <> %[4]s)"
	}
	return fmt.Sprintf(either("((%[1]s, %[2]s) "+op+" (%[3]s, %[4]s))", definition), g.expr(s, j, 0), g.expr(s, k, 0), g.expr(s, j, 0), g.expr(s, k, 0))
}

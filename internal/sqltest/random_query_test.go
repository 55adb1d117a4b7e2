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
	if depth == 0 || !g.oneIn(6) {
		return g.block(kinds, budget, depth)
	}
	left := g.query(kinds, budget/2, depth-1)
	kinds = nil
	for _, c := range left.columns {
		kinds = append(kinds, c.kind)
	}
	right := g.query(kinds, budget/2, depth-1)
	op := pick(g, []string{"UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT"})
	return relation{fmt.Sprintf("(%s) %s (%s)", left.text, op, right.text), left.columns, left.rows + right.rows}
}

// order sorts by every column, so that rows that tie are equal and a limit has one answer.
func (g *generator) order(q relation) relation {
	var keys []string
	for _, i := range g.Perm(len(q.columns)) {
		keys = append(keys, q.columns[i].name+pick(g, []string{"", " DESC"})+pick(g, []string{"", "", " NULLS FIRST", " NULLS LAST"}))
	}
	q.text += " ORDER BY " + strings.Join(keys, ", ")
	q.text += pick(g, []string{"", " LIMIT 1", " LIMIT 5", " LIMIT 7 OFFSET 2", " LIMIT 100", " OFFSET 3"})
	return q
}

func (g *generator) block(kinds []kind, budget, depth int) relation {
	from := g.from(budget, depth)
	s := scope{from.columns, min(depth, 1) * budget / from.rows}
	if kinds == nil {
		for range 1 + g.IntN(4) {
			kinds = append(kinds, g.kindIn(s))
		}
	}
	grouped := g.oneIn(3)
	q := relation{rows: from.rows}
	var items, keys []string
	for i, k := range kinds {
		var item string
		switch {
		case !grouped:
			item = g.expr(s, k, g.IntN(3))
		case g.oneIn(2):
			item, keys = g.expr(scope{columns: s.columns}, k, g.IntN(2)), append(keys, fmt.Sprint(i+1))
		default:
			item = g.aggregate(s.columns, k)
		}
		q.columns = append(q.columns, column{g.newName("x"), k})
		items = append(items, item+" AS "+q.columns[i].name)
	}
	q.text = pick(g, []string{"SELECT ", "SELECT ", "SELECT ", "SELECT DISTINCT "}) + strings.Join(items, ", ") + " FROM " + from.text
	if !g.oneIn(3) {
		// One condition often passes no row, and would leave the rest of the query untested.
		q.text += " WHERE " + g.fill(pick(g, []string{"<bool>", "<bool> OR <bool>", "<bool> IS NOT FALSE"}), s, "", 1+g.IntN(2))
	}
	if keys != nil {
		q.text += " GROUP BY " + strings.Join(keys, ", ")
	}
	if grouped && g.oneIn(4) {
		q.text += fmt.Sprintf(" HAVING %s %s %s", g.aggregate(s.columns, "int"), pick(g, comparisons), g.literal("int"))
	}
	return q
}

// from returns a tree of joins.
func (g *generator) from(budget, depth int) relation {
	left := g.source(budget, depth)
	for joins := 0; joins < 3 && budget/left.rows >= 5 && g.oneIn(2); joins++ {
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
	var r relation
	if depth > 0 && g.oneIn(4) {
		r = g.query(nil, budget, depth-1)
		r.text = "(" + r.text + ")"
	} else {
		fitting := slices.DeleteFunc(slices.Clone(g.tables), func(t relation) bool { return t.rows > max(budget, 5) })
		if r = pick(g, fitting); r.rows == 1 { // draw again, to make empty results rarer
			r = pick(g, fitting)
		}
	}
	alias := g.newName("r")
	r.text, r.columns = r.text+" "+alias, slices.Clone(r.columns)
	for i := range r.columns {
		r.columns[i].name = alias + "." + r.columns[i].name
	}
	return r
}

// inner returns the FROM and WHERE of a subquery, which is usually correlated, and its own columns.
func (g *generator) inner(outer scope) (string, []column) {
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
	return "FROM " + from.text, from.columns
}

func (g *generator) scalarSubquery(outer scope, k kind) string {
	body, columns := g.inner(outer)
	if g.oneIn(4) {
		order := pick(g, []string{"", " DESC", " DESC NULLS LAST"})
		return fmt.Sprintf("(SELECT %s AS v %s ORDER BY v%s LIMIT 1)", g.expr(scope{columns: columns}, k, 1), body, order)
	}
	return fmt.Sprintf("(SELECT %s %s)", g.aggregate(columns, k), body)
}

func (g *generator) subqueryTest(outer scope) string {
	body, columns := g.inner(outer)
	if g.oneIn(3) {
		return fmt.Sprintf("(%sEXISTS (SELECT 1 %s))", pick(g, []string{"", "NOT "}), body)
	}
	own := scope{columns: columns}
	k := g.kindIn(own)
	test := pick(g, []string{"IN", "NOT IN", pick(g, comparisons) + pick(g, []string{" ANY", " ALL"})})
	return fmt.Sprintf("(%s %s (SELECT %s %s))", g.expr(scope{columns: outer.columns}, k, 1), test, g.expr(own, k, 1), body)
}

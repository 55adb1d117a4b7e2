package sqltest

import (
	"fmt"
	"slices"
	"strings"
)

// item is an expression that a query selects.
type item struct {
	text string
	kind kind
}

// selecting returns a query of items, under new names. modifier follows SELECT, and in is the rest.
func (g *generator) selecting(modifier string, in relation, items ...item) relation {
	q := relation{rows: in.rows}
	var list []string
	for _, it := range items {
		name := g.newName("x")
		q.columns, list = append(q.columns, column{name, it.kind}), append(list, it.text+" AS "+name)
	}
	q.text = "SELECT " + modifier + strings.Join(list, ", ") + " " + in.text
	return q
}

func itemsOf(kinds []kind, write func(kind) string) (items []item) {
	for _, k := range kinds {
		items = append(items, item{write(k), k})
	}
	return items
}

// plain returns a query of simple expressions.
func (g *generator) plain(kinds []kind, in relation) relation {
	return g.selecting("", in, itemsOf(kinds, func(k kind) string { return g.expr(scope{columns: in.columns}, k, g.IntN(4)/3) })...)
}

func (g *generator) kindsIn(columns []column) (kinds []kind) {
	for range 1 + g.IntN(4) {
		kinds = append(kinds, g.kindIn(scope{columns: columns}))
	}
	return kinds
}

// block returns one SELECT over in, which is its FROM and WHERE. Its subqueries may read budget rows in all.
func (g *generator) block(kinds []kind, in relation, budget int) relation {
	if kinds == nil {
		kinds = g.kindsIn(in.columns)
	}
	distinct := pick(g, []string{"", "", "", "DISTINCT "})
	switch g.IntN(12) {
	case 0, 1, 2:
		return g.grouped(kinds, in, distinct)
	case 3:
		return g.groupingSets(kinds, in, distinct)
	case 4, 5, 6:
		if in.rows <= windowBudget {
			return g.windowed(kinds, in, distinct)
		}
	case 7:
		return g.distinctOn(kinds, in)
	}
	return g.selecting(distinct, in, itemsOf(kinds, func(k kind) string { return g.expr(scope{in.columns, budget / in.rows}, k, g.IntN(3)) })...)
}

func (g *generator) grouped(kinds []kind, in relation, distinct string) relation {
	var items []item
	var keys []string
	// GROUP BY ALL leaves out a constant, so it is tried only when each key is a column.
	all := g.oneIn(3)
	for i, k := range kinds {
		s := scope{columns: in.columns}
		switch {
		case g.oneIn(2) || all && len(s.ofKind(k)) == 0:
			items = append(items, item{g.aggregate(in.columns, k, ""), k})
			continue
		case all:
			items = append(items, item{pick(g, s.ofKind(k)).name, k})
		default:
			items = append(items, item{g.expr(s, k, g.IntN(2)), k})
		}
		keys = append(keys, fmt.Sprint(i+1))
	}
	if all {
		keys = []string{"ALL"}
	}
	if keys != nil {
		in.text += " GROUP BY " + strings.Join(keys, ", ")
	}
	in.text += g.having(in.columns)
	return g.selecting(distinct, in, items...)
}

func (g *generator) having(columns []column) string {
	if !g.oneIn(4) {
		return ""
	}
	return fmt.Sprintf(" HAVING %s %s %s", g.aggregate(columns, "int", ""), pick(g, comparisons), g.literal("int"))
}

func (g *generator) groupingSets(kinds []kind, in relation, distinct string) relation {
	keys := some(g, in.columns, 3)
	subset := func() string { return namesOf(some(g, keys, 3)) }
	in.text += " GROUP BY " + pick(g, []string{
		fmt.Sprintf("ROLLUP (%s)", namesOf(keys)),
		fmt.Sprintf("CUBE (%s)", namesOf(keys)),
		fmt.Sprintf("%s, ROLLUP (%s)", keys[0].name, namesOf(keys)),
		fmt.Sprintf("GROUPING SETS ((%s), (%s), (%s))", subset(), namesOf(keys), pick(g, []string{"", subset()})),
	})
	if g.oneIn(4) {
		in.text += fmt.Sprintf(" HAVING grouping(%s) = 1 OR %s", subset(), g.condition(scope{columns: keys}, 1))
	} else {
		in.text += g.having(in.columns)
	}
	in.rows *= 2 // there are up to eight sets, but few values
	return g.selecting(distinct, in, itemsOf(kinds, func(k kind) string {
		switch s := (scope{columns: keys}); {
		case k == "int" && g.oneIn(2):
			return "grouping(" + subset() + ")"
		case len(s.ofKind(k)) > 0 && !g.oneIn(3):
			return g.expr(s, k, g.IntN(2))
		}
		return g.aggregate(in.columns, k, "")
	})...)
}

// distinctOn sorts by its keys and then by all that it selects, so that the rows that could come first are equal.
func (g *generator) distinctOn(kinds []kind, in relation) relation {
	keys, q := some(g, in.columns, 2), g.plain(kinds, in)
	q.text = fmt.Sprintf("SELECT * FROM (SELECT DISTINCT ON (%s) %s ORDER BY %s, %s)",
		namesOf(keys), strings.TrimPrefix(q.text, "SELECT "), g.sortKeys(keys), g.sortKeys(q.columns))
	return q
}

// windowBudget is smaller than rowBudget, since a list over a frame has up to as many elements as there are rows.
const windowBudget = 2500

// windows writes the window calls of one query, whose items read only a few columns. A call that tells tied rows
// apart sorts by all of those, so that the rows it may swap are equal. There is only one such call, since two could
// swap them differently.
type windows struct {
	*generator
	columns    []column
	tellsApart bool
}

func (g *generator) windowed(kinds []kind, in relation, distinct string) relation {
	w := &windows{generator: g, columns: some(g, in.columns, 3)}
	for _, k := range append(slices.Clone(kinds), "int") {
		if partners := (scope{columns: in.columns}).ofKind(k); len(partners) > 0 {
			w.columns = append(w.columns, pick(g, partners))
		}
	}
	if g.oneIn(3) {
		in.text += " QUALIFY " + pick(g, []func() string{w.rank, w.rank, func() string { return w.call("int") }})() +
			pick(g, []string{" = 1", " <= 2", " < 4", " > 1", " BETWEEN 2 AND 3"})
	}
	return g.selecting(distinct, in, itemsOf(kinds, func(k kind) string {
		if g.oneIn(3) {
			return g.expr(scope{columns: w.columns}, k, g.IntN(2))
		}
		return w.call(k)
	})...)
}

// mayTellApart is sometimes true, but once at most.
func (w *windows) mayTellApart() bool {
	if w.tellsApart || w.oneIn(2) {
		return false
	}
	w.tellsApart = true
	return true
}

func (w *windows) over(order, frame string) string {
	partition := pick(w.generator, []string{"", "PARTITION BY " + namesOf(some(w.generator, w.columns, 2))})
	if order != "" {
		order = " ORDER BY " + order
	}
	return " OVER (" + partition + order + frame + ")"
}

func (w *windows) someKeys() string { return w.sortKeys(some(w.generator, w.columns, 2)) }

func (w *windows) rank() string {
	if w.mayTellApart() {
		return pick(w.generator, []string{"row_number()", "row_number()", "ntile(3)"}) + w.over(w.sortKeys(w.columns), "")
	}
	return pick(w.generator, []string{"rank()", "dense_rank()"}) + w.over(w.someKeys(), "")
}

func (w *windows) call(k kind) string {
	switch {
	case k == "int" && w.oneIn(3):
		return w.rank()
	case k == "float" && w.oneIn(4):
		return exact(pick(w.generator, []string{"percent_rank()", "cume_dist()"}) + w.over(w.someKeys(), ""))
	case w.mayTellApart():
		return w.byPosition(k)
	}
	order, frame := w.someKeys(), ""
	switch key := pick(w.generator, w.columns); {
	case w.oneIn(5):
		order = ""
	case distances[key.kind] != nil && !w.oneIn(3):
		order, frame = fmt.Sprintf(distances[key.kind][0], key.name)+w.direction(), w.frame("RANGE", distances[key.kind][1:]...)
	case w.oneIn(2):
		frame = w.frame("GROUPS", "0", "1", "2")
	default:
		if w.oneIn(2) {
			frame = w.frame("RANGE")
		}
	}
	return w.aggregate(w.columns, k, w.over(order, frame))
}

// distances has, for each kind, a key for RANGE and its distances. DuckDB fails if a bound overflows the key's type.
var distances = map[kind][]string{
	"int":       {"%s::BIGINT", "0", "1", "3", "100"},
	"decimal":   {"%s::DECIMAL(30,4)", "0.05", "1", "2.5"},
	"float":     {"%s::DOUBLE", "0", "0.5", "2"},
	"date":      {"%s", "INTERVAL 1 DAY", "INTERVAL 1 MONTH"},
	"timestamp": {"%s::TIMESTAMP", "INTERVAL 1 SECOND", "INTERVAL 30 YEARS"},
}

func (w *windows) byPosition(k kind) string {
	s, order := scope{columns: w.columns}, w.sortKeys(w.columns)
	nulls := pick(w.generator, []string{")", ")", " IGNORE NULLS)"})
	if w.oneIn(3) {
		arguments := pick(w.generator, []string{"", ", 2", ", 0", ", -1", ", 3, <again>"})
		return w.fill(pick(w.generator, []string{"lag", "lead"})+"(<same>"+arguments+nulls, s, k, 1) + w.over(order, "")
	}
	over := w.over(order, w.frame(pick(w.generator, []string{"ROWS", "ROWS", "GROUPS"}), "0", "1", "2", "7"))
	if w.oneIn(2) {
		return w.aggregate(w.columns, k, over)
	}
	return w.fill(pick(w.generator, []string{"first_value(<same>", "last_value(<same>", "nth_value(<same>, 2"})+nulls, s, k, 1) + over
}

func (w *windows) frame(unit string, distances ...string) string {
	bounds := []string{"CURRENT ROW"}
	if distances != nil {
		bounds = []string{"%s PRECEDING", "CURRENT ROW", "%s FOLLOWING"}
	}
	bounds = slices.Concat([]string{"UNBOUNDED PRECEDING"}, bounds, []string{"UNBOUNDED FOLLOWING"})
	bound := func(i int) string {
		if strings.HasPrefix(bounds[i], "%") {
			return fmt.Sprintf(bounds[i], pick(w.generator, distances))
		}
		return bounds[i]
	}
	start := w.IntN(len(bounds) - 1)
	end := max(start, 1) + w.IntN(len(bounds)-max(start, 1))
	exclude := pick(w.generator, []string{"", "", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"})
	return fmt.Sprintf(" %s BETWEEN %s AND %s%s", unit, bound(start), bound(end), exclude)
}

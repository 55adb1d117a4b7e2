package sqltest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes random tables and queries whose answers SQL fully decides. No operation can overflow or
// divide by zero, since engines may differ on whether it is reached, and floats are multiples of a power of
// two, so that their sums are exact in any order.
type generator struct {
	*rand.Rand
	tables []relation
	names  int
}

// relation is something that can follow FROM, or a query.
type relation struct {
	text    string
	columns []column
	rows    int // an upper bound, and at least 1
}

type column struct {
	name string
	kind kind
}

func kindsOf(columns []column) (kinds []kind) {
	for _, c := range columns {
		kinds = append(kinds, c.kind)
	}
	return kinds
}

func namesOf(columns []column) string {
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}

// kind is a family of types whose values can be compared with each other.
type kind string

// domain is a type, and the values that a column of it draws on. There are few, so that joins find matches.
type domain struct {
	kind     kind
	typeName string
	values   string // separated by "|"
}

// literals returns the values as SQL that can be cast to the type.
func (d domain) literals() []string {
	if strings.ContainsAny(d.values, "[{") {
		return strings.Split(d.values, "|")
	}
	return strings.Split("'"+strings.ReplaceAll(d.values, "|", "'|'")+"'", "|")
}

// domains lists every type of column. An "int" is small enough for arithmetic, and a "wide" is not.
var domains = []domain{
	{"bool", "BOOLEAN", "true|false"},
	{"int", "INTEGER", "0|1|2|3|4|5|7|-1|-3|100"},
	{"int", "BIGINT", "0|1|2|3|5|8|13|-2|-100"},
	{"int", "SMALLINT", "0|1|2|3|-1|300"},
	{"int", "TINYINT", "0|1|2|4|-128|127"},
	{"int", "UTINYINT", "0|1|3|5|200|255"},
	{"int", "USMALLINT", "0|2|3|100|1000"},
	{"wide", "INTEGER", "0|1|-1|2147483647|-2147483648|65536"},
	{"wide", "BIGINT", "0|1|-1|2147483647|4294967295|9223372036854775807|-9223372036854775808"},
	{"wide", "UINTEGER", "0|1|65536|2147483648|4294967295"},
	{"wide", "UBIGINT", "0|1|4294967295|9223372036854775807|9223372036854775808|18446744073709551615"},
	{"decimal", "DECIMAL(4,1)", "0|1|2.5|-2.5|0.1|999.9"},
	{"decimal", "DECIMAL(15,2)", "0|1|2.5|0.05|-0.05|3|12345.67"},
	{"decimal", "DECIMAL(24,4)", "0|1|2.5|0.0001|-7.1235|0.05"},
	{"huge", "DECIMAL(38,6)", "0|1.5|-1.5|18446744073709.551616|99999999999999999999999999.999999|-12345678901234567890123.5"},
	{"float", "DOUBLE", "0|-0.0|1|1.5|-2.25|1024|nan|inf|-inf"},
	{"float", "DOUBLE", "0|1|2|3|0.5|-0.125|100"},
	{"float", "FLOAT", "0|1|1.5|-2.25|3"},
	{"text", "VARCHAR", "|a|b|ab|abc|A|b%|a_c| a |grün"},
	{"text", "VARCHAR", "a|twelve bytes|twelve bytes!|twelve bytes and more|twelve bytes and less|日本語のテキスト"},
	{"blob", "BLOB", `|a|\x00|\x00\x00|\xFF|a long binary value\x00|a long binary value`},
	{"date", "DATE", "1970-01-01|1969-12-31|2000-02-29|2024-01-31|2024-03-01|1900-03-01|2024-12-31"},
	{"time", "TIME", "00:00:00|12:30:00|12:30:00.000001|23:59:59.999999"},
	{"timestamp", "TIMESTAMP", "1970-01-01 00:00:00|1969-12-31 23:59:59.5|2024-01-31 12:00:00|2000-02-29 00:00:00"},
	{"timestamp", "TIMESTAMP_MS", "1970-01-01 00:00:00|2024-01-31 12:00:00|2024-01-31 12:00:00.001"},
	{"instant", "TIMESTAMPTZ", "1970-01-01 00:00:00+00|2024-01-31 12:00:00+02|2024-01-31 10:00:00+00|1950-06-01 01:02:03+00"},
	{"interval", "INTERVAL", "0 days|1 day|2 months|1 year 3 days|90 minutes|1 day 1 second"},
	{"list", "INTEGER[]", "[]|[1]|[1, 2]|[2, 1]|[NULL]|[1, NULL, 3]"},
	{"words", "VARCHAR[]", "[]|['a']|['a', 'b']|[NULL, 'twelve bytes and more']"},
	{"struct", "STRUCT(n INTEGER, s VARCHAR)", "{n: 1, s: 'a'}|{n: 1, s: 'b'}|{n: NULL, s: 'a'}|{n: 2, s: NULL}|{n: 0, s: 'twelve bytes and more'}"},
}

func pick[T any](g *generator, items []T) T { return items[g.IntN(len(items))] }

// some returns from one to most of the items, in any order.
func some[T any](g *generator, items []T, most int) (chosen []T) {
	for _, i := range g.Perm(len(items))[:1+g.IntN(min(most, len(items)))] {
		chosen = append(chosen, items[i])
	}
	return chosen
}

// oneIn is true once in n calls.
func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) newName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// kind favours the kinds that have the most operations.
func (g *generator) kind() kind {
	if g.oneIn(3) {
		return pick(g, []kind{"int", "int", "text", "decimal"})
	}
	return pick(g, domains).kind
}

// createTables returns DuckDB's statements for tables from empty to larger than a batch.
func (g *generator) createTables() string {
	var statements strings.Builder
	for _, rows := range []int{0, 1, 5, 8, 12, 20, 30, 50, 130, 200, 2500} {
		table := relation{text: g.newName("t"), rows: max(rows, 1)}
		var items []string
		for i, d := range domains {
			if i != 1 && g.oneIn(2) { // every table has an int to join on
				continue
			}
			c := column{g.newName("c"), d.kind}
			table.columns = append(table.columns, c)
			items = append(items, fmt.Sprintf("unnest(%s)::%s AS %s", g.values(d, rows), d.typeName, c.name))
		}
		g.tables = append(g.tables, table)
		fmt.Fprintf(&statements, "CREATE TABLE %s AS SELECT %s;\n", table.text, strings.Join(items, ", "))
	}
	return statements.String()
}

// values lists a column's values. Some columns come in runs, which lets statistics prune row groups.
func (g *generator) values(d domain, rows int) string {
	choices, values := d.literals(), make([]string, rows)
	nullPercent, inRuns := pick(g, []int{0, 0, 0, 0, 0, 10, 10, 10, 10, 20, 20, 20, 50, 50, 100}), g.oneIn(4)
	for i := range values {
		switch {
		case g.IntN(100) < nullPercent:
			values[i] = "NULL"
		case inRuns:
			values[i] = choices[i*len(choices)/rows]
		default:
			values[i] = pick(g, choices)
		}
	}
	return "[" + strings.Join(values, ",") + "]"
}

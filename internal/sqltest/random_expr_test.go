package sqltest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// In a template, <kind> is an operand of that kind, <same> one of the template's own kind, and <any> one of
// a kind that is drawn once for the template. <op> is a comparison, and <literal> a constant of the <any> kind.
var placeholder = regexp.MustCompile(`<[a-z]+>`)

var comparisons = []string{"=", "=", "<>", "<", "<=", ">", ">="}

// anyKindTemplates make a value of whatever kind is asked for.
var anyKindTemplates = []string{
	"CASE WHEN <bool> THEN <same> ELSE <same> END", "CASE WHEN <bool> THEN <same> WHEN <bool> THEN <same> END",
	"CASE <int> WHEN 1 THEN <same> WHEN <int> THEN <same> ELSE <same> END", "coalesce(<same>, <same>)", "nullif(<same>, <same>)",
}

var templates = map[kind][]string{
	"bool": {
		"<any> <op> <any>", "<any> <op> <literal>", "<any> <op> <literal>", "<literal> <op> <any>",
		"<any> IS NULL", "<any> IS NOT NULL", "<any> IS DISTINCT FROM <any>", "<any> IS NOT DISTINCT FROM <any>",
		"<any> BETWEEN <literal> AND <literal>", "<any> NOT BETWEEN <any> AND <any>",
		"<any> IN (<literal>, <literal>, <literal>)", "<any> NOT IN (<literal>, <any>)",
		"<bool> AND <bool>", "<bool> OR <bool>", "<bool> OR <bool> AND <bool>", "NOT <bool>", "<bool> IS NOT TRUE", "<bool> IS FALSE",
		"<int> <op> <decimal>", "<int> <op> <float>", "<int> <op> <wide>", "<date> <op> <timestamp>",
		"<text> LIKE 'a%'", "<text> NOT LIKE '%e%s%'", "<text> LIKE '_b%'", "<text> ILIKE '%A'", "<text> LIKE <text>",
	},
	"int": {
		"<int>::BIGINT + <int>", "<int>::BIGINT - <int>", "<int>::BIGINT * <int> % 1000", "-<int>::BIGINT", "abs(<int>::BIGINT)",
		"<int>::BIGINT // nullif(<int>, 0)", "<int>::BIGINT % 3", "<bool>::INTEGER", "<decimal>::BIGINT % 1000", "TRY_CAST(<wide> AS SMALLINT)",
		"length(<text>)", "strpos(<text>, 'b')", "extract(year FROM <date>)", "extract(month FROM <timestamp>)",
		"<date> - <date>", "(<list>)[1]", "(<struct>).n",
	},
	"decimal": {
		"<decimal> + <decimal>", "<decimal> - <int>::INTEGER", "CAST(<decimal> * 1.25 AS DECIMAL(18,3))", "-<decimal>",
		"<int>::DECIMAL(12,1)", "round(<decimal>, 1)", "CAST(<decimal> AS DECIMAL(20,0))",
	},
	"float": {"<float>::DOUBLE + <float>", "<float>::DOUBLE * 0.5", "-<float>", "<int> / 4", "abs(<float>)", "floor(<float>)"},
	"text": {
		"<text> || <text>", "upper(<text>)", "substring(<text>, 2, 12)", "trim(<text>)", "replace(<text>, 'a', 'xy')",
		"<int>::VARCHAR", "<wide>::VARCHAR", "<date>::VARCHAR", "(<words>)[2]", "(<struct>).s",
	},
	"date":      {"<date> + (<int> % 400)::INTEGER", "<timestamp>::DATE", "CAST(<date> + INTERVAL 1 MONTH AS DATE)"},
	"timestamp": {"<timestamp>::TIMESTAMP + <interval>", "<date>::TIMESTAMP", "<date> - <interval>"},
	"list":      {"[<int>::INTEGER, <int>::INTEGER]"},
	"words":     {"[<text>]"},
	"struct":    {"{'n': <int>::INTEGER, 's': <text>}"},
}

var aggregateTemplates = map[kind][]string{
	"bool":    {"bool_and(<bool>)", "bool_or(<bool>)"},
	"int":     {"count(*)", "count(<any>)", "count(DISTINCT <any>)", "sum(<int>)", "sum(DISTINCT <int>)"},
	"decimal": {"sum(<decimal>)", "sum(DISTINCT <decimal>)"},
	"huge":    {"sum(<huge>)"},
	"float":   {"sum(<float>)"},
}

// scope is what an expression may use.
type scope struct {
	columns []column
	budget  int // how many rows a subquery may read; 0 forbids subqueries
}

func (s scope) ofKind(k kind) []column {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return c.kind != k })
}

// kindIn usually returns the kind of one of the scope's columns.
func (g *generator) kindIn(s scope) kind {
	if len(s.columns) == 0 || g.oneIn(8) {
		return g.kind()
	}
	return pick(g, s.columns).kind
}

func (g *generator) expr(s scope, k kind, depth int) string {
	columns := s.ofKind(k)
	switch {
	case depth > 0 && s.budget > 0 && g.oneIn(8):
		return g.scalarSubquery(s, k)
	case depth > 0 && g.oneIn(8):
		return "(" + g.fill(pick(g, anyKindTemplates), s, k, depth-1) + ")"
	case depth > 0 && k == "bool":
		return g.condition(s, depth)
	case depth > 0 && templates[k] != nil && g.oneIn(2):
		return "(" + g.fill(pick(g, templates[k]), s, k, depth-1) + ")"
	case len(columns) > 0 && !g.oneIn(10):
		return pick(g, columns).name
	}
	return g.literal(k)
}

func (g *generator) condition(s scope, depth int) string {
	if s.budget > 0 && g.oneIn(3) {
		return g.subqueryTest(s)
	}
	return "(" + g.fill(pick(g, templates["bool"]), s, "bool", depth-1) + ")"
}

func (g *generator) fill(template string, s scope, same kind, depth int) string {
	drawn := g.kindIn(s)
	return placeholder.ReplaceAllStringFunc(template, func(name string) string {
		switch name {
		case "<op>":
			return pick(g, comparisons)
		case "<literal>":
			return g.literal(drawn)
		case "<any>":
			return g.expr(s, drawn, depth)
		case "<same>":
			return g.expr(s, same, depth)
		}
		return g.expr(s, kind(strings.Trim(name, "<>")), depth)
	})
}

func (g *generator) literal(k kind) string {
	d := pick(g, slices.DeleteFunc(slices.Clone(domains), func(d domain) bool { return d.kind != k }))
	value := pick(g, d.literals())
	switch {
	case g.oneIn(15):
		return fmt.Sprintf("CAST(NULL AS %s)", d.typeName)
	case k == "int" || k == "wide" && g.oneIn(2):
		return "(" + strings.Trim(value, "'") + ")"
	}
	return fmt.Sprintf("CAST(%s AS %s)", value, d.typeName)
}

// aggregate returns a call over columns, which never holds a subquery.
func (g *generator) aggregate(columns []column, k kind) string {
	choices := append([]string{"min(<same>)", "max(<same>)"}, aggregateTemplates[k]...)
	template := pick(g, choices)
	if g.oneIn(6) {
		template += " FILTER (WHERE <bool>)"
	}
	if k == "decimal" {
		template = "CAST(" + template + " AS DECIMAL(28,4))" // DuckDB drops digits to unite a sum's 38 with a larger scale
	}
	return g.fill(template, scope{columns: columns}, k, 1)
}

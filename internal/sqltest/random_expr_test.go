package sqltest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// In a template, <kind> is an operand of that kind, <same> one of the template's own kind, and <any> one of
// a kind that is drawn once for the template. <op> is a comparison, and <literal> a constant of the <any> kind.
// <again> repeats the first operand, and <direction> follows a sort key.
var placeholder = regexp.MustCompile(`<[a-z]+>`)

var comparisons = []string{"=", "=", "<>", "<", "<=", ">", ">="}

// anyKindTemplates make a value of whatever kind is asked for.
var anyKindTemplates = []string{
	"CASE WHEN <bool> THEN <same> ELSE <same> END", "CASE WHEN <bool> THEN <same> WHEN <bool> THEN <same> END",
	"CASE <int> WHEN 1 THEN <same> WHEN <int> THEN <same> ELSE <same> END", "coalesce(<same>, <same>)", "nullif(<same>, <same>)",
	"[<same>, <same>][<int>::BIGINT % 3]",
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
		"starts_with(<text>, <text>)", "contains(<text>, 'b')", "regexp_matches(<text>, '^a.|s$')", "isnan(<float>)",
		"list_contains(<list>, <int>)", "TRY_CAST(<text> AS DATE) IS NULL",
	},
	"int": {
		"<int>::BIGINT + <int>", "<int>::BIGINT - <int>", "<int>::BIGINT * <int> % 1000", "-<int>::BIGINT", "abs(<int>::BIGINT)",
		"<int>::BIGINT // nullif(<int>, 0)", "<int>::BIGINT % 3", "<bool>::INTEGER", "<decimal>::BIGINT % 1000", "TRY_CAST(<wide> AS SMALLINT)",
		"length(<text>)", "strpos(<text>, 'b')", "extract(year FROM <date>)", "extract(month FROM <timestamp>)",
		"<date> - <date>", "(<list>)[1]", "(<struct>).n",
		"TRY_CAST(<int>::VARCHAR || <text> AS SMALLINT)", "TRY_CAST(<int> AS UTINYINT)", "TRY_CAST(<decimal> AS TINYINT)",
		"greatest(<int>, <int>)", "sign(<int>)", "<int>::BIGINT & 6", "gcd(<int>::BIGINT, 12)", "ascii(<text>)", "length(<list>)",
		"date_diff('month', <date>, <date>)", "week(<date>)",
	},
	"decimal": {
		"<decimal> + <decimal>", "<decimal> - <int>::INTEGER", "CAST(<decimal> * 1.25 AS DECIMAL(18,3))", "-<decimal>",
		"<int>::DECIMAL(12,1)", "round(<decimal>, 1)", "CAST(<decimal> AS DECIMAL(20,0))",
		"TRY_CAST(<huge> AS DECIMAL(9,2))", "least(<decimal>, <decimal>)", "trunc(<decimal>)",
	},
	"float": {"<float>::DOUBLE + <float>", "<float>::DOUBLE * 0.5", "-<float>", "<int> / 4", "abs(<float>)", "floor(<float>)"},
	"text": {
		"<text> || <text>", "upper(<text>)", "substring(<text>, 2, 12)", "trim(<text>)", "replace(<text>, 'a', 'xy')",
		"<int>::VARCHAR", "<wide>::VARCHAR", "<date>::VARCHAR", "(<words>)[2]", "(<struct>).s",
		"left(<text>, <int>::BIGINT % 5)", "reverse(<text>)", "lpad(<text>, 4, '*')", "split_part(<text>, ' ', 2)", "concat_ws('-', <text>, <int>)",
		"regexp_replace(<text>, '[aeiou]', '_', 'g')", "md5(<text>)", "least(<text>, <text>)",
	},
	"date":      {"<date> + (<int> % 400)::INTEGER", "<timestamp>::DATE", "CAST(<date> + INTERVAL 1 MONTH AS DATE)"},
	"timestamp": {"<timestamp>::TIMESTAMP + <interval>", "<date>::TIMESTAMP", "<date> - <interval>", "date_trunc('month', <timestamp>::TIMESTAMP)"},
	"list":      {"[<int>::INTEGER, <int>::INTEGER]"},
	"words":     {"[<text>]", "string_split(left(<text>, 14), ' ')"},
	"struct":    {"{'n': <int>::INTEGER, 's': <text>}"},
}

// anyKindAggregates break every tie by the value itself.
var anyKindAggregates = []string{
	"min(<same>)", "max(<same>)", "min(<same>)", "max(<same>)", "quantile_disc(<same>, 0.25)",
	"first(<same> ORDER BY <any><direction>, <again>)", "last(<same> ORDER BY <any><direction>, <again><direction>)",
	"any_value(<same> ORDER BY <again><direction>)", "arg_min(<same>, {'k': <any>, 'v': <again>})", "arg_max(<same>, {'k': <any>, 'v': <again>})",
}

var aggregateTemplates = map[kind][]string{
	"bool": {"bool_and(<bool>)", "bool_or(<bool>)"},
	"int": {
		"count(*)", "count(*)", "count(<any>)", "count(DISTINCT <any>)", "sum(<int>)", "sum(<int>)", "sum(DISTINCT <int>)",
		"bit_and(<int>::BIGINT)", "bit_or(<int>::BIGINT)", "bit_xor(<int>::BIGINT)", "bit_xor(DISTINCT <int>::BIGINT)",
		either("count_if(<bool>)", "count(nullif(<again>, false))"), // DuckDB's count_if is NULL over no rows, unlike a count
	},
	"decimal": {"sum(<decimal>)", "sum(DISTINCT <decimal>)"},
	"huge":    {"sum(<huge>)"},
	"float":   {"sum(<float>)", "median(<int>::INTEGER)", "quantile_cont(<int>::INTEGER, 0.75)", "product(sign(<int>))"},
	"text":    {"string_agg(<text>, '+' ORDER BY <any><direction>, <again>)", "string_agg(DISTINCT <text>, ',' ORDER BY <again><direction>)"},
	"list":    {"list(<int>::INTEGER ORDER BY <any><direction>, <again>)", "quantile_disc(<int>::INTEGER, [0.25, 0.5, 1])"},
	"words":   {"list(<text> ORDER BY <again><direction>)", "list(DISTINCT <text> ORDER BY <again><direction>)"},
}

// statistics are the aggregates whose last digits differ between engines.
var statistics = []string{
	"avg(<int>)", "avg(DISTINCT <int>)", "var_samp(<int> % 50)", "var_pop(<int> % 50)", "stddev_samp(DISTINCT <int> % 50)", "stddev_pop(<int> % 50)",
	"skewness(<int> % 7)", "kurtosis(<int> % 7)", "covar_samp(<int> % 50, <int> % 50)", "covar_pop(<int> % 50, <int> % 50)",
	"corr(<int> % 50, <int> % 50)", "regr_slope(<int> % 50, <int> % 50)", "regr_r2(<int> % 50, <int> % 50)",
}

// exact rounds a float down to a multiple of 1/64, after a shift that takes simple fractions off the boundaries.
// DuckDB gives NaN for a statistic of values that do not vary, where PostgreSQL gives NULL.
func exact(float string) string {
	return "(floor(" + either(float, "nullif("+float+", 'nan')") + " * 64 + 0.318309886e0) / 64)"
}

// longestList is the most elements that a list has.
const longestList = 4

var elementKinds = map[kind]kind{"list": "int", "words": "text"}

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
	if g.oneIn(20) {
		return g.rowComparison(s)
	}
	return "(" + g.fill(pick(g, templates["bool"]), s, "bool", depth-1) + ")"
}

func (g *generator) fill(template string, s scope, same kind, depth int) string {
	drawn, first := g.kindIn(s), ""
	return placeholder.ReplaceAllStringFunc(template, func(name string) (operand string) {
		switch name {
		case "<op>":
			return pick(g, comparisons)
		case "<literal>":
			return g.literal(drawn)
		case "<direction>":
			return g.direction()
		case "<again>":
			return first
		case "<any>":
			operand = g.expr(s, drawn, depth)
		case "<same>":
			operand = g.expr(s, same, depth)
		default:
			operand = g.expr(s, kind(strings.Trim(name, "<>")), depth)
		}
		first = cmp.Or(first, operand)
		return operand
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

// aggregate returns a call over columns, which never holds a subquery. over is "" or an OVER clause.
func (g *generator) aggregate(columns []column, k kind, over string) string {
	template, inexact := pick(g, anyKindAggregates), k == "float" && g.oneIn(2)
	switch {
	case inexact:
		template = pick(g, statistics)
	case aggregateTemplates[k] != nil && !g.oneIn(3):
		template = pick(g, aggregateTemplates[k])
	case k == "int" && over == "" && g.oneIn(4):
		template = "mode() WITHIN GROUP (ORDER BY <int>)" // DuckDB has no way to break this one's ties over a window
	}
	// Over a window, DuckDB takes first and last for first_value and last_value, which have no FILTER.
	if g.oneIn(6) && (over == "" || !strings.HasPrefix(template, "first") && !strings.HasPrefix(template, "last")) {
		template += " FILTER (WHERE <bool>)"
	}
	call := g.fill(template, scope{columns: columns}, k, g.IntN(2)) + over
	switch {
	case inexact:
		return exact(call)
	case k == "decimal":
		return "CAST(" + call + " AS DECIMAL(28,4))" // DuckDB drops digits to unite a sum's 38 with a larger scale
	case k == "text":
		return "left(" + call + ", 60)"
	case elementKinds[k] != "":
		return fmt.Sprintf("(CASE WHEN length(%s) <= %d THEN %[1]s ELSE [(%[1]s)[1], (%[1]s)[3], (%[1]s)[-1]] END)", call, longestList)
	}
	return call
}

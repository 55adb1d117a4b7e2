package decorrelate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// views have repeated rows, NULLs, and values that the others lack.
var views = []string{
	"CREATE VIEW t0 AS FROM (VALUES (0, 1), (1, 1), (1, 1), (2, NULL), (NULL, 3), (3, 0), (NULL, NULL)) AS v(a, b)",
	"CREATE VIEW t1 AS FROM (VALUES (1, 2), (1, NULL), (2, 2), (4, 1), (NULL, 0)) AS v(a, b)",
	"CREATE VIEW t2 AS FROM (VALUES (0, 0), (2, 3), (3, 1), (3, 2)) AS v(a, b)",
}

// answer returns a query's rows as sorted text.
func answer(ctx context.Context, session *engine.Session, query string) (string, error) {
	statements, err := sql.Parse(query)
	if err != nil {
		return "", err
	}
	result, err := session.Execute(ctx, statements[0])
	if err != nil || result.Batches == nil {
		return "", err
	}
	var rows []string
	for batch, err := range result.Batches {
		if err != nil {
			return "", err
		}
		for row := range batch.Len {
			var cells []string
			for _, column := range batch.Columns {
				cells = append(cells, column.Value(row).String())
			}
			rows = append(rows, strings.Join(cells, ","))
		}
	}
	slices.Sort(rows)
	return strings.Join(rows, " "), nil
}

// check runs each query with and without the optimizer.
func check(t *testing.T, want map[string]string) {
	t.Helper()
	for _, plain := range []bool{true, false} {
		session := engine.NewSession(engine.Settings{Threads: 1, NoOptimizer: plain})
		for _, view := range views {
			if _, err := answer(t.Context(), session, view); err != nil {
				t.Fatal(err)
			}
		}
		for query, rows := range want {
			if got, err := answer(t.Context(), session, query); err != nil || got != rows {
				t.Errorf("NoOptimizer=%v: %s\n got %s (error: %v)\nwant %s", plain, query, got, err, rows)
			}
		}
	}
}

// The answers follow from evaluating each subquery row by row, and only where its value is needed.
func TestSubqueriesSeeOnlyTheRowsAskedFor(t *testing.T) {
	check(t, map[string]string{
		"SELECT (SELECT [a, b] FROM t0 WHERE t0.a >= t2.a ORDER BY b DESC LIMIT 1) FROM t2":             "[2, NULL] [2, NULL] [3, 0] [3, 0]",
		"SELECT (SELECT 5 FROM t1 WHERE t1.a = t2.a LIMIT 1) FROM t2":                                   "5 NULL NULL NULL",
		"SELECT (SELECT 6 // b FROM t2 WHERE t2.a = t1.a) FROM t1":                                      "2 NULL NULL NULL NULL",
		"SELECT (SELECT sum(6 // b) FROM t2 WHERE t2.a = t1.a) FROM t1":                                 "2 NULL NULL NULL NULL",
		"SELECT a FROM t1 WHERE EXISTS (FROM t2 WHERE t2.a = t1.a AND 6 // b > 0)":                      "2",
		"SELECT CASE WHEN b <> 0 THEN 6 // b IN (SELECT a FROM t1) END FROM t2":                         "NULL NULL NULL true",
		"SELECT CASE WHEN b <> 0 THEN (SELECT max(a // t2.b) FROM t1) END FROM t2":                      "1 2 4 NULL",
		"SELECT CASE WHEN a <> 3 THEN (SELECT b FROM t2 AS x WHERE x.a = t2.a) END FROM t2":             "0 3 NULL NULL",
		"SELECT coalesce(a, (SELECT b FROM t1)) FROM t2":                                                "0 2 3 3",
		"SELECT (WITH c AS (SELECT max(b) + t2.a AS m FROM t1) SELECT x.m + y.m FROM c x, c y) FROM t2": "10 10 4 8",
		"SELECT a, x FROM t2 LEFT JOIN unnest([a, b]) AS e(x) ON x > 2":                                 "0,NULL 2,3 3,3 3,3",
		"SELECT t2.a, t1.a FROM t2 LEFT JOIN t1 ON t1.a + t2.a IN (SELECT max(a) + 4 FROM t2)":          "0,NULL 2,NULL 3,4 3,4",
	})
}

const duckDBAnswers = `
import duckdb, json, sys
text = lambda v: "NULL" if v is None else str(v).lower()
db, answers = duckdb.connect(config={"threads": 1}), {}
for query in json.load(open(sys.argv[1])):
    try:
        rows = db.execute(query).fetchall()
    except (duckdb.NotImplementedException, duckdb.BinderException):
        continue
    if query.startswith("SELECT"):
        answers[query] = " ".join(sorted(",".join(map(text, row)) for row in rows))
print(json.dumps(answers))
`

func TestRandomSubqueriesAgreeWithDuckDB(t *testing.T) {
	const count = 300
	g := generator{Rand: rand.New(rand.NewPCG(1, 2))}
	queries := slices.Clone(views)
	for range count {
		queries = append(queries, g.query())
	}
	encoded, err := json.Marshal(queries)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "queries.json")
	if err := os.WriteFile(file, encoded, 0o600); err != nil {
		t.Fatal(err)
	}
	var want map[string]string
	if err := json.Unmarshal(oracle.Run(t, duckDBAnswers, file), &want); err != nil {
		t.Fatal(err)
	}
	if len(want) < count*3/4 {
		t.Fatalf("DuckDB answered only %d of %d queries", len(want), count)
	}
	check(t, want)
}

// generator writes queries whose subqueries read any of the tables in sight, each of which has columns a and b.
type generator struct {
	*rand.Rand
	aliases int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) column(tables ...string) string { return g.pick(tables...) + g.pick(".a", ".b") }

func (g *generator) comparison() string { return g.pick("=", "=", "=", "<", ">=", "<>") }

func (g *generator) direction() string {
	return g.pick("ASC", "DESC") + g.pick(" NULLS FIRST", " NULLS LAST")
}

func (g *generator) query() string {
	g.aliases = 0
	from, own := g.from(nil, 0)
	switch g.IntN(4) {
	case 0:
		return fmt.Sprintf("SELECT *, %s FROM %s", g.scalar(own, 2), from)
	case 1:
		return fmt.Sprintf("SELECT *, %s FROM %s", g.predicate(own, 2), from)
	}
	return fmt.Sprintf("SELECT * FROM %s WHERE %s", from, g.predicate(own, 2))
}

// from returns a FROM clause and the names of its tables.
func (g *generator) from(outer []string, depth int) (string, []string) {
	g.aliases++
	alias := fmt.Sprint("x", g.aliases)
	table := g.pick("t0", "t1", "t2")
	if len(outer) == 0 {
		return table + " " + alias, []string{alias}
	}
	block := func(items, rest string) string {
		body, own := g.body(outer, depth-1)
		return "SELECT " + strings.NewReplacer("$", own[0], "?", g.column(outer...)).Replace(items+" "+body+rest)
	}
	switch choice := g.IntN(12); {
	case depth < 0 || choice > 4:
	case choice == 0:
		table = "(" + block("$.a, count($.b) AS b", " GROUP BY $.a") + ")"
	case choice == 1:
		table = "(" + block("$.a, $.b", "") + g.pick(" UNION ALL ", " UNION ", " EXCEPT ", " INTERSECT ") + block("$.b, ?", "") + ")"
	case choice == 2:
		table = "(" + block(g.pick("", "DISTINCT ")+"$.a, $.b + ? AS b", "") + ")"
	default:
		left, leftNames := g.from(outer, depth-1)
		right := "(" + block("$.a, $.b", "") + ") " + alias
		on := g.column(leftNames...) + " = " + g.column(alias)
		return left + g.pick(" JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN ") + right + " ON " + on, append(leftNames, alias)
	}
	return table + " " + alias, []string{alias}
}

// body returns the FROM and WHERE clauses of a subquery, and the names of its tables.
func (g *generator) body(outer []string, depth int) (string, []string) {
	from, own := g.from(outer, depth)
	where := "true"
	for range g.IntN(3) {
		where += g.pick(" AND ", " AND ", " AND ", " AND NOT ") + g.column(own...) + " " + g.comparison() + " " + g.column(outer...)
	}
	if depth > 0 && g.IntN(2) == 0 {
		where += g.pick(" AND ", " AND ", " OR ") + g.predicate(slices.Concat(outer, own), depth)
	}
	return "FROM " + from + " WHERE " + where, own
}

func (g *generator) scalar(outer []string, depth int) string {
	body, own := g.body(outer, depth-1)
	if g.IntN(4) == 0 {
		value := g.column(own...)
		return fmt.Sprintf("(SELECT %s %s ORDER BY %s %s, %[1]s %[5]s LIMIT 1)", value, body, g.column(own...), g.direction(), g.direction())
	}
	item := g.pick("count(*)", "count($)", "min($)", "sum($)", "coalesce(max($), 7)", "count(DISTINCT $) + "+g.column(outer...))
	return "(SELECT " + strings.ReplaceAll(item, "$", g.column(own...)) + " " + body + g.pick("", "", "", " HAVING count(*) <> 1") + ")"
}

func (g *generator) predicate(outer []string, depth int) string {
	if g.IntN(3) == 0 {
		return g.column(outer...) + " " + g.comparison() + " " + g.scalar(outer, depth)
	}
	body, own := g.body(outer, depth-1)
	test := g.pick("EXISTS", "NOT EXISTS", "$ IN", "$ NOT IN", "$ < ANY", "$ >= ALL")
	if strings.HasSuffix(test, "EXISTS") {
		body += g.pick("", "", "", " LIMIT 2", " OFFSET 1")
	}
	return strings.ReplaceAll(test, "$", g.column(outer...)) + " (SELECT " + g.column(own...) + " " + body + ")"
}

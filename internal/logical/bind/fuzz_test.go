package bind_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/series"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/bind"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// fuzzSeeds use, over the tests' tables, the syntax that testdata has little of.
var fuzzSeeds = []string{
	"SELECT sum(a) FILTER (WHERE b > 0) OVER (w RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING EXCLUDE TIES) FROM t WINDOW w AS (PARTITION BY b ORDER BY a)",
	"SELECT lag(name, 2, 'x') IGNORE NULLS OVER (ORDER BY day DESC) FROM typed QUALIFY rank() OVER (ORDER BY price) < 3",
	"SELECT a, grouping(a, b), list(DISTINCT b ORDER BY b) FROM t GROUP BY GROUPING SETS (ROLLUP (a), CUBE (a, b), ()) ORDER BY ALL",
	"FROM t INTERSECT ALL FROM u EXCEPT ALL VALUES (1, 2) UNION BY NAME FROM v",
	"FROM t LEFT JOIN LATERAL (SELECT DISTINCT ON (c) c FROM u WHERE u.a = t.a ORDER BY c LIMIT 2 OFFSET 1) s ON true",
	"SELECT (a, b) < (1, 2), (a, b) NOT IN (FROM u), a > ALL (SELECT d FROM v WHERE d = b) FROM t",
	"WITH RECURSIVE r(n) AS (SELECT a FROM t UNION SELECT n + 1 FROM r, v WHERE n < d) FROM r x NATURAL FULL JOIN r y",
	"FROM t ASOF LEFT JOIN u USING (a) SEMI JOIN v ON d BETWEEN b AND c USING SAMPLE 10 ROWS REPEATABLE (1)",
	"SELECT unnest(l), s.Inner.x, l[1:2], [y + 1 FOR y IN l IF y > 1] FROM deep, unnest(l) WITH ORDINALITY e(item, place)",
	"PIVOT t ON a IN (1, 2 AS two) USING sum(b), count(*)",
	"FROM u UNPIVOT INCLUDE NULLS (value FOR name IN (a, c))",
	"SELECT * EXCLUDE (day) REPLACE (TRY_CAST(name AS DATE) AS name) RENAME (small AS s), count(*) FROM typed GROUP BY ALL",
	"SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY i) FROM generate_series(1, 9, 2) g(i) HAVING EXISTS (FROM t WHERE a = max(i))",
	"SUMMARIZE typed",
	"PIVOT (FROM t, 'absent.csv') ON a IN (1)",
}

// fuzzCatalog refuses, as a user's error, the queries that binding a PIVOT runs.
type fuzzCatalog struct{ catalog }

func (fuzzCatalog) Evaluate(unbound.Relation) ([][]types.Value, error) {
	return nil, &unbound.Error{Err: errors.New("these tests run no query")}
}

// recursions finds the nodes that give a recursive step its rows.
func recursions(node *logical.Node, found map[int]*logical.Node) map[int]*logical.Node {
	if op, ok := node.Op.(*logical.Recursive); ok {
		found[op.ID] = node
	}
	for _, input := range node.Inputs {
		recursions(input, found)
	}
	return found
}

// reachesFiles reports whether any part of a query reads or writes a path, which the fuzzer must not choose.
func reachesFiles(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return reachesFiles(v.Elem())
	case reflect.Slice:
		for _, element := range v.Seq2() {
			if reachesFiles(element) {
				return true
			}
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if reachesFiles(field) {
				return true
			}
		}
		return v.Type() == reflect.TypeFor[unbound.Write]() || v.Type() == reflect.TypeFor[unbound.TableCall]() &&
			!slices.Contains([]string{"range", "generate_series", "unnest"}, v.FieldByName("Function").String())
	}
	return false
}

func checkBinding(t *testing.T, query unbound.Relation) {
	tables := format.NewTables(&format.Env{}, map[string]format.Opener{"test": openTable, "series": series.Open})
	root, err := bind.Bind(&logical.Env{Context: t.Context(), Functions: builtin.Registry(), Tables: tables}, fuzzCatalog{newCatalog()}, query)
	if err == nil {
		checkPlan(t, root, recursions(root, map[int]*logical.Node{}))
	} else if _, ok := errors.AsType[*unbound.Error](err); !ok || strings.Contains(err.Error(), "internal error") {
		t.Errorf("%T: %v", err, err)
	}
}

// FuzzBind checks that any query gives a well-formed plan or a user's error. The fuzzer itself reports a hang.
func FuzzBind(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add(seed)
	}
	paths, _ := filepath.Glob("testdata/*")
	for _, path := range paths {
		cases, _ := os.ReadFile(path) // the fuzzer's own findings are in a directory here
		for line := range strings.Lines(string(cases)) {
			if _, err := sql.Parse(line); err == nil {
				f.Add(line)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		statements, _ := sql.Parse(text) // there are none after an error
		for _, statement := range statements {
			if query, ok := statement.(*sql.Query); ok && !reachesFiles(reflect.ValueOf(query)) {
				checkBinding(t, query.Relation)
			}
		}
	})
}

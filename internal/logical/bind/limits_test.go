package bind_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// chain writes step for 1 to n. In it, %[1]d is the step's number and %[2]d the one before.
func chain(n int, step string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, step+"%.0[3]s", i, i-1, "")
	}
	return text.String()
}

func TestLargeQueriesGiveSmallPlans(t *testing.T) {
	for name, test := range map[string]struct {
		query string
		nodes int
	}{
		"IN list":         {"SELECT * FROM t WHERE a IN (0" + chain(100_000, ", %[1]d") + ")", 2},
		"VALUES":          {"VALUES (0, 'x')" + chain(20_000, ", (%[1]d, 'x')"), 1},
		"unions":          {"FROM t" + strings.Repeat(" UNION ALL FROM t", 500), 502},
		"doubling joins":  {"WITH c0 AS (FROM v)" + chain(60, ", c%[1]d AS (SELECT x.d FROM c%[2]d x, c%[2]d y)") + " FROM c60", 320},
		"doubling unions": {"WITH c0 AS (FROM v)" + chain(60, ", c%[1]d AS (FROM c%[2]d UNION ALL FROM c%[2]d)") + " FROM c60", 320},
	} {
		root, err := newCatalog().bindSQL(t, test.query)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		nodes := 0
		root.Visit(func(*logical.Node) { nodes++ })
		if nodes > test.nodes {
			t.Errorf("%s: the plan has %d nodes, want at most %d", name, nodes, test.nodes)
		}
	}
}

func TestWhatDoublesAtEveryStepIsRefused(t *testing.T) {
	nested := func(before, core, after string) string {
		return strings.Repeat(before, 60) + core + strings.Repeat(after, 60)
	}
	for name, query := range map[string]string{
		"views":   "CREATE VIEW w0 AS FROM v;" + chain(60, "CREATE VIEW w%[1]d AS FROM w%[2]d UNION ALL FROM w%[2]d;") + "FROM w60",
		"aliases": "SELECT a AS x0" + chain(60, ", x%[2]d + x%[2]d AS x%[1]d") + " FROM t",
		"NULLIF":  "SELECT " + nested("nullif(", "a", ", 1)") + " FROM t",
		"structs": nested("SELECT {'x': a, 'y': a} AS a FROM (", "FROM t", ")"),
		"stars":   nested("SELECT *, * FROM (", "FROM t", ")"),
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := newCatalog().bindSQL(t, query); err == nil || !strings.Contains(err.Error(), "expands to more than") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestDepthOfDataFrames(t *testing.T) {
	for steps, want := range map[int]string{5_000: "<nil>", 20_000: "the query is nested more than 10000 levels deep"} {
		c := newCatalog()
		query := c["t"]
		for range steps {
			query = &unbound.Limit{Input: query}
		}
		if _, err := c.bind(t, query); fmt.Sprint(err) != want {
			t.Errorf("%d steps: got %v, want %s", steps, err, want)
		}
	}
}

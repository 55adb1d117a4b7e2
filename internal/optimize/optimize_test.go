package optimize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/explain"
)

// TestRules runs the files in testdata/rules. The command "plan" prints a query's optimized plan. The
// command "same" takes a query on each line, requires one plan of them all, and prints it.
func TestRules(t *testing.T) {
	tables := describedTables(map[string]int64{"t": 1_000_000, "u": 10_000, "v": 100})
	datadriven.Walk(t, "testdata/rules", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			queries := []string{d.Input}
			if d.Cmd == "same" {
				queries = strings.Split(d.Input, "\n")
			}
			first := explain.Shape(plan(t, newEnv(t), tables, queries[0]))
			for _, query := range queries[1:] {
				if got := explain.Shape(plan(t, newEnv(t), tables, query)); got != first {
					t.Errorf("%s: %s\nhas the plan\n%swhere the first query has\n%s", d.Pos, query, got, first)
				}
			}
			return first
		})
	})
}

func TestManyTablesJoinWithoutCrossProducts(t *testing.T) {
	for shape, condition := range map[string]func(i int) string{
		"chain":  func(i int) string { return fmt.Sprintf("t%d.a = t%d.b", i-1, i) },
		"star":   func(i int) string { return fmt.Sprintf("t0.a + %d = t%d.b", i, i) },
		"clique": func(i int) string { return fmt.Sprintf("t%d.id = t%d.id", i/2, i) },
	} {
		for _, n := range []int{11, 60, 100} {
			rows, from, conditions := map[string]int64{}, []string{}, []string{}
			for i := range n {
				name := fmt.Sprintf("t%d", i)
				rows[name], from = int64(100+i*7919%1000), append(from, name)
				if i > 0 {
					conditions = append(conditions, condition(i))
				}
			}
			query := "SELECT count(*) FROM " + strings.Join(from, ", ") + " WHERE " + strings.Join(conditions, " AND ")
			joins := 0
			plan(t, newEnv(t), describedTables(rows), query).Visit(func(node *logical.Node) {
				if op, ok := node.Op.(*logical.Join); ok && len(op.Conditions) == 1 {
					joins++
				}
			})
			if joins != n-1 {
				t.Errorf("a %s of %d tables has %d joins on one condition, want %d", shape, n, joins, n-1)
			}
		}
	}
}

// Writing each projection into the next would double the expression sixty times.
func TestChainedProjectionsDoNotExplode(t *testing.T) {
	query := "SELECT id AS x FROM t"
	for range 60 {
		query = "SELECT x + x AS x FROM (" + query + ")"
	}
	text := explain.Shape(plan(t, newEnv(t), describedTables(map[string]int64{"t": 10}), "SELECT x FROM ("+query+") WHERE x > 0"))
	if len(text) > 20_000 {
		t.Errorf("the plan takes %d bytes to print", len(text))
	}
}

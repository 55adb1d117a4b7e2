package optimize_test

import (
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tailrace-engine/tailrace/internal/logical/explain"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// TestDataFrameSteps covers the operators that SQL cannot spell. Each table is t after some steps.
func TestDataFrameSteps(t *testing.T) {
	tables := describedTables(map[string]int64{"t": 1000})
	k, err := sql.ParseExpr("k")
	if err != nil {
		t.Fatal(err)
	}
	tables["exploded"] = &unbound.Explode{Input: tables["t"], Columns: []unbound.Name{{Text: "tags"}}}
	tables["spread"] = &unbound.Repartition{Input: tables["t"], Count: 4}
	tables["sorted_spread_hashed"] = &unbound.Repartition{Keys: []unbound.Expr{k}, Input: &unbound.Repartition{
		Count: 4, Input: &unbound.Sort{Input: tables["t"], Keys: []unbound.SortKey{{Expr: k}}},
	}}
	datadriven.RunTest(t, "testdata/dataframe", func(t *testing.T, d *datadriven.TestData) string {
		return explain.Shape(plan(t, newEnv(t), tables, d.Input))
	})
}

package optimize_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/logical/explain"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/optimize"
	"github.com/tailrace-engine/tailrace/internal/oracle"
)

const tpchScale = "0.01"

func tpchTables(t testing.TB) catalog {
	c := catalog{}
	for _, name := range []string{"customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"} {
		source, err := formats.NewSource(t.Context(), newEnv(t).Tables.Env, "parquet", filepath.Join(oracle.TPCH(t, tpchScale), name+".parquet"))
		if err != nil {
			t.Fatal(err)
		}
		source.Name = name
		c[name] = &unbound.Source{Source: source}
	}
	return c
}

func tpchQuery(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join(oracle.TPCH(t, tpchScale), "queries", name+".sql"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTPCHPlans(t *testing.T) {
	tables := tpchTables(t)
	datadriven.RunTest(t, "testdata/tpch", func(t *testing.T, d *datadriven.TestData) string {
		env := newEnv(t)
		return explain.Plan(env, plan(t, env, tables, tpchQuery(t, d.Cmd)))
	})
}

func BenchmarkTPCH(b *testing.B) {
	tables := tpchTables(b)
	for i := range 22 {
		name := fmt.Sprintf("q%02d", i+1)
		b.Run(name, func(b *testing.B) {
			env := newEnv(b)
			root := bound(b, env, tables, parse(b, tpchQuery(b, name)))
			for b.Loop() {
				if _, err := optimize.Optimize(env, root); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

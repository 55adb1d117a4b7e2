package optimize_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/logical/estimate"
	"github.com/tailrace-engine/tailrace/internal/oracle"
)

const countRows = `
import duckdb, glob, os, sys
for path in glob.glob(sys.argv[1] + "/*.parquet"):
    duckdb.read_parquet(path).create_view(os.path.basename(path).split(".")[0])
for query in sys.argv[2:]:
    print(duckdb.sql(f"SELECT count(*) FROM ({query})").fetchall()[0][0])
`

// Join orders are only as good as the estimates, so these are held against DuckDB's counts.
func TestEstimatesAreNearTheTruth(t *testing.T) {
	const tolerance = 1.5
	queries := []string{
		"SELECT 1 FROM lineitem",
		"SELECT 1 FROM lineitem WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1994-07-01'",
		"SELECT 1 FROM lineitem WHERE l_discount BETWEEN 0.02 AND 0.03 AND l_quantity > 40",
		"SELECT 1 FROM lineitem WHERE l_shipmode IN ('AIR', 'RAIL') OR l_quantity = 7",
		"SELECT 1 FROM lineitem WHERE l_shipmode <> 'AIR'",
		"SELECT 1 FROM lineitem JOIN orders ON l_orderkey = o_orderkey",
		"SELECT 1 FROM lineitem JOIN orders ON l_orderkey = o_orderkey WHERE o_orderpriority = '2-HIGH'",
		"SELECT 1 FROM lineitem JOIN part ON l_partkey = p_partkey WHERE p_partkey < 200",
		"SELECT 1 FROM lineitem JOIN partsupp ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey",
		"SELECT 1 FROM customer JOIN supplier ON c_nationkey = s_nationkey",
		"SELECT 1 FROM lineitem JOIN (VALUES (5), (1500)) v(k) ON l_partkey = k",
		"SELECT 1 FROM orders WHERE o_custkey IN (SELECT c_custkey FROM customer WHERE c_mktsegment = 'BUILDING')",
		"SELECT 1 FROM part LEFT JOIN nation ON p_size = n_nationkey",
		"SELECT 1 FROM lineitem GROUP BY l_shipmode, l_linenumber",
		"SELECT 1 FROM (SELECT l_suppkey AS k FROM lineitem UNION ALL SELECT ps_suppkey FROM partsupp) GROUP BY k",
		"WITH s AS (SELECT l_suppkey AS k FROM lineitem GROUP BY 1) SELECT 1 FROM s a JOIN s b ON a.k = b.k",
		"SELECT 1 FROM supplier LIMIT 50 OFFSET 80",
	}
	counts := strings.Fields(string(oracle.Run(t, countRows, append([]string{oracle.TPCH(t, tpchScale)}, queries...)...)))
	tables := tpchTables(t)
	for i, query := range queries {
		want, err := strconv.ParseFloat(counts[i], 64)
		if err != nil {
			t.Fatal(err)
		}
		env := newEnv(t)
		if got := estimate.New(env).Of(plan(t, env, tables, query)).Rows; got > want*tolerance || got < want/tolerance {
			t.Errorf("%s: estimated %.0f rows, where there are %.0f", query, got, want)
		}
	}
}

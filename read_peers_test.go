package tailrace

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
)

// peerFiles writes datasets with PyArrow and DuckDB, and prints DuckDB's answers to the queries in its arguments.
const peerFiles = `
import datetime as dt, decimal, json, os, random, sys
import duckdb, pyarrow as pa, pyarrow.dataset as ds, pyarrow.feather as feather, pyarrow.parquet as pq
os.chdir(sys.argv[1])
def put(path, group=None, **columns):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    pq.write_table(pa.table(columns), path, row_group_size=group)

put('groups/one.parquet', 10, n=list(range(40)))
keyed = pa.table({'id': [1, 2, 3, 4], 'k': ['', None, 'x', 'a/b c%=é']})
ds.write_dataset(keyed, 'by_pyarrow', format='parquet', partitioning=['k'], partitioning_flavor='hive')
duckdb.sql("COPY keyed TO 'by_duckdb' (FORMAT parquet, PARTITION_BY k)")
duckdb.sql("COPY keyed TO 'as_csv' (FORMAT csv, PARTITION_BY k)")
ds.write_dataset(keyed, 'as_ipc', format='ipc', partitioning=['k'], partitioning_flavor='hive')
feather.write_feather(keyed, 'keyed.feather')

put('wide/1.parquet', i=pa.array([-1, None], pa.int8()), d=[decimal.Decimal('10.5'), None], t=[dt.date(2020, 1, 2), None],
    s=[{'a': 1}, None], l=pa.array([[{'x': 1}, None], None]), none=[None, None], f=[1, None], m=pa.array([[('k', 1)], []], pa.map_(pa.string(), pa.int8())))
put('wide/2.parquet', I=pa.array([4000000000], pa.uint32()), d=[decimal.Decimal('0.125')], t=[dt.datetime(2021, 1, 1, 3)],
    s=[{'b': 'x', 'a': 0.5}], l=[[{'y': True}]], none=['v'], f=[0.5], m=pa.array([[('j', 300)]], pa.map_(pa.string(), pa.int32())), late=[7])
for name, values in dict(text=[[1], [0.5], ['x']], zone=[[dt.datetime(2020, 1, 1)], [dt.datetime(2020, 1, 1, tzinfo=dt.timezone.utc)]],
                         nested=[[{'a': [1]}], [{'a': 1}]], rounded=[[2**53 + 1], [0.5]]).items():
    for i, value in enumerate(values):
        put(f'{name}/{i}.parquet', a=value)

random.seed(1)
row = 0
for file in range(90):
    rows, low = random.choice([0, 1, 5, 40]), random.randrange(100)
    columns = {'id': pa.array(range(row, row + rows), pa.int64())}
    for name in random.sample(['a', 'b'], random.randrange(3)):
        nulls = random.choice([0, 0.3, 1])
        values = [None if random.random() < nulls else low + random.randrange(9) for _ in range(rows)]
        columns[name] = pa.array(values, random.choice([pa.int8(), pa.int32(), pa.uint16(), pa.float64()]))
    put(f'random/p={file // 30}/day=2024-01-0{1 + file // 10}/{file:03}.parquet', random.choice([7, 100]), **columns)
    row += rows
duckdb.sql("CREATE VIEW t AS FROM read_parquet('random/**/*.parquet', union_by_name = true, hive_partitioning = true)")
print(json.dumps([[row[0] for row in duckdb.sql(query + ' ORDER BY id').fetchall()] for query in sys.argv[2:]]))
`

func filteredQueries() (queries []string) {
	tests := []string{"a IS NULL", "b IS NOT NULL", "a < 20", "a = 51", "b >= 77.5", "a <> b", "a IS DISTINCT FROM 51", "b IN (3, 40, 90)",
		"p = 1", "p % 2 = 0", "day > '2024-01-04'", "id BETWEEN 100 AND 130", "a IN (SELECT b FROM t WHERE p = 2)"}
	for i, test := range tests {
		other := tests[(i*5+3)%len(tests)]
		for _, filter := range []string{test, "NOT (" + test + ")", test + " AND " + other, test + " OR " + other} {
			queries = append(queries, "SELECT id FROM t WHERE "+filter)
		}
	}
	return queries
}

func TestFilesOfOtherEngines(t *testing.T) {
	directory, queries := t.TempDir(), filteredQueries()
	var answers [][]int
	check(t, json.Unmarshal(oracle.Run(t, peerFiles, append([]string{directory}, queries...)...), &answers))
	t.Chdir(directory)
	s := newSession(t, Options{Threads: 4})

	t.Run("filters agree with DuckDB, in row order", func(t *testing.T) {
		check(t, s.Register("t", Read("random")))
		for i, query := range queries {
			if strings.Contains(query, "(SELECT") {
				query += " ORDER BY id"
			}
			if got := collect[int](t, s.SQL(query)); fmt.Sprint(got) != fmt.Sprint(answers[i]) {
				t.Errorf("%s: got %v, want %v", query, got, answers[i])
			}
		}
	})
	t.Run("each row group counts once", func(t *testing.T) {
		for _, from := range []string{"'groups/one.parquet'", "read_parquet('groups', filename = true)"} {
			expectTable(t, s.SQL("SELECT count(*) AS n, sum(n) AS total FROM "+from), "n total; 40 780")
			expect(t, s.SQL("SELECT count(*) FROM "+from), 40)
			expectPlan(t, s.SQL("SELECT * FROM "+from), "splits: 4 of 4")
		}
		expect(t, s.SQL("SELECT count(*) FROM read_parquet(['groups', 'groups'], union_by_name = false)"), 80)
	})
	t.Run("an empty partition value is not NULL", func(t *testing.T) { testEmptyPartitions(t, s) })
	t.Run("types widen", func(t *testing.T) { testWidening(t, s) })
	t.Run("pruned files are not opened", func(t *testing.T) {
		check(t, os.WriteFile("random/p=2/day=2024-01-09/089.parquet", []byte("damaged"), 0o600))
		lazy := ReadWith(ReadOptions{SchemaFromFirstFile: true}, "random").In(s).Select("id", "p")
		expect(t, lazy.Filter(Col("p").Eq(1)).Select("id"), answers[8*4]...)
		expectError[map[string]any](t, lazy, "089.parquet: not a Parquet file")
		expectError[map[string]any](t, Read("random").In(s), "089.parquet: not a Parquet file")
	})
}

func expectPlan(t *testing.T, df DataFrame, want string) {
	t.Helper()
	if plan, err := df.Explain(t.Context()); !strings.Contains(plan, want) {
		t.Errorf("want a plan with %q, got %v\n%s", want, err, plan)
	}
}

func testEmptyPartitions(t *testing.T, s *Session) {
	_, err := ReadIPC("keyed.feather").In(s).Write(t.Context(), "by_us", WriteOptions{PartitionBy: []string{"k"}})
	check(t, err)
	for _, name := range []string{"by_pyarrow", "by_duckdb", "as_csv", "as_ipc", "by_us", "keyed.feather"} {
		for filter, want := range map[string][]int{
			"k = ''": {1}, "length(k) = 0": {1}, "k IS NULL": {2}, "k <> ''": {3, 4}, "k < 'a'": {1}, "k = 'a/b c%=é'": {4},
			"k IS DISTINCT FROM ''": {2, 3, 4}, "k IN ('', 'x')": {1, 3}, "k NOT IN ('', 'x')": {4},
		} {
			t.Run(name+" "+filter, func(t *testing.T) {
				expect(t, s.SQL(fmt.Sprintf("SELECT id FROM '%s' WHERE %s ORDER BY id", name, filter)), want...)
			})
		}
	}
	expectPlan(t, s.SQL("SELECT * FROM 'by_pyarrow' WHERE k = ''"), "splits: 1 of 4")
	expectPlan(t, s.SQL("SELECT * FROM 'by_pyarrow' WHERE k IS NOT NULL"), "splits: 3 of 4")
}

func testWidening(t *testing.T, s *Session) {
	expectTypes(t, Read("wide").In(s), "i BIGINT, d DECIMAL(5,3), t TIMESTAMP, s STRUCT(a DOUBLE, b VARCHAR), l STRUCT(x BIGINT, y BOOLEAN)[], "+
		"none VARCHAR, f DOUBLE, m MAP(VARCHAR, INTEGER), late BIGINT")
	expectTable(t, s.SQL(`SELECT i, d::VARCHAR AS d, t::VARCHAR AS t, s.a AS a, s.b AS b, s IS NULL AS no_s, len(l) AS n, l[1].x AS x, l[1].y AS y,
		none, f, m::VARCHAR AS m, late FROM 'wide'`), "i d t a b no_s n x y none f m late; "+
		"-1 10.500 2020-01-02 00:00:00 1 - false 2 1 - - 1 {k=1} -; - - - - - true - - - - - {} -; "+
		"4000000000 0.125 2021-01-01 03:00:00 0.5 x false 1 - true v 0.5 {j=300} 7")
	for from, want := range map[string]string{
		"'text'":    `column "a" is BIGINT in text/0.parquet but VARCHAR in text/2.parquet`,
		"'zone'":    `column "a" is TIMESTAMP in zone/0.parquet but TIMESTAMP`,
		"'nested'":  `column "a" is STRUCT(a BIGINT[]) in nested/0.parquet but STRUCT(a BIGINT) in nested/1.parquet`,
		"'rounded'": `rounded/0.parquet: column "a", which other files make DOUBLE: 9007199254740993 would be rounded`,
		"read_parquet('text/[01]*', union_by_name = false)": `BIGINT in text/0.parquet but DOUBLE in text/1.parquet: leave out union_by_name`,
	} {
		expectError[map[string]any](t, s.SQL("SELECT * FROM "+from), filepath.FromSlash(want))
	}
}

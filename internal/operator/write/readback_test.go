package write_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// sample means the same to DuckDB.
const sample = `SELECT i, (i % 100)::TINYINT AS tiny, i % 2 = 0 AS even, i / 7 AS ratio, (i - 9000)::DECIMAL(12, 2) AS price,
	DATE '1999-12-31' + i::INT AS day, TIMESTAMP '2024-02-29 01:02:03.456789' AS moment,
	CASE i % 8 WHEN 0 THEN NULL WHEN 1 THEN '' WHEN 2 THEN 'a,"b"' WHEN 3 THEN 'two` + "\r\n" + `lines' WHEN 4 THEN ' é😀\ ' WHEN 5 THEN '#1'
	ELSE 'a text too long for a view ' || i END AS text, CASE WHEN i % 3 > 0 THEN i END AS gaps
	FROM range(20000) t(i)`

func TestOtherEnginesReadWhatIsWritten(t *testing.T) {
	s := newSession(t, engine.Settings{Threads: 3})
	const columns = `SELECT i, tiny, even, ratio, price::DECIMAL(12, 2), day, moment, text, gaps FROM `
	names := []string{"x.parquet", "x.csv", "x.csv.gz", "x.csv.zst", "x.jsonl", "x.jsonl.gz", "x.jsonl.zst", "x.arrow"}
	for _, name := range names {
		s.do(fmt.Sprintf(`COPY (%s) TO '%s'`, sample, name))
		s.expect(columns+"'"+name+"'", s.do(columns+"("+sample+")"))
	}
	oracle.Run(t, `
import sys, duckdb, pyarrow as pa, pyarrow.csv, pyarrow.json, pyarrow.feather, pyarrow.parquet
query = duckdb.sql(sys.argv[1])
want, columns = query.to_arrow_table(), dict(zip(query.columns, map(str, query.types)))
for name in sys.argv[2:]:
    if ".csv" in name:
        nulls = pa.csv.ConvertOptions(column_types=want.schema, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False)
        tables = [pa.csv.read_csv(name, parse_options=pa.csv.ParseOptions(newlines_in_values=True), convert_options=nulls),
                  duckdb.read_csv(name, dtype=columns, allow_quoted_nulls=False).to_arrow_table()]
    elif ".json" in name:
        schema = pa.schema(f.with_type(pa.timestamp("s")) if f.name == "day" else f for f in want.schema)
        tables = [pa.json.read_json(name, parse_options=pa.json.ParseOptions(explicit_schema=schema)).cast(want.schema),
                  duckdb.read_json(name, columns=columns).to_arrow_table()]
    elif ".arrow" in name:
        tables = [pa.feather.read_table(name).cast(want.schema)]
    else:
        tables = [pa.parquet.read_table(name).cast(want.schema), duckdb.read_parquet(name).to_arrow_table()]
    for table in tables:
        assert table.equals(want), (name, table.slice(0, 8).to_pylist())
`, append([]string{sample}, names...)...)
}

func TestRowsOfNullsComeBackFromADirectoryOfCSV(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.do(`CREATE VIEW t(a, b, k) AS VALUES (NULL, NULL, 1), (1, 'x', 1), (NULL, NULL, 2)`)
	s.expect(`COPY t TO 'parted' (FORMAT csv, PARTITION_BY k); FROM 'parted'`, s.do(`FROM t`))
	s.expect(`COPY t(a, b) TO 'plain' (FORMAT csv); FROM 'plain'`, s.do(`SELECT a, b FROM t`))
	s.expect(`COPY t(a, b) TO 'one.csv'; FROM read_csv('one.csv', keep_blank_rows = true)`, s.do(`SELECT a, b FROM t`))
}

func TestARowOfSpacesIsNotBlank(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.expect("COPY (SELECT ' ' AS a, '\t' AS b) TO 'x.csv'; FROM 'x.csv'", " ,\t")
}

func TestATildeIsTheHomeDirectory(t *testing.T) {
	s, home := newSession(t, engine.Settings{}), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	s.expect(`COPY (SELECT 1 AS a, 2 AS k) TO '~/t' (PARTITION_BY k); FROM '~/t'`, "1,2")
	s.expect(`COPY (SELECT 3 AS a) TO '~/x.csv'; FROM '~/*.csv'`, "3")
	s.expectError(`FROM read_csv('~/x.csv', rejects = '~/x.csv')`, "among the files to be read")
	if got := s.contents(filepath.Join(home, "x.csv")); got != "a\n3\n" || s.tree() != "" {
		t.Errorf("wrote %q at home, and %s here", got, s.tree())
	}
}

func TestFilesMustAgreeOnHavingAHeader(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.do(`COPY (VALUES ('x', 1)) TO '1.csv' (HEADER false); COPY (VALUES ('y', NULL), ('z', 3)) TO '2.csv' (HEADER false)`)
	for _, from := range []string{`'*.csv'`, `read_csv('*.csv', union_by_name = false)`} {
		s.expectError("FROM "+from, "2.csv seems to have a header but 1.csv does not")
	}
	s.expect(`FROM read_csv('*.csv', header = false)`, "x,1 y,NULL z,3")
	s.expect(`COPY (SELECT 'w' AS a, 0 AS b) TO '0.csv'; FROM read_csv('*.csv', names = ['a', 'b'])`, "w,0 x,1 y,NULL z,3")
}

func TestATypeMayBeGivenForAColumnThatSomeFilesLack(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.do(`COPY (SELECT 1 AS a) TO '1.csv'; COPY (SELECT 2 AS a, '007' AS late) TO '2.csv'`)
	s.expect(`FROM read_csv('*.csv', types = {'late': 'INTEGER'})`, "1,NULL 2,7")
	s.expectError(`FROM read_csv('*.csv', types = {'never': 'INTEGER'})`, "never")
}

func TestPartitionValuesComeBackAndStayInside(t *testing.T) {
	values := []string{
		"", "x", "..", ".", "../../up", "/", `a\b`, "a=b", "a b ", "100%", "%41", "a+b", "*?[{", "NULL", "null", "é😀", "a\nb", `"':<>|#&`,
		strings.Repeat("y", 240), "__HIVE_DEFAULT_PARTITION__",
	}
	rows := []string{"(-1, NULL)"}
	for i, value := range values {
		rows = append(rows, fmt.Sprintf("(%d, %s)", i, types.StringValue(value).SQL()))
	}
	s := newSession(t, engine.Settings{})
	s.do(`CREATE VIEW t(i, k) AS VALUES ` + strings.Join(rows, ", "))
	for _, column := range []string{"k", "_k", "../k=/"} {
		s.do(fmt.Sprintf(`COPY (SELECT i, k AS "%s" FROM t) TO 'a/b/out' (PARTITION_BY "%[1]s", MODE overwrite)`, column))
		s.expect(fmt.Sprintf(`SELECT i, "%s", "%[1]s" IS NULL FROM 'a/b/out' ORDER BY i`, column), s.do(`SELECT i, k, k IS NULL FROM t`))
		if files, _ := filepath.Glob("a/b/out/*=*/*.parquet"); len(files) != len(rows) || strings.Count(s.tree(), ".parquet") != len(rows) {
			t.Errorf("the files are %s", s.tree())
		}
	}
	s.do(`COPY t TO 'plain' (PARTITION_BY k)`)
	want, _ := json.Marshal(values)
	oracle.Run(t, `
import json, sys, duckdb, pyarrow.dataset
want = [None] + json.loads(sys.argv[1])
got = [k for k, in duckdb.sql("SELECT k FROM read_parquet('plain/**/*.parquet', hive_partitioning = true) ORDER BY i").fetchall()]
assert got == want, got
got = pyarrow.dataset.dataset("plain", partitioning="hive").to_table().sort_by("i")["k"].to_pylist()
# PyArrow looks for Hive's NULL after it has unescaped a name, so no spelling of that text reaches it.
assert got == want[:-1] + [None], got
`, string(want))
}

func TestTheEmptyTextIsNotTheNullPartition(t *testing.T) {
	for _, noOptimizer := range []bool{false, true} {
		s := newSession(t, engine.Settings{NoOptimizer: noOptimizer})
		s.do(`COPY (FROM (VALUES (1, ''), (2, NULL), (3, 'x')) t(id, k)) TO 'out' (PARTITION_BY k)`)
		s.expect(`SELECT id FROM 'out' WHERE k = ''`, "1")
		s.expect(`SELECT id FROM 'out' WHERE k IS NULL`, "2")
	}
}

func TestPartitionsOfOtherTypes(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.do(`CREATE VIEW t AS SELECT i, i % 2 - 1 AS n, DATE '2024-02-28' + (i % 3)::INT AS day FROM range(12) t(i)`)
	s.expect(`COPY t TO 'out' (PARTITION_BY (day, n)); SELECT i, n + 1, day + 1 FROM 'out' ORDER BY i`, s.do(`SELECT i, n + 1, day + 1 FROM t`))
	s.expect(`SELECT i FROM 'out/day=2024-02-29/n=-1'`, "4 10")
}

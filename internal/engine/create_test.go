package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// runSteps runs each script, whose output must be, or for an error end in, what follows it.
func runSteps(t *testing.T, s *Session, steps [][2]string) {
	t.Helper()
	for _, step := range steps {
		if got := run(t, s, step[0]); got != step[1] && !strings.HasSuffix(got, ": "+step[1]) {
			t.Errorf("%s\ngot  %s\nwant %s", step[0], got, step[1])
		}
	}
}

func TestTables(t *testing.T) {
	s := NewSession(Settings{})
	runSteps(t, s, [][2]string{
		{"SHOW TABLES", ""},
		{"CREATE TABLE T(n) AS VALUES (3), (1); CREATE VIEW v AS FROM t; SHOW TABLES; FROM v", "T\nv\n3\n1"},
		{"CREATE TABLE t AS SELECT 1", `table "T" already exists: use CREATE OR REPLACE TABLE`},
		{"CREATE TABLE IF NOT EXISTS t AS FROM nowhere; FROM t", "3\n1"},
		{"CREATE OR REPLACE TABLE t AS SELECT n + 1 AS n FROM t; FROM v", "4\n2"},
		{"CREATE OR REPLACE TABLE t AS SELECT 1 // (n - 2) FROM t", "division by zero; nullif(divisor, 0) gives NULL instead"},
		{"FROM t", "4\n2"},
		{"CREATE OR REPLACE VIEW t AS SELECT 1", `table "t" already exists: drop it first, or choose another name`},
		{"CREATE TABLE u AS SELECT n, n FROM t", `the table would have two columns named "n"; give one an alias`},
		{"CREATE TABLE empty AS FROM t WHERE false; SELECT count(*) FROM empty", "0"},
		{"DROP VIEW t", `"t" is a table: use DROP TABLE`},
		{"DROP TABLE emty", `table "emty" does not exist; did you mean "empty"?`},
		{"DROP TABLE t; DROP TABLE IF EXISTS t; SHOW TABLES", "empty\nv"},
	})
	if used := s.Pool().Used(); used != 0 {
		t.Errorf("%d bytes are left", used)
	}
}

func TestTablesKeepEveryType(t *testing.T) {
	s := NewSession(Settings{})
	for _, value := range []string{
		"true", "NULL", "1.5::DECIMAL(38, 2)", "X'00ff'", "INTERVAL '1 month 2 seconds'", "TIMESTAMP_NS '2024-02-29 01:02:03.000000004'",
		"[['more than twelve bytes', NULL], []]", "{'a': [1], 'b': NULL::DATE}", "MAP {'k': 1}", "[1, 2]::FLOAT[2]",
	} {
		query := "VALUES (" + value + "), (NULL)"
		runSteps(t, s, [][2]string{{"CREATE OR REPLACE TABLE t AS " + query + "; FROM t", run(t, s, query)}})
	}
}

func TestTablesSpillAndKeepTheirOrder(t *testing.T) {
	const limit = 16 << 20
	s := NewSession(Settings{MemoryLimit: limit, SpillDir: t.TempDir(), Threads: 3})
	runSteps(t, s, [][2]string{
		{"CREATE TABLE t AS SELECT n, 'more than twelve bytes ' || n AS s, [n, NULL] AS l FROM range(300000) r(n)", ""},
		{"SELECT count(*) FROM t WHERE s = 'more than twelve bytes ' || l[1]", "300000"},
		{"SELECT s FROM t WHERE n % 140000 = 1", "more than twelve bytes 1\nmore than twelve bytes 140001\nmore than twelve bytes 280001"},
		{"FROM t LIMIT 2 OFFSET 299998", "299998\n299999"},
	})
	if used := s.Pool().Used(); used == 0 || used > limit/4 {
		t.Errorf("the table holds %d bytes of %d", used, limit)
	}
	if got := run(t, s, "SET memory_limit = '2MiB'"); !strings.Contains(got, "over half of that limit") {
		t.Errorf("a limit too small for the table gave %q", got)
	}
	s.Close()
	if used := s.Pool().Used(); used != 0 {
		t.Errorf("%d bytes are left", used)
	}
}

func TestATableOutlivesItsDropWhileItIsRead(t *testing.T) {
	s := NewSession(Settings{})
	run(t, s, "CREATE TABLE t AS FROM range(100000)")
	result, err := s.Query(t.Context(), &unbound.Table{Name: unbound.Name{Text: "t"}})
	if err != nil {
		t.Fatal(err)
	}
	next := int64(0)
	for batch, err := range result.Batches {
		if err != nil {
			t.Fatal(err)
		}
		run(t, s, "DROP TABLE IF EXISTS t; CREATE OR REPLACE TABLE other AS SELECT -range FROM range(10000)")
		if got := batch.Columns[0].Value(0).Int(); got != next {
			t.Fatalf("row %d is %d", next, got)
		}
		next += int64(batch.Len)
	}
	if run(t, s, "DROP TABLE other"); next != 100000 || s.Pool().Used() != 0 {
		t.Errorf("read %d rows, and %d bytes are left", next, s.Pool().Used())
	}
	var failure error
	for _, failure = range result.Batches {
		break
	}
	if failure == nil {
		t.Error("the dropped table could be read again")
	}
}

func TestReadersSeeOneTableOrItsReplacement(t *testing.T) {
	s := NewSession(Settings{})
	create := func(n int) { run(t, s, fmt.Sprintf("CREATE OR REPLACE TABLE t AS SELECT %d AS n FROM range(3000)", n)) }
	create(0)
	var writer sync.WaitGroup
	writer.Go(func() {
		for n := range 100 {
			create(n)
		}
	})
	for range 100 {
		runSteps(t, s, [][2]string{{"SELECT count(*) + max(n) - min(n) FROM t", "3000"}})
	}
	writer.Wait()
}

func TestSet(t *testing.T) {
	initial := Settings{Threads: 2, MemoryLimit: 1 << 30, SpillDir: t.TempDir()}
	s, dir := NewSession(initial), filepath.Join(t.TempDir(), "new")
	runSteps(t, s, [][2]string{
		{"SET threads = 1 + 2; SET memory_limit TO '64MiB'; SET spill_dir = '" + dir + "'; SET TimeZone = 'utc'", ""},
		{"SET thread = 1", `unknown setting "thread"; did you mean "threads"?`},
		{"SET threads = 0", "threads cannot be 0: give a whole number from 1 to 1024"},
		{"SET memory_limit = lots", "give a size such as '256MiB' or '4GB'"},
		{"SET spill_dir = NULL", "spill_dir takes one value, which is not NULL"},
		{"SET TIME ZONE 'Europe/Oslo'", "a session's time zone is always UTC; convert values with AT TIME ZONE"},
	})
	_, err := os.Stat(dir)
	if got := s.catalog.Load().settings; got.Threads != 3 || got.SpillDir != dir || s.Pool().Limit() != 64<<20 || err != nil {
		t.Errorf("after SET: %+v, a pool of %d, %v", got, s.Pool().Limit(), err)
	}
	run(t, s, "RESET threads; RESET temp_directory; SET memory_limit = DEFAULT")
	if got := s.catalog.Load().settings; got.Threads != 2 || got.SpillDir != initial.SpillDir || s.Pool().Limit() != 1<<30 {
		t.Errorf("after RESET: %+v, a pool of %d", got, s.Pool().Limit())
	}
}

func TestPivotLimits(t *testing.T) {
	nested := strings.Repeat("PIVOT (", 30) + "SELECT 1 AS k, 1 AS x" + strings.Repeat(") ON k USING min(k) GROUP BY k", 30)
	for query, want := range map[string]string{
		"PIVOT range(10001) ON range":                               "more than 10000 columns",
		"PIVOT (SELECT range AS a, a AS b FROM range(101)) ON a, b": "more than 10000 columns",
		nested: "more than 1000 queries",
	} {
		if got := run(t, NewSession(Settings{}), query); !strings.Contains(got, want) {
			t.Errorf("%.60s: got %.200s, want %s", query, got, want)
		}
	}
}

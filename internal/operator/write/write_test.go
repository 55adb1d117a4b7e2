package write_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/oracle"
)

func TestCSVOptions(t *testing.T) {
	s := newSession(t, engine.Settings{})
	const row = `SELECT -1.5 AS "-n", NULL::INT AS none, '' AS empty, 'NA' AS na, 'a;"b"' AS text, ' =1+1' AS formula`
	for _, c := range []struct{ target, want string }{
		{`'a.csv'`, "-n,none,empty,na,text,formula\n" + `-1.5,,"",NA,"a;""b""", =1+1` + "\n"},
		{`'b.csv' (HEADER false, SEP ';', NULL 'NA')`, `-1.5;NA;"";"NA";"a;""b"""; =1+1` + "\n"},
		{`'c.csv' (HEADER false, DELIMITER '.')`, `"-1.5".."".NA."a;""b""". =1+1` + "\n"},
		{`'d.tsv' WITH (HEADER = false)`, "-1.5\t\t\"\"\tNA\t\"a;\"\"b\"\"\"\t =1+1\n"},
		{`'e.csv' (ESCAPE_FORMULAS)`, `"'-n","none","empty","na","text","formula"` + "\n" + `-1.5,,"","NA","a;""b""","' =1+1"` + "\n"},
		{`'f.csv' (HEADER false, NULL '-1.5')`, `"-1.5",-1.5,"",NA,"a;""b""", =1+1` + "\n"},
	} {
		path := strings.Split(c.target, "'")[1]
		s.expect("COPY ("+row+") TO "+c.target, fmt.Sprintf("%s,1,%d", path, len(c.want)))
		if got := s.contents(path); got != c.want {
			t.Errorf("%s: got %q, want %q", c.target, got, c.want)
		}
	}
}

func TestMistakesWriteNothing(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.do(`CREATE VIEW t AS SELECT 1 AS a, [2] AS l, repeat('é', 200) AS long`)
	for statement, want := range map[string]string{
		`COPY t TO ''`:                                          "no path was given",
		`COPY t TO 'x.csv' (heder)`:                             `did you mean "header"?`,
		`COPY t TO 'x' (header)`:                                `unknown option of the parquet writer "header"`,
		`COPY t TO 'x' (FORMAT xlsx)`:                           "option format takes one of",
		`COPY t TO 'x' (MODE replace)`:                          "'error', 'append', 'overwrite', 'overwrite_partitions'",
		`COPY t TO 'x' (FILE_SIZE 'big')`:                       "a positive size such as '128MiB'",
		`COPY t TO 'x' (FILE_SIZE 0)`:                           "a positive size",
		`COPY t TO 'x.csv' (MODE append)`:                       "this path names one file",
		`COPY t TO 'x.csv' (PARTITION_BY a)`:                    "this path names one file",
		`COPY t TO 'x.csv' (COMPRESSION gzip)`:                  "the file's name says none",
		`COPY t TO 'x.csv' (SEP '"')`:                           "one ASCII character other than a quote",
		`COPY t TO 'x.csv' (NULL ',')`:                          "cannot hold the separator",
		`COPY t TO 'x' (PARTITION_BY (b))`:                      `unknown column "b"`,
		`COPY t TO 'x' (PARTITION_BY (a, A))`:                   `names column "a" twice`,
		`COPY t TO 'x' (PARTITION_BY l)`:                        "cannot name a partition",
		`COPY t (a) TO 'x' (PARTITION_BY a)`:                    "no column is left",
		`COPY t TO 'x/y' (PARTITION_BY long)`:                   "405 bytes, and the limit is 255",
		`COPY (SELECT a, a FROM t) TO 'x'`:                      `two columns to be written are named "a"`,
		`COPY t TO 'http://127.0.0.1:1/x.csv'`:                  "only local disks and S3",
		`COPY (` + failsLate + `) TO 'x/y/z.csv'`:               "division by zero",
		`COPY (` + failsLate + `) TO 'x/y' (FILE_SIZE '16KiB')`: "division by zero",
	} {
		s.expectError(statement, want)
	}
	if plan := s.do(`EXPLAIN COPY t TO 'x' (PARTITION_BY a)`); !strings.Contains(plan, "Write x as parquet, mode error; partitioned by a") {
		t.Errorf("the plan is %s", plan)
	}
	if left := s.tree(); left != "" {
		t.Errorf("left %s", left)
	}
}

const failsLate = `SELECT 1 // (50000 - i) AS q FROM range(60000) t(i)`

func TestModes(t *testing.T) {
	for _, format := range []string{"parquet", "csv", "json"} {
		s := newSession(t, engine.Settings{})
		write := func(rows, mode string) string {
			return fmt.Sprintf(`COPY (FROM (VALUES %s) t(v, k)) TO 'out' (FORMAT %s, PARTITION_BY k%s)`, rows, format, mode)
		}
		s.do(write(`(2, 'b'), (9, 'a'), (1, 'b')`, ""))
		s.expectError(write(`(3, 'a')`, ""), "set mode to append, overwrite or overwrite_partitions")
		s.expect(write(`(3, 'a'), (4, 'c')`, ", MODE append")+`; FROM 'out'`, "9,a 3,a 2,b 1,b 4,c")
		s.expect(write(`(5, 'a'), (6, 'd')`, ", MODE overwrite_partitions")+`; FROM 'out'`, "5,a 2,b 1,b 4,c 6,d")
		s.expect(`COPY (SELECT v + 1 AS v, k FROM 'out' WHERE k < 'c') TO 'out' (MODE overwrite); FROM 'out'`, "6,a 3,b 2,b")
		if got, want := s.tree(), "out out/.tailrace out/.tailrace/00000004 out/part-00000004-00000.parquet"; got != want {
			t.Errorf("%s: left %s, want %s", format, got, want)
		}
	}
}

func TestOneFile(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.do(`COPY (FROM range(100000) t(i)) TO 'x.parquet'`)
	s.expectError(`COPY (SELECT 1) TO 'x.parquet'`, "x.parquet: the file exists: set mode to overwrite")
	s.expectError(`COPY (`+failsLate+`) TO 'x.parquet' (MODE overwrite)`, "division by zero")
	s.expect(`COPY (SELECT 2 * i AS i FROM 'x.parquet') TO 'x.parquet' (MODE overwrite); SELECT sum(i) FROM 'x.parquet'`, "9999900000")
	s.expectError(`COPY (SELECT 1) TO 'x.parquet/y'`, "not a directory")
	s.expect(`COPY (SELECT 1) TO 'd.csv/' (FORMAT csv, HEADER false)`, filepath.FromSlash("d.csv/part-00000001-00000.csv,1,2"))
	s.expectError(`COPY (SELECT 1) TO 'd.csv' (MODE overwrite)`, "it is a directory")
}

func TestAnEmptyResultKeepsItsSchema(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.do(`CREATE VIEW t AS SELECT 1 AS v, 'a' AS k; CREATE VIEW nothing AS FROM t WHERE false`)
	s.expect(`COPY nothing TO 'x.csv'`, "x.csv,0,4")
	s.expect(`COPY nothing TO 'out' (PARTITION_BY k); SELECT count(v), max(k) FROM 'out'`, "0,NULL")
	s.do(`COPY t TO 'out' (PARTITION_BY k, MODE append)`)
	s.expect(`COPY nothing TO 'out' (PARTITION_BY k, MODE append)`, "")
	s.expect(`COPY nothing TO 'out' (PARTITION_BY k, MODE overwrite_partitions); FROM 'out'`, "1,a")
	if left := s.tree(); strings.Contains(left, "empty") {
		t.Errorf("the file with no rows outlasts the coming of data: %s", left)
	}
	s.expect(`COPY nothing TO 'out' (PARTITION_BY k, MODE overwrite); SELECT count(v), max(k) FROM 'out'`, "0,NULL")
}

func TestRowsKeepTheirOrder(t *testing.T) {
	const rows = 150_000
	for _, settings := range []engine.Settings{
		{Threads: 1}, {Threads: 7, BatchRows: 100, NoOptimizer: true}, {Threads: 4, MemoryLimit: 4 << 20, ForceSpill: true},
	} {
		s := newSession(t, settings)
		s.do(fmt.Sprintf(`CREATE VIEW t AS SELECT i, i %% 3 AS k, 'a text too long for a view ' || i AS s FROM range(%d) t(i)`, rows))
		s.do(`COPY t TO 'flat' (FORMAT csv, FILE_SIZE '400KiB'); COPY 'flat' TO 'split' (PARTITION_BY k, FILE_SIZE '200KiB')`)
		s.expect(`FROM 'flat'`, s.do(`FROM t`))
		s.expect(`SELECT i, k, s FROM 'split'`, s.do(`FROM t ORDER BY k, i`))
		s.expect(`COPY (FROM t ORDER BY i DESC) TO 'sorted' (PARTITION_BY k); SELECT i FROM 'sorted'`, s.do(`SELECT i FROM t ORDER BY k, i DESC`))
	}
}

func TestFilesComeNearTheirSize(t *testing.T) {
	const size = 256 << 10
	s := newSession(t, engine.Settings{Threads: 4})
	for _, format := range []string{"parquet", "json", "csv, COMPRESSION zstd"} {
		files := strings.Fields(s.do(fmt.Sprintf(
			`COPY (SELECT i * i %% 1000003 AS n, i %% 7 AS m FROM range(400000) t(i)) TO 'out' (MODE overwrite, FILE_SIZE %d, FORMAT %s)`, size, format)))
		if len(files) < 3 {
			t.Fatalf("%s: only %v", format, files)
		}
		for _, file := range files[:len(files)-1] {
			fields := strings.Split(file, ",")
			if bytes, _ := strconv.Atoi(fields[2]); bytes != len(s.contents(fields[0])) || bytes < size*3/4 || bytes > size*5/4 {
				t.Errorf("%s: %s", format, file)
			}
		}
	}
}

func TestTinySplitsFillRowGroups(t *testing.T) {
	s := newSession(t, engine.Settings{Threads: 4})
	s.do(`COPY (FROM ` + "(FROM range(100) t(i)" + strings.Repeat(" UNION ALL FROM range(100)", 249) + `)) TO 'x.parquet' (ROW_GROUP_SIZE 10000)`)
	got := oracle.Run(t, `import pyarrow.parquet as pq
m = pq.read_metadata("x.parquet")
print([m.row_group(i).num_rows for i in range(m.num_row_groups)], end="")`)
	if want := "[10000, 10000, 5000]"; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestThousandsOfPartitionsInLittleMemory(t *testing.T) {
	const limit = 16 << 20
	s := newSession(t, engine.Settings{Threads: 4, MemoryLimit: limit})
	files := s.do(`COPY (SELECT i, i % 5000 AS k, repeat('x', 100) AS s FROM range(300000) t(i)) TO 'out' (PARTITION_BY k)`)
	if n := strings.Count(files, ",60,"); n != 5000 {
		t.Errorf("%d files have all 60 rows of a partition, want 5000", n)
	}
	if peak := s.Pool().Peak(); peak > limit {
		t.Errorf("took %d bytes", peak)
	}
	s.expect(`SELECT count(*), count(DISTINCT k), sum(i) FROM 'out' WHERE i % 5000 = k`, "300000,5000,44999850000")
}

func TestCancellationLeavesNothing(t *testing.T) {
	s := newSession(t, engine.Settings{})
	for target, sign := range map[string]string{`'a/b.csv'`: "a/.tailrace-*", `'a/b' (FILE_SIZE '64KiB')`: "a/b/.tailrace/*.3"} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			for found := []string(nil); found == nil && ctx.Err() == nil; {
				found, _ = filepath.Glob(sign)
			}
		}()
		if _, err := s.run(ctx, `COPY (FROM range(1000000000)) TO `+target); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", target, err)
		}
		if cancel(); s.tree() != "" {
			t.Errorf("%s: left %s", target, s.tree())
		}
	}
}

func TestOverwritingKeepsAFilesPermissions(t *testing.T) {
	s := newSession(t, engine.Settings{})
	if err := os.WriteFile("x.csv", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	before, _ := os.Stat("x.csv")
	s.do(`COPY (SELECT 1) TO 'x.csv' (MODE overwrite)`)
	if after, _ := os.Stat("x.csv"); after.Mode() != before.Mode() {
		t.Errorf("%v became %v", before.Mode(), after.Mode())
	}
}

func TestGiantRowsAreEncodedWithFewCopies(t *testing.T) {
	const rowBytes = 5_000_000
	for _, codec := range []string{"snappy", "none"} {
		s := newSession(t, engine.Settings{Threads: 2, MemoryLimit: 10 * rowBytes})
		rows := fmt.Sprintf("SELECT i, CASE WHEN i <> 2 THEN repeat(md5(i::VARCHAR), %d) END AS s FROM range(6) t(i)", rowBytes/32)
		s.do(fmt.Sprintf("COPY (%s) TO 'out.parquet' (COMPRESSION %s)", rows, codec))
		if peak := s.Pool().Peak(); peak > 10*rowBytes {
			t.Errorf("%s took %d bytes", codec, peak)
		}
		s.expect("SELECT i, md5(s) FROM 'out.parquet'", s.do("SELECT i, md5(s) FROM ("+rows+")"))
	}
}

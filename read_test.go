package tailrace

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// inFiles moves to a new directory that holds files, which are given as a path and then its content.
func inFiles(t *testing.T, files ...string) *Session {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		check(t, os.MkdirAll(filepath.Dir(files[i]), 0o700))
		check(t, os.WriteFile(files[i], []byte(files[i+1]), 0o600))
	}
	return newSession(t, Options{Threads: 3})
}

func expectTypes(t *testing.T, df DataFrame, want string) {
	t.Helper()
	schema, err := df.Schema(t.Context())
	check(t, err)
	var got []string
	for _, field := range schema {
		got = append(got, field.Name+" "+field.Type.String())
	}
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheExtensionPicksTheFormat(t *testing.T) {
	const csv, jsonl = "a,b\n1,x\n", `{"a":1,"b":"x"}` + "\n"
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte(csv))
	check(t, errors.Join(err, w.Close()))
	encoder, err := zstd.NewWriter(nil)
	check(t, err)
	s := inFiles(t, "t.csv", csv, "t.TSV", "a\tb\n1\tx\n", "t.csv.gz", zipped.String(), "t.json", "["+jsonl+"]", "t.jsonl", jsonl,
		"t.ndjson.zst", string(encoder.EncodeAll([]byte(jsonl), nil)), "t.txt", "one\ntwo\n", "csv.data", csv, "json.data", jsonl,
		"d/1.csv", csv, "d/README.txt", "notes", "d/_SUCCESS", "", "d/.1.csv.crc", "x", "d/logo.png", "x", "mixed/1.csv", csv, "mixed/2.json", jsonl)
	for _, from := range []string{"'t.csv'", "'t.TSV'", "'t.csv.gz'", "'t.json'", "'t.jsonl'", "'t.ndjson.zst'", "'d'", "'d/'", "'./d/../d'",
		"read_csv('csv.data')", "read_csv_auto(['csv.data'])", "read_json('json.data')", "read_json_auto('json.data')", "read_ndjson('json.data')",
		"read_csv('mixed')", "read_json('mixed')", "'mixed/*.csv'"} {
		expectTable(t, s.SQL("SELECT * FROM "+from), "a b; 1 x")
	}
	for _, df := range []DataFrame{Read("t.csv"), ReadCSV("csv.data"), ReadJSON("json.data")} {
		expectTable(t, df.In(s), "a b; 1 x")
	}
	expect(t, Read("t.txt").In(s), "one", "two")
	expect(t, ReadText("csv.data").In(s), "a,b", "1,x")
	expect(t, ReadFiles("t.txt", "t.csv").In(s).Select("content"), []byte(csv), []byte("one\ntwo\n"))
	expect(t, s.SQL("SELECT content FROM read_whole_text('t.txt')"), "one\ntwo\n")
	expect(t, ListFiles("d").In(s).Select("size"), 8, 5, 1)
	for from, want := range map[string]string{
		"'mixed'":                                   "1.csv is csv but " + filepath.FromSlash("mixed/2.json") + " is json",
		"'csv.data'":                                "name the format with read_parquet, read_csv",
		"read_csv('t.csv', heder = true)":           `did you mean "header"?`,
		"read_csv('t.csv', header = 'perhaps')":     "option header takes a value of type BOOLEAN, not 'perhaps'",
		"read_csv('t.csv', header = NULL)":          "cannot be NULL",
		"read_csv('t.csv', sep = ',', delim = ',')": "option delim is given twice",
		"read_csv('t.csv', on_error = 'null')":      "takes one of 'raise', 'skip'",
		"read_csv('t.csv', types = {'a': 'INTT'})":  "'INTT' is not a type",
		"read_csv('t.csv', types = {'a': 1})":       "takes names of types",
		"read_csv('t.csv', filename = 1)":           "takes true, false or the name of a column",
		"read_csv('t.csv', filename = 'A')":         `have a column "A" already`,
	} {
		expectError[map[string]any](t, s.SQL("SELECT * FROM "+from), want)
	}
}

func TestReadOptions(t *testing.T) {
	s := inFiles(t, "k=1/x.csv", "title\n1;2,5;?;01/02/2020;caf\xe9\n")
	df := ReadWith(ReadOptions{
		PathColumn: "source", PartitionTypes: map[string]DataType{"k": Type("TINYINT")},
		Types: map[string]DataType{"a": TypeOf[int16]()}, Encoding: "windows-1252",
		CSV: CSVOptions{
			Separator: ";", Header: new(false), Names: []string{"a", "b", "c", "d", "e"}, SkipLines: 1,
			Nulls: []string{"?"}, DecimalSeparator: ",", DateFormat: "%d/%m/%Y",
		},
		FormatOptions: map[string]any{"sample_size": -1},
	}, "k=1/x.csv").In(s)
	expectTypes(t, df, "a SMALLINT, b DOUBLE, c VARCHAR, d DATE, e VARCHAR, k TINYINT, source VARCHAR")
	expectTable(t, df, "a b c d e k source; 1 2.5 - 2020-02-01 00:00:00 +0000 UTC café 1 k=1/x.csv")
	expectError[int](t, ReadWith(ReadOptions{Format: "xlsx"}, "x"), `unknown format "xlsx"`)
	expectError[int](t, ReadWith(ReadOptions{Types: map[string]DataType{"a": Type("INTT")}}, "k=1"), "INTT")
}

func TestTextFilesUnite(t *testing.T) {
	s := inFiles(t,
		"c/1.csv", "id,price,code,note\n1,2,1.50,\n", "c/2.csv", "", "c/3.csv", "id,price\n", "c/4.csv", "code,ID,price,extra\nx,2,2.5,true\n",
		"j/1.jsonl", `{"s":{"a":1},"l":[],"n":null}`, "j/2.jsonl", "", "j/3.jsonl", `{"s":{"b":"x","a":1.5},"l":[{"k":1}]}`, "empty.csv", "")
	expectTypes(t, Read("c").In(s), "id BIGINT, price DOUBLE, code VARCHAR, note VARCHAR, extra BOOLEAN")
	expectTable(t, Read("c").In(s), "id price code note extra; 1 2 1.50 - -; 2 2.5 x - true")
	expectTypes(t, Read("j").In(s), "s STRUCT(a DOUBLE, b VARCHAR), l STRUCT(k BIGINT)[], n VARCHAR")
	expectTable(t, s.SQL("SELECT s.a AS a, s.b AS b, l[1].k AS k FROM 'j'"), "a b k; 1 - -; 1.5 x 1")
	expect(t, s.SQL("SELECT id FROM read_csv(['c/2.csv', 'c/4.csv', 'c/4.csv'], union_by_name = false)"), 2, 2)
	expectError[int](t, s.SQL("SELECT id FROM read_csv('c', types = {'extras': 'VARCHAR'})"), `option types names "extras"`)
	expect(t, s.SQL("SELECT count(*) FROM 'empty.csv'"), 0)
	expect(t, s.SQL("SELECT count(*) FROM 'c' WHERE extra IS NULL"), 1)
}

func TestWhichDirectoriesArePartitions(t *testing.T) {
	s := inFiles(t, "run=7/y=1/m=2/f.csv", "v\n0\n", "run=7/y=3/f.csv", "v\n0\n")
	absolute, err := filepath.Abs("run=7")
	check(t, err)
	for from, want := range map[string]string{
		"'run=7'":             "v y m; 0 1 2; 0 3 -",
		"'./run=7/'":          "v y m; 0 1 2; 0 3 -",
		"'" + absolute + "'":  "v y m; 0 1 2; 0 3 -",
		"'run=7/**/*.csv'":    "v y m; 0 1 2; 0 3 -",
		"'.'":                 "v run y m; 0 7 1 2; 0 7 3 -",
		"'run=*/y=3/f.csv'":   "v run y; 0 7 3",
		"'run=7/y=1/*/*.csv'": "v m; 0 2",
		"'run=7/y=3/f.csv'":   "v; 0",
		"read_csv('run=7/y=3/f.csv', hive_partitioning = true)": "v run y; 0 7 3",
		"read_csv('run=7', hive_partitioning = false)":          "v; 0; 0",
	} {
		t.Run(from, func(t *testing.T) { expectTable(t, s.SQL("SELECT * FROM "+from), want) })
	}
}

func TestPartitionValues(t *testing.T) {
	for _, c := range []struct{ directories, typ, values string }{
		{"-1 10 __HIVE_DEFAULT_PARTITION__", "BIGINT", "-1; 10; -"},
		{"007 1", "VARCHAR", "007; 1"},
		{"+1 1.0", "VARCHAR", "+1; 1.0"},
		{"1 99999999999999999999", "VARCHAR", "1; 99999999999999999999"},
		{"2024-02-29 2024-12-01", "DATE", "2024-02-29; 2024-12-01"},
		{"2023-02-29", "VARCHAR", "2023-02-29"},
		{"infinity", "VARCHAR", "infinity"},
		{"True false", "BOOLEAN", "true; false"},
		{"f t", "VARCHAR", "f; t"},
		{"%5F_HIVE_DEFAULT_PARTITION__ %C3%A9 %FF 100% a%2Fb%3D a+b a=b", "VARCHAR", "__HIVE_DEFAULT_PARTITION__; é; %FF; 100%; a/b=; a+b; a=b"},
		{"__HIVE_DEFAULT_PARTITION__", "VARCHAR", "-"},
	} {
		t.Run(c.directories, func(t *testing.T) {
			var files []string
			for value := range strings.FieldsSeq(c.directories) {
				files = append(files, "k="+value+"/f.csv", "v\n0\n")
			}
			s := inFiles(t, files...)
			expectTypes(t, s.SQL("SELECT k FROM '.'"), "k "+c.typ)
			expectTable(t, s.SQL("SELECT k::VARCHAR AS k FROM '.'"), "k; "+c.values)
		})
	}
}

func TestAKeyThatFilesStoreToo(t *testing.T) {
	s := inFiles(t, "d/k=1/f.csv", "k,v\n1.25,a\n", "d/k=2/f.csv", "v\nb\n", "e/k=low/f.csv", "k\n1\n")
	expectTable(t, Read("d").In(s), "k v; 1.25 a; 2 b")
	expectTable(t, Read("e").In(s), "k; 1")
	expectTable(t, s.SQL("SELECT * FROM read_csv('d', hive_types = {'k': 'INTEGER'})"), "k v; 1 a; 2 b")
	expectError[int](t, s.SQL("SELECT * FROM read_csv('e', hive_types = {'k': 'INTEGER'})"), `k=low/: "low" is not a value of type INTEGER`)
	expectError[int](t, s.SQL("SELECT * FROM read_csv('e', hive_types = {'j': 'INTEGER'})"), `"j", which is not a partition key`)
}

type rejectedRow struct {
	Version              int
	Source, Reason, Text string
	Line                 int64
}

func TestBadRows(t *testing.T) {
	s := inFiles(t, "d/a.csv", "n\n1\nx\n2\ny\n", "d/b.csv", "n\nz\n3\n", "good.csv", "n\n1\n")
	a, b := filepath.FromSlash("d/a.csv"), filepath.FromSlash("d/b.csv")
	options := ReadOptions{Types: map[string]DataType{"n": Type("INTEGER")}}
	expectError[int](t, ReadWith(options, a).In(s), a+`: line 3, column "n"`)

	options.Rejects = "rejects.jsonl"
	check(t, s.Register("t", ReadWith(options, "d")))
	var skipped []string
	ctx := WithSkippedRows(t.Context(), func(r SkippedRows) { skipped = append(skipped, fmt.Sprint(r.Path, " ", r.Rows, r.Line, " ", r.Column)) })
	got, err := Collect[int](ctx, s.SQL("SELECT l.n FROM t l JOIN t r ON l.n = r.n + 1 ORDER BY 1"))
	check(t, err)
	if want := []string{a + " 2 3 n", b + " 1 2 n"}; !reflect.DeepEqual(got, []int{2, 3}) || !reflect.DeepEqual(skipped, want) {
		t.Errorf("got %v and skipped %q, want 2 and 3, and %q", got, skipped, want)
	}
	data, err := os.ReadFile(options.Rejects)
	check(t, err)
	var rows []rejectedRow
	for line := range bytes.Lines(data) {
		var row rejectedRow
		if check(t, json.Unmarshal(line, &row)); !strings.Contains(row.Reason, "INTEGER") {
			t.Errorf("the reason %q does not name the type", row.Reason)
		}
		row.Reason = ""
		rows = append(rows, row)
	}
	if want := []rejectedRow{{1, a, "", "x", 3}, {1, a, "", "y", 5}, {1, b, "", "z", 2}}; !reflect.DeepEqual(rows, want) {
		t.Errorf("got the rejects %v, want %v", rows, want)
	}

	expect(t, ReadWith(options, "good.csv").In(s), 1)
	if data, err := os.ReadFile(options.Rejects); err != nil || len(data) > 0 {
		t.Errorf("a clean run left the rejects %q: %v", data, err)
	}
	options.Rejects = "./d/../good.csv"
	expectError[int](t, ReadWith(options, "good.csv").In(s), "is among the files to be read")
	options.Rejects = "good.csv/rejects.jsonl"
	expectError[int](t, ReadWith(options, "good.csv").In(s), "cannot write the rejects file")

	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	options.Rejects, options.SkipBadRows = "", true
	if expect(t, ReadWith(options, a).In(s), 1, 2); !strings.Contains(logged.String(), "skipped bad rows rows=2") {
		t.Errorf("with nobody to tell, the log has %q", logged.String())
	}
}

func TestPlansAndErrorsKeepSecrets(t *testing.T) {
	s := inFiles(t, "t.csv", "a\n1\n")
	server := httptest.NewServer(http.FileServer(http.Dir(".")))
	defer server.Close()
	defer s.Close()
	url := strings.Replace(server.URL, "://", "://me:hunter2@", 1)
	df := Read(url + "/t.csv?signature=hunter2").In(s)
	expect(t, df, 1)
	plan, err := df.Explain(t.Context())
	check(t, err)
	_, missing := Read(url + "/u.csv?signature=hunter2").In(s).Count(t.Context())
	_, mistake := s.SQL("SELECT '" + url + "/u.csv'::INTEGER").Count(t.Context())
	if all := fmt.Sprint(plan, missing, mistake); missing == nil || mistake == nil || strings.Contains(all, "hunter2") {
		t.Errorf("want a plan and two errors with no secret, got %s", all)
	}
}

package compatibility

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// inSamples moves the test into a copy of the samples, since to open some is to change them.
func inSamples(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/0.1.0")))
	t.Chdir(dir)
}

func expectRows(t *testing.T, df tailrace.DataFrame, want string) {
	t.Helper()
	var rows []string
	for row, err := range df.Rows(t.Context()) {
		check(t, err)
		rows = append(rows, strings.TrimSpace(fmt.Sprintln(row...)))
	}
	if got := strings.Join(rows, "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func run(t *testing.T, statement string) error {
	for _, err := range tailrace.SQL(statement).Rows(t.Context()) {
		if err != nil {
			return err
		}
	}
	return nil
}

func edit(t *testing.T, file, from, to string) {
	t.Helper()
	text := read(t, file)
	if !strings.Contains(text, from) {
		t.Fatalf("%s has no %q", file, from)
	}
	check(t, os.WriteFile(file, []byte(strings.ReplaceAll(text, from, to)), 0o600))
}

func expectRefusal(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Errorf("got the error %v, want one with %q", err, parts)
	}
}

// storedValues are the columns c0, c1, ... of the first row of the files of types. Their second row is NULL.
var storedValues = []string{
	"true", "(-8)::TINYINT", "18446744073709551615::UBIGINT", "1.5::FLOAT", "-12.34::DECIMAL(9, 2)", "1234567890123456789012.5::DECIMAL(30, 1)",
	"'héllo, this is longer than a view'", `'\x00\xFF'::BLOB`, "DATE '2024-02-29'", "TIME '01:02:03.000004'",
	"'2024-02-29 01:02:03'::TIMESTAMP_S", "'2024-02-29 01:02:03.000000004'::TIMESTAMP_NS", "TIMESTAMPTZ '2024-02-29 01:02:03+00'",
	"INTERVAL '1 month 2 days 3 seconds'", "INTERVAL '-1 month 4 microseconds'", "'919108f7-52d1-4320-9bac-f847db4148a8'::UUID", `'{"a":1}'::JSON`,
	"[1, NULL, 3]", "[1, 2]::DOUBLE[2]", "{'x': 1, 'y': ['z']}", "MAP {'k': 1}",
}

func TestStoredTypes(t *testing.T) {
	inSamples(t)
	// What follows the key is in Thrift, and what comes before it in FlatBuffers.
	const inParquet, inArrow = "tailrace:version\x18\x01%s", "%s\x00\x00\x00\x10\x00\x00\x00tailrace:version"
	for file, version := range map[string]string{"types.parquet": inParquet, "types.arrow": inArrow, "types.arrows": inArrow} {
		t.Run(file, func(t *testing.T) {
			for i, value := range storedValues {
				query := fmt.Sprintf("SELECT typeof(c%d) = typeof(%s), c%[1]d::VARCHAR = (%[2]s)::VARCHAR, %[1]d FROM '%[3]s'", i, value, file)
				expectRows(t, tailrace.SQL(query), fmt.Sprintf("true true %d; true <nil> %[1]d", i))
			}
			later := "later-" + file
			check(t, os.Rename(file, later))
			edit(t, later, fmt.Sprintf(version, "1"), fmt.Sprintf(version, "9"))
			expectRefusal(t, run(t, "FROM '"+later+"'"), later, "version 9", "upgrade Tailrace")
		})
	}
}

// The table held the rows 1 and 2 when a write of 3 and 4 in their place was committed, and then cut short.
func TestStoredCommitRecord(t *testing.T) {
	inSamples(t)
	check(t, os.CopyFS("later", os.DirFS("commit")))
	expectRows(t, tailrace.SQL("SELECT n FROM 'commit'"), "3; 4")
	check(t, run(t, "COPY (SELECT 5 AS n) TO 'commit' (FORMAT csv, MODE append)"))
	expectRows(t, tailrace.SQL("SELECT n FROM 'commit'"), "3; 4; 5")

	edit(t, "later/.tailrace/00000002", `"Version":1,"Writer":`, `"Version":9,"Removed":0,"Writer":`)
	expectRefusal(t, run(t, "FROM 'later'"), "00000002", "version 9", "upgrade Tailrace")
}

func TestStoredFrame(t *testing.T) {
	inSamples(t)
	frame, err := tailrace.DefaultSession().ReadSpark(t.Context(), "frame")
	check(t, err)
	defer frame.Close()
	expectRows(t, frame.DataFrame(), "1 a [0.5 0]; 2 <nil> [0 2]; 3 c [3 4]")

	edit(t, "frame/_manifest.json", `"version":1,`, `"version":9,"rows":[],`)
	_, err = tailrace.DefaultSession().ReadSpark(t.Context(), "frame")
	expectRefusal(t, err, "_manifest.json", "version 9", "upgrade Tailrace")
}

// The transform was fitted to these rows, with a step for each column:
//
//	recode  dummycode  bin in 2  impute the mean  scale by min-max  bag_of_words
//	b       x          0         1                10                one two
//	a       y          10        3                20                two
func TestStoredTransform(t *testing.T) {
	inSamples(t)
	fitted, err := tailrace.LoadTransform(t.Context(), "transform.json")
	check(t, err)
	row := tailrace.SQL("SELECT 'a' AS code, 'x' AS dummy, 6 AS binned, NULL::BIGINT AS imputed, 15 AS scaled, 'two Two' AS words")
	expectRows(t, fitted.Apply(row, tailrace.ApplyOptions{Layout: "dense"}), "[2 1 0 2 2 0.5 0 2]")

	edit(t, "transform.json", `"version":1,`, `"version":9,"inputs":0,`)
	_, err = tailrace.LoadTransform(t.Context(), "transform.json")
	expectRefusal(t, err, "transform.json", "version 9", "upgrade Tailrace")
}

func TestStoredProfile(t *testing.T) {
	inSamples(t)
	p, err := profile.Load("profile.json")
	check(t, err)
	if p.Text != "SELECT i % 3, count(*) FROM range(1000) t(i) GROUP BY ALL" || p.State != profile.Finished || p.Rows != 3 ||
		p.Operators[len(p.Operators)-1].Rows != 1000 {
		t.Errorf("got %+v", p)
	}
	var stored, again any
	var written bytes.Buffer
	check(t, p.Write(&written))
	check(t, json.Unmarshal(written.Bytes(), &again))
	check(t, json.Unmarshal([]byte(read(t, "profile.json")), &stored))
	if !includes(again, stored) {
		t.Errorf("some of the file was not read: what is left is %s", &written)
	}

	edit(t, "profile.json", `"version": 1,`, `"version": 9, "operators": 0,`)
	_, err = profile.Load("profile.json")
	expectRefusal(t, err, "profile.json", "version 9", "upgrade Tailrace")
}

// includes reports whether one JSON value is another, but for keys that the other lacks.
func includes(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		object, _ := whole.(map[string]any)
		for key, value := range part {
			if !includes(object[key], value) {
				return false
			}
		}
		return true
	case []any:
		array, _ := whole.([]any)
		return slices.EqualFunc(array, part, includes)
	}
	return reflect.DeepEqual(whole, part)
}

// Only users read a rejects file, so a new one must have the keys of the sample.
func TestStoredRejects(t *testing.T) {
	inSamples(t)
	const columns = `SELECT version, source, line, "column", text, reason != '' FROM `
	check(t, run(t, "FROM read_csv('bad.csv', types = {n: 'BIGINT'}, on_error = 'skip', rejects = 'new.jsonl')"))
	for _, file := range []string{"'rejects.jsonl'", "'new.jsonl'"} {
		expectRows(t, tailrace.SQL(columns+file), "1 bad.csv 3 n two true")
	}
}

// A task is for finding a fault in the release that saved it, so any other must refuse it by name.
func TestStoredTask(t *testing.T) {
	inSamples(t)
	_, err := worker.Replay(t.Context(), "task.zip", worker.Config{})
	if wire.Release == "0.1.0" {
		expectRefusal(t, err, "row 7 is unlucky")
	} else {
		expectRefusal(t, err, "task.zip", `release "0.1.0"`)
	}

	archive, err := zip.OpenReader("task.zip")
	check(t, err)
	defer archive.Close() //nolint:errcheck // it is only read
	task, err := fs.ReadFile(archive, "task.json")
	check(t, err)
	var later bytes.Buffer
	w := zip.NewWriter(&later)
	entry, err := w.Create("task.json")
	check(t, err)
	_, err = entry.Write([]byte(strings.NewReplacer(`"0.1.0"`, `"99.0.0"`, `"Version":1`, `"Version":9`).Replace(string(task))))
	check(t, err)
	check(t, w.Close())
	path := filepath.Join(t.TempDir(), "later.zip")
	check(t, os.WriteFile(path, later.Bytes(), 0o600))
	_, err = worker.Replay(t.Context(), path, worker.Config{})
	expectRefusal(t, err, "later.zip", `release "99.0.0"`)
}

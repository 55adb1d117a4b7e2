//go:build linux

package sqltest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
)

func TestTPCHAtScaleTenKeepsToItsLimit(t *testing.T) {
	oracle.Long(t)
	dir := oracle.TPCH(t, "10")
	views, queries := viewsOver(t, dir), readTPCH(t, dir, "queries/q%02d.sql")
	empty := make([]string, len(queries))
	for i, query := range queries {
		empty[i] = "FROM (" + strings.TrimRight(query, "; \n") + ") LIMIT 0"
	}
	wants := askDuckDB(t, views, "", empty...) // for their types
	for i, reference := range readTPCH(t, dir, "answers/q%02d.csv") {
		wants[i] = parseReference(t, reference, wants[i].Types)
	}
	checkResident(t, 512<<20, views, queries, wants)
}

func TestTPCDSKeepsToItsLimit(t *testing.T) {
	oracle.Long(t)
	dir := oracle.TPCDS(t, "1")
	views := viewsOver(t, dir)
	queries := untied(t, views, readTPCDS(t, dir))
	checkResident(t, 128<<20, views, queries, askDuckDB(t, views, "", queries...))
}

// Each of these holds much besides its values: many columns, copies of giant rows, or the keys of spilled blocks.
func TestOddShapesKeepToTheLimit(t *testing.T) {
	oracle.Long(t)
	t.Run("set operations", func(t *testing.T) {
		const rows = "SELECT md5((i %% %d)::VARCHAR) AS a, repeat('x', 150) || i %% 7 AS b FROM range(1000000) t(i)"
		var queries []string
		for _, operation := range []string{" INTERSECT ALL ", " EXCEPT ALL "} {
			queries = append(queries, "SELECT count(*), max(a), max(b) FROM ("+fmt.Sprintf(rows, 700000)+operation+fmt.Sprintf(rows, 490000)+")")
		}
		checkResident(t, 16<<20, "", queries, askDuckDB(t, "SELECT 1", "", queries...))
	})
	t.Run("giant rows", func(t *testing.T) {
		const rows = "(SELECT i, repeat(md5(i::VARCHAR), 312500) AS s FROM range(30) t(i))"
		const summary = "SELECT count(*), sum(i * length(s)), max(md5(s)) FROM "
		file, binary := "'"+filepath.Join(t.TempDir(), "giant.parquet")+"'", build(t)
		runWithin(t, binary, 64<<20, "COPY "+rows+" TO "+file)
		checkResident(t, 64<<20, "", []string{summary + file}, askDuckDB(t, "SELECT 1", "", summary+rows))
	})
	t.Run("many columns", func(t *testing.T) {
		names := make([]string, 20000)
		for i := range names {
			names[i] = fmt.Sprint("c", i)
		}
		text := strings.Join(names, ",") + "\n" + strings.Repeat(strings.Repeat("123,", len(names)-1)+"4\n", 400)
		file := filepath.Join(t.TempDir(), "wide.csv")
		must(t, os.WriteFile(file, []byte(text), 0o600))
		if runWithin(t, build(t), 128<<20, "FROM '"+file+"'") != text {
			t.Error("the rows have changed")
		}
	})
}

func build(t *testing.T) (binary string) {
	binary = filepath.Join(t.TempDir(), "tailrace")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../cmd/tailrace").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// runWithin returns a script's output as CSV, and holds it to the promised resident size.
func runWithin(t *testing.T, binary string, limit int, script string) string {
	out, peak := measure(t, binary, "sql", script, "--format=csv", "--threads=2", fmt.Sprintf("--memory-limit=%dMiB", limit>>20))
	t.Logf("%d MiB resident", peak>>20)
	if most := limit + limit/4 + 48<<20; peak > most {
		t.Errorf("%d MiB is over the promised %d", peak>>20, most>>20)
	}
	return out
}

// checkResident runs each query in the real binary, and holds it to its answer and the promised resident size.
func checkResident(t *testing.T, limit int, views string, queries []string, wants []answer) {
	binary := build(t)
	for i, want := range wants {
		t.Run(fmt.Sprintf("q%02d", i+1), func(t *testing.T) {
			out := runWithin(t, binary, limit, views+queries[i])
			if diff := want.Error + difference(parseReference(t, out, want.Types), emptyAsNull(want), true); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// emptyAsNull makes an answer what a CSV reader, which cannot tell the two apart, makes of it.
func emptyAsNull(a answer) answer {
	for _, row := range a.Rows {
		for i, cell := range row {
			if cell != nil && *cell == "" {
				row[i] = nil
			}
		}
	}
	return a
}

// measure returns a command's output and its peak resident size. A child's peak starts at its parent's size, so
// the benchmark's small go-between starts it.
func measure(t *testing.T, command ...string) (output string, peak int) {
	file := filepath.Join(t.TempDir(), "output")
	arguments := slices.Concat([]string{"-I", "-S", "../../bench/measure.py", "600", file}, command)
	var stderr bytes.Buffer
	run := exec.CommandContext(t.Context(), oracle.Python(t), arguments...)
	run.Stderr = &stderr
	report, err := run.Output()
	fields := strings.Fields(string(report))
	if err != nil || fields[0] != "0" {
		t.Fatalf("%v %s\n%s", err, report, &stderr)
	}
	peak, err = strconv.Atoi(fields[2])
	must(t, err)
	return readFile(t, file), peak
}

//go:build linux

package sqltest

import (
	"bytes"
	"fmt"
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

// checkResident runs each query in the real binary, and holds it to its answer and the promised resident size.
func checkResident(t *testing.T, limit int, views string, queries []string, wants []answer) {
	binary := filepath.Join(t.TempDir(), "tailrace")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../cmd/tailrace").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for i, want := range wants {
		t.Run(fmt.Sprintf("q%02d", i+1), func(t *testing.T) {
			out, peak := measure(t, binary, "sql", views+queries[i], "--format=csv", "--threads=2", fmt.Sprintf("--memory-limit=%dMiB", limit>>20))
			t.Logf("%d MiB resident", peak>>20)
			if most := limit + limit/4 + 48<<20; peak > most {
				t.Errorf("%d MiB is over the promised %d", peak>>20, most>>20)
			}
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

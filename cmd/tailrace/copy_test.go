//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// version is a table of 40 partitions whose rows all say n.
func version(n int) string {
	return fmt.Sprintf("SELECT %d AS n, i, i %% 40 AS k FROM range(20000) t(i)", n)
}

// versionAt returns the version that a path holds, whole.
func versionAt(t *testing.T, path string) (n int) {
	t.Helper()
	_, stdout, stderr := runWith(t, "", "sql", "--format", "csv", "SELECT n, count(*) AS c, sum(i) AS s FROM '"+path+"' GROUP BY n")
	if _, err := fmt.Sscanf(stdout, "n,c,s\n%d,20000,199990000\n", &n); err != nil || strings.Count(stdout, "\n") != 2 {
		t.Fatalf("%s holds %q %s", path, stdout, stderr)
	}
	return n
}

func copyOf(n int, path string) string {
	partitioning := map[string]string{"": ", PARTITION_BY k"}[filepath.Ext(path)]
	return fmt.Sprintf("COPY (%s) TO '%s' (MODE overwrite%s)", version(n), path, partitioning)
}

// expectTidy fails if more is hidden at a path than a directory's last record.
func expectTidy(t *testing.T, path string) {
	t.Helper()
	beside, _ := filepath.Glob(filepath.Join(filepath.Dir(path), ".*"))
	if journal, _ := os.ReadDir(filepath.Join(path, ".tailrace")); len(beside) > 0 || len(journal) > 1 {
		t.Errorf("left %v and %v", beside, journal)
	}
}

func TestKillingAWriteLeavesTheOldDataOrTheNew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"table", "one.csv"} {
		path := filepath.Join(t.TempDir(), name)
		began := time.Now()
		start(t, copyOf(0, path)).expectEnd(t, 0, "")
		whole, last := time.Since(began), 0
		for n := 1; n <= 15; n++ {
			p := start(t, copyOf(n, path))
			time.Sleep(time.Duration(random.Float64() * 1.3 * float64(whole))) // only picks the point
			_ = p.Process.Kill()
			finished, now := p.Wait() == nil, versionAt(t, path)
			if now != n && (finished || now != last) {
				t.Fatalf("%s went from version %d to %d while %d was written", name, last, now, n)
			}
			last = now
		}
		start(t, copyOf(99, path)).expectEnd(t, 0, "")
		if n := versionAt(t, path); n != 99 {
			t.Errorf("%s is at version %d", name, n)
		}
		expectTidy(t, path)
	}
}

// A limit on the size of files makes a write fail in mid-file, as a full disk does.
func TestAWriteThatRunsOutOfRoomLeavesTheOldData(t *testing.T) {
	for _, name := range []string{"table", "one.csv", "one.parquet"} {
		path := filepath.Join(t.TempDir(), name)
		start(t, copyOf(1, path)).expectEnd(t, 0, "")
		if output := runLimited("-f 1", copyOf(2, path)); !strings.Contains(output, "cannot write "+path+": file too large") {
			t.Errorf("%s: got %s", name, output)
		}
		if n := versionAt(t, path); n != 1 {
			t.Errorf("%s is at version %d", name, n)
		}
		expectTidy(t, path)
	}
}

func TestASpillThatRunsOutOfRoomNamesTheOperatorAndTheSetting(t *testing.T) {
	output := runLimited("-f 1", "SET memory_limit = '8MiB'; SELECT * FROM range(2000000) ORDER BY range % 1000")
	if !strings.Contains(output, "sort cannot spill to disk") || !strings.Contains(output, "file too large: choose another --spill-dir") {
		t.Errorf("got %s", output)
	}
}

func TestManyPartitionsNeedFewDescriptors(t *testing.T) {
	query := fmt.Sprintf("COPY (SELECT i, i %% 300 AS k FROM range(30000) t(i)) TO '%s' (PARTITION_BY k)", t.TempDir())
	if output := runLimited("-n 64", query); !strings.Contains(output, "(300 rows") {
		t.Errorf("got %s", output)
	}
}

// runLimited returns all that the command prints for a query, under a limit that ulimit sets.
func runLimited(limit, query string) string {
	command := exec.Command("sh", "-c", "ulimit "+limit+` && exec "$@"`, "sh", os.Args[0], "sql", query, "--threads", "2")
	command.Env = append(os.Environ(), asCommand+"=1")
	output, _ := command.CombinedOutput()
	return string(output)
}

//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/profile/report"
)

func TestProgressShowsWhileAQueryWaitsAndThenGoes(t *testing.T) {
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			_, _ = w.Write([]byte("abc"))
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "a\x1b]0;x\a.csv")
	if err := os.WriteFile(path, []byte("n\n1\n2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	query := "SELECT sum(length(download('" + server.URL + "/' || n, timeout := 600))) AS total FROM t"
	table := openConsole(t, "", "sql", query, "--table", "t="+path)
	rows := openConsole(t, "", "sql", query, "--table", "t="+path, "--format", "csv")
	stopped := openConsole(t, "", "sql", query, "--table", "t="+path)
	for _, c := range []*console{table, rows, stopped} {
		c.await(`█{16} 100% 2 rows, \d+ B, took \S+  Scan`)
		c.await(`░{16} +0 rows, 0 rows/s, for \d+s  Wait download`)
	}
	stopped.press(ctrlC, `^(\^C)?\s*tailrace: interrupted$`)
	close(release)
	table.await(`^total\n[^█░]* 6\n\(1 row\)$`)
	rows.await(`^total\n6$`)
	if printed := table.ended(0); strings.Contains(printed, "\x1b]") {
		t.Errorf("a file's name reached the terminal: %q", printed)
	}
}

func TestProgressIsSilentWithoutATerminal(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "errors"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // nothing is written
	if ctx, _ := withProgress(t.Context(), file, file); ctx != t.Context() {
		t.Error("queries would draw their progress in a file")
	}
}

func TestABarFitsAnyWidth(t *testing.T) {
	bar := report.Bar{Name: "Scan 日本語\n\x1b[2J" + strings.Repeat("語e\u0301", 50), Fraction: 0.5, Figures: "1 rows"}
	for room := 1; room < 250; room++ {
		if line := barLine(bar, room); printer.Width(line) > room || strings.ContainsAny(line, "\n\x1b") {
			t.Errorf("in %d columns: %q", room, line)
		}
	}
}

func TestTheProfileOfAFailedQueryIsSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.json")
	status, _, _ := runWith(t, "", "sql", "SELECT 1; SELECT 1 // range FROM range(3)", "--profile", path)
	p, err := profile.Load(path)
	if status != exitFailure || err != nil || p.Text != "SELECT 1 // range FROM range(3)" || !strings.Contains(p.Error, "by zero") {
		t.Errorf("status %d, %v, %+v", status, err, p)
	}
}

func TestTheLogIsJSON(t *testing.T) {
	t.Setenv("TAILRACE_LOG", "debug")
	if printed := openConsole(t, "", "sql", "SELECT 1").ended(0); !strings.Contains(printed, `"msg":"tailrace: query ended","query":1,"state":"finished"`) {
		t.Errorf("printed %s", printed)
	}
	t.Setenv("TAILRACE_LOG", "loud")
	if status, _, stderr := runWith(t, "", "sql", "SELECT 1"); status != exitUsage || !strings.Contains(stderr, "TAILRACE_LOG") {
		t.Errorf("status %d, %s", status, stderr)
	}
}

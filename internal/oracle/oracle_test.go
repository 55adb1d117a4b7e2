package oracle_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
)

// recorder notes why a test was stopped, in place of stopping the real one.
type recorder struct {
	testing.TB
	outcome string
}

func (r *recorder) stop(outcome string) {
	r.outcome = outcome
	runtime.Goexit()
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.stop("fail: " + fmt.Sprintf(format, args...))
}
func (r *recorder) Skipf(format string, args ...any) { r.stop("skip: " + fmt.Sprintf(format, args...)) }
func (r *recorder) Skip(args ...any)                 { r.stop("skip: " + fmt.Sprint(args...)) }

func TestRunPassesArgumentsFromAnyDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	const script = `import duckdb, numpy, pyarrow, sys; print(duckdb.sql(sys.argv[1]).fetchall()[0][0])`
	if got := string(oracle.Run(t, script, "SELECT upper('é')")); got != "É\n" {
		t.Errorf("got %q, want É", got)
	}
}

func TestTPCHHasTablesQueriesAndAnswers(t *testing.T) {
	for pattern, want := range map[string]int{"*.parquet": 8, "queries/q??.sql": 22, "answers/q??.csv": 22} {
		files, err := filepath.Glob(filepath.Join(oracle.TPCH(t, "0.01"), pattern))
		if err != nil || len(files) != want {
			t.Errorf("%s: %d files (error %v), want %d", pattern, len(files), err, want)
		}
	}
}

func TestStopsSayWhy(t *testing.T) {
	t.Setenv("TAILRACE_LONG", "")
	for _, c := range []struct {
		call         func(testing.TB)
		kind, reason string
	}{
		{func(t testing.TB) { oracle.Run(t, "1 / 0") }, "fail", "ZeroDivisionError"},
		{func(t testing.TB) { oracle.TPCH(t, "0") }, "fail", "make .cache/tpch/sf0"},
		{func(t testing.TB) { oracle.Shared(t, "no/such.file") }, "skip", "such.file"},
		{oracle.Long, "skip", "make test-long"},
	} {
		r, done := &recorder{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			c.call(r)
		}()
		<-done
		if !strings.HasPrefix(r.outcome, c.kind) || !strings.Contains(r.outcome, c.reason) {
			t.Errorf("got %q, want a %s that mentions %q", r.outcome, c.kind, c.reason)
		}
	}
}

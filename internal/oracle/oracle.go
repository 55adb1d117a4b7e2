// Package oracle gives tests other engines to compare with, and data to compare on.
//
// The engines are Python packages (duckdb, pyarrow and numpy) in an environment
// that `make test` creates under .cache in the checkout, beside the TPC-H and TPC-DS data.
// A test hands [Run] a script and reads what it prints:
//
//	out := oracle.Run(t, `import duckdb, sys; print(duckdb.sql(sys.argv[1]).fetchall()[0][0])`, "SELECT 6 * 7")
//
// Starting Python and importing an engine takes a few tenths of a second, so
// put many cases in one call. Only tests may import this package.
package oracle

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Python returns the path of an interpreter that can import duckdb, pyarrow and numpy.
func Python(t testing.TB) string {
	t.Helper()
	return filepath.Join(filepath.Dir(cached(t, "venv/oracle/ready", "test")), "bin", "python")
}

// Run runs the Python source script with args as sys.argv[1:] and returns its
// standard output. If the script fails, so does the test, with its standard error.
func Run(t testing.TB, script string, args ...string) []byte {
	t.Helper()
	// The script goes to standard input because the size of one argument is limited.
	cmd := exec.Command(Python(t), append([]string{"-I", "-X", "utf8", "-"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewBufferString(script), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("oracle script: %v\n%s", err, &stderr)
	}
	return stdout
}

// TPCH returns the directory of the TPC-H data at a scale: "0.01", or "1" or "10" after a call
// of [Long]. It holds TABLE.parquet, queries/qNN.sql and answers/qNN.csv, for NN from
// 01 to 22. An answer is ordinary CSV with a header and an empty field for NULL.
func TPCH(t testing.TB, scale string) string {
	t.Helper()
	dir := "tpch/sf" + scale
	return cached(t, dir, ".cache/"+dir)
}

// TPCDS is like [TPCH] for TPC-DS. It has 99 queries, and no answers.
func TPCDS(t testing.TB, scale string) string {
	t.Helper()
	dir := "tpcds/sf" + scale
	return cached(t, dir, ".cache/"+dir)
}

// Shared returns the path of a public test file, given with slashes and relative to the
// directory "shared" beside the checkout. It skips the test if the file is absent.
func Shared(t testing.TB, relativePath string) string {
	t.Helper()
	path := filepath.Join(checkout(t), "..", "shared", relativePath)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs a public test file that is not part of this repository: %v", err)
	}
	return path
}

// Long skips the test unless TAILRACE_LONG is set, as it is by `make test-long`.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("TAILRACE_LONG") == "" {
		t.Skip("a long test: run `make test-long`")
	}
}

// cached returns the path of name under .cache, and fails the test,
// naming the make target that creates it, if it is absent.
func cached(t testing.TB, name, target string) string {
	t.Helper()
	path := filepath.Join(checkout(t), ".cache", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run `make %s`, which creates it", err, target)
	}
	return path
}

// checkout returns the nearest directory, from startDir up, that has a Makefile.
// A go.mod would not do as the mark, since some directories are modules of their own.
func checkout(t testing.TB) string {
	t.Helper()
	dir := startDir
	for {
		if _, err := os.Stat(filepath.Join(dir, "Makefile")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatalf("no Makefile in or above %q: run the tests in a checkout", startDir)
		}
		dir = parent
	}
}

// startDir is the tested package's directory, read before any test can leave it.
var startDir, _ = os.Getwd()

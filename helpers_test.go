package tailrace

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newSession returns a session that must be left holding no memory and no spill file.
func newSession(t *testing.T, options Options) *Session {
	t.Helper()
	options.SpillDir = t.TempDir()
	s, err := NewSession(options)
	check(t, err)
	t.Cleanup(func() { expectClean(t, s, options.SpillDir) })
	return s
}

func expectClean(t *testing.T, s *Session, spillDir string) {
	t.Helper()
	if files, _ := os.ReadDir(spillDir); s.engine.Pool().Used() != 0 || len(files) > 0 {
		t.Errorf("the session still holds %d bytes and %d spill files", s.engine.Pool().Used(), len(files))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func collect[T any](t *testing.T, df DataFrame) []T {
	t.Helper()
	rows, err := Collect[T](t.Context(), df)
	check(t, err)
	return rows
}

func expect[T any](t *testing.T, df DataFrame, want ...T) {
	t.Helper()
	if got := collect[T](t, df); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.500s\nwant %.500s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// lines returns the names of the columns, and then each row, as words.
func lines(t *testing.T, df DataFrame) []string {
	t.Helper()
	schema, err := df.Schema(t.Context())
	check(t, err)
	var names []string
	for _, field := range schema {
		names = append(names, field.Name)
	}
	all := []string{strings.Join(names, " ")}
	for row, err := range df.Rows(t.Context()) {
		check(t, err)
		all = append(all, strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(row...)), "<nil>", "-"))
	}
	return all
}

// expectTable compares with [lines] joined by "; ", in which NULL is "-".
func expectTable(t *testing.T, df DataFrame, want string) {
	t.Helper()
	if got := strings.Join(lines(t, df), "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// expectUnordered is [expectTable] with the rows sorted as text.
func expectUnordered(t *testing.T, df DataFrame, want string) {
	t.Helper()
	all := lines(t, df)
	slices.Sort(all[1:])
	if got := strings.Join(all, "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func expectError[T any](t *testing.T, df DataFrame, want string) {
	t.Helper()
	if rows, err := Collect[T](t.Context(), df); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %d rows and the error %v, want one with %q", len(rows), err, want)
	}
}

// numbers is a table of one column, n, that counts from 0.
func numbers(s *Session, rows int64) DataFrame {
	return s.SQL(fmt.Sprintf("SELECT * FROM range(%d) AS t(n)", rows))
}

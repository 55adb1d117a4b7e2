package write_test

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	goleak.VerifyTestMain(m)
}

// session runs statements in an empty directory of its own.
type session struct {
	*testing.T
	*engine.Session
}

func newSession(t *testing.T, settings engine.Settings) session {
	t.Chdir(t.TempDir())
	settings.PlanThroughJSON, settings.SpillDir = true, t.TempDir()
	return session{t, engine.NewSession(settings)}
}

// run returns the last statement's rows, with commas between values and spaces between rows.
func (s session) run(ctx context.Context, script string) (string, error) {
	s.Helper()
	defer func() {
		if used := s.Pool().Used(); used != 0 {
			s.Errorf("%s left %d bytes in the pool", script, used)
		}
	}()
	statements, err := sql.Parse(script)
	var rows []string
	for i := 0; i < len(statements) && err == nil; i++ {
		rows, err = s.rowsOf(ctx, statements[i])
	}
	return strings.Join(rows, " "), err
}

func (s session) rowsOf(ctx context.Context, statement sql.Statement) (rows []string, _ error) {
	result, err := s.Execute(ctx, statement)
	if err != nil || result.Batches == nil {
		return nil, err
	}
	for batch, err := range result.Batches {
		if err != nil {
			return nil, err
		}
		for row := range batch.Len {
			var values []string
			for _, column := range batch.Columns {
				values = append(values, column.Value(row).String())
			}
			rows = append(rows, strings.Join(values, ","))
		}
	}
	return rows, nil
}

func (s session) do(script string) string {
	s.Helper()
	rows, err := s.run(s.Context(), script)
	if err != nil {
		s.Fatalf("%s: %v", script, err)
	}
	return rows
}

func (s session) expect(script, want string) {
	s.Helper()
	if got := s.do(script); got != want {
		s.Errorf("%s\n got %.300q\nwant %.300q", script, got, want)
	}
}

func (s session) expectError(script, want string) {
	s.Helper()
	if _, err := s.run(s.Context(), script); err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("%s\n got %v\nwant %s", script, err, want)
	}
}

func (s session) contents(path string) string {
	s.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		s.Fatal(err)
	}
	return string(data)
}

// tree returns every file and directory, hidden ones too.
func (s session) tree() string {
	var names []string
	if err := fs.WalkDir(os.DirFS("."), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}); err != nil {
		s.Fatal(err)
	}
	return strings.Join(names[1:], " ")
}

package engine

import (
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// run returns the first column of all that a script gives, a line for each row, and then its error.
func run(t *testing.T, s *Session, script string) string {
	statements, err := sql.Parse(script)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, statement := range statements {
		result, err := s.Execute(t.Context(), statement)
		if err != nil {
			return strings.Join(append(lines, err.Error()), "\n")
		}
		if result.Batches == nil {
			continue
		}
		for batch, err := range result.Batches {
			if err != nil {
				t.Fatal(err)
			}
			for row := range batch.Len {
				lines = append(lines, batch.Columns[0].Value(row).String())
			}
		}
	}
	return strings.Join(lines, "\n")
}

func TestViews(t *testing.T) {
	s := NewSession(Settings{})
	for _, step := range [][2]string{
		{"CREATE VIEW Ones(n) AS SELECT 1; CREATE VIEW twice AS SELECT 2 * n FROM ones; SELECT * FROM TWICE", "2"},
		{"CREATE VIEW ONES AS SELECT 5", `view "Ones" already exists`},
		{`SELECT * FROM "ones"`, `unknown table "ones"`},
		{"CREATE VIEW bad AS SELECT m FROM ones", `line 1, column 27: unknown column "m"`},
		{"SELECT * FROM bad", `unknown table "bad"`},
		{"CREATE OR REPLACE VIEW ones AS SELECT * FROM twice", "in terms of itself"},
		{"SELECT * FROM twice", "2"},
		{"CREATE OR REPLACE VIEW ones AS SELECT 21 AS n; SELECT * FROM twice", "42"},
		{"DROP VIEW ONES; DROP VIEW IF EXISTS ones; SELECT * FROM twice", `unknown table "ones"`},
		{"DROP VIEW ones", `view "ones" does not exist`},
	} {
		if got := run(t, s, step[0]); !strings.Contains(got, step[1]) {
			t.Errorf("%s: got %q, want %q", step[0], got, step[1])
		}
	}
}

func TestExplainHasThreeHeadings(t *testing.T) {
	sections := strings.Split(run(t, NewSession(Settings{}), "EXPLAIN SELECT * FROM range(100) ORDER BY range % 7 LIMIT 3"), "==")
	if len(sections) != 7 || sections[1]+sections[3]+sections[5] != " Plan as written  Optimized plan  Physical plan " ||
		strings.Contains(sections[2], "TopN") || !strings.Contains(sections[4], "TopN") || !strings.Contains(sections[6], "Scan") {
		t.Errorf("got %q", sections)
	}
}

func TestAPanicInPlanningFailsOnlyItsStatement(t *testing.T) {
	s := NewSession(Settings{})
	if err := s.RegisterFunction(function.Scalar{Name: "buggy", Bind: func([]function.Arg) (function.Bound, error) { panic("oops") }}); err != nil {
		t.Fatal(err)
	}
	for _, prefix := range []string{"", "EXPLAIN ", "CREATE VIEW v AS "} {
		if got := run(t, s, prefix+"SELECT buggy()"); !strings.HasPrefix(got, "internal error while planning: oops") {
			t.Errorf("%sSELECT: got %q", prefix, got)
		}
	}
	if got := run(t, s, "CREATE VIEW v AS SELECT 1; SELECT * FROM v"); got != "1" {
		t.Errorf("got %q", got)
	}
}

package tailrace

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestSQLReference runs the examples of docs/sql.md. Their results are DuckDB's, where it has the syntax.
func TestSQLReference(t *testing.T) {
	page, err := os.ReadFile("docs/sql.md")
	check(t, err)
	s, queries := newSession(t, Options{}), 0
	defer s.Close()
	example := regexp.MustCompile(`(?m)^(.*);\r?\n(?:-- gives ([^\r\n]*))?`)
	for _, block := range regexp.MustCompile("(?s)```sql(.*?)```").FindAllStringSubmatch(string(page), -1) {
		for _, match := range example.FindAllStringSubmatch(block[1], -1) {
			statement, want := match[1], match[2]
			if want == "" {
				check(t, s.Exec(t.Context(), statement))
				continue
			}
			queries++
			t.Run(statement, func(t *testing.T) {
				if got := strings.Join(lines(t, s.SQL(statement))[1:], "; "); got != want {
					t.Errorf("got  %s\nwant %s", got, want)
				}
			})
		}
	}
	if want := strings.Count(string(page), "\n-- gives"); queries != want {
		t.Errorf("ran %d of the page's %d queries", queries, want)
	}
}

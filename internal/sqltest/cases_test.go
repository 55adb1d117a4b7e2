package sqltest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
)

// TestQueriesThatBrokeOtherEngines runs the shared cases, whose rows are PostgreSQL's.
func TestQueriesThatBrokeOtherEngines(t *testing.T) {
	cases := readFile(t, oracle.Shared(t, "cases/sql.jsonl"))
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			s := v.open(t, "SELECT 1")
			for line := range strings.Lines(cases) {
				var c struct {
					Name, SQL string
					Rows      [][]any
				}
				must(t, json.Unmarshal([]byte(line), &c))
				got := s.run(t, c.SQL)
				want := answer{Names: got.Names, Types: got.Types, Rows: make([][]*string, len(c.Rows))}
				for i, row := range c.Rows {
					want.Rows[i] = make([]*string, len(row))
					for j, cell := range row {
						if cell != nil {
							want.Rows[i][j] = new(strings.Replace(fmt.Sprint(cell), "T", " ", 1)) // as in a timestamp
						}
					}
				}
				if problem := difference(got, want, true); problem != "" {
					t.Errorf("%s: %s", c.Name, problem)
				}
			}
		})
	}
}

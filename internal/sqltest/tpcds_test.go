package sqltest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
)

const tpcdsQueries = 99

func TestTPCDS(t *testing.T) {
	checkTPCDS(t, oracle.TPCDS(t, "0.01"), "default", "four-threads", "forced-spill", "plan-through-json", "three-workers", "ray")
}

// At the small scale many queries give no rows, so this one checks much more.
func TestTPCDSAtScaleOne(t *testing.T) {
	oracle.Long(t)
	checkTPCDS(t, oracle.TPCDS(t, "1"), "default", "three-workers", "ray")
}

func readTPCDS(t *testing.T, dir string) []string {
	queries := make([]string, tpcdsQueries)
	for i := range queries {
		queries[i] = readFile(t, dir, fmt.Sprintf("queries/q%02d.sql", i+1))
	}
	return queries
}

// untied applies withoutTies to each query.
func untied(t *testing.T, views string, queries []string) []string {
	changed := make([]string, len(queries))
	for i, query := range queries {
		changed[i] = "DESCRIBE " + query
	}
	for i, columns := range askDuckDB(t, views, "", changed...) {
		changed[i] = withoutTies(queries[i], len(columns.Rows))
	}
	return changed
}

func checkTPCDS(t *testing.T, dir string, variantNames ...string) {
	views := viewsOver(t, dir)
	queries := untied(t, views, readTPCDS(t, dir))
	wants := askDuckDB(t, views, "", queries...)
	for _, v := range variants {
		if !slices.Contains(variantNames, v.name) {
			continue
		}
		t.Run(v.name, func(t *testing.T) {
			s := v.open(t, views)
			for i, query := range queries {
				if diff := wants[i].Error + difference(s.run(t, query), wants[i], true); diff != "" {
					t.Errorf("query %d: %s", i+1, diff)
				}
			}
		})
	}
}

var (
	orderBy = regexp.MustCompile(`(?i)\border\s+by\b`)
	ending  = regexp.MustCompile(`(?i)(\blimit\s+\d+)?[\s;]*$`)
)

// withoutTies adds every column of a query's result to its last sort keys. Only equal rows then tie, so just
// one answer is right, even under a LIMIT, and it is one of those that the query as written allows.
func withoutTies(query string, columns int) string {
	end := ending.FindStringIndex(query)[0]
	separator := " ORDER BY "
	for _, at := range orderBy.FindAllStringIndex(query, -1) {
		if rest := query[at[1]:]; strings.Count(rest, "(") == strings.Count(rest, ")") {
			separator = ", "
		}
	}
	keys := make([]string, columns)
	for i := range keys {
		keys[i] = fmt.Sprint(i + 1)
	}
	return query[:end] + separator + strings.Join(keys, ", ") + " " + query[end:]
}

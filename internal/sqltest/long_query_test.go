package sqltest

import (
	"fmt"
	"strings"
	"testing"
)

// spelled writes n terms with a separator between them.
func spelled(n int, separator string, term func(i int) string) string {
	terms := make([]string, n)
	for i := range terms {
		terms[i] = term(i)
	}
	return strings.Join(terms, separator)
}

// Programs write such queries. Any step that took quadratic time in their length would run out of patience.
func TestLongQueries(t *testing.T) {
	const values, tables = 100_000, 60
	numbers := spelled(values, ", ", func(i int) string { return fmt.Sprint(3 * i) })
	texts := spelled(values, ", ", func(i int) string { return fmt.Sprintf("'%d'", 3*i) })
	s := variants[0].open(t, "CREATE VIEW t AS SELECT i, i::VARCHAR AS text FROM range(600000) t(i); CREATE VIEW u AS FROM range(10) u(i)")
	for name, c := range map[string]struct{ query, want string }{
		"numbers": {"SELECT count(*) FROM t WHERE i IN (" + numbers + ")", "100000"},
		"texts":   {"SELECT count(*) FROM t WHERE text NOT IN (" + texts + ")", "500000"},
		"carried": {"SELECT count(*) FROM t a JOIN t b ON a.i = b.i WHERE a.i IN (" + numbers + ")", "100000"},
		"tables": {"SELECT count(*) FROM " + spelled(tables, ", ", func(i int) string { return fmt.Sprintf("u u%d", i) }) +
			" WHERE " + spelled(tables-1, " AND ", func(i int) string { return fmt.Sprintf("u%d.i = u%d.i", i/2, i+1) }), "10"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := s.run(t, c.query); got.Error != "" || *got.Rows[0][0] != c.want {
				t.Errorf("got %v %.200s, want %s", got.cells(true), got.Error, c.want)
			}
		})
	}
}

package sqltest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
)

var keepTables = flag.String("tables", "", "a directory in which to keep the last random tables, to study a failure")

// queriesPerSeed gives each variant 30 queries over one set of tables.
const queriesPerSeed = 300

func TestRandom(t *testing.T) { compareSeeds(t, 1, 2) }

func TestRandomLong(t *testing.T) {
	oracle.Long(t)
	compareSeeds(t, 3, 100)
}

// compareSeeds has a subtest for each seed and variant, so that a failure's name says how to repeat it.
func compareSeeds(t *testing.T, first, last uint64) {
	var all usefulness
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) { compareRandom(t, seed, &all) })
	}
	all.check(t)
}

func compareRandom(t *testing.T, seed uint64, all *usefulness) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	tables := g.createTables()
	queries, theirs, ordered := make([]string, queriesPerSeed), make([]string, queriesPerSeed), make([]bool, queriesPerSeed)
	for i := range queries {
		queries[i], ordered[i] = g.statement()
		queries[i], theirs[i] = choose(queries[i], "$1"), choose(queries[i], "$2")
	}
	dir := *keepTables
	if dir == "" {
		dir = t.TempDir()
	}
	wants := askDuckDB(t, tables, dir, theirs...)
	all.count(t, wants)
	for first, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			s := v.open(t, viewsOver(t, dir))
			for i := first; i < len(queries); i += len(variants) {
				if plan := s.run(t, "EXPLAIN "+queries[i]); len(plan.Rows) == 0 {
					t.Errorf("%s\nhas no plan: %s", queries[i], plan.Error)
				}
				got := s.run(t, queries[i])
				diff := difference(got, wants[i], ordered[i])
				if diff == "" || wants[i].Error != "" {
					continue
				}
				// DuckDB's optimizer has faults of its own, which show as DuckDB disagreeing with itself.
				plain := askDuckDB(t, tables+"PRAGMA disable_optimizer", "", theirs[i])[0]
				if plain.Error == "" && difference(got, plain, ordered[i]) == "" {
					t.Logf("%s\nmatches DuckDB only with its optimizer off", queries[i])
				} else {
					t.Errorf("%s\n%s", queries[i], diff)
				}
			}
		})
	}
}

// either stands for SQL that DuckDB needs spelled in another way.
func either(ours, theirs string) string { return "«" + ours + "¦" + theirs + "»" }

var innermostEither = regexp.MustCompile(`«([^«¦»]*)¦([^«¦»]*)»`)

// choose keeps one side of each [either]: "$1" is ours and "$2" DuckDB's.
func choose(text, side string) string {
	for innermostEither.MatchString(text) {
		text = innermostEither.ReplaceAllString(text, side)
	}
	return text
}

// usefulness keeps the generator honest: a query that DuckDB refuses proves nothing, and one with no rows little.
type usefulness struct{ queries, refused, withRows int }

func (u *usefulness) count(t *testing.T, answers []answer) {
	for _, a := range answers {
		if u.queries++; a.Error != "" {
			u.refused++
			t.Logf("DuckDB refused a query: %.200s", a.Error)
		} else if len(a.Rows) > 0 {
			u.withRows++
		}
	}
}

func (u usefulness) check(t *testing.T) {
	t.Logf("of %d queries, DuckDB refused %d and found rows for %d", u.queries, u.refused, u.withRows)
	if u.refused > u.queries/20 || u.withRows < u.queries/2 {
		t.Error("too few of the queries are useful")
	}
}

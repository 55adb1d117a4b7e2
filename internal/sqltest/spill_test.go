package sqltest

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
)

// spillViews take no memory to read. In skewed, one key has nine rows in ten.
const spillViews = `
CREATE VIEW tall AS
SELECT i AS id, CASE WHEN i % 10 > 0 THEN i * 2654435761 % 150001 END AS key, 'a name that is not inline ' || i * 7919 % 125003 AS name
FROM range(100000) t(i);
CREATE VIEW skewed AS SELECT id, CASE WHEN id % 10 > 0 THEN 7 ELSE id END AS key, name FROM tall`

func inPoolOf(t *testing.T, limit int64, setup string) *session {
	return variant{settings: engine.Settings{MemoryLimit: limit, Threads: 2}}.open(t, setup)
}

// Each join's build side is over the limit, whichever side that is.
var spillingJoins = []string{
	"SELECT count(*), sum(a.id - b.id), max(a.name || b.name) FROM tall a JOIN tall b ON a.key = b.id",
	"SELECT count(*), count(a.id), count(b.id), max(a.name || b.name) FROM tall a FULL JOIN tall b ON a.key = b.key + 1 AND a.id % 3 <> b.id % 3",
	"SELECT count(*), sum(id) FROM tall WHERE name NOT IN (SELECT name || CASE WHEN id % 4 = 0 THEN '1' ELSE '' END FROM tall)",
	"SELECT count(*), sum(id) FROM tall a WHERE EXISTS (FROM skewed b WHERE b.key = a.id AND b.name < a.name)",
	"SELECT count(*), count(b.id), max(a.name || b.name) FROM skewed a LEFT JOIN skewed b ON a.id = b.key AND a.name <> b.name",
	"SELECT count(*), count(a.id), max(a.name || b.name) FROM skewed a FULL JOIN skewed b ON a.key = b.id AND a.name <> b.name",
	"SELECT count(*), sum(b.id), max(b.name) FROM (FROM tall WHERE id % 50 = 1) a ASOF LEFT JOIN tall b ON a.key >= b.id",
	"SELECT count(*), sum(b.id), max(b.name) FROM (FROM skewed WHERE id % 49 = 1) a ASOF JOIN skewed b ON a.key = b.key AND a.id > b.id",
	"SELECT count(*), sum(id) FROM (FROM tall WHERE id % 50 = 1) a WHERE EXISTS (FROM tall b WHERE a.key > b.id * 2 AND a.key <= b.id * 2 + 1)",
	"SELECT count(*), max(a.name || b.name || c.name || d.name) FROM tall a JOIN tall b ON a.key = b.id JOIN tall c ON a.name = c.name JOIN tall d ON b.key = d.id",
}

var spillingSets = []string{
	"SELECT count(*), max(name) FROM (SELECT name, id % 2 FROM tall EXCEPT ALL SELECT name, id % 3 FROM skewed)",
	"SELECT count(*), sum(key), max(name) FROM (SELECT key, left(name, 28) AS name FROM skewed EXCEPT ALL SELECT key % 8, left(name, 28) FROM tall)",
	"SELECT count(*), sum(key), max(name) FROM (SELECT key % 9 AS key, left(name, 28) AS name FROM tall INTERSECT ALL SELECT nullif(key, 10) % 9, left(name, 28) FROM skewed)",
	"WITH a AS MATERIALIZED (FROM tall), b AS MATERIALIZED (FROM skewed) SELECT count(*), max(a.name || b.name), (SELECT max(name) FROM a), (SELECT min(name) FROM b) FROM a JOIN b ON a.key = b.id",
	"WITH RECURSIVE r(n, name) AS (SELECT 1::BIGINT, '' UNION SELECT (n * 5 + step) % 75011, 'not inline either ' || (n * 5 + step) % 75011 FROM r, range(3) s(step)) SELECT count(*), sum(n), max(name) FROM r",
}

func TestSpillingKeepsToTheLimit(t *testing.T) {
	const limit = 4 << 20
	queries := slices.Concat(spillingJoins, spillingSets)
	for i, want := range askDuckDB(t, spillViews, "", queries...) {
		s := inPoolOf(t, limit, spillViews)
		if diff := want.Error + difference(s.run(t, queries[i]), want, true); diff != "" {
			t.Errorf("%s\n%s", queries[i], diff)
		}
		if pool := s.engine.Pool(); pool.Spilled() == 0 || pool.Peak() > limit+limit/4 {
			t.Errorf("%s\nspilled %d bytes, and took %d with a limit of %d", queries[i], pool.Spilled(), pool.Peak(), limit)
		}
	}
}

// Four times the rows are four times the chunks, each of which a probe row must not have to meet.
func TestOrderedJoinsSpillInProportion(t *testing.T) {
	for _, join := range []string{"ASOF JOIN r b ON a.x > b.id", "FULL JOIN r b ON a.x >= b.id AND a.x < b.id + 2"} {
		var spilled []int64
		for _, rows := range []int{40000, 160000} {
			query := fmt.Sprintf(`WITH r AS NOT MATERIALIZED (SELECT i * 7919 %% %d AS id, nullif(i * 31 %% %[1]d, 7) AS x FROM range(%[1]d) t(i))
				SELECT count(*), sum(a.id %% 1009 * b.x), count(a.id), count(b.id) FROM r a %s`, rows, join)
			s, want := inPoolOf(t, 4<<20, spillViews), askDuckDB(t, spillViews, "", query)[0]
			if diff := want.Error + difference(s.run(t, query), want, true); diff != "" {
				t.Errorf("%s\n%s", query, diff)
			}
			spilled = append(spilled, s.engine.Pool().Spilled())
		}
		if spilled[0] == 0 || spilled[1] > 6*spilled[0] {
			t.Errorf("%s spills %d bytes", join, spilled)
		}
	}
}

func TestJoinsOfGiantRowsFinish(t *testing.T) {
	dir, queries := t.TempDir(), []string{
		"SELECT count(*), sum(a.id * b.id), sum(length(a.body) + length(b.body)) FROM giant a FULL JOIN giant b ON a.body = b.body AND a.id < b.id",
		"SELECT count(*), count(b.id) FROM giant a LEFT JOIN giant b ON a.id + b.id < 3 AND a.body <> b.body",
	}
	wants := askDuckDB(t, "CREATE TABLE giant AS SELECT i AS id, repeat('0123456789', 400000) || i % 6 AS body FROM range(12) t(i)", dir, queries...)
	s := inPoolOf(t, 32<<20, viewsOver(t, dir))
	for i, query := range queries {
		if diff := wants[i].Error + difference(s.run(t, query), wants[i], true); diff != "" {
			t.Errorf("%s\n%s", query, diff)
		}
	}
}

func TestJoinSpillsGradually(t *testing.T) {
	const query = "SELECT count(*), max(a.name || b.name) FROM tall a JOIN tall b ON a.name = b.name"
	want := askDuckDB(t, spillViews, "", query)[0]
	var spilled []int64
	for limit := int64(4 << 20); !slices.Contains(spilled, 0); limit += limit / 4 {
		s := inPoolOf(t, limit, spillViews)
		if diff := want.Error + difference(s.run(t, query), want, true); diff != "" {
			t.Fatalf("in %d bytes: %s", limit, diff)
		}
		spilled = append(spilled, s.engine.Pool().Spilled())
	}
	if len(spilled) < 3 || 2*spilled[len(spilled)-2] > spilled[0] {
		t.Errorf("as the limit grows by quarters, the join spills %d bytes", spilled)
	}
}

func TestQueriesShareASmallPool(t *testing.T) {
	queries := slices.Concat(spillingJoins[:5], spillingSets[2:4], []string{
		"SELECT * FROM tall ORDER BY name, id OFFSET 99995",
		"SELECT sum(n * id) FROM (SELECT id, rank() OVER (PARTITION BY key ORDER BY name) AS n FROM skewed)",
	})
	wants := askDuckDB(t, spillViews, "", queries...)
	s := inPoolOf(t, 8<<20, spillViews)
	var running sync.WaitGroup
	for i, query := range queries {
		running.Go(func() {
			got, err := s.execute(t.Context(), query)
			if diff := wants[i].Error + difference(got, wants[i], true); err != nil || diff != "" {
				t.Errorf("%s\n%s", query, fmt.Sprint(err, diff))
			}
		})
	}
	running.Wait()
	if pool := s.engine.Pool(); pool.Used() != 0 || pool.DiskUsed() != 0 {
		t.Errorf("%d bytes of memory and %d of disk are left", pool.Used(), pool.DiskUsed())
	}
}

package sqltest

import (
	"fmt"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
)

const scatteredTable = `
CREATE TABLE r AS
SELECT i AS id, nullif(i % 7 // 5, i % 50 - 49) AS k, nullif(i * 7919 % 601, i % 9 * 70) AS x, nullif(i * 31 % 211, 5) * 3 AS y,
	CASE WHEN i % 200 > 70 THEN 'a value that is not inline ' || i * 13 % 97 END AS name
FROM range(600) t(i)`

func compareWhenSpilling(t *testing.T, queries []string) {
	dir := t.TempDir()
	wants := askDuckDB(t, scatteredTable, dir, queries...)
	for _, forced := range []bool{false, true} {
		s := variant{settings: engine.Settings{ForceSpill: forced, Threads: 2}}.open(t, viewsOver(t, dir))
		for i, query := range queries {
			if diff := wants[i].Error + difference(s.run(t, query), wants[i], true); diff != "" {
				t.Errorf("%s\nspilling: %v\n%s", query, forced, diff)
			}
		}
	}
}

func TestJoinsOnInequalities(t *testing.T) {
	var queries []string
	for _, equality := range []string{"", "a.k = b.k AND "} {
		for _, op := range []string{"<", "<=", ">", ">="} {
			queries = append(queries, fmt.Sprintf("SELECT count(*), sum(a.id * b.y) FROM (FROM r WHERE x > -1) a ASOF LEFT JOIN r b ON %sa.x %s b.y", equality, op))
		}
		for _, on := range []string{"a.x >= b.y AND a.x < b.y + b.id % 3", "a.x < b.y AND a.id >= b.id + 400 AND a.name <> b.name"} {
			on = equality + on
			queries = append(queries,
				"SELECT count(*), sum(a.id * b.id) FROM r a JOIN r b ON "+on,
				"SELECT count(*), sum(a.id), sum(b.id) FROM r a FULL JOIN r b ON "+on,
				"SELECT count(*), sum(id) FROM r a WHERE NOT EXISTS (FROM r b WHERE "+on+")",
				"SELECT sum(id * (EXISTS (FROM r b WHERE "+on+"))::INT) FROM r a WHERE id % 9 = 1")
		}
	}
	compareWhenSpilling(t, append(queries, "SELECT id, x > ANY (SELECT y + 300 FROM r), x > ANY (SELECT id + 300 FROM r) FROM r ORDER BY id"))
}

func TestQuantilesOverWideFrames(t *testing.T) {
	var queries []string
	for _, frame := range []string{
		"ORDER BY id", "PARTITION BY k ORDER BY id ROWS BETWEEN 150 PRECEDING AND 20 PRECEDING", "ORDER BY id ROWS 50 PRECEDING",
		"ORDER BY id ROWS BETWEEN 100 PRECEDING AND 100 FOLLOWING EXCLUDE CURRENT ROW", "ORDER BY y GROUPS 60 PRECEDING",
	} {
		queries = append(queries, `SELECT median(x) OVER w, quantile_disc(name, [0, 0.3, 1]) OVER w, quantile_cont(y, [0.25, 1]) OVER w,
			median(x) FILTER (id > 300) OVER w, median(y) FILTER (id < 0) OVER w FROM r WINDOW w AS (`+frame+") ORDER BY id")
	}
	compareWhenSpilling(t, append(queries, "SELECT median(DISTINCT y) OVER (ORDER BY id) FROM r ORDER BY id"))
}

package sqltest

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const manyRows = `CREATE TABLE many AS
	SELECT i, i * 7919 % 290000 AS rare, nullif(i * 31 % 5003, 7) AS often, (i % 251 - 125)::TINYINT AS tiny, (i % 3 = 0) AS flag,
		(65535 - i % 40000)::USMALLINT AS high, nullif(i * 17 % 1009, 3) / 4 AS x,
		'https://' || ['www.', '', 'é.'][i % 3 + 1] || 'host' || i % 89 || '.org/' || i * 7919 % 10007 || '?q=' || i % 13 AS url
	FROM range(300000) t(i);
	CREATE TABLE items AS
	SELECT i AS id, nullif('a kind of thing, number ' || i % 37, 'a kind of thing, number 5') AS kind, 'b' || i % 611 AS brand, nullif(i % 7, 0) AS n
	FROM range(5000) t(i);`

// The shortcuts that only start after more rows than the corpus has.
func TestShortcutsOnManyRows(t *testing.T) {
	queries := []string{
		`SELECT count(*), sum(n * rare), sum(s), sum(mean), max(u), sum(length(l)) FROM
			(SELECT rare, count(*) AS n, sum(tiny) AS s, avg(x) AS mean, min(url) AS u, count(x) FILTER (flag)::VARCHAR AS l FROM many GROUP BY rare, 'k')`,
		`SELECT count(*), sum(n * tiny * high) FROM (SELECT tiny, flag, count(*) AS n, 1 AS high FROM many GROUP BY ALL
			UNION ALL SELECT 1, true, count(*), high FROM many GROUP BY high)`,
		`SELECT count(*), sum(n * k % 1009), sum(s % 1009) FROM (SELECT i // 3 * 100003 AS k, count(*) AS n, sum(rare) AS s FROM many GROUP BY k)`,
		`SELECT tiny, tiny + 1000, upper(url[9:9]), sum(tiny + 300), sum(high::INTEGER + 2) FILTER (flag), sum(tiny + -70000), sum(high::INTEGER + 1) FILTER (i < 0) FROM many GROUP BY ALL`,
		`SELECT count(*), sum(middle * often), round(sum(spread), 3) FROM (SELECT often, median(x) AS middle, stddev(x) AS spread FROM many GROUP BY often)`,
		`SELECT count(*), sum(d * n), sum(s), round(sum(mean), 3) FROM
			(SELECT count(DISTINCT often) AS d, count(*) AS n, sum(i) AS s, avg(x) AS mean FROM many GROUP BY tiny)`,
		`SELECT count(DISTINCT often), count(*), min(x) FROM many WHERE url = ''`,
		`SELECT count(*), sum(i) FROM (FROM many QUALIFY rank() OVER (PARTITION BY often ORDER BY tiny // 8 DESC) <= 3)`,
		`SELECT count(*), sum(i) FROM (FROM many QUALIFY row_number() OVER (PARTITION BY flag, high % 1000 ORDER BY x DESC NULLS FIRST, url, i) <= 2)`,
		`SELECT count(*), sum(i) FROM many WHERE url LIKE '%st7%/99%=1_'`,
		`SELECT count(*) FILTER (url LIKE '%https://é%'), count(*) FILTER (url LIKE '%?q=12%'), count(*) FILTER (url LIKE '%1https%') FROM many WHERE i % 4 > 0`,
		`SELECT regexp_replace(url, '^https?://(?:www\.)?([^/]+)/.*$', '\1'), count(*) FROM many WHERE regexp_matches(url, '\d7[?]q=1\b') GROUP BY 1`,

		// Keys that are the dictionaries of joins, with runs and without.
		`SELECT count(*), sum(c * length(kind || brand)), sum(s * n % 1009) FROM (SELECT a.kind, a.brand, b.n, flag, count(*) AS c, sum(i) AS s
			FROM many JOIN items a ON often = a.id JOIN items b ON i % 4999 = b.id GROUP BY ALL)`,
		`SELECT count(*), sum(c * c), count(kind), sum(s % 1009) FROM (SELECT kind, upper(brand), i // 40 * 100003, nullif(i // 9 % 5, 2) / 2, count(*) AS c, sum(rare) AS s
			FROM many LEFT JOIN items ON i // 20 % 6000 = id GROUP BY ALL)`,
		`SELECT kind, count(*), sum(100 // n) FROM many JOIN (SELECT id % 2500 AS id, kind, n - 1 AS n FROM items) ON often = id AND n + tiny % 1 <> 0 GROUP BY ALL`,
	}
	for _, sets := range []string{"ROLLUP (flag, tiny, often)", "CUBE (flag, tiny, often)", "GROUPING SETS ((often, tiny, flag), (flag), (tiny, often), (flag))"} {
		queries = append(queries, `SELECT g, count(*), count(often), sum(n * tiny), sum(s % 1009), round(sum(mean), 2), min(u), sum(f) FROM (
			SELECT grouping(flag, tiny, often) AS g, tiny, often, count(*) AS n, sum(i) AS s, avg(x) AS mean, max(url) AS u, count(x) FILTER (rare > 9999) AS f
			FROM many GROUP BY `+sets+`) GROUP BY g`)
	}
	queries = append(queries, `SELECT * FROM (SELECT rare % 7, rare // 2, count(*), sum(i) FROM many WHERE url LIKE '%absent%' GROUP BY ROLLUP (rare % 7, rare // 2))`)
	dir := t.TempDir()
	answers := askDuckDB(t, manyRows, dir, queries...)
	inVariants(t, viewsOver(t, dir), func(t *testing.T, s *session) {
		for i, query := range queries {
			expectAnswer(t, query, s.run(t, query), answers[i], false)
		}
	})
}

func TestAWideTopNReadsItsKeysFirst(t *testing.T) {
	queries := []string{
		`FROM many ORDER BY rare DESC, i LIMIT 5`,
		`FROM many ORDER BY tiny, i DESC LIMIT 4 OFFSET 9`,
		`FROM many WHERE high < 30000 ORDER BY often DESC NULLS FIRST, i LIMIT 7`,
		`FROM many WHERE high < 30000 AND high % 2 = 2 ORDER BY i LIMIT 7`,
		`SELECT upper(url), * FROM (SELECT *, rare % 1000 AS key FROM many) ORDER BY -key, i LIMIT 6`,
	}
	const tied = `FROM many ORDER BY flag DESC LIMIT 5 OFFSET 1` // DuckDB's sort is not stable
	dir := t.TempDir()
	wider := strings.Replace(manyRows, "AS url", "AS url, repeat('x', 100) AS padding", 1)
	answers := askDuckDB(t, wider, dir, append(queries, `FROM many ORDER BY flag DESC, i LIMIT 5 OFFSET 1`)...)
	setup := fmt.Sprintf(`COPY (FROM '%[1]s/many.parquet') TO '%[1]s/sliced.parquet' (ROW_GROUP_SIZE 4096, MODE 'overwrite');
		CREATE VIEW many AS FROM '%[1]s/sliced.parquet'`, dir)
	inVariants(t, setup, func(t *testing.T, s *session) {
		for i, query := range append(queries, tied) {
			expectAnswer(t, query, s.run(t, query), answers[i], true)
			if plan := fmt.Sprint(s.run(t, "EXPLAIN "+query).cells(true)); !strings.Contains(plan, "first finds the top") {
				t.Errorf("%s\nreads every column at once: %s", query, plan)
			}
		}
	})
}

func TestLargeValuesAreNotMadeForEntriesThatNoRowWants(t *testing.T) {
	const tables = `CREATE TABLE sizes AS SELECT i % 100 AS k, CASE WHEN i % 2 = 1 THEN 10000000 + i % 100 ELSE 3 END AS n FROM range(1000) t(i);`
	queries := []string{
		`SELECT sum(length(repeat('x', n))) FROM range(10000) t(i) JOIN sizes ON i % 50 * 2 = k`,
		`SELECT sum(len(range(n // 8))) FROM range(10000) t(i) JOIN sizes ON i % 50 * 2 = k`,
		`SELECT sum(length(repeat('x', n))) FROM sizes WHERE k % 2 = 0`,
	}
	dir := t.TempDir()
	answers := askDuckDB(t, tables, dir, queries...)
	s := variants[0].open(t, viewsOver(t, dir))
	for i, query := range queries {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		expectAnswer(t, query, s.run(t, query), answers[i], false)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 50<<20 {
			t.Errorf("%s\nallocated %d bytes", query, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

// inVariants runs a test in those variants that are quick on many rows.
func inVariants(t *testing.T, setup string, test func(*testing.T, *session)) {
	for _, v := range variants {
		if slices.Contains([]string{"default", "one-thread", "no-assembly", "three-workers"}, v.name) {
			t.Run(v.name, func(t *testing.T) { test(t, v.open(t, setup)) })
		}
	}
}

func expectAnswer(t *testing.T, query string, got, want answer, ordered bool) {
	t.Helper()
	if got.Error+want.Error != "" || !slices.EqualFunc(got.cells(ordered), want.cells(ordered), slices.Equal) {
		t.Errorf("%s\ngot %v %s\nwant %v %s", query, got.cells(ordered), got.Error, want.cells(ordered), want.Error)
	}
}

package sqltest

import (
	"slices"
	"testing"
)

// The shortcuts that only start after more rows than the corpus has.
func TestShortcutsOnManyRows(t *testing.T) {
	const tables = `CREATE TABLE many AS
		SELECT i, i * 7919 % 290000 AS rare, nullif(i * 31 % 5003, 7) AS often, (i % 251 - 125)::TINYINT AS tiny, (i % 3 = 0) AS flag,
			(65535 - i % 40000)::USMALLINT AS high, nullif(i * 17 % 1009, 3) / 4 AS x,
			'https://' || ['www.', '', 'é.'][i % 3 + 1] || 'host' || i % 89 || '.org/' || i * 7919 % 10007 || '?q=' || i % 13 AS url
		FROM range(300000) t(i);`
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
	}
	dir := t.TempDir()
	answers := askDuckDB(t, tables, dir, queries...)
	for _, v := range variants {
		if !slices.Contains([]string{"default", "one-thread", "no-assembly", "three-workers"}, v.name) {
			continue
		}
		t.Run(v.name, func(t *testing.T) {
			s := v.open(t, viewsOver(t, dir))
			for i, query := range queries {
				got, want := s.run(t, query), answers[i]
				if got.Error+want.Error != "" || !slices.EqualFunc(got.cells(false), want.cells(false), slices.Equal) {
					t.Errorf("%s\ngot %v %s\nwant %v %s", query, got.cells(false), got.Error, want.cells(false), want.Error)
				}
			}
		})
	}
}

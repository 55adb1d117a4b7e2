package sqltest

import (
	"strings"
	"sync"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
)

// skewedTable has one group, and one partition, with most of its rows and several times the limit below.
const skewedTable = `
CREATE TABLE skewed AS
SELECT i AS id, CASE WHEN i % 10 = 0 THEN i % 1000 + 1 ELSE 0 END AS k, i * 7919 % 50021 AS x,
	CASE WHEN i % 7 > 2 THEN 'a value that is not inline ' || i * 31 % 40009 END AS name
FROM range(120000) t(i)`

const smallLimit = 4 << 20

func skewedQueries() []string {
	queries := []string{
		"SELECT median(x), quantile_cont(x, [0.1, 0.9]), quantile_disc(name, 0.3), first(id ORDER BY name, id), mode(x // (id % 5 + 1) % 9) FROM skewed",
		"SELECT k, median(x), quantile_disc(name, 0.7), count(DISTINCT name), histogram(x % 3) FROM skewed GROUP BY k ORDER BY k",
		"SELECT k, hash FROM (SELECT k, md5(string_agg((x % 10)::VARCHAR, '' ORDER BY id DESC)) AS hash FROM skewed GROUP BY k) ORDER BY k",
		"SELECT * FROM skewed ORDER BY name DESC, x, id LIMIT 3 OFFSET 100000",
	}
	for _, calls := range [][]string{
		{"row_number() OVER w", "ntile(7) OVER w", "lag(x, 20000, -1) OVER w", "length(lead(name, 3 IGNORE NULLS) OVER w)", "sum(x) OVER w", "nth_value(x, 30000) OVER w"},
		{"rank() OVER p", "dense_rank() OVER p", "floor(cume_dist() OVER p * 1000)", "sum(id) OVER p", "count(DISTINCT name) OVER p", "median(x) OVER (PARTITION BY k)"},
		{"sum(id) OVER (p RANGE BETWEEN 9000 PRECEDING AND 3 FOLLOWING)", "max(id) OVER (p GROUPS BETWEEN 2 FOLLOWING AND 5000 FOLLOWING)", "count(name) OVER (p GROUPS 7 PRECEDING EXCLUDE TIES)"},
		{"length(min(name) OVER (w ROWS 100 PRECEDING))", "sum(x) FILTER (id % 3 = 0) OVER (w ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)", "count(DISTINCT x % 9) OVER (w ROWS 5 PRECEDING)"},
		{"median(id) OVER w", "length(quantile_disc(name, 0.3) FILTER (id % 3 = 0) OVER (w ROWS BETWEEN 30000 PRECEDING AND 9 PRECEDING))"},
		{"(quantile_cont(id, [0.25, 1]) OVER (p RANGE BETWEEN 9000 PRECEDING AND 3 FOLLOWING EXCLUDE TIES))[1]"},
	} {
		var items, sums []string
		for i, call := range calls {
			name := string(rune('a' + i))
			items, sums = append(items, call+" AS "+name), append(sums, "sum(("+name+" * 2)::BIGINT % 1000003 * (id % 1009))")
		}
		queries = append(queries, "SELECT "+strings.Join(sums, ", ")+" FROM (SELECT id, "+strings.Join(items, ", ")+
			" FROM skewed WINDOW w AS (PARTITION BY k ORDER BY x, id), p AS (PARTITION BY k ORDER BY x))")
	}
	return queries
}

func TestSkew(t *testing.T) {
	dir, queries := t.TempDir(), skewedQueries()
	wants := askDuckDB(t, skewedTable, dir, queries...)
	small := variant{settings: engine.Settings{MemoryLimit: smallLimit, Threads: 2}}

	t.Run("answers", func(t *testing.T) {
		for _, v := range []variant{{}, small} {
			s := v.open(t, viewsOver(t, dir))
			for i, query := range queries {
				before := s.engine.Pool().Spilled()
				if diff := wants[i].Error + difference(s.run(t, query), wants[i], true); diff != "" {
					t.Errorf("%s\n%s", query, diff)
				}
				if spilled := s.engine.Pool().Spilled() > before; spilled != (v.settings.MemoryLimit != 0) {
					t.Errorf("%s\nspilled: %v", query, spilled)
				}
			}
			if peak := s.engine.Pool().Peak(); v.settings.MemoryLimit != 0 && peak > 2*smallLimit {
				t.Errorf("the pool reached %d bytes", peak)
			}
		}
	})
	t.Run("at once", func(t *testing.T) {
		const limit = 4 * smallLimit
		s := variant{settings: engine.Settings{MemoryLimit: limit, Threads: 2}}.open(t, viewsOver(t, dir))
		var all sync.WaitGroup
		for i, query := range queries {
			all.Go(func() {
				got, err := s.execute(t.Context(), query)
				if diff := difference(got, wants[i], true); err != nil || diff != "" {
					t.Errorf("%s\n%v %s", query, err, diff)
				}
			})
		}
		all.Wait()
		if pool := s.engine.Pool(); pool.Peak() > limit+limit/4 || pool.Used() != 0 || pool.DiskUsed() != 0 {
			t.Errorf("the pool reached %d bytes, and still has %d, and %d on disk", pool.Peak(), pool.Used(), pool.DiskUsed())
		}
	})
	t.Run("refusals", func(t *testing.T) {
		s := small.open(t, viewsOver(t, dir))
		for query, want := range map[string]string{
			"SELECT list(name) FROM skewed":                                  "the result of one group is too large: aggregate needs at least",
			"SET spill_limit = '100KiB'; SELECT * FROM skewed ORDER BY name": "sort needs more disk than the spill limit of 100 KiB: raise --spill-limit",
		} {
			if got := s.run(t, "RESET spill_limit; "+query).Error; !strings.Contains(got, want) || s.engine.Pool().DiskUsed() != 0 {
				t.Errorf("%s\ngave %q", query, got)
			}
		}
	})
}

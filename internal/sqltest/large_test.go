package sqltest

import (
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
)

// largeTables has more rows than fit in the memory limit below, and values larger than a batch.
const largeTables = `
CREATE TABLE tall AS
SELECT i AS id, i * 2654435761 % 1000003 AS key, 'a name that is not inline ' || i * 7919 % 250007 AS name, [i, NULL] AS list
FROM range(400000) t(i);
CREATE TABLE wide AS SELECT i AS id, CASE WHEN i <> 2 THEN repeat('0123456789', 1000000) || i % 3 END AS body FROM range(5) t(i)`

func TestLarge(t *testing.T) {
	tall := []string{
		"SELECT count(*), sum(key * n) FROM (SELECT key, count(*) AS n FROM tall GROUP BY key)",
		"SELECT count(*), sum(n * l[1]), max(name) FROM (SELECT name, count(DISTINCT key) AS n, min(list) AS l FROM tall GROUP BY name)",
		"SELECT count(*) FROM (SELECT name, id % 3 FROM tall UNION SELECT name, id % 5 FROM tall)",
		"SELECT * FROM tall ORDER BY name DESC, key OFFSET 399990",
		"SELECT * FROM tall ORDER BY name, key LIMIT 5 OFFSET 300000",
	}
	wide := []string{
		"SELECT id, length(body) FROM wide WHERE body LIKE '%91' ORDER BY id",
		"SELECT a.id, b.id, length(b.body) FROM wide a LEFT JOIN wide b ON a.body = b.body ORDER BY 1, 2",
		"SELECT id, substring(body, 9999998) FROM wide ORDER BY body DESC, id",
		"SELECT min(id), substring(body, 9999998) FROM wide GROUP BY body ORDER BY 1",
	}
	dir := t.TempDir()
	wants := askDuckDB(t, largeTables, dir, append(tall, wide...)...)
	for _, c := range []struct {
		variant
		queries []string
		wants   []answer
	}{
		{variant{name: "tall"}, tall, wants},
		{variant{name: "tall-in-16MiB", settings: engine.Settings{MemoryLimit: 16 << 20, Threads: 4}}, tall, wants},
		{variant{name: "wide"}, wide, wants[len(tall):]},
		{variant{name: "wide-spilled", settings: engine.Settings{ForceSpill: true}}, wide, wants[len(tall):]},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := c.open(t, viewsOver(t, dir))
			for i, query := range c.queries {
				if diff := c.wants[i].Error + difference(s.run(t, query), c.wants[i], true); diff != "" {
					t.Errorf("%s\n%s", query, diff)
				}
			}
		})
	}
}

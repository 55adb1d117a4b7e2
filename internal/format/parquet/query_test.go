package parquet_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// query returns a statement's values, with spaces between them.
func query(t *testing.T, settings engine.Settings, text string) string {
	t.Helper()
	statements, err := sql.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	result, err := engine.NewSession(settings).Execute(t.Context(), statements[0])
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	var values []string
	for batch, err := range result.Batches {
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for i := range batch.Len * len(batch.Columns) {
			values = append(values, batch.Columns[i%len(batch.Columns)].Value(i/len(batch.Columns)).String())
		}
	}
	return strings.Join(values, " ")
}

// meter counts what a server sends.
type meter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (m meter) Write(data []byte) (int, error) {
	m.bytes.Add(int64(len(data)))
	return m.ResponseWriter.Write(data)
}

func TestQueriesDownloadOnlyWhatTheyNeed(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "t.parquet")
	query(t, engine.Settings{}, `COPY (SELECT range AS id, {'small': range % 3, 'large': random()} AS s FROM range(1000000))
		TO '`+path+`' (ROW_GROUP_SIZE 1000000, COMPRESSION uncompressed)`)
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	var bytes, requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.ServeFile(meter{w, &bytes}, r, path)
	}))
	defer server.Close()
	for _, c := range []struct {
		text, want  string
		maxRequests int64
	}{
		{"SELECT count(*) FROM t", "1000000", 2}, // one lists the file, and one reads its footer
		{"SELECT sum(s.small) FROM t", "999999", 3},
		{"SELECT id, s.small, s.large < 1 FROM t WHERE id IN (5, 500000)", "5 2 true 500000 2 true", 10},
		{"SELECT count(s.large) FROM t JOIN range(70000, 70010) r ON id = r.range", "10", 6},
	} {
		bytes.Store(0)
		requests.Store(0)
		got := query(t, engine.Settings{}, strings.Replace(c.text, "FROM t", "FROM '"+server.URL+"/t.parquet'", 1))
		if got != c.want || bytes.Load() > info.Size()/8 || requests.Load() > c.maxRequests {
			t.Errorf("%s: got %s, want %s; %d requests for %d of %d bytes", c.text, got, c.want, requests.Load(), bytes.Load(), info.Size())
		}
	}
}

func TestOnlyTheFieldsThatAreUsedAreScanned(t *testing.T) {
	path := "'" + filepath.Join(t.TempDir(), "t.parquet") + "'"
	query(t, engine.Settings{}, `COPY (SELECT range AS id, CASE WHEN range > 0 THEN {'a': range, 'b': {'c': -range, 'd': 'x'}} END AS s FROM range(4)) TO `+path)
	for text, want := range map[string]string{
		"SELECT s.A FROM t": "s.a",
		"SELECT s.b.c FROM t WHERE s.a > 1 ORDER BY s.b.c LIMIT 1":                 "s.a, s.b.c",
		"SELECT s.b.c, s.b FROM t":                                                 "s.b",
		"SELECT max(s.b.d) FROM t JOIN range(3) r ON id = r.range":                 "s.b.d",
		"SELECT s.a FROM (SELECT * FROM t ORDER BY -id LIMIT 2) WHERE id > 2":      "s.a",
		"SELECT s FROM t WHERE s.a > 1":                                            "",
		"SELECT s.a, s::VARCHAR FROM t":                                            "",
		"SELECT s.a FROM t ORDER BY s":                                             "",
		"SELECT count(DISTINCT s), min(s.a) FROM t":                                "",
		"SELECT s FROM t WHERE s.a = 1 UNION ALL SELECT NULL":                      "",
		"WITH w AS (FROM t WHERE s.a > 2 + random() / 2) SELECT x.s FROM w x, w y": "",
	} {
		text = strings.Replace(text, "FROM t", "FROM "+path, 1)
		fields := regexp.MustCompile(`fields: ([\w.]+(, [\w.]+)*)|$`).FindStringSubmatch(query(t, engine.Settings{}, "EXPLAIN "+text))[1]
		got, whole := query(t, engine.Settings{PlanThroughJSON: true}, text), query(t, engine.Settings{NoOptimizer: true}, text)
		if fields != want || got != whole {
			t.Errorf("%s: scans %q and gives %s; want %q and %s", text, fields, got, want, whole)
		}
	}
}

// Every page is overwritten, so an answer shows that none was read.
func TestPartitionsAreCountedFromTheirFooters(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "t")
	query(t, engine.Settings{}, `COPY (SELECT random() AS x, range % 3 AS k FROM range(1000)) TO '`+dir+`' (FORMAT parquet, PARTITION_BY (k))`)
	paths, err := filepath.Glob(filepath.Join(dir, "k=*", "*.parquet"))
	for i := 0; i < len(paths) && err == nil; i++ {
		var data []byte
		if data, err = os.ReadFile(paths[i]); err == nil {
			clear(data[:2000])
			err = os.WriteFile(paths[i], data, 0o600)
		}
	}
	got := query(t, engine.Settings{}, "SELECT k, count(*) FROM '"+dir+"' WHERE k < 2 GROUP BY k ORDER BY k")
	if err != nil || len(paths) != 3 || got != "0 334 1 333" {
		t.Errorf("got %s from %d files: %v", got, len(paths), err)
	}
}

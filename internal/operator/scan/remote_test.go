package scan_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/storage/storagetest"
)

// The table has the ids from 0 to 199,999 in 40 row groups of about 200 KiB.
const (
	rowGroups  = 40
	writeTable = `
import hashlib, sys, pyarrow as pa, pyarrow.csv, pyarrow.parquet as pq
ids = range(200_000)
table = pa.table({"id": ids, "k": [i % 3 for i in ids], "text": [hashlib.md5(b"%d" % i).hexdigest() for i in ids]})
pq.write_table(table, sys.argv[1] + "/t.parquet", row_group_size=5000, data_page_size=4096, use_dictionary=False)
pyarrow.csv.write_csv(table, sys.argv[1] + "/t.csv")`
	summary     = "SELECT count(*), sum(id), sum(k), sum(length(text)) FROM "
	wantSummary = "200000 19999900000 199999 6400000"
)

// query returns the values that a statement gives, or else its error, and checks that it kept no memory.
func query(t *testing.T, settings engine.Settings, text string) (result string, peak int64) {
	t.Helper()
	settings.Threads, settings.PlanThroughJSON, settings.Storage.Backoff = 3, true, time.Millisecond
	session := engine.NewSession(settings)
	defer session.Close()
	values, err := valuesOf(t, session, text)
	if used := session.Pool().Used(); used != 0 {
		t.Errorf("%s: %d bytes are still taken", text, used)
	}
	if err != nil {
		return err.Error(), 0
	}
	return strings.Join(values, " "), session.Pool().Peak()
}

func valuesOf(t *testing.T, session *engine.Session, text string) (values []string, _ error) {
	statements, err := sql.Parse(text)
	if err != nil {
		return nil, err
	}
	result, err := session.Execute(t.Context(), statements[0])
	if err != nil {
		return nil, err
	}
	for batch, err := range result.Batches {
		if err != nil {
			return nil, err
		}
		for row := range batch.Len {
			for _, column := range batch.Columns {
				values = append(values, column.Value(row).String())
			}
		}
	}
	return values, nil
}

func expectIn(t *testing.T, settings engine.Settings, text, want string) {
	t.Helper()
	if got, _ := query(t, settings, text); !strings.Contains(got, want) || strings.Contains(got, "HUSH") {
		t.Errorf("%s: got %q, want %q and no secret", text, got, want)
	}
}

func TestScanOverHTTP(t *testing.T) {
	directory := t.TempDir()
	oracle.Run(t, writeTable, directory)
	// Each query that is watched needs a server of its own, as a cancelled request may arrive late.
	serve := func(t *testing.T) (proxy *storagetest.Proxy, table string) {
		proxy = storagetest.NewProxy(http.FileServer(http.Dir(directory)))
		t.Cleanup(proxy.Close)
		return proxy, "'" + strings.Replace(proxy.URL, "//", "//me:HUSH@", 1) + "/t.parquet?signature=HUSH'"
	}

	t.Run("requests", func(t *testing.T) {
		// Two requests give the size and the footer. Any other is for one row group.
		for _, test := range []struct {
			text, want string
			groups     int
		}{
			{summary + "$", wantSummary, rowGroups},
			{"SELECT count(*) FROM $", "200000", 0},
			{"SELECT id, length(text) FROM $ LIMIT 2", "0 32 1 32", 1},
			{"SELECT id FROM $ LIMIT 1 OFFSET 5000", "5000", 3},
			{"SELECT sum(id), max(length(text)) FROM $ JOIN (VALUES (70000), (70001)) v(id) USING (id)", "140001 32", 1},
		} {
			proxy, table := serve(t)
			expectIn(t, engine.Settings{Threads: 2}, strings.Replace(test.text, "$", table, 1), test.want)
			if got := len(proxy.Requests()); got > 2+test.groups {
				t.Errorf("%s: %d requests, want at most %d", test.text, got, 2+test.groups)
			}
		}
	})
	t.Run("memory", func(t *testing.T) {
		_, table := serve(t)
		for _, limit := range []int64{600 << 10, 4 << 20} { // the first leaves no room for any split
			if got, peak := query(t, engine.Settings{MemoryLimit: limit}, summary+table); got != wantSummary || peak > 4<<20 {
				t.Errorf("with a limit of %d: got %s and a peak of %d", limit, got, peak)
			}
		}
	})
	t.Run("secrets", func(t *testing.T) {
		proxy, table := serve(t)
		expectIn(t, engine.Settings{}, "EXPLAIN SELECT * FROM "+table, proxy.URL+"/t.parquet")
		expectIn(t, engine.Settings{}, "SELECT * FROM read_parquet("+table+", filename = true) LIMIT 1", proxy.URL+"/t.parquet")
		expectIn(t, engine.Settings{}, "SELECT * FROM "+strings.Replace(table, "t.parquet", "none.parquet", 1), "404")
		client := storage.NewClient(storage.Config{})
		defer client.Close()
		source, err := formats.NewSource(t.Context(), &format.Env{Storage: client}, "", strings.Trim(table, "'"))
		if plan, _ := json.Marshal(source); err != nil || strings.Contains(string(plan), "HUSH") {
			t.Errorf("got %s and error %v", plan, err)
		}
	})
	t.Run("faults", func(t *testing.T) {
		proxy, table := serve(t)
		proxy.SetFaults(storagetest.Every(2, storagetest.CutBody, storagetest.Reset, storagetest.Unavailable))
		expectIn(t, engine.Settings{}, summary+table, wantSummary)
		expectIn(t, engine.Settings{}, summary+"'"+proxy.URL+"/t.csv'", wantSummary)
		proxy.SetFaults(storagetest.Every(20, storagetest.Denied))
		expectIn(t, engine.Settings{}, summary+table, "t.parquet: the server answered 403")
	})
	t.Run("an early end does not wait for reads", func(t *testing.T) {
		proxy, table := serve(t)
		proxy.SetFaults(func(r *http.Request) storagetest.Fault {
			var offset int
			if _, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d", &offset); 2<<20 < offset && offset < 6<<20 {
				return storagetest.StallBody
			}
			return storagetest.None
		})
		patient := engine.Settings{Storage: storage.Config{Timeout: time.Hour}}
		expectIn(t, patient, "SELECT CAST(text AS INTEGER), id FROM "+table, "INTEGER")
	})
	t.Run("change", func(t *testing.T) {
		proxy, table := serve(t)
		requests := 0
		proxy.SetFaults(func(*http.Request) storagetest.Fault {
			if requests++; requests == 10 {
				if err := os.Chtimes(filepath.Join(directory, "t.parquet"), time.Time{}, time.Now().Add(time.Hour)); err != nil {
					t.Error(err)
				}
			}
			return storagetest.None
		})
		expectIn(t, engine.Settings{}, summary+table, "t.parquet: the file has changed")
	})
}

func TestSQLOnS3Server(t *testing.T) {
	bucket, directory := storagetest.S3(t), t.TempDir()
	oracle.Run(t, writeTable, directory)
	for _, name := range []string{"t.parquet", "t.csv"} {
		if err := bucket.Upload(t.Context(), "in/"+name, filepath.Join(directory, name)); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 1100 { // more than one page of a listing
		if err := bucket.Put(t.Context(), fmt.Sprintf("many/p=%d/%04d.csv", i%2, i), fmt.Appendf(nil, "n\n%d\n", i)); err != nil {
			t.Fatal(err)
		}
	}
	bucket.Proxy.SetDelay(2 * time.Millisecond)
	for _, step := range [][2]string{
		{summary + "'$/in/t.parquet'", wantSummary},
		{summary + "'$/in/*.csv'", wantSummary},
		{"SELECT count(*), sum(n), sum(p) FROM '$/many'", "1100 604450 550"},
		{"COPY (SELECT * FROM '$/in/t.parquet') TO '$/out/one.jsonl'", ""},
		{summary + "'$/out/one.jsonl'", wantSummary},
		{"COPY (SELECT * FROM '$/in/t.csv') TO '$/table' (FORMAT parquet, PARTITION_BY (k))", ""},
		{summary + "'$/table'", wantSummary},
		{"COPY (SELECT * FROM '$/table') TO '$/table' (FORMAT parquet, PARTITION_BY (k))", "the directory has data"},
		{"COPY (SELECT * FROM '$/table' WHERE id < 3) TO '$/table' (FORMAT parquet, PARTITION_BY (k), MODE append)", ""},
		{"SELECT count(*) FROM '$/table'", "200003"},
		{"COPY (SELECT * FROM '$/table' WHERE id = 1) TO '$/table' (FORMAT parquet, PARTITION_BY (k), MODE overwrite_partitions)", ""},
		{"SELECT k, count(*) FROM '$/table' GROUP BY k ORDER BY k", "0 66668 1 2 2 66667"},
		{"COPY (SELECT id FROM '$/table' WHERE id < 5) TO '$/table' (FORMAT parquet, MODE overwrite)", ""},
		{"SELECT id FROM '$/table/**/*.parquet' ORDER BY id", "0 0 1 1 2 2 3"},
	} {
		bucket.Proxy.SetFaults(storagetest.Every(3, storagetest.LostReply, storagetest.Unavailable, storagetest.CutBody, storagetest.Throttled, storagetest.Reset))
		got, _ := query(t, engine.Settings{Storage: bucket.Config}, strings.ReplaceAll(step[0], "$", bucket.URL))
		if !strings.Contains(got, step[1]) || step[1] == "" && strings.Contains(got, ": ") {
			t.Fatalf("%s: got %q, want %q", step[0], got, step[1])
		}
	}
}

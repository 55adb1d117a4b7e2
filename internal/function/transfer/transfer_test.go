package transfer_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage/storagetest"
)

const limit = 64 << 20

// run returns the rows of a query as text, and the most memory that it took.
func run(t *testing.T, query string, perBatch func()) (_ string, peak int64, err error) {
	session := engine.NewSession(engine.Settings{Threads: 2, MemoryLimit: limit, PlanThroughJSON: true})
	defer session.Close()
	defer func() {
		if session.Pool().Used() != 0 {
			t.Errorf("%s left %d bytes in use", query, session.Pool().Used())
		}
	}()
	statements, err := sql.Parse(query)
	if err != nil {
		return "", 0, err
	}
	result, err := session.Execute(t.Context(), statements[0])
	if err != nil {
		return "", 0, err
	}
	var lines []string
	for batch, err := range result.Batches {
		if err != nil {
			return "", 0, err
		}
		for row := range batch.Len {
			var cells []string
			for _, column := range batch.Columns {
				cells = append(cells, column.Value(row).String())
			}
			lines = append(lines, strings.Join(cells, " "))
		}
		if perBatch != nil {
			perBatch()
		}
	}
	return strings.Join(lines, "\n"), session.Pool().Peak(), nil
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func expect(t *testing.T, query, want string) {
	t.Helper()
	got, _, err := run(t, query, nil)
	if part, fails := strings.CutPrefix(want, "error: "); fails != (err != nil) || fails && !strings.Contains(err.Error(), part) || !fails && got != want {
		t.Errorf("%s\n\tgot %q, %v\n\twant %s", query, got, err, want)
	} else if fails && strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret is in %v", err)
	}
}

// The server answers only once it has had eight requests at a time, and the first row only after the last.
func TestConnectionsAreFullReusedAndPassASlowRow(t *testing.T) {
	const rows, connections = 2500, 8
	var arrived, active, opened atomic.Int64
	full, last := make(chan struct{}), make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if active.Add(1) > connections {
			t.Error("too many requests at once")
		}
		switch arrived.Add(1) {
		case connections:
			close(full)
		case rows:
			close(last)
		}
		gate := full
		if r.URL.Path == "/0" {
			gate = last
		}
		select {
		case <-gate:
		case <-r.Context().Done():
		}
		active.Add(-1)
		_, _ = io.WriteString(w, r.URL.Path[1:])
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	var want []string
	for i := range rows {
		want = append(want, fmt.Sprint(i, " ", i))
	}
	expect(t, fmt.Sprintf("SELECT i, download('%s/' || i, max_connections := %d, timeout := 60) FROM range(%d) t(i)", server.URL, connections, rows), strings.Join(want, "\n"))
	if opened.Load() > 3*connections {
		t.Errorf("%d connections were opened", opened.Load())
	}
}

func TestMemoryIsBoundedWhateverTheSizes(t *testing.T) {
	large := make([]byte, 5<<20)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(r.URL.Path[1:])
		body := large[:len(large)/100]
		if i%500 >= 480 { // enough together to fill the pool
			body = large
		}
		if i%2 == 0 {
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		}
		_, _ = w.Write(body)
	})
	slow := func() { time.Sleep(time.Millisecond) }
	got, peak, err := run(t, fmt.Sprintf("SELECT octet_length(download('%s/' || i)) FROM range(1000) t(i)", url), slow)
	if err != nil || strings.Count(got, "5242880") != 40 || strings.Count(got, "\n") != 999 || peak > limit/2 {
		t.Errorf("%d rows with a peak of %d bytes: %v", strings.Count(got, "\n")+1, peak, err)
	}
	expect(t, fmt.Sprintf("SELECT i FROM range(100000) t(i) WHERE octet_length(download('%s/' || i)) > 1e6 LIMIT 1", url), "480")
	expect(t, fmt.Sprintf("SELECT download('%s/480', max_bytes := 100000)", url), "error: larger than the limit of 100000 bytes")
	expect(t, fmt.Sprintf("SELECT download('%s/481', max_bytes := 5242879)", url), "error: larger than the limit")
	expect(t, fmt.Sprintf("SELECT octet_length(download('%s/481', max_bytes := 5242880))", url), "5242880")
}

// Each split of a job with a checkpoint runs the stage anew.
func TestSplitsInFlightShareTheConnections(t *testing.T) {
	t.Chdir(t.TempDir())
	var active atomic.Int64
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if active.Add(1) > 3 {
			t.Error("too many requests at once")
		}
		time.Sleep(5 * time.Millisecond)
		active.Add(-1)
		_, _ = io.WriteString(w, "abc")
	})
	for _, query := range []string{
		"COPY (FROM range(60) t(i)) TO 'in.parquet' (ROW_GROUP_SIZE 10)",
		"COPY (SELECT download('" + url + "/' || i, max_connections := 3) AS data FROM 'in.parquet') TO 'out' (CHECKPOINT 'ck')",
	} {
		if _, _, err := run(t, query, nil); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, "SELECT count(*) FROM 'out' WHERE data = 'abc'", "60")
}

func TestRetries(t *testing.T) {
	var calls atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch n := calls.Add(1); {
		case r.URL.Path == "/later":
			w.Header().Set("Retry-After", "100")
			w.WriteHeader(http.StatusTooManyRequests)
		case n == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			w.Header().Set("Content-Length", "5")
			_, _ = io.WriteString(w, "whole"[:min(5, 2*n-1)])
		}
	})
	expect(t, "SELECT download('"+url+"')", "whole")
	calls.Store(0)
	expect(t, "SELECT download('"+url+"/later?key=hunter2', timeout := 0.7)", "error: within its timeout of 700ms")
	if calls.Load() > 1 {
		t.Errorf("%d requests came before the time that the server named", calls.Load())
	}
}

func TestAllowHoldsForRedirects(t *testing.T) {
	var reached atomic.Int64
	other := serve(t, func(w http.ResponseWriter, _ *http.Request) { reached.Add(1); _, _ = io.WriteString(w, "inside") })
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+"/?key=hunter2", http.StatusFound)
	})
	for _, url := range []string{first, other, strings.Replace(other, "//", "//hunter2:"+first[len("http://"):]+"@", 1), t.TempDir(), "file://" + t.TempDir()} {
		expect(t, fmt.Sprintf("SELECT download('%s', allow := '%s')", url, first), "error: allow does not list")
	}
	expect(t, fmt.Sprintf("SELECT download('%s', allow := 'http://127.0.0.1, https://*:*')", other), "error: allow does not list")
	expect(t, fmt.Sprintf("SELECT upload('x', '%s/a')", first), "error: 302")
	if reached.Load() != 0 {
		t.Error("the other server was reached")
	}
	expect(t, fmt.Sprintf("SELECT download('%s', allow := '%s, %s')", first, first, other), "inside")
	expect(t, fmt.Sprintf("SELECT download('%s', allow := 'http://*:*')", first), "inside")
	for _, entry := range []string{"example.com", "https://example.com/images", "https://a*.com", "file:///data"} {
		expect(t, "SELECT download(NULL, allow := '"+entry+"')", "error: cannot allow")
	}
}

func TestUploadsComeBack(t *testing.T) {
	var files sync.Map
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			data, _ := io.ReadAll(r.Body)
			files.Store(r.URL.Path, data)
		} else if data, ok := files.Load(r.URL.Path); ok {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data.([]byte)))
		} else {
			http.NotFound(w, r)
		}
	})
	expectRoundTrip(t, t.TempDir()+"/a*/")
	expectRoundTrip(t, url+"/")
}

func TestWithAnS3Server(t *testing.T) {
	bucket := storagetest.S3(t)
	for name, value := range bucket.Environment() {
		t.Setenv(name, value)
	}
	bucket.Proxy.SetFaults(storagetest.Every(3, storagetest.Reset, storagetest.Unavailable))
	expectRoundTrip(t, bucket.URL+"/a*/")
}

func expectRoundTrip(t *testing.T, folder string) {
	expect(t, "SELECT download(u), file_size(file(u)), file_exists(u), file_exists(u || 'x') FROM (SELECT upload(x, '"+folder+"') AS u FROM (VALUES ('abc'), (''), (NULL)) t(x))",
		"abc 3 true false\n 0 true false\nNULL NULL NULL NULL")
}

func TestMistakes(t *testing.T) {
	for call, want := range map[string]string{
		"download('a', retries := 1)":                        "there is no option",
		"download('a', max_connections := 0)":                "from 1 to 1024",
		"download('a', on_error := 'skip')":                  "'raise' or 'null'",
		"download('a', on_error := 'raise', rejects := 'r')": "must be 'null'",
		"download('a', 5)":                                   "name := value",
		"download('-')":                                      "standard input",
		"download('.')":                                      "a directory",
		"download('a', profile := 9, on_error := 'null')":    "credentials",
	} {
		expect(t, "SELECT "+call, "error: "+want)
	}
	expect(t, "SELECT CASE WHEN i > 5 THEN download('none' || i) END FROM range(2) t(i)", "NULL\nNULL")
}

package tailrace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

// analyzed returns a query's profile, by way of its JSON.
func analyzed(t *testing.T, s *Session, query string) *profile.Profile {
	t.Helper()
	_, rows, err := s.Query(t.Context(), "EXPLAIN (ANALYZE, FORMAT JSON) "+query)
	check(t, err)
	for row, err := range rows {
		check(t, err)
		p, err := profile.Read(strings.NewReader(row[0].(string)))
		check(t, err)
		return p
	}
	t.Fatal("no profile")
	return nil
}

// named returns the first operator whose line starts so.
func named(t *testing.T, p *profile.Profile, start string) profile.Operator {
	t.Helper()
	i := slices.IndexFunc(p.Operators, func(op profile.Operator) bool { return strings.HasPrefix(op.Name+" "+op.Detail, start) })
	if i < 0 {
		t.Fatalf("no %s in\n%s", start, Profile{p})
	}
	return p.Operators[i]
}

// expectBottleneck plants ever more of a problem until it is named, since a busy machine may hold up any other step.
func expectBottleneck(t *testing.T, cause profile.Cause, operator string, plant func(size int) *profile.Profile) {
	t.Helper()
	var p *profile.Profile
	for size := 1; size <= 64; size *= 4 {
		if p = plant(size); p.Bottleneck.Cause == cause && p.Bottleneck.Operator == named(t, p, operator).ID && p.Bottleneck.Advice != "" {
			return
		}
	}
	t.Errorf("%s is not blamed for %q:\n%s", operator, cause, Profile{p})
}

func TestASlowFunctionIsNamed(t *testing.T) {
	s := newSession(t, Options{Threads: 2})
	check(t, s.RegisterFunc(NewFunc("quick", func(n int64) int64 { return n })))
	expectBottleneck(t, profile.SlowFunction, "Wait slow", func(size int) *profile.Profile {
		check(t, s.RegisterFunc(NewFunc("slow", func(n int64) int64 {
			time.Sleep(time.Duration(size) * 20 * time.Millisecond)
			return n
		})))
		return analyzed(t, s, "SELECT sum(quick(n)) FROM (SELECT slow(quick(i)) AS n FROM range(10) t(i))")
	})
}

func TestASlowServerIsNamed(t *testing.T) {
	s, path := newSession(t, Options{Threads: 2}), filepath.Join(t.TempDir(), "t.parquet")
	check(t, s.Exec(t.Context(), fmt.Sprintf("COPY (SELECT hash(i) AS n FROM range(200000) t(i)) TO '%s'", path)))
	var delay atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// What planning reads comes at once: that is the file's end.
		var from, to int
		if n, _ := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &from, &to); n == 0 && r.Method == http.MethodGet || from < 100 && to > 500000 {
			time.Sleep(time.Duration(delay.Load()) * 300 * time.Millisecond)
		}
		http.ServeFile(w, r, path)
	}))
	defer server.Close()
	defer s.Close()
	for operator, query := range map[string]string{
		"Scan":          "SELECT max(n) FROM '%s/t.parquet'",
		"Wait download": "SELECT max(length(download('%s/' || i))) FROM range(3) t(i)",
	} {
		expectBottleneck(t, profile.SlowServer, operator, func(size int) *profile.Profile {
			delay.Store(int64(size))
			return analyzed(t, s, fmt.Sprintf(query, server.URL))
		})
	}
}

func TestASkewedJoinIsNamed(t *testing.T) {
	s := newSession(t, Options{Threads: 2})
	// One key has a tenth of each side, all through it.
	const query = `WITH t AS (SELECT i, CASE WHEN i %% 10 = 0 THEN 0 ELSE i END AS k FROM range(%d) t(i))
		SELECT sum(a.i + b.i) FROM t a JOIN t b ON a.k = b.k`
	expectBottleneck(t, profile.Skew, "HashJoin", func(size int) *profile.Profile {
		return analyzed(t, s, fmt.Sprintf(query, int(30000*math.Sqrt(float64(size)))))
	})
	even := analyzed(t, s, "SELECT sum(a.i + b.i) FROM range(20000) a(i) JOIN range(20000) b(i) ON a.i % 200 = b.i % 200")
	if even.Bottleneck.Cause == profile.Skew {
		t.Errorf("a join with many matches for every key:\n%s", Profile{even})
	}
}

func TestASpillIsNamed(t *testing.T) {
	s := newSession(t, Options{Threads: 2, MemoryLimit: 8 << 20})
	expectBottleneck(t, profile.Spill, "Sort", func(size int) *profile.Profile {
		return analyzed(t, s, fmt.Sprintf("SELECT i FROM range(%d) t(i) ORDER BY i * 7919 %% 1000003", size*600000))
	})
}

func TestOperatorsCountTheirRowsUnderAnySettings(t *testing.T) {
	const query = `SELECT a.i % 7, count(*) FROM range(300000) a(i) JOIN (FROM range(1000) UNION ALL FROM range(1000)) b(j) ON a.i % 2000 = j
		GROUP BY 1 ORDER BY 1`
	for _, options := range []Options{{Threads: 1}, {Threads: 4}, {Threads: 3, MemoryLimit: 4 << 20}} {
		p := analyzed(t, newSession(t, options), query)
		for start, want := range map[string]int64{"Union": 2000, "HashJoin": 300000, "Aggregate": 7, "Sort": 7} {
			if got := named(t, p, start).Rows; got != want {
				t.Errorf("%+v: %s gave %d rows, want %d", options, start, got, want)
			}
		}
		shares := p.ReaderShare
		for _, op := range p.Operators {
			shares += op.Share
		}
		for _, stage := range p.Stages {
			if !stage.Ended || stage.Done != stage.Tasks {
				t.Errorf("%+v: stage %+v", options, stage)
			}
		}
		if p.State != profile.Finished || p.Rows != 7 || math.Abs(shares-1) > 1e-9 || len(p.Stages) < 4 || p.PeakMemory < named(t, p, "HashJoin").PeakMemory {
			t.Errorf("%+v: shares of %v in\n%s", options, shares, Profile{p})
		}
	}
}

func TestBytesRetriesAndBadRowsGoToTheirOperator(t *testing.T) {
	s, path := newSession(t, Options{}), filepath.Join(t.TempDir(), "t.csv")
	const text = "n\n1\nx\n2\ny\n3\n"
	check(t, os.WriteFile(path, []byte(text), 0o600))
	var refused atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/3":
			w.WriteHeader(http.StatusNotFound)
		case !refused.Swap(true):
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			_, _ = w.Write([]byte("12345"))
		}
	}))
	defer server.Close()
	defer s.Close()
	p := analyzed(t, s, fmt.Sprintf(`SELECT download('%s/' || n, on_error := 'null')
		FROM read_csv('%s', header := true, types := {'n': 'INT'}, on_error := 'skip')`, server.URL, path))
	if c := named(t, p, "Scan").Counters; c.Rows != 3 || c.BadRows != 2 || c.BytesRead < int64(len(text)) || c.BytesPruned != 0 || c.Requests != 0 {
		t.Errorf("the scan: %+v", c)
	}
	if c := named(t, p, "Wait download").Counters; c.Rows != 3 || c.BadRows != 1 || c.BytesRead != 10 || c.Requests != 4 || c.Retries != 1 {
		t.Errorf("the download: %+v", c)
	}
	if len(p.BadRows) != 2 || !strings.Contains(p.BadRows[0].First+p.BadRows[1].First, "line 3") {
		t.Errorf("bad rows: %+v", p.BadRows)
	}

	path = filepath.Join(t.TempDir(), "t.parquet")
	check(t, s.Exec(t.Context(), fmt.Sprintf("COPY (SELECT i, hash(i) AS h FROM range(400000) t(i)) TO '%s'", path)))
	file, err := os.Stat(path)
	check(t, err)
	c := named(t, analyzed(t, s, fmt.Sprintf("SELECT max(h) FROM '%s' WHERE i < 10", path)), "Scan").Counters
	if c.BytesRead == 0 || c.BytesRead > c.BytesPruned || c.BytesRead+c.BytesPruned != file.Size() {
		t.Errorf("of %d bytes: %+v", file.Size(), c)
	}
}

func TestARunningQueryReportsProgressHasLabelsAndCanBeCancelled(t *testing.T) {
	s := newSession(t, Options{Threads: 2})
	entered, reported := make(chan struct{}), make(chan Progress, 1)
	enter := sync.OnceFunc(func() { close(entered) })
	check(t, s.RegisterFunc(NewFunc("stuck", func(ctx context.Context, _ int64) (int64, error) {
		enter()
		<-ctx.Done()
		return 0, ctx.Err()
	})))
	var last Profile
	ctx := WithProfile(t.Context(), func(p Profile) { last = p })
	ctx = WithProgress(ctx, func(p Progress) {
		if slices.ContainsFunc(p.Stages, func(s StageProgress) bool { return s.Ended }) && len(reported) == 0 {
			reported <- p
		}
	})
	const query = "SELECT stuck(i), 'https://host/a?X-Amz-Signature=secret' FROM range(5) t(i)"
	ended := make(chan error)
	go func() { ended <- s.Exec(ctx, "SET threads = 2; "+query+" ;") }()

	<-entered
	stages := (<-reported).Stages
	if scan := stages[slices.IndexFunc(stages, func(s StageProgress) bool { return s.Ended })]; !strings.HasPrefix(scan.Name, "Scan range") || scan.Rows != 5 || scan.Fraction != 1 {
		t.Errorf("progress: %+v", stages)
	}
	listed := s.engine.Queries().List()[0]
	if listed.State != profile.Running || !strings.HasPrefix(listed.Text, "SELECT stuck(i)") || strings.Contains(listed.Text, "secret") {
		t.Errorf("listed %+v", listed)
	}
	var stacks bytes.Buffer
	check(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
	if !strings.Contains(stacks.String(), `"operator":"Wait"`) {
		t.Errorf("no goroutine has the operator's label:\n%s", &stacks)
	}
	s.engine.Queries().Cancel(listed.ID)
	if err := <-ended; !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "was cancelled") {
		t.Errorf("ended with %v", err)
	}
	encoded, err := json.Marshal(last)
	if err != nil || !bytes.Contains(encoded, []byte(`"state":"cancelled"`)) || bytes.Contains(encoded, []byte("secret")) {
		t.Errorf("%s, %v", encoded, err)
	}
}

func TestFailuresAreListedAndLoggedUnlessProfilingIsOff(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetFlags(log.Flags()) // which slog changes for good
	defer log.SetOutput(log.Writer())
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewJSONHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug})))
	s := newSession(t, Options{})
	for _, query := range []string{"SELECT nope", "SELECT 1 // (i - 5) FROM range(9) t(i)", "EXPLAIN ANALYZE SELECT 1 // (i - 5) FROM range(9) t(i)"} {
		err := s.Exec(t.Context(), query)
		if got := s.engine.Queries().List()[0]; err == nil || got.State != profile.Failed || got.Text != query || got.Error != err.Error() {
			t.Errorf("%v is listed as %+v", err, got)
		}
	}
	if got := strings.Count(logged.String(), `"state":"failed"`); got != 3 {
		t.Errorf("logged %s", &logged)
	}
	check(t, s.Exec(t.Context(), "SET profiling = false; SELECT 1"))
	if p := analyzed(t, s, "SELECT 2"); p.Rows != 1 || len(s.engine.Queries().List()) != 4 {
		t.Errorf("listed %+v", s.engine.Queries().List())
	}
	if err := s.Exec(t.Context(), "EXPLAIN (FORMAT JSON) SELECT 1"); err == nil || !strings.Contains(err.Error(), "ANALYZE") {
		t.Errorf("a plan as JSON: %v", err)
	}
}

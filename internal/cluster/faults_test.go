package cluster_test

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
)

// killWhen kills the node that first calls a function with a batch for which due is true, while it is in that call.
func (b *bench) killWhen(due func(name string, values []int64) bool) (check func()) {
	var killing sync.WaitGroup
	var killed atomic.Bool
	b.watch(func(ctx context.Context, name, node string, values []int64) error {
		if due(name, values) && !killed.Swap(true) {
			killing.Go(func() { b.Kill(node) })
			<-ctx.Done()
			return ctx.Err()
		}
		return nil
	})
	return func() {
		b.Helper()
		if killing.Wait(); !killed.Load() {
			b.Error("no node was killed")
		}
	}
}

// The numbers below 1,500,000 come in twelve splits.
const (
	numbers = "range(1500000) t(i)"
	// Their count, the count of those that differ, and their sum.
	allOnce = "1500000,1500000,1124999250000"
)

func late(_ string, values []int64) bool { return values[0] > 1_200_000 }

func always(string, []int64) bool { return true }

func TestKillingANode(t *testing.T) {
	for name, test := range map[string]struct {
		due         func(string, []int64) bool
		query, want string
	}{
		"in a map":    {late, "SELECT count(*), sum(n), sum(s) FROM (SELECT count(*) n, sum(see(i)) s FROM " + numbers + " GROUP BY i % 500000)", "500000,1500000,1124999250000"},
		"in a reduce": {always, "SELECT count(*), sum(n), sum(see(s::BIGINT)) FROM (SELECT count(*) n, sum(i) s FROM " + numbers + " GROUP BY i % 500000)", "500000,1500000,1124999250000"},
		"in a join":   {always, "SELECT count(*), count(DISTINCT i), sum(see(i + j - i)) FROM " + numbers + " FULL JOIN range(1500000) u(j) ON i = j", allOnce},
		"after a sort": {
			always, "SELECT count(*) FILTER (WHERE see(i + n) = 1500000) FROM (SELECT i, row_number() OVER () n FROM (SELECT i FROM " + numbers + " ORDER BY i DESC))", "1500000",
		},
		// Unless all who read a lost map's rows run again, some are counted twice and others never.
		"after a volatile map": {
			always, "SELECT sum(n), sum(see(s::BIGINT)) FROM (SELECT count(*) n, sum(i) s FROM (SELECT i, (random() * 1e9)::BIGINT r FROM " + numbers + ") GROUP BY r)", "1500000,1124999250000",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := threeNodes(t)
			check := b.killWhen(test.due)
			b.expect(test.query, test.want)
			if check(); len(b.last().Failures) == 0 {
				t.Error("the profile shows no failure")
			}
		})
	}
}

func TestKillingANodeInAWrite(t *testing.T) {
	for name, options := range map[string]string{"plain": "", "partitioned": ", PARTITION_BY (k)", "resumable": ", CHECKPOINT 'job'"} {
		t.Run(name, func(t *testing.T) {
			b := threeNodes(t)
			check := b.killWhen(late)
			b.expectIn("COPY (SELECT see(i) i, i % 3 k FROM "+numbers+") TO 'out' (FORMAT parquet"+options+")", "out/")
			check()
			b.expect("SELECT count(*), count(DISTINCT i), sum(i) FROM 'out/**/*.parquet'", allOnce)
			if options != ", PARTITION_BY (k)" {
				b.expect("SELECT count(*) FROM (SELECT i, row_number() OVER () n FROM 'out') WHERE n = i + 1", "1500000")
			}
			err := filepath.WalkDir("out", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".parquet") && entry.Name() != "00000001" {
					t.Errorf("%s is left beside the data and the one commit record", path)
				}
				return err
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAStreamGoesOnFromWhereItsNodeDied(t *testing.T) {
	b := threeNodes(t)
	var first atomic.Value
	reached := make(chan struct{})
	b.watch(func(ctx context.Context, _, node string, values []int64) error {
		if values[0] > 0 && values[0] < 10_000 && first.CompareAndSwap(nil, node) {
			close(reached)
			<-ctx.Done()
		}
		return ctx.Err()
	})
	result, err := b.start(t.Context(), "SELECT see(i) FROM "+numbers)
	if err != nil {
		t.Fatal(err)
	}
	var next int64
	for batch, err := range result.Batches {
		if err != nil {
			t.Fatal(err)
		}
		if next == 0 { // so rows have come although their task has not ended
			<-reached
			b.Kill(first.Load().(string))
		}
		for row := range batch.Len {
			if got := batch.Columns[0].Value(row).Int(); got != next {
				t.Fatalf("got %d, want %d", got, next)
			}
			next++
		}
	}
	if next != 1_500_000 {
		t.Errorf("got %d rows", next)
	}
}

func TestATaskThatKillsItsWorkersIsGivenUp(t *testing.T) {
	b := newBench(t, 5, cluster.Options{}, worker.Config{})
	var killing sync.WaitGroup
	defer killing.Wait()
	b.watch(func(ctx context.Context, _, node string, _ []int64) error {
		killing.Go(func() { b.Kill(node) })
		<-ctx.Done()
		return ctx.Err()
	})
	if _, err := b.rowsOf(t.Context(), "SELECT see(i) FROM range(3) t(i)"); err == nil || !strings.Contains(err.Error(), "4 workers have been lost") {
		t.Errorf("got %v", err)
	}
}

func TestAUsersErrorIsNotRetriedAndCanBeReplayed(t *testing.T) {
	saved := t.TempDir()
	b := newBench(t, 3, cluster.Options{FailedTasks: saved}, worker.Config{})
	var calls, sum atomic.Int64
	b.watch(func(_ context.Context, _, _ string, values []int64) error {
		for _, value := range values {
			if value == 777 {
				calls.Add(1)
				return errors.New("777 is unlucky")
			}
		}
		return nil
	})
	b.run("CREATE TABLE held AS SELECT j FROM range(1000) u(j)")
	b.expectIn("SELECT sum(see(i + j - j)) FROM (SELECT DISTINCT i FROM "+numbers+") JOIN held ON i = j", "777 is unlucky", "on node-", "tailrace replay "+saved)
	files, _ := filepath.Glob(filepath.Join(saved, "*"))
	if calls.Load() != 1 || len(files) != 1 {
		t.Fatalf("the function failed %d times, and there are the files %v", calls.Load(), files)
	}
	for name := range b.Workers() {
		b.Kill(name)
	}
	config := worker.Config{Library: library(functionsOn("here", &b.hook))}
	if _, err := worker.Replay(t.Context(), files[0], config); err == nil || !strings.Contains(err.Error(), "777 is unlucky") {
		t.Errorf("the replay gives %v", err)
	}
	b.watch(func(_ context.Context, _, _ string, values []int64) error {
		sum.Add(int64(len(values)))
		return nil
	})
	if _, err := worker.Replay(t.Context(), files[0], config); err != nil || sum.Load() == 0 {
		t.Errorf("once the function is mended, the replay gives it %d rows and ends with %v", sum.Load(), err)
	}
}

func TestWhatTheClusterLacksIsAnError(t *testing.T) {
	b := threeNodes(t)
	b.expectIn("SELECT infer(i) FROM range(10) t(i)", "gpus=1", "no node")

	b.run("COPY (SELECT 1 a) TO 'one.csv'")
	result, err := b.start(t.Context(), "FROM 'one.csv'")
	if err != nil || os.Remove("one.csv") != nil {
		t.Fatal(err)
	}
	for _, err := range result.Batches {
		if err == nil || !strings.Contains(err.Error(), "one.csv") || !strings.Contains(err.Error(), "a disk that all nodes share") {
			t.Errorf("got %v", err)
		}
	}
	newBench(t, 0, cluster.Options{}, worker.Config{}).expectIn("FROM range(10)", "no node with CPUs")
}

func TestCancellingStopsTheTasks(t *testing.T) {
	b := threeNodes(t)
	ctx, cancel := context.WithCancel(t.Context())
	b.watch(func(task context.Context, _, _ string, _ []int64) error {
		cancel()
		<-task.Done()
		return task.Err()
	})
	if _, err := b.rowsOf(ctx, "COPY (SELECT see(i) FROM (SELECT DISTINCT i FROM "+numbers+")) TO 'out' (FORMAT csv)"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat("out"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the directory is left: %v", err)
	}
	b.expect("SELECT count(*) FROM range(5)", "5")
}

// A model may answer otherwise each time. No row may then be missed or given twice, wherever the answers put it.
func TestRowsThatAreShuffledByAModelsAnswersComeOnce(t *testing.T) {
	b := threeNodes(t)
	check := b.killWhen(func(name string, _ []int64) bool { return name == "see" })
	kill := *b.hook.Load()
	b.watch(func(ctx context.Context, name, node string, values []int64) error {
		for i := 0; name == "call" && i < len(values); i++ {
			values[i] = rand.Int64()
		}
		return kill(ctx, name, node, values)
	})
	rows := strings.Fields(b.run("SELECT see(i + n - n) FROM (SELECT i, rank() OVER (PARTITION BY call(i) % 1000 ORDER BY i) n FROM range(600000) t(i))"))
	check()
	if slices.Sort(rows); len(rows) != 600_000 || len(slices.Compact(rows)) != 600_000 {
		t.Errorf("got %d rows, such as %.200s", len(rows), rows[:min(len(rows), 30)])
	}
}

func TestRowNumbersAreNeverFromStaleCounts(t *testing.T) {
	b := threeNodes(t)
	check := b.killWhen(always)
	got := b.run(`WITH half AS MATERIALIZED (FROM ` + numbers + ` WHERE random() < 0.5)
		SELECT count(*) = max(n) AND count(*) = count(DISTINCT n) AND min(m) > 0 FROM (SELECT row_number() OVER () n FROM half), (SELECT max(see(i)) m FROM half)`)
	if check(); got != "true" && !strings.Contains(got, "another number of rows") {
		t.Errorf("got %s", got)
	}
}

package cluster_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/transform"
)

// rowsByNode counts the rows that each node passes to a function.
func (b *bench) rowsByNode(function string) func() map[string]int {
	var mu sync.Mutex
	rows := map[string]int{}
	b.watch(func(_ context.Context, name, node string, values []int64) error {
		mu.Lock()
		defer mu.Unlock()
		if name == function {
			rows[node] += len(values)
		}
		return nil
	})
	return func() map[string]int {
		mu.Lock()
		defer mu.Unlock()
		return maps.Clone(rows)
	}
}

func total(rows map[string]int) (sum int) {
	for _, n := range rows {
		sum += n
	}
	return sum
}

func eventually(ctx context.Context, done func() bool) error {
	for !done() && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	return ctx.Err()
}

func TestAMapOverOneSplitIsOneStageOnAllNodes(t *testing.T) {
	b := threeNodes(t)
	for _, table := range []string{"range(1000) t(i)", "held"} {
		b.run("CREATE OR REPLACE TABLE held AS FROM range(1000) t(i)")
		rows := b.rowsByNode("call")
		var want []string
		for i := range 1000 {
			want = append(want, fmt.Sprint(i))
		}
		b.expect("SELECT call(i) FROM "+table, strings.Join(want, " "))
		if got := rows(); len(got) != 3 || total(got) != 1000 || len(b.tasks()) != 1 {
			t.Errorf("over %s the rows went to %v, in stages of %v tasks", table, got, b.tasks())
		}
	}
	rows := b.rowsByNode("call")
	b.expect("SELECT sum(call(i)) FROM (FROM "+numbers+" WHERE i % 7 = 3 LIMIT 100)", "34950")
	if got := rows(); len(got) != 3 || total(got) != 100 {
		t.Errorf("after a limit the rows went to %v", got)
	}
}

func TestALimitStopsFurtherTasks(t *testing.T) {
	b := threeNodes(t)
	b.expect("SELECT i FROM range(100000000000) t(i) WHERE see(i) % 2 = 1 LIMIT 3 OFFSET 1", "3 5 7")
	if got := b.tasks(); !slices.Equal(got, []int{1, 1}) {
		t.Errorf("the stages ran %v tasks", got)
	}
	b.expect("SELECT i FROM "+numbers+" WHERE see(i) % 500000 = 499999 LIMIT 2", "499999 999999")
}

func TestAReaderThatStopsHoldsBackTheTasks(t *testing.T) {
	b := threeNodes(t)
	result, err := b.start(t.Context(), "SELECT i, md5(i::VARCHAR) FROM range(100000000000) t(i)")
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range result.Batches {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
	if memory, disk := b.Held(); memory+disk+b.Pool().Used()+b.Pool().DiskUsed() != 0 || slices.Max(b.tasks()) > 0 {
		t.Errorf("%d bytes of memory and %d of disk are held, after %v tasks", memory, disk, b.tasks())
	}
}

func TestRepartitionSetsTheNumberOfTasks(t *testing.T) {
	b := threeNodes(t)
	for _, keys := range [][]string{nil, {"i"}} {
		b.Register("parts", repartitioned(b.relation("FROM range(1000) t(i)"), 7, keys...))
		if rows := strings.Fields(b.run("SELECT call(i) FROM parts")); len(rows) != 1000 || !slices.Equal(b.tasks(), []int{1, 7}) {
			t.Errorf("by %v the stages have %v tasks", keys, b.tasks())
		}
	}
}

func TestRealSizesChooseTheJoin(t *testing.T) {
	b := newBench(t, 3, cluster.Options{}, worker.Config{Settings: engine.Settings{MemoryLimit: 32 << 20}})
	// The planner cannot know how many rows pass, so it expects the same of both.
	const query = "SELECT count(*) FROM range(3000000) t(i) JOIN (FROM range(1500000) u(j) WHERE j %% 1000 < %d) ON i = j"
	b.expect(fmt.Sprintf(query, 1), "1500")
	broadcast := b.tasks()
	b.expect(fmt.Sprintf(query, 1000), "1500000")
	if shuffled := b.tasks(); len(broadcast) != 3 || len(shuffled) != 4 {
		t.Errorf("the stages have %v tasks with a small build side, and %v with a large one", broadcast, shuffled)
	}
}

func TestAJoinThatLeavesFewRowsSparesTheNextABroadcast(t *testing.T) {
	b := newBench(t, 3, cluster.Options{}, worker.Config{Settings: engine.Settings{MemoryLimit: 1 << 30}})
	const query = `SELECT count(*) FROM range(30000000) t(i) JOIN (FROM range(12000000) u(j) WHERE j %% 1000 < %d) ON i = j
		LEFT JOIN range(1000000) v(k) ON i // 10 = k WHERE k IS NULL OR k >= 0`
	b.expect(fmt.Sprintf(query, 200), "2400000")
	broadcast := b.tasks()
	b.expect(fmt.Sprintf(query, 1), "12000")
	if shuffled := b.tasks(); len(shuffled) != len(broadcast)+1 {
		t.Errorf("the stages have %v tasks after a join that leaves many rows, and %v after one that leaves few", broadcast, shuffled)
	}
}

func TestASkewedPartitionIsCutUp(t *testing.T) {
	b := newBench(t, 3, cluster.Options{}, worker.Config{Settings: engine.Settings{MemoryLimit: 32 << 20}})
	b.expect("SELECT count(*), sum(i + j - j) FROM (SELECT i, if(i % 10 > 0, 7, i % 700000) k FROM range(3000000) t(i)) JOIN range(700000) u(j) ON k = j",
		"3000000,4499998500000")
	operators := b.last().Operators
	join := operators[slices.IndexFunc(operators, func(op profile.Operator) bool { return op.Kind == profile.Join })]
	if join.Spread.MaxRows > 1_500_000 || len(b.tasks()) != 4 {
		t.Errorf("one key has 2,700,000 rows, and one task joined %d, in stages of %v tasks", join.Spread.MaxRows, b.tasks())
	}
}

func TestExplainShowsTheStages(t *testing.T) {
	b := newBench(t, 3, cluster.Options{}, worker.Config{Settings: engine.Settings{MemoryLimit: 32 << 20}})
	// The rows are in partitions by i after the join, so the groups need no shuffle of their own.
	plan := b.expectIn("EXPLAIN SELECT i, count(*) FROM range(9000000) t(i) JOIN range(8000000) u(j) ON i = j GROUP BY i", "Stage 3", "Receive from stage 2")
	if strings.Count(plan, "Shuffle by hash") != 2 || strings.Contains(plan, "Falls back") {
		t.Errorf("got %s", plan)
	}
	b.expectIn("EXPLAIN FROM range(9000000) t(i) FULL JOIN range(5) u(j) ON i < j", "Falls back to one worker")
	b.expectIn("EXPLAIN WITH RECURSIVE r(n) AS (FROM range(9000000) UNION SELECT n + 1 FROM r WHERE n < 5) FROM r", "Falls back to one worker")
	b.expectIn("EXPLAIN SELECT 1", "runs the plan itself")
}

func TestNoTPCQueryFallsBack(t *testing.T) {
	for dir, queries := range map[string]int{oracle.TPCH(t, "0.01"): 22, oracle.TPCDS(t, "0.01"): 99} {
		b := newBench(t, 3, cluster.Options{Fine: true}, worker.Config{})
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if name, ok := strings.CutSuffix(file.Name(), ".parquet"); ok {
				b.Register(name, engine.Path(dir+"/"+file.Name()))
			}
		}
		for i := range queries {
			query, err := os.ReadFile(fmt.Sprintf("%s/queries/q%02d.sql", dir, i+1))
			if plan := b.expectIn("EXPLAIN "+string(query), "Stage 1"); err != nil || strings.Contains(plan, "Falls back") {
				t.Errorf("query %d of %s: %v: %.200s", i+1, dir, err, plan[strings.Index(plan, "Falls back")+1:])
			}
		}
	}
}

func TestShuffleFilesGoOnceTheyHaveBeenRead(t *testing.T) {
	b := threeNodes(t)
	var written int64
	var once sync.Once
	b.watch(func(ctx context.Context, _, _ string, _ []int64) error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return eventually(ctx, func() bool {
			once.Do(func() {
				for _, w := range b.Workers() {
					written += w.Session().Pool().Spilled()
				}
			})
			_, disk := b.Held()
			return disk < 10_000
		})
	})
	b.expect("SELECT see(count(*)) FROM (SELECT DISTINCT i FROM "+numbers+")", "1500000")
	if written < 1_000_000 {
		t.Errorf("only %d bytes were shuffled", written)
	}
}

func TestDecodingOnOtherNodesOverlapsInference(t *testing.T) {
	b := newBench(t, 2, cluster.Options{}, worker.Config{})
	gpu := b.addNode(1, 1)
	inferring := make(chan struct{})
	begin := sync.OnceFunc(func() { close(inferring) })
	b.watch(func(ctx context.Context, name, node string, values []int64) error {
		if name == "infer" != (node == gpu) {
			return fmt.Errorf("%s ran on %s", name, node)
		}
		if name == "infer" {
			begin()
		} else if slices.Contains(values, 999) { // the last row is decoded only once the first are inferred
			select {
			case <-inferring:
			case <-ctx.Done():
			}
		}
		return nil
	})
	b.expect("SELECT sum(infer(call(i))) FROM range(1000) t(i)", "499500")
}

func TestAQueryAsksForNodesAndUsesThoseThatJoin(t *testing.T) {
	b := newBench(t, 0, cluster.Options{}, worker.Config{})
	b.Grows = true
	var growing sync.WaitGroup
	defer growing.Wait()
	growing.Go(func() {
		if eventually(t.Context(), func() bool { return b.Need().CPUs > 1 }) == nil {
			b.addNode(1, 0)
		}
	})
	b.expect("SELECT sum(call(i)) FROM range(1000) t(i)", "499500")
}

func TestBadRowsAreCountedOnce(t *testing.T) {
	b := newBench(t, 3, cluster.Options{Fine: true}, worker.Config{})
	if err := os.WriteFile("t.csv", []byte("n,path\n1,none\nx,y\n3,t.csv\n4,gone\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var skipped, nulled atomic.Int64
	ctx := engine.WithBadRows(t.Context(), func(s format.Skipped) {
		if s.Nulled {
			nulled.Add(s.Rows)
		} else {
			skipped.Add(s.Rows)
		}
	})
	rows, err := b.rowsOf(ctx, "SELECT n, length(download(path, on_error := 'null')) FROM read_csv('t.csv', types = {n: 'INTEGER'}, rejects = 'bad.jsonl')")
	if got := strings.Join(rows, " "); err != nil || got != "1,NULL 3,33 4,NULL" || skipped.Load() != 1 || nulled.Load() != 2 {
		t.Errorf("got %s and %v, with %d rows skipped and %d made NULL", got, err, skipped.Load(), nulled.Load())
	}
	b.expect("SELECT count(*) FROM 'bad.jsonl'", "1")
}

func TestCategoriesGetTheirCodesInTheOrderOfTheirFirstRows(t *testing.T) {
	b := threeNodes(t)
	spec, err := transform.ParseSpec(`{"recode": ["c"]}`)
	if err != nil {
		t.Fatal(err)
	}
	// The categories fall as the rows go on, and each is new in the middle of some task.
	table := b.relation("SELECT i, (99 - i // 100000)::VARCHAR c FROM " + numbers)
	model, err := b.Fit(t.Context(), spec, table)
	if err != nil || b.tasks()[0] < 2 {
		t.Fatalf("fitting ends with %v, after stages of %v tasks", err, b.tasks())
	}
	b.Register("encoded", &unbound.Transform{Input: table, Stage: transform.Stage{Kind: transform.Encode, Model: model, Layout: transform.Dense}})
	b.expect("SELECT count(*) FROM encoded WHERE features[2] = 1 + features[1] // 100000", "1500000")
}

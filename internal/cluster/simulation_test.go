package cluster_test

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/cluster/schedule"
	"github.com/tailrace-engine/tailrace/internal/cluster/stage"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// The rows are those of the sort benchmark: a key of 10 bytes, and 90 more.
const (
	rowBytes     = 100
	rowsPerSplit = 1 << 20
)

// These are assumed, not measured.
const (
	nodeCPUs, nodeMemory = 16, 48 << 30
	networkRate          = 1.25e9 // bytes a second into a node
	diskRate             = 1e9
	replacementTime      = 120 // seconds until a lost node has a successor
)

// rates is the bytes a second that one thread takes through each kind of stage.
type rates map[task.Kind]float64

// simulation is a [stage.Cluster] that has the real scheduler, and workers that only let time pass.
type simulation struct {
	stage.Cluster
	schedule.Scheduler
	*rand.Rand
	rates    rates
	bytes    int64
	stages   map[*stage.Stage]*schedule.Stage
	declared map[*schedule.Stage]*stage.Stage
	placed   []task.Placement // as the driver keeps them
	workers  []*schedule.Worker
	events   []event
	now      float64

	attempts, lostNodes, files, mostFiles, requests int
	peakHeap                                        uint64
}

type event struct {
	at     float64
	happen func()
}

func (s *simulation) after(seconds float64, happen func()) {
	at, _ := slices.BinarySearchFunc(s.events, s.now+seconds, func(e event, at float64) int { return cmp.Compare(e.at, at) })
	s.events = slices.Insert(s.events, at, event{s.now + seconds, happen})
}

func (s *simulation) join() {
	w := &schedule.Worker{CPUs: nodeCPUs, Memory: nodeMemory}
	s.workers = append(s.workers, w)
	s.Join(w)
}

func (s *simulation) loseANode() {
	at := s.IntN(len(s.workers))
	if _, givenUp := s.Leave(s.workers[at]); givenUp != nil {
		panic("a task was given up")
	}
	s.workers, s.lostNodes = slices.Delete(s.workers, at, at+1), s.lostNodes+1
	s.after(replacementTime, s.join)
}

func (s *simulation) Add(g *stage.Stage) error {
	s.stages[g] = g.Scheduled(func(input *stage.Stage) *schedule.Stage { return s.stages[input] })
	s.declared[s.stages[g]] = g
	s.Scheduler.Add(s.stages[g])
	return nil
}

func (s *simulation) Release(g *stage.Stage) { s.stages[g].Release() }

func (s *simulation) Await(g *stage.Stage, _ int64) error {
	scheduled := s.stages[g]
	for scheduled.Demand(g.Tasks); scheduled.Finished() < g.Tasks; {
		s.obey()
		e := s.events[0]
		s.events, s.now = s.events[1:], e.at
		e.happen()
	}
	s.Seal(scheduled)
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	s.peakHeap = max(s.peakHeap, stats.HeapAlloc)
	return nil
}

func (s *simulation) obey() {
	orders := s.Next()
	for _, a := range orders.Drops {
		if !a.Stage.Streams {
			s.files--
		}
	}
	for _, a := range orders.Starts {
		s.begin(a, s.declared[a.Stage])
	}
}

// begin gives a task the time that it takes when all of its node's slots are in use, give or take a fifth.
func (s *simulation) begin(a *schedule.Attempt, g *stage.Stage) {
	share, slots := g.Shares[a.Number], float64(a.Worker.Lanes()+1)
	bytes := int64(share.Splits.Len()) * rowsPerSplit * rowBytes
	holders := map[*schedule.Worker]bool{}
	for _, piece := range share.Pieces {
		bytes += int64(float64(s.bytes) * float64(piece.Partitions.Len()) / float64(len(g.Lead.Sizes)) * float64(piece.Maps.Len()) / float64(g.Lead.Tasks))
		own := map[*schedule.Worker]bool{}
		for number := piece.Maps.From; number < piece.Maps.To; number++ {
			holder := a.Stage.Lead.Done(number).Worker
			own[holder], holders[holder] = true, true
		}
		s.requests += len(own)
	}
	rate := min(s.rates[g.Output.Kind]*nodeCPUs, networkRate, diskRate) / slots
	s.attempts++
	s.after(float64(bytes)/rate*(0.8+0.4*s.Float64()), func() {
		for holder := range holders {
			if slices.Contains(s.workers, a.Worker) && !slices.Contains(s.workers, holder) {
				if err := s.Miss(a, nil, 0); err != nil {
					panic(err)
				}
				return
			}
		}
		if slices.Contains(s.workers, a.Worker) {
			s.finish(a, g, bytes)
		}
	})
}

func (s *simulation) finish(a *schedule.Attempt, g *stage.Stage, bytes int64) {
	result := task.Result{Rows: bytes / rowBytes, Bytes: bytes}
	switch g.Output.Kind {
	case task.Sample:
		for range g.Output.Partitions {
			result.Keys = append(result.Keys, binary.BigEndian.AppendUint64(make([]byte, 4), s.Uint64()))
		}
	case task.Range:
		result.Sizes = slices.Repeat([]int64{bytes / int64(len(g.Sizes))}, len(g.Sizes))
		s.files, s.mostFiles = s.files+1, max(s.mostFiles, s.files+1)
	}
	s.Succeed(a)
	g.Record(a.Number, result)
	s.placed = append(s.placed, task.Placement{Stage: g.ID, Map: a.Number, File: a.ID})
}

// records is a table of so many splits that cannot be read.
type records struct {
	format.Table
	splits int
}

func (records) Rows(int) int64 { return rowsPerSplit }

func (records) Exact() bool { return true }

func (records) Stats(_, column int) format.Stats {
	return format.Stats{Bytes: []int64{10, 90}[column] * rowsPerSplit}
}

// simulateSort loses a node every so many seconds.
func simulateSort(t *testing.T, bytes int64, nodes int, r rates, failEvery float64) (s *simulation, tasks []int) {
	table := records{splits: int(bytes / rowBytes / rowsPerSplit)}
	s = &simulation{
		Rand: rand.New(rand.NewPCG(1, 2)), rates: r, bytes: int64(table.splits) * rowsPerSplit * rowBytes,
		stages: map[*stage.Stage]*schedule.Stage{}, declared: map[*schedule.Stage]*stage.Stage{},
	}
	for range nodes {
		s.join()
	}
	var fail func()
	fail = func() { s.loseANode(); s.after(failEvery, fail) }
	s.after(failEvery, fail)

	columns := []expr.Column{{ID: 1, Name: "key", Type: types.Binary}, {ID: 2, Name: "value", Type: types.Binary}}
	read := &scan.Scan{Columns: columns, Fields: []int{0, 1}, Subfields: make([][][]string, 2), Limit: operator.NoLimit}
	for split := range table.splits {
		read.Splits = append(read.Splits, split)
	}
	plan := &physical.Node{Op: &sort.Sort{Keys: []expr.SortKey{{Expr: columns[0].Ref()}}, Count: operator.NoLimit}, Columns: columns}
	plan.Inputs = []*physical.Node{{Op: read, Columns: columns}}
	open := func(context.Context, format.Source) (format.Table, error) { return table, nil }
	env := &logical.Env{Context: t.Context(), Functions: builtin.Registry(), Tables: format.NewTables(nil, map[string]format.Opener{"": open})}
	last, _, err := stage.Cut(env, plan, stage.Shape{Lanes: nodes * s.workers[0].Lanes(), CPUs: nodes * nodeCPUs, Memory: nodeMemory}, s)
	if err != nil || s.Await(last, operator.NoLimit) != nil {
		t.Fatal(err)
	}
	if lost := s.bytes - last.Bytes; lost < 0 || lost > s.bytes/1e6 || s.lostNodes == 0 {
		t.Errorf("%d of %d bytes were sorted, and %d nodes lost", last.Bytes, s.bytes, s.lostNodes)
	}
	if s.requests > s.attempts*schedule.MaxThreads*nodes {
		t.Errorf("%d attempts made %d requests", s.attempts, s.requests)
	}
	tasks = make([]int, len(s.stages))
	for g := range s.stages {
		tasks[g.ID-1] = g.Tasks
	}
	return s, tasks
}

func TestASimulatedSortOutlivesItsNodes(t *testing.T) {
	s, tasks := simulateSort(t, 200e9, 10, rates{task.Sample: 500e6, task.Range: 100e6, task.Stream: 50e6}, 25)
	if maps := tasks[1]; s.mostFiles != maps || s.requests > maps*tasks[2]/2 {
		t.Errorf("stages of %v tasks had %d files, and made %d requests", tasks, s.mostFiles, s.requests)
	}
}

// measureRates sorts 500 MB from Parquet to Parquet on one thread.
func measureRates(t *testing.T) rates {
	const rows = 5_000_000
	b := newBench(t, 1, cluster.Options{}, worker.Config{Settings: engine.Settings{Threads: 1}})
	b.expectIn(fmt.Sprintf("COPY (SELECT unhex(h[1:20]) AS key, h || h[1:26] AS value FROM (SELECT sha256(i::VARCHAR) h FROM range(%d) t(i))) TO 'in' (FORMAT parquet)", rows), "in/")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	b.expectIn("COPY (FROM 'in' ORDER BY key) TO 'out' (FORMAT parquet)", "out/")
	measured := rates{}
	stages := slices.DeleteFunc(slices.Clone(b.last().Stages), func(s profile.Stage) bool { return !s.Remote })
	if len(stages) != 3 {
		t.Fatalf("the stages are %+v", stages)
	}
	for i, s := range stages {
		measured[[]task.Kind{task.Sample, task.Range, task.Stream}[i]] = rows * rowBytes / s.Elapsed.Seconds()
	}
	return measured
}

// The manual's figures are what this logs.
func TestASimulatedSortOfTenTerabytes(t *testing.T) {
	oracle.Long(t)
	var r rates
	if !t.Run("rates", func(t *testing.T) { r = measureRates(t) }) {
		return
	}
	t.Logf("one thread samples %.0f, shuffles %.0f and sorts and writes %.0f MB/s", r[task.Sample]/1e6, r[task.Range]/1e6, r[task.Stream]/1e6)
	runtime.GC()
	var before runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	s, tasks := simulateSort(t, 10e12, 100, r, 60)
	t.Logf("stages of %v tasks took %d attempts and %.0f s, with %d nodes lost", tasks, s.attempts, s.now, s.lostNodes)
	t.Logf("%d files, %d requests, %d MiB on the driver; the simulation took %v", s.mostFiles, s.requests, (s.peakHeap-min(before.HeapAlloc, s.peakHeap))>>20, time.Since(start))
}

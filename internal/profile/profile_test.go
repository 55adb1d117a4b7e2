package profile

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// chain returns operators of which each reads the next.
func chain(ops ...Operator) []Operator {
	for i := range ops {
		if ops[i].ID = i + 1; i < len(ops)-1 {
			ops[i].Inputs = []int{i + 2}
		}
	}
	return ops
}

func TestDiagnosis(t *testing.T) {
	const s = time.Second
	scan := Operator{Name: "Scan", Detail: "t [a]", Kind: Scan, Share: 0.1, Counters: Counters{Rows: 1e6, CPU: s}}
	sum := Operator{Name: "Aggregate", Share: 0.6, Counters: Counters{Rows: 1, CPU: 6 * s}}
	call := func(c Counters) Operator {
		return Operator{Name: "Wait", Detail: "f(a) AS b", Kind: Call, Share: 0.9, Counters: c}
	}
	join := func(hot int64, spread Spread) Operator {
		return Operator{Name: "HashJoin", Kind: Join, Share: 0.3, EstimatedRows: 1e7, Spread: spread, Counters: Counters{Rows: 1e7, CPU: 3 * s, HotKeyPairs: hot}}
	}
	even := Spread{Tasks: 10, Max: s / 2, Total: 3 * s, MaxRows: 1e6}
	for name, c := range map[string]struct {
		profile  Profile
		cause    Cause
		operator int
		words    string
	}{
		"function":  {Profile{Operators: chain(call(Counters{Rows: 1000, Calls: 9 * s}), scan)}, SlowFunction, 1, "#1 Wait f takes 90% of the time, in calls of 9ms a row concurrency"},
		"download":  {Profile{Operators: chain(call(Counters{Calls: s, Storage: 8 * s, Requests: 50}), scan)}, SlowServer, 1, "requests: 50 max_connections"},
		"refusals":  {Profile{Operators: chain(call(Counters{Storage: 8 * s, Requests: 50, Retries: 30}), scan)}, SlowServer, 1, "retries: 30 fewer"},
		"no server": {Profile{Operators: chain(call(Counters{Storage: 8 * s}), scan)}, SlowFunction, 1, "concurrency"},
		"remote scan": {
			Profile{Operators: chain(Operator{Name: "Scan", Detail: "s3://b/k [a]", Kind: Scan, Share: 1, Counters: Counters{CPU: s, Storage: 2 * s, Requests: 3}})},
			SlowServer, 1, "s3://b/k nearer",
		},
		"hot key":        {Profile{Operators: chain(sum, join(9e6, even), scan)}, Skew, 2, "9,000,000"},
		"long task":      {Profile{Operators: chain(sum, join(0, Spread{Tasks: 10, Max: 2 * s, Total: 3 * s, MaxRows: 8e6}), scan)}, Skew, 2, "80% 300ms"},
		"even join":      {Profile{Operators: chain(sum, join(1e6, even), scan)}, Compute, 1, "60%"},
		"task set aside": {Profile{Operators: chain(sum, join(0, Spread{Tasks: 10, Max: 2 * s, Total: 3 * s, MaxRows: 1e6}), scan)}, Compute, 1, "60%"},
		"one task":       {Profile{Operators: chain(sum, join(0, Spread{Tasks: 1, Max: 3 * s, Total: 3 * s, MaxRows: 1e7}), scan)}, Compute, 1, "60%"},
		"spilled groups": {
			Profile{MemoryLimit: 64 << 20, Operators: chain(sum, Operator{Name: "Exchange", Share: 0.2, Counters: Counters{BytesSpilled: 1 << 30}}, scan)},
			Spill, 2, "1.0 GiB memory_limit 64 MiB",
		},
		"harmless spill": {Profile{Operators: chain(sum, Operator{Name: "Sort", Share: 0.01, Counters: Counters{BytesSpilled: 1 << 10}}, scan)}, Compute, 1, "60%"},
		"its own input":  {Profile{Operators: []Operator{{ID: 1, Inputs: []int{1}, Name: "Sort", Share: 1}}}, Compute, 1, "100%"},
		"reader":         {Profile{ReaderShare: 0.9, Operators: chain(scan)}, SlowReader, 0, "90%"},
		"planning":       {Profile{Summary: Summary{Planning: 5 * s, Elapsed: s}, Operators: chain(scan)}, SlowPlanning, 0, "5s"},
	} {
		b := diagnose(&c.profile)
		if b.Cause != c.cause || b.Operator != c.operator {
			t.Errorf("%s: %+v", name, b)
		}
		for word := range strings.FieldsSeq(c.words) {
			if !strings.Contains(b.Summary+" "+b.Advice, word) {
				t.Errorf("%s: no %q in %+v", name, word, b)
			}
		}
	}
}

func recorderOf(query Query, ops []Operator) *Recorder {
	r := NewRecorder(query)
	for _, op := range ops {
		r.Meter(op.ID, func() Operator { return op })
	}
	return r
}

func TestTasksOfAClusterAddUp(t *testing.T) {
	r := recorderOf(Query{}, chain(Operator{Name: "HashJoin", Kind: Join}, Operator{Name: "Scan", Detail: "t [a]", Kind: Scan, TableBytes: 1000}))
	scans, joins := r.DeclareStage("", []int{2}, 16), r.DeclareStage("", []int{1}, 4)
	task := func(stage, id int, from, to time.Duration, c Counters) Task {
		c.CPU = (to - from) * time.Hour
		return Task{
			Worker: "w", Stage: stage, Start: r.start.Add(from * time.Hour), End: r.start.Add(to * time.Hour),
			Profile: &Profile{Operators: []Operator{{ID: id, Share: 1, Counters: c}}},
		}
	}
	for i := range int64(16) {
		r.Merge(task(scans, 2, 0, 1, Counters{Rows: 10, BytesRead: 50, BytesPruned: 950, PeakMemory: i}))
	}
	again := task(scans, 2, 0, 1, Counters{Rows: 10})
	again.Again = true
	r.Merge(again)
	lost := task(joins, 1, 1, 2, Counters{Rows: 5})
	lost.Err = errors.New("the node is gone")
	r.Merge(lost)
	for range 3 {
		r.Merge(task(joins, 1, 1, 2, Counters{Rows: 1000}))
	}
	end := r.ShowRunning(joins, "slow")
	live := r.Snapshot()
	if s := live.Stages[1]; s.Done != 3 || s.Ended || s.Fraction != 0.75 || !live.Stages[0].Ended || live.Stages[0].Name != "Scan t" {
		t.Errorf("stages: %+v", live.Stages)
	}
	if span := live.Spans[len(live.Spans)-5]; len(live.Spans) != 22 || span.Worker != "slow" || !span.Running {
		t.Errorf("spans: %+v", live.Spans)
	}
	end()
	r.Merge(task(joins, 1, 1, 10, Counters{Rows: 1e6}))

	p := r.Finish(nil)
	join, scan := p.Operators[0], p.Operators[1]
	if want := (Counters{Rows: 160, CPU: 16 * time.Hour, BytesRead: 800, BytesPruned: 200, PeakMemory: 15, Retries: 1}); scan.Counters != want {
		t.Errorf("scan: %+v", scan.Counters)
	}
	if want := (Spread{Tasks: 4, Min: time.Hour, Max: 9 * time.Hour, Total: 12 * time.Hour, MaxRows: 1e6}); join.Spread != want || join.Retries != 1 {
		t.Errorf("join: %+v", join)
	}
	// The scans took more time in all, but side by side.
	if join.Share < 0.89 || p.Bottleneck.Cause != Skew || len(p.Failures) != 1 {
		t.Errorf("share %v, %+v, %+v", join.Share, p.Bottleneck, p.Failures)
	}
}

func TestTheTimelineIsBoundedAndKeepsItsTasksAndPeak(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var (
		all    spans
		memory samples
		ends   [4]time.Duration
		peak   int64
	)
	const tasks = 20 * MaxSpans
	for i := range tasks {
		worker := random.IntN(len(ends))
		span := Span{Worker: string(rune('a' + worker)), Stage: 1 + i/5000, Start: ends[worker], Tasks: 1}
		ends[worker] += time.Duration(1 + random.IntN(1000))
		span.End = ends[worker]
		all.add(span)
		held := random.Int64N(1 << 40)
		memory.add(time.Duration(i)*tick, held)
		if peak = max(peak, held); len(all) > MaxSpans || len(memory.all) > MaxSamples {
			t.Fatalf("%d spans and %d samples", len(all), len(memory.all))
		}
	}
	counted, covered, highest := 0, time.Duration(0), memory.pending
	for _, span := range all {
		counted, covered = counted+span.Tasks, covered+span.End-span.Start
	}
	for _, sample := range memory.all {
		highest = max(highest, sample.Bytes)
	}
	if counted != tasks || covered != ends[0]+ends[1]+ends[2]+ends[3] || highest != peak || len(memory.all) < MaxSamples/2 {
		t.Errorf("%d tasks over %d; peak %d of %d in %d samples", counted, covered, highest, peak, len(memory.all))
	}
	for i := range 3 * MaxSpans { // no two can be joined
		if all.add(Span{Stage: i, End: 1}); len(all) > MaxSpans {
			t.Fatalf("%d spans", len(all))
		}
	}
}

func TestAHeavyKeyIsFoundWithinItsBound(t *testing.T) {
	for seed := range uint64(50) {
		random, counts := rand.New(rand.NewPCG(seed, 0)), map[uint64]int64{}
		var keys heavyKeys
		var total, most int64
		for range 1000 {
			key, pairs := random.Uint64N(200), 1+random.Int64N(2048)
			if random.Uint64N(50) < seed {
				key = 7
			}
			keys.add(key, pairs)
			counts[key] += pairs
			total, most = total+pairs, max(most, counts[key])
		}
		if got := keys.most(); got > most || got < most-total/int64(len(keys)+1) {
			t.Errorf("seed %d: %d for %d of %d", seed, got, most, total)
		}
	}
}

func TestProfilesAreSavedAndChecked(t *testing.T) {
	r := recorderOf(Query{ID: 3, Text: "<b>"}, chain(Operator{Name: "Sort", EstimatedRows: math.Inf(1)}, Operator{Name: "Scan"}))
	saved, path := *r.Finish(errors.New("no")), filepath.Join(t.TempDir(), "p.json")
	saved.Start = saved.Start.UTC()
	if err := saved.Save(path); err != nil {
		t.Fatal(err)
	}
	if loaded, err := Load(path); err != nil || !reflect.DeepEqual(*loaded, saved) || loaded.State != Failed {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
	for text, want := range map[string]string{
		`[]`: "not a profile", `{}`: "version 0", `{"version": 2}`: "version 2",
		`{"version": 1, "operators": [{"id": 1, "inputs": [1]}]}`:               "cannot have the input 1",
		`{"version": 1, "operators": [{"id": 1, "inputs": [2, 2]}, {"id": 2}]}`: "cannot have the input 2",
		`{"version": 1, "operators": [{"id": 1}, {"id": 1}]}`:                   "two operators 1",
	} {
		if _, err := Read(bytes.NewBufferString(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestTheRegistryKeepsRecentQueriesAndAllTotals(t *testing.T) {
	var g Registry
	cancelled := 0
	start := func() *Recorder {
		r := recorderOf(Query{ID: g.NextID(), Cancel: func() { cancelled++ }}, chain(Operator{Name: "Scan", Counters: Counters{BytesRead: 2}}))
		g.Add(r)
		return r
	}
	first := start()
	for range MaxRecent + 5 {
		r := start()
		g.Remove(r, r.Finish(nil))
	}
	if list := g.List(); len(list) != MaxRecent+1 || list[0].ID != MaxRecent+6 || list[MaxRecent].State != Running || g.Get(2) != nil {
		t.Errorf("listed %+v", list)
	}
	if !g.Cancel(1) || g.Cancel(MaxRecent) || cancelled != 1 {
		t.Errorf("cancelled %d", cancelled)
	}
	g.Remove(first, first.Finish(context.Canceled))
	totals, running := g.Totals()
	if g.Get(1).State != Cancelled || len(running) != 0 || totals.Queries[Finished] != MaxRecent+5 || totals.BytesRead != 2*(MaxRecent+6) {
		t.Errorf("totals %+v", totals)
	}
}

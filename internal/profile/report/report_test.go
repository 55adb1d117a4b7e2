package report

import (
	"reflect"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

func TestText(t *testing.T) {
	p := &profile.Profile{
		Summary: profile.Summary{Rows: 1200, Planning: 1234567, Elapsed: 61500 * time.Millisecond}, PeakMemory: 2 << 20, MemoryLimit: 1 << 30,
		Operators: []profile.Operator{
			{
				ID: 1, Inputs: []int{2, 3}, Name: "HashJoin", Detail: "inner", EstimatedRows: 9.6, Share: 0.75,
				Counters: profile.Counters{Rows: 1200, CPU: 3 * time.Second, Blocked: 1500, BytesSpilled: 3 << 10},
				Spread:   profile.Spread{Tasks: 2, Min: time.Second, Max: 2 * time.Second, Total: 3 * time.Second, MaxRows: 1000},
			},
			{ID: 2, Name: "Scan", Detail: "a\nb", Share: 0.25, Counters: profile.Counters{BytesRead: 10, BytesPruned: 20, Retries: 1, BadRows: 2}},
			{ID: 3, Name: "Values"},
		},
		Stages:     []profile.Stage{{Remote: true}},
		BadRows:    []profile.BadRows{{Rows: 2, First: "a: line 3: bad"}},
		Failures:   []profile.Failure{{Worker: "n1", Stage: 1, Error: "lost"}},
		Bottleneck: &profile.Bottleneck{Summary: "this", Advice: "that"},
	}
	const want = `#1 HashJoin inner
│    rows: 1,200 (estimated 10), time: 75%, CPU: 3s, blocked on output: 1.5µs
│    spilled: 3.0 KiB
│    tasks: 2, shortest: 1s, mean: 1.5s, longest: 2s, most rows: 1,000
├─ #2 Scan a b
│       rows: 0 (estimated 0), time: 25%
│       read: 10 B, pruned: 20 B, retries: 1, bad rows: 2
└─ #3 Values
        rows: 0 (estimated 0), time: 0%

Bad rows: 2, first a: line 3: bad
Failed task of stage 1 on n1: lost
Rows: 1,200; planning: 1.23ms; running: 1m1.5s; peak memory: 2.0 MiB of 1.0 GiB
Bottleneck: this
Advice: that
`
	if got := Text(p); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestBars(t *testing.T) {
	p := &profile.Profile{Summary: profile.Summary{State: profile.Planning, Elapsed: 2 * time.Second}}
	if got := Bars(p); !reflect.DeepEqual(got, []Bar{{"planning", 0, "2s"}}) {
		t.Errorf("got %v", got)
	}
	p.Stages = []profile.Stage{
		{Name: "a", Rows: 3e6, Bytes: 5 << 20, Elapsed: 2 * time.Second, Fraction: 0.25, Left: 6 * time.Second},
		{Name: "not begun"},
		{Name: "b", Rows: 5, Elapsed: 2 * time.Second},
	}
	want := []Bar{{"a", 0.25, "3.0M rows, 5.0 MiB, 1.5M rows/s, 6s left"}, {"b", 0, "5 rows, 2.5 rows/s, for 2s"}}
	for i := range MaxBars {
		p.Stages = append(p.Stages, profile.Stage{Name: string(rune('c' + i)), Ended: true, Fraction: 1, Elapsed: time.Second})
		if i >= 2 {
			want = append(want, Bar{string(rune('c' + i)), 1, "0 rows, took 1s"})
		}
	}
	if got := Bars(p); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

package dashboard

import (
	"bytes"
	"encoding/json"
	"maps"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

// Perfetto drops a slice that overlaps another on its thread.
func TestATraceHasEveryTaskAndNoneOverlaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, want, start := &profile.Profile{Stages: []profile.Stage{{ID: 1, Name: "Scan"}}}, map[string]int64{}, time.Duration(0)
		for range rapid.IntRange(0, 30).Draw(t, "spans") {
			worker, micros := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "worker"), rapid.Int64Range(0, 50).Draw(t, "length")
			start += time.Duration(rapid.IntRange(0, 20_000).Draw(t, "gap"))
			p.Spans = append(p.Spans, profile.Span{Worker: worker, Stage: 1, Start: start, End: start + time.Duration(micros)*time.Microsecond})
			want[worker] += micros
		}
		var written bytes.Buffer
		var read struct {
			TraceEvents []struct {
				Name, Ph     string
				Tid, Ts, Dur int64
				Args         struct{ Name string }
			}
		}
		if err := writeTrace(p, &written); err != nil || json.Unmarshal(written.Bytes(), &read) != nil {
			t.Fatalf("%v: %s", err, &written)
		}
		threads, free, got := map[int64]string{}, map[int64]int64{}, map[string]int64{}
		for _, e := range read.TraceEvents {
			if e.Name == "thread_name" {
				threads[e.Tid] = e.Args.Name
			} else if worker := threads[e.Tid]; e.Ph == "X" && e.Name == "1: Scan" && worker != "stages" {
				if e.Ts < free[e.Tid] {
					t.Fatalf("slices overlap on %s: %s", worker, &written)
				}
				free[e.Tid], got[worker] = e.Ts+e.Dur, got[worker]+e.Dur
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("the workers were busy for %v, want %v", got, want)
		}
	})
}

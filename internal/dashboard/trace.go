package dashboard

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

// event is one of Chrome's trace events, which Perfetto reads. Its times are in microseconds.
type event struct {
	Name     string         `json:"name"`
	Phase    string         `json:"ph"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	At       int64          `json:"ts"`
	Duration int64          `json:"dur"`
	Args     map[string]any `json:"args,omitempty"`
}

// The phases of events.
const (
	metadata = "M"
	slice    = "X"
	instant  = "i"
	counter  = "C"
)

// track is a thread of a trace. Its slices must not overlap, so a worker that runs tasks at once has several.
type track struct {
	name string
	free time.Duration // from when
}

type trace struct {
	events []event
	tracks []track
}

// writeTrace writes a profile as a trace for Perfetto, with tracks for the query, its stages, its workers and its memory.
func writeTrace(p *profile.Profile, w io.Writer) error {
	t := trace{events: []event{{Name: "process_name", Phase: metadata, Process: 1, Args: map[string]any{"name": fmt.Sprintf("Tailrace query %d", p.ID)}}}}
	t.slice("query", string(p.State), 0, p.Elapsed, map[string]any{"text": p.Text, "rows": p.Rows})
	names := map[int]string{}
	for _, stage := range p.Stages {
		names[stage.ID] = fmt.Sprintf("%d: %s", stage.ID, stage.Name)
		t.slice("stages", names[stage.ID], stage.Start, stage.Start+stage.Elapsed, map[string]any{"tasks": stage.Done, "rows": stage.Rows})
	}
	for _, span := range p.Spans {
		t.slice(span.Worker, names[span.Stage], span.Start, span.End, map[string]any{"tasks": span.Tasks, "failed": span.Failed})
	}
	for _, failure := range p.Failures {
		t.events = append(t.events, event{
			Name: "failure", Phase: instant, Process: 1, Thread: 1, At: failure.At.Microseconds(),
			Args: map[string]any{"worker": failure.Worker, "error": failure.Error},
		})
	}
	for _, sample := range p.Memory {
		t.events = append(t.events, event{Name: "memory", Phase: counter, Process: 1, At: sample.At.Microseconds(), Args: map[string]any{"bytes": sample.Bytes}})
	}
	return json.NewEncoder(w).Encode(map[string]any{"traceEvents": t.events, "displayTimeUnit": "ms"})
}

func (t *trace) slice(trackName, name string, start, end time.Duration, args map[string]any) {
	i := slices.IndexFunc(t.tracks, func(k track) bool { return k.name == trackName && k.free <= start })
	if i < 0 {
		i, t.tracks = len(t.tracks), append(t.tracks, track{name: trackName})
		t.events = append(t.events, event{Name: "thread_name", Phase: metadata, Process: 1, Thread: i + 1, Args: map[string]any{"name": trackName}})
	}
	t.tracks[i].free = end
	t.events = append(t.events, event{
		Name: name, Phase: slice, Process: 1, Thread: i + 1, At: start.Microseconds(), Duration: end.Microseconds() - start.Microseconds(), Args: args,
	})
}

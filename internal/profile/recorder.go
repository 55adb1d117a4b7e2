package profile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

// Query is what is known of a query before it runs. All of it is optional.
type Query struct {
	ID          int64
	Text        string
	Planning    time.Duration
	Threads     int
	MemoryLimit int64
	Cancel      func()
}

// Recorder collects the profile of one run. It is safe for concurrent use.
type Recorder struct {
	query Query
	start time.Time

	mu       sync.Mutex
	last     *Profile // once it has finished
	timer    *time.Timer
	settled  time.Duration
	meters   []*Meter
	byID     map[int]*Meter
	clocks   []*Clock
	threads  []bool // whether each row of the timeline is taken
	stages   []*stage
	spans    spans
	running  map[*Span]struct{} // of a cluster's tasks
	memory   samples
	failures []Failure
	badRows  func() []BadRows
	takePeak func() int64
	reader   Meter
}

// tick is how often time is divided among operators and memory is sampled.
const tick = 50 * time.Millisecond

// NewRecorder starts recording. The recorder must be finished.
func NewRecorder(query Query) *Recorder {
	query.Text = clip(query.Text, maxText)
	r := &Recorder{query: query, start: time.Now(), byID: map[int]*Meter{}, running: map[*Span]struct{}{}}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reader.recorder = r
	r.timer = time.AfterFunc(tick, r.onTick)
	return r
}

func (r *Recorder) now() time.Duration { return time.Since(r.start) }

func (r *Recorder) onTick() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last == nil {
		r.settle()
		r.timer.Reset(tick)
	}
}

// ProbeMemory names the function that gives the most that the query has held since its last call. It is called under
// the recorder's lock.
func (r *Recorder) ProbeMemory(probe func() int64) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.takePeak = probe
}

// ProbeBadRows names the function that gives the query's bad rows so far. It is called under the recorder's lock.
func (r *Recorder) ProbeBadRows(probe func() []BadRows) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.badRows = probe
}

// settle collects from the clocks, and divides the time since it last ran among the operators that were busy.
func (r *Recorder) settle() {
	for _, c := range r.clocks {
		c.collect()
	}
	now, load := r.now(), r.reader.load
	for _, m := range r.meters {
		load += m.load
	}
	period := float64(now - r.settled)
	if slices.ContainsFunc(r.stages, func(s *stage) bool { return s.Remote }) {
		load = max(load, period) // the rest of the period is the cluster's
	}
	divide := func(m *Meter) {
		if m.load > 0 {
			m.wall, m.load = m.wall+period*m.load/load, 0
		}
	}
	divide(&r.reader)
	for _, m := range r.meters {
		divide(m)
	}
	if r.settled = now; r.takePeak != nil {
		r.memory.add(now, r.takePeak())
	}
}

// Summary returns the start of the profile, which costs much less than the whole.
func (r *Recorder) Summary() Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last != nil {
		return r.last.Summary
	}
	return r.summary()
}

func (r *Recorder) summary() Summary {
	s := Summary{ID: r.query.ID, Text: r.query.Text, State: Planning, Start: r.start, Planning: r.query.Planning, Elapsed: r.now()}
	if len(r.meters) > 0 {
		s.State, s.Rows = Running, r.meters[0].op.Rows
	}
	if s.Text == "" {
		s.Text = r.outline()
	}
	return s
}

// outline stands in for the text of a query that was not written in SQL.
func (r *Recorder) outline() string {
	var steps []string
	for _, m := range slices.Backward(r.meters) {
		if name := m.op.Name; name != "Project" && name != "Exchange" {
			steps = append(steps, m.op.Title())
		}
	}
	return clip(strings.Join(slices.Compact(steps), ", "), maxDetail)
}

// Snapshot returns the profile as it is now. It must not be changed.
func (r *Recorder) Snapshot() *Profile {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last != nil {
		return r.last
	}
	return r.snapshot(Running)
}

func (r *Recorder) snapshot(state State) *Profile {
	r.settle()
	p := &Profile{
		Version: Version, Summary: r.summary(), Threads: r.query.Threads, MemoryLimit: r.query.MemoryLimit,
		PeakMemory: r.memory.peak, Memory: slices.Clone(r.memory.all), Failures: slices.Clone(r.failures),
		Spans: r.allSpans(),
	}
	p.Operators, p.ReaderShare = r.operators()
	if r.badRows != nil {
		p.BadRows = r.badRows()
	}
	for _, bad := range p.BadRows {
		if op := p.Operator(bad.Operator); op != nil {
			op.BadRows += bad.Rows
		}
	}
	p.BadRows = slices.Clone(p.BadRows[:min(len(p.BadRows), maxBadRows)])
	for _, s := range r.stages {
		p.Stages = append(p.Stages, s.at(p))
	}
	for i := range p.Operators {
		op := &p.Operators[i]
		isOver := func(s Stage) bool { return s.Ended && slices.Contains(s.Operators, op.ID) }
		if op.BytesPruned = 0; op.TableBytes > op.BytesRead && (state == Finished || !state.Ended() && slices.ContainsFunc(p.Stages, isOver)) {
			op.BytesPruned = op.TableBytes - op.BytesRead
		}
	}
	p.Bottleneck = diagnose(p)
	return p
}

func (r *Recorder) operators() (_ []Operator, readerShare float64) {
	all, total := make([]Operator, len(r.meters)), r.reader.wall
	for i, m := range r.meters {
		all[i] = m.op
		all[i].Add(Counters{HotKeyPairs: m.keys.most()})
		if all[i].Share = m.wall; m.probe != nil {
			all[i].Add(m.probe())
		}
		for _, s := range r.stages {
			all[i].Share += s.wallOf(m.op.ID)
		}
		total += all[i].Share
	}
	for i := range all {
		all[i].Share /= cmp.Or(total, 1)
	}
	return all, r.reader.wall / cmp.Or(total, 1)
}

func (r *Recorder) fail(f Failure) {
	if len(r.failures) == maxFailures {
		r.failures = r.failures[:maxFailures-1] // the last may be the one that ends the query
	}
	r.failures = append(r.failures, f)
}

// Finish ends the recording with the query's error, if any, and returns the last profile.
func (r *Recorder) Finish(err error) *Profile {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last != nil {
		return r.last
	}
	r.timer.Stop()
	state, text := Finished, ""
	if errors.Is(err, context.Canceled) {
		state = Cancelled
	} else if err != nil {
		state, text = Failed, err.Error()
		r.fail(Failure{At: r.now(), Error: text})
	}
	r.last = r.snapshot(state)
	r.last.State, r.last.Error = state, text
	return r.last
}

package profile

import (
	"context"
	"runtime/pprof"
	"slices"
	"sync"
	"time"
)

// Activity is what a goroutine is doing for an operator. Of several at once, the last here counts.
type Activity uint8

// The activities.
const (
	working Activity = iota
	Calling
	AwaitingStorage
	AwaitingInput
	AwaitingOutput
	Idle // while other goroutines work for it
	activities
)

// Clock charges the time of one goroutine to the operator that it is in. It reads the system's clock only when
// the goroutine crosses to another operator, and keeps its counts to itself until the recorder collects them.
type Clock struct {
	recorder *Recorder
	peers    int
	outer    *Tally // of the context that it was started under

	mu      sync.Mutex // seldom contended
	tallies []*Tally
	current *Tally
	since   time.Duration

	// These are under the recorder's lock.
	stage  *stage
	thread int
	task   Span
}

// Tally is a clock's counts for one operator. A context carries the one for the work that it is given to.
type Tally struct {
	Clock *Clock
	Meter *Meter

	// These are under the clock's lock.
	gives    bool
	doing    [activities]int
	activity Activity
	times    [activities]time.Duration
	rows     int64
	taskBusy time.Duration
	taskRows int64
}

type tallyKey struct{}

// TallyOf returns the tally that ctx carries, or nil.
func TallyOf(ctx context.Context) *Tally {
	t, _ := ctx.Value(tallyKey{}).(*Tally)
	return t
}

// Context returns a context that carries the tally.
func (t *Tally) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, tallyKey{}, t)
}

// Start starts a clock in this operator for the calling goroutine, which is one of so many that share some work.
// The goroutine must stop it.
func (m *Meter) Start(ctx context.Context, peers int) (context.Context, *Clock) {
	if m == nil {
		return ctx, nil
	}
	r := m.recorder
	c := &Clock{recorder: r, peers: peers, outer: TallyOf(ctx), since: r.now()}
	c.current = c.Tally(m)
	m.label()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clocks = append(r.clocks, c)
	return c.current.Context(ctx), c
}

// MeterOf returns the operator that ctx was given to, or nil.
func MeterOf(ctx context.Context) *Meter {
	if t := TallyOf(ctx); t != nil {
		return t.Meter
	}
	return nil
}

// label has CPU profiles charge the calling goroutine to the operator.
func (m *Meter) label() {
	if m.labels != nil {
		pprof.SetGoroutineLabels(m.labels)
	}
}

// Stop ends the clock.
func (c *Clock) Stop() {
	if c == nil {
		return
	}
	if c.outer != nil {
		c.outer.Meter.label()
	}
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	c.collect()
	c.leaveStage()
	r.clocks = slices.DeleteFunc(r.clocks, func(o *Clock) bool { return o == c })
}

// Tally returns the clock's counts for an operator.
func (c *Clock) Tally(m *Meter) *Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tallies {
		if t.Meter == m {
			return t
		}
	}
	t := &Tally{Clock: c, Meter: m}
	c.tallies = append(c.tallies, t)
	return t
}

// lap charges the time since the last one. The clock is locked.
func (c *Clock) lap() {
	now, t := c.recorder.now(), c.current
	if t.times[t.activity] += now - c.since; t.activity <= AwaitingStorage {
		t.taskBusy += now - c.since
	}
	c.since = now
}

// Enter says that the goroutine crosses to this operator, with so many rows of the one that it leaves, which it returns.
func (t *Tally) Enter(rows int) (left *Tally) {
	if t == nil {
		return nil
	}
	c := t.Clock
	c.mu.Lock()
	c.lap()
	left, c.current = c.current, t
	left.rows += int64(rows)
	left.taskRows += int64(rows)
	c.mu.Unlock()
	t.Meter.label()
	return left
}

// Gives says that the operator's rows come from this goroutine, and not only go to it. Call it before any do.
func (t *Tally) Gives() { t.gives = true }

// Begin says what the goroutine does while it is in this operator, until End. Others may call it on its behalf.
func (t *Tally) Begin(activity Activity) { t.change(activity, 1) }

// End takes back Begin.
func (t *Tally) End(activity Activity) { t.change(activity, -1) }

func (t *Tally) change(activity Activity, by int) {
	if t == nil {
		return
	}
	t.Clock.mu.Lock()
	defer t.Clock.mu.Unlock()
	t.Clock.lap()
	t.doing[activity] += by
	for t.activity = activities - 1; t.activity > working && t.doing[t.activity] == 0; {
		t.activity--
	}
}

// During says what the work that was given ctx is doing, until the function that it returns is called.
func During(ctx context.Context, activity Activity) (end func()) {
	t := TallyOf(ctx)
	t.Begin(activity)
	return func() { t.End(activity) }
}

// collect moves the clock's counts to the meters. The recorder is locked.
func (c *Clock) collect() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lap()
	for _, t := range c.tallies {
		counts := Counters{
			Rows: t.rows, CPU: t.times[working], Calls: t.times[Calling], Storage: t.times[AwaitingStorage],
			Waiting: t.times[AwaitingInput], Blocked: t.times[AwaitingOutput],
		}
		t.Meter.op.Add(counts)
		t.Meter.load += float64(counts.Busy()) / float64(c.peers)
		t.times, t.rows = [activities]time.Duration{}, 0
	}
}

// Package profile records what a query does, for progress bars, EXPLAIN ANALYZE, the dashboard and metrics.
//
// A [Recorder] belongs to one run of a plan, and has a [Meter] for each operator. Each goroutine of the run has a
// [Clock], which charges its time to the operator that it is in. Anyone may take a [Profile] at any time: that is
// plain data, and all that reports on a query reads nothing else. A [Registry] lists running and recent queries.
//
// On a cluster each task runs under a recorder of its own, and the driver merges the task's profile into the query's.
//
// A nil recorder, meter or clock records nothing.
package profile

import (
	"slices"
	"time"
)

// Version changes whenever a saved profile would be read differently.
const Version = 1

// State is where a query is in its life.
type State string

// The states.
const (
	Planning  State = "planning"
	Running   State = "running"
	Finished  State = "finished"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s != Planning && s != Running }

// Summary is what a list of queries shows of one.
type Summary struct {
	ID    int64  `json:"id"`
	Text  string `json:"text"`
	State State  `json:"state"`
	Error string `json:"error,omitempty"`

	Start    time.Time     `json:"start"`       // of the run; the profile's other times count from here
	Planning time.Duration `json:"planning_ns"` // before the start
	Elapsed  time.Duration `json:"elapsed_ns"`
	Rows     int64         `json:"rows"` // of the result, so far
}

// Profile is a query at one moment. Its texts are users', and must be shown as text.
type Profile struct {
	Version int `json:"version"`
	Summary
	Threads     int   `json:"threads"`
	MemoryLimit int64 `json:"memory_limit"`
	PeakMemory  int64 `json:"peak_memory"`
	// ReaderShare is the part of the elapsed time that went to whoever read the result.
	ReaderShare float64 `json:"reader_share"`

	Operators  []Operator  `json:"operators,omitempty"` // the root first, and each before its inputs
	Stages     []Stage     `json:"stages,omitempty"`
	Spans      []Span      `json:"spans,omitempty"`  // at most MaxSpans, and those that are running
	Memory     []Sample    `json:"memory,omitempty"` // at most MaxSamples
	Failures   []Failure   `json:"failures,omitempty"`
	BadRows    []BadRows   `json:"bad_rows,omitempty"`
	Bottleneck *Bottleneck `json:"bottleneck,omitempty"`
}

// Kind is what the diagnosis needs to know of an operator.
type Kind string

// The kinds. Other operators have none.
const (
	Scan Kind = "scan"
	Join Kind = "join"
	Call Kind = "call" // the stage of a function that may wait
)

// Operator is a step of the plan.
type Operator struct {
	ID            int     `json:"id"` // from 1
	Inputs        []int   `json:"inputs,omitempty"`
	Name          string  `json:"name"`
	Detail        string  `json:"detail,omitempty"`
	Kind          Kind    `json:"kind,omitempty"`
	EstimatedRows float64 `json:"estimated_rows"`
	TableBytes    int64   `json:"table_bytes,omitempty"` // the size of a scan's files
	Counters
	// Share is the operator's part of the elapsed time. Each moment is divided among the operators that were busy in
	// it, so these shares and the reader's add up to 1.
	Share  float64 `json:"share"`
	Spread Spread  `json:"spread,omitzero"`
}

// Counters is what an operator has done. Times are summed over its workers.
type Counters struct {
	Rows int64 `json:"rows"`

	CPU     time.Duration `json:"cpu_ns"`     // in the operator, and not known to be waiting
	Calls   time.Duration `json:"calls_ns"`   // in a function that may wait: a user's, a model or a download
	Storage time.Duration `json:"storage_ns"` // waiting for a server's bytes
	Waiting time.Duration `json:"waiting_ns"` // for input
	Blocked time.Duration `json:"blocked_ns"` // on output

	PeakMemory    int64 `json:"peak_memory"` // on a cluster, of any one task
	BytesRead     int64 `json:"bytes_read"`
	BytesPruned   int64 `json:"bytes_pruned"` // of its files, which a scan that has ended did not read
	BytesSpilled  int64 `json:"bytes_spilled"`
	BytesShuffled int64 `json:"bytes_shuffled"`
	Requests      int64 `json:"requests"` // to servers
	Retries       int64 `json:"retries"`
	BadRows       int64 `json:"bad_rows"`
	// HotKeyPairs is about how many of a join's pairs its commonest key has, if that gives a row many matches.
	HotKeyPairs int64 `json:"hot_key_pairs,omitempty"`
}

// Busy returns the time in which the operator was not held up by another.
func (c *Counters) Busy() time.Duration { return c.CPU + c.Calls + c.Storage }

// Add adds the counters of other workers.
func (c *Counters) Add(o Counters) {
	c.Rows += o.Rows
	c.CPU += o.CPU
	c.Calls += o.Calls
	c.Storage += o.Storage
	c.Waiting += o.Waiting
	c.Blocked += o.Blocked
	c.PeakMemory = max(c.PeakMemory, o.PeakMemory)
	c.BytesRead += o.BytesRead
	c.BytesPruned += o.BytesPruned
	c.BytesSpilled += o.BytesSpilled
	c.BytesShuffled += o.BytesShuffled
	c.Requests += o.Requests
	c.Retries += o.Retries
	c.BadRows += o.BadRows
	c.HotKeyPairs = max(c.HotKeyPairs, o.HotKeyPairs)
}

// Totals returns the sum of all operators' counters, with the result's rows and the query's peak memory.
func (p *Profile) Totals() (sum Counters) {
	for i := range p.Operators {
		sum.Add(p.Operators[i].Counters)
	}
	sum.Rows, sum.PeakMemory = p.Rows, p.PeakMemory
	return sum
}

// OnCluster reports whether some of the query's tasks run in other processes.
func (p *Profile) OnCluster() bool {
	return slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.Remote })
}

// Operator returns the operator with an ID, or nil.
func (p *Profile) Operator(id int) *Operator {
	for i := range p.Operators {
		if p.Operators[i].ID == id {
			return &p.Operators[i]
		}
	}
	return nil
}

// Spread is how an operator's busy time and rows fell to its tasks. In one process a task is a split.
type Spread struct {
	Tasks   int           `json:"tasks"`
	Min     time.Duration `json:"min_ns"`
	Max     time.Duration `json:"max_ns"`
	Total   time.Duration `json:"total_ns"`
	MaxRows int64         `json:"max_rows"`
}

// Mean returns the busy time of the average task.
func (s *Spread) Mean() time.Duration { return s.Total / time.Duration(max(s.Tasks, 1)) }

func (s *Spread) add(busy time.Duration, rows int64) {
	if s.Tasks++; s.Tasks == 1 || busy < s.Min {
		s.Min = busy
	}
	s.Max, s.Total, s.MaxRows = max(s.Max, busy), s.Total+busy, max(s.MaxRows, rows)
}

// Stage is operators that each task runs together. In one process that is a pipeline, which is listed once it starts.
type Stage struct {
	ID        int    `json:"id"` // its place among the stages, from 1
	Name      string `json:"name"`
	Operators []int  `json:"operators,omitempty"` // from the source on
	Remote    bool   `json:"remote,omitempty"`    // its tasks run on a cluster

	Tasks int   `json:"tasks"` // 0 while their number is not known
	Done  int   `json:"done"`
	Rows  int64 `json:"rows"`  // that its source has given
	Bytes int64 `json:"bytes"` // that its source has read

	Start    time.Duration `json:"start_ns"`
	Elapsed  time.Duration `json:"elapsed_ns"`
	Ended    bool          `json:"ended"`
	Fraction float64       `json:"fraction"` // of its work that is done; 0 if there is no telling
	Left     time.Duration `json:"left_ns"`  // at its pace so far; 0 if there is no telling
}

// Rate returns the stage's rows a second.
func (s *Stage) Rate() float64 { return float64(s.Rows) / max(s.Elapsed, 1).Seconds() }

// Bounds on the size of a profile.
const (
	MaxSpans    = 2048
	MaxSamples  = 512
	maxFailures = 100
	maxBadRows  = 100
	maxText     = 64 << 10
	maxDetail   = 4 << 10
)

// Span is a worker's time on a task. In a long query it stands for several that followed each other.
type Span struct {
	Worker  string        `json:"worker"`
	Stage   int           `json:"stage"`
	Start   time.Duration `json:"start_ns"`
	End     time.Duration `json:"end_ns"`
	Tasks   int           `json:"tasks"`
	Running bool          `json:"running,omitempty"`
	Failed  bool          `json:"failed,omitempty"`
}

// Sample is the most memory that the query held since the sample before.
type Sample struct {
	At    time.Duration `json:"at_ns"`
	Bytes int64         `json:"bytes"`
}

// Failure is an error of a task, which may have been tried again, or of the query.
type Failure struct {
	At     time.Duration `json:"at_ns"`
	Worker string        `json:"worker,omitempty"`
	Stage  int           `json:"stage,omitempty"`
	Error  string        `json:"error"`
}

// BadRows is the rows that were left out of one file, or for which one function gave NULL.
type BadRows struct {
	Operator int    `json:"operator,omitempty"`
	Source   string `json:"source"`
	Rows     int64  `json:"rows"`
	First    string `json:"first"` // its place, and what is wrong with it
}

// Cause is why an operator takes most of a query's time.
type Cause string

// The causes.
const (
	SlowFunction Cause = "function"
	SlowServer   Cause = "server"
	Skew         Cause = "skew"
	Spill        Cause = "spill"
	Compute      Cause = "compute"
	SlowPlanning Cause = "planning"
	SlowReader   Cause = "reader" // of the result
)

// Bottleneck is where a query's time goes.
type Bottleneck struct {
	Operator int    `json:"operator,omitempty"`
	Cause    Cause  `json:"cause"`
	Summary  string `json:"summary"`
	Advice   string `json:"advice,omitempty"`
}

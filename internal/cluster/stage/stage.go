// Package stage cuts a physical plan into stages for a cluster, and runs each as soon as its sizes are needed.
//
// The planner walks the plan from its leaves. It holds rows that are not computed yet as a flow: fragments, each of
// which has a lead that can be shared among tasks. Most operators only lengthen the fragments. One that needs rows
// from other tasks ends the stage, waits for it, and decides from real sizes what comes next: whether a join
// broadcasts, which partitions go together and which are cut up, and whether one task is enough.
//
// Tasks are in the order of their rows, and keep the splits that the plan counts on. Where the plan has all rows in
// one split, they are gathered only once an operator needs that. So numbering rows, a limit and an ordered aggregate
// still do most of their work where the rows are.
package stage

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/schedule"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Stage is a stage with its tasks, and what they have given.
type Stage struct {
	task.Stage
	Shares  []task.Task
	Columns []expr.Column

	// Each task reads all of the Inputs, and its own pieces of the Lead. If Narrow, those are of one task, which it
	// need not be far behind.
	Inputs []*Stage
	Lead   *Stage
	Narrow bool

	// Varies says that a task may give other rows a second time, and Inherits that those of a stage before it may.
	Varies, Inherits bool
	// Repeats says that each row comes in the same place each time, if perhaps with other results of functions.
	Repeats bool
	// Counted says that later stages rely on how many rows each task has given.
	Counted    bool
	CPUs, GPUs float64
	Broadcast  int64    // the bytes that each task holds
	Fallbacks  []string // the operators that run on one worker for want of a distributed form

	Results     []task.Result // by task; only a Keep has their sizes
	Sizes       []int64       // by partition, over all tasks
	Rows, Bytes int64

	holds int
}

// Record takes the result of a task, in place of any that it had.
func (s *Stage) Record(number int, r task.Result) {
	earlier := s.Results[number]
	s.Rows, s.Bytes = s.Rows+r.Rows-earlier.Rows, s.Bytes+r.Bytes-earlier.Bytes
	if s.Output.Kind != task.Keep {
		for partition := 0; partition < len(r.Sizes) && earlier.Bytes == 0; partition++ {
			s.Sizes[partition] += r.Sizes[partition]
		}
		r.Sizes = nil
	}
	s.Results[number] = r
}

// Truncate forgets all but the first tasks.
func (s *Stage) Truncate(tasks int) {
	for _, r := range s.Results[tasks:] {
		s.Rows, s.Bytes = s.Rows-r.Rows, s.Bytes-r.Bytes
	}
	s.Results = s.Results[:tasks]
}

// IsFragile reports whether the loss of one file could undo other tasks than the one that needs it.
func (s *Stage) IsFragile() bool {
	if !s.Narrow {
		return s.Inherits
	}
	return s.Lead.IsFragile() || slices.ContainsFunc(s.Inputs, func(input *Stage) bool { return input.Varies || input.Inherits })
}

// reads returns the tasks of the lead whose files one of the stage's own reads.
func (s *Stage) reads(number int) task.Span {
	pieces := s.Shares[number].Pieces
	return task.Span{From: pieces[0].Maps.From, To: pieces[len(pieces)-1].Maps.To}
}

// Shape is what the planner knows of a cluster.
type Shape struct {
	Lanes  int   // how many tasks keep all its CPUs busy
	CPUs   int   // of all its nodes
	Memory int64 // of its smallest worker
	// Mixed says that some nodes lack GPUs.
	Mixed bool
	// Fine has even a few rows cut into tasks and shuffled, so that tests reach what small data would not.
	Fine bool
}

// Cluster is what runs stages.
type Cluster interface {
	// Add declares a stage. Its tasks run only when they are awaited, or when those of a later one need them.
	Add(*Stage) error
	// Await runs a stage and records its results. Unless rows is [operator.NoLimit], it runs only as many of the first
	// tasks as give so many, and truncates the stage to those.
	Await(s *Stage, rows int64) error
	// Release says that no stage that is added from now on reads this one.
	Release(*Stage)
	// Serve returns the number by which workers have the driver run a scan.
	Serve(scan *physical.Node) int
	// Write carries out a write, and returns its rows. It calls last for the stage that streams the rows to be written,
	// or, if it passes a part, for the stage that streams what that gives.
	Write(n *physical.Node, last func(*write.Part) (*Stage, error)) ([][]types.Value, error)
}

// Scheduled returns the stage as the scheduler sees it, given those that it reads.
func (s *Stage) Scheduled(of func(*Stage) *schedule.Stage) *schedule.Stage {
	scheduled := &schedule.Stage{
		ID: s.ID, Tasks: s.Tasks, Narrow: s.Narrow, Streams: s.Output.Kind <= task.Sample, Varies: s.Varies,
		CPUs: s.CPUs, GPUs: s.GPUs, Memory: s.Broadcast,
	}
	for _, input := range s.Inputs {
		scheduled.Inputs = append(scheduled.Inputs, of(input))
	}
	if s.Lead != nil {
		scheduled.Lead, scheduled.Reads = of(s.Lead), s.reads
	}
	return scheduled
}

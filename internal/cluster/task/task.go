// Package task is what a driver and its workers say to each other.
//
// A [Stage] is some fragments of a physical plan, and an [Output] that says what becomes of their rows. A [Task] runs
// one fragment. Its first leaf leads: the task has a share of that leaf's rows, and all the rows of the others, but
// for those that follow the lead into the same partitions. So a task is a few numbers, however large its plan.
//
// Both ends are the same executable, so nothing here needs a version.
package task

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/physical"
)

// Stage is what some tasks have in common.
type Stage struct {
	ID        int
	Tasks     int
	Fragments []Fragment
	Output    Output
}

// Fragment is a plan for one task at a time.
type Fragment struct {
	Plan *physical.Node
	// Whole says that there is one task, which reads all of every leaf.
	Whole bool
}

// Kind is what a task does with its rows.
type Kind uint8

// The kinds. All but the first two write a shuffle file.
const (
	Stream Kind = iota // to the driver, in order
	Sample             // only some of their keys go to the driver
	Keep               // each partition is a run of rows
	Hash
	Range
	Even
)

// Output says what becomes of a task's rows.
type Output struct {
	Kind       Kind
	Keys       []expr.SortKey `json:",omitempty"`
	Partitions int            `json:",omitempty"` // for a sample, how many keys are wanted
	Level      int            `json:",omitempty"` // of the hash
	Bounds     [][]byte       `json:",omitempty"` // the least sort key of each range but the first
	// InOrder keeps the order of the rows within each partition.
	InOrder bool `json:",omitempty"`
	// Fine starts with very short runs, so that even a few rows can be shared out.
	Fine bool `json:",omitempty"`
	// Operator is the ID of the plan's node that this stands for in a profile, or 0.
	Operator int `json:",omitempty"`
}

func (o Output) String() string {
	keys, _ := operator.SortKeys(o.Keys)
	switch o.Kind {
	case Stream:
		return "Stream to the driver"
	case Sample:
		return "Sample " + expr.Join(o.Keys)
	case Hash:
		return fmt.Sprintf("Shuffle by hash of %s; partitions: %d", expr.Join(keys), o.Partitions)
	case Range:
		return fmt.Sprintf("Shuffle by range of %s; partitions: %d", expr.Join(o.Keys), o.Partitions)
	case Even:
		return fmt.Sprintf("Shuffle evenly; partitions: %d", o.Partitions)
	}
	return "Keep"
}

// Task is a share of a fragment's rows.
type Task struct {
	Stage, Number, Fragment int
	// Splits are places in the list of the scan that leads. Unless Take is 0, they are cut to some of their rows.
	Splits     Span
	Skip, Take int64
	// Pieces are of the shuffle that leads.
	Pieces []Piece
	// FirstRow is how many rows the tasks before it give, if the fragment numbers them.
	FirstRow int64
}

// Span is the numbers from one up to, but not including, another.
type Span struct{ From, To int }

// Len returns how many numbers there are.
func (s Span) Len() int { return s.To - s.From }

// Piece is some partitions of the files of some map tasks. It is read as one split.
type Piece struct{ Maps, Partitions Span }

// Result is what a task tells of its rows.
type Result struct {
	Rows, Bytes int64
	// Sizes has the bytes in each partition of a file.
	Sizes []int64
	Keys  [][]byte // of a sample
}

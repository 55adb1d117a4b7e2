package task

import (
	"encoding/json"
	"time"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/transform"
)

// Attempt names one try at a task within its query, and the file that it writes.
type Attempt int64

// Query is what all the tasks of a query need.
type Query struct {
	ID      string // random, so that only those who were told can ask for its files
	Driver  string // the address of its Flight server
	Dir     string // the driver's working directory
	Start   time.Time
	Keyring storage.Keyring
	Parcels []Parcel

	Profiled   bool
	BatchRows  int
	ForceSpill bool
}

// Parcel is a function that is not built in. Data is nil for a Go function, which the worker's program must have.
type Parcel struct {
	Name      string
	Aggregate bool
	Data      []byte
}

// Orders is a batch from the driver to one worker, which carries out its parts in this order.
type Orders struct {
	Query      *Query   // in the first
	Stages     [][]byte // as JSON
	Placements []Placement
	Starts     []Start
	Cancels    []Attempt
	Drops      []Attempt // files that nothing can need
}

// Placement says where the file of a map task is.
type Placement struct {
	Stage, Map int
	File       Attempt
	Address    string
}

// Start has a worker begin a task.
type Start struct {
	Task
	Attempt Attempt
	Threads int
}

// Message is from a worker to the driver. It has one of its parts.
type Message struct {
	Report *Report
	Notice *Notice
	// Streaming is an attempt that waits for the driver to ask for its rows.
	Streaming Attempt
}

// Notice is for the user's Python program, such as what a function printed.
type Notice struct {
	Kind    string
	Payload json.RawMessage
}

// Report ends an attempt, also one that was cancelled.
type Report struct {
	Attempt Attempt
	Result
	Failure *Failure

	Skipped []format.Noted // by readers, in any task of the worker
	Nulled  []format.Noted // by functions, in this one
	Rejects []string       // files to write even if they stay empty
	Counts  []transform.Counts
	Profile *profile.Profile
}

// Failure is why an attempt did not finish.
type Failure struct {
	Message string
	// Unreadable, if set, is a shuffle that could not be had from a worker. Any other failure is the query's own.
	Unreadable *Unreadable
	// Raise, if set, is the exception that Python is to raise.
	Raise *Notice
}

func (f *Failure) Error() string { return f.Message }

// Unreadable is files that could not be fetched.
type Unreadable struct {
	Stage   int
	Address string
}

// Ticket asks a Flight server for frames of rows. It has the query, and one of the other parts.
type Ticket struct {
	Query  string
	Files  *Files  `json:",omitempty"`
	Stream Attempt `json:",omitempty"`
	Pull   *Pull   `json:",omitempty"`
}

// Files is some partitions of the files that one worker holds.
type Files struct {
	Attempts   []Attempt
	Partitions Span
}

// Package pipeline runs operators: it hands splits to workers, and pushes batches from each to the next.
//
// An operator is a description, and each worker opens a private [Stream] of it. There are four roles:
//
//   - A [Source] reads splits, which are numbered in row order.
//   - An [Intermediate] turns batches into batches.
//   - A streaming sink is an Intermediate that may return [ErrSplitDone], which stops its input early.
//   - A blocking [Sink] takes all of its input before it gives anything.
//
// A worker claims the next split and takes it through every operator by plain calls, so a row's position
// is its worker's current split and the order of the pushes. Only a queue lets rows cross goroutines
// before their input ends. It restores their order and bounds their bytes, and joins stages that wait,
// ordered limits and the final result to what comes before.
//
// Pipelines are composed as [Flow]s. A blocking operator's flow runs its input into a sink and then
// reads from what that built, so ordinary control flow and defer give the order of work and the
// lifetime of memory.
package pipeline

import (
	"context"
	"errors"

	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Push takes a batch, which it borrows.
type Push func(*vector.Batch) error

// ErrSplitDone says that no more of the current split is needed.
var ErrSplitDone = errors.New("no more rows of this split are needed")

// Worker is one goroutine of a pipeline.
type Worker struct {
	Context context.Context
	Peers   int // how many workers the pipeline has, this one included
	Split   int // the one being read, or before that the source's first; it rises, and counts across all sources of the pipeline

	// These are for the profile, and but for base are nil without one.
	base         context.Context
	clock        *profile.Clock
	source, last *profile.Tally // of the first and last operators that give rows
}

// Source produces rows.
type Source interface {
	Splits() int
	Open(w *Worker) (Reader, error)
}

// Reader is one worker's part of a source.
type Reader interface {
	// Read pushes the rows of a split in order.
	Read(split int, push Push) error
	Close()
}

// Stream is one worker's part of an intermediate or a sink. The worker calls EndSplit and Flush on each
// stream in turn, from the source down, so either may still push.
type Stream interface {
	// Push takes a batch that is not empty.
	Push(b *vector.Batch) error
	// EndSplit follows the last batch of each split.
	EndSplit() error
	// Flush follows the worker's last split. Rows pushed from here have no position.
	Flush() error
	// Close is always called, also after an error.
	Close()
}

// Intermediate opens a stream that pushes to next.
type Intermediate func(w *Worker, next Push) (Stream, error)

// Sink opens a stream that keeps what it is given.
type Sink func(w *Worker) (Stream, error)

// Passive gives a stream that embeds it nothing to do besides Push.
type Passive struct{}

// EndSplit implements [Stream].
func (Passive) EndSplit() error { return nil }

// Flush implements [Stream].
func (Passive) Flush() error { return nil }

// Close implements [Stream].
func (Passive) Close() {}

// PushOnly returns the stream that only pushes.
func PushOnly(push Push) Stream { return pushOnly{push: push} }

type pushOnly struct {
	Passive
	push Push
}

func (p pushOnly) Push(b *vector.Batch) error { return p.push(b) }

// ReadFunc is a reader that has nothing to close.
type ReadFunc func(split int, push Push) error

// Read implements [Reader].
func (f ReadFunc) Read(split int, push Push) error { return f(split, push) }

// Close implements [Reader].
func (ReadFunc) Close() {}

// NewSource returns the source of so many splits in which each worker reads with a function of its own.
func NewSource(splits int, open func() ReadFunc) Source { return funcSource{splits, open} }

type funcSource struct {
	splits int
	open   func() ReadFunc
}

func (s funcSource) Splits() int                  { return s.splits }
func (s funcSource) Open(*Worker) (Reader, error) { return s.open(), nil }

// OneSplit is the source that gives all of its rows as one split.
type OneSplit func(ctx context.Context, push Push) error

// Splits implements [Source].
func (OneSplit) Splits() int { return 1 }

// Open implements [Source].
func (s OneSplit) Open(w *Worker) (Reader, error) {
	return ReadFunc(func(_ int, push Push) error { return s(w.Context, push) }), nil
}

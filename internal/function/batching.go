package function

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

// Batching asks the stage of a call that waits to cut batches to suit it: small ones while it is slow, so that
// rows come soon and a limit wastes few, and large ones while it is quick. The zero value takes them as they come.
type Batching struct {
	// Least and Most bound the rows. If they are equal, the stage waits until it has that many. A batch is still
	// shorter at the end of the rows, under a condition, or where it would take too many bytes.
	Least, Most int
	// Small: a call costs so little besides its rows that batches are best kept to what the cache holds.
	Small bool `json:",omitempty"`
	// Overhead: a call may take long however few its rows are, so a slow one may need more of them and not fewer.
	Overhead bool `json:",omitempty"`
	// Apart, with a Most of 1, is for a call whose rows differ widely in time and size, as downloads do. Each row is a call
	// of its own, later ones go on while it waits, and the kernel takes its memory through [Reserve].
	Apart bool `json:",omitempty"`
}

// Waiter is an [Accumulator] that may block.
type Waiter interface {
	// WaitUnder gives it the query's context, before any other call.
	WaitUnder(ctx context.Context)
}

// Start returns a new accumulator for the query with the given context.
func (b BoundAggregate) Start(ctx context.Context, account *memory.Account) Accumulator {
	accumulator := b.New(account)
	if waiter, ok := accumulator.(Waiter); ok {
		waiter.WaitUnder(ctx)
	}
	return accumulator
}

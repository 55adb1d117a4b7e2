package pipeline

import (
	"context"
	"sort"
	"time"

	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Cut is the size of a batch. It has at least one row, however large that is.
type Cut struct {
	Rows, Bytes int
	// Patience, unless zero, is how long the first rows wait for the rest.
	Patience time.Duration
}

// Recut is [Link.Spread] with the rows cut anew. It asks for the size of each batch only when a worker is free to
// take it, and that may be more rows than any other operator is given.
func (l Link) Recut(f Flow, workers int, next func() Cut) Flow {
	return func(ctx context.Context, to Outlet) error {
		c := &cutter{queue: newQueue(l.Columns, l.Account, workers), next: next}
		defer c.fill(ctx, f)()
		defer c.dropRest()
		return to.Drain(ctx, c, workers)
	}
}

// cutter is a source whose workers take turns at a queue, in the order of their splits.
type cutter struct {
	*queue
	next func() Cut
	turn int // under the queue's lock

	// These belong to the worker whose turn it is.
	taken int
	rest  *queued // the last batch taken, if it has rows from the row at on
	at    int
}

func (*cutter) Splits() int { return unknownSplits }

func (c *cutter) Open(w *Worker) (Reader, error) {
	batch := vector.NewBatch(c.columns)
	return ReadFunc(func(split int, push Push) error {
		size, err := c.cutInTurn(w.Context, split, batch)
		if err != nil {
			return err
		}
		c.account.Charge(size)
		defer c.account.Charge(-size)
		return push(batch)
	}), nil
}

func (c *cutter) cutInTurn(ctx context.Context, split int, into *vector.Batch) (size int, err error) {
	c.mu.Lock()
	err = c.awaitInput(ctx, func() bool { return c.turn == split })
	c.mu.Unlock()
	if err != nil {
		return 0, err
	}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.turn++
		c.changed.Broadcast()
	}()
	if err := c.refill(ctx); err != nil {
		return 0, err
	}
	cut := c.next()
	c.makeRoom(cut.Rows)
	if cut.Patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, cut.Patience)
		defer cancel()
	}
	into.Reset(0)
	// Whatever else stops the refill also stops the next split's, which reports it.
	for into.Len < cut.Rows && size < cut.Bytes && c.refill(ctx) == nil {
		if cut.Patience > 0 && into.Len > 0 && c.rest.batch.Len == 1 && c.rest.size > vector.BatchBytes {
			break // a giant row is traded for the next batch
		}
		size += c.move(into, cut.Rows-into.Len, cut.Bytes-size)
	}
	return size, nil
}

// makeRoom lets the next batch gather while the workers are busy, but no more, as a limit may waste it.
func (c *cutter) makeRoom(rows int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.maxReady = max(c.maxReady, rows/vector.BatchRows+1)
}

func (c *cutter) refill(ctx context.Context) (err error) {
	if c.rest == nil {
		if c.rest, err = c.take(ctx, c.taken); err == nil {
			c.taken, c.at = c.taken+1, 0
		}
	}
	return err
}

// move appends rows until there are as many as asked for or their bytes are reached, and returns their size.
func (c *cutter) move(into *vector.Batch, rows, bytes int) (size int) {
	from := c.rest.batch
	rows = min(rows, from.Len-c.at)
	if size = from.Size(c.at, c.at+rows); size > bytes {
		rows = 1 + sort.Search(rows-1, func(n int) bool { return from.Size(c.at, c.at+n+1) >= bytes })
		size = from.Size(c.at, c.at+rows)
	}
	if into.Len == 0 && rows == from.Len && size >= bytes { // trading saves a copy of what may be a giant row
		*into, *from = *from, *into
		c.dropRest()
		return size
	}
	into.Append(from, c.at, c.at+rows)
	if c.at += rows; c.at == from.Len {
		c.dropRest()
	}
	return size
}

func (c *cutter) dropRest() {
	if c.rest != nil {
		c.recycle(c.rest)
		c.rest = nil
	}
}

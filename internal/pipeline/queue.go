package pipeline

import (
	"context"
	"sync"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// queue is a channel of batches that is bounded in bytes and puts them in order of position.
//
// The batches of the oldest unfinished split are ready to be read, and are numbered as they come. Those of
// later splits are held back until it ends. The writer of the oldest split waits only for readers, and never
// for room that later splits hold, so keeping order cannot deadlock.
type queue struct {
	columns  []types.Type
	account  *memory.Account
	maxBytes int // of the ready batches, and again of those held back
	maxReady int
	readers  int
	overhead int // what a batch takes besides its rows, which with many columns is most of it
	fullSize int // of a full batch, or 0 if its rows vary in size

	mu      sync.Mutex
	changed sync.Cond

	oldest    int
	later     map[int]*heldSplit
	heldBytes int

	ready      map[int]*queued
	readyBytes int
	numbered   int

	reading      int // batches that have been taken, and not yet recycled
	awaitingTurn int

	spare []*vector.Batch
	end   error // errExhausted or a failure, once the writers are done
}

type queued struct {
	batch *vector.Batch
	size  int
}

type heldSplit struct {
	batches []*queued
	ended   bool
}

// maxQueueBytes is enough for every worker of a few to finish a row group while an earlier one is being read.
const maxQueueBytes = 32 << 20

func newQueue(columns []types.Type, account *memory.Account, readers int) *queue {
	q := &queue{
		columns: columns, account: account, maxBytes: int(min(account.Limit()/16, maxQueueBytes)), maxReady: 2*readers + 2,
		readers: readers, overhead: overheadOf(columns), fullSize: fullSizeOf(columns), later: map[int]*heldSplit{}, ready: map[int]*queued{},
	}
	q.changed.L = &q.mu
	return q
}

// fullSizeOf returns what a full batch takes, or 0 if its rows vary in size.
func fullSizeOf(columns []types.Type) int {
	size := overheadOf(columns)
	for _, t := range columns {
		if t.Layout() >= types.LayoutView {
			return 0
		}
		size += vector.BatchRows * t.Layout().Width()
	}
	return size
}

func overheadOf(columns []types.Type) (size int) {
	for _, t := range columns {
		size += int(unsafe.Sizeof(vector.Vector{}))
		for _, field := range t.Fields {
			size += overheadOf([]types.Type{field.Type})
		}
	}
	return size
}

// await blocks, with the lock held, until done is true or the context ends.
func (q *queue) await(ctx context.Context, done func() bool) error {
	defer context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.changed.Broadcast()
	})()
	for !done() && ctx.Err() == nil {
		q.changed.Wait()
	}
	return ctx.Err()
}

func (q *queue) awaitInput(ctx context.Context, done func() bool) error {
	if done() {
		return nil
	}
	defer profile.During(ctx, profile.AwaitingInput)()
	return q.await(ctx, done)
}

func (w *queueWriter) awaitRoom(done func() bool) error {
	if done() {
		return nil
	}
	defer w.worker.blocked()()
	return w.await(w.worker.Context, done)
}

type queueWriter struct {
	Passive
	*queue
	worker *Worker
}

func (q *queue) sink(w *Worker) (Stream, error) { return &queueWriter{queue: q, worker: w}, nil }

// inWindow bounds how far ahead of the oldest split work can run, even when it gives few bytes.
func (w *queueWriter) inWindow() bool { return w.worker.Split-w.oldest < 2*w.worker.Peers }

func (w *queueWriter) hasRoom() bool {
	if w.worker.Split == w.oldest {
		return len(w.ready) == 0 || len(w.ready) < w.maxReady && w.readyBytes < w.maxBytes
	}
	return w.inWindow() && w.heldBytes < w.maxBytes
}

func (w *queueWriter) Push(b *vector.Batch) error {
	// Counting each row as well bounds a queue of batches that have no columns.
	size := w.overhead + b.Len + b.Size(0, b.Len)
	if size-w.overhead > max(w.maxBytes, 2*vector.BatchBytes) {
		if err := w.awaitTurn(); err != nil {
			return err
		}
	}
	item := &queued{w.copyOf(b), size}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.awaitRoom(w.hasRoom); err != nil {
		return err
	}
	w.account.Charge(item.size)
	if w.worker.Split == w.oldest {
		w.publish(item)
		return nil
	}
	split := w.held(w.worker.Split)
	split.batches = append(split.batches, item)
	w.heldBytes += item.size
	return nil
}

// awaitTurn is for a giant row, larger than the whole queue. It is not copied until a reader is free for it.
func (w *queueWriter) awaitTurn() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaitingTurn++
	defer func() { w.awaitingTurn-- }()
	return w.awaitRoom(func() bool { return w.worker.Split == w.oldest && len(w.ready)+w.reading < w.readers })
}

func (w *queueWriter) EndSplit() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held(w.worker.Split).ended = true
	for w.held(w.oldest).ended {
		delete(w.later, w.oldest)
		w.oldest++
		split := w.held(w.oldest)
		for _, item := range split.batches {
			w.heldBytes -= item.size
			w.publish(item)
		}
		split.batches = nil
	}
	w.changed.Broadcast()
	return w.awaitRoom(w.inWindow)
}

func (q *queue) copyOf(b *vector.Batch) *vector.Batch {
	q.mu.Lock()
	var batch *vector.Batch
	if last := len(q.spare) - 1; last >= 0 {
		batch, q.spare = q.spare[last], q.spare[:last]
	}
	q.mu.Unlock()
	if batch == nil {
		batch = vector.NewBatch(q.columns)
	}
	batch.Reset(0)
	batch.Append(b, 0, b.Len)
	return batch
}

func (q *queue) held(split int) *heldSplit {
	if q.later[split] == nil {
		q.later[split] = &heldSplit{}
	}
	return q.later[split]
}

func (q *queue) publish(item *queued) {
	q.ready[q.numbered] = item
	q.numbered++
	q.readyBytes += item.size
	q.changed.Broadcast()
}

// read waits for the batch with the given number, and pushes it.
func (q *queue) read(ctx context.Context, number int, push Push) error {
	item, err := q.take(ctx, number)
	if err != nil {
		return err
	}
	defer q.recycle(item)
	return push(item.batch)
}

func (q *queue) take(ctx context.Context, number int) (*queued, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.awaitInput(ctx, func() bool { return number < q.numbered || q.end != nil }); err != nil {
		return nil, err
	}
	item := q.ready[number]
	if item == nil {
		return nil, q.end
	}
	delete(q.ready, number)
	q.readyBytes -= item.size
	q.reading++
	q.changed.Broadcast()
	return item, nil
}

func (q *queue) recycle(item *queued) {
	q.account.Charge(-item.size)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.reading--; q.awaitingTurn > 0 {
		q.changed.Broadcast()
	}
	if q.wantsSpare(item.size) {
		q.spare = append(q.spare, item.batch)
	}
}

// wantsSpare keeps few batches whose size varies, or each rare burst would leave a long job larger for good.
func (q *queue) wantsSpare(size int) bool {
	const most, mostBytes = 16, 4 << 20
	if q.fullSize > 0 {
		return len(q.spare)*max(size, q.fullSize) <= q.maxBytes
	}
	return len(q.spare) < most && size-q.overhead <= vector.BatchBytes && len(q.spare)*size <= min(q.maxBytes, mostBytes)
}

// fill runs a flow into the queue in the background. The function that it returns stops the flow, waits
// for it, and empties the queue.
func (q *queue) fill(ctx context.Context, f Flow) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		err := AsOneOf(ctx, 1, func(ctx context.Context) error { return f.Into(ctx, q.sink) })
		if err == nil {
			err = errExhausted
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		q.end = err
		q.changed.Broadcast()
	})
	return func() {
		cancel()
		running.Wait()
		q.account.Charge(-q.readyBytes - q.heldBytes)
	}
}

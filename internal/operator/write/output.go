package write

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// maxRunBytes bounds a part of large rows, so that whoever reads it back needs little memory.
	maxRunBytes = 64 << 20
	// Rows as large as images have a smaller bound. More of them together would compress no better, and only hold memory.
	mediaRowBytes, mediaRunBytes = 32 << 10, 4 << 20
	// runsInLimit is how many of the largest runs would fill the memory limit. Each takes as much again when it
	// is encoded, and a sort that feeds them may hold half of the limit.
	runsInLimit = 16
	// limitPerEncoder is how much of the memory limit it takes to afford the buffers and codec of one more encoder.
	limitPerEncoder = 16 << 20
	// runsInFile is the fewest runs that make a file. A file ends with a run, so this bounds how far it misses its size.
	runsInFile = 4
	// maxClosing is how many small files may be on their way to the store, which is mostly waiting. A store may
	// hold a file's last few MiB in memory meanwhile, so a larger one counts once for each, up to maxClosingShare.
	maxClosing      = 32
	maxClosingShare = 8
)

// file is a file that is being written.
type file struct {
	staged *storage.Staged
	writer format.FileWriter

	appended chan struct{} // closed when the last part that was begun is in the file
	// The bytes of its runs that have been handed out, of those that have been encoded, and of the latter's parts.
	begun         int64
	done, encoded atomic.Int64
}

func newFile(staged *storage.Staged, encoder format.Encoder) (*file, error) {
	writer, err := encoder.NewFile(staged)
	f := &file{staged: staged, writer: writer, appended: make(chan struct{})}
	close(f.appended)
	return f, err
}

func (f *file) close() error {
	if err := f.writer.Close(); err != nil {
		return err
	}
	f.writer = nil // and with it, the metadata of its parts
	return f.staged.Close()
}

// output encodes runs into files in the background. One goroutine calls its methods.
type output struct {
	*Write
	encoder     format.Encoder
	transaction *storage.Transaction
	account     *memory.Account
	stored      []int

	runRows, runBytes int
	spare             memory.Spares[*vector.Batch]

	ctx       context.Context
	cancel    context.CancelCauseFunc
	tasks     sync.WaitGroup
	encoding  *semaphore.Weighted // in bytes of runs
	minShare  int                 // of that, which leaves room for only as many runs as may be encoded at once
	allShares int                 // what a run of one giant row takes at most, to be encoded alone
	closing   *semaphore.Weighted

	partition []types.Value
	current   *file // nil between files
}

// newOutput returns an output, and a context that ends if its work fails.
func newOutput(ctx context.Context, w *writing, transaction *storage.Transaction) (*output, context.Context) {
	q := w.query
	limit := q.Pool.Limit() / int64(w.sharers)
	o := &output{Write: w.Write, encoder: w.encoder, transaction: transaction, account: q.Pool.Account("write"), stored: w.stored()}
	o.runRows, o.runBytes = w.encoder.PartRows(), int(min(maxRunBytes, limit/runsInLimit))
	if w.Target.FileSize > 0 {
		o.runBytes = int(min(int64(o.runBytes), w.Target.FileSize/runsInFile))
	}
	encoders := int(min(int64(q.Threads), max(limit/limitPerEncoder, 1)))
	o.minShare = 1 + int(min(2*limit/runsInLimit/int64(encoders), maxRunBytes))
	o.allShares = o.minShare * encoders
	o.encoding, o.closing = semaphore.NewWeighted(int64(o.allShares)), semaphore.NewWeighted(maxClosing)
	o.ctx, o.cancel = context.WithCancelCause(ctx)
	return o, o.ctx
}

// encode takes over a run, unless it fails, and makes it the next part of the current partition.
func (o *output) encode(r run) error {
	if o.current != nil && o.Target.FileSize > 0 && o.isFull(o.current, r) {
		o.endFile()
	}
	share := int64(max(o.minShare, min(r.bytes, o.allShares)))
	if err := o.encoding.Acquire(o.ctx, share); err != nil {
		return err
	}
	if o.current == nil {
		if err := o.startFile(); err != nil {
			return o.failure(err)
		}
	}
	f, previous, appended := o.current, o.current.appended, make(chan struct{})
	f.staged.Rows, f.begun, f.appended = f.staged.Rows+int64(r.rows), f.begun+int64(r.bytes), appended
	o.background(func() error {
		defer o.encoding.Release(share)
		return o.writePart(f, r, previous, appended)
	})
	if r.bytes >= o.allShares {
		_ = o.await(appended) // the next run could only wait, as one more copy of a giant row
	}
	return nil
}

// isFull reports whether a file is nearer to its size without the next run than with it. What is not encoded
// yet is taken to shrink as the rest of the file has.
func (o *output) isFull(f *file, next run) bool {
	if f.done.Load() == 0 && o.await(f.appended) != nil {
		return false
	}
	ratio := float64(f.encoded.Load()) / float64(f.done.Load())
	return ratio*float64(f.begun+int64(next.bytes/2)) > float64(o.Target.FileSize)
}

func (o *output) startFile() error {
	staged, err := o.transaction.Create(o.partition)
	if err != nil {
		return err
	}
	f, err := newFile(staged, o.encoder)
	if err == nil {
		o.current = f
	}
	return err
}

func (o *output) writePart(f *file, r run, previous <-chan struct{}, appended chan<- struct{}) error {
	part, err := o.fill(f, r)
	defer part.Release()
	if err != nil {
		return err
	}
	f.encoded.Add(int64(part.Size()))
	f.done.Add(int64(r.bytes))
	if err := o.await(previous); err != nil {
		return err
	}
	if err := f.writer.Append(part); err != nil {
		return err
	}
	close(appended)
	return nil
}

// fill turns a run into a sealed part.
func (o *output) fill(f *file, r run) (format.Part, error) {
	defer o.recycle(r)
	part := f.writer.NewPart(o.account)
	var picked vector.Batch
	for _, b := range r.batches {
		if err := part.Write(picked.Pick(b, o.stored)); err != nil {
			return part, err
		}
	}
	return part, part.Seal()
}

func (o *output) recycle(r run) {
	o.account.Charge(-r.bytes)
	if r.bytes > 2*o.runBytes { // a spare batch would hold a giant row's memory while the next one is copied
		return
	}
	for _, b := range r.batches {
		o.spare.Put(b)
	}
}

// endFile has the current file closed once its parts are in.
func (o *output) endFile() {
	f := o.current
	if o.current = nil; f == nil {
		return
	}
	share := min(1+f.begun>>20, maxClosingShare)
	if o.closing.Acquire(o.ctx, share) != nil {
		return // wait reports why
	}
	o.background(func() error {
		defer o.closing.Release(share)
		if err := o.await(f.appended); err != nil {
			return err
		}
		return f.close()
	})
}

func (o *output) await(event <-chan struct{}) error {
	select {
	case <-event:
	case <-o.ctx.Done():
	}
	return o.ctx.Err()
}

func (o *output) background(task func() error) {
	o.tasks.Go(func() {
		if err := pipeline.Parallel(o.ctx, 1, func(context.Context) error { return task() }); err != nil {
			o.cancel(o.failure(err))
		}
	})
}

// wait waits for the work in the background, which it first stops if the input has failed. It returns
// whichever failure came first.
func (o *output) wait(inputFailure error) error {
	defer o.cancel(nil)
	if inputFailure != nil {
		o.cancel(inputFailure)
	}
	o.tasks.Wait()
	return context.Cause(o.ctx)
}

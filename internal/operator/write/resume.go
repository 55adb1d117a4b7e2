package write

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// Resumable is what a write with a checkpoint knows of the plan beneath it, whose sources are all a [Split].
type Resumable struct {
	storage.Job
	Waits       bool // it has a waiting stage
	Concurrency int  // the most that one of those asks for
}

// Progress is what a job found in its checkpoint.
type Progress struct {
	Checkpoint   string
	Done, Splits int
	Finished     bool
}

func (p Progress) String() string {
	if p.Finished {
		return fmt.Sprintf("the job has finished already, so nothing was written: remove the checkpoint %s to run it again", p.Checkpoint)
	}
	return fmt.Sprintf("resuming from %s: %d of %d splits are done", p.Checkpoint, p.Done, p.Splits)
}

type progressKey struct{}

// WithProgress returns a context whose jobs call report if an earlier run has done some or all of their work. Others log it.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

const (
	// limitPerLane is how much of the memory limit it takes to afford the queues and the encoder of one more split.
	limitPerLane = 32 << 20
	// maxWaitingLanes bounds the splits that are begun to feed a stage of high concurrency.
	maxWaitingLanes = 16
	// hungerPoll is how often a job looks whether its waiting stages could take another split.
	hungerPoll = 20 * time.Millisecond
)

// job is one run of a resumable write.
type job struct {
	*writing
	checkpoint *storage.Checkpoint
	badRows    *format.BadRows
	stalled    atomic.Int64

	noting sync.Mutex
	unkept []format.Noted // the rows that readers have left out, and that no record holds yet
}

func (w *writing) openJob(ctx context.Context) (*job, error) {
	env := w.query.Tables.Env
	keeper, err := env.Storage.As(w.Target.CheckpointProfile)
	if err != nil {
		return nil, w.failure(err)
	}
	j := &job{writing: w, badRows: env.BadRows}
	if j.checkpoint, err = w.client.Checkpoint(ctx, w.destination(), keeper, w.Target.Checkpoint, w.Resumable.Job); err != nil {
		return nil, w.failure(err)
	}
	return j, nil
}

func (w *writing) resume(ctx context.Context) ([]storage.Written, error) {
	j, err := w.openJob(ctx)
	if err != nil {
		return nil, err
	}
	files, finished, err := j.checkpoint.Finished(ctx)
	if finished {
		j.report(ctx, Progress{Done: w.Resumable.Splits, Finished: true})
	} else if err == nil {
		// A run beside this one may have finished the job, and so made this one fail.
		failure := j.complete(ctx)
		if files, finished, err = j.checkpoint.Finished(ctx); !finished && failure != nil {
			return nil, failure
		}
	}
	if err == nil {
		err = j.checkpoint.Notes(ctx, j.badRows.Restore)
	}
	return files, w.failure(err)
}

func (j *job) report(ctx context.Context, p Progress) {
	p.Checkpoint, p.Splits = storage.Redact(j.Target.Checkpoint), j.Resumable.Splits
	if report, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		report(p)
	} else {
		slog.InfoContext(ctx, "tailrace: "+p.String())
	}
}

// complete does the splits that are left, and commits all.
func (j *job) complete(ctx context.Context) error {
	pending, err := j.checkpoint.Pending(ctx)
	if err != nil {
		return j.failure(err)
	}
	if done := j.Resumable.Splits - len(pending); done > 0 {
		j.report(ctx, Progress{Done: done})
	}
	if j.parts != nil {
		err = j.parts(&Part{Write: j.Write, Share: j.checkpoint.ID, Splits: pending}, nil)
	} else {
		err = j.runAll(ctx, pending)
	}
	if err != nil {
		return err
	}
	return j.failure(j.checkpoint.Commit(ctx, j.stageEmpty))
}

// lanes returns how many splits may be in flight. One more than can work hides the end of each behind the next.
func (j *job) lanes() int {
	workers := max(j.query.Threads, min(j.Resumable.Concurrency, maxWaitingLanes))
	return int(min(int64(workers+1), max(j.query.Pool.Limit()/limitPerLane, 2)))
}

func (j *job) runAll(outer context.Context, splits []int) error {
	j.badRows.Follow()
	group, ctx := errgroup.WithContext(outer)
	j.sharers = j.lanes()
	free := make(chan struct{}, j.sharers)
	var last *lane
	for _, split := range splits {
		select {
		case free <- struct{}{}:
		case <-ctx.Done():
		}
		if j.awaitHunger(ctx, last); ctx.Err() != nil {
			break
		}
		l := newLane(split, &j.stalled, j.badRows)
		group.Go(func() error {
			defer l.endFeed()
			err := pipeline.Parallel(l.context(ctx), 1, func(ctx context.Context) error { return j.runOne(ctx, l) })
			if err == nil { // after a failure, no other split should begin
				<-free
			}
			return err
		})
		last = l
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return outer.Err()
}

// awaitHunger waits until the waiting stages have room for more rows than the splits in flight are giving them.
// Another split would otherwise only share their time, and add to what a crash loses.
func (j *job) awaitHunger(ctx context.Context, last *lane) {
	if last == nil || !j.Resumable.Waits {
		return
	}
	for fed := last.fed; ; fed = nil {
		select {
		case <-fed:
		case <-time.After(hungerPoll):
		case <-ctx.Done():
			return
		}
		if j.stalled.Load() == 0 {
			return
		}
	}
}

func (j *job) runOne(ctx context.Context, l *lane) error {
	if done, err := j.checkpoint.Has(ctx, l.split); done || err != nil {
		return j.failure(err)
	}
	transaction := j.checkpoint.Begin(ctx)
	defer transaction.Abort()
	if err := j.stage(ctx, transaction); err != nil {
		return err
	}
	return j.failure(j.record(l, transaction))
}

// record finishes a split. Readers do not say which split a bad row is of, so a record takes all that none has
// yet, and no other is made meanwhile. One that is read again after a crash still counts once.
func (j *job) record(l *lane, transaction *storage.Transaction) error {
	j.noting.Lock()
	j.unkept = append(j.unkept, j.badRows.Take()...)
	left := j.unkept
	if len(left) == 0 {
		j.noting.Unlock()
	} else {
		defer j.noting.Unlock()
	}
	notes, err := format.EncodeNoted(slices.Concat(left, l.nulled))
	if err != nil {
		return err
	}
	recorded, err := j.checkpoint.Record(l.split, transaction, notes)
	if recorded && len(left) > 0 {
		j.unkept = nil
	}
	return err
}

package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Flow produces rows: it drains one or more sources, in row order, into an outlet. Each run starts afresh.
type Flow func(ctx context.Context, to Outlet) error

// Outlet is the rest of a pipeline: some intermediates, and a sink.
type Outlet struct {
	stages    []Intermediate // from the sink up
	sink      Sink
	nextSplit *int
	readers   []*profile.Meter // the operators after the source's, down to the sink's
}

// Through returns the flow with one more operator.
func (f Flow) Through(op Intermediate) Flow {
	return func(ctx context.Context, to Outlet) error {
		to.stages = append(slices.Clip(to.stages), op)
		return f(ctx, to)
	}
}

// Into runs the flow to its end.
func (f Flow) Into(ctx context.Context, sink Sink) error {
	return f(ctx, Outlet{sink: sink, nextSplit: new(int)})
}

// unknownSplits is the number of splits of a source that finds out as it goes.
const unknownSplits = math.MaxInt

// errExhausted is from a source that did not know its number of splits: there is no such split, nor any later one.
var errExhausted = errors.New("no more splits")

// Drain reads every split of a source into the outlet, on at most the given number of goroutines.
func (o Outlet) Drain(ctx context.Context, source Source, workers int) error {
	splits := source.Splits()
	workers = min(workers, splits)
	var claimed atomic.Int64
	claim := func() (int, bool) {
		split := int(claimed.Add(1) - 1)
		return split, split < splits
	}
	run := profile.MeterOf(ctx).StartPipeline(o.readers, splits%unknownSplits)
	defer run.End()
	err := Parallel(ctx, workers, func(ctx context.Context) error {
		return o.work(o.newWorker(ctx, workers, run), source, claim)
	})
	*o.nextSplit += min(int(claimed.Load()), splits)
	return err
}

func (o Outlet) work(w *Worker, source Source, claim func() (int, bool)) error {
	var streams chain
	defer func() { streams.close() }()
	if err := streams.open(w, o); err != nil {
		return err
	}
	w.enterSource()
	reader, err := source.Open(w)
	if err != nil {
		return err
	}
	defer reader.Close()
	push := guard(w, streams[0])
	for more := true; more; {
		split, ok := claim()
		if !ok {
			break
		}
		w.Split = *o.nextSplit + split
		if err = w.Context.Err(); err == nil {
			err = reader.Read(split, push)
		}
		if more = !errors.Is(err, errExhausted); more && failed(err) {
			return err
		}
		if err := streams.each(Stream.EndSplit); err != nil {
			return err
		}
		if w.source.Enter(0); more {
			w.clock.EndTask()
		}
	}
	return streams.each(Stream.Flush)
}

func failed(err error) bool { return err != nil && !errors.Is(err, ErrSplitDone) }

// chain is a worker's streams, from the source down.
type chain []Stream

func (c *chain) open(w *Worker, o Outlet) error {
	stream, err := o.sink(w)
	for i := 0; err == nil; i++ {
		if *c = slices.Insert(*c, 0, stream); i == len(o.stages) {
			break
		}
		stream, err = o.stages[i](w, guard(w, stream))
	}
	return err
}

func (c chain) each(step func(Stream) error) error {
	for _, stream := range c {
		if err := step(stream); failed(err) {
			return err
		}
	}
	return nil
}

func (c chain) close() {
	for _, stream := range c {
		stream.Close()
	}
}

// guard spares every operator from checking for cancellation and for empty batches.
func guard(w *Worker, stream Stream) Push {
	return func(b *vector.Batch) error {
		if err := w.Context.Err(); err != nil || b.Len == 0 {
			return err
		}
		return stream.Push(b)
	}
}

// Parallel runs n copies of work and waits for them. The first to fail cancels the rest.
func Parallel(ctx context.Context, n int, work func(context.Context) error) error {
	defer profile.During(ctx, profile.Idle)()
	if n == 1 {
		return AsOneOf(ctx, 1, work)
	}
	group, ctx := errgroup.WithContext(ctx)
	for range n {
		group.Go(func() error { return AsOneOf(ctx, n, work) })
	}
	return group.Wait()
}

// AsOneOf runs work on the calling goroutine, as one of so many that share a job. It gives the work a clock of its own,
// and turns a panic, which is a fault in the engine, into the failure of one query and not of the process.
func AsOneOf(ctx context.Context, peers int, work func(context.Context) error) (err error) {
	ctx, clock := profile.MeterOf(ctx).Start(ctx, peers)
	defer clock.Stop()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return work(ctx)
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Watcher follows queries. Either function may be nil, and for one query they are never called at the same time.
type Watcher struct {
	// Progress is called from another goroutine, a few times a second, once a query has run for a second.
	Progress func(*profile.Profile)
	// Ended is called before the query's error, if any, is given to its reader.
	Ended func(*profile.Profile)
}

const (
	progressAfter = time.Second
	progressEvery = 200 * time.Millisecond
)

type (
	watchersKey   struct{}
	textKey       struct{}
	unrecordedKey struct{}
)

// Watch returns a context whose queries report to one more watcher.
func Watch(ctx context.Context, w Watcher) context.Context {
	earlier, _ := ctx.Value(watchersKey{}).([]Watcher)
	return context.WithValue(ctx, watchersKey{}, append(slices.Clip(earlier), w))
}

// WithText returns a context whose queries are listed under a text, unless ctx has given them one already.
func WithText(ctx context.Context, text string) context.Context {
	if ctx.Value(textKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, textKey{}, text)
}

// Unrecorded returns a context whose queries are as with [Settings.NoProfile].
func Unrecorded(ctx context.Context) context.Context {
	return context.WithValue(ctx, unrecordedKey{}, true)
}

// errCancelled is why a query stops that was cancelled through the session's list.
var errCancelled = fmt.Errorf("the query was cancelled: %w", context.Canceled)

// watch is the recording of a query, while it is planned or while it runs. It is nil if there is none.
type watch struct {
	ctx      context.Context
	queries  *profile.Registry
	recorder *profile.Recorder
	watchers []Watcher

	reporting sync.Mutex // held while the watchers are told of progress
	timer     *time.Timer
	stopped   bool
}

func (q *query) startWatch(about profile.Query) *watch {
	settings, ctx := q.catalog.settings, q.env.Context
	if (settings.NoProfile || ctx.Value(unrecordedKey{}) != nil) && !q.analyzed {
		return nil
	}
	text, _ := ctx.Value(textKey{}).(string)
	about.ID, about.Text, about.Cancel = q.id, storage.Redact(text), q.cancel
	about.Threads, about.MemoryLimit = settings.Threads, q.session.pool.Limit()
	w := &watch{ctx: ctx, queries: q.session.Queries(), recorder: profile.NewRecorder(about)}
	w.queries.Add(w.recorder)
	w.watchers, _ = ctx.Value(watchersKey{}).([]Watcher)
	if slices.ContainsFunc(w.watchers, func(w Watcher) bool { return w.Progress != nil }) {
		w.reporting.Lock()
		defer w.reporting.Unlock()
		w.timer = time.AfterFunc(max(progressAfter-about.Planning, 0), w.report)
	}
	return w
}

func (w *watch) report() {
	w.reporting.Lock()
	defer w.reporting.Unlock()
	if w.stopped {
		return
	}
	p := w.recorder.Snapshot()
	for _, watcher := range w.watchers {
		if watcher.Progress != nil {
			watcher.Progress(p)
		}
	}
	w.timer.Reset(progressEvery)
}

// stop ends the reports, and returns the last profile if it had not ended them before.
func (w *watch) stop(err error) *profile.Profile {
	if w == nil {
		return nil
	}
	w.reporting.Lock()
	defer w.reporting.Unlock()
	if w.stopped {
		return nil
	}
	if w.stopped = true; w.timer != nil {
		w.timer.Stop()
	}
	return w.recorder.Finish(err)
}

// planned takes the query off the list, since nothing says whether it will ever run.
func (w *watch) planned() {
	if w.stop(nil) != nil {
		w.queries.Remove(w.recorder, nil)
	}
}

// end says that the query has ended, unless it has said so before.
func (w *watch) end(err error) {
	p := w.stop(err)
	if p == nil {
		return
	}
	w.queries.Remove(w.recorder, p)
	logEnd(w.ctx, p)
	for _, watcher := range w.watchers {
		if watcher.Ended != nil {
			watcher.Ended(p)
		}
	}
}

// logEnd is at the debug level, because a library should not fill its host's log. The caller gets any error.
func logEnd(ctx context.Context, p *profile.Profile) {
	if !slog.Default().Enabled(ctx, slog.LevelDebug) {
		return
	}
	sum := p.Totals()
	attrs := []any{
		"query", p.ID, "state", p.State, "text", p.Text, "planning", p.Planning, "elapsed", p.Elapsed, "cpu", sum.CPU, "rows", p.Rows,
		"peak_memory", p.PeakMemory, "bytes_read", sum.BytesRead, "bytes_spilled", sum.BytesSpilled, "retries", sum.Retries, "bad_rows", sum.BadRows,
	}
	if p.Error != "" {
		attrs = append(attrs, "error", p.Error)
	}
	if p.Bottleneck != nil {
		attrs = append(attrs, "bottleneck", p.Bottleneck.Summary)
	}
	slog.DebugContext(ctx, "tailrace: query ended", attrs...)
}

// recorded runs a plan under a recorder, and settles its bad rows.
func (q *query) recorded(plan *physical.Node) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		var recorder *profile.Recorder
		w := q.startWatch(profile.Query{Planning: q.planning})
		defer w.end(nil)
		if w != nil {
			recorder = w.recorder
			physical.Describe(plan, recorder)
			recorder.ProbeBadRows(func() []profile.BadRows { return physical.BadRowsOf(plan, q.env.Tables.Env.BadRows.Skipped()) })
			slog.DebugContext(w.ctx, "tailrace: query started", "query", q.id)
		}
		for batch, err := range q.settling(q.run(plan, recorder)) {
			if err != nil {
				err = q.blameCancel(err)
				w.end(err)
			}
			if !yield(batch, err) {
				return
			}
		}
	}
}

func (q *query) blameCancel(err error) error {
	if errors.Is(context.Cause(q.env.Context), errCancelled) {
		return errCancelled
	}
	return err
}

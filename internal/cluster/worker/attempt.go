package worker

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/cluster/shuffle"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// attempt is one run of a task.
type attempt struct {
	task.Start
	query  *query
	stage  *task.Stage
	ctx    context.Context
	cancel context.CancelFunc
	outlet chan func([]byte) error // takes the driver's call for its rows
	ended  chan struct{}
	file   *shuffle.File

	mu     sync.Mutex
	report task.Report
}

func (q *query) newAttempt(start task.Start, inputs fetch) *attempt {
	a := &attempt{
		Start: start, query: q, stage: q.stages[start.Stage],
		outlet: make(chan func([]byte) error), ended: make(chan struct{}), report: task.Report{Attempt: start.Attempt},
	}
	a.ctx, a.cancel = context.WithCancel(transform.WithReport(function.WithBadValues(task.WithLeaves(q.ctx, inputs.source), a), a.count))
	return a
}

func (a *attempt) run() {
	q := a.query
	a.report.Failure = failureOf(a.execute())
	a.cancel()
	if part, writes := a.stage.Fragments[a.Fragment].Plan.Op.(*write.Part); !writes || part.Write.Resumable == nil {
		a.report.Skipped = q.runtime.Tables.Env.BadRows.Take() // else the checkpoint keeps them
	}
	q.mu.Lock()
	if delete(q.attempts, a.Attempt); a.file != nil {
		q.files[a.Attempt] = a.file
	}
	q.mu.Unlock()
	close(a.ended)
	q.tell(task.Message{Report: &a.report})
}

func (a *attempt) execute() (err error) {
	runtime := a.query.runtime
	if a.query.unfit != nil {
		return a.query.unfit
	}
	if runtime.Pool, err = runtime.Pool.Enter(a.ctx); err != nil {
		return err
	}
	defer runtime.Pool.Leave()
	runtime.Threads = engine.ThreadsWithin(runtime.Pool, min(runtime.Threads, a.Threads))
	if a.query.Profiled {
		runtime.Recorder = profile.NewRecorder(profile.Query{})
		defer func() {
			p := runtime.Recorder.Finish(err)
			a.report.Profile = &profile.Profile{PeakMemory: p.PeakMemory, Operators: p.Operators}
		}()
	}
	fragment := a.stage.Fragments[a.Fragment]
	root := &physical.Node{ID: a.stage.Output.Operator, Op: output{a}, Inputs: []*physical.Node{bind(fragment, a.Task, a.stage.Tasks)}}
	for _, err := range physical.Run(a.ctx, root, runtime) {
		return err // as it gives no rows
	}
	return nil
}

func failureOf(err error) *task.Failure {
	if err == nil {
		return nil
	}
	failure := &task.Failure{Message: err.Error()}
	if errors.Is(err, fs.ErrNotExist) {
		failure.Message += " (each worker reads files itself, so they must be on a disk that all nodes share, in S3 or behind HTTP)"
	}
	if lost, ok := errors.AsType[unreadableError](err); ok {
		failure.Unreadable = &lost.Unreadable
	}
	if raised, ok := errors.AsType[*wire.Error](err); ok {
		failure.Raise = notice(raised.Kind, raised.Payload)
	}
	return failure
}

// Expect implements [function.BadValues].
func (a *attempt) Expect(path string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.Contains(a.report.Rejects, path) {
		a.report.Rejects = append(a.report.Rejects, path)
	}
}

// Null implements [function.BadValues]. The driver counts the row only if the attempt is its task's first to finish.
func (a *attempt) Null(value function.BadValue, path string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.report.Nulled = append(a.report.Nulled, format.Noted{Value: &value, Rejects: path})
	return nil
}

func (a *attempt) count(counts transform.Counts) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.report.Counts = append(a.report.Counts, counts)
}

package cluster

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster/schedule"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// flight is an attempt, from its start until all that it gives has come. The job's lock guards it.
type flight struct {
	*schedule.Attempt
	peer   *peer
	run    *run
	start  time.Time
	hide   func()
	report *task.Report
	landed bool

	// These are for rows that go to the driver.
	spool    spool
	fetching bool
	broken   error // why they did not all come
}

// conclude ends the flight once both its report and its rows are in.
func (f *flight) conclude() {
	if f.report == nil || f.fetching || f.landed {
		return
	}
	j, failure := f.peer.job, f.report.Failure
	j.failOn(j.runtime.Tables.Env.BadRows.Add(f.report.Skipped))
	switch {
	case !f.Counts():
		if j.scheduler.Stopped(f.Attempt); failure == nil {
			j.scheduler.Succeed(f.Attempt)
		}
		f.land(errNeedless)
	case f.broken != nil:
		f.miss(f.broken, task.Unreadable{})
	case failure == nil:
		f.succeed()
	case failure.Unreadable != nil:
		f.miss(failure, *failure.Unreadable)
	default:
		j.scheduler.Stopped(f.Attempt)
		f.land(failure)
		f.failWith(f.explain(failure))
	}
}

func (j *job) failOn(err error) {
	if err != nil {
		j.fail(err)
	}
}

func (f *flight) explain(failure *task.Failure) error {
	if raise := failure.Raise; raise != nil {
		return &wire.Error{Kind: raise.Kind, Payload: raise.Payload, Err: failure}
	}
	return fmt.Errorf("%w (in task %d of stage %d, on %s)", failure, f.Number, f.run.ID, f.peer.Name)
}

func (f *flight) succeed() {
	j, r := f.peer.job, f.run
	j.scheduler.Succeed(f.Attempt)
	f.land(nil)
	r.placed = append(r.placed, task.Placement{Stage: r.ID, Map: f.Number, File: f.ID, Address: f.peer.Address})
	if r.awaited {
		r.Record(f.Number, f.report.Result)
	} else if f.Again && r.Results[f.Number].Rows != f.report.Rows {
		r.miscounted = true
	}
	j.failOn(r.checkCounts())
	if f.Again {
		return
	}
	badRows := j.runtime.Tables.Env.BadRows
	for _, path := range f.report.Rejects {
		badRows.Expect(path)
	}
	j.failOn(badRows.Add(f.report.Nulled))
	for _, counts := range f.report.Counts {
		if at := slices.IndexFunc(j.counts, func(c transform.Counts) bool { return c.Column == counts.Column }); at >= 0 {
			j.counts[at].Add(counts)
		} else {
			j.counts = append(j.counts, counts)
		}
	}
}

// checkCounts fails if later stages have been planned for other numbers of rows than the tasks now have.
func (r *run) checkCounts() error {
	if !r.relied || !r.miscounted {
		return nil
	}
	return fmt.Errorf("a worker was lost, and stage %d has given another number of rows the second time, after they were counted "+
		"for a limit or for row numbers: run the query again", r.ID)
}

func (r *run) cannotRepeat() error {
	return fmt.Errorf("a worker was lost after rows of stage %d had been used, and they may come out differently a second time: "+
		"run the query again, or write its result to a directory", r.ID)
}

func (f *flight) miss(cause error, what task.Unreadable) {
	j := f.peer.job
	var holder *schedule.Worker
	for w, p := range j.peers {
		if p.Address == what.Address {
			holder = w
		}
	}
	if err := j.scheduler.Miss(f.Attempt, holder, what.Stage); err != nil {
		j.fail(fmt.Errorf("task %d of stage %d is given up, as %w: see that each node can reach every other. At last: %w", f.Number, f.run.ID, err, cause))
	}
	f.land(cause)
}

// errNeedless ends an attempt that was cancelled, which is no failure.
var errNeedless = errors.New("it was no longer needed")

// land takes the flight off the books.
func (f *flight) land(err error) {
	f.landed = true
	f.run.inFlight--
	delete(f.peer.flights, f.ID)
	f.hide()
	done := profile.Task{Worker: f.peer.Name, Stage: f.run.profiled, Start: f.start, End: time.Now(), Err: err, Again: f.Again}
	if f.report != nil {
		done.Profile = f.report.Profile
	}
	if !errors.Is(err, errNeedless) && (err == nil || f.peer.job.ctx.Err() == nil) {
		f.peer.job.runtime.Recorder.Merge(done)
	}
}

// failWith fails the job, once the task is saved if that is wanted. Until then the task counts as running, and so its
// input stays.
func (f *flight) failWith(err error) {
	j := f.peer.job
	if j.FailedTasks == "" {
		j.fail(err)
		return
	}
	if j.saving {
		return
	}
	j.saving = true
	saved := worker.Saved{Query: j.query, Stage: f.run.Stage.Stage, Task: f.run.Shares[f.Number]}
	var files []task.Placement
	for _, input := range f.Stage.Sources() {
		files = append(files, j.runs[input.ID].placed...)
	}
	j.running.Go(func() {
		path := filepath.Join(j.FailedTasks, fmt.Sprintf("task-%s.zip", time.Now().Format("20060102-150405.000000")))
		if unsaved := saved.Save(j.ctx, path, j.workers, files); unsaved != nil {
			j.fail(fmt.Errorf("%w\nThe task could not be saved: %v", err, unsaved)) //nolint:errorlint // it is not the cause
		}
		j.fail(fmt.Errorf("%w\nTo run the task again in one process: tailrace replay %s", err, path))
	})
}

package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster/schedule"
	"github.com/tailrace-engine/tailrace/internal/cluster/stage"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/transform"
)

// job is one query on the cluster. It is the [stage.Cluster] of its planner.
type job struct {
	*Runner
	query   task.Query
	runtime physical.Runtime
	lease   Lease
	shape   stage.Shape
	results *memory.Account
	ctx     context.Context // its cause is the query's failure
	fail    context.CancelCauseFunc
	running sync.WaitGroup
	// finished is closed at the end, which after a failure is once the tasks that matter have been stopped.
	finished chan struct{}

	mu        sync.Mutex
	changed   sync.Cond
	scheduler schedule.Scheduler
	runs      map[int]*run // by stage
	scans     []*physical.Node
	counts    []transform.Counts
	saving    bool // a task that has failed
	members
}

// run is a stage as it is being run.
type run struct {
	*stage.Stage
	scheduled *schedule.Stage
	encoded   []byte
	placed    []task.Placement // every file that has been made, in order; each worker knows some of the first
	profiled  int
	awaited   bool
	inFlight  int
	// A later stage relies on its tasks' numbers of rows; one of them has run again, and given another.
	relied, miscounted bool

	streams   map[int]*flight // the latest attempt at each task, if the rows go to the driver
	spooled   int             // the bytes that all have ever sent
	delivered int             // the tasks whose rows have all been passed on
}

func (r *Runner) newJob(ctx context.Context, plan *physical.Node, runtime physical.Runtime) (*job, error) {
	parcels, err := stage.Parcels(runtime.Functions, plan)
	if err != nil {
		return nil, err
	}
	server, err := r.server()
	if err != nil {
		return nil, err
	}
	dir, _ := os.Getwd() // without one, no relative path has been found either
	j := &job{Runner: r, runtime: runtime, results: runtime.Pool.Account("result"), runs: map[int]*run{}, finished: make(chan struct{}), query: task.Query{
		ID: rand.Text(), Driver: server.Address, Dir: dir, Start: function.StartTime(ctx), Keyring: runtime.Tables.Env.Storage.Keyring(),
		Parcels: parcels, Profiled: runtime.Recorder != nil, BatchRows: runtime.BatchRows, ForceSpill: runtime.ForceSpill,
	}}
	if j.lease, err = r.Fleet.Lease(ctx); err != nil {
		return nil, err
	}
	runtime.Recorder.ProbeMemory(runtime.Pool.TakePeak) // to which each task adds its own peak
	j.changed.L = &j.mu
	j.ctx, j.fail = context.WithCancelCause(ctx)
	context.AfterFunc(j.ctx, func() { j.update(func() {}) })
	r.jobs.Store(j.query.ID, j)
	j.shape = r.shapeOf(j.followFleet(), j.lease)
	return j, nil
}

// partingTime is how long a query that has ended waits for its tasks to stop and its files to be removed. After that
// it hangs up, and the workers see to it alone.
const partingTime = 5 * time.Second

func (j *job) close() {
	j.jobs.Delete(j.query.ID)
	j.fail(context.Canceled)
	j.update(func() { close(j.finished) })
	defer time.AfterFunc(partingTime, j.hangUp).Stop()
	j.running.Wait()
	j.hangUp()
	for _, r := range j.runs {
		for _, f := range r.streams {
			f.spool.release()
		}
	}
	j.lease.Close()
	transform.Report(j.ctx, j.counts)
}

// update makes a change, dispatches what follows from it, and wakes whoever waits.
func (j *job) update(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if change(); j.ctx.Err() == nil {
		j.dispatch()
	}
	j.changed.Broadcast()
}

// wait waits until ready, which runs under the lock, is true.
func (j *job) wait(ready func() bool) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.ctx.Err() == nil && !ready() {
		j.changed.Wait()
	}
	return context.Cause(j.ctx)
}

// Add implements [stage.Cluster].
func (j *job) Add(s *stage.Stage) (err error) {
	r := &run{Stage: s, streams: map[int]*flight{}}
	if r.encoded, err = json.Marshal(s.Stage); err != nil {
		return err
	}
	r.profiled = j.runtime.Recorder.DeclareStage("", operatorsOf(s), s.Tasks)
	j.update(func() {
		r.scheduled = s.Scheduled(func(input *stage.Stage) *schedule.Stage {
			read := j.runs[input.ID]
			read.relied = input.Counted
			j.failOn(read.checkCounts())
			return read.scheduled
		})
		j.runs[s.ID] = r
		j.scheduler.Add(r.scheduled)
	})
	return nil
}

// operatorsOf returns the IDs of the operators that the rows of a stage's first fragment go through.
func operatorsOf(s *stage.Stage) []int {
	ids := []int{s.Output.Operator}
	for inputs := []*physical.Node{s.Fragments[0].Plan}; len(inputs) > 0; inputs = inputs[0].Inputs {
		ids = append(ids, inputs[0].ID)
	}
	slices.Reverse(ids)
	return slices.DeleteFunc(ids, func(id int) bool { return id == 0 })
}

// Await implements [stage.Cluster].
func (j *job) Await(s *stage.Stage, rows int64) error {
	r, demanded := j.runs[s.ID], s.Tasks
	if rows != operator.NoLimit {
		demanded = 1 // which may well be enough
	}
	for needed := 0; needed == 0; demanded *= 2 {
		demanded = min(demanded, s.Tasks)
		j.update(func() {
			r.awaited = true
			r.scheduled.Demand(demanded)
		})
		err := j.wait(func() bool {
			if needed = r.enough(rows); needed > 0 {
				r.awaited = false
				j.scheduler.Seal(r.scheduled)
				j.scheduler.Truncate(r.scheduled, needed)
				s.Truncate(needed)
				j.dispatch()
			}
			return needed > 0 || r.scheduled.Finished() == demanded
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// enough returns how many of the first tasks have given the rows that are wanted, or all that there are, or else 0.
func (r *run) enough(rows int64) int {
	for number := 0; rows != operator.NoLimit && number < r.Tasks && r.scheduled.Done(number) != nil; number++ {
		if rows = max(rows-r.Results[number].Rows, 0); rows == 0 {
			return number + 1
		}
	}
	if r.scheduled.Finished() == r.Tasks {
		return r.Tasks
	}
	return 0
}

// Release implements [stage.Cluster].
func (j *job) Release(s *stage.Stage) { j.update(j.runs[s.ID].scheduled.Release) }

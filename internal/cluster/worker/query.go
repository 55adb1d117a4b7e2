package worker

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/cluster/link"
	"github.com/tailrace-engine/tailrace/internal/cluster/shuffle"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// query is a worker's part in one query.
type query struct {
	task.Query
	worker  *Worker
	ctx     context.Context
	tell    func(task.Message)
	runtime physical.Runtime
	disk    *memory.Account
	unfit   error // why no task can run here
	ends    []func()

	// Only the conversation's goroutine uses these.
	stages map[int]*task.Stage
	placed placements
	tasks  sync.WaitGroup

	mu       sync.Mutex
	attempts map[task.Attempt]*attempt
	files    map[task.Attempt]*shuffle.File
	held     sync.WaitGroup // counts the holds on files, which a request may keep after its reader has all it wants
}

// placements says where each map's file is, by stage. It is never changed, so a task sees the same to its end.
type placements map[int][]task.Placement

func (p placements) with(changes []task.Placement) placements {
	if len(changes) == 0 {
		return p
	}
	next, copied := placements{}, map[int]bool{}
	maps.Copy(next, p)
	for _, change := range changes {
		files := next[change.Stage]
		if !copied[change.Stage] {
			files, copied[change.Stage] = slices.Clone(files), true
		}
		files = append(files, make([]task.Placement, max(change.Map+1-len(files), 0))...)
		files[change.Map], next[change.Stage] = change, files
	}
	return next
}

func (w *Worker) open(ctx context.Context, spec task.Query, tell func(task.Message)) *query {
	if w.config.Enter != nil {
		w.config.Enter(spec.Dir)
	}
	client := w.session.Storage().With(spec.Keyring)
	ctx, cancel := context.WithCancel(storage.WithClient(function.WithStartTime(ctx, spec.Start), client))
	q := &query{
		Query: spec, worker: w, tell: tell, disk: w.session.Pool().Account("shuffle"),
		stages: map[int]*task.Stage{}, attempts: map[task.Attempt]*attempt{}, files: map[task.Attempt]*shuffle.File{},
	}
	q.ctx = wire.WithNotices(ctx, func(kind string, payload any) { tell(task.Message{Notice: notice(kind, payload)}) })
	q.ends = []func(){cancel, q.tasks.Wait, client.Close, w.session.Pool().Stay()}
	var scalars []function.Scalar
	var aggregates []function.Aggregate
	if library := w.config.Library; len(spec.Parcels) > 0 && library == nil {
		q.unfit = errors.New("the worker does not have the function " + spec.Parcels[0].Name)
	} else if len(spec.Parcels) > 0 {
		var release func()
		if scalars, aggregates, release, q.unfit = library.Open(spec.Parcels); q.unfit == nil {
			q.ends = append(q.ends, release)
		}
	}
	q.runtime = w.session.Guest(client, scalars, aggregates)
	q.runtime.BatchRows, q.runtime.ForceSpill = spec.BatchRows, spec.ForceSpill
	q.runtime.Tables.Env.BadRows.Follow()
	return q
}

func notice(kind string, payload any) *task.Notice {
	encoded, _ := json.Marshal(payload) // as it would be for Python
	return &task.Notice{Kind: kind, Payload: encoded}
}

func (q *query) close() {
	for _, end := range q.ends {
		end()
	}
	q.runtime.Tables.Env.BadRows.Release()
	q.mu.Lock()
	q.drop(slices.Collect(maps.Keys(q.files)))
	q.mu.Unlock()
	q.held.Wait()
}

func (q *query) obey(orders task.Orders) error {
	for _, encoded := range orders.Stages {
		stage := new(task.Stage)
		if err := json.Unmarshal(encoded, stage); err != nil {
			return err
		}
		q.stages[stage.ID] = stage
	}
	q.placed = q.placed.with(orders.Placements)
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, start := range orders.Starts {
		a := q.newAttempt(start, fetcher{&q.Query, q.worker.peers, q.placed, q.worker.Address(), q.read}.fetch)
		q.attempts[start.Attempt] = a
		q.tasks.Go(a.run)
	}
	for _, id := range orders.Cancels {
		if a := q.attempts[id]; a != nil {
			a.cancel()
		}
	}
	q.drop(orders.Drops)
	return nil
}

func (q *query) drop(files []task.Attempt) {
	for _, id := range files {
		if file := q.files[id]; file != nil {
			file.Release()
			delete(q.files, id)
		}
	}
}

var errNoFile = errors.New("the worker has no such file")

// read returns the chunks of some of the query's files, which stay until release is called.
func (q *query) read(wanted task.Files) (next link.Chunks, release func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if slices.ContainsFunc(wanted.Attempts, func(id task.Attempt) bool { return q.files[id] == nil }) {
		return func() ([]byte, error) { return nil, errNoFile }, func() {}
	}
	files := make([]*shuffle.File, len(wanted.Attempts))
	for i, id := range wanted.Attempts {
		files[i] = q.files[id]
		files[i].Hold()
		q.held.Add(1)
	}
	return (&shuffle.Cursor{Files: files, Partitions: wanted.Partitions}).Next, func() {
		for _, file := range files {
			file.Release()
			q.held.Done()
		}
	}
}

// attach has an attempt stream its rows to send, and returns when it has ended.
func (q *query) attach(ctx context.Context, id task.Attempt, send func([]byte) error) error {
	q.mu.Lock()
	a := q.attempts[id]
	q.mu.Unlock()
	if a == nil {
		return errors.New("the worker has no such task")
	}
	defer context.AfterFunc(ctx, a.cancel)()
	select {
	case a.outlet <- send:
		<-a.ended
	case <-a.ended:
	}
	return nil
}

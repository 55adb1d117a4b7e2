package profile

import (
	"cmp"
	"time"
)

// DeclareStage lists a stage of so many tasks on a cluster, and returns its ID. Its operators are given from the
// source on. If it has no name, it is named for them.
func (r *Recorder) DeclareStage(name string, operators []int, tasks int) int {
	if r == nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.newStage(Stage{Name: name, Operators: operators, Tasks: tasks, Remote: true})
	s.wall = map[int]float64{}
	return s.ID
}

// ShowRunning shows a task in the timeline until the function that it returns is called.
func (r *Recorder) ShowRunning(stage int, worker string) (end func()) {
	if r == nil {
		return func() {}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	span := &Span{Worker: worker, Stage: stage, Start: r.now(), Tasks: 1, Running: true}
	r.running[span] = struct{}{}
	r.stages[stage-1].begin(span.Start)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, span)
	}
}

// Task is one try at a task on a cluster.
type Task struct {
	Worker     string
	Stage      int       // from [Recorder.DeclareStage]
	Start, End time.Time // by the driver's clock
	Err        error
	Profile    *Profile // from the task's own recorder; nil if it was lost
	// Again marks a task that had succeeded before and whose output was lost. Its rows are not counted twice.
	Again bool
}

// Merge adds a task that has ended. One that failed counts as a retry of its stage's source.
func (r *Recorder) Merge(t Task) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.stages[t.Stage-1]
	span := Span{Worker: t.Worker, Stage: t.Stage, Start: t.Start.Sub(r.start), End: t.End.Sub(r.start), Tasks: 1, Failed: t.Err != nil}
	r.spans.add(span)
	s.begin(span.Start)
	s.end = max(s.end, span.End)
	if t.Err != nil {
		r.fail(Failure{At: span.End, Worker: t.Worker, Stage: t.Stage, Error: t.Err.Error()})
	}
	if t.Err != nil || t.Again {
		if len(s.Operators) > 0 && r.byID[s.Operators[0]] != nil {
			r.byID[s.Operators[0]].op.Retries++
		}
		return
	}
	if s.Done++; t.Profile == nil {
		return
	}
	took := float64(cmp.Or(span.End-span.Start, 1))
	s.taskTime += took
	for _, op := range t.Profile.Operators {
		if m := r.byID[op.ID]; m != nil {
			m.op.Add(op.Counters)
			m.op.Spread.add(op.Busy(), op.Rows)
			s.wall[op.ID] += op.Share * took
		}
	}
	r.memory.note(t.Profile.PeakMemory)
}

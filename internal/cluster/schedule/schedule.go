// Package schedule decides which task runs where, and what has to run again.
//
// A [Scheduler] is a state machine with no clock and no goroutines: it is told what has happened, and asked what to
// do next. Work is driven by demand. A task that is wanted and lacks some input makes the tasks that give it wanted
// too. That one rule runs stages that feed each other task by task, bounds how far the first gets ahead, and recomputes
// lost files from their lineage.
//
// A stage may be one whose tasks can give other rows a second time. When such a task has to run again, so does
// everything that has read its rows.
package schedule

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
)

// Stage is tasks with the same needs. Its exported fields are set before it is added, and never change.
type Stage struct {
	ID    int
	Tasks int
	// Inputs is the stages of which each task reads every file.
	Inputs []*Stage
	// Lead, unless nil, is a stage of which each task reads the files that Reads says.
	Lead  *Stage
	Reads func(number int) task.Span
	// Narrow says that each task reads just the file of the lead that has its own number.
	Narrow bool
	// Streams says that the rows go to the driver, so that no worker can lose them.
	Streams bool
	// Varies says that a task may give other rows a second time.
	Varies bool

	CPUs, GPUs float64 // the least that a worker must have
	Memory     int64   // that each task will hold

	tasks    []state
	queue    []int // the tasks that are wanted, ascending
	demanded int   // the tasks before this are wanted whenever they are absent
	done     int
	running  int
	readers  []*Stage
	sealed   bool // nothing will be asked of it but to make up for a loss
	released bool
}

type phase uint8

const (
	absent phase = iota
	wanted
	running
	done
)

type state struct {
	attempt *Attempt // that is running or done
	phase   phase
	ran     bool // it has given rows that others may have read
	counted bool // it has been done, whatever became of that
	// How often its worker has died under it, and how often it could not read its input.
	crashes, misses uint8
}

// Attempt is one try at a task.
type Attempt struct {
	ID     task.Attempt
	Stage  *Stage
	Number int
	Worker *Worker
	// Again says that the task had been done before.
	Again bool
}

// Orders is what is to be done now.
type Orders struct {
	Starts  []*Attempt
	Cancels []*Attempt // each must still be reported as ended
	// Drops have finished, and their rows are no longer needed. For a stage that streams, they are no longer valid.
	Drops []*Attempt
}

// Scheduler is the state of one query. It is not safe for concurrent use, and its zero value has no workers.
type Scheduler struct {
	stages  []*Stage
	workers []*Worker
	last    task.Attempt
	orders  Orders
}

// Add adds a stage, after those that it reads.
func (s *Scheduler) Add(stage *Stage) {
	stage.tasks = make([]state, stage.Tasks)
	for _, input := range stage.Sources() {
		input.readers = append(input.readers, stage)
	}
	s.stages = append(s.stages, stage)
}

// Sources returns all the stages that g reads.
func (g *Stage) Sources() []*Stage {
	if g.Lead == nil {
		return g.Inputs
	}
	return append(slices.Clip(g.Inputs), g.Lead)
}

// Demand has the first tasks of a stage done, and done again whenever they are lost, until it is sealed.
func (g *Stage) Demand(tasks int) {
	for ; g.demanded < min(tasks, g.Tasks); g.demanded++ {
		g.want(g.demanded)
	}
}

// Seal ends the demand for a stage, and cancels its tasks that have not finished.
func (s *Scheduler) Seal(g *Stage) {
	g.demanded, g.sealed = 0, true
	for number, t := range g.tasks {
		if t.phase != done {
			s.reset(g, number)
		}
	}
	g.queue = nil
}

// Truncate takes all but the first tasks from a stage that is sealed, and that nothing reads yet.
func (s *Scheduler) Truncate(g *Stage, tasks int) {
	for number := tasks; number < g.Tasks; number++ {
		s.reset(g, number)
	}
	g.Tasks = tasks
}

// Release says that no stage that is added from now on will read this one.
func (g *Stage) Release() { g.released = true }

// Done returns the attempt that has done a task, or nil.
func (g *Stage) Done(number int) *Attempt {
	if t := g.tasks[number]; t.phase == done {
		return t.attempt
	}
	return nil
}

// Finished returns how many of the stage's tasks are done.
func (g *Stage) Finished() int { return g.done }

func (g *Stage) want(number int) {
	if t := &g.tasks[number]; t.phase == absent {
		t.phase = wanted
		at, _ := slices.BinarySearch(g.queue, number)
		g.queue = slices.Insert(g.queue, at, number)
	}
}

// reset makes a task absent, or wanted if it is demanded. One that was wanted stays in the queue, for its caller to see to.
func (s *Scheduler) reset(g *Stage, number int) {
	t := &g.tasks[number]
	switch t.phase {
	case running:
		g.running--
		s.orders.Cancels = append(s.orders.Cancels, t.attempt)
	case done:
		g.done--
		delete(t.attempt.Worker.files, t.attempt)
		s.orders.Drops = append(s.orders.Drops, t.attempt)
	}
	if t.phase, t.attempt = absent, nil; number < g.demanded {
		g.want(number)
	}
}

// Next returns what is to be done, given all that the scheduler has been told since it was last asked.
func (s *Scheduler) Next() Orders {
	// Later stages come first, so that rows move on before more are made, and so that what they lack is wanted at once.
	for _, g := range slices.Backward(s.stages) {
		s.collect(g)
		s.start(g)
	}
	orders := s.orders
	s.orders = Orders{}
	return orders
}

// collect drops all that is left of a stage if nothing can need it.
func (s *Scheduler) collect(g *Stage) {
	if !g.released || slices.ContainsFunc(g.readers, (*Stage).isBusy) || g.sealed && g.done == 0 && !g.isBusy() {
		return
	}
	s.Seal(g)
	for number := range g.tasks {
		s.reset(g, number)
	}
}

func (g *Stage) isBusy() bool { return !g.sealed || g.running+len(g.queue) > 0 }

// start starts the first tasks of the queue that have their input and a place, and asks for the input of the others.
func (s *Scheduler) start(g *Stage) {
	if len(g.queue) == 0 {
		return
	}
	for _, input := range g.Inputs {
		s.ask(input, task.Span{To: input.Tasks})
	}
	// No more tasks are looked at than can run and be ready to, which holds back a stage that feeds this one.
	window := min(len(g.queue), max(2*s.Slots(g)-g.running, 1))
	if g.Lead != nil && g.Lead.done < g.Lead.Tasks {
		for _, number := range slices.Clone(g.queue[:window]) {
			s.ask(g.Lead, g.Reads(number))
		}
	}
	// Only now is it known what there is, as asking for one input may have revoked another.
	if slices.ContainsFunc(g.Inputs, func(input *Stage) bool { return input.done < input.Tasks }) {
		return
	}
	var waiting []int
	for i, number := range g.queue[:window] {
		if g.Lead != nil && !g.Lead.has(g.Reads(number)) {
			waiting = append(waiting, number)
		} else if w := s.place(g, number); w != nil {
			s.begin(g, number, w)
		} else {
			window = i
			break
		}
	}
	g.queue = g.queue[window-len(waiting):]
	copy(g.queue, waiting)
}

// has reports whether some tasks are all done.
func (g *Stage) has(tasks task.Span) bool {
	return g.done == g.Tasks || g.done >= tasks.Len() && !slices.ContainsFunc(g.tasks[tasks.From:tasks.To], func(t state) bool { return t.phase != done })
}

// ask makes some tasks wanted.
func (s *Scheduler) ask(g *Stage, tasks task.Span) {
	if g.done+g.running+len(g.queue) == g.Tasks {
		return
	}
	for number := tasks.From; number < tasks.To; number++ {
		t := &g.tasks[number]
		if t.phase == absent && t.ran && g.Varies {
			s.revoke(g, number)
		}
		g.want(number)
	}
}

// revoke undoes every task that has read the rows of one that is to run again, and those that have read theirs.
func (s *Scheduler) revoke(g *Stage, file int) {
	for _, reader := range g.readers {
		all := slices.Contains(reader.Inputs, g)
		for number := range reader.tasks {
			t := &reader.tasks[number]
			if t.phase != running && !t.ran {
				continue
			}
			if !all {
				if read := reader.Reads(number); file < read.From || file >= read.To {
					continue
				}
			}
			if t.phase >= running {
				s.reset(reader, number)
			}
			if t.ran {
				t.ran = false
				s.revoke(reader, number)
			}
		}
	}
}

func (s *Scheduler) begin(g *Stage, number int, w *Worker) {
	s.last++
	t := &g.tasks[number]
	t.phase, t.attempt = running, &Attempt{ID: s.last, Stage: g, Number: number, Worker: w, Again: t.counted}
	g.running++
	w.attempts, w.begun = append(w.attempts, t.attempt), w.begun+1
	s.orders.Starts = append(s.orders.Starts, t.attempt)
}

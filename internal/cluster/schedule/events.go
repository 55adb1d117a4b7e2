package schedule

import (
	"errors"
	"slices"
)

// A task is given up after its worker has died under it so often, or it has so often found its input gone.
const (
	MaxCrashes = 4
	MaxMisses  = 16
)

// ErrGivenUp says that a task has been tried too often.
var ErrGivenUp = errors.New("it has been tried too often")

// end takes an attempt off its worker, and reports whether it is still its task's.
func (a *Attempt) end() bool {
	a.Worker.attempts = slices.DeleteFunc(a.Worker.attempts, func(other *Attempt) bool { return other == a })
	return a.Counts()
}

// Counts reports whether the attempt is running or done, and has not been cancelled, lost or dropped.
func (a *Attempt) Counts() bool { return a.Stage.tasks[a.Number].attempt == a }

// Succeed ends an attempt that has all of its rows.
func (s *Scheduler) Succeed(a *Attempt) {
	g := a.Stage
	if !a.end() {
		s.orders.Drops = append(s.orders.Drops, a)
		return
	}
	t := &g.tasks[a.Number]
	t.phase, t.ran, t.counted = done, true, true
	if g.running, g.done = g.running-1, g.done+1; !g.Streams {
		a.Worker.files[a] = true
	}
	if g.Narrow && g.Lead.released && len(g.Lead.readers) == 1 {
		s.reset(g.Lead, a.Number)
	}
}

// Stopped ends an attempt that was cancelled.
func (s *Scheduler) Stopped(a *Attempt) { a.end() }

// Miss ends an attempt that could not read the files that a worker has of a stage, and takes those for lost.
// The worker is nil if it has left, or if it is the attempt's own rows that went astray.
func (s *Scheduler) Miss(a *Attempt, holder *Worker, stage int) error {
	if !a.end() {
		return nil
	}
	if holder != nil {
		s.lose(holder, func(file *Attempt) bool { return file.Stage.ID == stage && file.ID < a.ID })
	}
	t := &a.Stage.tasks[a.Number]
	s.retry(a)
	if t.misses++; t.misses >= MaxMisses {
		return ErrGivenUp
	}
	return nil
}

func (s *Scheduler) retry(a *Attempt) {
	a.Stage.running--
	t := &a.Stage.tasks[a.Number]
	t.phase, t.attempt = absent, nil
	a.Stage.want(a.Number)
}

func (s *Scheduler) lose(w *Worker, isLost func(*Attempt) bool) {
	for file := range w.files {
		if isLost(file) {
			s.reset(file.Stage, file.Number)
		}
	}
}

// Leave takes a worker away, with its files. It returns the attempts that were running there, and one of them that
// is given up, if any.
func (s *Scheduler) Leave(w *Worker) (ended []*Attempt, givenUp *Attempt) {
	s.workers = slices.DeleteFunc(s.workers, func(other *Worker) bool { return other == w })
	s.lose(w, func(*Attempt) bool { return true })
	ended, w.attempts = w.attempts, nil
	for _, a := range ended {
		if t := &a.Stage.tasks[a.Number]; a.Counts() {
			s.retry(a)
			if t.crashes++; t.crashes >= MaxCrashes {
				givenUp = a
			}
		}
	}
	return ended, givenUp
}

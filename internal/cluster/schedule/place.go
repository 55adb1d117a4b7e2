package schedule

import (
	"cmp"
	"slices"
)

// Worker is a place where tasks run.
type Worker struct {
	CPUs   int
	GPUs   float64
	Memory int64

	attempts []*Attempt // running, or cancelled and not yet ended
	files    map[*Attempt]bool
	begun    int
}

// MaxThreads is the most that one task has. More would only wait for each other at its start and end.
const MaxThreads = 8

// Threads returns how many threads each of the worker's tasks has.
func (w *Worker) Threads() int { return min(max(w.CPUs, 1), MaxThreads) }

// Lanes returns how many tasks it takes to give each of the worker's CPUs a thread.
func (w *Worker) Lanes() int { return (max(w.CPUs, 1) + MaxThreads - 1) / MaxThreads }

// slots has room for one more, which hides the start of each task behind the end of another. Each stage has slots of
// its own, so tasks that wait for the driver or a GPU never keep out those that they depend on.
func (w *Worker) slots() int { return w.Lanes() + 1 }

// IsNeeded reports whether the worker runs a task or holds a file.
func (w *Worker) IsNeeded() bool { return len(w.attempts)+len(w.files) > 0 }

// Join adds a worker. Of those that are equally good, the first to join gets a task.
func (s *Scheduler) Join(w *Worker) {
	w.files = map[*Attempt]bool{}
	s.workers = append(s.workers, w)
}

// Suits reports whether the worker has what a stage's tasks need.
func (w *Worker) Suits(g *Stage) bool {
	return w.GPUs >= g.GPUs && float64(w.CPUs) >= g.CPUs && (w.CPUs > 0 || g.GPUs > 0)
}

// candidates returns the workers that a stage may use. One that feeds a GPU leaves the CPUs beside that alone.
func (s *Scheduler) candidates(g *Stage) []*Worker {
	suited := slices.DeleteFunc(slices.Clone(s.workers), func(w *Worker) bool { return !w.Suits(g) })
	hasGPU := func(w *Worker) bool { return w.GPUs > 0 }
	feedsGPU := g.GPUs == 0 && slices.ContainsFunc(g.readers, func(r *Stage) bool { return r.Narrow && r.GPUs > 0 })
	if feedsGPU && slices.ContainsFunc(suited, func(w *Worker) bool { return !hasGPU(w) }) {
		return slices.DeleteFunc(suited, hasGPU)
	}
	return suited
}

// Slots returns how many of a stage's tasks can run at once.
func (s *Scheduler) Slots(g *Stage) (slots int) {
	for _, w := range s.candidates(g) {
		slots += w.slots()
	}
	return slots
}

// place returns the worker that has room for a task and the least to do, or nil. Among equals, it is the one that has
// the task's input.
func (s *Scheduler) place(g *Stage, number int) *Worker {
	var home *Worker
	if g.Lead != nil && g.Reads(number).Len() < g.Lead.Tasks || g.Lead != nil && g.Lead.Tasks == 1 {
		home = g.Lead.tasks[g.Reads(number).From].attempt.Worker
	}
	away := func(w *Worker) int {
		if w == home {
			return 0
		}
		return 1
	}
	open := slices.DeleteFunc(s.candidates(g), func(w *Worker) bool { return !w.hasRoom(g, number) })
	if len(open) == 0 {
		return nil
	}
	return slices.MinFunc(open, func(a, b *Worker) int {
		return cmp.Or(cmp.Compare(a.load(), b.load()), away(a)-away(b), a.begun-b.begun)
	})
}

func (w *Worker) load() float64 { return float64(len(w.attempts)) / float64(w.Lanes()) }

func (w *Worker) hasRoom(g *Stage, number int) bool {
	own, held := 0, g.Memory
	for _, a := range w.attempts {
		// The driver reads in order, so later tasks may be waiting for this one.
		if g.Streams && a.Stage == g && a.Number > number {
			continue
		}
		if held += a.Stage.Memory; a.Stage == g {
			own++
		}
	}
	return own == 0 || own < w.slots() && held <= w.Memory/2
}

// Need returns what all the tasks that are running or wanted could use, and a stage that no worker suits, if any.
func (s *Scheduler) Need() (cpus, gpus float64, homeless *Stage) {
	for _, g := range s.stages {
		if len(g.queue) > 0 && !slices.ContainsFunc(s.workers, func(w *Worker) bool { return w.Suits(g) }) {
			homeless = g
		}
		tasks := float64(g.running + len(g.queue))
		cpus, gpus = cpus+tasks*max(g.CPUs, 1), gpus+tasks*g.GPUs
	}
	return cpus, gpus, homeless
}

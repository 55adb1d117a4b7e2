package schedule

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
)

// origin names the rows of a task by which run of each varying task they come from.
type origin map[[2]int]task.Attempt

// world is workers that do as they are told, and fail when the test says so.
type world struct {
	*rapid.T
	Scheduler
	running []*Attempt
	read    map[*Attempt]origin // by each attempt that is running
	files   map[*Attempt]origin // also the results that the driver holds
}

func (w *world) join() { w.Join(&Worker{CPUs: 1, Memory: 100}) }

func (w *world) obey() {
	orders := w.Next()
	for _, a := range orders.Drops {
		delete(w.files, a)
	}
	for _, a := range orders.Starts {
		if !a.Counts() {
			w.running = append(w.running, a)
			continue
		}
		rows := origin{}
		for _, input := range a.Stage.Sources() {
			span := task.Span{To: input.Tasks}
			if input == a.Stage.Lead && !slices.Contains(a.Stage.Inputs, input) {
				span = a.Stage.Reads(a.Number)
			}
			for number := span.From; number < span.To; number++ {
				w.merge(rows, input.Done(number))
			}
		}
		if a.Stage.Varies {
			rows[[2]int{a.Stage.ID, a.Number}] = a.ID
		}
		w.running, w.read[a] = append(w.running, a), rows
	}
}

func (w *world) merge(rows origin, file *Attempt) {
	more, exists := w.files[file]
	if !exists {
		w.Fatalf("a file is needed that is not there")
	}
	for source, run := range more {
		if other, ok := rows[source]; ok && other != run {
			w.Fatalf("rows of two runs of the varying task %v have met", source)
		}
		rows[source] = run
	}
}

// step ends one attempt, or one worker.
func (w *world) step(mayFail bool) {
	if len(w.running) == 0 {
		w.Fatalf("nothing is running, and the query has not ended")
	}
	at := rapid.IntRange(0, len(w.running)-1).Draw(w.T, "attempt")
	a := w.running[at]
	if mayFail && rapid.IntRange(0, 9).Draw(w.T, "luck") == 0 {
		w.Leave(a.Worker)
		w.running = slices.DeleteFunc(w.running, func(other *Attempt) bool { return other.Worker == a.Worker })
		maps.DeleteFunc(w.files, func(file *Attempt, _ origin) bool { return file.Worker == a.Worker && !file.Stage.Streams })
		w.join()
	} else {
		w.running, w.files[a] = slices.Delete(w.running, at, at+1), w.read[a]
		w.Succeed(a)
	}
	w.obey()
}

func (w *world) await(g *Stage, steps *int) {
	g.Demand(g.Tasks)
	for w.obey(); g.Finished() < g.Tasks; *steps++ {
		w.step(*steps < 150)
	}
}

func TestAnyFailuresLeaveOneConsistentResultAndNoFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{T: t, read: map[*Attempt]origin{}, files: map[*Attempt]origin{}}
		for range rapid.IntRange(1, 4).Draw(t, "workers") {
			w.join()
		}
		var open []*Stage // that are not released
		var g *Stage
		steps, count := 0, rapid.IntRange(1, 6).Draw(t, "stages")
		for id := range count {
			g = &Stage{ID: id, Tasks: rapid.IntRange(1, 6).Draw(t, "tasks"), Varies: rapid.Bool().Draw(t, "varies"), Streams: id == count-1}
			if last := len(open) - 1; last >= 0 && (!open[last].sealed || rapid.Bool().Draw(t, "has a lead")) {
				lead := open[last]
				if g.Lead, g.Narrow = lead, !lead.sealed; g.Narrow {
					g.Tasks = lead.Tasks
				}
				tasks := g.Tasks
				g.Reads = func(n int) task.Span {
					return task.Span{From: n * lead.Tasks / tasks, To: ((n+1)*lead.Tasks + tasks - 1) / tasks}
				}
			}
			for _, input := range open {
				if input != g.Lead && rapid.Bool().Draw(t, "reads") {
					g.Inputs = append(g.Inputs, input)
				}
			}
			w.Add(g)
			open = append(slices.DeleteFunc(open, func(input *Stage) bool {
				if g.Streams || !input.sealed || rapid.Bool().Draw(t, "released") {
					input.Release()
				}
				return input.released
			}), g)
			if g.Streams || rapid.IntRange(0, 3).Draw(t, "awaited") > 0 {
				w.await(g, &steps)
				w.Seal(g)
			}
		}
		result := origin{}
		for number := range g.Tasks {
			w.merge(result, g.Done(number))
		}
		for w.obey(); len(w.running) > 0; {
			w.step(false)
		}
		if len(w.files) != g.Tasks {
			t.Fatalf("%d files are left", len(w.files)-g.Tasks)
		}
	})
}

func TestNoTaskStartsOnAnInputThatAskingForItsLeadHasRevoked(t *testing.T) {
	var s Scheduler
	s.Join(&Worker{CPUs: 1})
	lost := &Worker{CPUs: 1}
	s.Join(lost)
	shared := &Stage{ID: 1, Tasks: 2, Varies: true}
	summary := &Stage{ID: 2, Tasks: 1, Inputs: []*Stage{shared}}
	s.Add(shared)
	s.Add(summary)
	summary.Demand(1)
	for summary.Finished() == 0 {
		for _, a := range s.Next().Starts {
			s.Succeed(a)
		}
	}
	s.Seal(summary)
	s.Leave(lost)
	joined := &Stage{ID: 3, Tasks: 2, Inputs: []*Stage{summary}, Lead: shared, Reads: func(n int) task.Span { return task.Span{From: n, To: n + 1} }}
	s.Add(joined)
	joined.Demand(2)
	if starts := s.Next().Starts; len(starts) != 1 || starts[0].Stage != shared {
		t.Errorf("%d tasks have started, and the first is of stage %d", len(starts), starts[0].Stage.ID)
	}
}

func TestAStageThatFeedsAnotherStaysAWindowAhead(t *testing.T) {
	var s Scheduler
	gpu := &Worker{CPUs: 1, GPUs: 1}
	s.Join(gpu)
	s.Join(&Worker{CPUs: 1})
	decode := &Stage{ID: 1, Tasks: 100}
	infer := &Stage{ID: 2, Tasks: 100, GPUs: 1, Lead: decode, Narrow: true, Reads: func(n int) task.Span { return task.Span{From: n, To: n + 1} }}
	s.Add(decode)
	s.Add(infer)
	infer.Demand(100)
	for starts := s.Next().Starts; len(starts) > 0; starts = s.Next().Starts {
		for _, a := range starts {
			if (a.Worker == gpu) != (a.Stage == infer) {
				t.Fatalf("stage %d is on the wrong node", a.Stage.ID)
			}
			if a.Stage == decode {
				s.Succeed(a)
			}
		}
	}
	if want := 2 * s.Slots(infer); decode.Finished() != want {
		t.Errorf("while no inference ends, %d tasks are decoded, not %d", decode.Finished(), want)
	}
}

func TestTasksGoWhereThereIsMemoryAndTheirInput(t *testing.T) {
	var s Scheduler
	small, large := &Worker{CPUs: 16, Memory: 100}, &Worker{CPUs: 16, Memory: 1000}
	s.Join(small)
	s.Join(large)
	first := &Stage{ID: 1, Tasks: 4, Memory: 40}
	second := &Stage{ID: 2, Tasks: 4, Lead: first, Reads: func(n int) task.Span { return task.Span{From: 3 - n, To: 4 - n} }}
	s.Add(first)
	s.Add(second)
	second.Demand(4)
	starts := s.Next().Starts
	if len(small.attempts) != 1 || len(large.attempts) != 3 {
		t.Fatalf("the small worker has %d tasks, and the large one %d", len(small.attempts), len(large.attempts))
	}
	for _, a := range starts {
		s.Succeed(a)
	}
	if a := s.Next().Starts[0]; a.Worker != first.Done(3).Worker {
		t.Error("a task has not gone to its input")
	}
}

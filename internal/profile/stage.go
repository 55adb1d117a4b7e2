package profile

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// stage is a [Stage] as it is recorded, under the recorder's lock.
type stage struct {
	Stage
	started bool
	end     time.Duration
	active  int // runs of a pipeline

	// A cluster's tasks overlap, so an operator's part of their time is scaled to the stage's own.
	wall     map[int]float64
	taskTime float64
}

func (r *Recorder) newStage(s Stage) *stage {
	s.ID = len(r.stages) + 1
	if s.Name == "" {
		var names []string
		for _, id := range s.Operators {
			if m := r.byID[id]; m != nil && m.op.Name != "Project" {
				names = append(names, m.op.Title())
			}
		}
		s.Name = strings.Join(names, " → ")
	}
	r.stages = append(r.stages, &stage{Stage: s})
	return r.stages[s.ID-1]
}

func (s *stage) begin(at time.Duration) {
	if !s.started || at < s.Start {
		s.started, s.Start = true, at
	}
}

func (s *stage) wallOf(id int) float64 {
	if s.wall[id] == 0 {
		return 0
	}
	return s.wall[id] * float64(s.end-s.Start) / s.taskTime
}

// at returns the stage as it is in a profile that has its operators.
func (s *stage) at(p *Profile) Stage {
	out := s.Stage
	out.Ended = s.started && s.active == 0 && (!s.Remote || s.Done >= s.Tasks)
	if out.Ended {
		out.Elapsed = s.end - s.Start
	} else if s.started {
		out.Elapsed = p.Elapsed - s.Start
	}
	if s.Tasks > 0 {
		out.Fraction = min(float64(s.Done)/float64(s.Tasks), 1)
	}
	if len(s.Operators) > 0 {
		if source := p.Operator(s.Operators[0]); source != nil {
			out.Rows, out.Bytes = source.Rows, source.BytesRead
			// The estimate may be far off, so it is trusted no further than the end of the tasks that may have begun.
			if guess := float64(source.Rows) / source.EstimatedRows; guess <= 1 && s.Tasks == 0 {
				out.Fraction = guess
			} else if guess <= 1 {
				out.Fraction = max(out.Fraction, min(guess, float64(s.Done+max(p.Threads, 1))/float64(s.Tasks)))
			}
		}
	}
	if out.Ended && s.Tasks == 0 {
		out.Fraction = 1
	}
	if !out.Ended && out.Fraction > 0 {
		const longest = 1000 * time.Hour
		out.Left = time.Duration(min(float64(out.Elapsed)*(1-out.Fraction)/out.Fraction, float64(longest)))
	}
	return out
}

// Title returns the operator's name, and for a scan or a call also what it reads or calls.
func (op *Operator) Title() string {
	switch op.Kind {
	case Scan:
		table, _, _ := strings.Cut(op.Detail, " [")
		return op.Name + " " + table
	case Call:
		call, _, _ := strings.Cut(op.Detail, "(")
		return op.Name + " " + call[strings.LastIndexByte(call, ' ')+1:]
	}
	return op.Name
}

// Pipeline is one run of a stage in this process.
type Pipeline struct {
	recorder *Recorder
	stage    *stage
}

// StartPipeline says that the operator starts to give so many splits, or 0 if it cannot tell, to those that follow it.
// The pipeline must be ended.
func (m *Meter) StartPipeline(following []*Meter, splits int) Pipeline {
	if m == nil {
		return Pipeline{}
	}
	r := m.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	ids := []int{m.op.ID}
	for _, next := range following {
		if next != &r.reader {
			ids = append(ids, next.op.ID)
		}
	}
	ids = slices.Compact(ids)
	if m.stage == nil {
		m.stage = r.newStage(Stage{Operators: ids})
	}
	m.stage.begin(r.now())
	m.stage.Tasks, m.stage.active = m.stage.Tasks+splits, m.stage.active+1
	return Pipeline{r, m.stage}
}

// End ends the pipeline.
func (p Pipeline) End() {
	if p.stage == nil {
		return
	}
	p.recorder.mu.Lock()
	defer p.recorder.mu.Unlock()
	p.stage.end, p.stage.active = p.recorder.now(), p.stage.active-1
}

// Join makes the clock's goroutine a worker of a pipeline, with a row in the timeline.
func (c *Clock) Join(p Pipeline) {
	if c == nil || p.stage == nil {
		return
	}
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.thread = slices.Index(r.threads, false); c.thread < 0 {
		c.thread, r.threads = len(r.threads), append(r.threads, false)
	}
	r.threads[c.thread], c.stage = true, p.stage
	c.task = Span{Worker: "thread " + strconv.Itoa(c.thread+1), Stage: p.stage.ID, Start: r.now(), Tasks: 1, Running: true}
}

// EndTask says that a worker has finished a split, and goes on to the next.
func (c *Clock) EndTask() {
	if c == nil || c.stage == nil {
		return
	}
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lap()
	for _, t := range c.tallies {
		// An operator that ends one pipeline and starts the next is judged by the one in which it gives rows.
		if t.gives {
			t.Meter.op.Spread.add(t.taskBusy, t.taskRows)
		}
		t.taskBusy, t.taskRows = 0, 0
	}
	c.stage.Done++
	c.endSpan(c.since)
}

func (c *Clock) endSpan(at time.Duration) {
	span := c.task
	span.End, span.Running, c.task.Start = at, false, at
	c.recorder.spans.add(span)
}

func (c *Clock) leaveStage() {
	if c.stage == nil {
		return
	}
	// What follows the last split is worth a span only if it took a while, as flushing a sink may.
	if now := c.recorder.now(); now-c.task.Start > time.Millisecond {
		c.task.Tasks = 0
		c.endSpan(now)
	}
	c.recorder.threads[c.thread] = false
}

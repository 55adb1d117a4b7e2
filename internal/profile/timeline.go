package profile

import (
	"cmp"
	"slices"
	"time"
)

// spans is the tasks that have ended, in no more than MaxSpans.
type spans []Span

func (s *spans) add(span Span) {
	if len(*s) == MaxSpans {
		s.halve()
	}
	*s = append(*s, span)
}

// halve joins the neighbours that make the shortest spans. If too few can be joined, it drops the shortest.
func (s *spans) halve() {
	slices.SortStableFunc(*s, func(a, b Span) int { return cmp.Or(cmp.Compare(a.Worker, b.Worker), cmp.Compare(a.Start, b.Start)) })
	whole := slices.MaxFunc(*s, func(a, b Span) int { return cmp.Compare(a.End, b.End) }).End
	for longest := whole/MaxSpans + 1; len(*s) > MaxSpans/2 && longest <= 2*whole; longest *= 2 {
		s.join(longest)
	}
	if len(*s) > MaxSpans/2 {
		slices.SortFunc(*s, func(a, b Span) int { return cmp.Compare(b.End-b.Start, a.End-a.Start) })
		*s = (*s)[:MaxSpans/2]
	}
}

func (s *spans) join(longest time.Duration) {
	kept := (*s)[:1]
	for _, next := range (*s)[1:] {
		last := &kept[len(kept)-1]
		if last.Worker == next.Worker && last.Stage == next.Stage && last.Failed == next.Failed && next.End-last.Start <= longest {
			last.End, last.Tasks = max(last.End, next.End), last.Tasks+next.Tasks
		} else {
			kept = append(kept, next)
		}
	}
	*s = kept
}

func (r *Recorder) allSpans() []Span {
	all, ended := slices.Clone(r.spans), len(r.spans)
	for span := range r.running {
		all = append(all, *span)
	}
	for _, c := range r.clocks {
		if c.stage != nil {
			all = append(all, c.task)
		}
	}
	for i := ended; i < len(all); i++ {
		all[i].End = r.now()
	}
	slices.SortStableFunc(all, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	return all
}

// samples is memory over time, in no more than MaxSamples.
type samples struct {
	all     []Sample
	every   time.Duration // doubles as they fill up
	pending int64
	peak    int64
}

func (s *samples) note(bytes int64) { s.pending, s.peak = max(s.pending, bytes), max(s.peak, bytes) }

func (s *samples) add(at time.Duration, bytes int64) {
	s.note(bytes)
	if n := len(s.all); n > 0 && at-s.all[n-1].At < s.every {
		return
	}
	if len(s.all) == MaxSamples {
		for i := range MaxSamples / 2 {
			s.all[i] = Sample{s.all[2*i+1].At, max(s.all[2*i].Bytes, s.all[2*i+1].Bytes)}
		}
		s.all, s.every = s.all[:MaxSamples/2], at/(MaxSamples/2)
	}
	s.all, s.pending = append(s.all, Sample{at, s.pending}), 0
}

package scan

import (
	"cmp"
	"slices"
	"time"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// sieves are a scan's filters and hints, in an order that adapts to what each is seen to reject and to cost.
type sieves struct {
	all     []*sieve
	movable int // the rest can fail, and so stay last and in their order
	windows int
}

// sieve is one step of filtering: a predicate, or a hint.
type sieve struct {
	columns   []int
	predicate *eval.Predicate
	slot      *hint.Slot
	tester    *hint.Tester

	seen, passed float64
	spent        time.Duration
	resting      bool // a hint that rejects too little to pay, until the next split
}

const (
	// reorderEvery is in windows. Only one window in timeEvery is measured, since reading the clock is not free.
	reorderEvery = 16
	timeEvery    = 4
	// uselessShare is the share of rows passed at which a hint costs more than it saves.
	uselessShare = 0.85
	// decodeCost is about what reading a value costs, in nanoseconds, whatever is done with it.
	decodeCost = 1
)

func (s *source) newSieves(w *pipeline.Worker) (sieves, error) {
	var t sieves
	for _, h := range s.Hints {
		t.all = append(t.all, &sieve{
			columns: []int{expr.IndexOf(s.Columns, h.Column.ID)},
			slot:    operator.Shared[hint.Slot](s.query, h.ID), tester: hint.NewTester(h.Column.Type),
		})
	}
	groups, fallible := groupFilters(s.Filters)
	t.movable = len(t.all) + len(groups)
	for _, conditions := range append(groups, fallible...) {
		columns := expr.Columns(conditions...)
		predicate, err := s.query.Compiler(w, columns).Predicate(conditions...)
		if err != nil {
			return t, err
		}
		t.all = append(t.all, &sieve{columns: expr.Places(s.Columns, columns), predicate: predicate})
	}
	return t, nil
}

// groupFilters puts safe conditions on the same columns together, so that a range takes one pass over a dictionary.
func groupFilters(filters []*expr.Expr) (safe, fallible [][]*expr.Expr) {
	for _, filter := range filters {
		if filter.CanFail() {
			fallible = append(fallible, []*expr.Expr{filter})
			continue
		}
		columns := expr.Columns(filter)
		at := slices.IndexFunc(safe, func(group []*expr.Expr) bool {
			return slices.EqualFunc(expr.Columns(group[0]), columns, func(a, b expr.Column) bool { return a.ID == b.ID })
		})
		if at < 0 {
			at, safe = len(safe), append(safe, nil)
		}
		safe[at] = append(safe[at], filter)
	}
	return safe, fallible
}

func (t *sieves) startSplit() {
	for _, sieve := range t.all {
		sieve.resting = false
	}
}

// apply narrows the window to the rows that pass.
func (t *sieves) apply(w *window) error {
	measure := t.windows%timeEvery == 0
	if t.windows++; t.windows%reorderEvery == 2 {
		t.reorder()
	}
	for _, sieve := range t.all {
		if w.rows == 0 {
			break
		}
		if err := sieve.apply(w, measure); err != nil {
			return err
		}
	}
	return nil
}

func (t *sieves) reorder() {
	slices.SortStableFunc(t.all[:t.movable], func(a, b *sieve) int { return cmp.Compare(b.worth(), a.worth()) })
	for _, sieve := range t.all {
		sieve.resting = sieve.resting || sieve.slot != nil && sieve.passed > uselessShare*sieve.seen
		sieve.seen, sieve.passed, sieve.spent = sieve.seen/2, sieve.passed/2, sieve.spent/2 // old evidence fades
	}
}

// worth is the rows rejected per nanosecond.
func (t *sieve) worth() float64 {
	return (t.seen - t.passed) / (1 + decodeCost*t.seen*float64(len(t.columns)) + float64(t.spent))
}

func (t *sieve) hint() *hint.Filter {
	if t.slot == nil {
		return nil
	}
	return t.slot.Load()
}

func (t *sieve) apply(w *window, measure bool) error {
	filter := t.hint()
	if t.predicate == nil && (filter == nil || t.resting) {
		return nil
	}
	batch, err := w.load(t.columns)
	if err != nil {
		return err
	}
	var start time.Time
	if measure {
		start = time.Now()
	}
	places, err := t.choose(filter, batch)
	if measure {
		t.seen, t.passed, t.spent = t.seen+float64(batch.Len), t.passed+float64(len(places)), t.spent+time.Since(start)
	}
	w.narrow(places)
	return err
}

func (t *sieve) choose(filter *hint.Filter, b *vector.Batch) ([]uint32, error) {
	if filter != nil {
		return t.tester.Select(filter, b.Columns[0]), nil
	}
	return t.predicate.Select(b)
}

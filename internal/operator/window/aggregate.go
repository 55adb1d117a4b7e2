package window

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// framedAggregate computes an aggregate over the frames of some whole partitions. Each distinct frame is
// a group of an accumulator.
type framedAggregate struct {
	*spool
	*aggregateScratch
	call  *call
	bound function.BoundAggregate

	partitionStarts *marks
	args            []*column
	counts          *column // true for the rows that count; nil if all do
	previous        *column // for DISTINCT over a moving frame: the last earlier row with the same arguments, or -1
	rows            *feeder

	scan    *scan // nil unless frames only grow
	tree    tree
	ranks   *ranks   // nil until a quantile's frames are wide
	last    fn.Frame // of the rows so far
	charged int
}

// aggregateScratch is what a call keeps from one lot of partitions to the next, so as not to allocate it again.
type aggregateScratch struct {
	frames               []fn.Frame
	index, places        []uint32 // each row's frame, counting the last page's last as 0; where each frame's result is
	results, spare, some *vector.Vector
}

func newFramedAggregate(c *collector, call *call) *framedAggregate {
	if call.scratch == nil {
		t := call.aggregate.Result
		call.scratch = &aggregateScratch{results: vector.New(t), spare: vector.New(t), some: vector.New(t)}
	}
	a := &framedAggregate{spool: c.spool, aggregateScratch: call.scratch, call: call, bound: call.aggregate, partitionStarts: c.partitionStarts}
	for _, arg := range call.args {
		a.args = append(a.args, c.columns[arg])
	}
	if call.filter >= 0 {
		a.counts = c.columns[call.filter]
	}
	a.places = a.places[:0]
	a.tree.framedAggregate = a
	return a
}

func (a *framedAggregate) start() (err error) {
	fromStart := a.call.Frame.Start.Kind == expr.UnboundedPreceding && a.call.Frame.Exclude == expr.ExcludeNothing
	if fromStart {
		a.scan = &scan{framedAggregate: a}
	}
	if a.call.Distinct && !a.bound.IgnoresRepeats {
		err = a.findRepeats(fromStart)
	}
	a.rows = newFeeder(a.spool, &a.pages, a.args, a.counts)
	return err
}

func (a *framedAggregate) release() {
	if a.account.Charge(-a.charged); a.scan != nil {
		a.scan.release()
	}
}

// evaluate returns the results for one page. Pages come in order.
func (a *framedAggregate) evaluate(rows *fn.Rows) (*vector.Vector, error) {
	// The last result is kept, since the frame of a whole partition goes on from page to page.
	a.results, a.spare = a.spare, a.results
	if a.results.Reset(0); len(a.places) > 0 {
		last := int(a.places[len(a.places)-1])
		a.results.Append(a.spare, last, last+1)
	}
	a.places = append(a.places[:0], 0)
	a.account.Charge(-a.charged)
	a.charged = 0
	widest, err := a.distinctFrames(rows)
	if err != nil {
		return nil, err
	}
	if a.scan != nil && !a.scan.canTake(a.frames) {
		a.scan.release()
		a.scan = nil
	}
	step, finalize := a.groupsAtOnce(widest), a.finalize
	if a.ranks == nil && a.worthRanking(rows, widest) {
		if a.scan != nil {
			a.scan.release()
		}
		if a.ranks, err = a.newRanks(); err != nil {
			return nil, err
		}
	}
	if a.ranks != nil {
		step, finalize = max(vector.BatchRows/max(len(a.call.ranked.Places(nil, 1)), 1), 1), a.ranks.finalize
	} else if a.scan != nil {
		finalize = a.scan.finalize
	}
	for chunk := range slices.Chunk(a.frames, step) {
		if err := finalize(chunk); err != nil {
			return nil, err
		}
	}
	for i, frame := range a.index {
		a.index[i] = a.places[frame]
	}
	a.call.result.SetIndexed(a.results, a.index)
	return a.call.result, nil
}

// distinctFrames lists the frames, without repeating one for neighbouring rows, and which result is each row's.
func (a *framedAggregate) distinctFrames(rows *fn.Rows) (widest int, err error) {
	a.frames, a.index = a.frames[:0], vector.Resize(a.index, len(rows.Peers))
	for i := range a.index {
		frame, err := rows.Frame(i)
		if err != nil {
			return 0, err
		}
		if frame != a.last || a.results.Len+len(a.frames) == 0 {
			a.frames, a.last, widest = append(a.frames, frame), frame, max(widest, frame[0].Len()+frame[2].Len())
		}
		a.index[i] = uint32(len(a.frames))
	}
	return widest, nil
}

// finalize appends the result for each frame.
func (a *framedAggregate) finalize(frames []fn.Frame) error {
	accumulator := a.bound.Start(a.ctx, a.account)
	defer accumulator.Release()
	accumulator.Resize(len(frames))
	fill := a.tree.cover
	if a.previous != nil {
		fill = a.addFirstsWithin
	}
	if err := fill(accumulator, frames); err != nil {
		return err
	}
	for group := range frames {
		a.places = append(a.places, uint32(a.results.Len+group))
	}
	return a.appendResults(accumulator, len(frames))
}

// appendResults appends those of an accumulator's first n groups.
func (a *framedAggregate) appendResults(accumulator function.Accumulator, n int) error {
	a.some.Reset(n)
	if err := accumulator.Finalize(0, a.some); err != nil {
		return err
	}
	return a.keepSome()
}

// keepSome appends the results that have just been made.
func (a *framedAggregate) keepSome() error {
	size := a.some.Size(0, a.some.Len)
	a.charged += size
	a.account.Charge(size)
	a.results.Append(a.some, 0, a.some.Len)
	return a.account.Require(0)
}

// export returns the states of an accumulator's first n groups, which may borrow from it.
func (a *framedAggregate) export(accumulator function.Accumulator, n int) (*vector.Batch, error) {
	states := vector.NewBatch(a.bound.State)
	states.Reset(n)
	return states, accumulator.Export(0, states.Columns)
}

// updating returns the feeder of rows, aimed at an accumulator of so many groups.
func (a *framedAggregate) updating(accumulator function.Accumulator, groups int) *feeder {
	a.rows.take = func(groupOf []uint32, rows int, values []*vector.Vector) error {
		if groups > 1 {
			return accumulator.Update(groupOf, rows, values)
		}
		if err := accumulator.Update(nil, rows, values); err != nil {
			return err
		}
		return a.spillIfShort(accumulator)
	}
	return a.rows
}

// manyGroups stands for the number of groups of an accumulator that must not spill, since it will be exported.
const manyGroups = 2

func (a *framedAggregate) spillIfShort(accumulator function.Accumulator) error {
	if collector, ok := accumulator.(function.Collector); ok && a.query.MustSpill(a.account, collector.Held(), 2*collector.Held()) {
		return collector.Spill(a.ctx, a.query.Threads)
	}
	return nil
}

// groupsAtOnce returns how many groups of so many rows one accumulator may have.
func (a *framedAggregate) groupsAtOnce(rows int) int {
	const mostCollected = 1 << 16
	if !a.bound.Collects {
		return vector.BatchRows
	}
	return min(max(mostCollected/max(rows, 1), 1), vector.BatchRows)
}

// feeder gives rows of some columns to groups of an accumulator, in order, as full a batch at a time as one page allows.
type feeder struct {
	*spool
	cut    *pages
	from   []*column
	counts *column
	take   func(groups []uint32, rows int, values []*vector.Vector) error

	page, first, end int
	wanted           *vector.Vector
	groups, rows     []uint32
	values           []*vector.Vector
	failed           error
}

func newFeeder(s *spool, cut *pages, from []*column, counts *column) *feeder {
	f := &feeder{spool: s, cut: cut, from: from, counts: counts}
	for _, c := range from {
		f.values = append(f.values, vector.New(c.typ))
	}
	return f
}

// add gives a group the rows [from, to).
func (f *feeder) add(group, from, to int) {
	for row := from; row < to && f.failed == nil; row++ {
		if row < f.first || row >= f.end {
			f.turnTo(row)
		}
		if place := row - f.first; f.wanted == nil || vector.Values[bool](f.wanted)[place] && !f.wanted.IsNull(place) {
			if f.groups, f.rows = append(f.groups, uint32(group)), append(f.rows, uint32(place)); len(f.rows) == vector.BatchRows {
				f.failed = f.flush()
			}
		}
	}
}

func (f *feeder) turnTo(row int) {
	f.failed, f.page = f.flush(), f.cut.of(row)
	if f.first, f.end = f.cut.starts[f.page], f.cut.starts[f.page+1]; f.counts != nil {
		f.wanted = f.counts.get(f.page)
	}
}

func (f *feeder) flush() error {
	groups, rows := f.groups, f.rows
	if f.groups, f.rows = groups[:0], rows[:0]; f.failed != nil || len(rows) == 0 {
		return f.failed
	}
	for i, v := range f.values {
		v.Gather(f.from[i].get(f.page), rows)
	}
	if err := f.failure(); err != nil {
		return err
	}
	if err := f.take(groups, len(rows), f.values); err != nil {
		return err
	}
	return f.account.Require(0)
}

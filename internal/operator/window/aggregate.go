package window

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// framedAggregate computes an aggregate over the frames of some whole partitions. Each distinct frame is
// a group of an accumulator.
type framedAggregate struct {
	ctx     context.Context
	bound   function.BoundAggregate
	account *memory.Account
	rows    *fn.Rows
	args    vector.Batch

	skipped  []bool  // the rows that do not count; nil if all do
	previous []int32 // for DISTINCT over a moving frame: the last earlier row with the same arguments, or -1
	charged  int
}

func (a *framedAggregate) release() { a.account.Charge(-a.charged) }

func (a *framedAggregate) charge(size int) error {
	a.charged += size
	a.account.Charge(size)
	return a.account.Require(0)
}

func (a *framedAggregate) applyFilter(filter *vector.Vector) {
	a.skipped = make([]bool, filter.Len)
	for row, wanted := range vector.Values[bool](filter) {
		a.skipped[row] = !wanted || filter.IsNull(row)
	}
}

// findRepeats prepares for DISTINCT. A frame that starts with its partition counts only each value's first row.
func (a *framedAggregate) findRepeats(fromStart bool) {
	values := row.NewGroups(a.bound.Args, a.account)
	defer values.Release()
	groups := values.Find(&a.args)
	last, previous := slices.Repeat([]int32{-1}, values.Len()), make([]int32, a.args.Len)
	if a.skipped == nil {
		a.skipped = make([]bool, a.args.Len)
	}
	for row, group := range groups {
		if !a.skipped[row] {
			previous[row], last[group] = last[group], int32(row)
			a.skipped[row] = fromStart && previous[row] >= a.rows.Partitions[row].Start
		}
	}
	if !fromStart {
		a.previous = previous
	}
}

func (a *framedAggregate) evaluate(results *vector.Vector, frame expr.Frame, distinct bool) (*vector.Vector, error) {
	frames, index, err := a.distinctFrames()
	if err != nil {
		return nil, err
	}
	if distinct {
		a.findRepeats(frame.Start.Kind == expr.UnboundedPreceding && frame.Exclude == expr.ExcludeNothing)
	}
	covered, widest := 0, int32(0)
	for _, frame := range frames {
		for _, piece := range frame {
			covered, widest = covered+int(piece.Len()), max(widest, piece.Len())
		}
	}
	fill := a.updateWithRows
	// Building the tree costs about as much as adding each row a few times.
	if a.previous == nil && covered > 8*a.args.Len {
		t, err := a.newTree(widest)
		if err != nil {
			return nil, err
		}
		fill = t.mergeNodes
	}
	results.Reset(0)
	for chunk := range slices.Chunk(frames, vector.BatchRows) {
		if err := a.finalize(results, chunk, fill); err != nil {
			return nil, err
		}
	}
	result := vector.New(results.Type)
	result.SetIndexed(results, index)
	return result, nil
}

// distinctFrames returns the frames, without repeating one for neighbouring rows, and which is each row's.
func (a *framedAggregate) distinctFrames() (frames []fn.Frame, index []uint32, err error) {
	index = make([]uint32, a.args.Len)
	for row := range index {
		frame, err := a.rows.Frame(int32(row))
		if err != nil {
			return nil, nil, err
		}
		if row == 0 || frame != frames[len(frames)-1] {
			frames = append(frames, frame)
		}
		index[row] = uint32(len(frames) - 1)
	}
	return frames, index, nil
}

// finalize appends the result for each frame.
func (a *framedAggregate) finalize(results *vector.Vector, frames []fn.Frame, fill func(function.Accumulator, []fn.Frame) error) error {
	accumulator := a.bound.New(a.account)
	defer accumulator.Release()
	accumulator.Resize(len(frames))
	if err := fill(accumulator, frames); err != nil {
		return err
	}
	some := vector.New(results.Type)
	some.Reset(len(frames))
	if err := accumulator.Finalize(0, some); err != nil {
		return err
	}
	if err := a.charge(some.Size(0, some.Len)); err != nil {
		return err
	}
	results.Append(some, 0, some.Len)
	return nil
}

// updateWithRows adds each frame's rows to its group, one by one.
func (a *framedAggregate) updateWithRows(accumulator function.Accumulator, frames []fn.Frame) error {
	f := a.newFeeder(&a.args, accumulator.Update)
	for group, frame := range frames {
		if err := a.ctx.Err(); err != nil {
			return err
		}
		for _, piece := range frame {
			for row := piece.Start; row < piece.End && f.err == nil; row++ {
				if (a.skipped == nil || !a.skipped[row]) && (a.previous == nil || !a.repeatsWithin(frame, row)) {
					f.add(group, row)
				}
			}
		}
	}
	return f.flush()
}

func (a *framedAggregate) repeatsWithin(frame fn.Frame, row int32) bool {
	for row = a.previous[row]; row >= frame[0].Start; row = a.previous[row] {
		if slices.ContainsFunc(frame[:], func(piece fn.Range) bool { return piece.Start <= row && row < piece.End }) {
			return true
		}
	}
	return false
}

// feeder gives rows of a batch to groups of an accumulator, in order, a full batch at a time.
type feeder struct {
	*framedAggregate
	from         *vector.Batch
	take         func(groups []uint32, rows int, values []*vector.Vector) error
	groups, rows []uint32
	values       []*vector.Vector
	err          error
}

func (a *framedAggregate) newFeeder(from *vector.Batch, take func([]uint32, int, []*vector.Vector) error) *feeder {
	f := &feeder{framedAggregate: a, from: from, take: take}
	for _, v := range from.Columns {
		f.values = append(f.values, vector.New(v.Type))
	}
	return f
}

func (f *feeder) add(group int, row int32) {
	if f.groups, f.rows = append(f.groups, uint32(group)), append(f.rows, uint32(row)); len(f.rows) == vector.BatchRows {
		f.err = f.flush()
	}
}

func (f *feeder) flush() error {
	groups, rows := f.groups, f.rows
	if f.groups, f.rows = groups[:0], rows[:0]; f.err != nil || len(rows) == 0 {
		return f.err
	}
	for i, v := range f.values {
		v.Gather(f.from.Columns[i], rows)
	}
	if err := f.take(groups, len(rows), f.values); err != nil {
		return err
	}
	if err := f.account.Require(0); err != nil {
		return err
	}
	return f.ctx.Err()
}

package window

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// findRepeats prepares for DISTINCT. A frame that starts with its partition counts only each value's first row.
//
// Two sorts, which spill, find each row's last earlier one with the same arguments: the first brings the two
// together, and the second brings the answers back into the order of the rows.
func (a *framedAggregate) findRepeats(fromStart bool) error {
	counts, previous := &column{spool: a.spool, typ: types.Bool}, &column{spool: a.spool, typ: types.Int64}
	var partitions []fn.Range
	addPage := func(earlier []int64) {
		page := len(counts.list)
		flags := vector.New(types.Bool)
		flags.Reset(len(earlier))
		partitions = a.partitionStarts.ranges(partitions, page)
		for i, row := range earlier {
			vector.Values[bool](flags)[i] = row != uncounted && (!fromStart || int(row) < partitions[i].Start)
		}
		if counts.add(flags, true); !fromStart {
			previous.addCopy(&vector.Vector{Type: types.Int64, Len: len(earlier), Data: vector.BytesOf(earlier)}, false)
		}
	}
	var err error
	if a.pages.len() == 1 {
		addPage(a.previousInOnePage())
	} else {
		err = a.previousBySorting(addPage)
	}
	if a.counts = counts; !fromStart {
		a.previous = previous
	}
	return err
}

// uncounted stands for the previous row of one that the filter rejects.
const uncounted = -2

// argsOf returns a page of the arguments, and a function that tells which of its rows the filter accepts.
func (a *framedAggregate) argsOf(page int) (args *vector.Batch, counts func(i int) bool) {
	_, n := a.pages.span(page)
	args = &vector.Batch{Len: n}
	for _, c := range a.args {
		args.Columns = append(args.Columns, c.get(page))
	}
	if a.counts == nil {
		return args, func(int) bool { return true }
	}
	filter := a.counts.get(page)
	return args, func(i int) bool { return vector.Values[bool](filter)[i] && !filter.IsNull(i) }
}

func (a *framedAggregate) previousInOnePage() []int64 {
	values := row.NewGroups(a.bound.Args, a.account)
	defer values.Release()
	args, counts := a.argsOf(0)
	groups := values.Find(args)
	last, previous := slices.Repeat([]int64{fn.NoRow}, values.Len()), slices.Repeat([]int64{uncounted}, args.Len)
	for i, group := range groups {
		if counts(i) {
			previous[i], last[group] = last[group], int64(i)
		}
	}
	return previous
}

// addFirstsWithin gives each frame's group the rows whose arguments no earlier row of the frame has.
func (a *framedAggregate) addFirstsWithin(accumulator function.Accumulator, frames []fn.Frame) error {
	f := a.updating(accumulator, len(frames))
	for group, frame := range frames {
		if err := a.failure(); err != nil {
			return err
		}
		for _, piece := range frame {
			for row := piece.Start; row < piece.End; row++ {
				if !a.repeatsWithin(frame, row) {
					f.add(group, row, row+1)
				}
			}
		}
	}
	return f.flush()
}

func (a *framedAggregate) repeatsWithin(frame fn.Frame, row int) bool {
	for a.err == nil {
		page := a.pages.of(row)
		if row = int(vector.Values[int64](a.previous.get(page))[row-a.pages.starts[page]]); row < frame[0].Start {
			break
		}
		if slices.ContainsFunc(frame[:], func(piece fn.Range) bool { return piece.Start <= row && row < piece.End }) {
			return true
		}
	}
	return false
}

func (a *framedAggregate) previousBySorting(addPage func([]int64)) error {
	byValue := row.NewSorter(a.ctx, a.account, a.query.Threads, a.bound.Args, make([]row.Order, len(a.args)), []types.Type{types.Int64})
	defer byValue.Release()
	byRow := row.NewSorter(a.ctx, a.account, a.query.Threads, []types.Type{types.Int64}, []row.Order{{}}, []types.Type{types.Int64, types.Int64})
	defer byRow.Release()
	pairs := vector.NewBatch([]types.Type{types.Int64, types.Int64})
	var narrower vector.Narrower
	var sel []uint32
	for page := range a.pages.len() {
		args, counts := a.argsOf(page)
		pairs.Reset(args.Len)
		sel = sel[:0]
		for i := range args.Len {
			if vector.Values[int64](pairs.Columns[0])[i] = int64(a.pages.starts[page] + i); counts(i) {
				sel = append(sel, uint32(i))
			}
		}
		args.Columns = append(args.Columns, pairs.Columns[0])
		if err := byValue.Add(narrower.Narrow(args, sel)); err != nil {
			return err
		}
	}
	var last int64
	err := byValue.Read(func(rows *vector.Batch, differs []bool) error {
		pairs.Reset(rows.Len)
		for i, number := range vector.Values[int64](rows.Columns[0]) {
			if differs[i] {
				last = fn.NoRow
			}
			vector.Values[int64](pairs.Columns[0])[i], vector.Values[int64](pairs.Columns[1])[i], last = number, last, number
		}
		return byRow.Add(&vector.Batch{Len: rows.Len, Columns: append(pairs.Columns[:1:1], pairs.Columns...)})
	})
	if byValue.Release(); err != nil {
		return err
	}
	var previous []int64
	page := -1
	advance := func(to int) {
		for ; page < to; page++ {
			if page >= 0 {
				addPage(previous)
			}
			if page+1 < a.pages.len() {
				_, n := a.pages.span(page + 1)
				previous = slices.Repeat([]int64{uncounted}, n)
			}
		}
	}
	err = byRow.Read(func(rows *vector.Batch, _ []bool) error {
		for i, number := range vector.Values[int64](rows.Columns[0]) {
			advance(a.pages.of(int(number)))
			previous[int(number)-a.pages.starts[page]] = vector.Values[int64](rows.Columns[1])[i]
		}
		return nil
	})
	if err == nil {
		advance(a.pages.len())
	}
	return err
}

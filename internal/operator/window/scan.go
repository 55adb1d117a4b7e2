package window

import (
	"cmp"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// scan computes frames that only grow within a partition, by adding to each the rows that the one before lacks.
//
// An accumulator is quick only over many groups, so consecutive frames are cut into lanes, each a group. All lanes
// are brought to the state at their start, and then go through their frames in step.
type scan struct {
	*framedAggregate
	reached fn.Range // the last frame so far
	// The accumulator whose group carrier has that frame's state, or nil.
	carried function.Accumulator
	carrier int
	alone   bool // it is the only group
}

// lane is consecutive frames of one partition.
type lane struct {
	first, n int // among the frames
	from     int // the first row that it adds
	follows  int // how many lanes of its partition come just before it
	group    int
}

// laneFrames is about the square root of a batch, which balances the steps against merging the lanes' totals.
const laneFrames = 64

func (s *scan) release() {
	if s.carried != nil {
		s.carried.Release()
		s.carried = nil
	}
}

func (s *scan) canTake(frames []fn.Frame) bool {
	last := s.reached
	for _, frame := range frames {
		if frame[0].Start == last.Start && frame[0].End < last.End {
			return false
		}
		last = frame[0]
	}
	return true
}

// cut returns the lanes of frames, in order.
func (s *scan) cut(frames []fn.Frame) (lanes []lane) {
	for i := range frames {
		switch frame, last := frames[i][0], len(lanes)-1; {
		case frame.Start != s.reached.Start:
			lanes = append(lanes, lane{first: i, from: frame.Start})
		case last < 0:
			lanes = append(lanes, lane{from: s.reached.End})
		case lanes[last].n == laneFrames:
			lanes = append(lanes, lane{first: i, from: s.reached.End, follows: lanes[last].follows + 1})
		}
		lanes[len(lanes)-1].n++
		s.reached = frames[i][0]
	}
	return lanes
}

// finalize appends the result for each frame.
func (s *scan) finalize(frames []fn.Frame) error {
	if frames[0][0].Start != s.reached.Start {
		s.release()
	}
	if len(frames) > 1 && s.carried != nil && s.alone && s.bound.Collects { // it may have spilled, and then cannot be exported
		s.release()
		s.reached.End = s.reached.Start
	}
	lanes := s.cut(frames)
	if len(frames) == 1 {
		return s.extend(lanes[0].from)
	}
	// With the longest first, the lanes that have frames left are always the first groups.
	byLength := make([]*lane, len(lanes))
	for i := range lanes {
		byLength[i] = &lanes[i]
	}
	slices.SortFunc(byLength, func(a, b *lane) int { return cmp.Compare(b.n, a.n) })
	for group, l := range byLength {
		l.group = group
	}
	accumulator := s.bound.Start(s.ctx, s.account)
	accumulator.Resize(len(lanes))
	err := s.seed(accumulator, lanes)
	s.release()
	if s.carried, s.carrier, s.alone = accumulator, lanes[len(lanes)-1].group, false; err != nil {
		return err
	}
	s.places = append(s.places, make([]uint32, len(frames))...)
	f, places := s.updating(accumulator, manyGroups), s.places[len(s.places)-len(frames):]
	for step := range byLength[0].n {
		for byLength[len(byLength)-1].n == step {
			byLength = byLength[:len(byLength)-1]
		}
		for group, l := range byLength {
			end := frames[l.first+step][0].End
			f.add(group, l.from, end)
			l.from, places[l.first+step] = end, uint32(s.results.Len+group)
		}
		if err := f.flush(); err != nil {
			return err
		}
		if err := s.appendResults(accumulator, len(byLength)); err != nil {
			return err
		}
	}
	return nil
}

// extend appends the result for one frame, which may have any number of rows.
func (s *scan) extend(from int) error {
	if s.carried == nil || !s.alone {
		accumulator := s.bound.Start(s.ctx, s.account)
		accumulator.Resize(1)
		err := s.seed(accumulator, []lane{{}})
		s.release()
		if s.carried, s.carrier, s.alone = accumulator, 0, true; err != nil {
			return err
		}
	}
	f := s.updating(s.carried, 1)
	f.add(0, from, s.reached.End)
	if err := f.flush(); err != nil {
		return err
	}
	s.places = append(s.places, uint32(s.results.Len))
	return s.appendResults(s.carried, 1)
}

// seed gives each lane's group the rows of its partition that come before the lane's own.
func (s *scan) seed(accumulator function.Accumulator, lanes []lane) error {
	var groups, sources []uint32
	if s.carried != nil {
		for i := 0; i < len(lanes) && lanes[i].follows == i; i++ {
			groups, sources = append(groups, uint32(lanes[i].group)), append(sources, 0)
		}
		state := vector.NewBatch(s.bound.State)
		state.Reset(1)
		if err := s.carried.Export(s.carrier, state.Columns); err != nil {
			return err
		}
		if err := mergeSome(accumulator, groups, state, sources); err != nil {
			return err
		}
	}
	totals := s.bound.Start(s.ctx, s.account)
	defer totals.Release()
	totals.Resize(len(lanes))
	f, count := s.updating(totals, manyGroups), 0
	groups, sources = groups[:0], sources[:0]
	for i, l := range lanes {
		if l.follows > 0 {
			f.add(count, lanes[i-1].from, l.from)
			for count++; l.follows > 0; l.follows-- {
				groups, sources = append(groups, uint32(l.group)), append(sources, uint32(count-l.follows))
			}
		}
	}
	if err := f.flush(); err != nil || count == 0 {
		return err
	}
	states, err := s.export(totals, count)
	if err != nil {
		return err
	}
	return mergeSome(accumulator, groups, states, sources)
}

// mergeSome merges the given rows of states into groups.
func mergeSome(accumulator function.Accumulator, groups []uint32, states *vector.Batch, rows []uint32) error {
	picked := make([]*vector.Vector, len(states.Columns))
	for i, v := range states.Columns {
		picked[i] = vector.New(v.Type)
		picked[i].Gather(v, rows)
	}
	return accumulator.Merge(groups, picked)
}

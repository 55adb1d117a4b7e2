package window

import (
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/function"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// tree holds exported states. Node i of level k is the state of the 2^k leaves from leaf i*2^k on. A level is
// built when a frame first needs it.
type tree struct {
	*framedAggregate
	levels []*feeder
}

const (
	// leafRows rows are added about as quickly as the nodes over them would be merged, and keep the tree small.
	leafRows = 4
	// A piece of a frame that is shorter than this takes no nodes.
	minCovered = 4 * leafRows
)

// leavesOf returns the whole leaves that are to stand for rows of a piece. With none, both are 0.
func leavesOf(piece fn.Range) (from, to int) {
	if piece.Len() < minCovered {
		return 0, 0
	}
	return (piece.Start + leafRows - 1) / leafRows, piece.End / leafRows
}

// cover gives each frame's rows to its group, from left to right, as the fewest nodes and some rows on either side.
// It goes through all frames for one level after another, so that it stays within few pages at a time.
func (t *tree) cover(accumulator function.Accumulator, frames []fn.Frame) error {
	pieces := make([]fn.Range, len(frames))
	for piece := range len(fn.Frame{}) {
		longest := 0
		for group := range frames {
			pieces[group] = frames[group][piece]
			longest = max(longest, pieces[group].Len())
		}
		if longest == 0 {
			continue
		}
		if err := t.coverPieces(accumulator, pieces, longest); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) coverPieces(accumulator function.Accumulator, pieces []fn.Range, longest int) error {
	height := 0
	if longest >= minCovered {
		height = bits.Len(uint(longest / leafRows))
	}
	for len(t.levels) < height {
		if err := t.addLevel(); err != nil {
			return err
		}
	}
	rows := t.updating(accumulator, len(pieces))
	for group, piece := range pieces {
		if from, to := leavesOf(piece); from < to {
			piece.End = from * leafRows
		}
		rows.add(group, piece.Start, piece.End)
	}
	if err := rows.flush(); err != nil || height == 0 {
		return err
	}
	for step := range 2 * height { // up the left side, and down the right
		level, left := min(step, 2*height-1-step), step < height
		nodes := t.merging(accumulator, level, len(pieces))
		for group, piece := range pieces {
			from, to := leavesOf(piece)
			switch from, to = (from+1<<level-1)>>level, to>>level; {
			case from >= to:
			case left && from%2 == 1:
				nodes.add(group, from, from+1)
			case !left && to%2 == 1:
				nodes.add(group, to-1, to)
			}
		}
		if err := nodes.flush(); err != nil {
			return err
		}
	}
	for group, piece := range pieces {
		if from, to := leavesOf(piece); from < to {
			rows.add(group, to*leafRows, piece.End)
		}
	}
	return rows.flush()
}

// merging returns the feeder of a level's nodes, aimed at an accumulator of so many groups.
func (t *tree) merging(accumulator function.Accumulator, level, groups int) *feeder {
	t.levels[level].take = func(groupOf []uint32, _ int, states []*vector.Vector) error {
		if err := accumulator.Merge(groupOf, states); err != nil || groups > 1 {
			return err
		}
		return t.spillIfShort(accumulator)
	}
	return t.levels[level]
}

func (t *tree) addLevel() error {
	level, cut := len(t.levels), &pages{starts: []int{0}}
	columns := make([]*column, len(t.bound.State))
	for i, stateType := range t.bound.State {
		columns[i] = &column{spool: t.spool, typ: stateType}
	}
	for nodes, step := t.pages.total()/leafRows>>level, t.groupsAtOnce(leafRows<<level); cut.total() < nodes; {
		n := min(step, nodes-cut.total())
		if err := t.addNodes(columns, cut.total(), n); err != nil {
			return err
		}
		cut.add(n)
	}
	t.levels = append(t.levels, newFeeder(t.spool, cut, columns, nil))
	return nil
}

// addNodes adds a page of n nodes to the columns of a new level.
func (t *tree) addNodes(columns []*column, first, n int) error {
	accumulator := t.bound.Start(t.ctx, t.account)
	defer accumulator.Release()
	accumulator.Resize(n)
	below, width := t.updating(accumulator, manyGroups), leafRows
	if len(t.levels) > 0 {
		below, width = t.merging(accumulator, len(t.levels)-1, manyGroups), 2
	}
	for group := range n {
		below.add(group, (first+group)*width, (first+group+1)*width)
	}
	if err := below.flush(); err != nil {
		return err
	}
	states, err := t.export(accumulator, n)
	if err != nil {
		return err
	}
	for i, c := range columns {
		c.addCopy(states.Columns[i], false)
	}
	return nil
}

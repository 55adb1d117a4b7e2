package window

import (
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/function"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// tree holds exported states. Node i of level k is the state of the 2^k rows from row i*2^k on.
type tree struct {
	*framedAggregate
	states *vector.Batch
	levels []int32 // where each level's nodes start among the states
}

// newTree builds the levels whose nodes are no wider than the widest frame.
func (a *framedAggregate) newTree(widest int32) (*tree, error) {
	t := &tree{framedAggregate: a, states: vector.NewBatch(a.bound.State)}
	for level := range bits.Len32(uint32(widest)) {
		fill := t.mergeNodes
		if level == 0 {
			fill = a.updateWithRows
		}
		start, nodes := int32(t.states.Len), int32(a.args.Len>>level)
		frames := make([]fn.Frame, 0, vector.BatchRows)
		for node := range nodes {
			if frames = append(frames, fn.Frame{{Start: node << level, End: (node + 1) << level}}); len(frames) == cap(frames) || node == nodes-1 {
				if err := t.addNodes(frames, fill); err != nil {
					return nil, err
				}
				frames = frames[:0]
			}
		}
		t.levels = append(t.levels, start)
	}
	return t, nil
}

func (t *tree) addNodes(frames []fn.Frame, fill func(function.Accumulator, []fn.Frame) error) error {
	accumulator := t.bound.New(t.account)
	defer accumulator.Release()
	accumulator.Resize(len(frames))
	if err := fill(accumulator, frames); err != nil {
		return err
	}
	exported := vector.NewBatch(t.bound.State)
	exported.Reset(len(frames))
	if err := accumulator.Export(0, exported.Columns); err != nil {
		return err
	}
	t.states.Append(exported, 0, exported.Len)
	return t.charge(exported.Size(0, exported.Len))
}

// mergeNodes covers each frame with the fewest nodes, and merges them into its group from left to right.
func (t *tree) mergeNodes(accumulator function.Accumulator, frames []fn.Frame) error {
	f := t.newFeeder(t.states, func(groups []uint32, _ int, states []*vector.Vector) error { return accumulator.Merge(groups, states) })
	for group, frame := range frames {
		for _, piece := range frame {
			for row := piece.Start; row < piece.End; {
				level := min(bits.TrailingZeros32(uint32(row)), bits.Len32(uint32(piece.End-row))-1, len(t.levels)-1)
				f.add(group, t.levels[level]+row>>level)
				row += 1 << level
			}
		}
	}
	return f.flush()
}

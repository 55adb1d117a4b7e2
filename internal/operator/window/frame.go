package window

import (
	"bytes"
	"errors"
	"sort"

	"github.com/tailrace-engine/tailrace/internal/expr"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

var errOffset = errors.New("a frame's offset must not be NULL or negative")

// framer works out each row's frame.
type framer struct {
	expr.Frame
	ends [2]frameEnd
	// In a range with an offset, bounds are found by comparing sort keys.
	key     int
	encoder *row.SortKeys
	keys    *vector.Vector

	rows       *fn.Rows
	peerStarts []int32
}

type frameEnd struct {
	expr.FrameBound
	isEnd   bool
	column  int
	encoder *row.SortKeys
	offsets *vector.Vector // or in a range, the bounds' sort keys
}

func (c *collector) newFramer(frame expr.Frame, order []expr.SortKey) *framer {
	f := &framer{Frame: frame, ends: [...]frameEnd{{FrameBound: frame.Start}, {FrameBound: frame.End, isEnd: true}}}
	for i := range f.ends {
		end := &f.ends[i]
		if end.Offset == nil {
			continue
		}
		if end.column = c.keep(end.Offset); frame.Units == expr.RangeFrame {
			keys, orders := operator.SortKeys(order)
			if end.encoder = row.NewSortKeys(expr.TypesOf(keys), orders); f.encoder == nil {
				f.key, f.encoder = c.keep(keys[0]), row.NewSortKeys(expr.TypesOf(keys), orders)
			}
		}
	}
	return f
}

// start returns the function that gives the frames of the rows that c has collected.
func (f *framer) start(c *collector) func(row int32) (fn.Frame, error) {
	read := func(column int, encoder *row.SortKeys) *vector.Vector {
		if encoder == nil {
			return c.rows.Columns[column]
		}
		return encoder.Encode(&vector.Batch{Len: c.rows.Len, Columns: c.rows.Columns[column:]})
	}
	if f.rows, f.peerStarts = &c.window, c.peerStarts; f.encoder != nil {
		f.keys = read(f.key, f.encoder)
	}
	for i := range f.ends {
		if end := &f.ends[i]; end.Offset != nil {
			end.offsets = read(end.column, end.encoder)
		}
	}
	return f.frameOf
}

func (f *framer) frameOf(row int32) (fn.Frame, error) {
	start, err := f.find(&f.ends[0], row)
	if err != nil {
		return fn.Frame{}, err
	}
	end, err := f.find(&f.ends[1], row)
	if err != nil || f.Exclude == expr.ExcludeNothing {
		return fn.Frame{{Start: start, End: end}}, err
	}
	hole := f.rows.Peers[row]
	var itself fn.Range
	if f.Exclude == expr.ExcludeCurrentRow {
		hole = fn.Range{Start: row, End: row + 1}
	} else if f.Exclude == expr.ExcludeTies && start <= row && row < end {
		itself = fn.Range{Start: row, End: row + 1}
	}
	return fn.Frame{{Start: start, End: min(end, hole.Start)}, itself, {Start: max(start, hole.End), End: end}}, nil
}

// find returns a frame's first row, or the row after its last.
func (f *framer) find(end *frameEnd, row int32) (int32, error) {
	partition, current := f.rows.Partitions[row], f.rows.Peers[row]
	if f.Units == expr.RowsFrame {
		current = fn.Range{Start: row, End: row + 1}
	}
	switch end.Kind {
	case expr.UnboundedPreceding:
		return partition.Start, nil
	case expr.UnboundedFollowing:
		return partition.End, nil
	case expr.CurrentRow:
		return end.edgeOf(current), nil
	}
	if f.Units == expr.RangeFrame {
		bound := end.offsets.Bytes(int(row))
		return partition.Start + int32(sort.Search(int(partition.Len()), func(i int) bool {
			order := bytes.Compare(f.keys.Bytes(int(partition.Start)+i), bound)
			return order > 0 || order == 0 && !end.isEnd
		})), nil
	}
	offset := vector.Values[int64](end.offsets)[row]
	if offset < 0 || end.offsets.IsNull(int(row)) {
		return 0, errOffset
	}
	steps := int(min(offset, int64(partition.Len())))
	if end.Kind == expr.Preceding {
		steps = -steps
	}
	at := int(end.edgeOf(current))
	if f.Units == expr.GroupsFrame {
		at, steps = f.stepGroups(at, steps), 0
	}
	return int32(min(max(at+steps, int(partition.Start)), int(partition.End))), nil
}

func (e *frameEnd) edgeOf(r fn.Range) int32 {
	if e.isEnd {
		return r.End
	}
	return r.Start
}

// stepGroups moves from one border between groups of peers to another.
func (f *framer) stepGroups(border, steps int) int {
	group := sort.Search(len(f.peerStarts), func(i int) bool { return int(f.peerStarts[i]) >= border }) + steps
	if group >= len(f.peerStarts) {
		return len(f.rows.Peers)
	}
	return int(f.peerStarts[max(group, 0)])
}

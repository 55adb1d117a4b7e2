package window

import (
	"bytes"
	"errors"
	"sort"

	"github.com/tailrace-engine/tailrace/internal/expr"
	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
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
	keys    *column
	lasts   [][]byte // the last key of each page

	rows   *fn.Rows
	pages  *pages
	groups *marks
}

type frameEnd struct {
	expr.FrameBound
	isEnd   bool
	column  int
	encoder *row.SortKeys
	offsets *vector.Vector // of the current page; or in a range, the bounds' sort keys
}

func (c *collector) newFramer(frame expr.Frame, order []expr.SortKey) *framer {
	f := &framer{Frame: frame, rows: &c.window, pages: &c.pages, ends: [...]frameEnd{{FrameBound: frame.Start}, {FrameBound: frame.End, isEnd: true}}}
	for i := range f.ends {
		end := &f.ends[i]
		if end.Offset == nil {
			continue
		}
		if end.column = c.keep(end.Offset); frame.Units == expr.RangeFrame {
			keys, orders := operator.SortKeys(order)
			if end.encoder = row.NewSortKeys(expr.TypesOf(keys), orders); f.encoder == nil {
				f.key, f.encoder, f.keys = c.keep(keys[0]), row.NewSortKeys(expr.TypesOf(keys), orders), c.newColumn(types.Binary)
			}
		}
	}
	return f
}

func encode(encoder *row.SortKeys, v *vector.Vector) *vector.Vector {
	return encoder.Encode(&vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}})
}

// start prepares for the rows that c has collected.
func (f *framer) start(c *collector) {
	if f.groups, f.lasts = c.peerStarts, f.lasts[:0]; f.encoder == nil {
		return
	}
	for page := range c.pages.len() {
		keys := encode(f.encoder, c.columns[f.key].get(page))
		f.keys.addCopy(keys, page == c.pages.len()-1)
		f.lasts = append(f.lasts, bytes.Clone(keys.Bytes(keys.Len-1)))
	}
}

// turnTo makes frameOf count from the first row of a page.
func (f *framer) turnTo(c *collector, page int) {
	for i := range f.ends {
		if end := &f.ends[i]; end.Offset != nil {
			if end.offsets = c.columns[end.column].get(page); end.encoder != nil {
				end.offsets = encode(end.encoder, end.offsets)
			}
		}
	}
}

func (f *framer) frameOf(i int) (fn.Frame, error) {
	start, err := f.find(&f.ends[0], i)
	if err != nil {
		return fn.Frame{}, err
	}
	end, err := f.find(&f.ends[1], i)
	if err != nil || f.Exclude == expr.ExcludeNothing {
		return fn.Frame{{Start: start, End: end}}, err
	}
	row, hole := f.rows.First+i, f.rows.Peers[i]
	var itself fn.Range
	if f.Exclude == expr.ExcludeCurrentRow {
		hole = fn.Range{Start: row, End: row + 1}
	} else if f.Exclude == expr.ExcludeTies && start <= row && row < end {
		itself = fn.Range{Start: row, End: row + 1}
	}
	return fn.Frame{{Start: start, End: min(end, hole.Start)}, itself, {Start: max(start, hole.End), End: end}}, nil
}

// find returns a frame's first row, or the row after its last.
func (f *framer) find(end *frameEnd, i int) (int, error) {
	partition, current := f.rows.Partitions[i], f.rows.Peers[i]
	if f.Units == expr.RowsFrame {
		current = fn.Range{Start: f.rows.First + i, End: f.rows.First + i + 1}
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
		return f.search(partition, end.offsets.Bytes(i), end.isEnd), nil
	}
	offset := vector.Values[int64](end.offsets)[i]
	if offset < 0 || end.offsets.IsNull(i) {
		return 0, errOffset
	}
	steps := int(min(offset, int64(partition.Len())))
	if end.Kind == expr.Preceding {
		steps = -steps
	}
	at := end.edgeOf(current)
	if f.Units == expr.GroupsFrame {
		at, steps = f.groups.Nth(max(f.groups.Before(at)+steps, 0)), 0
	}
	return min(max(at+steps, partition.Start), partition.End), nil
}

func (e *frameEnd) edgeOf(r fn.Range) int {
	if e.isEnd {
		return r.End
	}
	return r.Start
}

// search returns the first row of a partition whose key is at the bound or, if beyond is set, past it.
func (f *framer) search(partition fn.Range, bound []byte, beyond bool) int {
	reaches := func(key []byte) bool {
		order := bytes.Compare(key, bound)
		return order > 0 || order == 0 && !beyond
	}
	page := 0
	if last := f.pages.len() - 1; last > 0 && partition.End > f.pages.starts[1] { // only the last partition leaves the first page
		page = f.pages.of(partition.Start)
		page += sort.Search(last-page, func(i int) bool { return reaches(f.lasts[page+i]) })
	}
	keys := f.keys.get(page)
	first, n := f.pages.span(page)
	from, to := max(partition.Start-first, 0), min(partition.End-first, n)
	return first + from + sort.Search(to-from, func(i int) bool { return reaches(keys.Bytes(from + i)) })
}

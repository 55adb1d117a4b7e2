package frame

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// spareCursors is how many cursors stay open that the current block does not use. Assignments cut a split into many
// blocks with others between them, and without these each would have to pass over the split's earlier rows again.
const spareCursors = 4

var errChanged = errors.New("a file of the frame has changed since its rows were counted: make the frame again")

// NewReader implements [format.Table].
func (f *Frame) NewReader(request format.Request) format.Reader {
	r := &reader{frame: f, request: request, lease: &lease{origins: f.lease.origins}, columns: make([]column, len(request.Columns))}
	r.lease.hold() // if that fails the lease ends, and Seek says so
	return r
}

// reader reads a block through a cursor for each place that its columns come from.
type reader struct {
	frame   *Frame
	request format.Request
	lease   *lease

	active, spare []*cursor
	columns       []column
	row, end      int64 // the window's first row, and the block's end
	rows          int
}

// column says how to get one of the request's columns in the current block.
type column struct {
	cursor     *cursor
	place      int  // in the cursor's request
	repeated   bool // another column has the same values
	converters []converter
	narrower   vector.Narrower
	index      []uint32
}

// cursor reads some columns of an origin. Its windows may be longer than the frame's, which end where any cursor's does.
type cursor struct {
	format.Reader
	position   // of the row after its window
	columns    []int
	values     []*vector.Vector // of the whole window, where they have been read
	rows, used int              // in the window, and of those, before the frame's window
}

func (r *reader) Seek(split int) error {
	if r.lease.ended.Load() || r.frame.lease.ended.Load() {
		return ErrClosed
	}
	b := r.frame.blocks[split]
	r.row, r.end, r.rows = b.offset, b.offset+b.rows, 0
	r.spare, r.active = append(r.spare, r.active...), r.active[:0]
	for _, n := range b.needs(r.request.Columns) {
		c := r.cursorFor(n)
		r.active = append(r.active, c)
		if err := r.moveTo(c, n.position); err != nil {
			return err
		}
		for _, t := range n.takers {
			place, _ := slices.BinarySearch(c.columns, t.column)
			converters, err := chain(n.origin.Table.Schema()[t.column].Type, t.casts)
			if err != nil {
				return err
			}
			r.columns[t.requested] = column{cursor: c, place: place, repeated: len(n.takers) > len(n.columns), converters: converters}
		}
	}
	for ; len(r.spare) > spareCursors; r.spare = r.spare[1:] {
		r.spare[0].Close()
	}
	return nil
}

func chain(from types.Type, casts []types.Type) (converters []converter, _ error) {
	for _, to := range casts {
		c, err := newConverter(from, to)
		if err != nil {
			return nil, err
		}
		converters, from = append(converters, c), to
	}
	return converters, nil
}

// cursorFor takes the spare cursor that has the least way to go, or else opens one.
func (r *reader) cursorFor(n need) *cursor {
	best, least := -1, n.from+1
	for i, c := range r.spare {
		if c.origin == n.origin && c.wayTo(n.position) < least && c.has(n.columns) {
			best, least = i, c.wayTo(n.position)
		}
	}
	if best >= 0 {
		c := r.spare[best]
		r.spare = slices.Delete(r.spare, best, best+1)
		return c
	}
	return &cursor{
		Reader:   n.origin.Table.NewReader(format.Request{Context: r.request.Context, Account: r.request.Account, Columns: n.columns}),
		position: position{origin: n.origin, split: -1}, columns: n.columns, values: make([]*vector.Vector, len(n.columns)),
	}
}

func (c *cursor) has(columns []int) bool {
	return !slices.ContainsFunc(columns, func(column int) bool {
		_, found := slices.BinarySearch(c.columns, column)
		return !found
	})
}

func (c *cursor) isBefore(p position) bool { return c.split == p.split && c.from <= p.from }

// wayTo returns how many rows the cursor must pass over.
func (c *cursor) wayTo(p position) int64 {
	if c.isBefore(p) {
		return p.from - c.from
	}
	return p.from
}

func (r *reader) moveTo(c *cursor, p position) (err error) {
	if !c.isBefore(p) {
		c.split, c.from, err = p.split, 0, c.Seek(p.split)
	}
	for err == nil && c.from < p.from {
		if err = r.request.Context.Err(); err == nil {
			err = c.advance(int(min(vector.BatchRows, p.from-c.from)))
		}
	}
	c.used = c.rows
	return err
}

func (c *cursor) advance(maxRows int) (err error) {
	clear(c.values)
	if c.rows, err = c.Next(maxRows); err == nil && c.rows == 0 {
		return errChanged
	}
	c.from, c.used = c.from+int64(c.rows), 0
	return err
}

// finish reads past the end of a split, which is when a reader checks that its file is still the same.
func (c *cursor) finish() error {
	if c.split < 0 || c.from < c.origin.Rows[c.split] {
		return nil
	}
	c.split = -1
	rows, err := c.Next(1)
	if rows > 0 {
		return errChanged
	}
	return err
}

func (r *reader) Next(maxRows int) (int, error) {
	last := r.rows
	r.row += int64(last)
	r.rows = int(min(int64(maxRows), r.end-r.row))
	for _, c := range r.active {
		var err error
		if c.used += last; r.row == r.end {
			err = c.finish()
		} else if c.used == c.rows {
			err = c.advance(r.rows)
		}
		if err != nil {
			return 0, err
		}
		r.rows = min(r.rows, c.rows-c.used)
	}
	return r.rows, nil
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	c := &r.columns[i]
	values, err := c.read(r.rows, sel)
	if err != nil {
		return nil, err
	}
	for _, convert := range c.converters {
		var row int
		if values, row, err = convert(values); err != nil {
			if sel != nil {
				row = int(sel[row])
			}
			return nil, fmt.Errorf("column %q, row %d: %w", r.frame.schema[r.request.Columns[i]].Name, r.row+int64(row), err)
		}
	}
	return values, nil
}

func (c *column) read(rows int, sel []uint32) (_ *vector.Vector, err error) {
	from := c.cursor
	if from.rows == rows && !c.repeated {
		return from.Column(c.place, sel)
	}
	if from.values[c.place] == nil {
		if from.values[c.place], err = from.Column(c.place, nil); err != nil {
			return nil, err
		}
	}
	if sel == nil {
		sel = vector.Sequence(0, rows)
	}
	c.index = c.index[:0]
	for _, row := range sel {
		c.index = append(c.index, row+uint32(from.used))
	}
	return c.narrower.NarrowOne(from.values[c.place], c.index), nil
}

func (r *reader) Close() {
	for _, c := range slices.Concat(r.active, r.spare) {
		c.Close()
	}
	r.active, r.spare = nil, nil
	r.lease.end()
}

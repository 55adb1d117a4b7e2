package ipc

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// reader holds one record batch, and converts a window of one of its columns when that is asked for.
type reader struct {
	table   *table
	request format.Request
	stored  storage.Reader
	feed    feed
	decoder *arrowipc.Reader

	columns        []column
	rows, from, to int // of the record batch, and of the window in it
	charged        int
}

type column struct {
	field  types.Field
	values arrow.Array
	// whole is all of values, if they are coded by a dictionary: converting that for each window would
	// take quadratic time.
	whole    *vector.Vector
	selected *vector.Vector
	index    []uint32
}

func (t *table) NewReader(request format.Request) format.Reader {
	r := &reader{table: t, request: request}
	r.feed.allocator = &allocator{account: request.Account, fileSize: t.file.Size, blocks: map[*byte][]byte{}}
	for _, place := range request.Columns {
		r.columns = append(r.columns, column{field: t.schema[place], selected: vector.New(t.schema[place].Type)})
	}
	return r
}

func (r *reader) Seek(split int) error {
	return r.table.guard(func() error {
		r.rows, r.to, r.feed.in, r.feed.ended = 0, 0, nil, false
		r.feed.queue = r.table.splits[split : split+1]
		if r.decoder != nil && !r.table.stream { // it keeps the file's dictionaries
			return nil
		}
		return r.start()
	})
}

func (r *reader) start() (err error) {
	r.Close()
	if r.stored, err = r.table.client.Open(r.request.Context, r.table.file); err != nil {
		return err
	}
	r.feed.stored, r.feed.schema = r.stored, r.table.schemaMessage
	if !r.onlyCounts() {
		r.feed.queue = slices.Concat(r.table.dictionaries, r.feed.queue)
	}
	r.decoder, err = arrowipc.NewReaderFromMessageReader(&r.feed, arrowipc.WithAllocator(r.feed.allocator))
	return err
}

// onlyCounts reports whether the header of a split is all that must be read.
func (r *reader) onlyCounts() bool { return len(r.columns) == 0 && !r.table.stream }

func (r *reader) Next(maxRows int) (int, error) {
	err := r.table.guard(func() error {
		for r.to == r.rows && r.feed.pending() {
			if err := r.load(); err != nil {
				return errors.Join(r.stored.Verify(), err)
			}
		}
		if r.from = r.to; r.to == r.rows {
			return r.stored.Verify()
		}
		r.to = min(r.rows, r.from+maxRows)
		for r.to-r.from > 1 && r.windowBytes() > vector.BatchBytes {
			r.to = r.from + (r.to-r.from)/2
		}
		if r.to-r.from > 1 {
			return nil
		}
		return r.request.Account.Require(r.windowBytes())
	})
	return r.to - r.from, err
}

func (r *reader) windowBytes() (size int) {
	for _, c := range r.columns {
		if c.whole != nil {
			size += c.whole.Size(r.from, r.to)
		} else {
			size += convertedSize(c.values, r.from, r.to)
		}
	}
	return size
}

// load moves to the next record batch, if there is one.
func (r *reader) load() error {
	r.uncharge()
	r.rows, r.to = 0, 0
	if r.onlyCounts() {
		h, err := newCursor(r.stored, r.feed.queue[0], peekBytes).header()
		r.rows, r.feed.queue = int(h.rows), nil
		return err
	}
	switch record, err := r.decode(); {
	case r.feed.allocator.refusal != nil:
		return r.feed.allocator.refusal
	case errors.Is(err, io.EOF) && r.table.stream && r.feed.ended:
		return nil
	case err != nil:
		return err
	default:
		return r.adopt(record)
	}
}

func (r *reader) decode() (arrow.RecordBatch, error) {
	if r.decoder.Next() {
		return r.decoder.RecordBatch(), nil
	}
	if err := r.decoder.Err(); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("a record batch is missing: %w", io.EOF)
}

func (r *reader) adopt(record arrow.RecordBatch) error {
	r.rows = int(record.NumRows())
	for i, place := range r.request.Columns {
		c := &r.columns[i]
		c.values, c.whole = record.Column(place), nil
		if err := validate(c.values); err != nil {
			return damaged("column %q: %w", c.field.Name, err)
		}
		if !hasDictionary(c.values.Data()) {
			continue
		}
		size := convertedSize(c.values, 0, r.rows)
		err := r.request.Account.Require(size)
		if err == nil {
			c.whole, err = c.convert(0, r.rows)
		}
		if err != nil {
			return err
		}
		r.request.Account.Charge(size)
		r.charged += size
	}
	return nil
}

func (r *reader) Column(i int, sel []uint32) (v *vector.Vector, err error) {
	c := &r.columns[i]
	v, first := c.whole, r.from
	if v == nil {
		first, err = 0, r.table.guard(func() (err error) {
			v, err = c.convert(r.from, r.to)
			return err
		})
		if err != nil || sel == nil {
			return v, err
		}
	}
	if sel == nil {
		sel = vector.Sequence(0, r.to-r.from)
	}
	c.index = c.index[:0]
	for _, row := range sel {
		c.index = append(c.index, row+uint32(first))
	}
	c.selected.Gather(v, c.index)
	return c.selected, nil
}

func (c *column) convert(from, to int) (*vector.Vector, error) {
	rows := array.NewSlice(c.values, int64(from), int64(to))
	defer rows.Release()
	v, err := arrowconv.VectorFromArrow(c.field.Type, rows)
	if err == nil {
		err = checkRanges(v)
	}
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", c.field.Name, err)
	}
	return v, nil
}

func (r *reader) uncharge() {
	r.request.Account.Charge(-r.charged)
	r.charged = 0
}

// Close frees the blocks itself, because arrow-go's counts of references are not sound after a panic.
func (r *reader) Close() {
	r.uncharge()
	r.feed.allocator.freeAll()
	if r.stored != nil {
		_ = r.stored.Close() // nothing was written
	}
	r.stored, r.decoder, r.feed.last = nil, nil, nil
}

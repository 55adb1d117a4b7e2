package json

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// reader decodes a window of records at a time. A window ends with the buffer's text at the latest,
// because its views point there.
type reader struct {
	decoder
	table    *table
	root     *column // a struct of the table's columns, not itself kept
	wanted   []*column
	selected []*vector.Vector
	buffers  [2][]byte

	rows    int
	starved bool
}

func (t *table) NewReader(request format.Request) format.Reader {
	r := &reader{table: t, root: t.newRoot()}
	r.account, r.layout, r.buffer = request.Account, t.layout, t.file.NewBuffer(request.Context, request.Account)
	for _, place := range request.Columns {
		c := r.root.fields[place]
		if !c.kept {
			c.keep()
			r.root.keepField(c)
		}
		r.wanted, r.selected = append(r.wanted, c), append(r.selected, vector.New(c.typ))
	}
	return r
}

func (t *table) newRoot() *column {
	root := newColumn(types.Struct(), "", 0, t.options.Has("columns"))
	if !t.unpacked {
		root.depth-- // the one column is the record itself
	}
	given := t.givenTypes()
	for _, field := range t.schema {
		root.addField(field, findField(given, field.Name) >= 0)
	}
	if root.widenFrom(types.Struct(t.inferred...)); t.options.Has(format.AsDaft) {
		root.loosen()
	}
	return root
}

func (r *reader) Seek(split int) error {
	r.starved = false
	return named(r.table.file.Stored, r.seek(split))
}

func (r *reader) Next(maxRows int) (int, error) {
	maxRows = r.startWindow(maxRows)
	parse := r.record
	for r.rows < maxRows && r.elementBytes < vector.BatchBytes && (r.rows == 0 || !r.starved) {
		if r.starved {
			r.starved, r.arena = false, r.arena[:0]
			if err := r.fill(); err != nil {
				return 0, named(r.table.file.Stored, err)
			}
		}
		elementBytes := r.elementBytes
		outcome := r.next(parse)
		if outcome == parsed {
			r.rows++
			continue
		}
		r.root.truncate(r.rows, r.rows+1)
		r.elementBytes, r.starved = elementBytes, outcome == starved
		if err := r.judge(outcome); err != nil || outcome == finished {
			return r.rows, err
		}
	}
	return r.rows, nil
}

// startWindow empties the columns, and returns how many rows it has made room for in them.
func (r *reader) startWindow(maxRows int) int {
	r.root.truncate(0, r.rows)
	r.rows, r.elementBytes, r.arena = 0, 0, r.arena[:0]
	maxRows = vector.RowsWithin(maxRows, max(r.root.rowBytes, 1))
	for _, c := range r.root.keptFields {
		if c.capacity() < maxRows {
			c.reserve(r.account, maxRows)
		}
	}
	return maxRows
}

// record reads the record at i into the next row.
func (r *reader) record(i int) int {
	switch {
	case !r.table.unpacked:
		return r.value(r.root.fields[0], i, r.rows)
	case r.data[i] == '{':
		return r.object(r.root, i, r.rows)
	case r.hasWord(i, "null"):
		return r.anyValue(r.root, i, r.rows)
	case r.check(i) == failed:
		return failed
	}
	return r.fail(i, "the record is not an object: set records = false to read each record as one value")
}

// judge returns the error, if any, that an outcome other than a row amounts to.
func (r *reader) judge(outcome step) error {
	file := r.table.file.Stored
	switch {
	case r.outOfMemory != nil:
		return named(file, r.outOfMemory)
	case outcome == lost:
		return named(file, r.failure())
	case outcome != rejected:
		return nil
	}
	row, err := r.badRow(file.Path)
	if err != nil {
		return named(file, err)
	}
	return r.table.env.BadRows.Reject(row, r.table.options)
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	r.buffers = [...][]byte{textBuffer: r.data, arenaBuffer: r.arena}
	all := r.wanted[i].vector(r.rows, r.buffers[:])
	if sel == nil {
		return all, nil
	}
	r.selected[i].Gather(all, sel)
	return r.selected[i], nil
}

func (r *reader) Close() {
	r.buffer.Close()
	r.root.release(r.account)
	r.account.Free(r.arena)
	r.arena = nil
}

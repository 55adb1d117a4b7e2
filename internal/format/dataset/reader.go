package dataset

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

type reader struct {
	table   *table
	request format.Request

	pieces   []piece // of the split, and not yet begun
	next, to int     // the splits of the current file that are not yet begun
	reading  bool    // whether one has been begun and not ended
	rows     int     // in the window

	member  *member
	file    format.Reader
	columns []column // for each of the request's
}

// column says how to get one of the table's columns out of the current file.
type column struct {
	constant *vector.Vector // nil if the file has the column
	place    int            // in the request to the file
	widen    widener        // nil if it has the right type there
}

func (t *table) NewReader(request format.Request) format.Reader {
	return &reader{table: t, request: request, columns: make([]column, len(request.Columns))}
}

func (r *reader) Seek(split int) error {
	r.pieces, r.next, r.to, r.reading = r.table.splits[split], 0, 0, false
	return nil
}

func (r *reader) Next(maxRows int) (_ int, err error) {
	for err == nil {
		switch {
		case r.reading:
			if r.rows, err = r.file.Next(maxRows); r.rows > 0 {
				return r.rows, err
			}
			r.reading = false
		case r.next < r.to:
			err = r.file.Seek(r.next)
			r.next, r.reading = r.next+1, true
		case len(r.pieces) > 0:
			err = r.begin(r.pieces[0])
			r.pieces = r.pieces[1:]
		default:
			return 0, nil
		}
	}
	return 0, err
}

// begin moves to a piece, unless its statistics rule it out.
func (r *reader) begin(p piece) error {
	if !r.table.mayMatch(p, r.request) {
		return nil
	}
	if err := r.request.Context.Err(); err != nil {
		return err
	}
	v, err := p.open()
	if err != nil {
		return err
	}
	if p.member != r.member {
		r.Close()
		r.open(p.member, v)
	}
	r.next, r.to = p.span(v)
	return nil
}

// open lays out the columns for a file, and makes its reader.
func (r *reader) open(m *member, v *view) {
	own, places := r.table.translate(r.request, m, v)
	for i, wanted := range r.request.Columns {
		if place := places[i]; place < 0 {
			r.columns[i] = column{constant: vector.NewConstant(r.table.constant(m, wanted))}
		} else {
			r.columns[i] = column{place: place, widen: newWidener(v.Schema()[own.Columns[place]].Type, r.table.schema[wanted].Type)}
		}
	}
	r.member, r.file = m, v.NewReader(own)
}

// mayMatch is false if a piece's statistics rule it out.
func (t *table) mayMatch(p piece, request format.Request) bool {
	return request.MayMatch == nil || request.MayMatch(func(i int) format.Stats {
		column := request.Columns[i]
		return forPruning(t.pieceStats(p, column), t.schema[column].Type, t.rows(p))
	})
}

// translate returns what to ask of one file, and the place in that of each column that was asked for, or -1.
func (t *table) translate(asked format.Request, m *member, v *view) (own format.Request, places []int) {
	own, places = format.Request{Context: asked.Context, Account: asked.Account}, slices.Repeat([]int{-1}, len(asked.Columns))
	for i, wanted := range asked.Columns {
		if place := t.place(v, wanted); place >= 0 {
			places[i], own.Columns = len(own.Columns), append(own.Columns, place)
			if asked.Subfields != nil {
				own.Subfields = append(own.Subfields, asked.Subfields[i])
			}
		}
	}
	if asked.MayMatch == nil {
		return own, places
	}
	own.MayMatch = func(stats func(int) format.Stats) bool {
		return asked.MayMatch(func(i int) format.Stats {
			wanted := t.schema[asked.Columns[i]].Type
			if places[i] < 0 {
				return forPruning(constantStats(t.constant(m, asked.Columns[i]), 1), wanted, 1)
			}
			return widenStats(stats(places[i]), v.Schema()[own.Columns[places[i]]].Type, wanted)
		})
	}
	return own, places
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	c := r.columns[i]
	if c.constant != nil {
		if c.constant.Len = r.rows; sel != nil {
			c.constant.Len = len(sel)
		}
		return c.constant, nil
	}
	values, err := r.file.Column(c.place, sel)
	if err != nil || c.widen == nil {
		return values, err
	}
	if values, err = c.widen(values); err != nil {
		field := r.table.schema[r.request.Columns[i]]
		return nil, fmt.Errorf("%s: column %q, which other files make %s: %w: read the files apart", r.member.Path, field.Name, field.Type, err)
	}
	return values, nil
}

func (r *reader) Close() {
	if r.file != nil {
		r.file.Close()
	}
	r.member, r.file = nil, nil
}

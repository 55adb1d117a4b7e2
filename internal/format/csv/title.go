package csv

import (
	"bytes"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
)

// tableStart returns the first of the rows that is not a title or a note. Rows are passed over only for
// the sake of one below them that is plainly a header.
func (s *sniffer) tableStart() int {
	if s.options.Has("skip") || !s.options.Bool("header", true) {
		return 0
	}
	widest := 0
	for i, r := range s.rows {
		filled := s.filled(r)
		if i > 0 && filled >= max(widest, 1) && s.isHeaderBelow(i, filled, widest) {
			return i
		}
		if widest >= s.usual && filled > 0 && !s.isComment(r) {
			break
		}
		widest = max(widest, filled)
	}
	return 0
}

// countTitles reports the rows above the table that are full enough to be a part of it.
func (o *opener) countTitles(s *sniffer, titles []record) error {
	for _, r := range titles {
		if s.filled(r) != len(o.top) || s.isComment(r) {
			continue
		}
		line, err := o.buffer.Line(o.buffer.Offset() + int64(s.start(r)))
		if err != nil {
			return err
		}
		reason := brief(s.line(r)) + " is taken for a title: set skip to the number of lines above the header"
		o.badRows.PassOver(format.BadRow{File: o.file.Stored.Path, Line: line, Reason: reason})
	}
	return nil
}

// filled returns how many of a record's fields are not empty.
func (s *sniffer) filled(r record) (n int) {
	for column := range int(r.fields) {
		if len(s.cell(s.field(r, column))) > 0 {
			n++
		}
	}
	return n
}

func (s *sniffer) isComment(r record) bool {
	return bytes.HasPrefix(s.cell(s.field(r, 0)), []byte("#"))
}

// isHeaderBelow reports whether row i is a header, below rows that fill at most so many fields.
func (s *sniffer) isHeaderBelow(i, filled, above int) bool {
	r, before := s.rows[i], s.rows[i-1]
	if r.flaw != flawless || int(r.fields) != s.usual && int(r.fields)+1 != s.usual || s.isComment(r) {
		return false
	}
	names, overValues := s.holdsNames(i)
	apart := r.first > before.first+before.fields+1 || s.filled(before) == 0 // a blank row comes between
	ragged := !slices.ContainsFunc(s.rows[:i], func(above record) bool { return above.fields >= r.fields })
	switch {
	case !names:
		return false
	case r.fields == 1 && !bytes.ContainsRune(s.line(s.rows[0]), ' '):
		return false // a single word above a blank line is more likely a name above a NULL
	case filled == above:
		return overValues && (apart || s.isComment(before))
	case overValues:
		return apart || ragged || 2*above <= filled+1
	case apart || s.isComment(before):
		return ragged || above == 1
	}
	return above == 1 && filled > 2 && len(s.cell(s.field(before, 0))) > 0
}

// holdsNames reports whether all of row i could be names, and whether one stands over numbers or dates.
func (s *sniffer) holdsNames(i int) (names, overValues bool) {
	r := s.rows[i]
	for column := range int(r.fields) {
		cell, kind := s.cell(s.field(r, column)), s.kindOf(r, column)
		if kind > kindText && !isYear(cell) {
			return false, false
		}
		if kind != kindText || overValues || meansMissing(cell) {
			continue
		}
		var below evidence
		for _, row := range s.rows[i+1:] {
			below.add(s.spelling, s.cell(s.field(row, column)), 0)
		}
		overValues = below.family() != 0
	}
	return true, overValues
}

package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// reader reads windows of records. Under on_error = 'skip' it tries every value of a window before it hands
// any out, so that which rows are left out does not depend on the query. Otherwise only the shape and
// encoding of each record are checked at once.
type reader struct {
	*table
	scanner scanner
	buffer  *textfile.Buffer
	wanted  []int
	parsers []*parser // by column, made when first needed

	skips, pads bool
	split       int
	end         int64
	rows        []record // of the window
	selected    []record
}

func (t *table) NewReader(request format.Request) format.Reader {
	return &reader{
		table: t, scanner: scanner{dialect: t.boundaries.dialect, account: request.Account},
		buffer: t.file.NewBuffer(request.Context, request.Account),
		wanted: request.Columns, parsers: make([]*parser, len(t.columns)),
		skips: t.options.SkipsBadRows(), pads: t.options.Bool("null_padding", false),
	}
}

func (r *reader) Close() {
	r.scanner.release()
	r.buffer.Close()
}

func (r *reader) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.file.Stored.Path, err)
}

func (r *reader) Seek(split int) error {
	r.split = split
	_, r.end = r.file.Bounds(split)
	return r.named(r.boundaries.seek(r.buffer, split))
}

func (r *reader) Next(maxRows int) (int, error) {
	for len(r.columns) > 0 {
		err := r.scanner.next(r.buffer, r.end, maxRows)
		if errors.Is(err, textfile.ErrLineTooLong) {
			return 0, r.failAt(r.buffer.Offset(), r.scanner.tooLong())
		} else if err != nil || len(r.scanner.records) == 0 {
			return 0, r.named(err)
		}
		r.handOver()
		if err := r.keepGoodRows(); err != nil || len(r.rows) > 0 {
			return len(r.rows), err
		}
	}
	return 0, nil
}

// handOver saves the next split's reader from looking back, once this one has come to its edge.
func (r *reader) handOver() {
	if s := &r.scanner; r.buffer.Offset() >= r.end {
		last := s.text[s.start(s.records[len(s.records)-1]) : r.end-1-s.offset]
		r.boundaries.record(r.split+1, s.advance(atFieldStart, last))
	}
}

func (r *reader) keepGoodRows() error {
	s := &r.scanner
	valid := kernel.ValidUTF8(s.text[:s.consumed])
	r.rows = s.records[:0]
	for _, row := range s.records {
		fits := int(row.fields) == len(r.columns) && row.flaw == flawless
		if s.blank(row) && (!r.keepBlank || int(row.fields) < len(r.columns)) {
			if err := r.countBlank(row); err != nil {
				return err
			}
			continue
		}
		if !fits || !valid {
			if column, reason := r.fault(row); reason != "" {
				if err := r.reject(row, column, reason); err != nil {
					return err
				}
				continue
			}
		}
		r.rows = append(r.rows, row)
	}
	if r.skips {
		return r.dropMisfits()
	}
	return nil
}

const blankRow = "the row has only separators: set keep_blank_rows = true to read it as NULLs, or false to leave it out unreported"

// countBlank reports a blank row that could as well be a row of NULLs, unless the options say that it is not.
func (r *reader) countBlank(row record) error {
	if int(row.fields) < max(len(r.columns), 2) || r.options.Has("keep_blank_rows") {
		return nil
	}
	line, err := r.buffer.Line(r.scanner.offset + int64(r.scanner.start(row)))
	if err == nil {
		r.badRows.PassOver(format.BadRow{File: r.file.Stored.Path, Line: line, Reason: blankRow})
	}
	return r.named(err)
}

// fault says what is wrong with a record's shape or encoding, if anything, and in which column.
func (r *reader) fault(row record) (column, reason string) {
	s, fields := &r.scanner, int(row.fields)
	switch {
	case row.flaw != flawless:
		return "", row.flaw.reason()
	case fields < len(r.columns) && !r.pads:
		return "", r.misshapen(row, "mend the row, or set null_padding = true to fill it with NULLs")
	case r.pads && r.asDaft: // the user has asked for a long row to be cut
	case fields > r.maxFields || s.width(row) > len(r.columns):
		return "", r.misshapen(row, "put quotes around a value that holds the separator, or set delim or skip")
	}
	for i := range min(fields, len(r.columns)) {
		if field := s.field(row, i); !utf8.Valid(field) {
			return r.columns[i].name, fmt.Sprintf("%s: %s", brief(field), textfile.ErrNotUTF8)
		}
	}
	return "", ""
}

func (r *reader) misshapen(row record, remedy string) string {
	return fmt.Sprintf("%s has %s, but the table has %s: %s",
		brief(r.scanner.line(row)), counted(int(row.fields), "field"), counted(len(r.columns), "column"), remedy)
}

func (f flaw) reason() string {
	switch f {
	case textAfterQuote:
		return "text follows a closing quote: double the quotes inside a value, or set escape, or set quote = '' if they are all text"
	case unclosedQuote:
		return "a quote is never closed: close it, or set quote = '' if quotes are text"
	}
	return fmt.Sprintf("the row has more fields than the limit of %d", maxColumns)
}

// tooLong explains a record that has outgrown the buffer.
func (s *scanner) tooLong() error {
	if s.quoted {
		return fmt.Errorf("%w, perhaps because %s", textfile.ErrLineTooLong, unclosedQuote.reason())
	}
	return textfile.ErrLineTooLong
}

// dropMisfits rejects the rows with a value that its column cannot hold.
func (r *reader) dropMisfits() error {
	for i := range r.columns {
		if r.columns[i].holdsAnything() {
			continue
		}
		p := r.parser(i)
		p.parse(r.rows)
		if err := r.rejectMisfits(p, r.rows); err != nil {
			return err
		}
		for _, m := range p.misfits {
			r.rows[m.row].fields = 0
		}
		if len(p.misfits) > 0 {
			r.rows = slices.DeleteFunc(r.rows, func(row record) bool { return row.fields == 0 })
		}
	}
	return nil
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	rows := r.rows
	if sel != nil {
		r.selected = vector.Resize(r.selected, len(sel))
		for to, from := range sel {
			r.selected[to] = rows[from]
		}
		rows = r.selected
	}
	p := r.parser(r.wanted[i])
	p.parse(rows)
	return p.values, r.rejectMisfits(p, rows)
}

func (r *reader) parser(column int) *parser {
	if r.parsers[column] == nil {
		r.parsers[column] = newParser(r.table, column, &r.scanner)
	}
	return r.parsers[column]
}

func (r *reader) rejectMisfits(p *parser, rows []record) error {
	for _, m := range p.misfits {
		if err := r.reject(rows[m.row], p.name, p.explain(rows[m.row], m.err)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) reject(row record, column, reason string) error {
	s := &r.scanner
	offset, text := s.offset+int64(s.start(row)), s.line(row)
	if row.flaw == unclosedQuote && bytes.ContainsAny(bytes.TrimRight(text, "\r\n"), "\r\n") {
		return r.failAt(offset, errors.New(reason)) // to skip it would be to drop the rest of the file as one row
	}
	line, err := r.buffer.Line(offset)
	if err != nil {
		return r.named(err)
	}
	return r.badRows.Reject(format.BadRow{File: r.file.Stored.Path, Line: line, Column: column, Text: borrow(text), Reason: reason}, r.options)
}

func (r *reader) failAt(offset int64, reason error) error {
	line, err := r.buffer.Line(offset)
	if err != nil {
		return r.named(err)
	}
	return r.named(fmt.Errorf("line %d: %w", line, reason))
}

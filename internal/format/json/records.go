package json

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
)

// layout is the way that a file's records are set apart.
type layout uint8

const (
	inLines      layout = iota // no record holds a line feed, so reading may start after any
	inArray                    // the file is one array of records
	concatenated               // records follow one another, each over any number of lines
)

// place is how far reading has come in the punctuation around records.
type place uint8

const (
	atLineStart place = iota
	beforeArray
	afterBracket
	beforeRecord
	afterElement
	afterArray
)

// step is the outcome of an attempt to take a record.
type step uint8

const (
	parsed   step = iota
	rejected      // the record is bad, and has been passed over
	starved       // the buffer holds no whole record, and must be filled
	finished      // the split has no more records
	lost          // the text is so wrong that the next record cannot be found
)

// lookahead is how far beyond a fault the scanner may have looked. A fault this close to the end of the
// buffer may come from a token that is cut short there.
const lookahead = 2 * unitLen

// records cuts a split into records. It does not look for a record's end before the record is parsed,
// as that would be a second pass: only when parsing fails does it find out whether the record is bad or
// just incomplete.
type records struct {
	scanner
	buffer *textfile.Buffer
	layout layout
	place  place
	limit  int64 // lines that start here or later belong to another split
	start  int   // of the last record
	at     int   // where to go on
}

func (r *records) seek(split int) (err error) {
	r.spaces, r.limit, r.place = allSpaces, math.MaxInt64, beforeRecord
	switch r.layout {
	case inLines:
		r.spaces, r.place = lineSpaces, atLineStart
		r.limit, err = r.buffer.MoveToLines(split)
	case inArray:
		r.place = beforeArray
		fallthrough
	default:
		err = r.buffer.Move(0, math.MaxInt64)
	}
	r.look()
	return err
}

// fill drops the text that has been dealt with, and reads more.
func (r *records) fill() error {
	r.buffer.Discard(r.at)
	if err := r.buffer.Fill(); errors.Is(err, textfile.ErrLineTooLong) {
		r.fail(0, fmt.Sprintf("a record is longer than the limit of %d MiB", textfile.MaxLineBytes>>20))
		return r.failure()
	} else if err != nil {
		return err
	}
	r.look()
	return nil
}

// look puts the scanner at the start of the buffer's text.
func (r *records) look() {
	text := r.buffer.Bytes()
	if r.at, r.size = 0, len(text); cap(text) < r.size+textfile.Padding { // nothing has ever been read
		text = make([]byte, 0, textfile.Padding)
	}
	r.data = text[:r.size+textfile.Padding]
	clear(r.data[r.size:])
}

// offset returns the offset in the file's text at which reading goes on.
func (r *records) offset() int64 { return r.buffer.Offset() + int64(r.at) }

// cutShort reports whether position i is at or past the end of the buffer, and more text follows.
func (r *records) cutShort(i int) bool { return i >= r.size && !r.buffer.AtEnd() }

// next gives the position of the next record to parse, which works as a scanner's methods do. Unless the
// outcome is parsed, whatever parse has done must be undone.
func (r *records) next(parse func(i int) int) step {
	if outcome := r.advance(); outcome != parsed {
		return outcome
	}
	r.start = r.at
	if end := parse(r.start); end != failed {
		if end = r.checkEnd(end); end != failed {
			return r.moveTo(end, parsed)
		}
	}
	return r.passBadRecord()
}

// nextFilling is next for a caller that keeps nothing of the buffer. It is never starved.
func (r *records) nextFilling(parse func(i int) int) (step, error) {
	for {
		if outcome := r.next(parse); outcome != starved {
			return outcome, nil
		}
		if err := r.fill(); err != nil {
			return lost, err
		}
	}
}

// check parses a record for its grammar alone.
func (r *records) check(i int) int { return r.skip(i, 0) }

// advance passes the spaces and punctuation before a record, and returns parsed if there is one.
func (r *records) advance() step {
	for {
		if r.place == atLineStart {
			if r.offset() >= r.limit {
				return finished
			}
			r.place = beforeRecord
		}
		if r.at = r.skipSpace(r.at); r.cutShort(r.at) {
			return starved
		}
		switch c := r.data[r.at]; {
		case r.at == r.size && (r.layout != inArray || r.place == beforeArray || r.place == afterArray):
			return finished
		case c == '\n':
			r.place = atLineStart
		case c == '[' && r.place == beforeArray:
			r.place = afterBracket
		case c == ',' && r.place == afterElement:
			r.place = beforeRecord
		case c == ']' && (r.place == afterElement || r.place == afterBracket):
			r.place = afterArray
		case r.place == beforeRecord || r.place == afterBracket:
			return parsed
		default:
			return r.badPunctuation()
		}
		r.at++
	}
}

func (r *records) badPunctuation() step {
	switch r.place {
	case beforeArray:
		r.unexpected(r.at, "'['")
	case afterElement:
		r.unexpected(r.at, "',' or ']'")
	default:
		r.fail(r.at, "more follows the array of records: if each array is a record, set format = 'concatenated'")
	}
	return lost
}

// checkEnd checks what follows a record, and may pass over spaces. Joining files that lack a final line
// feed puts objects side by side, so that is allowed.
func (r *records) checkEnd(end int) int {
	if r.layout == inArray {
		return end
	}
	next := r.skipSpace(end)
	switch c := r.data[next]; {
	case c == '\n', c == '{', c == '[', next == r.size, r.data[next-1] == '\r':
	case r.layout == inLines:
		return r.unexpected(next, "the end of the line")
	case next == end:
		return r.unexpected(next, "a space or a line break after the record")
	}
	if r.layout == inLines {
		return next
	}
	return end
}

// moveTo takes the record that ends at end, unless text that has not been read could extend it.
func (r *records) moveTo(end int, outcome step) step {
	if r.cutShort(end) {
		return starved
	}
	if r.at = end; r.layout == inArray {
		r.place = afterElement
	}
	return outcome
}

// passBadRecord finds the end of a record that failed to parse: by the grammar if that allows, or else
// at the end of the line.
func (r *records) passBadRecord() step {
	first := r.fault
	r.lax = true
	end := r.check(r.start)
	if r.lax = false; end != failed {
		end = r.checkEnd(end)
	}
	switch {
	case end != failed:
		r.fault = first
		return r.moveTo(end, rejected)
	case r.cutShort(r.fault.at + lookahead):
		return starved
	case r.layout != inLines:
		return lost
	}
	end = r.size
	if length := bytes.IndexAny(r.data[r.fault.at:r.size], "\r\n"); length >= 0 {
		end = r.fault.at + length
	}
	return r.moveTo(end, rejected)
}

// badRow describes the record that was just rejected.
func (r *records) badRow(path string) (format.BadRow, error) {
	line, err := r.faultLine()
	if r.layout == inLines && r.data[r.fault.at] == '\n' {
		r.fault.reason += ": if records run over several lines, set format = 'concatenated'"
	}
	text := bytes.TrimSpace(r.data[r.start:r.at])
	return format.BadRow{
		File: path, Line: line, Offset: r.offset(), Column: r.fault.key, Text: borrow(text), Reason: r.fault.reason,
	}, err
}

// failure returns the fault as an error, which leaves it to the caller to name the file.
func (r *records) failure() error {
	line, err := r.faultLine()
	if err != nil {
		return err
	}
	return fmt.Errorf("line %d: %s", line, r.fault.reason)
}

func (r *records) faultLine() (int64, error) {
	return r.buffer.Line(r.buffer.Offset() + int64(r.fault.at))
}

// detectBytes is how much of a file decides its layout, unless its first record is longer.
const detectBytes = 200 << 10

// detectLayout sets the layout to what the start of the file shows.
func (r *records) detectLayout() error {
	r.layout = inArray
	if err := r.walkHead(func() {}); err != nil {
		return err
	}
	if r.place != beforeArray && (r.place != afterArray || r.at == r.size) {
		return nil
	}
	r.layout = concatenated
	spansLines := false
	err := r.walkHead(func() { spansLines = spansLines || bytes.IndexByte(r.data[r.start:r.at], '\n') >= 0 })
	// A brace alone on its line, before an indent, was pretty-printed, even if what it opens is damaged.
	line, rest, _ := bytes.Cut(r.data[r.at:r.size], []byte("\n"))
	if pretty := string(bytes.TrimSpace(line)) == "{" && len(rest) > 0 && r.isSpace(rest[0]); !spansLines && !pretty {
		r.layout = inLines
	}
	return err
}

// walkHead calls visit after each of the first records, as long as they can be told apart.
func (r *records) walkHead(visit func()) error {
	if err := r.seek(0); err != nil {
		return err
	}
	for r.offset() < detectBytes {
		if outcome, err := r.nextFilling(r.check); outcome == finished || outcome == lost {
			return err
		}
		visit()
	}
	return nil
}

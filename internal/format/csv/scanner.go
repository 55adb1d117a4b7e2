package csv

import (
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// maxColumns bounds the fields of a record.
	maxColumns = 100_000
	// chunkBytes is how much text is searched for separators, quotes and line breaks at once.
	chunkBytes = 4 << 10
)

// flaw is what is wrong with a record, whatever the table's columns are.
type flaw uint8

const (
	flawless flaw = iota
	textAfterQuote
	unclosedQuote
	tooManyFields
)

// record is one row of text. Its field i lies strictly between the scanner's bounds first+i and first+i+1.
type record struct {
	first, fields uint32
	flaw          flaw
}

// scanner cuts text into records and fields.
type scanner struct {
	dialect
	account *memory.Account

	text    []byte
	offset  int64 // of text in the file
	records []record
	bounds  memory.Array[uint32]
	used    int // how many bounds are set

	// What a scan has been asked, and how far it has got.
	atEnd             bool
	limit, maxRecords int
	current           record
	quoted            bool
	consumed          int // the start of the current record
	resume            int // marks before this are the second halves of pairs
}

func (s *scanner) release() { s.bounds.Release(s.account) }

// next scans the buffer's next records that start before the offset end, and discards their text from it.
// It finds none only when there are no more.
func (s *scanner) next(buffer *textfile.Buffer, end int64, maxRecords int) error {
	for s.records = s.records[:0]; buffer.Offset() < end; {
		s.offset = buffer.Offset()
		s.scan(buffer.Bytes(), buffer.AtEnd(), int(min(end-s.offset, vector.BatchBytes)), maxRecords)
		if buffer.Discard(s.consumed); len(s.records) > 0 || buffer.AtEnd() {
			break
		}
		if err := buffer.Fill(); err != nil {
			return err
		}
	}
	return nil
}

// scan finds the whole records of text that start before limit. atEnd says that no more text follows.
func (s *scanner) scan(text []byte, atEnd bool, limit, maxRecords int) {
	s.text, s.atEnd, s.limit, s.maxRecords = text, atEnd, limit, maxRecords
	s.records, s.used, s.quoted = s.records[:0], 0, false
	s.reserve(1)
	s.beginRecord(0)
	var masks [chunkBytes / 64]uint64
	for base := 0; base < len(text); base += chunkBytes {
		if s.used-int(s.current.first) > maxColumns+1 {
			// The record is lost. Its last bound is kept, to tell where a quote opens a field.
			s.bounds.Items[s.current.first+1] = s.bounds.Items[s.used-1]
			s.used, s.current.flaw = int(s.current.first)+2, tooManyFields
		}
		chunk := text[base:min(base+chunkBytes, len(text))]
		s.reserve(2*len(chunk) + 2)
		if !s.scanMarks(base, kernel.MarkBytes(masks[:], chunk, [4]byte{s.separator, s.quote, '\n', '\r'})) {
			return
		}
	}
	if atEnd && s.consumed < len(text) {
		if s.quoted {
			s.current.flaw = unclosedQuote
		}
		s.endRecord(len(text), len(text))
	}
}

func (s *scanner) reserve(bounds int) {
	if s.used+bounds > len(s.bounds.Items) {
		s.bounds.Resize(s.account, s.used+bounds)
	}
}

// scanMarks visits the marked bytes of a chunk, and reports whether the scan goes on.
func (s *scanner) scanMarks(base int, masks []uint64) bool {
	text, separator, bounds, used := s.text, s.separator, s.bounds.Items, s.used
	for _, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			at := base + bits.TrailingZeros64(mask)
			if text[at] == separator && !s.quoted {
				bounds[used] = uint32(at)
				used++
				continue
			}
			if s.used = used; !s.visit(at) {
				return false
			}
			used = s.used
		}
		base += 64
	}
	s.used = used
	return true
}

// visit handles a marked byte that does not end a field, or ends a record too.
func (s *scanner) visit(at int) bool {
	switch c := s.text[at]; {
	case at < s.resume:
	case s.quoted:
		if c == s.quote && !s.escaped(at) {
			s.closeQuote(at + 1)
		}
	case c == '\r' && at+1 == len(s.text) && !s.atEnd:
		return false // a line feed may follow
	case isBreak(c):
		s.endRecord(at, at+breakLength(s.text[at:]))
		return len(s.records) < s.maxRecords && s.consumed < s.limit
	default:
		start := int(s.bounds.Items[s.used-1] + 1)
		for at > start && s.text[at-1] == ' ' {
			at--
		}
		s.quoted = at == start
	}
	return true
}

func (s *scanner) escaped(at int) bool {
	odd := false
	for ; s.escape != s.quote && s.text[at-1] == s.escape; at-- { // the opening quote stops it
		odd = !odd
	}
	return odd
}

// closeQuote looks at what comes after a quote in a quoted field.
func (s *scanner) closeQuote(after int) {
	if after < len(s.text) && s.text[after] == s.quote {
		s.resume = after + 1
		return
	}
	s.quoted = false
	for _, c := range s.text[after:] {
		if c == s.separator || isBreak(c) {
			return
		} else if c != ' ' {
			s.current.flaw = textAfterQuote
			return
		}
	}
}

func (s *scanner) beginRecord(start int) {
	s.current, s.consumed, s.resume = record{first: uint32(s.used)}, start, start
	s.bounds.Items[s.used] = uint32(start) - 1 // may wrap around, and back when the field is read
	s.used++
}

func (s *scanner) endRecord(end, next int) {
	s.bounds.Items[s.used] = uint32(end)
	first, flaw := s.current.first, s.current.flaw
	fields := uint32(s.used) - first
	if fields > maxColumns {
		flaw = tooManyFields
	}
	s.used++
	s.records = append(s.records, record{first, fields, flaw})
	s.beginRecord(next)
}

// field returns a field as it is in the text. One that the record is too short to have is empty.
func (s *scanner) field(r record, column int) []byte {
	if uint32(column) >= r.fields {
		return nil
	}
	at := int(r.first) + column
	return s.text[s.bounds.Items[at]+1 : s.bounds.Items[at+1]]
}

// start returns where in the text a record starts.
func (s *scanner) start(r record) int { return int(s.bounds.Items[r.first] + 1) }

// line returns a record's text, without its line break.
func (s *scanner) line(r record) []byte { return s.text[s.start(r):s.bounds.Items[r.first+r.fields]] }

// blank reports whether a record has only separators and spaces.
func (s *scanner) blank(r record) bool {
	for _, c := range s.line(r) {
		if c != s.separator && c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}

// width returns how many fields a record has, not counting empty ones at its end.
func (s *scanner) width(r record) int {
	n := int(r.fields)
	for n > 0 && len(s.cell(s.field(r, n-1))) == 0 {
		n--
	}
	return n
}

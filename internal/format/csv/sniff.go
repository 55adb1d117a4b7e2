package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
)

// headRecords is how many records the dialect and the start of the table are judged by.
const headRecords = 128

// separators are those that are inferred. Of two that fit equally well, the rarer in text comes first.
const separators = "\t;|,"

// sniffer judges the first records of a file.
type sniffer struct {
	*scanner
	spelling *spelling
	options  format.Options
	head     []byte
	whole    bool // head reaches the end of the file

	rows  []record // those that are not blank
	usual int      // the commonest number of fields among them
}

// character returns an option that is one byte, or else the candidates for it.
func character(options format.Options, name string, none byte, candidates []byte) ([]byte, error) {
	switch text := options.String(name, ""); {
	case !options.Has(name):
		return candidates, nil
	case text == `\t`:
		return []byte{'\t'}, nil
	case text == "" && none != 0:
		return []byte{none}, nil
	case len(text) != 1 || isBreak(text[0]) || text == " " && none != 0:
		return nil, fmt.Errorf("option %s takes one ASCII character, not %q", name, text)
	default:
		return []byte(text), nil
	}
}

// declaredSeparator returns the separator in Excel's first line, sep=; and the length of that line.
func declaredSeparator(head []byte) (separator byte, length int) {
	end := bytes.IndexAny(head, "\r\n")
	if end < 0 {
		return 0, 0
	}
	line := strings.TrimPrefix(borrow(head[:end]), `"`)
	if len(line) < 5 || !strings.EqualFold(line[:4], "sep=") || strings.Trim(line[5:], `"`+separators) != "" {
		return 0, 0
	}
	return line[4], end + breakLength(head[end:])
}

// candidates returns the dialects that the options allow and the text suggests, the likeliest first.
func (s *sniffer) candidates(declared byte) (dialects []dialect, err error) {
	possible := slices.DeleteFunc([]byte(separators), func(c byte) bool { return c != ',' && bytes.IndexByte(s.head, c) < 0 })
	if declared != 0 {
		possible = []byte{declared}
	}
	quotes, escapes := []byte{'"'}, []byte{noQuote} // no escape but the quote itself
	if bytes.IndexByte(s.head, '"') >= 0 {
		quotes = append(quotes, noQuote)
	} else if bytes.IndexByte(s.head, '\'') >= 0 {
		quotes = append(quotes, '\'')
	}
	if bytes.Contains(s.head, []byte(`\"`)) {
		escapes = append(escapes, '\\')
	}
	possible, separatorErr := character(s.options, "delim", 0, possible)
	quotes, quoteErr := character(s.options, "quote", noQuote, quotes)
	escapes, escapeErr := character(s.options, "escape", noQuote, escapes)
	if err := errors.Join(separatorErr, quoteErr, escapeErr); err != nil {
		return nil, err
	}
	for _, separator := range possible {
		for _, quote := range quotes {
			for _, escape := range escapes {
				if escape == noQuote || quote == noQuote {
					escape = quote
				}
				// Only tab-separated files are commonly written without any quoting.
				unlikely := quote == noQuote && separator != '\t' && !s.options.Has("quote")
				if separator != quote && separator != escape && !unlikely {
					dialects = append(dialects, dialect{separator, quote, escape})
				}
			}
		}
	}
	if len(dialects) == 0 {
		return nil, errors.New("option delim must differ from quote and escape")
	}
	return dialects, nil
}

// chooseDialect leaves the head scanned in the dialect that fits it best.
func (s *sniffer) chooseDialect(declared byte) error {
	dialects, err := s.candidates(declared)
	if err != nil {
		return err
	}
	// If nothing makes a table of several columns, there is one, and the separator is the usual one.
	last := dialects[len(dialects)-1].separator
	best, bestFit := dialects[slices.IndexFunc(dialects, func(d dialect) bool { return d.separator == last })], 0.0
	quotesFail := false
	for _, d := range dialects {
		if len(dialects) == 1 || d.quote == noQuote && !quotesFail {
			continue
		}
		s.try(d)
		quotesFail = slices.ContainsFunc(s.rows, func(r record) bool { return r.flaw != flawless })
		if fit := s.fit(); fit > bestFit {
			best, bestFit = d, fit
		}
	}
	s.try(best)
	return nil
}

func (s *sniffer) try(d dialect) {
	s.dialect = d
	s.scan(s.head, s.whole, len(s.head), headRecords)
	s.rows = slices.DeleteFunc(slices.Clone(s.records), s.blank)
	counts := map[uint32]int{}
	s.usual = 0
	for _, r := range s.rows {
		if counts[r.fields]++; counts[r.fields] >= counts[uint32(s.usual)] {
			s.usual = int(r.fields)
		}
	}
}

// fit rates the dialect that was tried last. What counts most is the share of rows that have the usual
// number of fields, and then the share of fields that come out as numbers, dates and the like.
func (s *sniffer) fit() float64 {
	if len(s.rows) == 0 {
		return 0
	}
	top := s.tableStart()
	if s.rows[top].fields < 2 || s.rows[top].flaw != flawless {
		return 0
	}
	var agreeing, typed, fields float64
	for _, r := range s.rows {
		if r.flaw != flawless {
			continue
		}
		if r.fields == s.rows[top].fields || int(r.fields) == s.usual && s.width(r) <= int(s.rows[top].fields) {
			agreeing++
		}
		for column := range int(r.fields) {
			if fields++; s.kindOf(r, column) > kindText {
				typed++
			}
		}
	}
	const typedWeight, titlePenalty = 0.2, 0.02
	return agreeing/float64(len(s.rows)) + typedWeight*typed/fields - titlePenalty*float64(min(top, 1))
}

func (s *sniffer) kindOf(r record, column int) kinds {
	var e evidence
	e.add(s.spelling, s.cell(s.field(r, column)), 0)
	return e.kinds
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

// tableStart returns the first of the rows that is not a title or a note. Rows are passed over only
// for the sake of a wider one below them that is plainly a header.
func (s *sniffer) tableStart() int {
	if s.options.Has("skip") || !s.options.Bool("header", true) {
		return 0
	}
	widest := 0
	for i, r := range s.rows {
		filled := s.filled(r)
		if i > 0 && filled > widest && s.isHeaderBelow(i, filled, widest) {
			return i
		}
		if widest = max(widest, filled); widest >= s.usual {
			break
		}
	}
	return 0
}

// isHeaderBelow reports whether row i is a header, below rows that fill at most so many fields.
func (s *sniffer) isHeaderBelow(i, filled, above int) bool {
	r, before := s.rows[i], s.rows[i-1]
	if r.flaw != flawless || int(r.fields) != s.usual && int(r.fields)+1 != s.usual {
		return false
	}
	overValues := false // it has a name above a column of numbers or dates
	for column := range int(r.fields) {
		var below evidence
		for _, row := range s.rows[i+1:] {
			below.add(s.spelling, s.cell(s.field(row, column)), 0)
		}
		switch cell := s.cell(s.field(r, column)); {
		case s.kindOf(r, column) > kindText && !isYear(cell):
			return false
		case below.family() != 0 && s.kindOf(r, column) == kindText && !meansMissing(cell):
			overValues = true
		}
	}
	apart := r.first > before.first+before.fields+1 // a blank row comes between
	ragged := !slices.ContainsFunc(s.rows[:i], func(above record) bool { return above.fields >= r.fields })
	switch {
	case overValues:
		return apart || ragged || 2*above <= filled+1
	case apart:
		return ragged || above == 1
	}
	return above == 1 && filled > 2 && len(s.cell(s.field(before, 0))) > 0
}

// padded reports whether a space follows every separator of the rows, the first of which is the table's.
func (s *sniffer) padded(rows []record) bool {
	found := false
	for _, r := range rows {
		for column := 1; column < int(r.fields); column++ {
			if field := s.field(r, column); len(field) > 0 {
				if found = field[0] == ' '; !found {
					return false
				}
			}
		}
	}
	return found
}

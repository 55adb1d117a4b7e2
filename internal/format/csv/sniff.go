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
	if below := s.rows[top+1:]; len(below) > 0 && !slices.ContainsFunc(below, func(r record) bool { return r.fields > 1 }) {
		return 0 // the separator is only in the name of the one column
	}
	agreeing, typed, fields := float64(top)/2, 0.0, 0.0 // a title is neither for nor against
	for _, r := range s.rows[top:] {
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
	return agreeing/float64(len(s.rows)) + typedWeight*typed/fields - float64(titlePenalty*float64(min(top, 1)))
}

func (s *sniffer) kindOf(r record, column int) kinds {
	var e evidence
	e.add(s.spelling, s.cell(s.field(r, column)), 0)
	return e.kinds
}

// padding is where spaces around unquoted text are not part of it.
type padding struct{ before, after bool }

// paddingOf infers padding for a table's rows if a space follows every separator, the header's too.
func (s *sniffer) paddingOf(rows []record) (p padding) {
	if s.options.Has("trim") {
		return padding{s.options.Bool("trim", false), s.options.Bool("trim", false)}
	}
	for _, r := range rows {
		for column := 1; column < int(r.fields); column++ {
			if field := s.field(r, column); len(field) > 0 && field[0] != s.quote {
				if p.before = field[0] == ' '; !p.before {
					return p
				}
			}
		}
		if !p.before {
			return p
		}
	}
	p.after = bytes.Contains(s.line(rows[0]), []byte{' ', s.separator})
	return p
}

func (p padding) trim(text []byte) []byte {
	if p.before {
		text = text[len(text)-len(bytes.TrimLeft(text, " ")):] // never nil, so still a place in the buffer
	}
	if p.after {
		text = bytes.TrimRight(text, " ")
	}
	return text
}

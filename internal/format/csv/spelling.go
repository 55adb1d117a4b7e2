package csv

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/format"
)

// The two ways to punctuate a number.
const (
	decimalPoint = iota
	decimalComma
)

// spelling is what the options say of how a file's values are written.
type spelling struct {
	nulls      []string
	styles     [2]numberStyle
	givenStyle int // -1 if the options leave it open
	givenGroup bool
	formats    []momentFormat
	order      dayOrder
}

func spellingOf(options format.Options) (*spelling, error) {
	s := &spelling{
		nulls: options.Strings("nullstr"), styles: [2]numberStyle{{'.', ","}, {',', "."}},
		givenStyle: -1, givenGroup: options.Has("thousands"), order: unknownOrder,
	}
	point, group := options.String("decimal_separator", ""), options.String("thousands", "")
	switch {
	case point != "" && point == group:
		return nil, errors.New("options decimal_separator and thousands must differ")
	case point == "." || group == ",":
		s.givenStyle = decimalPoint
	case point == "," || group == ".":
		s.givenStyle = decimalComma
	}
	if s.givenGroup {
		s.styles[decimalPoint].group, s.styles[decimalComma].group = group, group
	}
	for _, option := range []string{"timestampformat", "dateformat"} {
		if !options.Has(option) {
			continue
		}
		f, err := parseMomentFormat(option, options.String(option, ""))
		if err != nil {
			return nil, err
		}
		if s.formats = append(s.formats, f); f.order != unknownOrder {
			s.order = f.order
		}
	}
	return s, nil
}

func (s *spelling) isNull(text []byte) bool { return slices.Contains(s.nulls, borrow(text)) }

// formatted reads a moment in one of the formats that were given.
func (s *spelling) formatted(text []byte) (moment, bool) {
	for _, f := range s.formats {
		if m, ok := f.read(borrow(text)); ok {
			return m, true
		}
	}
	return moment{}, false
}

// readBothWays reads a moment with its day first and with its month first.
func readBothWays(text []byte) (m [2]moment, ok [2]bool) {
	m[dayFirst], ok[dayFirst] = readMoment(borrow(text), dayFirst)
	if m[monthFirst], ok[monthFirst] = m[dayFirst], ok[dayFirst]; m[dayFirst].ordered {
		m[monthFirst], ok[monthFirst] = readMoment(borrow(text), monthFirst)
	}
	return m, ok
}

func readBool(text []byte) (value, ok bool) {
	value = bytes.EqualFold(text, []byte("true"))
	return value, value || bytes.EqualFold(text, []byte("false"))
}

// brief quotes text for a message, cut short if it is long.
func brief(text []byte) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(string(bytes.ToValidUTF8(text[:most], nil))) + "..."
	}
	return strconv.Quote(string(text))
}

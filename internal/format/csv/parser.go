package csv

import (
	"encoding/binary"
	"math"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// parser turns one column of a scanner's records into a vector. Each common type has a loop for its usual
// spelling, which leaves any other field to [parser.convert].
type parser struct {
	*column
	*scanner
	spelling *spelling
	padding  padding
	clock    types.Clock

	values  *vector.Vector
	misfits []misfit
	scratch []byte
}

// misfit is a value that its column cannot hold.
type misfit struct {
	row int
	err error
}

func newParser(t *table, place int, s *scanner) *parser {
	c := &t.columns[place]
	clock, _ := c.typ.Clock() // a type's zone was checked when the type was made
	return &parser{column: c, scanner: s, spelling: t.spelling, padding: t.padding, clock: clock, values: vector.New(c.typ)}
}

func (c *column) holdsAnything() bool { return c.typ.Kind == types.KindString }

// parse sets the values and misfits.
func (p *parser) parse(rows []record) {
	p.values.Reset(len(rows))
	p.misfits = p.misfits[:0]
	switch t := p.typ; {
	case t.Kind == types.KindString:
		p.parseText(rows)
	case t.Kind == types.KindFloat64:
		p.parseFloats(rows)
	case t.Kind == types.KindDate && len(p.spelling.formats) == 0:
		p.parseDates(rows)
	case t.IsNumeric() && t.Layout() == types.LayoutInt64:
		parseExact[int64](p, rows)
	case t.Kind == types.KindInt32:
		parseExact[int32](p, rows)
	default:
		for i, row := range rows {
			p.convert(i, row)
		}
	}
}

// usual returns a field without any quotes, or nothing if it may stand for NULL.
func (p *parser) usual(row record) []byte {
	field := p.field(row, p.place)
	if len(field) > 2 && field[0] == p.quote {
		field = field[1 : len(field)-1]
	}
	if p.spelling.nulls != nil && p.spelling.isNull(field) {
		return nil
	}
	return field
}

func parseExact[T int32 | int64](p *parser, rows []record) {
	values, point, scale := vector.Values[T](p.values), p.style.point, int(p.typ.Scale)
	_, greatest := p.typ.Range()
	// Digits with so many after the point are multiplied by their factor, and must be within their limit.
	var factors, limits [types.MaxInt64Precision + 1]int64
	for given := range scale + 1 {
		factors[given] = int64(types.Pow10(scale - given).Lo)
		limits[given] = int64(greatest.Lo) / factors[given]
	}
	for i, row := range rows {
		if digits, given, ok := readShort(p.usual(row), point); ok && max(digits, -digits) <= limits[given] {
			values[i] = T(digits * factors[given])
		} else {
			p.convert(i, row)
		}
	}
}

func (p *parser) parseFloats(rows []record) {
	values, point := vector.Values[float64](p.values), p.style.point
	for i, row := range rows {
		if digits, scale, ok := readShort(p.usual(row), point); ok && max(digits, -digits) <= types.MaxExactFloat {
			values[i] = float64(digits) / math.Pow10(scale) // both are exact, so the quotient is rounded rightly
		} else {
			p.convert(i, row)
		}
	}
}

func (p *parser) parseDates(rows []record) {
	values := vector.Values[int32](p.values)
	for i, row := range rows {
		var ok bool
		if values[i], ok = readISODate(p.usual(row)); !ok {
			p.convert(i, row)
		}
	}
}

func (p *parser) parseText(rows []record) {
	views, buffer := vector.Values[vector.View](p.values), uint32(p.values.AddBuffer(p.text))
	for i, row := range rows {
		text := p.field(row, p.place)
		if len(text) == 0 || text[0] == p.quote || text[0] == ' ' || p.padding.before || p.spelling.nulls != nil {
			if text = p.unusualText(i, text); text == nil {
				continue
			}
		}
		// The buffer's padding lets a short value be loaded as whole words.
		words, length := text[:vector.MaxInline], uint(len(text))
		view := vector.View{Len: uint32(length), Prefix: binary.LittleEndian.Uint32(words)}
		if length > vector.MaxInline {
			view.Buffer, view.Offset = buffer, uint32(cap(p.text)-cap(text))
		} else {
			rest := binary.LittleEndian.Uint64(words[4:]) & (1<<(8*(max(length, 4)-4)) - 1)
			view.Prefix &= 1<<(8*length) - 1
			view.Buffer, view.Offset = uint32(rest), uint32(rest>>32)
		}
		views[i] = view
	}
}

// unusualText returns the part of a field that is its value, or else sets the row and returns nil.
func (p *parser) unusualText(i int, field []byte) []byte {
	text, quoted := p.inQuotes(field)
	if quoted && p.hasEscapes(text) {
		p.scratch = p.appendUnescaped(p.scratch[:0], text)
		p.values.SetBytes(i, p.scratch)
		return nil
	}
	if quoted {
		return text
	}
	if text = p.padding.trim(text); field == nil || len(text) == 0 && p.spelling.nulls == nil || p.spelling.isNull(text) {
		p.values.SetNull(i)
		return nil
	}
	return text
}

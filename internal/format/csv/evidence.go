package csv

import (
	"bytes"
	"math"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// kinds is a set of the things that a value can look like.
type kinds uint16

const (
	kindText kinds = 1 << iota
	kindCode       // digits with a leading zero or plus
	kindBool
	kindNumber
	kindNonFinite
	kindTime
	kindDate
	kindTimestamp
	kindZoned

	numericKinds  = kindNumber | kindNonFinite
	calendarKinds = kindDate | kindTimestamp | kindZoned
)

// evidence is what a sample shows of one column.
type evidence struct {
	kinds kinds
	bytes int64
	daft  types.Type // all that is gathered under [format.AsDaft]

	// Each of the two styles of number and orders of date is ruled out by a value that only the other reads.
	styles       [2]numberEvidence
	notStyle     [2]bool
	notOrder     [2]bool
	eitherNumber witness // the first value that is a different number in each style
	eitherDate   witness // the first that is a different day in each order
	nanos        bool    // a time is finer than a microsecond
	distant      bool    // a day is beyond the reach of nanoseconds
}

// witness is a value, and the offset of its record.
type witness struct {
	text   []byte
	offset int64
}

func (w *witness) note(text []byte, offset int64) {
	if w.text == nil {
		*w = witness{bytes.Clone(text), offset}
	}
}

// numberEvidence is what a column's numbers are like, when read in one style.
type numberEvidence struct {
	whole, scale                           int
	point, exponent, grouped               bool
	beyondInt64, longInteger, longFraction bool
}

func (e *numberEvidence) add(n *number) {
	e.whole, e.scale = max(e.whole, n.whole), max(e.scale, n.scale)
	e.point, e.exponent, e.grouped = e.point || n.point, e.exponent || n.exponent, e.grouped || n.grouped
	e.beyondInt64 = e.beyondInt64 || !n.fitsInt64()
	e.longInteger, e.longFraction = e.longInteger || n.longInteger(), e.longFraction || n.longFraction()
}

// add takes in a value without quotes or padding, from the record at offset.
func (e *evidence) add(s *spelling, text []byte, offset int64) {
	if len(text) == 0 || s.isNull(text) {
		return
	}
	if m, ok := s.formatted(text); ok {
		e.addMoment(m)
	} else if !e.tryUsual(s, text) && !e.tryBool(text) && !e.tryNumber(s, text, offset) && !e.tryMoment(s, text, offset) {
		e.kinds |= kindText
	}
}

func (e *evidence) tryBool(text []byte) bool {
	_, ok := readBool(text)
	if ok {
		e.kinds |= kindBool
	}
	return ok
}

// tryUsual is the quick way for the commonest values: ISO dates, and short numbers that have one meaning.
func (e *evidence) tryUsual(s *spelling, text []byte) bool {
	const exactDigits = 15
	if days, ok := readISODate(text); ok {
		e.addMoment(moment{Wall: types.Wall{Days: int64(days)}, hasDate: true})
		return true
	}
	_, scale, ok := readShort(text, '.')
	if !ok || len(text) > exactDigits || scale == 3 || scale > 0 && s.givenStyle == decimalComma {
		return false
	}
	e.kinds |= kindNumber
	n := number{whole: countDigits(bytes.TrimPrefix(text, []byte("-"))), scale: scale, point: scale > 0}
	if e.styles[decimalPoint].add(&n); n.point {
		e.notStyle[decimalComma] = true
	} else {
		e.styles[decimalComma].add(&n)
	}
	return true
}

func (e *evidence) tryNumber(s *spelling, text []byte, offset int64) bool {
	const longest = 400 // beyond any DOUBLE that is written out in full
	if isNonFinite(text) {
		e.kinds |= kindNonFinite
		return true
	} else if len(text) > longest {
		return false
	}
	var scratch [2][48]byte
	var n [2]number
	var ok [2]bool
	for style := range n {
		if s.givenStyle < 0 || s.givenStyle == style {
			n[style], ok[style] = s.styles[style].read(text, scratch[style][:])
		}
	}
	if !ok[0] && !ok[1] {
		return false
	}
	for style := range n {
		switch {
		case !ok[style]:
			e.notStyle[style] = true
		case n[style].code:
			e.kinds |= kindCode
		default:
			e.kinds |= kindNumber
			e.styles[style].add(&n[style])
		}
	}
	if ok[0] && ok[1] && n[0].point != n[1].point {
		e.eitherNumber.note(text, offset)
	}
	return true
}

func (e *evidence) tryMoment(s *spelling, text []byte, offset int64) bool {
	m, ok := readBothWays(text)
	if s.order != unknownOrder {
		ok[1-s.order] = false
	}
	if !ok[0] && !ok[1] {
		return false
	}
	for order := range m {
		if ok[order] {
			e.addMoment(m[order])
		} else {
			e.notOrder[order] = true
		}
	}
	if ok[0] && ok[1] && m[0].Days != m[1].Days {
		e.eitherDate.note(text, offset)
	}
	return true
}

func (e *evidence) addMoment(m moment) {
	switch {
	case m.zoned:
		e.kinds |= kindZoned
	case m.hasDate && m.hasTime:
		e.kinds |= kindTimestamp
	case m.hasDate:
		e.kinds |= kindDate
	default:
		e.kinds |= kindTime
	}
	e.nanos = e.nanos || m.Nanos%types.Micro.Nanos() != 0
	e.distant = e.distant || max(m.Days, -m.Days) >= math.MaxInt64/types.NanosPerDay-1
}

// only reports whether the column has values, and all are of the given kinds.
func (e *evidence) only(k kinds) bool { return e.kinds != 0 && e.kinds&^k == 0 }

// family returns the kinds that could share a type with all of the column's values, or none if it is text.
func (e *evidence) family() kinds {
	for _, family := range []kinds{kindBool, numericKinds, kindTime, calendarKinds} {
		if e.only(family) {
			return family
		}
	}
	return 0
}

// typeIn returns the type that holds every value seen without loss, given the style of its numbers.
func (e *evidence) typeIn(style int) types.Type {
	var t types.Type
	switch {
	case e.kinds == 0:
		return types.Null
	case e.only(kindBool):
		return types.Bool
	case e.only(numericKinds) && e.kinds&kindNumber != 0 && !e.notStyle[style]:
		return e.styles[style].numberType(e.kinds&kindNonFinite != 0)
	case e.notOrder[dayFirst] && e.notOrder[monthFirst], e.nanos && e.distant:
		return types.String
	case e.only(kindDate):
		return types.Date
	case e.only(kindTime):
		t = types.Time
	case e.only(kindDate | kindTimestamp):
		t = types.Timestamp
	case e.only(kindZoned):
		t = types.TimestampTZ
	default:
		return types.String
	}
	if e.nanos {
		t.Unit = types.Nano
	}
	return t
}

func (e *numberEvidence) numberType(nonFinite bool) types.Type {
	fixed := !e.exponent && !nonFinite
	switch {
	case fixed && !e.point && !e.beyondInt64:
		return types.Int64
	case fixed && (e.longInteger || e.longFraction) && e.whole+e.scale <= types.MaxPrecision:
		return types.Decimal(types.MaxPrecision, e.scale)
	case e.longInteger:
		return types.String
	}
	return types.Float64
}

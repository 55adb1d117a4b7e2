package json

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Lengths of the ISO 8601 forms that are inferred.
const (
	dateLen      = len("2025-10-26")
	timestampLen = len("2025-10-26T01:45:00")
	offsetLen    = len("+02:00")
)

// twoDigits returns the number that starts text, or one above any limit if that is not two digits.
func twoDigits(text []byte) int64 {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return math.MaxInt16
	}
	return int64(text[0]-'0')*10 + int64(text[1]-'0')
}

// usualMonthLengths spares most dates a look at the calendar.
var usualMonthLengths = [256]uint8{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func parseDate(text *[dateLen]byte) (types.Civil, bool) {
	const dashes = 0xff<<32 | 0xff<<56
	head := wordAt(text[:], 0)
	digits := head&0xffffffff | head>>8&(0xffff<<32) | wordAt(text[:], 2)&(0xffff<<48)
	if head&dashes != '-'*eachByte&dashes || countDigits(digits) < 8 {
		return types.Civil{}, false
	}
	pairs := digits & (0x0f * eachByte) * (10<<8 + 1) >> 8 // the century, year, month and day, in even bytes
	month, day := uint8(pairs>>32), uint8(pairs>>48)
	date := types.Civil{Year: int64(pairs&0xff*100 + pairs>>16&0xff), Month: int64(month), Day: int64(day)}
	return date, day-1 < usualMonthLengths[month] || date.Valid()
}

// moment is a date, or a timestamp with or without an offset.
type moment struct {
	seconds int64 // since 1970, in UTC if there is an offset
	nanos   int64
	form    forms // formDate, formTimestamp or formInstant; formText if the text is none of them
}

// parseMoment reads the forms of RFC 3339, in which the offset may also be left out, or its colon or minutes.
func parseMoment(text []byte) moment {
	other := moment{form: formText}
	if len(text) != dateLen && len(text) < timestampLen {
		return other
	}
	date, ok := parseDate((*[dateLen]byte)(text))
	if !ok {
		return other
	}
	if len(text) == dateLen {
		return moment{seconds: date.Days() * types.SecondsPerDay, form: formDate}
	}
	hours, minutes, seconds := twoDigits(text[11:]), twoDigits(text[14:]), twoDigits(text[17:])
	if text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' || hours > 23 || minutes > 59 || seconds > 59 {
		return other
	}
	m := moment{seconds: date.Days()*types.SecondsPerDay + 3600*hours + 60*minutes + seconds, form: formTimestamp}
	if m.nanos, text = cutFraction(text[timestampLen:]); len(text) == 0 {
		return m
	}
	offset, ok := parseOffset(text)
	if !ok {
		return other
	}
	return moment{m.seconds - offset, m.nanos, formInstant}
}

// cutFraction takes a point and up to nine digits from the front of text, as nanoseconds.
func cutFraction(text []byte) (nanos int64, rest []byte) {
	if len(text) < 2 || text[0] != '.' || !isDigit(text[1]) {
		return 0, text
	}
	text = text[1:]
	for place := int64(types.NanosPerSecond / 10); place > 0 && len(text) > 0 && isDigit(text[0]); place /= 10 {
		nanos, text = nanos+place*int64(text[0]-'0'), text[1:]
	}
	return nanos, text
}

// parseOffset reads Z, +02, +0200 or +02:00 as seconds.
func parseOffset(text []byte) (seconds int64, ok bool) {
	var minutes int64
	switch n := len(text); {
	case n == offsetLen && text[3] == ':', n == offsetLen-1:
		minutes = twoDigits(text[n-2:])
	case n != len("+02"):
		return 0, string(text) == "Z"
	}
	hours := twoDigits(text[1:])
	if seconds = 3600*hours + 60*minutes; text[0] == '-' {
		seconds = -seconds
	}
	return seconds, (text[0] == '+' || text[0] == '-') && hours <= 23 && minutes <= 59
}

// in returns the moment as a count of a unit, and whether that is exact and in range.
func (m moment) in(unit types.Unit) (int64, bool) {
	count := types.Mul64(m.seconds, unit.PerSecond()).Add(types.Int128From(m.nanos / unit.Nanos()))
	return int64(count.Lo), count.IsInt64() && m.nanos%unit.Nanos() == 0
}

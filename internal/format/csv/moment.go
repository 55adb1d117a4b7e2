package csv

import (
	"fmt"
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// dayOrder says which of day and month comes first in a date such as 01/02/2024.
type dayOrder uint8

const (
	dayFirst dayOrder = iota
	monthFirst
	unknownOrder
)

// moment is what the text of a date, time or timestamp says.
type moment struct {
	types.Wall
	offset                  int64 // seconds ahead of UTC
	hasDate, hasTime, zoned bool
	ordered                 bool // reading it took a dayOrder
}

// momentText is the part of a moment's text that is still to be read.
type momentText string

// readMoment reads the spellings that need no format: a date in digits or with the name of its month, a
// time on the clock of 24 or 12 hours, or both with perhaps an offset. The order must be known.
func readMoment(text string, order dayOrder) (m moment, ok bool) {
	t := momentText(text)
	if len(text) < 3 || text[1] != ':' && text[2] != ':' {
		if m.hasDate = t.date(&m, order); !m.hasDate || t == "" {
			return m, m.hasDate
		}
		if !t.accept("T") && !t.accept(", ") && !t.accept(" ") {
			return m, false
		}
		t.accept(" ")
	}
	m.Nanos, m.hasTime = t.clock(m.hasDate)
	if m.hasTime && m.hasDate && t != "" {
		if m.offset, m.zoned = t.offset(); !m.zoned {
			return m, false
		}
	}
	return m, m.hasTime && t == ""
}

func (t *momentText) accept(token string) bool {
	if len(*t) < len(token) || string((*t)[:len(token)]) != token {
		return false
	}
	*t = (*t)[len(token):]
	return true
}

// number takes up to nine digits, and returns their value and count.
func (t *momentText) number() (n int64, digits int) {
	for ; digits < min(len(*t), 9) && isDigit((*t)[digits]); digits++ {
		n = 10*n + int64((*t)[digits]-'0')
	}
	*t = (*t)[digits:]
	return n, digits
}

func (t *momentText) word() string {
	n := 0
	for n < len(*t) && (*t)[n]|0x20-'a' < 26 {
		n++
	}
	word := string((*t)[:n])
	*t = (*t)[n:]
	return word
}

// datePart is a number of so many digits, or the name of a month, which has none.
type datePart struct {
	value  int64
	digits int
}

// part takes a part of a date. Its value is 0 if there is none.
func (t *momentText) part() (p datePart) {
	if p.value, p.digits = t.number(); p.digits > 0 {
		_ = p.digits <= 2 && (t.accept("st") || t.accept("nd") || t.accept("rd") || t.accept("th"))
		return p
	}
	word := t.word()
	for month := time.January; month <= time.December && len(word) >= 3; month++ {
		if name := month.String(); len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return datePart{value: int64(month)}
		}
	}
	return p
}

// gap takes what comes between two parts of a date, and returns its first byte, or 0 if there is nothing.
func (t *momentText) gap() byte {
	if *t == "" || strings.IndexByte("-/., ", (*t)[0]) < 0 {
		return 0
	}
	first := (*t)[0]
	if *t = (*t)[1:]; first == ',' || first == '.' {
		t.accept(" ")
	}
	return first
}

func (t *momentText) date(m *moment, order dayOrder) bool {
	a, gap, b, secondGap, c := t.part(), t.gap(), t.part(), t.gap(), t.part()
	named := a.digits == 0 || b.digits == 0
	year, month, day := c, b, a
	switch {
	case gap == 0 || secondGap == 0 || !named && (gap != secondGap || gap == ' ' || gap == ','):
		return false
	case a.digits == 4:
		year, day = a, c
	case a.digits == 0:
		month, day = a, b
	case named:
	case year.digits == 2 && gap != '/' && (a.digits != 2 || b.digits != 2):
		return false // more likely a version
	default:
		if m.ordered = true; order == monthFirst {
			month, day = a, b
		}
	}
	if year.digits == 2 {
		year = datePart{1969 + (year.value+31)%100, 4} // as POSIX has it
	}
	date := types.Civil{Year: year.value, Month: month.value, Day: day.value}
	if year.digits != 4 || month.digits > 2 || day.digits < 1 || day.digits > 2 || !date.Valid() {
		return false
	}
	m.Days = date.Days()
	return true
}

// clock takes a time of day. On its own, one as short as 3:10 is more likely a score or a verse.
func (t *momentText) clock(afterDate bool) (nanos int64, ok bool) {
	hours, hourDigits := t.number()
	if hourDigits < 1 || hourDigits > 2 || !t.accept(":") {
		return 0, false
	}
	minutes, minuteDigits := t.number()
	seconds, secondDigits, sure := int64(0), 2, afterDate || hourDigits == 2
	if t.accept(":") {
		if seconds, secondDigits = t.number(); t.accept(".") || t.accept(",") {
			fraction, digits := t.number()
			nanos = fraction * int64(types.Pow10(9-digits).Lo)
		}
		sure = true
	}
	rest := *t
	_ = rest.accept(" ") || rest.accept("\u202f")
	if half := rest.word(); len(half) == 2 && (strings.EqualFold(half, "am") || strings.EqualFold(half, "pm")) {
		*t, sure, hours = rest, 1 <= hours && hours <= 12, hours%12
		if half[0]|0x20 == 'p' {
			hours += 12
		}
	}
	ok = sure && minuteDigits == 2 && secondDigits == 2 && hours < 24 && minutes < 60 && seconds < 60
	return nanos + (3600*hours+60*minutes+seconds)*types.NanosPerSecond, ok
}

// offset takes Z, UTC, +05, +0530 or +05:30, and returns it in seconds.
func (t *momentText) offset() (seconds int64, ok bool) {
	t.accept(" ")
	if t.accept("Z") || t.accept("UTC") || t.accept("GMT") {
		return 0, true
	}
	sign := int64(1)
	if t.accept("-") {
		sign = -1
	} else if !t.accept("+") {
		return 0, false
	}
	hours, digits := t.number()
	minutes := int64(0)
	if digits == 4 {
		hours, minutes, digits = hours/100, hours%100, 2
	} else if digits == 2 && t.accept(":") {
		minutes, digits = t.number()
	}
	return sign * (3600*hours + 60*minutes), digits == 2 && hours < 24 && minutes < 60
}

// readISODate reads the usual kind of date, 2024-01-31.
func readISODate(text []byte) (days int32, ok bool) {
	if len(text) != 10 || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	digit := func(i int) int64 { return int64(text[i] - '0') }
	date := types.Civil{
		Year:  1000*digit(0) + 100*digit(1) + 10*digit(2) + digit(3),
		Month: 10*digit(5) + digit(6), Day: 10*digit(8) + digit(9),
	}
	if max(digit(0), digit(1), digit(2), digit(3), digit(6), digit(9)) > 9 || !date.Valid() {
		return 0, false
	}
	return int32(date.Days()), true
}

// momentFormat is a format that was given, as a layout of package time.
type momentFormat struct {
	layout         string
	order          dayOrder
	hasTime, zoned bool
}

// layoutOf has the layout for each directive of strptime. A fraction after the seconds needs none.
var layoutOf = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "1", 'b': "Jan", 'B': "January", 'd': "2", 'e': "2", 'j': "002", 'a': "Mon", 'A': "Monday",
	'H': "15", 'I': "3", 'M': "4", 'S': "5", 'p': "PM", 'z': "Z07:00", 'f': "", 'g': "", 'n': "", '%': "%",
}

func parseMomentFormat(option, spec string) (momentFormat, error) {
	f := momentFormat{order: unknownOrder}
	for rest := strings.NewReplacer("%-", "%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S").Replace(spec); rest != ""; {
		literal, after, found := strings.Cut(rest, "%")
		if f.layout += literal; !found {
			break
		}
		directive := (after + " ")[0]
		layout, ok := layoutOf[directive]
		if !ok {
			return f, fmt.Errorf("option %s has the unknown directive %%%c: use %%Y %%y %%m %%b %%B %%d %%j %%a %%A %%H %%I %%M %%S %%f %%p or %%z",
				option, directive)
		}
		switch {
		case layout == "":
			f.layout = strings.TrimRight(f.layout, ".,")
		case directive == 'd' && f.layout == "":
			f.order = dayFirst
		case directive == 'm' && f.layout == "":
			f.order = monthFirst
		}
		f.hasTime, f.zoned = f.hasTime || directive == 'H' || directive == 'I', f.zoned || directive == 'z'
		f.layout, rest = f.layout+layout, after[1:]
	}
	return f, nil
}

func (f momentFormat) read(text string) (moment, bool) {
	t, err := time.Parse(f.layout, text)
	for _, zone := range []string{"Z0700", "Z07"} {
		if err != nil && f.zoned {
			t, err = time.Parse(strings.Replace(f.layout, layoutOf['z'], zone, 1), text)
		}
	}
	_, offset := t.Zone()
	days, seconds := types.FloorDivMod(t.Unix()+int64(offset), types.SecondsPerDay)
	wall := types.Wall{Days: days, Nanos: seconds*types.NanosPerSecond + int64(t.Nanosecond())}
	return moment{Wall: wall, offset: int64(offset), hasDate: true, hasTime: f.hasTime, zoned: f.zoned}, err == nil
}

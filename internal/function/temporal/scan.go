package temporal

import (
	"fmt"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// scanner binds strptime, or with try its twin that gives NULL for text that does not fit.
func scanner(try bool) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		result := types.Timestamp
		compiler := function.Compiler{Settings: []int{1}, CanFail: !try, Compile: func(settings []string) (function.RowFunc, error) {
			pieces, err := parseFormat(settings[0], readable)
			return func(r *function.Row) error {
				timestamp, ok := scan(r.Text(0), pieces, result.Unit)
				switch {
				case ok:
					return function.Set(r, timestamp)
				case try:
					return r.SetNull()
				}
				return fmt.Errorf("%s is not a time in the format %s; try_strptime gives NULL instead", function.Brief(r.Text(0)), function.Brief(settings[0]))
			}, err
		}}
		if settings, known := compiler.Literals(args); known {
			pieces, _ := parseFormat(settings[0], readable) // Compile reports a mistake
			for _, p := range pieces {
				switch p.letter {
				case 'z':
					result.Zone = types.TimestampTZ.Zone
				case 'n':
					result.Unit = types.Nano
				}
			}
		}
		return compiler.Forms(result, 2, types.String, types.String)(args)
	}
}

// reading is the text that is left to read, and the fields that have been found.
type reading struct {
	rest                                 string
	date                                 types.Civil
	hour, minute, second, nanos, offset  int64
	dayOfYear                            int64
	hasDayOfYear, twelveHours, afternoon bool
}

const spaces = " \t\r\n"

func scan(text string, pieces []piece, unit types.Unit) (int64, bool) {
	r := reading{rest: strings.TrimLeft(text, spaces), date: types.Civil{Year: 1900, Month: 1, Day: 1}}
	for _, p := range pieces {
		if !r.read(p) {
			return 0, false
		}
	}
	ok := strings.TrimLeft(r.rest, spaces) == "" && r.date.Valid() && r.hour < 24 && r.minute < 60 && r.second < 60
	if r.twelveHours {
		ok, r.hour = ok && 1 <= r.hour && r.hour <= 12, r.hour%12
	}
	if r.afternoon && r.hour < 12 {
		r.hour += 12
	}
	wall := types.Wall{Days: r.date.Days(), Nanos: ((r.hour*60+r.minute-r.offset)*60+r.second)*types.NanosPerSecond + r.nanos}
	if r.hasDayOfYear {
		wall.Days = types.Civil{Year: r.date.Year, Month: 1, Day: 1}.Days() + r.dayOfYear - 1
		ok = ok && types.YearOf(wall.Days) == r.date.Year
	}
	timestamp, inRange := types.Clock{Unit: unit}.Timestamp(wall)
	return timestamp, ok && inRange
}

func (r *reading) read(p piece) bool {
	switch p.letter {
	case 0:
		return r.text(p.text)
	case 'a', 'A':
		return r.word(p, 7) >= 0
	case 'b', 'B':
		r.date.Month = r.word(p, 12) + 1
		return r.date.Month > 0
	case 'p', 'P':
		half := r.word(p, 2)
		r.afternoon = half == 1
		return half >= 0
	case 'z':
		return r.zone()
	}
	most := p.digits()
	switch p.modifier {
	case '_':
		r.rest = strings.TrimLeft(r.rest, spaces)
	case '.':
		if most = 9; !r.text(".") {
			return true
		}
	}
	n, digits := r.number(most)
	r.set(p.letter, n, digits)
	return digits > 0
}

func (r *reading) set(letter byte, n int64, digits int) {
	switch letter {
	case 'Y':
		r.date.Year = n
	case 'y': // POSIX's century: 1969 to 2068
		r.date.Year = 1969 + (n+31)%100
	case 'm':
		r.date.Month = n
	case 'd':
		r.date.Day = n
	case 'j':
		r.dayOfYear, r.hasDayOfYear = n, true
	case 'H', 'I':
		r.hour, r.twelveHours = n, letter == 'I'
	case 'M':
		r.minute = n
	case 'S':
		r.second = n
	default:
		r.nanos = n * int64(types.Pow10(9-digits).Lo)
	}
}

// text takes the given text, in which a run of spaces stands for any other.
func (r *reading) text(want string) bool {
	for want != "" {
		switch shorter, rest := strings.TrimLeft(want, spaces), strings.TrimLeft(r.rest, spaces); {
		case shorter != want && rest != r.rest:
			want, r.rest = shorter, rest
		case r.rest != "" && r.rest[0] == want[0]:
			want, r.rest = want[1:], r.rest[1:]
		default:
			return false
		}
	}
	return true
}

// word takes one of a specifier's count names, in any case, and returns its number, or -1.
func (r *reading) word(p piece, count int) int64 {
	for i := range count {
		if name := p.name(i); len(r.rest) >= len(name) && strings.EqualFold(r.rest[:len(name)], name) {
			r.rest = r.rest[len(name):]
			return int64(i)
		}
	}
	return -1
}

func (r *reading) number(maxDigits int) (n int64, digits int) {
	for ; digits < min(maxDigits, len(r.rest)) && r.rest[digits]-'0' <= 9; digits++ {
		n = 10*n + int64(r.rest[digits]-'0')
	}
	r.rest = r.rest[digits:]
	return n, digits
}

// zone takes Z, or an offset such as +05, +0530 or +05:30.
func (r *reading) zone() bool {
	sign := int64(1)
	switch {
	case r.text("Z"):
		return true
	case r.text("-"):
		sign = -1
	case !r.text("+"):
		return false
	}
	hours, hourDigits := r.number(2)
	colon := r.text(":")
	minutes, minuteDigits := r.number(2)
	r.offset = sign * (60*hours + minutes)
	return hourDigits == 2 && hours < 24 && minutes < 60 && (minuteDigits == 2 || minuteDigits == 0 && !colon)
}

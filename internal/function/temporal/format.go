package temporal

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// piece is a part of a format: a specifier's letter, or else text that stands for itself.
type piece struct {
	letter   byte
	modifier byte // one of the modifiers, or 0
	text     string
}

// The letters of the specifiers that can be read, and written.
const (
	readable = "aAbBdfgHIjmMnpPSyYz"
	writable = readable + "CGsuUVwWZ"
)

// modifiers may follow the percent sign: - for no padding and _ for spaces; : and 0 for an offset's minutes with
// and without a colon; and a point for as much of a second as is not zero, after a point.
const modifiers = "-_:0."

var shorthands = strings.NewReplacer("%%", "%%", "%c", "%Y-%m-%d %H:%M:%S", "%x", "%Y-%m-%d", "%F", "%Y-%m-%d", "%X", "%H:%M:%S", "%T", "%H:%M:%S", "%h", "%b",
	"%D", "%m/%d/%y", "%R", "%H:%M", "%r", "%I:%M:%S %p", "%e", "%_d", "%k", "%_H", "%l", "%_I")

func parseFormat(format, letters string) ([]piece, error) {
	var pieces []piece
	for rest := shorthands.Replace(format); rest != ""; {
		text, specifier, found := strings.Cut(rest, "%")
		if text != "" {
			pieces = append(pieces, piece{text: text})
		}
		var modifier byte
		if specifier != "" && strings.IndexByte(modifiers, specifier[0]) >= 0 {
			modifier, specifier = specifier[0], specifier[1:]
		}
		switch {
		case !found:
			return pieces, nil
		case strings.HasPrefix(specifier, "%"):
			pieces = append(pieces, piece{text: "%"})
		case specifier == "" || strings.IndexByte(letters, specifier[0]) < 0:
			return nil, fmt.Errorf("the specifier %%%.1s in the format %s is not supported", specifier, function.Brief(format))
		default:
			pieces = append(pieces, piece{letter: specifier[0], modifier: modifier})
		}
		rest = specifier[1:]
	}
	return pieces, nil
}

// digits returns how many digits a specifier has, or 0 if it is no number.
func (p piece) digits() int {
	switch p.letter {
	case 'u', 'w':
		return 1
	case 'C', 'd', 'H', 'I', 'm', 'M', 'S', 'U', 'V', 'W', 'y':
		return 2
	case 'g', 'j':
		return 3
	case 'G', 'Y':
		return 4
	case 'f':
		return 6
	case 'n':
		return 9
	}
	return 0
}

func (p piece) number(wall types.Wall) int64 {
	switch p.letter {
	case 'Y':
		return types.YearOf(wall.Days)
	case 'y':
		return (types.YearOf(wall.Days)%100 + 100) % 100
	case 'C':
		return floorDiv(types.YearOf(wall.Days), 100)
	case 'U':
		return (dayOfYear(wall.Days) + 6 - int64(weekday(wall.Days))) / 7
	case 'W':
		return (dayOfYear(wall.Days) + 6 - sinceMonday(wall.Days)) / 7
	case 'G':
		return types.YearOf(thursday(wall.Days))
	case 'm':
		return types.CivilOf(wall.Days).Month
	case 'd':
		return types.CivilOf(wall.Days).Day
	case 'j':
		return dayOfYear(wall.Days)
	case 'V':
		return (dayOfYear(thursday(wall.Days)) + 6) / 7
	case 'u':
		return sinceMonday(wall.Days) + 1
	case 'w':
		return int64(weekday(wall.Days))
	case 'H':
		return wall.Nanos / types.NanosPerHour
	case 'I':
		return (wall.Nanos/types.NanosPerHour+11)%12 + 1
	case 'M':
		return wall.Nanos / types.NanosPerMinute % 60
	case 'S':
		return wall.Nanos / types.NanosPerSecond % 60
	}
	return wall.Nanos % types.NanosPerSecond / int64(types.Pow10(9-p.digits()).Lo)
}

func weekday(days int64) time.Weekday { return time.Weekday((sinceMonday(days) + 1) % 7) }

func appendPadded(dst []byte, n int64, digits int) []byte {
	for ; digits > 1 && n >= 0 && n < int64(types.Pow10(digits-1).Lo); digits-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

// name returns a value, from 0, of a specifier that is a word.
func (p piece) name(n int) string {
	switch p.letter {
	case 'A':
		return time.Weekday(n).String()
	case 'a':
		return time.Weekday(n).String()[:3]
	case 'B':
		return time.Month(n + 1).String()
	case 'b':
		return time.Month(n + 1).String()[:3]
	case 'P':
		return [...]string{"am", "pm"}[n]
	}
	return [...]string{"AM", "PM"}[n]
}

func (p piece) append(dst []byte, t types.Type, clock types.Clock, timestamp int64, wall types.Wall) []byte {
	switch p.letter {
	case 0:
		return append(dst, p.text...)
	case 'a', 'A':
		return append(dst, p.name(int(weekday(wall.Days)))...)
	case 'b', 'B':
		return append(dst, p.name(int(types.CivilOf(wall.Days).Month-1))...)
	case 's':
		return strconv.AppendInt(dst, floorDiv(timestamp, t.Unit.PerSecond()), 10)
	case 'p', 'P':
		return append(dst, p.name(int(wall.Nanos/(types.NanosPerDay/2)))...)
	case 'Z':
		return append(dst, t.Zone...)
	case 'z':
		return appendOffset(dst, clock.Offset(timestamp)/60, p.modifier)
	}
	switch p.modifier {
	case '-':
		return appendPadded(dst, p.number(wall), 1)
	case '_':
		return fmt.Appendf(dst, "%*d", p.digits(), p.number(wall))
	case '.':
		return appendFraction(dst, wall.Nanos%types.NanosPerSecond)
	}
	return appendPadded(dst, p.number(wall), p.digits())
}

// appendFraction appends nothing for a whole second, and otherwise a point and 3, 6 or 9 digits.
func appendFraction(dst []byte, nanos int64) []byte {
	digits := 9
	for ; nanos%1000 == 0 && digits > 0; digits -= 3 {
		nanos /= 1000
	}
	if digits == 0 {
		return dst
	}
	return appendPadded(append(dst, '.'), nanos, digits)
}

func appendOffset(dst []byte, minutes int64, modifier byte) []byte {
	sign := byte('+')
	if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	if dst = appendPadded(append(dst, sign), minutes/60, 2); minutes%60 == 0 && modifier == 0 {
		return dst
	} else if modifier != '0' {
		dst = append(dst, ':')
	}
	return appendPadded(dst, minutes%60, 2)
}

// momentOf returns the type of timestamp that holds the first argument, even if that is the last of all dates.
func momentOf(args []function.Arg) (types.Type, bool) {
	if len(args) == 0 {
		return types.Type{}, false
	}
	t, ok := timestampOf(args[0].Type)
	if args[0].Type.Kind == types.KindDate {
		t.Unit = types.Second
	}
	return t, ok
}

// formatter binds a function of so many arguments: a time, and a format unless that is the one given.
func formatter(count int, format string) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := momentOf(args)
		if !ok {
			return function.Bound{}, function.Mismatch([...]string{1: "TIMESTAMP", 2: "TIMESTAMP, format"}[count])
		}
		clock, err := t.Clock()
		if err != nil {
			return function.Bound{}, err
		}
		return function.Compiler{Settings: []int{1}, Default: format, Compile: func(settings []string) (function.RowFunc, error) {
			pieces, err := parseFormat(settings[0], writable)
			return func(r *function.Row) error {
				text, wall := r.Buffer(), clock.Wall(r.Int(0))
				for _, p := range pieces {
					text = p.append(text, t, clock, r.Int(0), wall)
				}
				return r.SetBytes(text)
			}, err
		}}.Forms(types.String, count, []types.Type{t, types.String}[:count]...)(append([]function.Arg{{Type: t}}, args[1:]...))
	}
}

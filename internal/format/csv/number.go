package csv

import (
	"bytes"
	"math"
	"strconv"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// maxFloatDigits is the most significant digits that a program needs to write a DOUBLE.
const maxFloatDigits = 17

// numberStyle is how a column's numbers are punctuated.
type numberStyle struct {
	point byte
	group string // between thousands; empty if they are not grouped
}

// plainGroups go between thousands and mean nothing else, so any style with groups takes them.
var plainGroups = [...]string{"\u00a0", "\u202f", "\u2009", "'", "’"}

// number is what the text of a number says.
type number struct {
	plain       []byte // in SQL's spelling
	whole       int    // digits before the point
	scale       int    // digits after it, up to the last that is not zero
	significant int
	point       bool
	exponent    bool
	grouped     bool
	code        bool // it has a leading zero or plus, which a number would lose
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func countDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// borrow returns text as a string, for a call that does not keep it.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// read reads a number that is not empty, and spells it plainly in scratch.
func (s numberStyle) read(text, scratch []byte) (n number, ok bool) {
	n.plain = scratch[:0]
	plus := text[0] == '+'
	if plus || text[0] == '-' {
		n.plain, text = append(n.plain, text[0]), text[1:]
	} else if rest, minus := bytes.CutPrefix(text, []byte("−")); minus {
		n.plain, text = append(n.plain, '-'), rest
	}
	sign := len(n.plain)
	text = s.readWhole(&n, text)
	n.whole = len(n.plain) - sign
	n.significant = len(bytes.TrimLeft(n.plain[sign:], "0"))
	fraction := 0
	if n.point = len(text) > 0 && text[0] == s.point; n.point {
		fraction = countDigits(text[1:])
		digits := bytes.TrimRight(text[1:1+fraction], "0")
		if n.scale = len(digits); n.significant == 0 {
			digits = bytes.TrimLeft(digits, "0")
		}
		n.significant += len(digits)
		n.plain, text = append(append(n.plain, '.'), text[1:1+fraction]...), text[1+fraction:]
	}
	n.code = n.whole > 1 && n.plain[sign] == '0' || plus && !n.point
	if n.exponent = len(text) > 1 && text[0]|0x20 == 'e'; n.exponent {
		n.plain = append(n.plain, text...)
		f, err := strconv.ParseFloat(borrow(n.plain), 64)
		return n, err == nil && (f != 0 || n.significant == 0) && bytes.IndexByte(text, '_') < 0
	}
	return n, len(text) == 0 && n.whole+fraction > 0
}

// readWhole takes the digits before the point, and returns the rest of text.
func (s numberStyle) readWhole(n *number, text []byte) []byte {
	digits := countDigits(text)
	mayGroup := s.group != "" && 1 <= digits && digits <= 3 && text[0] != '0'
	for {
		n.plain, text = append(n.plain, text[:digits]...), text[digits:]
		if !mayGroup || len(text) < 4 {
			return text
		}
		rest, found := bytes.CutPrefix(text, []byte(s.group))
		for i := 0; !found && i < len(plainGroups); i++ {
			rest, found = bytes.CutPrefix(text, []byte(plainGroups[i]))
		}
		if digits = countDigits(rest); !found || digits != 3 {
			return text
		}
		text, n.grouped = rest, true
	}
}

// longInteger reports whether n is an integer too large for a DOUBLE to tell from its neighbours.
func (n *number) longInteger() bool {
	return n.whole > 15 && !n.point && !n.exponent && !n.within(types.MaxExactFloat)
}

// longFraction reports whether n has more digits than a DOUBLE keeps. With an exponent, it came from one.
func (n *number) longFraction() bool { return n.significant > maxFloatDigits && n.point && !n.exponent }

// fitsInt64 reports whether an integer is a BIGINT.
func (n *number) fitsInt64() bool {
	return n.whole <= types.MaxInt64Precision || n.within(math.MaxInt64)
}

func (n *number) within(limit int64) bool {
	value, err := strconv.ParseInt(borrow(n.plain), 10, 64)
	return err == nil && (limit == math.MaxInt64 || -limit <= value && value <= limit)
}

// exactAt reports whether n is a whole multiple of ten to the power -scale.
func (n *number) exactAt(scale int) bool {
	if !n.exponent {
		return n.scale <= scale
	}
	at := bytes.IndexAny(n.plain, "eE")
	exponent, err := strconv.Atoi(borrow(n.plain[at+1:]))
	if n.scale == 0 { // zeros that end the whole part count for nothing either
		whole, _, _ := bytes.Cut(n.plain[:at], []byte("."))
		exponent += len(whole) - len(bytes.TrimRight(whole, "0"))
	}
	return n.significant == 0 || err == nil && n.scale-exponent <= scale
}

// isNonFinite reports whether text spells NaN or an infinity.
func isNonFinite(text []byte) bool {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return bytes.EqualFold(text[1:], []byte("inf")) || bytes.EqualFold(text[1:], []byte("infinity"))
	}
	return bytes.EqualFold(text, []byte("nan")) || bytes.EqualFold(text, []byte("inf")) || bytes.EqualFold(text, []byte("infinity"))
}

// readShort reads the usual kind of number: perhaps a minus, no leading zero, and at most 18 digits with
// perhaps a point among them. It returns the digits without the point, and how many came after it.
func readShort(text []byte, point byte) (digits int64, scale int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > types.MaxInt64Precision || !isDigit(text[0]) || text[0] == '0' && len(text) > 1 && text[1] != point {
		return 0, 0, false
	}
	for i, c := range text {
		switch {
		case isDigit(c):
			digits = 10*digits + int64(c-'0')
		case c == point && scale == 0 && i+1 < len(text):
			scale = len(text) - 1 - i
		default:
			return 0, 0, false
		}
	}
	if negative {
		return -digits, scale, digits != 0 // a negative zero has no place among the integers
	}
	return digits, scale, true
}

package json

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
)

var powersOfTen = [types.MaxInt64Precision + 1]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// borrow returns text as a string without copying it, for a callee that does not keep it.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// countDigits returns how many digits a word starts with.
func countDigits(w uint64) int {
	w ^= '0' * eachByte
	return bits.TrailingZeros64((w+(0x80-10)*eachByte|w)&highBits) / 8
}

// digitsValue returns the number that the first n bytes of a word spell, by joining neighbours three times.
func digitsValue(w uint64, n int) int64 {
	w = w << uint(64-8*n) & (0x0f * eachByte)
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(w * (10000<<32 + 1) >> 32)
}

// plainNumber reads the usual number, which has at most 18 digits and no exponent, as n divided by ten
// to the power scale. For anything else, valid or not, end is failed and there is no fault.
func plainNumber(data []byte, i int) (n int64, scale, end int) {
	negative := data[i] == '-'
	if negative {
		i++
	}
	w := wordAt(data, i)
	digits := countDigits(w)
	if n = digitsValue(w, digits); digits == 8 {
		n, digits = moreDigits(data, i, n, digits)
	}
	if digits == 0 || byte(w) == '0' && digits > 1 {
		return 0, 0, failed
	}
	if i += digits; data[i] == '.' {
		if n, scale = moreDigits(data, i+1, n, 0); scale == 0 {
			return 0, 0, failed
		}
		i += 1 + scale
	}
	if digits+scale > types.MaxInt64Precision || data[i]|('a'-'A') == 'e' || negative && n == 0 {
		return 0, 0, failed
	}
	if negative {
		n = -n
	}
	return n, scale, i
}

// moreDigits extends n by the digits at start that follow the first count, and returns the new count.
func moreDigits(data []byte, start int, n int64, count int) (int64, int) {
	for {
		w := wordAt(data, start+count)
		digits := countDigits(w)
		n, count = n*powersOfTen[digits]+digitsValue(w, digits), count+digits
		if digits < 8 {
			return n, count
		}
	}
}

// numberEnd checks the number at i.
func (s *scanner) numberEnd(i int) int {
	if s.data[i] == '-' {
		i++
	}
	if s.data[i] == '0' {
		i++
	} else if i = s.digitsEnd(i); i == failed {
		return failed
	}
	if s.data[i] == '.' {
		if i = s.digitsEnd(i + 1); i == failed {
			return failed
		}
	}
	if s.data[i]|('a'-'A') != 'e' {
		return i
	}
	if i++; s.data[i] == '+' || s.data[i] == '-' {
		i++
	}
	return s.digitsEnd(i)
}

func (s *scanner) digitsEnd(i int) int {
	if !isDigit(s.data[i]) {
		return s.unexpected(i, "a digit")
	}
	for digits := 8; digits == 8; i += digits {
		digits = countDigits(wordAt(s.data, i))
	}
	return i
}

// isWhole reports whether a valid number is written as an integer.
func isWhole(number []byte) bool {
	for _, c := range bytes.TrimPrefix(number, []byte("-")) {
		if !isDigit(c) {
			return false
		}
	}
	return true
}

// isNonFinite reports whether text is one of the names that Python and JavaScript have for floats.
func isNonFinite(text []byte) bool {
	return string(text) == "NaN" || string(text) == "Infinity" || string(text) == "-Infinity"
}

// parseDouble reads a valid number. It is faithful unless the number is beyond a double's range at
// either end, or is an integer that has to be rounded.
func parseDouble(number []byte) (f float64, faithful bool) {
	f, err := strconv.ParseFloat(borrow(number), 64)
	switch {
	case err != nil:
		return f, false
	case f == 0:
		digits, _ := significantDigits(borrow(number))
		return f, digits == ""
	case math.Abs(f) >= types.MaxExactFloat && isWhole(number):
		return f, big.NewFloat(f).Text('f', 0) == string(number)
	}
	return f, true
}

// significantDigits returns a valid number's digits and point without its sign, its exponent, and the
// zeros at either end; and how many places after the point the last of them stands.
func significantDigits(number string) (digits string, places int64) {
	if at := strings.IndexAny(number, "eE"); at >= 0 {
		exponent, _ := strconv.ParseInt(number[at+1:], 10, 32) // one that is out of range saturates
		number, places = number[:at], -exponent
	}
	whole, _, _ := strings.Cut(number, ".")
	trimmed := strings.TrimRight(number, "0.")
	places += int64(len(trimmed) - len(whole))
	if len(trimmed) > len(whole) {
		places-- // for the point
	}
	return strings.TrimLeft(trimmed, "-0."), places
}

// parseExact reads a valid number as an unscaled value of an integer or decimal type, and reports
// whether it is in range and, unless it may be rounded, has no digits beyond the type's scale.
func parseExact(number []byte, t types.Type, mayRound bool) (types.Int128, bool) {
	n, err := types.ParseDecimal(borrow(number), int(t.Scale))
	if err != nil || !n.Between(t.Range()) {
		return n, false
	}
	digits, places := significantDigits(borrow(number))
	return n, mayRound || digits == "" || places <= int64(t.Scale)
}

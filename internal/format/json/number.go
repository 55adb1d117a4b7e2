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

// How many digits any integer may have and still fit a double, and a uint64.
const (
	exactDigits = 15
	plainDigits = 19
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

// digitsValue returns the number that the first n bytes of a word spell, n being from 1 to 8. It joins
// neighbours three times.
func digitsValue(w uint64, n int) int64 {
	w = w << ((64 - 8*n) & 63) & (0x0f * eachByte)
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(w * (10000<<32 + 1) >> 32)
}

// digitRun returns how many digits stand at i.
func digitRun(data []byte, i int) (n int) {
	for {
		digits := countDigits(wordAt(data, i+n))
		if n += digits; digits < 8 {
			return n
		}
	}
}

// plain is the usual number: it has no exponent, and at most 19 digits besides a zero before the point.
// Finding its parts is apart from working out its value, which a column that is not kept has no use for.
type plain struct {
	start         int // of the digits
	whole, places int // how many there are before and after the point
}

// plainNumber returns the number at i and its end. For anything that is not plain, valid or not, the end
// is failed and there is no fault.
func plainNumber(data []byte, i int) (p plain, end int) {
	if data[i] == '-' {
		i++
	}
	w := wordAt(data, i)
	if p.start, p.whole = i, countDigits(w); p.whole == 8 {
		p.whole = digitRun(data, i)
	}
	if p.whole != 1 && (p.whole == 0 || byte(w) == '0') {
		return p, failed
	}
	if end = i + p.whole; data[end] == '.' {
		if p.places = countDigits(wordAt(data, end+1)); p.places == 8 {
			p.places = digitRun(data, end+1)
		} else if p.places == 0 {
			return p, failed
		}
		end += 1 + p.places
	}
	if p.whole+p.places > plainDigits && (byte(w) != '0' || p.places > plainDigits) || data[end]|('a'-'A') == 'e' {
		return p, failed
	}
	return p, end
}

// magnitude returns the number that the digits spell without the sign and the point. With 19
// digits it is right only as unsigned.
func (p plain) magnitude(data []byte) int64 {
	if p.whole > 8 || p.places > 8 {
		return extend(extend(0, data, p.start, p.whole), data, p.start+p.whole+1, p.places)
	}
	n := digitsValue(wordAt(data, p.start), p.whole)
	if p.places == 0 {
		return n
	}
	return n*powersOfTen[p.places] + digitsValue(wordAt(data, p.start+p.whole+1), p.places)
}

// magnitudeFits is true only if the magnitude of an integer is an int64.
func (p plain) magnitudeFits(data []byte) bool { return p.whole < plainDigits || data[p.start] < '9' }

// double returns the double that is nearest to the magnitude of a number that has a point, or few digits.
func (p plain) double(data []byte) float64 {
	if p.whole+p.places <= exactDigits { // both are exact, so only the quotient is rounded
		return float64(p.magnitude(data)) / float64(powersOfTen[p.places])
	}
	n, divisor := uint64(p.magnitude(data)), 10*uint64(powersOfTen[p.places-1])
	if n == 0 {
		return 0
	}
	// Shifting both to the left gives a quotient of 62 or 63 bits. Its last bit then stands for any
	// remainder, so that converting it rounds as the exact quotient would be.
	up, down := bits.LeadingZeros64(n), bits.LeadingZeros64(divisor)
	quotient, remainder := bits.Div64(n<<up>>2, n<<up<<62, divisor<<down)
	const exponentBias, fractionBits = 1023, 52
	scale := math.Float64frombits(uint64(exponentBias+down-up-62) << fractionBits)
	return float64(int64(quotient|min(remainder, 1))) * scale
}

// extend appends to n the count digits at i.
func extend(n int64, data []byte, i, count int) int64 {
	for ; count > 0; i, count = i+8, count-8 {
		digits := min(count, 8)
		n = n*powersOfTen[digits] + digitsValue(wordAt(data, i), digits)
	}
	return n
}

// signed gives a magnitude the sign of the number, which starts at i.
func signed[T int64 | float64](magnitude T, p plain, i int) T {
	if p.start > i {
		return -magnitude
	}
	return magnitude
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
	return i + digitRun(s.data, i)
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

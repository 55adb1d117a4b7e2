package types

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
)

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Int128From(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].CheckedMul(Int128From(10))
	}
	return powers
}()

// Pow10 returns ten to the power n, which is from 0 to [MaxPrecision].
func Pow10(n int) Int128 { return powersOfTen[n] }

// Digits returns the precision and scale of the smallest decimal that holds every value of an integer
// or decimal type.
func (t Type) Digits() (precision, scale int) {
	if t.Kind == KindDecimal {
		return int(t.Precision), int(t.Scale)
	}
	return [...]int{3, 5, 10, 19, 3, 5, 10, 20}[t.Kind-KindInt8], 0
}

// Range returns the least and greatest unscaled values of an integer, decimal or boolean type.
func (t Type) Range() (least, greatest Int128) {
	one, width := Int128From(1), 8*t.Layout().Width()
	switch {
	case t.IsSigned():
		return one.shift(width - 1).Neg(), one.shift(width - 1).Sub(one)
	case t.IsUnsigned():
		return Int128{}, one.shift(width).Sub(one)
	case t.Kind == KindDecimal:
		greatest = Pow10(int(t.Precision)).Sub(one)
		return greatest.Neg(), greatest
	}
	return Int128{}, one
}

// Between reports whether least <= a <= greatest.
func (a Int128) Between(least, greatest Int128) bool { return !greatest.Sub(least).below(a.Sub(least)) }

// HasDigits reports whether a can be written in at most n digits.
func (a Int128) HasDigits(n int) bool { return a.Abs().below(Pow10(n)) }

// Rescale multiplies a by ten to the given power, rounding halves away from zero. It reports whether
// the result fits in 128 bits.
func (a Int128) Rescale(power int) (Int128, bool) {
	switch {
	case power == 0:
		return a, true
	case power > MaxPrecision || power < -MaxPrecision:
		return Int128{}, power < 0 || a == Int128{}
	case power > 0:
		return a.CheckedMul(Pow10(power))
	}
	divisor := Pow10(-power)
	quo, rem := a.QuoRem(divisor)
	if !rem.Abs().shift(1).below(divisor) {
		quo = quo.Add(Int128From(int64(a.Sign())))
	}
	return quo, true
}

// Limits within which a float64 holds an integer and a power of ten exactly, so that one division
// gives their correctly rounded quotient.
const (
	MaxExactFloat = 1 << 53
	MaxExactPow10 = 22
)

// maxPow5 is the largest power of five that fits in an int64.
const maxPow5 = 27

// Float64 returns the float that is nearest to the decimal with unscaled value a.
func (a Int128) Float64(scale int) float64 {
	magnitude := a.Abs()
	if magnitude.Hi == 0 && magnitude.Lo <= MaxExactFloat && scale <= MaxExactPow10 {
		return float64(int64(a.Lo)) / math.Pow10(scale)
	}
	if scale > maxPow5 {
		var text [48]byte
		f, _ := strconv.ParseFloat(string(a.AppendDecimal(text[:0], scale)), 64) // always well formed and in range
		return f
	}
	// Divide by the power of five, lined up to give a quotient of 62 or 63 bits. Its last bit records
	// whether anything was lost, which is all that rounding needs. The power of two is then exact.
	divisor := Pow10(scale).shift(-scale).Lo
	shift := bits.Len64(divisor) + 62 - magnitude.bitLen()
	dividend := magnitude.shift(shift)
	quo, rem := bits.Div64(uint64(dividend.Hi), dividend.Lo, divisor)
	if rem != 0 || dividend.shift(-shift) != magnitude {
		quo |= 1
	}
	return math.Copysign(math.Ldexp(float64(quo), -shift-scale), float64(a.Hi))
}

// AppendDecimal appends the decimal with unscaled value a, with exactly scale digits after the point.
func (a Int128) AppendDecimal(dst []byte, scale int) []byte {
	if a.Hi < 0 {
		dst = append(dst, '-')
	}
	const wordDigits = 19
	if magnitude := a.Abs(); magnitude.Hi == 0 {
		dst = appendPadded(dst, magnitude.Lo, scale+1)
	} else {
		upper, lower := bits.Div64(uint64(magnitude.Hi), magnitude.Lo, Pow10(wordDigits).Lo)
		dst = appendPadded(appendPadded(dst, upper, scale+1-wordDigits), lower, wordDigits)
	}
	if scale == 0 {
		return dst
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

// appendPadded appends n, with leading zeros up to the given width.
func appendPadded(dst []byte, n uint64, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

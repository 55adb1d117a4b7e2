package types

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
)

// Int128 is a signed integer in two's complement, laid out as Arrow's 128-bit decimals are.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128From widens n.
func Int128From(n int64) Int128 { return Int128{uint64(n), n >> 63} }

// IsInt64 reports whether a fits in an int64.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Add returns a+b, wrapping around on overflow.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{lo, int64(hi)}
}

// Sub returns a-b, wrapping around on overflow.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi, _ := bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return Int128{lo, int64(hi)}
}

// Compare returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int128) Compare(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Sign returns -1, 0 or 1 as a is negative, zero or positive.
func (a Int128) Sign() int { return a.Compare(Int128{}) }

// Neg returns -a. The least value is its own negation.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns the magnitude of a. That of the least value is right only when read as unsigned.
func (a Int128) Abs() Int128 { return a.negIf(a.Hi < 0) }

func (a Int128) negIf(negate bool) Int128 {
	if negate {
		return a.Neg()
	}
	return a
}

// Mul64 returns the whole product of a and b, which always has at most 38 digits.
func Mul64(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{lo, int64(hi) - a>>63&b - b>>63&a}
}

// CheckedAdd returns a+b, and whether that fits.
func (a Int128) CheckedAdd(b Int128) (Int128, bool) {
	sum := a.Add(b)
	return sum, (a.Hi^sum.Hi)&(b.Hi^sum.Hi) >= 0
}

// CheckedMul returns a*b, and whether its magnitude fits.
func (a Int128) CheckedMul(b Int128) (Int128, bool) {
	x, y := a.Abs(), b.Abs()
	if y.Hi != 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	over, cross := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, carry := bits.Add64(hi, cross, 0)
	return Int128{lo, int64(hi)}.negIf(a.Hi^b.Hi < 0), uint64(y.Hi)|over|carry|hi>>63 == 0
}

// QuoRem divides as Go's / and % do, towards zero. The divisor must not be zero.
func (a Int128) QuoRem(b Int128) (quo, rem Int128) {
	x, y := a.Abs(), b.Abs()
	if y.Hi == 0 {
		quo.Hi = int64(uint64(x.Hi) / y.Lo)
		quo.Lo, rem.Lo = bits.Div64(uint64(x.Hi)%y.Lo, x.Lo, y.Lo)
	} else { // long division, a bit at a time: the quotient has at most 64
		rem = x
		for shift := x.bitLen() - y.bitLen(); shift >= 0; shift-- {
			if part := y.shift(shift); !rem.below(part) {
				rem, quo.Lo = rem.Sub(part), quo.Lo|1<<shift
			}
		}
	}
	return quo.negIf(a.Hi^b.Hi < 0), rem.negIf(a.Hi < 0)
}

// Big returns a as an integer of unbounded size.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(a.Lo))
}

// Int128FromBig narrows n, and reports whether its magnitude fits.
func Int128FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	var raw [16]byte
	n.FillBytes(raw[:])
	magnitude := Int128{binary.BigEndian.Uint64(raw[8:]), int64(binary.BigEndian.Uint64(raw[:]))}
	return magnitude.negIf(n.Sign() < 0), true
}

// below compares a and b as unsigned numbers.
func (a Int128) below(b Int128) bool {
	return uint64(a.Hi) < uint64(b.Hi) || a.Hi == b.Hi && a.Lo < b.Lo
}

// bitLen returns the length of a as an unsigned number.
func (a Int128) bitLen() int {
	if a.Hi != 0 {
		return 64 + bits.Len64(uint64(a.Hi))
	}
	return bits.Len64(a.Lo)
}

// shift moves a, as an unsigned number, left by n bits, or right if n is negative.
func (a Int128) shift(n int) Int128 {
	hi, left, right := uint64(a.Hi), uint(n), uint(-n) // a count that wraps around shifts everything out
	if n >= 0 {
		return Int128{a.Lo << left, int64(hi<<left | a.Lo>>(64-left) | a.Lo<<(left-64))}
	}
	return Int128{a.Lo>>right | hi<<(64-right) | hi>>(right-64), int64(hi >> right)}
}

package types

import "math"

// halfBias is the difference between the exponents' biases of 32-bit and 16-bit floats. Scaling by it also
// moves between subnormal and normal numbers.
const halfBias = 0x1p112

// FromHalf returns the float that has the given bits in IEEE's 16-bit format.
func FromHalf(half uint16) float32 {
	bits := uint32(half>>15)<<31 | uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 { // infinite, or NaN
		return math.Float32frombits(bits | 0xff<<23)
	}
	return math.Float32frombits(bits) * halfBias
}

// ToHalf returns the bits of the 16-bit float that is nearest to f, which may be an infinity.
func ToHalf(f float32) uint16 {
	sign, size := uint16(math.Float32bits(f)>>31)<<15, math.Abs(float64(f))
	switch {
	case f != f:
		return sign | 0x7e00
	case size >= 65520:
		return sign | 0x7c00
	}
	_, exponent := math.Frexp(max(size, 0x1p-14))
	return sign | (uint16(exponent+13)<<10 + uint16(math.RoundToEven(math.Ldexp(size, 11-exponent))))
}

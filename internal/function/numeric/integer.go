package numeric

import (
	"math/bits"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// integerLoop returns the fast path for operands and a result that all have the integer type t.
func integerLoop(op operator, t types.Type) func() loop {
	fast := [...]func(operator) loop{
		loopOf[int8], loopOf[int16], loopOf[int32], loopOf[int64], loopOf[uint8], loopOf[uint16], loopOf[uint32], loopOf[uint64],
	}[t.Kind-types.KindInt8](op)
	return func() loop { return fast }
}

func loopOf[T types.Integer](op operator) loop {
	return func(result, left, right *vector.Vector) bool {
		out, a, b := vector.Values[T](result), vector.Values[T](left), vector.Values[T](right)
		switch {
		case op.divides():
			return divideIntegers(out, a, b, op == remainder)
		case left.Form == vector.Constant && op == subtract:
			return subtractFrom(out, a[0], b)
		case left.Form == vector.Constant:
			a, b = b, a
		case right.Form == vector.Flat:
			return [...]func(out, a, b []T) bool{addPairs[T], subtractPairs[T], multiplyPairs[T]}[op](out, a, b)
		}
		return [...]func(out, a []T, b T) bool{addConstant[T], subtractConstant[T], multiplyConstant[T]}[op](out, a, b[0])
	}
}

func topBitClear[T types.Integer](flags T) bool {
	if ^T(0) < 0 { // T is signed, which the compiler settles for each instance
		return flags >= 0
	}
	return flags < ^flags
}

// carry has its top bit set if sum is not a+b. So it has if a difference d is not a-b, as carry(d, b, a).
func carry[T types.Integer](a, b, sum T) T {
	if ^T(0) < 0 {
		return (a ^ sum) & (b ^ sum)
	}
	return a&b | (a|b)&^sum
}

// product returns a*b, and a word that is nonzero if that overflowed.
func product[T types.Integer](a, b T) (T, uint64) {
	if unsafe.Sizeof(a) < 8 {
		wide := uint64(a) * uint64(b)
		return T(wide), wide ^ uint64(T(wide))
	}
	x, y := int64(a), int64(b)
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	if ^T(0) < 0 { // signed: correct the upper half, which must then repeat the sign of the lower
		hi -= uint64(x>>63&y + y>>63&x + int64(lo)>>63)
	}
	return T(lo), hi
}

func addPairs[T types.Integer](out, a, b []T) bool {
	var flags T
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		out[i], flags = x+y, flags|carry(x, y, x+y)
	}
	return topBitClear(flags)
}

func addConstant[T types.Integer](out, a []T, y T) bool {
	var flags T
	for i, x := range a[:len(out)] {
		out[i], flags = x+y, flags|carry(x, y, x+y)
	}
	return topBitClear(flags)
}

func subtractPairs[T types.Integer](out, a, b []T) bool {
	var flags T
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		out[i], flags = x-y, flags|carry(x-y, y, x)
	}
	return topBitClear(flags)
}

func subtractConstant[T types.Integer](out, a []T, y T) bool {
	var flags T
	for i, x := range a[:len(out)] {
		out[i], flags = x-y, flags|carry(x-y, y, x)
	}
	return topBitClear(flags)
}

func subtractFrom[T types.Integer](out []T, x T, b []T) bool {
	var flags T
	for i, y := range b[:len(out)] {
		out[i], flags = x-y, flags|carry(x-y, y, x)
	}
	return topBitClear(flags)
}

func multiplyPairs[T types.Integer](out, a, b []T) bool {
	var flags uint64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		n, lost := product(a[i], b[i])
		out[i], flags = n, flags|lost
	}
	return flags == 0
}

func multiplyConstant[T types.Integer](out, a []T, y T) bool {
	var flags uint64
	for i, x := range a[:len(out)] {
		n, lost := product(x, y)
		out[i], flags = n, flags|lost
	}
	return flags == 0
}

// divideIntegers may branch, since a division takes far longer than that.
func divideIntegers[T types.Integer](out, a, b []T, wantRemainder bool) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		if y == 0 {
			return false
		}
		quo := x / y
		switch {
		case wantRemainder:
			out[i] = x - quo*y
		case x&y&quo < 0: // two negatives gave a third: the least value was divided by -1
			return false
		default:
			out[i] = quo
		}
	}
	return true
}

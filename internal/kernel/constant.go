package kernel

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// SelectConstant selects the values that compare with a constant as c says. Floats compare as in
// PostgreSQL: NaN equals NaN and is above all else, and the two zeros are equal.
//
// Every comparison with a constant is a test for being in a range, so one loop serves all six.
func SelectConstant[T types.Number](sel []uint32, c types.Comparison, values []T, constant T) []uint32 {
	if isFloat[T]() {
		return selectFloatConstant(sel, c, values, float64(constant))
	}
	least := T(0)
	if isSigned[T]() {
		least = T(int64(-1) << (8*sizeOf[T]() - 1))
	}
	greatest := least - 1
	switch {
	case c == types.Lt && constant == least, c == types.Gt && constant == greatest:
		return sel[:0]
	case c == types.Lt:
		return selectIntegers(sel, values, least, constant-1)
	case c == types.Le:
		return selectIntegers(sel, values, least, constant)
	case c == types.Gt:
		return selectIntegers(sel, values, constant+1, greatest)
	case c == types.Ge:
		return selectIntegers(sel, values, constant, greatest)
	case c.Holds(0):
		return selectIntegers(sel, values, constant, constant)
	}
	return selectIntegers(sel, values, constant+1, constant-1)
}

// SelectRange selects the values from lo to hi, both included.
func SelectRange[T types.Integer](sel []uint32, values []T, lo, hi T) []uint32 {
	if lo > hi {
		return sel[:0]
	}
	return selectIntegers(sel, values, lo, hi)
}

// SelectFlag selects the flags that are as wanted.
func SelectFlag(sel []uint32, flags []bool, want bool) []uint32 {
	return selectSpan(sel, as[uint8](flags), uint8(bit(want)), 0)
}

func isFloat[T types.Number]() bool  { return T(1)/2 != 0 }
func isSigned[T types.Number]() bool { return T(0)-1 < 0 }

// selectIntegers selects the integers met in counting up from lo to hi, wrapping around if need be. That
// does not depend on their sign.
func selectIntegers[T types.Number](sel []uint32, values []T, lo, hi T) []uint32 {
	switch sizeOf[T]() {
	case 1:
		return selectSpan(sel, as[uint8](values), uint8(lo), uint8(hi-lo))
	case 2:
		return selectSpan(sel, as[uint16](values), uint16(lo), uint16(hi-lo))
	case 4:
		return selectSpan(sel, as[uint32](values), uint32(lo), uint32(hi-lo))
	}
	return selectSpan(sel, as[uint64](values), uint64(lo), uint64(hi-lo))
}

func selectSpan[T types.Unsigned](sel []uint32, values []T, lo, span T) []uint32 {
	sel = room(sel, len(values))
	done := spanTwin(sel, values, lo, span)
	n := done.passed
	for i, value := range values[done.rows:] {
		n = keep(sel, n, done.rows+i, bit(value-lo <= span))
	}
	return sel[:n]
}

// selectFloatConstant tests for a range that holds no NaN, and inverts the test if NaN should pass.
func selectFloatConstant[T types.Number](sel []uint32, c types.Comparison, values []T, constant float64) []uint32 {
	orderOfNaN := bit(!math.IsNaN(constant))
	invert := bit(c.Holds(orderOfNaN))
	if invert == 1 {
		c = c.Negate()
	}
	lo, hi := math.Inf(-1), constant
	switch {
	case math.IsNaN(constant) && c.Holds(-1):
		hi = math.Inf(1)
	case !c.Holds(-1):
		lo = constant
	case c == types.Lt && constant == lo:
		hi = math.NaN()
	case c == types.Lt && sizeOf[T]() == 4:
		hi = float64(math.Nextafter32(float32(constant), float32(lo)))
	case c == types.Lt:
		hi = math.Nextafter(constant, lo)
	}
	if sizeOf[T]() == 4 {
		return selectBetween(sel, as[float32](values), float32(lo), float32(hi), invert)
	}
	return selectBetween(sel, as[float64](values), lo, hi, invert)
}

// selectBetween compares as the hardware does, so a range with a NaN bound is empty.
func selectBetween[T types.Float](sel []uint32, values []T, lo, hi T, invert int) []uint32 {
	sel = room(sel, len(values))
	done := betweenTwin(sel, values, lo, hi, invert)
	n := done.passed
	for i, value := range values[done.rows:] {
		n = keep(sel, n, done.rows+i, bit(lo <= value)&bit(value <= hi)^invert)
	}
	return sel[:n]
}

package cast

import (
	"math"
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func isNumber(t types.Type) bool { return t.IsNumeric() || t.Kind == types.KindBool }

// planNumber converts among floats and the exact types: integers, decimals and booleans, which are all
// integers with a range and a scale.
func planNumber(from, to types.Type) conversion {
	switch {
	case from.Kind == types.KindFloat32:
		return fromFloat[float32](to)
	case from.Kind == types.KindFloat64:
		return fromFloat[float64](to)
	case to.Kind == types.KindBool:
		return conversion{run: each(func(n types.Int128) (bool, bool) { return n != types.Int128{}, true })}
	case to.Kind == types.KindFloat32:
		return exactToFloat[float32](from, 24)
	case to.Kind == types.KindFloat64:
		return exactToFloat[float64](from, 53)
	}
	return exactToExact(from, to)
}

func exactToExact(from, to types.Type) conversion {
	shift := int(to.Scale) - int(from.Scale)
	least, greatest := to.Range()
	convert := func(n types.Int128) (types.Int128, bool) {
		n, ok := n.Rescale(shift)
		return n, ok && n.Between(least, greatest)
	}
	holds := func(lo, hi types.Int128) bool {
		_, okLo := convert(lo)
		_, okHi := convert(hi)
		return okLo && okHi
	}
	safe, slow := holds(from.Range()), each(convert)
	c := conversion{run: slow, canFail: !safe, lossless: safe && shift >= 0}
	if loops := loopsFrom(from.Layout()); loops != nil && 0 <= shift && shift <= types.MaxInt64Precision {
		factor := int64(types.Pow10(shift).Lo)
		c.run = func(dst, src *vector.Vector) {
			if !safe && !holds(loops.bounds(src)) || !loops.multiply(dst, src, factor) {
				slow(dst, src)
			}
		}
	}
	return c
}

func exactToFloat[D types.Float](from types.Type, mantissaBits int) conversion {
	scale := int(from.Scale)
	_, greatest := from.Range()
	// Decimals stay apart if there is a spare bit, for a float's steps can be twice as coarse as theirs.
	c := conversion{lossless: greatest.Compare(types.Int128From(1<<(mantissaBits-min(scale, 1)))) < 0}
	switch layout := from.Layout(); {
	case layout == types.LayoutInt128:
		c.run = wideDecimalToFloat[D]
	case scale > 0:
		c.run = decimalToFloat[D]
	default:
		c.run = func(dst, src *vector.Vector) { loopsFrom(layout).multiply(dst, src, 1) }
	}
	return c
}

// inexact is nonzero if n is too large for a float64 to be sure to hold it.
func inexact(n int64) uint64 { return uint64(n+types.MaxExactFloat) / (2 * types.MaxExactFloat) }

func decimalToFloat[D types.Float](dst, src *vector.Vector) {
	in, scale := vector.Values[int64](src), int(src.Type.Scale)
	out, divisor := vector.Values[D](dst)[:len(in)], math.Pow10(scale)
	for i, n := range in {
		if inexact(n) == 0 {
			out[i] = D(float64(n) / divisor)
		} else {
			out[i] = D(types.Int128From(n).Float64(scale))
		}
	}
}

func wideDecimalToFloat[D types.Float](dst, src *vector.Vector) {
	in, scale := vector.Values[types.Int128](src), int(src.Type.Scale)
	out, divisor := vector.Values[D](dst)[:len(in)], math.Pow10(scale)
	for i, n := range in {
		if n.IsInt64() && inexact(int64(n.Lo)) == 0 && scale <= types.MaxExactPow10 {
			out[i] = D(float64(int64(n.Lo)) / divisor)
		} else {
			out[i] = D(n.Float64(scale))
		}
	}
}

func fromFloat[S types.Float](to types.Type) conversion {
	switch to.Kind {
	case types.KindBool:
		return conversion{run: each(func(f S) (bool, bool) { return f != 0, true })}
	case types.KindFloat64:
		return conversion{run: func(dst, src *vector.Vector) { multiply[S, float64](dst, src, 1) }, lossless: true}
	case types.KindFloat32:
		return conversion{canFail: true, run: each(func(f S) (float32, bool) {
			return float32(f), math.IsInf(float64(float32(f)), 0) == math.IsInf(float64(f), 0)
		})}
	case types.KindInt64:
		return conversion{canFail: true, run: roundToInt64[S]}
	}
	least, greatest := to.Range()
	convert := roundFloat[S]
	if to.Kind == types.KindDecimal {
		convert = func(f S) (types.Int128, bool) { return floatDigits(f, int(to.Scale)) }
	}
	return conversion{canFail: true, run: each(func(f S) (types.Int128, bool) {
		n, ok := convert(f)
		return n, ok && n.Between(least, greatest)
	})}
}

func roundToInt64[S types.Float](dst, src *vector.Vector) {
	out := vector.Values[int64](dst)
	for i, f := range vector.Values[S](src)[:len(out)] {
		if rounded := math.RoundToEven(float64(f)); -1<<63 <= rounded && rounded < 1<<63 {
			out[i] = int64(rounded)
		} else {
			dst.SetNull(i)
		}
	}
}

func roundFloat[S types.Float](f S) (types.Int128, bool) {
	rounded := math.RoundToEven(float64(f))
	if rounded < 0 {
		return types.Int128From(int64(rounded)), rounded >= math.MinInt64
	}
	return types.Int128{Lo: uint64(rounded)}, rounded < 1<<64
}

// floatDigits rounds the digits that f prints as, so that 0.285 gives 0.29 although the float is just below it.
func floatDigits[S types.Float](f S, scale int) (types.Int128, bool) {
	bitSize := 64
	if _, ok := any(f).(float32); ok {
		bitSize = 32
	}
	var text [32]byte
	n, err := types.ParseDecimal(string(strconv.AppendFloat(text[:0], float64(f), 'e', -1, bitSize)), scale)
	return n, err == nil
}

// integerLoops are the fast conversions from one layout of integers.
type integerLoops interface {
	// bounds returns the least and greatest of zero and the elements.
	bounds(src *vector.Vector) (least, greatest types.Int128)
	// multiply writes each element times factor, which must fit. It reports false if it has no loop for dst.
	multiply(dst, src *vector.Vector, factor int64) bool
}

func loopsFrom(layout types.Layout) integerLoops {
	return [types.LayoutInt128 + 1]integerLoops{
		types.LayoutBool: loops[uint8]{},
		types.LayoutInt8: loops[int8]{}, types.LayoutInt16: loops[int16]{},
		types.LayoutInt32: loops[int32]{}, types.LayoutInt64: loops[int64]{},
		types.LayoutUint8: loops[uint8]{}, types.LayoutUint16: loops[uint16]{},
		types.LayoutUint32: loops[uint32]{}, types.LayoutUint64: loops[uint64]{},
	}[layout]
}

type loops[S types.Integer] struct{}

func (loops[S]) bounds(src *vector.Vector) (least, greatest types.Int128) {
	var lo, hi S
	for _, n := range vector.Values[S](src) {
		lo, hi = min(lo, n), max(hi, n)
	}
	return types.Int128From(int64(lo)), types.Int128{Lo: uint64(hi)}
}

func (loops[S]) multiply(dst, src *vector.Vector, factor int64) bool {
	switch dst.Type.Layout() { // a value that fits has the same bits with either sign
	case types.LayoutInt8, types.LayoutUint8:
		multiply[S, uint8](dst, src, factor)
	case types.LayoutInt16, types.LayoutUint16:
		multiply[S, uint16](dst, src, factor)
	case types.LayoutInt32, types.LayoutUint32:
		multiply[S, uint32](dst, src, factor)
	case types.LayoutInt64, types.LayoutUint64:
		multiply[S, uint64](dst, src, factor)
	case types.LayoutFloat32:
		multiply[S, float32](dst, src, factor)
	case types.LayoutFloat64:
		multiply[S, float64](dst, src, factor)
	default:
		if src.Type.Kind == types.KindUint64 {
			return false
		}
		in := vector.Values[S](src)
		out := vector.Values[types.Int128](dst)[:len(in)]
		for i, n := range in {
			out[i] = types.Mul64(int64(n), factor)
		}
	}
	return true
}

func multiply[S, D types.Number](dst, src *vector.Vector, factor int64) {
	in, by := vector.Values[S](src), D(factor)
	out := vector.Values[D](dst)[:len(in)]
	for i, n := range in {
		out[i] = D(n) * by
	}
}

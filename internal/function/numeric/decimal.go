package numeric

import (
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// decimalOperand returns the type in which a number meets a decimal. A BIGINT is left as it is, for as a
// decimal it would take 128 bits.
func decimalOperand(t types.Type) types.Type {
	if t.Kind == types.KindInt64 {
		return t
	}
	return types.Decimal(t.Digits())
}

// decimalResult returns a type that holds every result, or else one of 38 digits. A product whose scale
// would pass 38 is rounded to the scale that its whole digits leave, but no coarser than either operand's.
func (op operator) decimalResult(left, right types.Type) types.Type {
	precisionA, scaleA := left.Digits()
	precisionB, scaleB := right.Digits()
	wholeA, wholeB := precisionA-scaleA, precisionB-scaleB
	whole, scale := max(wholeA, wholeB)+1, max(scaleA, scaleB)
	switch op {
	case multiply:
		if whole = wholeA + wholeB; scaleA+scaleB <= types.MaxPrecision {
			scale = scaleA + scaleB
		} else {
			scale = max(scale, types.MaxPrecision-whole)
		}
	case quotient:
		whole, scale = max(wholeA+scaleB, 1), 0
	case remainder:
		whole = min(wholeA, wholeB)
	}
	return types.Decimal(min(whole+scale, types.MaxPrecision), scale)
}

// decimalLoop returns the fast path for decimals. It serves operands whose values fit in 64 bits, whatever
// their types allow. Their sums and products cannot pass 38 digits, so nothing else needs checking.
func (e *exact) decimalLoop() func() loop {
	if e.op.divides() || e.resultShift != 0 || max(e.leftShift, e.rightShift) > types.MaxInt64Precision {
		return func() loop { return nil }
	}
	return func() loop {
		d := &decimalLoop{exact: e, leftFactor: int64(types.Pow10(e.leftShift).Lo), rightFactor: int64(types.Pow10(e.rightShift).Lo)}
		if e.op == subtract {
			d.rightFactor = -d.rightFactor
		}
		return d.run
	}
}

type decimalLoop struct {
	*exact
	leftFactor, rightFactor int64 // a sum or difference is left*leftFactor + right*rightFactor
	leftWords, rightWords   []int64
	noShortcut              bool // it has not served, and later batches are likely to be alike
}

func (d *decimalLoop) run(result, left, right *vector.Vector) bool {
	if left.Form == right.Form && isWide(result) && !d.noShortcut {
		if d.shortcut(vector.Values[types.Int128](result), left, right) {
			return true
		}
		d.noShortcut = true
	}
	a, okA := narrow(left, &d.leftWords)
	b, okB := narrow(right, &d.rightWords)
	switch {
	case !okA || !okB:
		return false
	case left.Form == vector.Constant:
		d.withConstant(result, b, d.rightFactor, a[0], d.leftFactor)
	case right.Form == vector.Constant:
		d.withConstant(result, a, d.leftFactor, b[0], d.rightFactor)
	case d.op == multiply:
		products(result, a, b)
	default:
		weightedSums(result, a, d.leftFactor, b, d.rightFactor)
	}
	return true
}

// shortcut tries a single pass for the commonest wide results from two columns: products of amounts that
// are not negative, and sums and differences of such products.
func (d *decimalLoop) shortcut(out []types.Int128, left, right *vector.Vector) bool {
	if d.op != multiply {
		return isWide(left) && isWide(right) && d.leftShift == d.rightShift &&
			addWide(out, vector.Values[types.Int128](left), vector.Values[types.Int128](right), d.op == subtract)
	}
	if isWide(right) {
		left, right = right, left
	}
	if isWide(left) {
		return !isWide(right) && multiplyWideNaturals(out, vector.Values[types.Int128](left), vector.Values[int64](right))
	}
	return multiplyNaturals(out, vector.Values[int64](left), vector.Values[int64](right))
}

func (d *decimalLoop) withConstant(result *vector.Vector, column []int64, factor, constant, constantFactor int64) {
	if d.op == multiply {
		affine(result, column, constant, types.Int128{})
	} else {
		affine(result, column, factor, types.Mul64(constant, constantFactor))
	}
}

func isWide(v *vector.Vector) bool { return v.Type.Layout() == types.LayoutInt128 }

// narrow returns the elements of v in 64 bits, using scratch if they have more, and whether they all fit.
func narrow(v *vector.Vector, scratch *[]int64) ([]int64, bool) {
	if !isWide(v) {
		return vector.Values[int64](v), true
	}
	wide := vector.Values[types.Int128](v)
	*scratch = slices.Grow((*scratch)[:0], len(wide))
	words := (*scratch)[:len(wide)]
	var lost int64
	for i, n := range wide {
		words[i], lost = int64(n.Lo), lost|(n.Hi^int64(n.Lo)>>63)
	}
	return words, lost == 0
}

// multiplyNaturals reports whether no operand was negative.
func multiplyNaturals(out []types.Int128, a, b []int64) bool {
	var signs int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		signs |= x | y
		hi, lo := bits.Mul64(uint64(x), uint64(y))
		out[i] = types.Int128{Lo: lo, Hi: int64(hi)}
	}
	return signs >= 0
}

// multiplyWideNaturals reports whether every operand fitted in 63 bits, with no sign.
func multiplyWideNaturals(out, a []types.Int128, b []int64) bool {
	var signs, uppers int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		signs, uppers = signs|int64(x.Lo)|y, uppers|x.Hi
		hi, lo := bits.Mul64(x.Lo, uint64(y))
		out[i] = types.Int128{Lo: lo, Hi: int64(hi)}
	}
	return signs >= 0 && uppers == 0
}

// addWide reports whether every result was within 2^126 of zero, and so has at most 38 digits. One that
// wrapped around is not, for the operands have at most 38 digits themselves.
func addWide(out, a, b []types.Int128, negateB bool) bool {
	var flags int64
	a, b = a[:len(out)], b[:len(out)]
	if negateB {
		for i := range out {
			n := a[i].Sub(b[i])
			out[i], flags = n, flags|(n.Hi+1<<62)
		}
	} else {
		for i := range out {
			n := a[i].Add(b[i])
			out[i], flags = n, flags|(n.Hi+1<<62)
		}
	}
	return flags >= 0
}

func products(result *vector.Vector, a, b []int64) {
	b = b[:len(a)]
	if isWide(result) {
		out := vector.Values[types.Int128](result)[:len(a)]
		for i, x := range a {
			out[i] = types.Mul64(x, b[i])
		}
		return
	}
	out := vector.Values[int64](result)[:len(a)]
	for i, x := range a {
		out[i] = x * b[i]
	}
}

func weightedSums(result *vector.Vector, a []int64, weightA int64, b []int64, weightB int64) {
	b = b[:len(a)]
	if isWide(result) {
		out := vector.Values[types.Int128](result)[:len(a)]
		for i, x := range a {
			out[i] = types.Mul64(x, weightA).Add(types.Mul64(b[i], weightB))
		}
		return
	}
	out := vector.Values[int64](result)[:len(a)]
	for i, x := range a {
		out[i] = x*weightA + b[i]*weightB
	}
}

// affine writes a*factor + offset, which is any of the operators with one operand constant.
func affine(result *vector.Vector, a []int64, factor int64, offset types.Int128) {
	if isWide(result) {
		out := vector.Values[types.Int128](result)[:len(a)]
		for i, x := range a {
			out[i] = types.Mul64(x, factor).Add(offset)
		}
		return
	}
	out := vector.Values[int64](result)[:len(a)]
	for i, x := range a {
		out[i] = x*factor + int64(offset.Lo)
	}
}

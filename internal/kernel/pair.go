package kernel

import (
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// test is a comparison in terms of = or <, so that two loops serve all six.
type test struct {
	less   bool // < and not =
	swap   bool // the operands change places
	invert int  // 1 if rows pass where the test fails
}

var tests = [...]test{
	types.Eq: {}, types.NotDistinct: {},
	types.Ne: {invert: 1}, types.Distinct: {invert: 1},
	types.Lt: {less: true},
	types.Ge: {less: true, invert: 1},
	types.Gt: {less: true, swap: true},
	types.Le: {less: true, swap: true, invert: 1},
}

// SelectPair selects the rows where a compares with b as c says, under the rules of [SelectConstant].
func SelectPair[T types.Number](sel []uint32, c types.Comparison, a, b []T) []uint32 {
	sel, b = room(sel, len(a)), b[:len(a)]
	test := tests[c]
	if test.swap {
		a, b = b, a
	}
	if test.less {
		return selectLess(sel, a, b, test.invert)
	}
	return selectEqual(sel, a, b, test.invert)
}

// isNaN is 1 or 0, and compiles to nothing for integers.
func isNaN[T types.Number](x T) int { return bit(x != x) } //nolint:gocritic // only NaN differs from itself

func selectEqual[T types.Number](sel []uint32, a, b []T, invert int) []uint32 {
	done := equalTwin(sel, a, b, invert)
	n := done.passed
	for row := done.rows; row < len(a); row++ {
		x, y := *at(a, row), *at(b, row)
		n = keep(sel, n, row, (bit(x == y)|isNaN(x)&isNaN(y))^invert)
	}
	return sel[:n]
}

func selectLess[T types.Number](sel []uint32, a, b []T, invert int) []uint32 {
	done := lessTwin(sel, a, b, invert)
	n := done.passed
	for row := done.rows; row < len(a); row++ {
		x, y := *at(a, row), *at(b, row)
		n = keep(sel, n, row, (bit(x >= y)|isNaN(x))^1^invert)
	}
	return sel[:n]
}

// outcomes has a bit for each order, -1, 0 or 1, that satisfies a comparison.
type outcomes uint

func outcomesOf(c types.Comparison) outcomes {
	return outcomes(bit(c.Holds(-1)) | bit(c.Holds(0))<<1 | bit(c.Holds(1))<<2)
}

func (o outcomes) has(order int) int { return int(o >> ((order + 1) & 3) & 1) }

// In the loops over wide elements, row i of b is element i&mask: the mask is 0 for a constant, or else -1.

func selectInt128s(sel []uint32, want outcomes, a, b []types.Int128, mask int) []uint32 {
	n := 0
	for row, x := range a {
		y := *at(b, row&mask)
		n = keep(sel, n, row, want.has(lessInt128(y, x)-lessInt128(x, y)))
	}
	return sel[:n]
}

func lessInt128(x, y types.Int128) int {
	const sign = 1 << 63
	_, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	_, borrow = bits.Sub64(uint64(x.Hi)^sign, uint64(y.Hi)^sign, borrow)
	return int(borrow)
}

func selectIntervals(sel []uint32, want outcomes, a, b []types.Duration, mask int) []uint32 {
	n := 0
	for row, x := range a {
		n = keep(sel, n, row, want.has(x.Compare(b[row&mask])))
	}
	return sel[:n]
}

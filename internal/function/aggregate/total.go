package aggregate

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// total is a count of values and their sum in 192 bits, which no count of 128-bit values can overflow.
type total struct {
	lo, mid   uint64
	hi, count int64
}

var totalColumns = []types.Type{types.Uint64, types.Uint64, types.Int64, types.Int64}

func totalOf(sum types.Int128, count int64) total {
	return total{sum.Lo, uint64(sum.Hi), sum.Hi >> 63, count}
}

func (t total) plus(o total) total {
	lo, carry := bits.Add64(t.lo, o.lo, 0)
	mid, carry := bits.Add64(t.mid, o.mid, carry)
	hi, _ := bits.Add64(uint64(t.hi), uint64(o.hi), carry)
	return total{lo, mid, int64(hi), t.count + o.count}
}

// magnitude returns t with the absolute value of its sum.
func (t total) magnitude() total {
	if t.hi >= 0 {
		return t
	}
	return total{^t.lo, ^t.mid, ^t.hi, t.count}.plus(total{lo: 1})
}

func (t total) float() float64 {
	m := t.magnitude()
	return math.Copysign(float64(float64(m.hi)*0x1p128)+float64(float64(m.mid)*0x1p64)+float64(m.lo), float64(t.hi))
}

// fitsDecimal reports whether the sum has at most 38 digits.
func (t total) fitsDecimal() bool {
	const limit = 1e38 >> 0 // the shift makes it an integer
	const limitMid, limitLo = limit >> 64, limit % (1 << 64)
	m := t.magnitude()
	return m.hi == 0 && (m.mid < limitMid || m.mid == limitMid && m.lo < limitLo)
}

// totalWriter turns totals into results.
type totalWriter func(result *vector.Vector, totals []total) error

func writeDecimalSums(result *vector.Vector, totals []total) error {
	out := elements[types.Int128](result)
	for row, t := range totals {
		if !t.fitsDecimal() {
			return fmt.Errorf("sum overflows %s: cast its argument to DOUBLE for an approximate result", result.Type)
		}
		out[row] = types.Int128{Lo: t.lo, Hi: int64(t.mid)}
		if t.count == 0 {
			result.SetNull(row)
		}
	}
	return nil
}

func averageWriter(scale int) totalWriter {
	unit := math.Pow10(scale)
	return func(result *vector.Vector, totals []total) error {
		out := elements[float64](result)
		for row, t := range totals {
			out[row] = t.float() / (float64(t.count) * unit)
			if t.count == 0 {
				result.SetNull(row)
			}
		}
		return nil
	}
}

func bindTotals(arg, result types.Type, write totalWriter) function.BoundAggregate {
	create := integerAccumulators[arg.Layout()].total
	return bound(arg, result, totalColumns, func(account *memory.Account) function.Accumulator {
		return create(totals{states: states[total]{account: account}, write: write})
	})
}

// totals is all but the Update of an exact average, or of a sum of wide decimals.
type totals struct {
	states[total]
	packer packer
	write  totalWriter
}

func (a *totals) addPacked() {
	for group, t := range a.array.Items {
		partial := a.packer.sums[group]
		a.array.Items[group] = t.plus(totalOf(widen(partial.sum), partial.count))
	}
}

func (a *totals) Merge(groups []uint32, state []*vector.Vector) error {
	lo, mid, hi := elements[uint64](state[0]), elements[uint64](state[1]), elements[int64](state[2])
	for row, count := range elements[int64](state[3]) {
		t := &a.array.Items[groupOf(groups, row)]
		*t = t.plus(total{lo[row], mid[row], hi[row], count})
	}
	return nil
}

func (a *totals) Export(first int, state []*vector.Vector) error {
	lo, mid := elements[uint64](state[0]), elements[uint64](state[1])
	hi, count := elements[int64](state[2]), elements[int64](state[3])
	for row, t := range a.window(first, state[0]) {
		lo[row], mid[row], hi[row], count[row] = t.lo, t.mid, t.hi, t.count
	}
	return nil
}

func (a *totals) Finalize(first int, result *vector.Vector) error {
	return a.write(result, a.window(first, result))
}

type integerTotals[T types.Integer] struct {
	totals
	nonNull nonNull[T]
}

func newIntegerTotals[T types.Integer](base totals) function.Accumulator {
	return &integerTotals[T]{totals: base}
}

func (a *integerTotals[T]) Update(groups []uint32, _ int, args []*vector.Vector) error {
	groups, values := a.nonNull.rows(groups, args[0])
	items := a.array.Items
	switch {
	case groups == nil:
		items[0] = items[0].plus(totalOf(sumIntegers(values), int64(len(values))))
	case packIntegers(&a.packer, len(items), groups, values):
		a.addPacked()
	default:
		groups = groups[:len(values)]
		for row, value := range values {
			t := &items[groups[row]]
			*t = t.plus(totalOf(widen(value), 1))
		}
	}
	return nil
}

type decimalTotals struct {
	totals
	nonNull nonNull[types.Int128]
}

func newDecimalTotals(base totals) function.Accumulator { return &decimalTotals{totals: base} }

func (a *decimalTotals) Update(groups []uint32, _ int, args []*vector.Vector) error {
	groups, values := a.nonNull.rows(groups, args[0])
	items := a.array.Items
	switch {
	case groups == nil:
		t := items[0]
		for _, value := range values {
			t = t.plus(totalOf(value, 1))
		}
		items[0] = t
	case packDecimals(&a.packer, len(items), groups, values):
		a.addPacked()
	default:
		groups = groups[:len(values)]
		for row, value := range values {
			t := &items[groups[row]]
			*t = t.plus(totalOf(value, 1))
		}
	}
	return nil
}

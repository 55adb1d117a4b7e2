package aggregate

import (
	"errors"
	"math/bits"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// sum127 is the sum of integers of up to 64 bits, which would take 2⁶² rows to overflow it. That leaves a
// bit to say whether there were any, so that four states fit a cache line.
type sum127 struct {
	lo     uint64
	hiSeen int64 // the high word, shifted left past the bit
}

func (s *sum127) add(n types.Int128) {
	lo, carry := bits.Add64(s.lo, n.Lo, 0)
	hi, _ := bits.Add64(uint64(n.Hi), 0, carry)
	s.lo, s.hiSeen = lo, (s.hiSeen+int64(hi)<<1)|1
}

func isSigned[T types.Integer]() bool { return ^T(0) < 0 }

func widen[T types.Integer](n T) types.Int128 {
	if isSigned[T]() {
		return types.Int128From(int64(n))
	}
	return types.Int128{Lo: uint64(n)}
}

func highHalf[T types.Integer](n T) uint64 {
	if isSigned[T]() {
		return uint64(int64(n) >> 32)
	}
	return uint64(n) >> 32
}

func sumIntegers[T types.Integer](values []T) (sum types.Int128) {
	if unsafe.Sizeof(T(0)) < 8 { // a batch of these cannot overflow a word
		var a, b int64
		for ; len(values) >= 4; values = values[4:] {
			a, b = a+int64(values[0])+int64(values[1]), b+int64(values[2])+int64(values[3])
		}
		sum = types.Int128From(a + b)
	} else { // nor can the halves of these, which need no carries
		var highs, wholes uint64
		for ; len(values) >= 4; values = values[4:] {
			a, b, c, d := values[0], values[1], values[2], values[3]
			highs += highHalf(a) + highHalf(b) + highHalf(c) + highHalf(d)
			wholes += uint64(a) + uint64(b) + uint64(c) + uint64(d)
		}
		sum = types.Int128{Lo: highs << 32, Hi: int64(highs) >> 32}.Add(types.Int128{Lo: wholes - highs<<32})
	}
	for _, value := range values {
		sum = sum.Add(widen(value))
	}
	return sum
}

// shortInteger is the most bytes of an integer whose sums are exported in 64 bits, which hold those of 2⁴⁷ rows.
const shortInteger = 2

// integerSum adds up booleans, integers and narrow decimals. Its exported state is its result, or that in 64 bits.
type integerSum[T types.Integer] struct {
	states[sum127]
	nonNull nonNull[T]
	packer  packer
}

func newIntegerSum[T types.Integer](account *memory.Account) function.Accumulator {
	return &integerSum[T]{states: states[sum127]{account: account}}
}

func (a *integerSum[T]) Update(groups []uint32, _ int, args []*vector.Vector) error {
	groups, values := a.nonNull.rows(groups, args[0])
	sums := a.array.Items
	switch {
	case len(values) == 0:
	case groups == nil:
		sums[0].add(sumIntegers(values))
	case packIntegers(&a.packer, len(sums), groups, values):
		for group, partial := range a.packer.sums[:len(sums)] {
			if partial.count > 0 {
				sums[group].add(widen(partial.sum))
			}
		}
	default:
		groups = groups[:len(values)]
		for row, value := range values {
			sums[groups[row]].add(widen(value))
		}
	}
	return nil
}

func (a *integerSum[T]) Merge(groups []uint32, state []*vector.Vector) error {
	sums, nulls := a.array.Items, state[0].Nulls
	if unsafe.Sizeof(T(0)) <= shortInteger {
		for row, sum := range elements[int64](state[0]) {
			if nulls == nil || !nulls[row] {
				sums[groupOf(groups, row)].add(types.Int128From(sum))
			}
		}
		return nil
	}
	for row, sum := range elements[types.Int128](state[0]) {
		if nulls == nil || !nulls[row] {
			sums[groupOf(groups, row)].add(sum)
		}
	}
	return nil
}

func (a *integerSum[T]) Export(first int, state []*vector.Vector) error {
	if unsafe.Sizeof(T(0)) > shortInteger {
		return a.Finalize(first, state[0])
	}
	out := elements[int64](state[0])
	for row, sum := range a.window(first, state[0]) {
		if out[row] = int64(sum.lo); sum.hiSeen>>1 != out[row]>>63 {
			return errors.New("a sum has more than 2⁴⁷ rows")
		} else if sum.hiSeen&1 == 0 {
			state[0].SetNull(row)
		}
	}
	return nil
}

func (a *integerSum[T]) Finalize(first int, result *vector.Vector) error {
	out := elements[types.Int128](result)
	for row, sum := range a.window(first, result) {
		out[row] = types.Int128{Lo: sum.lo, Hi: sum.hiSeen >> 1}
		if sum.hiSeen&1 == 0 {
			result.SetNull(row)
		}
	}
	return nil
}

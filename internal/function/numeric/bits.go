package numeric

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Bits returns the declarations of the operations on an integer's bits.
func Bits() []function.Scalar {
	return []function.Scalar{
		{Name: "&", Aliases: []string{"bitwise_and"}, Bind: and.bind,
			Doc: doc("m & n", "The bits set in both.", "12 & 10", "8")},
		{Name: "|", Aliases: []string{"bitwise_or"}, Bind: or.bind,
			Doc: doc("m | n", "The bits set in either.", "12 | 10", "14")},
		{Name: "xor", Aliases: []string{"bitwise_xor"}, Bind: xor.bind,
			Doc: doc("xor(m, n)", "The bits set in just one.", "xor(12, 10)", "6")},
		{Name: "~", Aliases: []string{"bitwise_not"}, Bind: not.bind,
			Doc: doc("~n", "Every bit flipped.", "~12", "-13")},
		{Name: "<<", Aliases: []string{"shift_left"}, Bind: bindShift(shiftLeft),
			Doc: doc("n << count", "n doubled count times. Overflow is an error.", "3 << 4", "48")},
		{Name: ">>", Aliases: []string{"shift_right"}, Bind: bindShift(shiftRight),
			Doc: doc("n >> count", "n halved count times, rounding down.", "-9 >> 1", "-5")},
		{Name: "bit_count", Bind: bindBitCount,
			Doc: doc("bit_count(n)", "The number of bits set, in the width of n's type.", "bit_count(-1::SMALLINT)", "16")},
		{Name: "hamming_distance", Bind: function.Overload(bindDifferingBits, function.Forms(function.Checked2(differingBits).Typed(types.Int64, types.Binary, types.Binary))),
			Doc: doc("hamming_distance(m, n)", "The number of bits in which two integers, or two BLOBs of one length, differ.", "hamming_distance(12, 10)", "2")},
	}
}

// logic is an operation on each bit.
type logic uint8

const (
	and logic = iota
	or
	xor
	not
)

func (op logic) bind(args []function.Arg) (function.Bound, error) {
	switch {
	case op == not && !function.Match(args, types.Int64):
		return function.Bound{}, function.Mismatch("integer")
	case op != not && !function.Match(args, types.Int64, types.Int64):
		return function.Bound{}, function.Mismatch("integer, integer")
	}
	t, _ := cast.CommonOf(function.Types(args))
	if t = numberType(function.Arg{Type: t}, types.Int32); !t.IsInteger() {
		t = types.Uint64 // with a signed operand, as when a hash is masked
	}
	run := [...]func(logic, *vector.Vector, *vector.Vector, *vector.Vector){
		1: combine[uint8], 2: combine[uint16], 4: combine[uint32], 8: combine[uint64],
	}[t.Layout().Width()]
	return function.Strict(function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		run(op, result, args[0], args[len(args)-1])
		return nil
	}), t, slices.Repeat([]types.Type{t}, len(args))...), nil
}

// combine picks, by masks, the bits that are set in both operands, in one and in neither.
func combine[T types.Unsigned](op logic, result, left, right *vector.Vector) {
	all := ^T(0)
	both, one, neither := [...]T{all, all, 0, 0}[op], [...]T{0, all, all, 0}[op], [...]T{0, 0, 0, all}[op]
	out := vector.Values[T](result)
	a, b := vector.Values[T](left)[:len(out)], vector.Values[T](right)[:len(out)]
	for i := range out {
		out[i] = a[i]&b[i]&both | (a[i]^b[i])&one | ^(a[i]|b[i])&neither
	}
}

func bindShift(shift func(n types.Int128, count uint) (types.Int128, bool)) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		if !function.Match(args, types.Int64, types.Int64) {
			return function.Bound{}, function.Mismatch("integer, integer")
		}
		t := numberType(args[0], types.Int32)
		least, greatest := t.Range()
		return function.Checked2(func(n types.Int128, count int64) (types.Int128, error) {
			if count < 0 {
				return n, fmt.Errorf("cannot shift by %d bits; shift the other way instead", count)
			}
			shifted, ok := shift(n, uint(count))
			if !ok || !shifted.Between(least, greatest) {
				return n, overflow(fmt.Sprintf("%s << %d", types.Value{Type: t, Bits: n}, count), t)
			}
			return shifted, nil
		}).Typed(t, t, types.Int64), nil
	}
}

func shiftLeft(n types.Int128, count uint) (types.Int128, bool) {
	if count >= 64 {
		return n, n.Sign() == 0
	}
	return n.CheckedMul(types.Int128{Lo: 1 << count})
}

func shiftRight(n types.Int128, count uint) (types.Int128, bool) {
	if n.Sign() < 0 {
		return types.Int128From(int64(n.Lo) >> count), true
	}
	return types.Int128{Lo: n.Lo >> count}, true
}

func bindBitCount(args []function.Arg) (function.Bound, error) {
	if !function.Match(args, types.Int64) {
		return function.Bound{}, function.Mismatch("integer")
	}
	t := numberType(args[0], types.Int32)
	unused := 64 - 8*t.Layout().Width()
	return function.Pure1(func(n types.Int128) int64 { return int64(bits.OnesCount64(n.Lo << unused)) }).Typed(types.Int64, t), nil
}

func bindDifferingBits(args []function.Arg) (function.Bound, error) {
	bound, err := xor.bind(args)
	if err != nil {
		return bound, err
	}
	unused := 64 - 8*bound.Result.Layout().Width()
	return function.Pure2(func(m, n types.Int128) int64 { return int64(bits.OnesCount64((m.Lo ^ n.Lo) << unused)) }).Typed(types.Int64, bound.Args...), nil
}

func differingBits(a, b string) (count int64, _ error) {
	if len(a) != len(b) {
		return 0, fmt.Errorf("the BLOBs must be equally long, but have %d and %d bytes", len(a), len(b))
	}
	for i := range len(a) {
		count += int64(bits.OnesCount8(a[i] ^ b[i]))
	}
	return count, nil
}

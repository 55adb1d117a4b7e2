package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// hashFamily emits Mix for four words at a time. The multipliers are parameters, so that only Mix defines them.
func hashFamily() {
	routine("hashWordsAVX2", "func(hashes, words []uint64, chained, multiplier uint64)",
		"is given what Mix adds to each word.")
	chained := broadcast("chained", 8)
	mixLoop(func(Mem, multiplier) reg.VecVirtual { return chained })

	routine("mixWordsAVX2", "func(hashes, words []uint64, chain, multiplier uint64)", "updates hashes in place.")
	chain := newMultiplier("chain")
	mixLoop(func(hashes Mem, mix multiplier) reg.VecVirtual {
		x := load(hashes)
		return apply(VPADDQ, mix.whole, chain.times(x, highHalves(x)))
	})
}

func mixLoop(chained func(hashes Mem, mix multiplier) reg.VecVirtual) {
	hashes, words, mix := base("hashes"), base("words"), newMultiplier("multiplier")
	loop("block", length("words"), 4, func(row reg.Register) {
		x := apply(VPADDQ, element(words, row, 8), chained(element(hashes, row, 8), mix))
		for range 2 {
			high := highHalves(x) // which the exclusive or leaves as they are
			x = mix.times(binary(VPXOR, high, x), high)
		}
		VMOVDQU(binary(VPXOR, highHalves(x), x), element(hashes, row, 8))
	})
	finish()
}

func highHalves(x reg.VecVirtual) reg.VecVirtual { return apply(VPSRLQ, U8(32), x) }

// multiplier is a 64-bit factor and its high half, since AVX2 multiplies only the low halves of words.
type multiplier struct{ whole, high reg.VecVirtual }

func newMultiplier(param string) multiplier {
	whole := broadcast(param, 8)
	return multiplier{whole, highHalves(whole)}
}

func (m multiplier) times(x, high reg.VecVirtual) reg.VecVirtual {
	cross := apply(VPADDQ, apply(VPMULUDQ, m.high, x), apply(VPMULUDQ, m.whole, high))
	return apply(VPADDQ, apply(VPMULUDQ, m.whole, x), apply(VPSLLQ, U8(32), cross))
}

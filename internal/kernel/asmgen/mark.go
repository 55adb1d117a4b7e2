package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["mark"] = markFamily }

func markFamily() {
	routine("markBytesAVX2", "func(masks []uint64, text []byte, a, b, c, d uint64)", "takes blocks of 64.")
	masks, text := base("masks"), base("text")
	wanted := []reg.VecVirtual{broadcast("a", 1), broadcast("b", 1), broadcast("c", 1), broadcast("d", 1)}
	loop("block", length("text"), 32, func(at reg.Register) {
		bytes := load(element(text, at, 1))
		found := apply(VPCMPEQB, bytes, wanted[0])
		for _, w := range wanted[1:] {
			VPOR(apply(VPCMPEQB, bytes, w), found, found)
		}
		half := GP32()
		VPMOVMSKB(found, half)
		MOVL(half, Mem{Base: masks})
		ADDQ(U8(4), masks)
	})
	finish()
}

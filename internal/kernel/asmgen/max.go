package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func maxFamily() {
	routine("maxAVX2", "func(values []uint32, flip uint64) uint32", "takes blocks of 16.")
	values, flip, even, odd := base("values"), broadcast("flip", 4), constant(0, 4), constant(0, 4)
	loop("block", length("values"), 16, func(row reg.Register) {
		VPMAXUD(binary(VPXOR, element(values, row, 4), flip), even, even)
		VPMAXUD(binary(VPXOR, element(values, row, 4).Offset(32), flip), odd, odd)
	})
	largest := apply(VPMAXUD, even, odd)
	largest = apply(VPMAXUD, largest, apply(VPERMQ, U8(0b01_00_11_10), largest))
	largest = apply(VPMAXUD, largest, apply(VPSHUFD, U8(0b01_00_11_10), largest))
	largest = apply(VPMAXUD, largest, apply(VPSHUFD, U8(0b10_11_00_01), largest))
	result := GP32()
	VMOVD(largest.AsX(), result)
	Store(result, ReturnIndex(0))
	finish()
}

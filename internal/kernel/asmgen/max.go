package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func maxFamily() {
	routine("maxAVX2", "func(values []uint32) uint32", "takes blocks of 16.")
	values, even, odd := base("values"), constant(0, 4), constant(0, 4)
	loop("block", length("values"), 16, func(row reg.Register) {
		VPMAXUD(element(values, row, 4), even, even)
		VPMAXUD(element(values, row, 4).Offset(32), odd, odd)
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

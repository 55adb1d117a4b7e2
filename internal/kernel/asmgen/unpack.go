package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// unpackFamily emits one routine for all widths. Eight values take exactly width bytes, so the same shuffle
// and shifts serve every block, and are worked out from the width on entry.
func unpackFamily() {
	// Each half of a vector holds four values and is loaded from the byte in which the first of them starts.
	place := GLOBL("placeInHalf", RODATA|NOPTR)
	for i := range 8 {
		DATA(4*i, U32(i%4))
	}
	skew := GLOBL("skewOfOddWidth", RODATA|NOPTR)
	for i := range 8 {
		DATA(4*i, U32(i/4*4))
	}

	routine("unpackAVX2", "func(dst []uint32, src []byte, width int)",
		"reads 16 bytes from the start of each block of width bytes, and 16 from its middle.")
	dst, rows, src := base("dst"), length("dst"), base("src")
	width, middle := Load(Param("width"), GP64()), GP64()
	MOVQ(width, middle)
	SHRQ(U8(1), middle)

	Comment("Find each value's first bit, then the four bytes from there and the shift within them.")
	widths, everyByte := spread(width, 4), constant(1, 1)
	skews := apply(VPMULLD, skew, binary(VPAND, constant(1, 4), widths))
	position := apply(VPADDD, skews, apply(VPMULLD, place, widths))
	shuffle := apply(VPADDD, constant(0x03020100, 4), apply(VPMULLD, everyByte, apply(VPSRLD, U8(3), position)))
	shift := binary(VPAND, constant(7, 4), position)
	mask := apply(VPSRLVD, apply(VPSUBD, widths, constant(32, 4)), constant(0xff, 1))

	blocks := func(name string, cut func(bytes reg.VecVirtual) reg.VecVirtual) {
		loop(name, rows, 8, func(row reg.Register) {
			bytes := YMM()
			VMOVDQU(Mem{Base: src}, bytes.AsX())
			VINSERTI128(U8(1), element(src, middle, 1), bytes, bytes)
			VMOVDQU(binary(VPAND, mask, cut(bytes)), element(dst, row, 4))
			ADDQ(width, src)
		})
		finish()
	}
	fourBytes := func(bytes reg.VecVirtual) reg.VecVirtual {
		return apply(VPSRLVD, shift, apply(VPSHUFB, shuffle, bytes))
	}
	CMPQ(width, U8(25))
	JA(LabelRef("wide"))
	blocks("four", fourBytes)

	Label("wide")
	Comment("A value of over 25 bits may reach a fifth byte.")
	nextShuffle, nextShift := apply(VPADDD, everyByte, shuffle), apply(VPSUBD, shift, constant(8, 4))
	blocks("five", func(bytes reg.VecVirtual) reg.VecVirtual {
		return binary(VPOR, fourBytes(bytes), apply(VPSLLVD, nextShift, apply(VPSHUFB, nextShuffle, bytes)))
	})
}

package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["text"] = func() { utf8Faults(); skipToThree() } }

// utf8Faults looks up three half bytes for each pair of bytes. The pair has the faults that are in all three entries.
func utf8Faults() {
	routine("utf8FaultsAVX2", "func(text []byte, tables *byte) (faults uint32)", "takes blocks of 32, and reads the three bytes before them.")
	text, tables := base("text"), Load(Param("tables"), GP64())
	table := func(n int) reg.VecVirtual {
		entries := YMM()
		VBROADCASTI128(Mem{Base: tables, Disp: 16 * n}, entries)
		return entries
	}
	firstHigh, firstLow, secondHigh := table(0), table(1), table(2)
	lowHalf, topBit, faults := constant(0x0f, 1), constant(0x80, 1), constant(0, 1)
	// Less these, only a byte that starts three or more, or four, keeps its top bit.
	belowThree, belowFour := constant(0xe0-0x80, 1), constant(0xf0-0x80, 1)
	high := func(bytes reg.VecVirtual) reg.VecVirtual { return binary(VPAND, lowHalf, apply(VPSRLW, U8(4), bytes)) }
	loop("block", length("text"), 32, func(at reg.Register) {
		back := func(n int) reg.VecVirtual { return load(element(text, at, 1).Offset(-n)) }
		first := back(1)
		pair := binary(VPAND, apply(VPSHUFB, high(first), firstHigh), apply(VPSHUFB, binary(VPAND, lowHalf, first), firstLow))
		pair = binary(VPAND, pair, apply(VPSHUFB, high(back(0)), secondHigh))
		continues := binary(VPOR, apply(VPSUBUSB, belowThree, back(2)), apply(VPSUBUSB, belowFour, back(3)))
		VPOR(binary(VPXOR, pair, binary(VPAND, topBit, continues)), faults, faults)
	})
	mask := GP32()
	VPMOVMSKB(apply(VPCMPEQB, constant(0, 1), faults), mask)
	NOTL(mask)
	Store(mask, ReturnIndex(0))
	finish()
}

func skipToThree() {
	routine("skipToThreeAVX2", "func(text []byte, middleAt, lastAt int, first, middle, last uint64) (skipped int)",
		"takes blocks of 32 and reads lastAt bytes beyond them, up to the first place that has all three bytes.")
	text, middles, lasts := base("text"), Load(Param("middleAt"), GP64()), Load(Param("lastAt"), GP64())
	ADDQ(text, middles)
	ADDQ(text, lasts)
	first, middle, last, mask := broadcast("first", 1), broadcast("middle", 1), broadcast("last", 1), GP64()
	skipped := loop("block", length("text"), 32, func(at reg.Register) {
		found := binary(VPAND, apply(VPCMPEQB, element(text, at, 1), first), apply(VPCMPEQB, element(middles, at, 1), middle))
		VPMOVMSKB(binary(VPAND, found, apply(VPCMPEQB, element(lasts, at, 1), last)), mask.As32())
		TESTL(mask.As32(), mask.As32())
		JZ(LabelRef("none"))
		BSFL(mask.As32(), mask.As32())
		ADDQ(mask, at)
		JMP(LabelRef("blockDone"))
		Label("none")
	})
	Store(skipped, ReturnIndex(0))
	finish()
}

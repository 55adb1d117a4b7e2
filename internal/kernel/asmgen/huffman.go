package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["huffman"] = readCoefficients }

// Offsets in the kernel package's Bits, and in its Step.
const (
	bitsData, bitsNext, bitsAhead, bitsCount = 0, 24, 32, 40
	stepBits, stepAdvance, stepOffset        = 0, 1, 2
)

// readCoefficients uses no vectors. It gains by BMI2's shifts, and by filling without a branch.
func readCoefficients() {
	routine("readCoefficientsAVX2", "func(block *[64]int16, from *[]byte, table, places *uint8, k uint64) uint64",
		"takes the first field of a Bits, whose data has room for the longest block.")
	block, from, table, places, k := word("block"), word("from"), word("table"), word("places"), word("k").(reg.GPVirtual)
	field := func(offset int) reg.GPVirtual {
		r := GP64()
		MOVQ(Mem{Base: from, Disp: offset}, r)
		return r
	}
	data, next, ahead, count, unseen := field(bitsData), field(bitsNext), field(bitsAhead), field(bitsCount), GP64()
	MOVL(U32(64-11), unseen.As32())

	Label("fill")
	more := GP64()
	MOVQ(element(data, next, 1), more)
	BSWAPQ(more)
	SHRXQ(count, more, more)
	ORQ(more, ahead)
	MOVL(U32(63), more.As32())
	SUBQ(count, more)
	SHRQ(U8(3), more)
	ADDQ(more, next)
	ORQ(U8(56), count)
	for range 3 {
		index, size, value, place := GP64(), GP64(), GP64(), GP64()
		SHRXQ(unseen, ahead, index)
		step := element(table, index, 4)
		MOVBQZX(step.Offset(stepBits), size)
		MOVQ(ahead, value)
		SHLXQ(size, ahead, ahead)
		SUBQ(size, count)
		NEGQ(size)
		SHRXQ(size, value, value)
		ADDW(step.Offset(stepOffset), value.As16())
		ADDB(step.Offset(stepAdvance), k.As8())
		MOVBQZX(element(places, k, 1), place)
		MOVW(value.As16(), element(block, place, 2))
		CMPQ(k, U8(63))
		JAE(LabelRef("done"))
	}
	JMP(LabelRef("fill"))

	Label("done")
	MOVQ(next, Mem{Base: from, Disp: bitsNext})
	MOVQ(ahead, Mem{Base: from, Disp: bitsAhead})
	MOVQ(count, Mem{Base: from, Disp: bitsCount})
	Store(k, ReturnIndex(0))
	RET()
}

package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["spread"] = spreadFamily }

// The bits of the rows in one vector pick a permutation of the next values, in which a row without one has its top bit set.
func spreadFamily() {
	narrow, wide := permutations("narrowPermutations", 1), permutations("widePermutations", 2)
	spreadRoutine(4, narrow, narrow)
	spreadRoutine(8, wide, narrow)
}

// permutations makes the table for elements of so many 32-bit lanes.
func permutations(name string, lanes int) Mem {
	table := GLOBL(name, RODATA|NOPTR)
	for mask := range 1 << (8 / lanes) {
		var entry, next uint64
		for lane := range 8 {
			from := uint64(0x80)
			if mask>>(lane/lanes)&1 == 1 {
				from, next = next, next+1
			}
			entry |= from << (8 * lane)
		}
		DATA(8*mask, U64(entry))
	}
	return table
}

func spreadRoutine(size int, table, byRow Mem) {
	routine(fmt.Sprintf("spread%dAVX2", 8*size),
		fmt.Sprintf("func(dst []uint%d, nulls []bool, src []uint%[1]d, present []byte, filler uint64) (rows, values int)", 8*size),
		"takes blocks of 8 until it has passed the end of src, beyond which it reads a block.")
	dst, nulls, src, present, lastBlock := base("dst"), base("nulls"), base("src"), base("present"), length("src")
	filler, values, permutations, flags, ones := broadcast("filler", size), GP64(), GP64(), GP64(), GP64()
	XORQ(values, values)
	LEAQ(table, permutations)
	LEAQ(byRow, flags)
	MOVQ(U64(0x0101010101010101), ones)
	rows := loop("block", length("dst"), 8, func(row reg.Register) {
		CMPQ(values, lastBlock)
		JA(LabelRef("blockDone"))
		bits, word := GP64(), GP64()
		MOVBQZX(Mem{Base: present}, bits)
		INCQ(present)
		MOVQ(element(flags, bits, 8), word)
		SHRQ(U8(7), word)
		ANDQ(ones, word)
		MOVQ(word, element(nulls, row, 1))
		for part, each := 0, 32/size; part < size/4; part++ {
			MOVQ(bits, word)
			SHRQ(U8(each), bits)
			ANDQ(U32(1<<each-1), word)
			from, result := apply(VPMOVSXBD, element(permutations, word, 8)), YMM()
			VBLENDVPS(from, filler, apply(VPERMD, element(src, values, size), from), result)
			VMOVDQU(result, element(dst, row, size).Offset(32*part))
			POPCNTQ(word, word)
			ADDQ(word, values)
		}
	})
	Store(rows, Return("rows"))
	Store(values, Return("values"))
	finish()
}

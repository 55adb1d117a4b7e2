package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// A selection tests eight rows, which gives a mask of eight bits. The mask picks a table entry that lists the
// places of its set bits, and all eight places are stored whether or not so many passed.
func selectFamily() {
	places := GLOBL("placesOfBits", RODATA|NOPTR)
	for mask := range 256 {
		var list uint64
		for place := 7; place >= 0; place-- {
			if mask>>place&1 == 1 {
				list = list<<8 | uint64(place)
			}
		}
		DATA(8*mask, U64(list))
	}
	s := selector{places}
	s.comparisons()
	s.lookups()
}

type selector struct{ places Mem }

// begin starts a selection routine with these further parameters.
func (selector) begin(name, params, doc string) {
	routine(name, "func(sel []uint32, "+params+") (rows, passed int)", doc)
}

// run ends a selection routine with its loop over the parameter named values. The test returns a block's mask.
func (s selector) run(test func(row reg.Register) reg.GPVirtual) {
	sel, passed, places := base("sel"), GP64(), GP64()
	XORQ(passed, passed)
	LEAQ(s.places, places)
	first, eight := constant(0, 4), constant(8, 4)
	rows := loop("block", length("values"), 8, func(row reg.Register) {
		mask := test(row)
		VMOVDQU(apply(VPADDD, first, apply(VPMOVZXBD, element(places, mask.As64(), 8))), element(sel, passed, 4))
		POPCNTL(mask.As32(), mask.As32())
		ADDQ(mask.As64(), passed)
		VPADDD(eight, first, first)
	})
	Store(rows, Return("rows"))
	Store(passed, Return("passed"))
	finish()
}

// signs returns the top bit of each 32-bit element.
func signs(v reg.VecVirtual) reg.GPVirtual {
	mask := GP64()
	VMOVMSKPS(v, mask.As32())
	return mask
}

func load(from Mem) reg.VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

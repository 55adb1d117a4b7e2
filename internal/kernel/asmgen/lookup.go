package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func (s selector) lookups() {
	s.lookup()
	s.bitmap32()
	s.bitmap64()
	s.smallBitmap()
}

// lookup serves only tables that fit a register as bits. Gathering from larger ones is no faster than plain Go.
func (s selector) lookup() {
	s.begin("lookupAVX2", "values []uint32, table *[256]bool, last uint64", "stops at a block with a code above last.")
	table, packed, word := Load(Param("table"), GP64()), AllocLocal(32), GP32()
	for i := range 8 {
		VPMOVMSKB(apply(VPSLLW, U8(7), load(Mem{Base: table, Disp: 32 * i})), word)
		MOVL(word, packed.Offset(4*i))
	}
	values, last, bits, low := base("values"), broadcast("last", 4), load(packed), constant(31, 4)
	s.run(func(row reg.Register) reg.GPVirtual {
		codes := load(element(values, row, 4))
		CMPL(signs(apply(VPCMPEQD, last, apply(VPMAXUD, last, codes))).As32(), U32(0xff))
		JNE(LabelRef("blockDone"))
		return signs(bitToSign(apply(VPERMD, bits, apply(VPSRLD, U8(5), codes)), codes, low))
	})
}

const bitmapParams = ", bitmap []uint64, base, last uint64"

func (s selector) bitmap32() {
	s.begin("bitmap32AVX2", "values []uint32"+bitmapParams, "fails values whose bit would be after last.")
	values, origin, probe := base("values"), broadcast("base", 4), bitmapProbe()
	s.run(func(row reg.Register) reg.GPVirtual {
		return signs(probe(apply(VPSUBD, origin, load(element(values, row, 4)))))
	})
}

func (s selector) bitmap64() {
	s.begin("bitmap64AVX2", "values []uint64"+bitmapParams, "is bitmap32AVX2 for wider values. The last bit's number must fit 32 bits.")
	values, origin, probe, zero := base("values"), broadcast("base", 8), bitmapProbe(), constant(0, 4)
	s.run(func(row reg.Register) reg.GPVirtual {
		a := apply(VPSUBQ, origin, load(element(values, row, 8)))
		b := apply(VPSUBQ, origin, load(element(values, row, 8).Offset(32)))
		// Splitting the offsets into halves puts the rows in the order 0 1 4 5 2 3 6 7, which VPERMQ undoes.
		low, high := apply(VSHUFPS, U8(0b10_00_10_00), b, a), apply(VSHUFPS, U8(0b11_01_11_01), b, a)
		return signs(apply(VPERMQ, U8(0b11_01_10_00), binary(VPAND, probe(low), apply(VPCMPEQD, zero, high))))
	})
}

// smallBitmap keeps its bitmap in two registers, which is room for a year of days.
func (s selector) smallBitmap() {
	s.begin("smallBitmapAVX2", "values []uint32, bitmap *[8]uint64, base, last uint64", "is bitmap32AVX2 for a small bitmap.")
	bitmap := Load(Param("bitmap"), GP64())
	first, second := load(Mem{Base: bitmap}), load(Mem{Base: bitmap, Disp: 32})
	values, origin, last, low := base("values"), broadcast("base", 4), broadcast("last", 4), constant(31, 4)
	s.run(func(row reg.Register) reg.GPVirtual {
		offsets, words := apply(VPSUBD, origin, load(element(values, row, 4))), YMM()
		index, inSecond := apply(VPSRLD, U8(5), offsets), apply(VPSLLD, U8(31-8), offsets)
		VBLENDVPS(inSecond, apply(VPERMD, second, index), apply(VPERMD, first, index), words)
		return signs(binary(VPAND, bitToSign(words, offsets, low), apply(VPCMPEQD, apply(VPMINUD, last, offsets), offsets)))
	})
}

// bitmapProbe returns an emitter that sets the top bit of each offset that is within the bitmap and set there.
func bitmapProbe() func(offsets reg.VecVirtual) reg.VecVirtual {
	bitmap, last, low := base("bitmap"), broadcast("last", 4), constant(31, 4)
	return func(offsets reg.VecVirtual) reg.VecVirtual {
		clamped := apply(VPMINUD, last, offsets)
		words := gatherWords(bitmap, apply(VPSRLD, U8(5), clamped))
		return binary(VPAND, bitToSign(words, offsets, low), apply(VPCMPEQD, clamped, offsets))
	}
}

// bitToSign moves bit number place%32 of each word to its top. Every element of low is 31.
func bitToSign(words, place, low reg.VecVirtual) reg.VecVirtual {
	return apply(VPSLLVD, binary(VPANDN, low, place), words)
}

// gatherWords loads the 32-bit element at each index. VPGATHERDD takes twice as long on an Ice Lake.
func gatherWords(base reg.Register, index reg.VecVirtual) (words reg.VecVirtual) {
	indexes := AllocLocal(32)
	VMOVDQU(index, indexes)
	for lane := range 8 {
		at := GP64()
		MOVL(indexes.Offset(4*lane), at.As32())
		word := apply(VPBROADCASTD, element(base, at, 4))
		if lane > 0 {
			VPBLENDD(U8(1<<lane), word, words, word)
		}
		words = word
	}
	return words
}

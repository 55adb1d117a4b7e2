package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["pixels"] = func() {
		inverseDCT()
		blendRows()
		doubleRow()
		transposeBytes()
		interleaveRGB()
	}
}

func word(param string) reg.Register { return Load(Param(param), GP64()) }

func copyOf(r reg.Register) reg.Register {
	result := GP64()
	MOVQ(r, result)
	return result
}

// repeat emits body to run count times, which must be at least once.
func repeat(name string, count reg.Register, body func()) {
	Label(name)
	body()
	DECQ(count)
	JNZ(LabelRef(name))
}

// shuffleTable returns the 32 bytes of a shuffle that does the same in each half.
func shuffleTable(name string, source func(i int) int) Mem {
	table := GLOBL(name, RODATA|NOPTR)
	for quarter := range 4 {
		var bytes uint64
		for i := range 8 {
			bytes |= uint64(source(quarter%2*8+i)) << (8 * i)
		}
		DATA(8*quarter, U64(bytes))
	}
	return table
}

// mirrored returns samples, and those as far from the other end. They share the sums of the even and of the odd frequencies.
func mirrored(bias reg.VecVirtual, product func(pair int) reg.VecVirtual) (near, far reg.VecVirtual) {
	even, odd := apply(VPADDD, bias, apply(VPADDD, product(0), product(1))), apply(VPADDD, product(2), product(3))
	return apply(VPADDD, odd, even), apply(VPSUBD, odd, even)
}

func inverseDCT() {
	var pairs [4]Mem // as in the kernel package's Basis
	for pair, first := range []int{0, 4, 1, 5} {
		pairs[pair] = shuffleTable(fmt.Sprint("frequencies", first), func(i int) int { return 2*first + i%4/2*4 + i%2 })
	}
	unmirror := shuffleTable("unmirror", func(i int) int { return i/8*4 + []int{0, 1, 2, 3, 11, 10, 9, 8}[i%8] })
	routine("inverseDCTAVX2", "func(dst []byte, stride int, blocks [][64]int16, steps, across, down *[64]int16, width, rows, last, back int)",
		"takes at least one block. Each of its first rows gets 8 bytes, after its mirror image has: those go back from the last.")
	dst, stride, block, steps, across, down := base("dst"), word("stride"), base("blocks"), word("steps"), word("across"), word("down")
	half, level, zero, width, back := constant(1<<9, 4), constant(257<<17, 4), constant(0, 4), word("width"), word("back")
	twoRows := func(at int) (left, right reg.VecVirtual) {
		scaled := apply(VPMULLW, Mem{Base: steps, Disp: at}, load(Mem{Base: block, Disp: at}))
		VMOVDQU(zero, Mem{Base: block, Disp: at})
		return mirrored(half, func(pair int) reg.VecVirtual {
			return apply(VPMADDWD, Mem{Base: across, Disp: 32 * pair}, apply(VPSHUFB, pairs[pair], scaled))
		})
	}
	interleave := func(a, b reg.VecVirtual) reg.VecVirtual {
		pair := YMM()
		VPBLENDW(U8(0b10101010), apply(VPSLLD, U8(16-10), b), apply(VPSRAD, U8(10), a), pair)
		return pair
	}
	repeat("block", length("blocks"), func() {
		rows := [4]reg.VecVirtual{YMM(), YMM(), YMM(), YMM()} // the pairs, with the right half of each row backwards
		for i := range 2 {
			upperLeft, upperRight := twoRows(64 * i)
			lowerLeft, lowerRight := twoRows(64*i + 32)
			left, right := interleave(upperLeft, lowerLeft), interleave(upperRight, lowerRight)
			VPERM2I128(U8(0x20), right, left, rows[i])
			VPERM2I128(U8(0x31), right, left, rows[2+i])
		}
		out, mirror, weights := copyOf(dst), word("last"), copyOf(down)
		ADDQ(dst, mirror)
		repeat("row", word("rows"), func() {
			upper, lower := mirrored(level, func(pair int) reg.VecVirtual {
				return apply(VPMADDWD, rows[pair], apply(VPBROADCASTD, Mem{Base: weights, Disp: 32 * pair}))
			})
			words, samples := apply(VPACKSSDW, apply(VPSRAD, U8(18), lower), apply(VPSRAD, U8(18), upper)), XMM()
			VEXTRACTI128(U8(1), words, samples)
			VPACKUSWB(samples, words.AsX(), samples)
			VPSHUFB(unmirror, samples, samples)
			VMOVHPS(samples, Mem{Base: mirror})
			VMOVQ(samples, Mem{Base: out})
			ADDQ(stride, out)
			SUBQ(back, mirror)
			ADDQ(U8(4), weights)
		})
		ADDQ(width, dst)
		ADDQ(U32(128), block)
	})
	finish()
}

// overlapping emits body for each block of size below the limit, which is at least that. The last block is moved
// back to end at the limit.
func overlapping(name string, limit reg.Register, size int, body func(at reg.Register)) {
	last := copyOf(limit)
	SUBQ(U8(size), last)
	loop(name, limit, size, func(at reg.Register) {
		CMPQ(at, last)
		CMOVQHI(last, at)
		body(at)
	})
}

func blendRows() {
	routine("blendRowsAVX2", "func(dst, src []byte, width, rows int, taps *uint32, perRow int)", "takes at least one row, of at least 32 bytes.")
	dst, src, width, taps, next := base("dst"), base("src"), word("width"), word("taps"), GP64()
	half, zero := constant(1<<13, 4), constant(0, 4)
	repeat("row", word("rows"), func() {
		overlapping("block", width, 32, func(at reg.Register) {
			column, sums := GP64(), [4]reg.VecVirtual{}
			LEAQ(element(src, at, 1), column)
			MOVQ(taps, next)
			for i := range sums {
				sums[i] = YMM()
				VMOVDQA(half, sums[i])
			}
			repeat("tap", word("perRow"), func() {
				first, second := GP64(), GP64()
				MOVL(Mem{Base: next}, first.As32())
				MOVL(Mem{Base: next, Disp: 4}, second.As32())
				a, b := load(element(column, first, 1)), load(element(column, second, 1))
				weights := apply(VPBROADCASTD, Mem{Base: next, Disp: 8})
				for i, pairs := range []reg.VecVirtual{apply(VPUNPCKLBW, b, a), apply(VPUNPCKHBW, b, a)} {
					VPADDD(apply(VPMADDWD, weights, apply(VPUNPCKLBW, zero, pairs)), sums[2*i], sums[2*i])
					VPADDD(apply(VPMADDWD, weights, apply(VPUNPCKHBW, zero, pairs)), sums[2*i+1], sums[2*i+1])
				}
				ADDQ(U8(12), next)
			})
			for _, sum := range sums {
				VPSRAD(U8(14), sum, sum)
			}
			VMOVDQU(apply(VPACKUSWB, apply(VPACKSSDW, sums[3], sums[2]), apply(VPACKSSDW, sums[1], sums[0])), element(dst, at, 1))
		})
		MOVQ(next, taps)
		ADDQ(width, dst)
	})
	finish()
}

func doubleRow() {
	routine("doubleRowAVX2", "func(dst, before []byte)", "takes the samples before at least 16 others, and reads two more.")
	dst, before, three, half := base("dst"), base("before"), constant(3, 2), constant(2, 2)
	overlapping("block", length("before"), 16, func(at reg.Register) {
		samples := func(from int) reg.VecVirtual { return apply(VPMOVZXBW, element(before, at, 1).Offset(from)) }
		own := apply(VPADDW, half, apply(VPMULLW, three, samples(1)))
		towards := func(from int) reg.VecVirtual { return apply(VPSRLW, U8(2), apply(VPADDW, own, samples(from))) }
		VMOVDQU(binary(VPOR, towards(0), apply(VPSLLW, U8(8), towards(2))), element(dst, at, 2))
	})
	finish()
}

func transposeBytes() {
	routine("transposeBytesAVX2", "func(dst, src []byte, width, height int)", "takes at least 8 rows of at least 16 bytes.")
	dst, src, width, height := base("dst"), base("src"), word("width"), word("height")
	corner := func(of, row, stride, column reg.Register) reg.Register {
		at := copyOf(row)
		IMULQ(stride, at)
		ADDQ(column, at)
		ADDQ(of, at)
		return at
	}
	overlapping("rows", height, 8, func(y reg.Register) {
		overlapping("columns", width, 16, func(x reg.Register) {
			in, out, rows := corner(src, y, width, x), corner(dst, x, height, y), [8]reg.VecVirtual{}
			for i := range rows {
				rows[i] = XMM()
				VMOVDQU(Mem{Base: in}, rows[i])
				ADDQ(width, in)
			}
			for range 3 { // each shuffle rotates the bits of a byte's place by one
				var shuffled [8]reg.VecVirtual
				for i := range 4 {
					shuffled[2*i], shuffled[2*i+1] = XMM(), XMM()
					VPUNPCKLBW(rows[i+4], rows[i], shuffled[2*i])
					VPUNPCKHBW(rows[i+4], rows[i], shuffled[2*i+1])
				}
				rows = shuffled
			}
			for _, two := range rows {
				VMOVQ(two, Mem{Base: out})
				VMOVHPS(two, element(out, height, 1))
				LEAQ(element(out, height, 2), out)
			}
		})
	})
	finish()
}

// placesOf returns the shuffle that puts 16 samples of one channel in their places in a third of 16 pixels.
func placesOf(channel, third int) Mem {
	return shuffleTable(fmt.Sprintf("rgbPlaces%d%d", channel, third), func(i int) int {
		if at := 16*third + i; at%3 == channel {
			return at / 3
		}
		return 0x80
	})
}

func interleaveRGB() {
	var places [3][3]Mem
	for i := range 9 {
		places[i/3][i%3] = placesOf(i/3, i%3)
	}
	routine("toRGBAVX2", "func(dst, luma, blue, red []byte, redToRed, redToGreen, blueToGreen, blueToBlue int)", "takes blocks of 32.")
	dst, luma, blue, red, middle, zero := base("dst"), base("luma"), base("blue"), base("red"), constant(128, 1), constant(0, 1)
	rr, rg, bg, bb := broadcast("redToRed", 2), broadcast("redToGreen", 2), broadcast("blueToGreen", 2), broadcast("blueToBlue", 2)
	add := func(to, v, factor reg.VecVirtual) reg.VecVirtual {
		return apply(VPADDW, to, apply(VPMULHRSW, v, factor))
	}
	loop("block", length("luma"), 32, func(at reg.Register) {
		ys, cbs, crs := load(element(luma, at, 1)), binary(VPXOR, element(blue, at, 1), middle), binary(VPXOR, element(red, at, 1), middle)
		var channels [3]reg.VecVirtual
		for half, unpack := range []func(...Op){VPUNPCKLBW, VPUNPCKHBW} {
			y, cb, cr := apply(unpack, zero, ys), apply(VPSRAW, U8(6), apply(unpack, cbs, zero)), apply(VPSRAW, U8(6), apply(unpack, crs, zero))
			for c, wide := range []reg.VecVirtual{add(y, cr, rr), add(add(y, cr, rg), cb, bg), add(y, cb, bb)} {
				if half == 1 {
					wide = apply(VPACKUSWB, wide, channels[c])
				}
				channels[c] = wide
			}
		}
		for third := range 3 {
			all := apply(VPSHUFB, places[0][third], channels[0])
			for c := 1; c < 3; c++ {
				VPOR(apply(VPSHUFB, places[c][third], channels[c]), all, all)
			}
			VMOVDQU(all.AsX(), Mem{Base: dst, Disp: 16 * third})
			VEXTRACTI128(U8(1), all, Mem{Base: dst, Disp: 48 + 16*third})
		}
		ADDQ(U8(96), dst)
	})
	finish()
}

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

// dot adds to sum the products of four vectors of pairs with the four pairs at an address.
func dot(sum reg.VecVirtual, vectors []reg.VecVirtual, pairs Mem) reg.VecVirtual {
	for i, v := range vectors {
		sum = apply(VPADDD, sum, apply(VPMADDWD, v, apply(VPBROADCASTD, pairs.Offset(4*i))))
	}
	return sum
}

func inverseDCT() {
	routine("inverseDCTAVX2", "func(dst []byte, stride int, blocks [][64]int16, steps, across, down *[64]int16, width, height int)",
		"takes at least one block, and writes 8 bytes to each of its rows.")
	dst, stride, block, steps, down := base("dst"), word("stride"), base("blocks"), word("steps"), word("down")
	var across []reg.VecVirtual
	for i, table := 0, word("across"); i < 4; i++ {
		across = append(across, load(Mem{Base: table, Disp: 32 * i}))
	}
	half, level, width := constant(1<<9, 4), constant(257<<17, 4), word("width")
	repeat("block", length("blocks"), func() {
		for at := 0; at < 128; at += 32 {
			VMOVDQU(apply(VPMULLW, Mem{Base: steps, Disp: at}, load(Mem{Base: block, Disp: at})), Mem{Base: block, Disp: at})
		}
		var rows []reg.VecVirtual // two in each, interleaved
		for at := 0; at < 128; at += 32 {
			even := apply(VPSRAD, U8(10), dot(half, across, Mem{Base: block, Disp: at}))
			odd := apply(VPSLLD, U8(16-10), dot(half, across, Mem{Base: block, Disp: at + 16}))
			pair, zero := YMM(), YMM()
			VPBLENDW(U8(0b10101010), odd, even, pair)
			VPXOR(zero, zero, zero)
			VMOVDQU(zero, Mem{Base: block, Disp: at})
			rows = append(rows, pair)
		}
		out, weights := copyOf(dst), copyOf(down)
		repeat("row", word("height"), func() {
			samples, high := apply(VPSRAD, U8(18), dot(level, rows, Mem{Base: weights})), XMM()
			VEXTRACTI128(U8(1), samples, high)
			VPACKSSDW(high, samples.AsX(), high)
			VPACKUSWB(high, high, high)
			VMOVQ(high, Mem{Base: out})
			ADDQ(stride, out)
			ADDQ(U8(16), weights)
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
	table := GLOBL(fmt.Sprintf("rgbPlaces%d%d", channel, third), RODATA|NOPTR)
	var halves [2]uint64
	for i := range 16 {
		from := uint64(0x80)
		if at := 16*third + i; at%3 == channel {
			from = uint64(at / 3)
		}
		halves[i/8] |= from << (i % 8 * 8)
	}
	DATA(0, U64(halves[0]))
	DATA(8, U64(halves[1]))
	return table
}

func interleaveRGB() {
	var places [3][3]Mem
	for i := range 9 {
		places[i/3][i%3] = placesOf(i/3, i%3)
	}
	routine("toRGBAVX2", "func(dst, luma, blue, red []byte, redToRed, redToGreen, blueToGreen, blueToBlue int)", "takes blocks of 16.")
	dst, luma, blue, red, middle := base("dst"), base("luma"), base("blue"), base("red"), constant(128, 2)
	rr, rg, bg, bb := broadcast("redToRed", 2), broadcast("redToGreen", 2), broadcast("blueToGreen", 2), broadcast("blueToBlue", 2)
	loop("block", length("luma"), 16, func(at reg.Register) {
		chroma := func(plane reg.Register) reg.VecVirtual {
			return apply(VPSLLW, U8(2), apply(VPSUBW, middle, apply(VPMOVZXBW, element(plane, at, 1))))
		}
		add := func(to, v, factor reg.VecVirtual) reg.VecVirtual {
			return apply(VPADDW, to, apply(VPMULHRSW, v, factor))
		}
		y, cb, cr := apply(VPMOVZXBW, element(luma, at, 1)), chroma(blue), chroma(red)
		var channels []reg.VecVirtual
		for _, wide := range []reg.VecVirtual{add(y, cr, rr), add(add(y, cr, rg), cb, bg), add(y, cb, bb)} {
			narrow := XMM()
			VEXTRACTI128(U8(1), wide, narrow)
			VPACKUSWB(narrow, wide.AsX(), narrow)
			channels = append(channels, narrow)
		}
		for third := range 3 {
			all, part := XMM(), XMM()
			VPSHUFB(places[0][third], channels[0], all)
			for c := 1; c < 3; c++ {
				VPSHUFB(places[c][third], channels[c], part)
				VPOR(part, all, all)
			}
			VMOVDQU(all, Mem{Base: dst, Disp: 16 * third})
		}
		ADDQ(U8(48), dst)
	})
	finish()
}

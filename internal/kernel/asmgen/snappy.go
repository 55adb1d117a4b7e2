package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["snappy"] = snappyFamily }

// Offsets in the kernel package's snappyTables.
const (
	tagLength = 1024 * iota
	tagOffsetMask
	tagOffsetAdd
	tagLeastQuick
	tagLeastValid
	repeatPatterns
)

// The layout of its snappySteps: for each byte of a block, the size of one element that starts there, then of two,
// then the length of its output, and then in two bytes the complement of its offset.
const (
	snappyBlock = 1024
	pairSteps   = snappyBlock + 32
	lengths     = 2 * pairSteps
	complements = 3 * pairSteps
)

// These complements stand for a quick literal, since no copy has an offset of 0, and for any element that is left to the slow way.
const complementOfZero, complementOfOne = 0xffff, 0xfffe

// mostBlockOutput is above what the elements that start in one block can give.
const mostBlockOutput = 32 << 10

type snappyDecoder struct {
	tables, steps reg.Register
	dst, out      reg.Register // the start of the output, and the next byte of it
	block, at     reg.Register // the next tag is at block+at
	tag, offset   reg.GPVirtual
	from          reg.Register // the bytes that the element yields
}

// snappyFamily emits a decoder whose speed is not bound by finding each tag from the one before. For a
// block of input, vectors work out where the next two tags would be if each byte were a tag. The loop
// then takes two elements for one dependent load, and treats a literal as a copy from the input.
// Far from both ends of the output, where no bounds need checking, vectors decode the elements too.
func snappyFamily() {
	TEXT("unsnappyAVX2", NOSPLIT, "func(dst, src []byte, written, read int, tables *uint32, steps *byte) (nowWritten, nowRead int)")
	Doc("unsnappyAVX2 starts blocks up to the end of src and pairs of elements up to the end of dst, and reaches beyond both.")
	Pragma("noescape")
	d := snappyDecoder{
		tables: Load(Param("tables"), GP64()), steps: Load(Param("steps"), GP64()),
		dst: base("dst"), out: Load(Param("written"), GP64()), block: base("src"), at: Load(Param("read"), GP64()),
		tag: GP64(), offset: GP64(), from: GP64(),
	}
	lastPair, lastBlock := length("dst"), length("src")
	ADDQ(d.dst, d.out)
	ADDQ(d.dst, lastPair)
	ADDQ(d.block, lastBlock)

	// The first block takes the way that is cheaper to start, since a long literal may end the call at once.
	d.startBlock(lastBlock)
	Label("outerBlock")
	d.findSteps("outerFind", func(_, _, _, _ reg.Register) {})
	d.pairs("outer", func() {
		CMPQ(d.out, lastPair)
		JA(LabelRef("done"))
	}, d.quickElement, func() {})

	Label("block")
	d.startBlock(lastBlock)
	LEAQ(Mem{Base: d.out, Disp: -complementOfZero}, d.from)
	CMPQ(d.from, d.dst)
	JL(LabelRef("outerBlock"))
	LEAQ(Mem{Base: d.out, Disp: mostBlockOutput}, d.from)
	CMPQ(d.from, lastPair)
	JA(LabelRef("outerBlock"))
	d.findSteps("innerFind", d.elementFinder())
	d.pairs("inner", func() {}, d.foundElement, d.locate)

	Label("done")
	SUBQ(d.dst, d.out)
	ADDQ(d.at, d.block)
	SUBQ(base("src"), d.block)
	Store(d.out, ReturnIndex(0))
	Store(d.block, ReturnIndex(1))
	finish()
}

func (d snappyDecoder) startBlock(lastBlock reg.Register) {
	ADDQ(d.at, d.block)
	XORQ(d.at, d.at)
	CMPQ(d.block, lastBlock)
	JA(LabelRef("done"))
}

// pairs emits the loop over a block. An element that is not quick leaves for the label that it is given.
func (d snappyDecoder) pairs(name string, beforePair func(), quick func(slow LabelRef), beforeSlow func()) {
	d.findPairSteps(name + "Steps")
	afterPair, slow := GP64(), LabelRef(name+"Slow")
	next := func() {
		CMPQ(d.at, U32(snappyBlock))
		JB(LabelRef(name))
		JMP(LabelRef("block"))
	}
	Label(name)
	beforePair()
	MOVBQZX(element(d.steps, d.at, 1).Offset(pairSteps), afterPair)
	ADDQ(d.at, afterPair)
	quick(slow)
	d.step()
	quick(slow)
	MOVQ(afterPair, d.at)
	next()

	Label(string(slow))
	beforeSlow()
	d.slowElement(name)
	d.step()
	next()
}

// vectorLoop emits body for every 32 bytes up to limit.
func vectorLoop(name string, limit int, body func(i reg.Register)) {
	end := GP64()
	MOVQ(U32(limit), end)
	loop(name, end, 32, body)
}

// findSteps also emits more, which is given each byte's kind and its upper six bits, and which are literals.
func (d snappyDecoder) findSteps(name string, more func(i, kinds, uppers, literals reg.Register)) {
	kindMask, lengthMask, zero := constant(3, 1), constant(63, 1), constant(0, 1)
	headerSizes := constant(0x05030202, 4) // by kind; a literal's includes the one byte that its length leaves out
	vectorLoop(name, pairSteps, func(i reg.Register) {
		tags := load(element(d.block, i, 1))
		kinds := binary(VPAND, kindMask, tags)
		uppers, literals := binary(VPAND, lengthMask, apply(VPSRLW, U8(2), tags)), apply(VPCMPEQB, zero, kinds)
		VMOVDQU(apply(VPADDB, binary(VPAND, uppers, literals), apply(VPSHUFB, kinds, headerSizes)), element(d.steps, i, 1))
		more(i, kinds, uppers, literals)
	})
}

// elementFinder returns what finds the lengths and the complements.
func (d snappyDecoder) elementFinder() func(i, kinds, uppers, literals reg.Register) {
	ones := constant(0xff, 1)
	// By kind: the bits of the length, what is added to them, and the longest that is quick.
	lengthMasks, leastLengths, longestQuick := constant(0x3f3f073f, 4), constant(0x01010401, 4), constant(0x0010100f, 4)
	return func(i, kinds, uppers, literals reg.Register) {
		masks := apply(VPSHUFB, kinds, lengthMasks)
		length := apply(VPADDB, binary(VPAND, uppers, masks), apply(VPSHUFB, kinds, leastLengths))
		VMOVDQU(length, element(d.steps, i, 1).Offset(lengths))
		low, high := load(element(d.block, i, 1).Offset(1)), YMM()
		inTag := binary(VPAND, masks, apply(VPSRLW, U8(3), uppers)) // a copy1 has three bits of each
		VPBLENDVB(apply(VPSLLW, U8(7), kinds), inTag, load(element(d.block, i, 1).Offset(2)), high)
		low, high = binary(VPXOR, ones, low), binary(VPXOR, ones, high)

		// An offset is too near if it is below the length: if its complement plus one less than that fills the low byte.
		reach := apply(VPADDB, ones, length)
		near := apply(VPCMPEQB, ones, binary(VPAND, high, apply(VPADDUSB, reach, low)))
		slow := binary(VPOR, binary(VPANDN, near, literals), apply(VPCMPGTB, apply(VPSHUFB, kinds, longestQuick), length))
		special := binary(VPOR, slow, literals)
		low, high = apply(VPADDB, slow, binary(VPOR, special, low)), binary(VPOR, special, high)
		for half, words := range []reg.VecVirtual{apply(VPUNPCKLBW, high, low), apply(VPUNPCKHBW, high, low)} {
			to := element(d.steps, i, 2).Offset(complements + 16*half)
			VMOVDQU(words.AsX(), to)
			VEXTRACTI128(U8(1), words, to.Offset(32))
		}
	}
}

// foundElement is quickElement for one that the vectors have decoded.
func (d snappyDecoder) foundElement(slow LabelRef) {
	literal := GP64()
	MOVWLZX(element(d.steps, d.at, 2).Offset(complements), d.offset.As32())
	CMPL(d.offset.As32(), U32(complementOfOne))
	JEQ(slow)
	LEAQ(element(d.out, d.offset, 1).Offset(-complementOfZero), d.from)
	LEAQ(element(d.block, d.at, 1).Offset(1), literal)
	CMOVQHI(literal, d.from)
	d.move(0)
	MOVBQZX(element(d.steps, d.at, 1).Offset(lengths), d.offset)
	ADDQ(d.offset, d.out)
}

// findPairSteps is right wherever the first step is at most 16, as that of a quick element is.
func (d snappyDecoder) findPairSteps(name string) {
	places, pastFirst, sixteen := YMM(), constant(0x70, 1), constant(16, 1)
	VBROADCASTI128(Mem{Base: d.tables, Disp: repeatPatterns + 15*64}, places)
	vectorLoop(name, snappyBlock, func(i reg.Register) {
		here := element(d.steps, i, 1)
		first := load(here)
		next := apply(VPADDB, places, first)
		// A shuffle gives zero for an index with its top bit set, so exactly one of these finds the second step.
		near := apply(VPSHUFB, apply(VPADDB, pastFirst, next), first)
		far := apply(VPSHUFB, apply(VPSUBB, sixteen, next), load(here.Offset(16)))
		VMOVDQU(apply(VPADDB, first, apply(VPADDB, near, far)), here.Offset(pairSteps))
	})
}

func (d snappyDecoder) byTag(table int) Mem { return element(d.tables, d.tag, 4).Offset(table) }

// locate finds the next element's tag, its offset, and the bytes that it yields.
func (d snappyDecoder) locate() {
	here, literal := element(d.block, d.at, 1), GP64()
	MOVBQZX(here, d.tag)
	MOVL(here.Offset(1), d.offset.As32())
	ANDL(d.byTag(tagOffsetMask), d.offset.As32())
	ADDL(d.byTag(tagOffsetAdd), d.offset.As32())
	MOVQ(d.out, d.from)
	SUBQ(d.offset, d.from)
	CMPQ(d.from, d.dst)
	JL(LabelRef("done"))
	LEAQ(here.Offset(1), literal)
	TESTB(U8(3), d.tag.As8())
	CMOVQEQ(literal, d.from)
}

// quickElement decodes an element that one move can make.
func (d snappyDecoder) quickElement(slow LabelRef) {
	d.locate()
	CMPL(d.offset.As32(), d.byTag(tagLeastQuick))
	JB(slow)
	d.move(0)
	d.advanceOutput()
}

// slowElement decodes an element of up to 64 bytes, which may overlap its own output.
func (d snappyDecoder) slowElement(name string) {
	CMPL(d.offset.As32(), d.byTag(tagLeastValid))
	JB(LabelRef("done"))
	DECQ(d.offset) // a literal's wraps around
	CMPQ(d.offset, U8(16))
	JB(LabelRef(name + "Repeat"))
	for i := 0; i < 64; i += 16 {
		d.move(i)
	}
	JMP(LabelRef(name + "Moved"))

	Label(name + "Repeat")
	seed, repeated := XMM(), XMM()
	SHLQ(U8(6), d.offset)
	VMOVDQU(Mem{Base: d.from}, seed)
	for i := 0; i < 64; i += 16 {
		VPSHUFB(element(d.tables, d.offset, 1).Offset(repeatPatterns+i), seed, repeated)
		VMOVDQU(repeated, Mem{Base: d.out, Disp: i})
	}
	Label(name + "Moved")
	d.advanceOutput()
}

func (d snappyDecoder) move(displacement int) {
	bytes := XMM()
	VMOVDQU(Mem{Base: d.from, Disp: displacement}, bytes)
	VMOVDQU(bytes, Mem{Base: d.out, Disp: displacement})
}

func (d snappyDecoder) advanceOutput() {
	MOVL(d.byTag(tagLength), d.offset.As32())
	ADDQ(d.offset, d.out)
}

func (d snappyDecoder) step() {
	MOVBQZX(element(d.steps, d.at, 1), d.tag)
	ADDQ(d.tag, d.at)
}

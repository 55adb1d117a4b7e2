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

// The layout of its snappySteps: for each byte of a block, the size of one element that starts there, then of two.
const (
	snappyBlock = 1024
	pairSteps   = snappyBlock + 32
)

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
func snappyFamily() {
	TEXT("unsnappyAVX2", NOSPLIT, "func(dst, src []byte, written, read int, tables *uint32, steps *byte) (nowWritten, nowRead int)")
	Doc("unsnappyAVX2 starts blocks up to the end of src and pairs of elements up to the end of dst, and reaches beyond both.")
	Pragma("noescape")
	d := snappyDecoder{
		tables: Load(Param("tables"), GP64()), steps: Load(Param("steps"), GP64()),
		dst: base("dst"), out: Load(Param("written"), GP64()), block: base("src"), at: Load(Param("read"), GP64()),
		tag: GP64(), offset: GP64(), from: GP64(),
	}
	lastPair, lastBlock, afterPair := length("dst"), length("src"), GP64()
	ADDQ(d.dst, d.out)
	ADDQ(d.dst, lastPair)
	ADDQ(d.block, lastBlock)

	Label("block")
	ADDQ(d.at, d.block)
	XORQ(d.at, d.at)
	CMPQ(d.block, lastBlock)
	JA(LabelRef("done"))
	d.findSteps()
	d.findPairSteps()

	Label("pair")
	CMPQ(d.out, lastPair)
	JA(LabelRef("done"))
	MOVBQZX(element(d.steps, d.at, 1).Offset(pairSteps), afterPair)
	ADDQ(d.at, afterPair)
	d.quickElement()
	d.step()
	d.quickElement()
	MOVQ(afterPair, d.at)
	d.nextPair()

	Label("slow")
	d.slowElement()
	d.step()
	d.nextPair()

	Label("done")
	SUBQ(d.dst, d.out)
	ADDQ(d.at, d.block)
	SUBQ(base("src"), d.block)
	Store(d.out, ReturnIndex(0))
	Store(d.block, ReturnIndex(1))
	finish()
}

// vectorLoop emits body for every 32 bytes up to limit.
func vectorLoop(name string, limit int, body func(i reg.Register)) {
	end := GP64()
	MOVQ(U32(limit), end)
	loop(name, end, 32, body)
}

func (d snappyDecoder) findSteps() {
	kindMask, lengthMask, zero := constant(3, 1), constant(63, 1), constant(0, 1)
	headerSizes := constant(0x05030202, 4) // by kind; a literal's includes the one byte that its length leaves out
	vectorLoop("steps", pairSteps, func(i reg.Register) {
		tags := load(element(d.block, i, 1))
		kinds := binary(VPAND, kindMask, tags)
		lengths := binary(VPAND, lengthMask, apply(VPSRLW, U8(2), tags))
		literals := binary(VPAND, lengths, apply(VPCMPEQB, zero, kinds))
		VMOVDQU(apply(VPADDB, literals, apply(VPSHUFB, kinds, headerSizes)), element(d.steps, i, 1))
	})
}

// findPairSteps is right wherever the first step is at most 16, as that of a quick element is.
func (d snappyDecoder) findPairSteps() {
	places, pastFirst, sixteen := YMM(), constant(0x70, 1), constant(16, 1)
	VBROADCASTI128(Mem{Base: d.tables, Disp: repeatPatterns + 15*64}, places)
	vectorLoop("pairSteps", snappyBlock, func(i reg.Register) {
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

// quickElement decodes an element that one move can make, and leaves for "slow" with any other.
func (d snappyDecoder) quickElement() {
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
	CMPL(d.offset.As32(), d.byTag(tagLeastQuick))
	JB(LabelRef("slow"))
	d.move(0)
	d.advanceOutput()
}

// slowElement decodes an element of up to 64 bytes, which may overlap its own output.
func (d snappyDecoder) slowElement() {
	CMPL(d.offset.As32(), d.byTag(tagLeastValid))
	JB(LabelRef("done"))
	DECQ(d.offset) // a literal's wraps around
	CMPQ(d.offset, U8(16))
	JB(LabelRef("repeat"))
	for i := 0; i < 64; i += 16 {
		d.move(i)
	}
	JMP(LabelRef("moved"))

	Label("repeat")
	seed, repeated := XMM(), XMM()
	SHLQ(U8(6), d.offset)
	VMOVDQU(Mem{Base: d.from}, seed)
	for i := 0; i < 64; i += 16 {
		VPSHUFB(element(d.tables, d.offset, 1).Offset(repeatPatterns+i), seed, repeated)
		VMOVDQU(repeated, Mem{Base: d.out, Disp: i})
	}
	Label("moved")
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

func (d snappyDecoder) nextPair() {
	CMPQ(d.at, U32(snappyBlock))
	JB(LabelRef("pair"))
	JMP(LabelRef("block"))
}

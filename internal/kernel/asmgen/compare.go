package main

import (
	"strconv"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPS and VCMPPD. Only the unordered ones hold for NaN.
const (
	equal             = U8(0x00)
	unordered         = U8(0x03)
	ordered           = U8(0x07)
	notGreaterOrEqual = U8(0x19)
	lessOrEqual       = U8(0x12)
	greaterOrEqual    = U8(0x1d)
)

// width is the instructions for elements of one size.
type width struct {
	size                               int
	sub, equal, greater, compareFloats func(...Op)
}

func (w width) bits() string { return strconv.Itoa(8 * w.size) }

func (s selector) comparisons() {
	for _, w := range []width{
		{1, VPSUBB, VPCMPEQB, VPCMPGTB, nil},
		{2, VPSUBW, VPCMPEQW, VPCMPGTW, nil},
		{4, VPSUBD, VPCMPEQD, VPCMPGTD, VCMPPS},
		{8, VPSUBQ, VPCMPEQQ, VPCMPGTQ, VCMPPD},
	} {
		s.span(w)
		if w.size >= 4 {
			s.integerPairs(w)
			s.floats(w)
		}
	}
}

func (s selector) span(w width) {
	s.begin("span"+w.bits()+"AVX2", "values []uint"+w.bits()+", lo, span uint64", "selects where value-lo <= span, unsigned.")
	Comment("AVX2 compares signed numbers, so both sides have their top bits inverted.")
	top := constant(1<<(8*w.size-1), w.size)
	lo, span := binary(VPXOR, top, broadcast("lo", w.size)), binary(VPXOR, top, broadcast("span", w.size))
	s.compare(w, U32(0xff), []string{"values"}, func(v []reg.VecVirtual) reg.VecVirtual {
		return apply(w.greater, span, apply(w.sub, lo, v[0]))
	})
}

func (s selector) integerPairs(w width) {
	params := "values, others []uint" + w.bits() + ", invert uint32"
	s.begin("equal"+w.bits()+"AVX2", params, "selects equal pairs.")
	s.comparePairs(w, func(x, y reg.VecVirtual) reg.VecVirtual { return apply(w.equal, x, y) })

	s.begin("less"+w.bits()+"AVX2", params+", top uint64", "inverts the bits in top and compares as signed.")
	top := broadcast("top", w.size)
	s.comparePairs(w, func(x, y reg.VecVirtual) reg.VecVirtual {
		return apply(w.greater, binary(VPXOR, top, x), binary(VPXOR, top, y))
	})
}

func (s selector) floats(w width) {
	holds := func(x reg.VecVirtual, predicate U8, y reg.VecVirtual) reg.VecVirtual {
		return apply(w.compareFloats, predicate, y, x)
	}
	slice := " []float" + w.bits() + ", invert uint32"
	s.begin("betweenFloat"+w.bits()+"AVX2", "values"+slice+", lo, hi uint64", "is given the bits of its bounds.")
	lo, hi := broadcast("lo", w.size), broadcast("hi", w.size)
	s.compare(w, Load(Param("invert"), GP32()), []string{"values"}, func(v []reg.VecVirtual) reg.VecVirtual {
		return binary(VPAND, holds(v[0], greaterOrEqual, lo), holds(v[0], lessOrEqual, hi))
	})

	s.begin("equalFloat"+w.bits()+"AVX2", "values, others"+slice, "takes NaN to equal NaN.")
	s.comparePairs(w, func(x, y reg.VecVirtual) reg.VecVirtual {
		return binary(VPOR, holds(x, equal, y), binary(VPAND, holds(x, unordered, x), holds(y, unordered, y)))
	})

	s.begin("lessFloat"+w.bits()+"AVX2", "values, others"+slice, "takes NaN to be greatest.")
	s.comparePairs(w, func(x, y reg.VecVirtual) reg.VecVirtual {
		return binary(VPAND, holds(x, notGreaterOrEqual, y), holds(x, ordered, x))
	})
}

func (s selector) comparePairs(w width, test func(x, y reg.VecVirtual) reg.VecVirtual) {
	s.compare(w, Load(Param("invert"), GP32()), []string{"values", "others"}, func(v []reg.VecVirtual) reg.VecVirtual {
		return test(v[0], v[1])
	})
}

// compare emits a selection whose test takes a vector from each slice and sets the elements that pass, or
// those that fail if invert is 0xff.
func (s selector) compare(w width, invert Op, slices []string, test func([]reg.VecVirtual) reg.VecVirtual) {
	var bases []reg.Register
	for _, slice := range slices {
		bases = append(bases, base(slice))
	}
	s.run(func(row reg.Register) reg.GPVirtual {
		mask := w.mask(func(offset int) reg.VecVirtual {
			var vectors []reg.VecVirtual
			for _, base := range bases {
				vectors = append(vectors, w.load(element(base, row, w.size).Offset(offset)))
			}
			return test(vectors)
		})
		XORL(invert, mask.As32())
		return mask
	})
}

// load reads a whole vector, or eight elements if those are less.
func (w width) load(from Mem) reg.VecVirtual {
	v := YMM()
	switch w.size {
	case 1:
		VMOVQ(from, v.AsX())
	case 2:
		VMOVDQU(from, v.AsX())
	default:
		VMOVDQU(from, v)
	}
	return v
}

// mask gives a bit for each of eight elements, from the test of the vector at a byte offset.
func (w width) mask(test func(offset int) reg.VecVirtual) reg.GPVirtual {
	switch w.size {
	case 1:
		return signs(apply(VPMOVSXBD, test(0).AsX()))
	case 2:
		return signs(apply(VPMOVSXWD, test(0).AsX()))
	case 4:
		return signs(test(0))
	}
	low, high := GP64(), GP64()
	VMOVMSKPD(test(0), low.As32())
	VMOVMSKPD(test(32), high.As32())
	SHLL(U8(4), high.As32())
	ORL(high.As32(), low.As32())
	return low
}

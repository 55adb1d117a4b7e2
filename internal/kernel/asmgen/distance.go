package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["distance"] = distanceFamily }

func distanceFamily() {
	type vec = reg.VecVirtual
	for _, bits := range [][2]int{{32, 32}, {32, 64}, {64, 64}} {
		sumsOf("dot", bits, 1, func(x, y vec) []vec { return []vec{apply(VMULPD, x, y)} })
		sumsOf("squaredDistance", bits, 1, func(x, y vec) []vec {
			difference := apply(VSUBPD, y, x)
			return []vec{apply(VMULPD, difference, difference)}
		})
		sumsOf("products", bits, 3, func(x, y vec) []vec { return []vec{apply(VMULPD, x, y), apply(VMULPD, x, x), apply(VMULPD, y, y)} })
	}
}

// sumsOf emits a routine that adds up so many terms of the elements of two vectors, in eight lanes of doubles each.
func sumsOf(name string, bits [2]int, count int, terms func(x, y reg.VecVirtual) []reg.VecVirtual) {
	routine(fmt.Sprintf("%s%dx%dAVX2", name, bits[0], bits[1]),
		fmt.Sprintf("func(sums *[3][8]float64, a []float%d, b []float%d)", bits[0], bits[1]), "takes blocks of 8.")
	a, b := base("a"), base("b")
	sums := make([]reg.VecVirtual, 2*count)
	for i := range sums {
		sums[i] = constant(0, 8)
	}
	loop("block", length("a"), 8, func(row reg.Register) {
		for half := range 2 {
			for i, term := range terms(doubles(a, row, 4*half, bits[0]), doubles(b, row, 4*half, bits[1])) {
				VADDPD(term, sums[2*i+half], sums[2*i+half])
			}
		}
	})
	out := Load(Param("sums"), GP64())
	for i, sum := range sums {
		VMOVUPD(sum, Mem{Base: out, Disp: 32 * i})
	}
	finish()
}

// doubles loads four floats of so many bits, from skip elements past row.
func doubles(values, row reg.Register, skip, bits int) reg.VecVirtual {
	from := element(values, row, bits/8).Offset(skip * bits / 8)
	if bits == 32 {
		return apply(VCVTPS2PD, from)
	}
	return load(from)
}

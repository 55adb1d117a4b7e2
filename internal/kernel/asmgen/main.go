// Command asmgen writes the AVX2 twins of one family of the kernel package's loops.
//
// Each routine is given whole blocks only: its Go caller cuts the slices to a multiple of the block, and
// checks that they are long enough. As in Go's assembler, an instruction's result is its last operand.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // so that the code reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

var families = map[string]func(){
	"unpack": unpackFamily,
	"select": selectFamily,
	"max":    maxFamily,
	"hash":   hashFamily,
}

func main() {
	flag.Parse()
	family, ok := families[flag.Arg(0)]
	if !ok {
		log.Fatalf("unknown family %q", flag.Arg(0))
	}
	ConstraintExpr("!purego")
	family()
	Generate()
}

func routine(name, signature, doc string) {
	TEXT(name, NOSPLIT, signature)
	Doc(name + " " + doc)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func base(slice string) reg.Register   { return Load(Param(slice).Base(), GP64()) }
func length(slice string) reg.Register { return Load(Param(slice).Len(), GP64()) }

// element addresses the element of size bytes at index.
func element(base, index reg.Register, size int) Mem {
	return Mem{Base: base, Index: index, Scale: uint8(size)}
}

// broadcast returns a vector with the low size bytes of a parameter in every element.
func broadcast(param string, size int) reg.VecVirtual {
	return spread(Load(Param(param), GP64()), size)
}

// constant returns a vector with value in every element of size bytes.
func constant(value uint64, size int) reg.VecVirtual {
	word := GP64()
	MOVQ(U64(value), word)
	return spread(word, size)
}

func spread(word reg.Register, size int) reg.VecVirtual {
	v := YMM()
	VMOVQ(word, v.AsX())
	map[int]func(...Op){1: VPBROADCASTB, 2: VPBROADCASTW, 4: VPBROADCASTD, 8: VPBROADCASTQ}[size](v.AsX(), v)
	return v
}

// apply emits an instruction whose result is a new vector, and returns that.
func apply(instruction func(...Op), operands ...Op) reg.VecVirtual {
	result := YMM()
	instruction(append(operands, result)...)
	return result
}

// binary is apply for the instructions that take exactly two operands.
func binary(instruction func(a, b, result Op), a, b Op) reg.VecVirtual {
	result := YMM()
	instruction(a, b, result)
	return result
}

// loop emits body for every step rows up to the limit, and returns the register that counts the rows.
// The body may leave early by jumping to the label of the loop's name followed by "Done".
func loop(name string, limit reg.Register, step int, body func(row reg.Register)) reg.Register {
	row := GP64()
	XORQ(row, row)
	TESTQ(limit, limit)
	JZ(LabelRef(name + "Done"))
	Label(name)
	body(row)
	ADDQ(U8(step), row)
	CMPQ(row, limit)
	JB(LabelRef(name))
	Label(name + "Done")
	return row
}

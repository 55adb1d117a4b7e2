package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestReadCoefficients(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		for round := range 300 {
			var table StepTable
			for i := range table {
				table[i] = Step{uint8(1 + r.IntN(MostStepBits)), uint8(1 + r.IntN(1+round%4)), int16(r.Uint32())}
				if round%3 == 0 {
					table[i].Bits = MostStepBits
				} else if r.IntN(50) == 0 {
					table[i] = []Step{{Advance: NoStep}, {4, EndOfBlock, 0}}[r.IntN(2)]
				}
			}
			places := [256]uint8(generate(t, 256, func() uint8 { return uint8(r.IntN(64)) }))
			data, at := randomBytes(t, r, 63*MostStepBits/8+16+r.IntN(12)), r.IntN(8)
			number := func(bits int) (n int) {
				for i := at; i < at+bits; i++ {
					n = 2*n + int(data[i/8]>>(7-i%8)&1)
				}
				return n
			}
			var got, want Block
			from, k := Bits{Data: data}, uint8(r.IntN(1+r.IntN(63)))
			from.Fill()
			from.Skip(uint8(at))
			end := ReadCoefficients(&got, &from, &table, &places, k)
			for k < 63 {
				step := table[number(LookupBits)]
				k += step.Advance
				want[places[k]] = int16(number(int(step.Bits))) + step.Offset
				at += int(step.Bits)
			}
			if k >= NoStep {
				got[places[k]], want[places[k]] = 0, 0 // it is no value
			}
			if end != k || got != want || 8*from.Next-int(from.Count) != at {
				t.Fatalf("round %d: got %v up to %d, want %v up to %d", round, got, end, want, k)
			}
		}
	})
}

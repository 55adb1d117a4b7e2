package dialect

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestModIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	edges := []float64{0, math.Copysign(0, -1), 0.1, 0.3, 1, -3, 1 << 53, math.MaxFloat64, math.SmallestNonzeroFloat64, math.Inf(1), math.NaN()}
	draw := func() float64 {
		return [...]float64{edges[r.IntN(len(edges))], math.Float64frombits(r.Uint64()), math.Ldexp(r.NormFloat64(), r.IntN(60)), float64(r.IntN(99)) / 10}[r.IntN(4)]
	}
	for range 200_000 {
		x, y := draw(), draw()
		if got, want := mod(x, y), math.Mod(x, y); math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
			t.Fatalf("mod(%v, %v) = %v, want %v", x, y, got, want)
		}
	}
}

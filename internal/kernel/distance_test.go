package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func TestVectorSums(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		checkVectorSums[float32, float32](t, r)
		checkVectorSums[float32, float64](t, r)
		checkVectorSums[float64, float32](t, r)
		checkVectorSums[float64, float64](t, r)
	})
}

func checkVectorSums[A, B types.Float](t *testing.T, r *rand.Rand) {
	for _, n := range lengths() {
		a, b := generate(t, n, func() A { return A(r.NormFloat64()) }), generate(t, n, func() B { return B(3 * r.NormFloat64()) })
		all := func() [5]float64 {
			ab, aa, bb := Products(a, b)
			return [...]float64{Dot(a, b), SquaredDistance(a, b), ab, aa, bb}
		}
		var want [5]float64
		for i := range a {
			x, y := float64(a[i]), float64(b[i])
			for place, term := range [...]float64{x * y, (x - y) * (x - y), x * y, x * x, y * y} {
				want[place] += term
			}
		}
		got, was := all(), assembly.Load()
		for place := range want {
			if math.Abs(got[place]-want[place]) > 1e-9 {
				t.Fatalf("%d of %T and %T: got %v, want %v", n, a, b, got, want)
			}
		}
		SetAssembly(false)
		portable := all()
		if SetAssembly(was); got != portable {
			t.Fatalf("%d of %T and %T: got %v, but %v without assembly", n, a, b, got, portable)
		}
	}
}

func BenchmarkProducts(b *testing.B) {
	x, y := make([]float32, 768), make([]float32, 768)
	b.SetBytes(768 * 4)
	for b.Loop() {
		Products(x, y)
	}
}

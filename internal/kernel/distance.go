package kernel

import "github.com/tailrace-engine/tailrace/internal/types"

//go:generate go -C asmgen run . -pkg kernel -out ../distance_avx2_amd64.s -stubs ../distance_avx2_amd64.go distance

// The sums here are of doubles, and element i goes to lane i%8. Each product is rounded before it is added, which the
// conversions around them demand of the compiler. So every CPU gives the same bits, and the same nearest neighbours.
// The two vectors must be equally long.

type lanes = [3][8]float64

type vectorSum uint8

const (
	sumDot vectorSum = iota
	sumSquaredDistance
	sumProducts
)

func total(l *[8]float64) float64 {
	return l[0] + l[4] + (l[1] + l[5]) + (l[2] + l[6] + (l[3] + l[7]))
}

// Dot returns the sum of the products of corresponding elements.
func Dot[A, B types.Float](a []A, b []B) float64 {
	var sums lanes
	for i := vectorSumTwin(sumDot, &sums, a, b[:len(a)]); i < len(a); i++ {
		sums[0][i&7] += float64(float64(a[i]) * float64(b[i]))
	}
	return total(&sums[0])
}

// SquaredDistance returns the sum of the squares of the differences.
func SquaredDistance[A, B types.Float](a []A, b []B) float64 {
	var sums lanes
	for i := vectorSumTwin(sumSquaredDistance, &sums, a, b[:len(a)]); i < len(a); i++ {
		difference := float64(a[i]) - float64(b[i])
		sums[0][i&7] += float64(difference * difference)
	}
	return total(&sums[0])
}

// Products returns the [Dot] of a with b, and of each with itself.
func Products[A, B types.Float](a []A, b []B) (ab, aa, bb float64) {
	var sums lanes
	for i := vectorSumTwin(sumProducts, &sums, a, b[:len(a)]); i < len(a); i++ {
		x, y := float64(a[i]), float64(b[i])
		sums[0][i&7] += float64(x * y)
		sums[1][i&7] += float64(x * x)
		sums[2][i&7] += float64(y * y)
	}
	return total(&sums[0]), total(&sums[1]), total(&sums[2])
}

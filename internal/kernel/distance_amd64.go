//go:build !purego

package kernel

import "github.com/tailrace-engine/tailrace/internal/types"

// The routines are called by name, since through a table the sums would escape to the heap.
func vectorSumTwin[A, B types.Float](sum vectorSum, sums *lanes, a []A, b []B) int {
	if a = blocks(a, 8); len(a) == 0 {
		return 0
	}
	sizeA, sizeB := sizeOf[A](), sizeOf[B]()
	if sizeA > sizeB {
		vectorSumTwin(sum, sums, b[:len(a)], a)
		sums[1], sums[2] = sums[2], sums[1]
		return len(a)
	}
	switch {
	case sum == sumDot && sizeB == 4:
		dot32x32AVX2(sums, as[float32](a), as[float32](b))
	case sum == sumDot && sizeA == 4:
		dot32x64AVX2(sums, as[float32](a), as[float64](b))
	case sum == sumDot:
		dot64x64AVX2(sums, as[float64](a), as[float64](b))
	case sum == sumSquaredDistance && sizeB == 4:
		squaredDistance32x32AVX2(sums, as[float32](a), as[float32](b))
	case sum == sumSquaredDistance && sizeA == 4:
		squaredDistance32x64AVX2(sums, as[float32](a), as[float64](b))
	case sum == sumSquaredDistance:
		squaredDistance64x64AVX2(sums, as[float64](a), as[float64](b))
	case sizeB == 4:
		products32x32AVX2(sums, as[float32](a), as[float32](b))
	case sizeA == 4:
		products32x64AVX2(sums, as[float32](a), as[float64](b))
	default:
		products64x64AVX2(sums, as[float64](a), as[float64](b))
	}
	return len(a)
}

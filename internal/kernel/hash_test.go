package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHashLoopsAgreeWithMix(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		for _, n := range lengths() {
			seed, first, second := r.Uint64(), generate(t, n, r.Uint64), generate(t, n, r.Uint64)
			hashes := generate(t, n, r.Uint64)
			HashWords(hashes, first, seed)
			once := slices.Clone(hashes)
			MixWords(hashes, second)
			for i := range n {
				if want := Mix(seed, first[i]); once[i] != want || hashes[i] != Mix(want, second[i]) {
					t.Fatalf("word %d of %d differs", i, n)
				}
			}
		}
	})
}

// Processes must agree on partitions. These values were worked out with Python's integers.
func TestMixIsFixed(t *testing.T) {
	for _, c := range [][3]uint64{{0, 1, 0x6af9a52aa035ebd0}, {1, 0, 0x721b350fec52bb41}, {7, 1099511627776, 0x5f1a851b5ffcd82e}} {
		if got := Mix(c[0], c[1]); got != c[2] {
			t.Errorf("Mix(%#x, %#x) = %#x, want %#x", c[0], c[1], got, c[2])
		}
	}
}

// checkEven fails if each 8 bits of the hashes of 0, 1, 2, ... fill their buckets less evenly than chance would.
func checkEven(t *testing.T, what any, hash func(i uint64) uint64) {
	t.Helper()
	const buckets, perBucket = 256, 32
	var counts [15][buckets]float64
	for i := range uint64(buckets * perBucket) {
		h := hash(i)
		for window := range counts {
			counts[window][h>>(4*window)%buckets]++
		}
	}
	for window := range counts {
		chiSquared := 0.0
		for _, count := range counts[window] {
			chiSquared += (count - perBucket) * (count - perBucket) / perBucket
		}
		if chiSquared > buckets+6*math.Sqrt(2*buckets) {
			t.Errorf("%v: bits from %d have χ² = %.0f", what, 4*window, chiSquared)
		}
	}
}

func TestMixSpreadsRegularKeys(t *testing.T) {
	strides := []uint64{3, 10, 1000, 86400e6, 1<<32 + 1}
	for shift := range 52 {
		strides = append(strides, 1<<shift)
	}
	for _, stride := range strides {
		for _, seed := range []uint64{0, 1, 0x243f6a8885a308d3} {
			checkEven(t, []uint64{seed, stride}, func(i uint64) uint64 { return Mix(seed, i*stride) })
		}
	}
	for seed := range uint64(200) { // two equal halves, which the first shift folds onto each other
		checkEven(t, seed, func(i uint64) uint64 { return Mix(seed, i<<32|i) })
	}
	checkEven(t, "floats", func(i uint64) uint64 { return Mix(0, math.Float64bits(float64(i))) })
	checkEven(t, "grid", func(i uint64) uint64 { return Mix(Mix(0, i/90), i%90) })
}

func TestMixSeedsAreIndependent(t *testing.T) {
	var partition []uint64
	for key := uint64(0); len(partition) < 1<<13; key++ {
		if Mix(1, key)>>60 == 0 {
			partition = append(partition, key)
		}
	}
	checkEven(t, "one partition", func(i uint64) uint64 { return Mix(2, partition[i]) })
}

func TestMixTellsPairsApart(t *testing.T) {
	seen := map[uint64]bool{}
	for a := range uint64(200) {
		for b := range uint64(200) {
			seen[Mix(a, b)], seen[Mix(Mix(999, a), b)] = true, true
		}
	}
	if len(seen) != 2*200*200 {
		t.Errorf("only %d distinct hashes", len(seen))
	}
}

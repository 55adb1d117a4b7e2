package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachWay runs a test with and without assembly, on the same random numbers.
func eachWay(t *testing.T, test func(t *testing.T, r *rand.Rand)) {
	defer SetAssembly(assembly.Load())
	for name, on := range map[string]bool{"portable": false, "assembly": true} {
		t.Run(name, func(t *testing.T) {
			if on && !hasTwins {
				t.Skip("there is no assembly for this CPU or build")
			}
			SetAssembly(on)
			test(t, rand.New(rand.NewPCG(1, 2)))
		})
	}
}

// lengths has every length up to several blocks, and a few about the size of a batch.
func lengths() []int {
	all := []int{255, 504, 2047, 2048}
	for n := range 42 {
		all = append(all, n)
	}
	return all
}

// generate returns n elements that end at a fence.
func generate[T any](t testing.TB, n int, next func() T) []T {
	values := fenced[T](t, n)
	for i := range values {
		values[i] = next()
	}
	return values
}

func oneOf[T any](r *rand.Rand, choices []T) func() T {
	return func() T { return choices[r.IntN(len(choices))] }
}

// checkSelection compares a selection among so many rows with a plain loop.
func checkSelection(t *testing.T, what any, rows int, run func(sel []uint32) []uint32, passes func(row int) bool) {
	t.Helper()
	var want []uint32
	for row := range rows {
		if passes(row) {
			want = append(want, uint32(row))
		}
	}
	if got := run(fenced[uint32](t, rows+Slack)[:0]); !slices.Equal(got, want) {
		t.Fatalf("%v, %d rows:\n got %v\nwant %v", what, rows, got, want)
	}
}

func TestUnpack(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		for width := range 33 {
			for _, n := range lengths() {
				for _, spare := range []int{0, r.IntN(40)} {
					src := generate(t, (n*width+7)/8+spare, func() byte { return byte(r.Uint32()) })
					want := make([]uint32, n)
					for i := range n * width {
						want[i/width] |= uint32(src[i/8]>>(i%8)&1) << (i % width)
					}
					got := generate(t, n, r.Uint32)
					if Unpack(got, src, width); !slices.Equal(got, want) {
						t.Fatalf("width %d, %d values:\n got %v\nwant %v", width, n, got, want)
					}
				}
			}
		}
	})
}

func TestUnpackExampleInParquetSpecification(t *testing.T) {
	eachWay(t, func(t *testing.T, _ *rand.Rand) {
		got := make([]uint32, 8)
		Unpack(got, []byte{0b10001000, 0b11000110, 0b11111010}, 3)
		if !slices.Equal(got, []uint32{0, 1, 2, 3, 4, 5, 6, 7}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestMax(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		for _, n := range lengths() {
			for range 40 {
				values := generate(t, n, r.Uint32)
				if got, want := Max(values), slices.Max(append(values, 0)); got != want {
					t.Fatalf("Max(%v) = %d, want %d", values, got, want)
				}
				if got, want := ^MaxFlipped(values, math.MaxUint32), slices.Min(append(values, math.MaxUint32)); got != want {
					t.Fatalf("the least of %v is %d, want %d", values, got, want)
				}
			}
		}
	})
}

func TestSpread(t *testing.T) {
	eachWay(t, testSpread[uint32])
	eachWay(t, testSpread[uint64])
}

func testSpread[T uint32 | uint64](t *testing.T, r *rand.Rand) {
	for _, n := range lengths() {
		for _, share := range []float64{0, 0.05, 0.5, 0.95, 1} {
			filler, present := T(r.Uint64()), fenced[byte](t, (n+7)/8)
			want, wantNulls := slices.Repeat([]T{filler}, n), make([]bool, n)
			var values []T
			for row := range n {
				if wantNulls[row] = r.Float64() >= share; !wantNulls[row] {
					want[row] = T(r.Uint64())
					values, present[row/8] = append(values, want[row]), present[row/8]|1<<(row%8)
				}
			}
			got, nulls, src := fenced[T](t, n), fenced[bool](t, n), fenced[T](t, len(values))
			copy(src, values)
			if Spread(got, nulls, src, present, filler); !slices.Equal(got, want) || !slices.Equal(nulls, wantNulls) {
				t.Fatalf("%d rows:\n got %v, %v\nwant %v, %v", n, got, nulls, want, wantNulls)
			}
		}
	}
}

func TestGather(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	testGather(t, r, func() uint8 { return uint8(r.Uint32()) })
	testGather(t, r, r.Uint32)
	testGather(t, r, r.Float64)
	testGather(t, r, func() [2]uint64 { return [2]uint64{r.Uint64(), r.Uint64()} })
}

func testGather[T comparable](t *testing.T, r *rand.Rand, next func() T) {
	src := generate(t, 50, next)
	for _, n := range lengths() {
		dst, index := generate(t, n, next), generate(t, n, func() uint32 { return r.Uint32N(50) })
		Gather(dst, src, index)
		for i, from := range index {
			if dst[i] != src[from] {
				t.Fatalf("%T, element %d of %d: got %v, want %v", dst, i, n, dst[i], src[from])
			}
		}
	}
}

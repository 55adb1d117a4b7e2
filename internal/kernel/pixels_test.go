package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomBytes(t *testing.T, r *rand.Rand, n int) []byte {
	return generate(t, n, func() byte { return byte(r.Uint32()) })
}

func isNear(got byte, want, tolerance float64) bool {
	return math.Abs(float64(got)-min(max(want, 0), 255)) <= tolerance
}

func TestBlendRows(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		for _, width := range lengths() {
			width++
			rows, perRow := 1+r.IntN(4), 1+r.IntN(3)
			src, got := randomBytes(t, r, 5*width), randomBytes(t, r, rows*width)
			taps := generate(t, rows*perRow, func() Tap {
				return Tap{[2]uint32{uint32(width * r.IntN(5)), uint32(width * r.IntN(5))}, [2]int16{int16(r.IntN(12000) - 3000), int16(r.IntN(8000))}}
			})
			BlendRows(got, src, width, taps)
			for i := range got {
				want := 0.0
				for _, tap := range taps[i/width*perRow:][:perRow] {
					for k, start := range tap.Starts {
						want += float64(src[int(start)+i%width]) * float64(tap.Weights[k]) / (1 << WeightBits)
					}
				}
				if !isNear(got[i], math.Floor(want+0.5), 0) {
					t.Fatalf("width %d, byte %d: got %d, want %f", width, i, got[i], want)
				}
			}
		}
	})
}

func TestDoubleRow(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		for _, n := range lengths() {
			src, got := randomBytes(t, r, n+1), randomBytes(t, r, 2*n+1+r.IntN(2))
			DoubleRow(got, src)
			for x := range got {
				at, part := math.Modf(min(max(float64(x)/2-0.25, 0), float64(n)))
				want := (1-part)*float64(src[int(at)]) + part*float64(src[min(int(at)+1, n)])
				if !isNear(got[x], math.Floor(want+0.5), 0) {
					t.Fatalf("sample %d of %d: got %d, want %f", x, len(got), got[x], want)
				}
			}
		}
	})
}

func TestTransposeBytes(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		for _, width := range lengths() {
			for _, height := range []int{1, 7, 8, 9, 32, 35} {
				src, got := randomBytes(t, r, width*height), randomBytes(t, r, width*height)
				TransposeBytes(got, src, width, height)
				for i, want := range src {
					if got[i%width*height+i/width] != want {
						t.Fatalf("%d by %d: byte %d is lost", width, height, i)
					}
				}
			}
		}
	})
}

func TestYCbCrToRGB(t *testing.T) {
	var results [][]byte
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		var all []byte
		for _, n := range lengths() {
			luma, blue, red, got := randomBytes(t, r, n), randomBytes(t, r, n), randomBytes(t, r, n), randomBytes(t, r, 3*n)
			YCbCrToRGB(got, luma, blue, red)
			for i := range n {
				y, cb, cr := float64(luma[i]), float64(blue[i])-128, float64(red[i])-128
				if !isNear(got[3*i], y+1.402*cr, 0.51) || !isNear(got[3*i+1], y-0.344136*cb-0.714136*cr, 1.02) || !isNear(got[3*i+2], y+1.772*cb, 0.51) {
					t.Fatalf("%v, %v, %v: got %v", y, cb, cr, got[3*i:][:3])
				}
			}
			all = append(all, got...)
		}
		results = append(results, all)
	})
	checkSame(t, results)
}

func checkSame(t *testing.T, results [][]byte) {
	if !slices.Equal(results[0], results[len(results)-1]) {
		t.Error("the twins differ")
	}
}

func TestInverseDCT(t *testing.T) {
	cosine := func(x, u int) float64 {
		return math.Cos(float64((2*x+1)*u)*math.Pi/16) / math.Sqrt(float64(4+4*bit(u == 0)))
	}
	var results [][]byte
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		var all []byte
		for round := range 300 {
			wild := round%3 == 0 // these overflow, which only has to happen in the same way
			across, down, count := NewBasis(1<<r.IntN(4), cosine), NewBasis(1<<r.IntN(4), cosine), 1+r.IntN(3)
			steps, stride := Block(generate(t, 64, func() int16 { return int16(1 + r.IntN(5)) })), (count-1)*across.Size+8
			blocks := generate(t, count, func() (b Block) {
				for range r.IntN(20) {
					b[r.IntN(1+r.IntN(64))] = int16((r.IntN(101) - 50) << (9 * bit(wild)))
				}
				return b
			})
			given, got := slices.Clone(blocks), randomBytes(t, r, stride*down.Size)
			InverseDCT(got, stride, blocks, &steps, across, down)
			for i := range down.Size * count * across.Size {
				y, x, want := i/(count*across.Size), i%(count*across.Size), 128.0
				for at, coefficient := range given[x/across.Size] {
					want += float64(coefficient) * float64(steps[at]) * cosine(x%across.Size, at%8) * cosine(y, at/8)
				}
				if all = append(all, got[y*stride+x]); !wild && !isNear(got[y*stride+x], want, 0.65) || blocks[x/across.Size] != (Block{}) {
					t.Fatalf("round %d, sample %d, %d: got %d, want %f and a clear block", round, x, y, got[y*stride+x], want)
				}
			}
		}
		results = append(results, all)
	})
	checkSame(t, results)
}

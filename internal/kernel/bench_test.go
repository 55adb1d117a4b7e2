package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const benchRows = vector.BatchRows

func measure(b *testing.B, name string, batch func()) {
	defer SetAssembly(assembly.Load())
	for _, way := range []string{"portable", "assembly"} {
		b.Run(name+"/"+way, func(b *testing.B) {
			SetAssembly(way == "assembly")
			for b.Loop() {
				batch()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchRows), "ns/row")
		})
	}
}

func below[T types.Number](b *testing.B, limit int) []T {
	return generate(b, benchRows, func() T { return T(rand.IntN(limit)) })
}

func BenchmarkUnpack(b *testing.B) {
	dst := make([]uint32, benchRows)
	for _, width := range []int{2, 12, 27} {
		src := make([]byte, benchRows*width/8)
		measure(b, fmt.Sprint(width), func() { Unpack(dst, src, width) })
	}
}

func BenchmarkCompare(b *testing.B) {
	benchCompare[int16](b)
	benchCompare[int32](b)
	benchCompare[int64](b)
	benchCompare[float64](b)
}

func benchCompare[T types.Number](b *testing.B) {
	sel, x, y := make([]uint32, benchRows+Slack), below[T](b, 100), below[T](b, 100)
	measure(b, fmt.Sprintf("constant/%T", x[0]), func() { SelectConstant(sel, types.Lt, x, 50) })
	measure(b, fmt.Sprintf("pair/%T", x[0]), func() { SelectPair(sel, types.Lt, x, y) })
}

func BenchmarkLookup(b *testing.B) {
	sel, flags := make([]uint32, benchRows+Slack), as[bool](below[uint8](b, 2))
	measure(b, "flag", func() { SelectFlag(sel, flags, true) })
	for _, size := range []int{50, benchRows} {
		codes := below[uint32](b, size)
		measure(b, fmt.Sprint("table", size), func() { SelectLookup(sel, codes, flags[:size]) })
	}
	bitmap, narrow, wide := generate(b, 1<<12, rand.Uint64), below[int32](b, 1<<19), below[int64](b, 1<<19)
	measure(b, "bitmap32", func() { SelectBitmap(sel, narrow, 5, bitmap) })
	measure(b, "smallBitmap", func() { SelectBitmap(sel, narrow, 5, bitmap[:6]) })
	measure(b, "bitmap64", func() { SelectBitmap(sel, wide, 5, bitmap) })
}

func BenchmarkGather(b *testing.B) {
	index, src, dst := below[uint32](b, benchRows), below[uint64](b, 100), make([]uint64, benchRows)
	measure(b, "max", func() { Max(index) })
	measure(b, "int64", func() { Gather(dst, src, index) })
}

func BenchmarkSpread(b *testing.B) {
	present := generate(b, benchRows/8, func() byte { return byte(rand.Uint32() | rand.Uint32() | rand.Uint32()) })
	narrow, wide, nulls := make([]uint32, 2*benchRows), make([]uint64, 2*benchRows), make([]bool, benchRows)
	measure(b, "32", func() { Spread(narrow[:benchRows], nulls, narrow[benchRows:], present, 0) })
	measure(b, "64", func() { Spread(wide[:benchRows], nulls, wide[benchRows:], present, 0) })
}

func BenchmarkHash(b *testing.B) {
	hashes, words := make([]uint64, benchRows), below[uint64](b, 1<<30)
	measure(b, "first", func() { HashWords(hashes, words, 1) })
	measure(b, "next", func() { MixWords(hashes, words) })
}

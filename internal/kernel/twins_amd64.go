//go:build !purego

package kernel

import (
	"math"

	"golang.org/x/sys/cpu"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// The assembly checks no bounds. Each function here gives it only blocks that lie within the slices.

var hasTwins = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// blocks returns the whole blocks at the start of s, or nothing if assembly is off.
func blocks[T any](s []T, size int) []T {
	if !assembly.Load() {
		return nil
	}
	return s[:len(s)&-size]
}

func unpackTwin(dst []uint32, src []byte, width int) int {
	if dst = blocks(dst, 8); len(dst) == 0 {
		return 0
	}
	// A block of 8 values takes width bytes, but its loads reach further, so the last few come from a padded copy.
	reach, direct := width/2+16, len(dst)/8
	if (direct-1)*width+reach > len(src) {
		direct = max(len(src)-reach+width, 0) / width
	}
	unpackAVX2(dst[:8*direct], src, width)
	if 8*direct < len(dst) {
		var padded [64]byte
		copy(padded[:], src[direct*width:])
		unpackAVX2(dst[8*direct:], padded[:], width)
	}
	return len(dst)
}

func maxTwin(values []uint32, flip uint32) (done int, largest uint32) {
	if values = blocks(values, 16); len(values) == 0 {
		return 0, 0
	}
	return len(values), maxAVX2(values, uint64(flip))
}

func hashWordsTwin(hashes, words []uint64, seed uint64) int {
	if words = blocks(words, 4); len(words) > 0 {
		hashWordsAVX2(hashes, words, seed*chainMultiplier+mixMultiplier, mixMultiplier)
	}
	return len(words)
}

func mixWordsTwin(hashes, words []uint64) int {
	if words = blocks(words, 4); len(words) > 0 {
		mixWordsAVX2(hashes, words, chainMultiplier, mixMultiplier)
	}
	return len(words)
}

func reached(rows, passed int) progress { return progress{rows, passed} }

// blockMask repeats a flag, 0 or 1, for each row of a block.
func blockMask(flag int) uint32 { return uint32(0xff * flag) }

func spanTwin[T types.Unsigned](sel []uint32, values []T, lo, span T) progress {
	switch values = blocks(values, 8); {
	case len(values) == 0:
		return progress{}
	case sizeOf[T]() == 1:
		return reached(span8AVX2(sel, as[uint8](values), uint64(lo), uint64(span)))
	case sizeOf[T]() == 2:
		return reached(span16AVX2(sel, as[uint16](values), uint64(lo), uint64(span)))
	case sizeOf[T]() == 4:
		return reached(span32AVX2(sel, as[uint32](values), uint64(lo), uint64(span)))
	}
	return reached(span64AVX2(sel, as[uint64](values), uint64(lo), uint64(span)))
}

func betweenTwin[T types.Float](sel []uint32, values []T, lo, hi T, invert int) progress {
	switch values = blocks(values, 8); {
	case len(values) == 0:
		return progress{}
	case sizeOf[T]() == 4:
		loBits, hiBits := math.Float32bits(float32(lo)), math.Float32bits(float32(hi))
		return reached(betweenFloat32AVX2(sel, as[float32](values), blockMask(invert), uint64(loBits), uint64(hiBits)))
	}
	loBits, hiBits := math.Float64bits(float64(lo)), math.Float64bits(float64(hi))
	return reached(betweenFloat64AVX2(sel, as[float64](values), blockMask(invert), loBits, hiBits))
}

func equalTwin[T types.Number](sel []uint32, a, b []T, invert int) progress {
	switch a = blocks(a, 8); {
	case len(a) == 0 || sizeOf[T]() < 4:
		return progress{}
	case isFloat[T]() && sizeOf[T]() == 4:
		return reached(equalFloat32AVX2(sel, as[float32](a), as[float32](b), blockMask(invert)))
	case isFloat[T]():
		return reached(equalFloat64AVX2(sel, as[float64](a), as[float64](b), blockMask(invert)))
	case sizeOf[T]() == 4:
		return reached(equal32AVX2(sel, as[uint32](a), as[uint32](b), blockMask(invert)))
	}
	return reached(equal64AVX2(sel, as[uint64](a), as[uint64](b), blockMask(invert)))
}

func lessTwin[T types.Number](sel []uint32, a, b []T, invert int) progress {
	unsigned := uint64(bit(!isSigned[T]()))
	switch a = blocks(a, 8); {
	case len(a) == 0 || sizeOf[T]() < 4:
		return progress{}
	case isFloat[T]() && sizeOf[T]() == 4:
		return reached(lessFloat32AVX2(sel, as[float32](a), as[float32](b), blockMask(invert)))
	case isFloat[T]():
		return reached(lessFloat64AVX2(sel, as[float64](a), as[float64](b), blockMask(invert)))
	case sizeOf[T]() == 4:
		return reached(less32AVX2(sel, as[uint32](a), as[uint32](b), blockMask(invert), unsigned<<31))
	}
	return reached(less64AVX2(sel, as[uint64](a), as[uint64](b), blockMask(invert), unsigned<<63))
}

func lookupTwin(sel, codes []uint32, table []bool) progress {
	var small [256]bool
	if codes = blocks(codes, 8); len(codes) == 0 || len(table) == 0 || len(table) > len(small) {
		return progress{}
	}
	copy(small[:], table)
	return reached(lookupAVX2(sel, codes, &small, uint64(len(table)-1)))
}

func bitmapTwin[T int32 | int64](sel []uint32, values []T, base T, bitmap []uint64, last uint64) progress {
	var small [8]uint64
	switch values = blocks(values, 8); {
	case len(values) == 0 || last > math.MaxUint32:
		return progress{}
	case sizeOf[T]() == 4 && len(bitmap) <= len(small):
		copy(small[:], bitmap)
		return reached(smallBitmapAVX2(sel, as[uint32](values), &small, uint64(base), last))
	case sizeOf[T]() == 4:
		return reached(bitmap32AVX2(sel, as[uint32](values), bitmap, uint64(base), last))
	}
	return reached(bitmap64AVX2(sel, as[uint64](values), bitmap, uint64(base), last))
}

func spreadTwin[T uint32 | uint64](dst []T, nulls []bool, src []T, present []byte, filler T) progress {
	switch dst = blocks(dst, 8); {
	case len(dst) == 0 || len(src) < 8:
		return progress{}
	case sizeOf[T]() == 4:
		return reached(spread32AVX2(as[uint32](dst), nulls, as[uint32](src[:len(src)-8]), present, uint64(filler)))
	}
	return reached(spread64AVX2(as[uint64](dst), nulls, as[uint64](src[:len(src)-8]), present, uint64(filler)))
}

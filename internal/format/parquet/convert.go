package parquet

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// conversion turns stored values of a fixed width, with capacity for the padding, into as many elements.
type conversion func(dst, src []byte)

// elements returns data as an array of T. It need not be aligned on any processor that we build for.
func elements[T any](data []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(element)))
}

// isAligned reports whether data can be a vector's elements, which are aligned to their width, up to 8.
func isAligned(data []byte, width int) bool {
	return uintptr(unsafe.Pointer(unsafe.SliceData(data)))&uintptr(min(width, 8)-1) == 0
}

func resize[From, To types.Integer](dst, src []byte) {
	from := elements[From](src)
	to := elements[To](dst)[:len(from)]
	for i, value := range from {
		to[i] = To(value)
	}
}

// fromInt96 returns the conversion to a unit, and the test of whether values are within its reach.
func fromInt96(unit types.Unit) (conversion, func([]byte) bool) {
	const julianEpoch = 2_440_588
	perUnit := unit.Nanos()
	perDay := types.NanosPerDay / perUnit
	parts := func(value [12]byte) (days, rest int64) {
		return int64(int32(binary.LittleEndian.Uint32(value[8:]))) - julianEpoch, int64(binary.LittleEndian.Uint64(value[:])) / perUnit
	}
	convert := func(dst, src []byte) {
		to := elements[int64](dst)
		for i, value := range elements[[12]byte](src) {
			days, rest := parts(value)
			to[i] = days*perDay + rest
		}
	}
	overflows := func(value [12]byte) bool {
		days, rest := parts(value)
		return !types.Mul64(days, perDay).Add(types.Int128From(rest)).IsInt64()
	}
	return convert, func(stored []byte) bool { return !slices.ContainsFunc(elements[[12]byte](stored), overflows) }
}

func fromInterval(dst, src []byte) {
	to := elements[types.Duration](dst)
	for i, parts := range elements[[3]uint32](src) {
		to[i] = types.Duration{Months: int32(parts[0]), Days: int32(parts[1]), Nanos: int64(parts[2]) * 1e6}
	}
}

func fromFloat16(dst, src []byte) {
	to := elements[float32](dst)
	for i, half := range elements[uint16](src) {
		to[i] = types.FromHalf(half)
	}
}

// fromShortBigEndian converts two's complement numbers of up to eight bytes.
func fromShortBigEndian(width int) conversion {
	return func(dst, src []byte) {
		to, shift := elements[int64](dst), uint(64-8*width)&63
		for i := range to {
			to[i] = int64(binary.BigEndian.Uint64(src[i*width:i*width+8])) >> shift
		}
	}
}

// fromBigEndian reads a two's complement number of any length, and reports whether it fits.
func fromBigEndian(value []byte) (types.Int128, bool) {
	if len(value) == 0 {
		return types.Int128{}, true
	}
	sign := int64(int8(value[0])) >> 7
	for ; len(value) > 16; value = value[1:] {
		if value[0] != byte(sign) || int64(int8(value[1]))>>7 != sign {
			return types.Int128{}, false
		}
	}
	// The loads run on into the padding, and the shifts drop what they find there.
	first := int64(binary.BigEndian.Uint64(value[:8]))
	if len(value) <= 8 {
		return types.Int128From(first >> (64 - 8*len(value))), true
	}
	return types.Int128{Lo: binary.BigEndian.Uint64(value[len(value)-8:]), Hi: first >> (128 - 8*len(value))}, true
}

// pairs returns eight values as four words.
func pairs(values []uint32) *[4]uint64 { return (*[4]uint64)(unsafe.Pointer((*[8]uint32)(values))) }

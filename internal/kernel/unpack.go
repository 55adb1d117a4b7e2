package kernel

import "encoding/binary"

// Unpack fills dst with values of width bits, from 0 to 32, that are packed in src from the lowest bit of
// each byte up, as Parquet packs them. The source must hold them all, and may end right after the last.
func Unpack(dst []uint32, src []byte, width int) {
	if uint(width) > 32 || len(dst)*width > 8*len(src) {
		panic("kernel: Unpack was given a bad width or too few bytes")
	}
	if width == 0 || len(dst) == 0 {
		clear(dst)
		return
	}
	done := unpackTwin(dst, src, width)
	dst, src = dst[done:], src[done*width/8:]

	// Each value is cut from an eight-byte load, so the last few come from a padded copy.
	direct := len(dst)
	if len(src) < direct*width/8+8 {
		direct = max(len(src)-8, 0) * 8 / width
	}
	unpackFrom(dst[:direct], src, 0, uint(width))
	if direct < len(dst) {
		var padded [24]byte
		copy(padded[:], src[direct*width/8:])
		unpackFrom(dst[direct:], padded[:], uint(direct*width%8), uint(width))
	}
}

func unpackFrom(dst []uint32, src []byte, position, width uint) {
	mask := uint32(uint64(1)<<width - 1)
	for i := range dst {
		word := binary.LittleEndian.Uint64(eightBytes(src, int(position/8)))
		dst[i] = uint32(word>>(position%8)) & mask
		position += width
	}
}

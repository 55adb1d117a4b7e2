package memory

import (
	"encoding/binary"
	"math/bits"
)

// Records of one width are packed by a codec of our own, which is several times quicker than a general one. Most
// bytes of a record are as in one a little earlier, a stride back: the high bytes of numbers, lengths and padding. So
// each word is XORed with that one's, and only the bytes from its first to its last that is not zero are kept:
//
//	| the first stride, and the odd bytes at the end | for each word, where its bytes start and how many | those bytes |

// minStride keeps unpacking from reading what it has only just written, which would stall it.
const minStride = 64

func strideFor(width int) int { return (minStride + width - 1) / width * width }

// packedBound is the room that packing n bytes may need.
func packedBound(n int) int { return n + n/8 + 8 }

// spanOf is by which bytes of a word are not zero. Scanning bits for each word is several times slower on AMD's processors.
var spanOf = func() (spans [256]byte) {
	for mask := 1; mask < len(spans); mask++ {
		skip := bits.TrailingZeros(uint(mask))
		spans[mask] = byte(skip<<4 | (bits.Len(uint(mask)) - skip))
	}
	return spans
}()

// packRecords needs src to be longer than a stride.
func packRecords(dst, src []byte, stride int) []byte {
	words := (len(src) - stride) / 8
	at := copy(dst, src[:stride])
	at += copy(dst[at:], src[stride+8*words:])
	spans := dst[at:][:words]
	at += words
	earlier, current := src[:8*words], src[stride:][:8*words]
	for i := range spans {
		change := binary.LittleEndian.Uint64(current[8*i:8*i+8]) ^ binary.LittleEndian.Uint64(earlier[8*i:8*i+8])
		const low, gatherTopBits = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
		span := spanOf[((change&low+low)|change)&^low*gatherTopBits>>56]
		binary.LittleEndian.PutUint64(dst[at:at+8], change>>(span>>1&56))
		spans[i], at = span, at+int(span&15)
	}
	return dst[:at]
}

var lowBytes = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// unpackRecords needs capacity for a word beyond src.
func unpackRecords(dst, src []byte, stride int) {
	words := (len(dst) - stride) / 8
	at := copy(dst[:stride], src)
	at += copy(dst[stride+8*words:], src[at:])
	spans := src[at:][:words]
	at += words
	earlier, current := dst[:8*words], dst[stride:][:8*words]
	for i, span := range spans {
		change := binary.LittleEndian.Uint64(src[at:at+8]) & lowBytes[span&15] << (span >> 1 & 56)
		binary.LittleEndian.PutUint64(current[8*i:8*i+8], change^binary.LittleEndian.Uint64(earlier[8*i:8*i+8]))
		at += int(span & 15)
	}
}

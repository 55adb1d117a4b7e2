package kernel

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/klauspost/compress/s2"
)

//go:generate go -C asmgen run . -pkg kernel -out ../snappy_avx2_amd64.s -stubs ../snappy_avx2_amd64.go snappy

// The kinds of Snappy element, which are the low two bits of its first byte, the tag.
const (
	snappyLiteral = iota
	snappyCopy1   // the digit is how many bytes of offset follow the tag
	snappyCopy2
	snappyCopy4
)

const (
	maxTagLiteral = 60      // a longer literal's length follows its tag
	minTwinSource = 4 << 10 // the twin stops about 1 KiB short of the end, so it gains nothing on less
)

// Unsnappy decompresses a Snappy block, and reports whether it was well formed and exactly filled dst.
//
// Columns compress to elements of a few bytes, in no pattern that a branch predictor can learn. The twin
// has no branch on their kind, which makes it about twice as fast on them as the library that is its
// portable form.
func Unsnappy(dst, src []byte) bool {
	size, read := binary.Uvarint(src)
	if read <= 0 || size != uint64(len(dst)) {
		return false
	}
	if !assembly.Load() || len(src) < minTwinSource || size > math.MaxInt32 {
		_, err := s2.Decode(dst, src)
		return err == nil
	}
	var steps snappySteps
	written, ok := 0, true
	for ok && read < len(src) {
		written, read = unsnappyTwin(dst, src, written, read, &steps)
		written, read, ok = unsnappyElement(dst, src, written, read)
	}
	return ok && written == len(dst)
}

// unsnappyElement decodes the element at src[read], which the twin would not.
func unsnappyElement(dst, src []byte, written, read int) (nowWritten, nowRead int, ok bool) {
	tag := src[read]
	length, offset := snappyTag(tag)
	extra := [...]int{max(length-maxTagLiteral, 0), 1, 2, 4}[tag&3]
	if read += 1 + extra; read > len(src) {
		return 0, 0, false
	}
	number := 0
	for i, b := range src[read-extra : read] {
		number |= int(b) << (8 * i)
	}
	if tag&3 == snappyLiteral {
		if extra > 0 {
			length = number + 1
		}
		if length > min(len(src)-read, len(dst)-written) {
			return 0, 0, false
		}
		return written + copy(dst[written:], src[read:read+length]), read + length, true
	}
	if offset += number; offset == 0 || offset > written || length > len(dst)-written {
		return 0, 0, false
	}
	for i := written; i < written+length; i++ {
		dst[i] = dst[i-offset]
	}
	return written + length, read, true
}

// snappyTag returns what a tag holds of its element's length and offset.
func snappyTag(tag byte) (length, offset int) {
	if tag&3 == snappyCopy1 {
		return 4 + int(tag>>2&7), int(tag>>5) << 8
	}
	return 1 + int(tag>>2), 0
}

// snappySteps is the twin's scratch memory. The generator knows its layout, and that of snappyTables.
type snappySteps [5][1024 + 32]byte

type snappyTables struct {
	// By tag. An element's offset is the four bytes after its tag, masked and added to; a literal's is 0.
	length, offsetMask, offsetAdd [256]uint32
	leastQuick                    [256]uint32 // the least offset at which one 16-byte move does the job
	leastValid                    [256]uint32 // the least at which the twin can do it at all

	patterns [16][64]byte // patterns[n-1] is the shuffle that repeats n bytes
}

var loadSnappyTables = sync.OnceValue(func() *snappyTables {
	const never = math.MaxUint32
	t := new(snappyTables)
	for tag := range 256 {
		length, offset := snappyTag(byte(tag))
		t.length[tag], t.offsetAdd[tag] = uint32(length), uint32(offset)
		t.offsetMask[tag] = [...]uint32{0, math.MaxUint8, math.MaxUint16, math.MaxUint32}[tag&3]
		longestQuick := 15 // so that a literal and its tag are within reach of one shuffle
		if tag&3 != snappyLiteral {
			t.leastQuick[tag], t.leastValid[tag], longestQuick = uint32(length), 1, 16
		} else if length > maxTagLiteral {
			t.leastValid[tag] = never
		}
		if length > longestQuick {
			t.leastQuick[tag] = never
		}
	}
	for n := range t.patterns {
		for i := range t.patterns[n] {
			t.patterns[n][i] = byte(i % (n + 1))
		}
	}
	return t
})

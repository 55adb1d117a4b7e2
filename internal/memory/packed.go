package memory

import (
	"slices"

	"github.com/klauspost/compress/s2"
)

// Pack appends src to dst, compressed if that makes it shorter. A width other than 0 is that of the records in src.
func Pack(dst, src []byte, width int) []byte {
	dst = slices.Grow(dst, packingRoom(len(src)))
	return append(dst, pack(dst[len(dst):cap(dst)], src, width)...)
}

func packingRoom(n int) int { return max(s2.MaxEncodedLen(n), packedBound(n)) }

// pack returns src compressed into room, or src itself if that would be no shorter.
func pack(room, src []byte, width int) []byte {
	packed := src
	if width == 0 {
		packed = s2.Encode(room, src)
	} else if stride := strideFor(width); len(src) > stride {
		packed = packRecords(room, src, stride)
	}
	if len(packed) < len(src) {
		return packed
	}
	return src
}

// PackedSlack is the capacity that [Unpack] needs beyond its input.
const PackedSlack = 8

// Unpack fills dst, which has the length of what was packed.
func Unpack(dst, packed []byte, width int) (err error) {
	switch {
	case len(packed) == len(dst):
		copy(dst, packed)
	case width > 0:
		unpackRecords(dst, packed, strideFor(width))
	default:
		_, err = s2.Decode(dst, packed)
	}
	return err
}

// Append writes data that is packed and checksummed already, and returns its offset.
func (f *SpillFile) Append(data []byte) (int64, error) {
	offset, err := f.reserve(int64(len(data)))
	if err == nil {
		_, err = f.file.WriteAt(data, offset)
	}
	if err != nil {
		return 0, f.explain(err)
	}
	return offset, nil
}

// ReadAt reads some of what Append wrote.
func (f *SpillFile) ReadAt(data []byte, offset int64) (int, error) {
	return f.file.ReadAt(data, offset)
}

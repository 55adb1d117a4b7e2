package memory

import (
	"slices"

	"github.com/klauspost/compress/s2"
)

// Pack appends src to dst, compressed if that makes it shorter. A width other than 0 is that of the records in src.
func Pack(dst, src []byte, width int) []byte {
	var packed []byte
	if width == 0 && len(src) > 0 {
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
		packed = s2.Encode(dst[len(dst):cap(dst)], src)
	} else if width > 0 && len(src) > strideFor(width) {
		dst = slices.Grow(dst, packedBound(len(src)))
		packed = packRecords(dst[len(dst):cap(dst)], src, strideFor(width))
	}
	if packed == nil || len(packed) >= len(src) {
		return append(dst, src...)
	}
	return dst[:len(dst)+len(packed)]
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

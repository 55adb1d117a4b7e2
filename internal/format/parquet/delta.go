package parquet

import (
	"encoding/binary"
	"math"
)

var errBadDeltas = corrupt("a page's deltas are malformed")

// deltas is a run of DELTA_BINARY_PACKED integers whose header has been read. Each block has a smallest
// delta, a bit width for each of its miniblocks, and then their packed differences from that delta.
type deltas struct {
	blocks        []byte // with capacity for the padding
	miniblocks    int    // in a block
	miniblockSize int
	first         int64
}

func newDeltas(data []byte, count int) (deltas, error) {
	var header [3]int // values in a block, miniblocks in a block, and values in all
	for i := range header {
		value, n := binary.Uvarint(data)
		if n <= 0 || value == 0 || value > math.MaxInt32 {
			return deltas{}, errBadDeltas
		}
		header[i], data = int(value), data[n:]
	}
	first, n := binary.Varint(data)
	if n <= 0 || header[2] != count || header[0]%(8*header[1]) != 0 {
		return deltas{}, errBadDeltas
	}
	return deltas{data[n:], header[1], header[0] / header[1], first}, nil
}

// sumDeltas decodes all the values, and returns the bytes that follow them.
func sumDeltas[T uint32 | uint64](d deltas, dst []T) ([]byte, error) {
	data, value := d.blocks, T(d.first)
	dst[0], dst = value, dst[1:]
	for len(dst) > 0 {
		least, n := binary.Varint(data)
		if n <= 0 || d.miniblocks > len(data)-n {
			return nil, errBadDeltas
		}
		widths := data[n : n+d.miniblocks]
		data = data[n+d.miniblocks:]
		for ; len(widths) > 0 && len(dst) > 0; widths = widths[1:] {
			width, count := int(widths[0]), min(d.miniblockSize, len(dst))
			if width > 64 || count*width > 8*len(data) {
				return nil, errBadDeltas
			}
			value = sumMiniblock(dst[:count], data[:len(data)+padding], uint(width), value, T(least))
			dst, data = dst[count:], data[min(d.miniblockSize/8*width, len(data)):]
		}
	}
	return data, nil
}

func sumMiniblock[T uint32 | uint64](dst []T, packed []byte, width uint, value, least T) T {
	bit, mask := uint(0), uint64(1)<<width-1
	for i := range dst {
		word := binary.LittleEndian.Uint64(packed[bit/8:bit/8+8]) >> (bit % 8)
		if width > 56 { // it may reach into a ninth byte
			word |= uint64(packed[bit/8+8]) << (64 - bit%8)
		}
		value += least + T(word&mask)
		dst[i] = value
		bit += width
	}
	return value
}

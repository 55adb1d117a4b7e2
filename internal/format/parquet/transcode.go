package parquet

import (
	"encoding/binary"
	"fmt"
	"math"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/vector"
)

// maxExpandedValues limits a page in an encoding that lets a few bytes stand for any number of values.
const maxExpandedValues = 1 << 26

// toPlain returns a page's count values in the PLAIN encoding, but with a byte for each boolean. If they
// are in any other, it rewrites them in a buffer.
func (w *workspace) toPlain(into *buffer, leaf *node, encoding spec.Encoding, data []byte, count int) ([]byte, error) {
	switch isBool := leaf.physical == spec.Boolean; {
	case count == 0, encoding == spec.Plain && !isBool:
		return data, nil
	case encoding == spec.ByteStreamSplit && !isBool && leaf.width > 0:
		return w.joinStreams(into, data, count, leaf.width)
	case encoding == spec.Plain:
		if count > 8*len(data) {
			return nil, errTooFewValues
		}
		return w.booleans(into, runs{width: 1, left: count, packed: data}, count)
	case count > maxExpandedValues:
		return nil, fmt.Errorf("a %s page has more than %d values: write smaller pages", encoding, maxExpandedValues)
	case encoding == spec.RLE && isBool:
		bits, _, err := cutRuns(data, 1)
		if err != nil {
			return nil, err
		}
		return w.booleans(into, bits, count)
	case encoding == spec.DeltaBinaryPacked && (leaf.physical == spec.Int32 || leaf.physical == spec.Int64):
		return w.integers(into, data, count, leaf.width)
	case encoding == spec.DeltaLengthByteArray && leaf.isBytes(), encoding == spec.DeltaByteArray && leaf.isBytes():
		return w.byteArrays(into, data, count, leaf.width, encoding == spec.DeltaByteArray)
	}
	return nil, fmt.Errorf("encoding %s (%d) of %s is not supported", encoding, int(encoding), leaf.physical)
}

// cutRuns returns the runs that follow their size at the start of data, and the rest.
func cutRuns(data []byte, width int) (runs, []byte, error) {
	if len(data) < lengthSize || int(binary.LittleEndian.Uint32(data)) > len(data)-lengthSize {
		return runs{}, nil, corrupt("a page's runs do not fit in it")
	}
	end := lengthSize + int(binary.LittleEndian.Uint32(data))
	return runs{data: data[lengthSize:end], width: width}, data[end:], nil
}

// legacyLevels is how the earliest writers stored levels.
const legacyLevels = spec.BitPacked //nolint:staticcheck // deprecated for writing only

// cutLegacyLevels is cutRuns for levels that are packed from the highest bit down. It rewrites them in
// place as one run, which is packed from the lowest bit up.
func cutLegacyLevels(data []byte, width, count int) (runs, []byte, error) {
	size := (count*width + 7) / 8
	if size > len(data) {
		return runs{}, nil, corrupt("a page's levels do not fit in it")
	}
	for at := 0; at < size; at += width {
		var old, repacked [16]byte
		group := data[at:min(at+width, size)]
		copy(old[:], group)
		for bit := range 8 * width {
			to := bit - bit%width + width - 1 - bit%width
			repacked[to/8] |= old[bit/8] >> (7 - bit%8) & 1 << (to % 8)
		}
		copy(group, repacked[:])
	}
	return runs{width: width, left: count, packed: data}, data[size:], nil
}

func (w *workspace) booleans(into *buffer, bits runs, count int) ([]byte, error) {
	out, err := into.reserve(w.account, count)
	for done := 0; done < count && err == nil; done += vector.BatchRows {
		values := scratch(&w.unpackedCodes, min(vector.BatchRows, count-done))
		err = bits.read(values)
		resize[uint32, uint8](out[done:], vector.BytesOf(values))
	}
	return out, err
}

func (w *workspace) joinStreams(into *buffer, data []byte, count, width int) ([]byte, error) {
	if len(data) != count*width {
		return nil, errTooFewValues
	}
	out, err := into.reserve(w.account, len(data))
	if err != nil {
		return nil, err
	}
	stream := 0
	for ; stream+4 <= width; stream += 4 {
		a, b, c, d := data[stream*count:][:count], data[(stream+1)*count:][:count], data[(stream+2)*count:][:count], data[(stream+3)*count:][:count]
		for i := range a {
			binary.LittleEndian.PutUint32(out[i*width+stream:], uint32(a[i])|uint32(b[i])<<8|uint32(c[i])<<16|uint32(d[i])<<24)
		}
	}
	for ; stream < width; stream++ {
		for i, b := range data[stream*count:][:count] {
			out[i*width+stream] = b
		}
	}
	return out, nil
}

func (w *workspace) integers(into *buffer, data []byte, count, width int) ([]byte, error) {
	deltas, err := newDeltas(data, count)
	if err != nil {
		return nil, err
	}
	out, err := into.reserve(w.account, count*width)
	if err != nil {
		return nil, err
	}
	if width == 4 {
		_, err = sumDeltas(deltas, elements[uint32](out))
	} else {
		_, err = sumDeltas(deltas, elements[uint64](out))
	}
	return out, err
}

// byteArrays rewrites values whose lengths are delta-coded. If prefixed, each starts with some of the one before.
func (w *workspace) byteArrays(into *buffer, data []byte, count, width int, prefixed bool) ([]byte, error) {
	prefixes, suffixes, data, err := w.deltaLengths(data, count, prefixed)
	if err != nil {
		return nil, err
	}
	header := lengthSize
	if width > 0 {
		header = 0
	}
	size, stored, previous := 0, 0, 0
	for i, suffix := range suffixes {
		length := int(prefixes[i]) + int(suffix)
		if stored += int(suffix); stored > len(data) || int(prefixes[i]) > previous || width > 0 && length != width {
			return nil, corrupt("a delta-coded value has a bad length")
		}
		if size, previous = size+header+length, length; size > math.MaxInt32 {
			return nil, fmt.Errorf("a page decodes to more than %d bytes: write smaller pages", math.MaxInt32)
		}
	}
	out, err := into.reserve(w.account, size)
	if err != nil {
		return nil, err
	}
	at, last := 0, 0
	for i, suffix := range suffixes {
		if header > 0 {
			binary.LittleEndian.PutUint32(out[at:], prefixes[i]+suffix)
		}
		start := at + header
		at = start + copy(out[start:], out[last:][:prefixes[i]])
		at += copy(out[at:], data[:suffix])
		data, last = data[suffix:], start
	}
	return out, nil
}

func (w *workspace) deltaLengths(data []byte, count int, prefixed bool) (prefixes, suffixes []uint32, rest []byte, err error) {
	deltas, err := newDeltas(data, count)
	if err != nil {
		return nil, nil, nil, err
	}
	block, err := w.lengths.reserve(w.account, 2*4*count)
	if err != nil {
		return nil, nil, nil, err
	}
	prefixes, suffixes = elements[uint32](block)[:count], elements[uint32](block)[count:]
	if clear(prefixes); prefixed {
		if data, err = sumDeltas(deltas, prefixes); err == nil {
			deltas, err = newDeltas(data, count)
		}
		if err != nil {
			return nil, nil, nil, err
		}
	}
	rest, err = sumDeltas(deltas, suffixes)
	return prefixes, suffixes, rest, err
}

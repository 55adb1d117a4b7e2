package jpeg

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/kernel"
)

const (
	lookupBits = 11
	endOfBlock = 64 // as a run of zeros
)

// entry is what the next bits of a scan stand for. A symbol is a run of zeros, and the size of the value after them.
type entry struct {
	// If total is not zero, that many bits hold both the symbol and its value.
	total, run uint8
	value      int16
}

// code is a Huffman code.
type code struct {
	defined bool
	quick   [1 << lookupBits]entry
	short   [1 << lookupBits]struct{ length, symbol uint8 }
	// The words of each length, at the top of 16 bits, are below its limit. Its offset leads from them to their symbols.
	limits, offsets [17]int32
	symbols         [256]uint8
}

func (d *Decoder) readCodes(body []byte) error {
	for len(body) > 0 {
		class, table, end := body[0]>>4, body[0]&15, 17
		for _, count := range body[1:min(17, len(body))] {
			end += int(count)
		}
		if class > 1 || table > 3 || end > min(len(body), 17+256) || !d.codes[class][table].build(body[1:17], body[17:end]) {
			return damaged("Huffman table")
		}
		body = body[end:]
	}
	return nil
}

// build makes the code that has so many words of each length, and reports whether there can be one.
func (c *code) build(counts, symbols []byte) bool {
	*c = code{defined: true}
	copy(c.symbols[:], symbols)
	word, next := 0, 0
	for length := 1; length <= 16; length, word = length+1, word*2 {
		count := int(counts[length-1])
		if word+count > 1<<length {
			return false
		}
		c.limits[length], c.offsets[length] = int32((word+count)<<(16-length)), int32(next-word)
		for i := 0; i < count && length <= lookupBits; i++ {
			c.enter(word+i, length, symbols[next+i])
		}
		word, next = word+count, next+count
	}
	return true
}

func (c *code) enter(word, length int, symbol uint8) {
	spare, size := lookupBits-length, uint(symbol&15)
	for rest := range 1 << spare {
		at := word<<spare | rest
		c.short[at].length, c.short[at].symbol = uint8(length), symbol
		if int(size) <= spare {
			c.quick[at] = entry{uint8(length) + uint8(size), runOf(symbol), valueOf(uint64(rest)<<(64-spare), size)}
		}
	}
}

func runOf(symbol uint8) uint8 {
	if symbol&15 == 0 && symbol != 0xf0 {
		return endOfBlock
	}
	return symbol >> 4
}

// valueOf reads a signed value of size bits from the top of a word.
func valueOf(bits uint64, size uint) int16 {
	size &= 15
	return int16(int64(bits>>1>>(63-size)) + (int64(^bits)>>63)&(1-1<<size))
}

// symbol returns the word at the top of bits. Like libjpeg, it takes what is no word for symbol 0.
func (c *code) symbol(bits uint64) (length, symbol uint8) {
	if short := c.short[bits>>(64-lookupBits)]; short.length != 0 {
		return short.length, short.symbol
	}
	top := int32(bits >> 48)
	for length = lookupBits + 1; length <= 16; length++ {
		if top < c.limits[length] {
			return length, c.symbols[uint8(top>>(16-length)+c.offsets[length])]
		}
	}
	return 16, 0
}

// usualCodes has the codes that the standard suggests, which frames of Motion JPEG leave out. Go's encoder writes them.
var usualCodes = sync.OnceValue(func() *[2][4]code {
	var file bytes.Buffer
	var d Decoder
	_ = jpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer takes anything
	_ = d.ReadHeader(file.Bytes())                                     // and that is a sound file
	return &d.codes
})

// padding is more than a block can take, so that the end of the data is looked for only between blocks.
const padding = 64*4 + 32

// bitReader reads the data between two markers.
type bitReader struct {
	data  []byte // unescaped, and then padded
	next  int
	bits  uint64 // from the top
	count uint
}

// start takes the data up to the next marker, and returns the rest.
func (r *bitReader) start(rest []byte) []byte {
	data := slices.Grow(r.data[:0], len(rest)+padding)
	for {
		at := bytes.IndexByte(rest, 0xff)
		if at < 0 {
			at = len(rest)
		}
		if at+1 >= len(rest) || rest[at+1] != 0 {
			*r = bitReader{data: append(append(data, rest[:at]...), make([]byte, padding)...)}
			return rest[at:]
		}
		data, rest = append(data, rest[:at+1]...), rest[at+2:]
	}
}

// overran reports whether more bits were read than there are.
func (r *bitReader) overran() bool { return 8*r.next-int(r.count) > 8*(len(r.data)-padding) }

// fill leaves at least 56 bits.
func (r *bitReader) fill() {
	r.bits |= binary.BigEndian.Uint64(r.data[r.next:]) >> (r.count & 63)
	r.next += int(63-r.count) >> 3
	r.count |= 56
}

func (r *bitReader) skip(n uint8) { r.bits, r.count = r.bits<<(n&63), r.count-uint(n) }

// take reads up to 16 bits.
func (r *bitReader) take(n uint8) int {
	if r.count < 16 {
		r.fill()
	}
	value := int(r.bits >> 1 >> ((63 - n) & 63))
	r.skip(n)
	return value
}

// read returns the next symbol, and the value after it.
func (r *bitReader) read(c *code) (symbol uint8, value int16) {
	r.fill()
	length, symbol := c.symbol(r.bits)
	value = valueOf(r.bits<<(length&63), uint(symbol))
	r.skip(length + symbol&15)
	return symbol, value
}

// sequential reads a whole block into one that is clear. It is where most of the time goes, so the reader is in
// registers, nothing is called, and the end of the block is a run like any other.
func (r *bitReader) sequential(block *kernel.Block, c *component) {
	_, change := r.read(c.dc)
	c.predicted += change
	ac, bits, count := c.ac, r.bits, r.count
	for k := uint8(1); k < 64; k++ {
		if count < 32 {
			bits |= binary.BigEndian.Uint64(r.data[r.next:]) >> (count & 63)
			r.next += int(63-count) >> 3
			count |= 56
		}
		e := ac.quick[bits>>(64-lookupBits)]
		if e.total == 0 {
			length, symbol := ac.symbol(bits)
			e = entry{length + symbol&15, runOf(symbol), valueOf(bits<<(length&63), uint(symbol))}
		}
		bits, count, k = bits<<(e.total&63), count-uint(e.total), k+e.run
		block[zigzag[k]&63] = e.value
	}
	block[0], r.bits, r.count = c.predicted, bits, count
}

package jpeg

import (
	"bytes"
	"image"
	"image/jpeg"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/kernel"
)

const lookupBits = kernel.LookupBits

// code is a Huffman code. A symbol is a run of zeros, and the size of the value after them.
type code struct {
	defined bool
	source  []byte // what it was built from, which the next file is likely to repeat
	steps   kernel.StepTable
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
		if class > 1 || table > 3 || end > min(len(body), 17+256) || !d.codes[class][table].build(body[1:end]) {
			return damaged("Huffman table")
		}
		body = body[end:]
	}
	return nil
}

// build makes a code from the count of words of each length and their symbols, and reports whether there can be one.
func (c *code) build(source []byte) bool {
	if bytes.Equal(source, c.source) {
		c.defined = true
		return true
	}
	counts, symbols := source[:16], source[16:]
	*c = code{source: c.source[:0]}
	copy(c.symbols[:], symbols)
	for i := range c.steps {
		c.steps[i].Advance = kernel.NoStep
	}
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
	c.defined, c.source = true, append(c.source, source...)
	return true
}

func (c *code) enter(word, length int, symbol uint8) {
	spare, total := lookupBits-length, uint8(length)+symbol&15
	for at := word << spare; at < (word+1)<<spare; at++ {
		c.short[at].length, c.short[at].symbol = uint8(length), symbol
		// The offset depends on the word and on the value's sign, which is the bit after it.
		if bits := uint64(at) << (64 - lookupBits); spare > 0 && total <= kernel.MostStepBits {
			c.steps[at] = kernel.Step{Bits: total, Advance: advanceOf(symbol), Offset: valueOf(bits<<length, uint(symbol)) - int16(bits>>(64-total))}
		}
	}
}

// advanceOf returns how far the next coefficient is from the last.
func advanceOf(symbol uint8) uint8 {
	if symbol&15 == 0 && symbol != 0xf0 {
		return kernel.EndOfBlock
	}
	return symbol>>4 + 1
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

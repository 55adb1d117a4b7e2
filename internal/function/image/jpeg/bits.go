package jpeg

import (
	"bytes"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/kernel"
)

// padding is more than a block can take, so that the end of the data is looked for only between blocks.
const padding = 64*4 + 32

// bitReader reads the data between two markers, unescaped and then padded.
type bitReader struct{ kernel.Bits }

// start takes the data up to the next marker, and returns the rest.
func (r *bitReader) start(rest []byte) []byte {
	data := slices.Grow(r.Data[:0], len(rest)+padding)
	for {
		at := bytes.IndexByte(rest, 0xff)
		if at < 0 {
			at = len(rest)
		}
		if at+1 >= len(rest) || rest[at+1] != 0 {
			r.Bits = kernel.Bits{Data: append(append(data, rest[:at]...), make([]byte, padding)...)}
			return rest[at:]
		}
		data, rest = append(data, rest[:at+1]...), rest[at+2:]
	}
}

// overran reports whether more bits were read than there are.
func (r *bitReader) overran() bool { return 8*r.Next-int(r.Count) > 8*(len(r.Data)-padding) }

// number reads up to 16 bits.
func (r *bitReader) number(n uint8) int {
	if r.Count < 16 {
		r.Fill()
	}
	value := int(r.Ahead >> 1 >> ((63 - n) & 63))
	r.Skip(n)
	return value
}

// read returns the next symbol, and the value after it.
func (r *bitReader) read(c *code) (symbol uint8, value int16) {
	r.Fill()
	length, symbol := c.symbol(r.Ahead)
	value = valueOf(r.Ahead<<(length&63), uint(symbol))
	r.Skip(length + symbol&15)
	return symbol, value
}

// sequential reads a whole block into one that is clear. Tables take all but its longest symbols.
func (r *bitReader) sequential(block *kernel.Block, c *component) {
	r.Fill()
	if step := c.dc.steps[r.Ahead>>(64-lookupBits)]; step.Advance != kernel.NoStep {
		c.predicted += r.Take(step)
	} else {
		_, change := r.read(c.dc)
		c.predicted += change
	}
	for k := uint8(0); k < 63; {
		if k = kernel.ReadCoefficients(block, &r.Bits, &c.ac.steps, &zigzag, k); k >= kernel.NoStep {
			symbol, value := r.read(c.ac)
			k += advanceOf(symbol) - kernel.NoStep
			block[zigzag[k]&63] = value
		}
	}
	block[0] = c.predicted
}

package raster

import (
	"encoding/binary"
	"math"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// The weights of the colours in grey, from ITU-R BT.601, in units of 2⁻¹⁶.
const redWeight, greenWeight, blueWeight = 19595, 38470, 7471

func grey(r, g, b byte) byte {
	return byte((redWeight*uint32(r) + greenWeight*uint32(g) + blueWeight*uint32(b) + 1<<15) >> 16)
}

// Convert returns p in another mode. Alpha is dropped, or added as opaque.
func (w *Workspace) Convert(p Picture, mode types.ImageMode) Picture {
	if p.Mode == mode {
		return p
	}
	result := w.canvas(shape(mode, p.Width, p.Height), p.Pixels)
	if p.Mode.Depth() > 1 || mode.Depth() > 1 {
		for i := range p.Width * p.Height {
			result.set(i, p.at(i))
		}
		return result
	}
	from, to := p.Mode.Channels(), mode.Channels()
	green := (from - 1) / 2 // the place of green, which is that of grey too
	for in, out := p.Pixels, result.Pixels; len(in) > 0; in, out = in[from:], out[to:] {
		if r, g, b := in[0], in[green], in[2*green]; to < 3 {
			out[0] = grey(r, g, b)
		} else {
			out[0], out[1], out[2] = r, g, b
		}
		if to%2 == 0 {
			if out[to-1] = 255; from%2 == 0 {
				out[to-1] = in[from-1]
			}
		}
	}
	return result
}

// rgba is a pixel of any mode, in which 1 is full.
type rgba [4]float64

func (p Picture) at(pixel int) rgba {
	c, channels := rgba{3: 1}, p.Mode.Channels()
	for i := range channels {
		switch at := pixel*channels + i; p.Mode.Depth() {
		case 1:
			c[i] = float64(p.Pixels[at]) / math.MaxUint8
		case 2:
			c[i] = float64(binary.LittleEndian.Uint16(p.Pixels[2*at:])) / math.MaxUint16
		default:
			c[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(p.Pixels[4*at:])))
		}
	}
	switch channels {
	case 1:
		return rgba{c[0], c[0], c[0], 1}
	case 2:
		return rgba{c[0], c[0], c[0], c[1]}
	}
	return c
}

func (p Picture) set(pixel int, c rgba) {
	channels := p.Mode.Channels()
	if channels < 3 {
		c[0], c[1] = (float64(redWeight*c[0])+float64(greenWeight*c[1])+float64(blueWeight*c[2]))/(1<<16), c[3]
	}
	for i, sample := range c[:channels] {
		within := 0.0 // NaN too
		if sample > 0 {
			within = min(sample, 1)
		}
		switch at := pixel*channels + i; p.Mode.Depth() {
		case 1:
			p.Pixels[at] = byte(float64(within*math.MaxUint8) + 0.5)
		case 2:
			binary.LittleEndian.PutUint16(p.Pixels[2*at:], uint16(float64(within*math.MaxUint16)+0.5))
		default:
			binary.LittleEndian.PutUint32(p.Pixels[4*at:], math.Float32bits(float32(sample)))
		}
	}
}

package raster

import (
	"iter"
	"math"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// filter weighs the samples within its reach of a place. When shrinking it is widened, so that all of them count.
type filter struct {
	reach  float64
	weight func(distance float64) float64
}

var bilinear = filter{1, func(distance float64) float64 { return max(0, 1-math.Abs(distance)) }}

// window is the weights of the samples from first on, which add up to 1.
type window struct {
	first   int
	weights []float64
}

// windows yields one for each of the count samples that a length becomes. It is valid until the next.
func (f filter) windows(length float64, count int) iter.Seq2[int, window] {
	return func(yield func(int, window) bool) {
		step := length / float64(count)
		scale, limit := max(step, 1), int(math.Ceil(length))
		var weights []float64
		for i := range count {
			centre, sum := float64((float64(i)+0.5)*step), 0.0
			first, end := max(0, int(centre-float64(f.reach*scale)+0.5)), min(limit, int(centre+float64(f.reach*scale)+0.5))
			weights = vector.Resize(weights, end-first)
			for k := range weights {
				weights[k] = f.weight((float64(first+k) + 0.5 - centre) / scale)
				sum += weights[k]
			}
			for k := range weights {
				weights[k] /= sum
			}
			if !yield(i, window{first, weights}) {
				return
			}
		}
	}
}

// bilinearTaps returns the taps that make count rows of a length of rows, which start stride apart.
func bilinearTaps(taps []kernel.Tap, length float64, count, stride int) []kernel.Tap {
	perRow := int(math.Ceil(max(length/float64(count), 1)))
	taps = vector.Resize(taps, count*perRow)
	for i, w := range bilinear.windows(length, count) {
		// Rounding the running sum keeps the total at 1, however small the weights are.
		row, sum, given := taps[i*perRow:][:perRow], 0.0, int16(0)
		for k := range 2 * perRow {
			if k < len(w.weights) {
				sum += w.weights[k]
			}
			rounded := int16(float64(sum*(1<<kernel.WeightBits)) + 0.5)
			row[k/2].Starts[k%2], row[k/2].Weights[k%2] = uint32((w.first+min(k, len(w.weights)-1))*stride), rounded-given
			given = rounded
		}
	}
	return taps
}

// stripRows is how many rows are made at a time: a vector of them, once they are turned into columns.
const stripRows = 32

// strips yields the first row of each strip. The last one overlaps the one before, so that all are as high.
func strips(height int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for y := 0; y < height; y += stripRows {
			if !yield(max(0, min(y, height-stripRows))) {
				return
			}
		}
	}
}

// source is rows of 8-bit samples, whose size may end within a pixel.
type source struct {
	samples          []byte
	stride, channels int
	width, height    float64
}

// scaler resizes a strip at a time. Blending whole rows suits vectors whatever the filter and the channels are, so
// it blends columns by turning them into rows and back.
type scaler struct {
	source
	across, down axis
	flat, turned []byte
}

// axis is how one direction is resized. Its taps are kept, since the next image often has the same size.
type axis struct {
	from       float64
	to, stride int
	taps       []kernel.Tap
}

func (a *axis) set(from float64, to, stride int) {
	if from != a.from || to != a.to || stride != a.stride {
		*a = axis{from, to, stride, a.taps[:0]}
	}
}

func (a *axis) changes() bool { return a.from != float64(a.to) }

// blend fills dst with the rows from first on, of width bytes.
func (a *axis) blend(dst, src []byte, width, first int) {
	if len(a.taps) == 0 {
		a.taps = bilinearTaps(a.taps, a.from, a.to, a.stride)
	}
	perRow := len(a.taps) / a.to
	kernel.BlendRows(dst, src, width, a.taps[first*perRow:][:len(dst)/width*perRow])
}

func (s *scaler) start(from source, width, height int) {
	s.source = from
	s.down.set(from.height, height, from.stride)
	s.across.set(from.width, width, from.channels*min(height, stripRows))
}

// strip puts the rows from y on at the start of dst.
func (s *scaler) strip(dst []byte, y int) {
	rows, before, after := min(s.down.to, stripRows), int(math.Ceil(s.width))*s.channels, s.across.to*s.channels
	flat := dst
	if s.across.changes() {
		s.flat, s.turned = vector.Resize(s.flat, rows*max(before, after)), vector.Resize(s.turned, rows*before)
		flat = s.flat
	}
	if s.down.changes() {
		s.down.blend(flat[:rows*before], s.samples, before, y)
	} else {
		for row := range rows {
			copy(flat[row*before:][:before], s.samples[(y+row)*s.stride:])
		}
	}
	switch {
	case s.channels == 1 && 2*s.width == float64(after): // as the chroma of most JPEGs
		for row := range rows {
			kernel.DoubleRow(dst[row*after:][:after], flat[row*before:][:before])
		}
	case s.across.changes():
		kernel.TransposeBytes(s.turned, flat, before, rows)
		s.across.blend(flat[:rows*after], s.turned, rows*s.channels, 0)
		kernel.TransposeBytes(dst, flat, rows, after)
	}
}

// Resize returns p at another size, which must pass [CheckSize].
func (w *Workspace) Resize(p Picture, width, height int) Picture {
	if p.Width == width && p.Height == height {
		return p
	}
	if height > p.Height && width < p.Width { // so that no step is larger than both ends
		p = w.Resize(p, width, p.Height)
	}
	if p.Mode.Depth() > 1 {
		return w.resizeDeep(p, width, height)
	}
	channels, weighed := p.Mode.Channels(), hasAlpha(p.Mode) && !p.isOpaque()
	if weighed { // the colour of what cannot be seen must not bleed into what can
		p = w.canvas(p.ImageShape, p.Pixels).byAlpha(p, func(sample, alpha uint32) uint32 { return (sample*alpha + 127) / 255 })
	}
	result, s := w.canvas(shape(p.Mode, width, height), p.Pixels), &w.scalers[0]
	s.start(source{p.Pixels, p.Width * channels, channels, float64(p.Width), float64(p.Height)}, width, height)
	for y := range strips(height) {
		s.strip(result.Pixels[y*width*channels:], y)
	}
	if weighed {
		result.byAlpha(result, func(sample, alpha uint32) uint32 { return min(255, 255*sample/max(alpha, 1)) })
	}
	return result
}

func (p Picture) isOpaque() bool {
	for channels, at := p.Mode.Channels(), len(p.Pixels)-1; at > 0; at -= channels {
		if p.Pixels[at] != 255 {
			return false
		}
	}
	return true
}

// byAlpha makes p a copy of from, with f applied to the colours that are not opaque.
func (p Picture) byAlpha(from Picture, f func(sample, alpha uint32) uint32) Picture {
	copy(p.Pixels, from.Pixels)
	for last, rest := p.Mode.Channels()-1, p.Pixels; len(rest) > 0; rest = rest[last+1:] {
		for i := 0; i < last && rest[last] != 255; i++ {
			rest[i] = byte(f(uint32(rest[i]), uint32(rest[last])))
		}
	}
	return p
}

func (w *Workspace) resizeDeep(p Picture, width, height int) Picture {
	result, row := w.canvas(shape(p.Mode, width, height), p.Pixels), make([]rgba, p.Width)
	for y, down := range bilinear.windows(float64(p.Height), height) {
		clear(row)
		for k, weight := range down.weights {
			for x := range row {
				c := p.at((down.first+k)*p.Width + x)
				row[x].add(rgba{c[0], c[1], c[2], 1}, weight*c[3])
			}
		}
		for x, across := range bilinear.windows(float64(p.Width), width) {
			var c rgba
			for k, weight := range across.weights {
				c.add(row[across.first+k], weight)
			}
			if c[3] != 0 {
				c = rgba{c[0] / c[3], c[1] / c[3], c[2] / c[3], c[3]}
			}
			result.set(y*width+x, c)
		}
	}
	return result
}

func (c *rgba) add(other rgba, weight float64) {
	for i := range c {
		c[i] += float64(weight * other[i])
	}
}

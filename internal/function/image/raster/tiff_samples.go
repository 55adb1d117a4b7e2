package raster

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// addPredictions restores a row that was stored as differences.
func (g *page) addPredictions(row []byte) {
	size, samples := g.bits/8, g.samples/g.planes
	switch {
	case g.predictor < sampleBefore || !slices.Contains([]int{tiffLZW, tiffDeflate, tiffOldDeflate, tiffZstd}, g.compression):
	case g.predictor == byteBefore || size == 1:
		for i := samples; i < len(row); i++ {
			row[i] += row[i-samples]
		}
		if size > 1 { // the high bytes of all the samples come first
			apart, count := slices.Clone(row), len(row)/size
			for i, b := range apart {
				row[i%count*size+g.place(size-1-i/count)] = b
			}
		}
	default:
		for at := samples * size; at < len(row); at += size {
			sum := g.unsigned(row[at:], size) + g.unsigned(row[at-samples*size:], size)
			for i := range size {
				row[at+g.place(i)] = byte(sum >> (8 * i))
			}
		}
	}
}

// place returns where in a sample one of its bytes is, counting those from the lowest.
func (g *page) place(i int) int {
	if g.order == binary.BigEndian {
		return g.bits/8 - 1 - i
	}
	return i
}

// integer returns the bits of one of a row's samples.
func (g *page) integer(row []byte, i int) (n uint64) {
	if g.bits%8 == 0 {
		for b := range g.bits / 8 {
			n |= uint64(row[i*g.bits/8+g.place(b)]) << (8 * b)
		}
		return n
	}
	for bit := i * g.bits; bit < (i+1)*g.bits; bit++ {
		n = n<<1 | uint64(packed(row, bit, 1))
	}
	return n
}

// level returns a sample on the scale on which 1 is full.
func (g *page) level(n uint64, format int) float64 {
	switch spare := 64 - g.bits; {
	case format == unsignedSample:
		return float64(n) / float64(uint64(math.MaxUint64)>>spare)
	case format == signedSample:
		return float64(int64(n<<spare)) / float64(max(math.MaxInt64>>spare<<spare, int64(1)))
	case g.bits == 32:
		return float64(math.Float32frombits(uint32(n)))
	}
	return math.Float64frombits(n)
}

// readPalette also makes one of the levels of grey, where they are few.
func (g *page) readPalette() {
	if g.colors != tiffPalette && (g.samples > 1 || g.bits > 8) {
		return
	}
	g.palette = new([256][3]byte)
	entries := g.list(tagPalette)
	for i := range 1 << g.bits {
		if g.colors != tiffPalette {
			Picture{shape(types.ModeRGB, 1, 1), g.palette[i][:]}.set(0, g.color([]uint64{uint64(i)}))
			continue
		}
		for channel := range 3 {
			g.palette[i][channel] = byte(entries(channel<<g.bits+i) >> 8)
		}
	}
}

// convert fills a row of pixels from a row of each plane.
func (g *page) convert(out Picture, rows [][]byte) {
	channels, depth := out.Mode.Channels(), out.Mode.Depth()
	switch {
	case (g.colors == blackIsZero || g.colors == tiffRGB) && g.format == unsignedSample && g.planes == 1 && g.samples == channels && g.bits == 8*depth && depth <= 2:
		if n := copy(out.Pixels, rows[0][:out.Width*channels*depth]); g.place(0) > 0 {
			swapBytes(out.Pixels[:n])
		}
	case g.palette != nil && g.samples == 1 && 8%g.bits == 0:
		for x := range out.Width {
			copy(out.Pixels[x*channels:], g.palette[packed(rows[0], x, g.bits)][:channels])
		}
	default:
		pixel, inPlane := make([]uint64, min(g.samples, g.colorSamples+1)), g.samples/g.planes
		for x := range out.Width {
			for i := range pixel {
				pixel[i] = g.integer(rows[i/inPlane], x*inPlane+i%inPlane)
			}
			out.set(x, g.color(pixel))
		}
	}
}

func (g *page) color(pixel []uint64) rgba {
	var s [5]float64
	for i, n := range pixel {
		s[i] = g.level(n, g.format)
	}
	c := rgba{s[0], s[1], s[2]}
	switch g.colors {
	case whiteIsZero:
		c = rgba{1 - s[0], 1 - s[0], 1 - s[0]}
	case blackIsZero:
		c = rgba{s[0], s[0], s[0]}
	case tiffPalette:
		entry := g.palette[pixel[0]]
		c = rgba{float64(entry[0]) / 255, float64(entry[1]) / 255, float64(entry[2]) / 255}
	case tiffCMYK:
		c = rgba{(1 - s[0]) * (1 - s[3]), (1 - s[1]) * (1 - s[3]), (1 - s[2]) * (1 - s[3])}
	case tiffYCbCr:
		blue, red := s[1]-128.0/255, s[2]-128.0/255
		c = rgba{s[0] + float64(1.402*red), s[0] - float64(0.344136*blue) - float64(0.714136*red), s[0] + float64(1.772*blue)}
	case tiffLab:
		c = fromLab(100*s[0], 127*g.level(pixel[1], signedSample), 127*g.level(pixel[2], signedSample))
	}
	c[3] = s[g.colorSamples]
	return c
}

// fromLab converts CIE L*a*b* under D50 to sRGB.
func fromLab(l, a, b float64) (c rgba) {
	linear := func(t float64) float64 {
		if t > 6.0/29 {
			return t * t * t
		}
		return (t - 4.0/29) * 108 / 841
	}
	t := (l + 16) / 116
	x, y, z := 0.96422*linear(t+a/500), linear(t), 0.82521*linear(t-b/200)
	for i, row := range [3][3]float64{{3.1338561, -1.6168667, -0.4906146}, {-0.9787684, 1.9161415, 0.0334540}, {0.0719453, -0.2289914, 1.4052427}} {
		light := float64(row[0]*x) + float64(row[1]*y) + float64(row[2]*z)
		if c[i] = 12.92 * light; light > 0.0031308 {
			c[i] = float64(1.055*math.Pow(light, 1/2.4)) - 0.055
		}
	}
	return c
}

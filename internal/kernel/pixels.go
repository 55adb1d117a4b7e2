package kernel

import "math"

//go:generate go -C asmgen run . -pkg kernel -out ../pixels_avx2_amd64.s -stubs ../pixels_avx2_amd64.go pixels

// WeightBits is how many bits of a weight follow the point.
const WeightBits = 14

// Tap is two rows that go into a blend, by where they start, and their weights.
type Tap struct {
	Starts  [2]uint32
	Weights [2]int16
}

func clampByte(n int32) byte { return byte(min(max(n, 0), 255)) }

// BlendRows fills dst with rows of width bytes, each the weighted sum of rows of src. The taps are as many for each.
func BlendRows(dst, src []byte, width int, taps []Tap) {
	rows, last := len(dst)/width, uint32(0)
	perRow := len(taps) / rows
	for _, tap := range taps {
		last = max(last, tap.Starts[0], tap.Starts[1])
	}
	if src = src[:int(last)+width]; blendRowsTwin(dst, src, width, rows, taps, perRow) {
		return
	}
	var space [256]int32
	for y := range rows {
		for x := 0; x < width; x += len(space) {
			sums := space[:min(len(space), width-x)]
			clear(sums)
			for _, tap := range taps[y*perRow:][:perRow] {
				a, b := src[int(tap.Starts[0])+x:][:len(sums)], src[int(tap.Starts[1])+x:][:len(sums)]
				for i := range sums {
					sums[i] += int32(a[i])*int32(tap.Weights[0]) + int32(b[i])*int32(tap.Weights[1])
				}
			}
			out := dst[y*width+x:][:len(sums)]
			for i, sum := range sums {
				out[i] = clampByte((sum + 1<<(WeightBits-1)) >> WeightBits)
			}
		}
	}
}

// DoubleRow stretches samples bilinearly to twice as many, or to one less than that.
func DoubleRow(dst, src []byte) {
	last := len(src) - 1
	sample := func(x int) byte { return byte((3*int(src[x/2]) + int(src[min(max(x/2+x%2*2-1, 0), last)]) + 2) >> 2) }
	x := 0
	if doubleRowTwin(dst[:2*last], src) {
		dst[0], dst[1], x = sample(0), sample(1), 2*last
	}
	for ; x < len(dst); x++ {
		dst[x] = sample(x)
	}
}

// TransposeBytes makes the columns of src, which has height rows of width bytes, the rows of dst.
func TransposeBytes(dst, src []byte, width, height int) {
	if dst, src = dst[:width*height], src[:width*height]; transposeBytesTwin(dst, src, width, height) {
		return
	}
	for y := range height {
		for x, b := range src[y*width:][:width] {
			dst[x*height+y] = b
		}
	}
}

// What JFIF's chroma adds to each colour, in units of 2⁻¹³.
const redToRed, redToGreen, blueToGreen, blueToBlue = 11485, -5850, -2819, 14516

// YCbCrToRGB turns three planes of JFIF's colours into interleaved pixels.
func YCbCrToRGB(dst, luma, blue, red []byte) {
	dst, blue, red = dst[:3*len(luma)], blue[:len(luma)], red[:len(luma)]
	const half = 1 << 12
	for i := toRGBTwin(dst, luma, blue, red); i < len(luma); i++ {
		y, cb, cr, pixel := int32(luma[i]), int32(blue[i])-128, int32(red[i])-128, dst[3*i:][:3]
		pixel[0] = clampByte(y + (cr*redToRed+half)>>13)
		pixel[1] = clampByte(y + (cr*redToGreen+half)>>13 + (cb*blueToGreen+half)>>13)
		pixel[2] = clampByte(y + (cb*blueToBlue+half)>>13)
	}
}

// Block is 8 rows of 8 numbers.
type Block = [64]int16

// Basis turns 8 frequencies into Size samples.
type Basis struct {
	Size    int
	weights Block // a row for each sample
	paired  Block // for the frequencies 0 and 2, 4 and 6, 1 and 3, and 5 and 7, their weights in the first four samples, twice
}

// NewBasis returns the basis of 1, 2, 4 or 8 samples in which each frequency has the given weight. As with cosines, the
// last four of eight mirror the first, with the odd frequencies negated.
func NewBasis(size int, weight func(sample, frequency int) float64) *Basis {
	b := &Basis{Size: size}
	for x := range min(size, 4) {
		for u := range 8 {
			w, at := int16(math.Round(weight(x, u)*(1<<WeightBits))), u%2*32+u/4*16+2*x+u/2%2
			b.weights[8*x+u], b.weights[8*(7-x)+u] = w, w*int16(1-u%2*2)
			b.paired[at], b.paired[at+8] = w, w
		}
	}
	return b
}

// InverseDCT multiplies blocks of coefficients by their quantisation steps, and puts their samples side by side in dst,
// with 128 added. It clears the blocks, and may overwrite 8 bytes from the start of the last one's rows.
func InverseDCT(dst []byte, stride int, blocks []Block, steps *Block, across, down *Basis) {
	if len(blocks) == 0 {
		return
	}
	if dst = dst[:(down.Size-1)*stride+(len(blocks)-1)*across.Size+8]; inverseDCTTwin(dst, stride, blocks, steps, across, down) {
		return
	}
	for i := range blocks {
		// Most rows are empty, and the last ones nearly always.
		var columns [8][8]int32
		used := 0
		for v := range 8 {
			row := (*[8]int16)(blocks[i][8*v:])
			if *row == [8]int16{} {
				continue
			}
			var scaled [8]int32
			for u := range scaled {
				scaled[u] = int32(row[u] * steps[8*v+u])
			}
			for x := range across.Size {
				columns[x&7][v] = int32(int16((across.sample(x, &scaled, 8) + 1<<9) >> 10))
			}
			*row, used = [8]int16{}, v+1
		}
		for y := range down.Size {
			out := dst[y*stride+i*across.Size:][:across.Size]
			for x := range out {
				out[x] = clampByte((down.sample(y, &columns[x&7], used) + 257<<17) >> 18)
			}
		}
	}
}

// sample weighs frequencies, of which all after the first used are zero.
func (b *Basis) sample(x int, f *[8]int32, used int) int32 {
	w := b.weights[x&7*8:]
	sum := int32(w[0])*f[0] + int32(w[1])*f[1] + int32(w[2])*f[2] + int32(w[3])*f[3]
	if used > 4 {
		sum += int32(w[4])*f[4] + int32(w[5])*f[5] + int32(w[6])*f[6] + int32(w[7])*f[7]
	}
	return sum
}

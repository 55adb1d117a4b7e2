package raster

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Hash is a perceptual hash, as Python's ImageHash defines it. Similar pictures have hashes that differ in few bits.
type Hash struct {
	Method   string
	Size     int // the side of the square of bits
	BinBits  int // for colorhash
	Segments int // for crop_resistant, the side of the square of tiles
}

// HashMethods lists the methods, the usual one first.
var HashMethods = []string{"phash", "phash_simple", "dhash", "dhash_vertical", "ahash", "whash", "crop_resistant", "colorhash"}

const hueBins = 6

// greyHashes give the bits for a grey picture, row by row.
var greyHashes = map[string]func(p Picture, n int) []bool{
	"phash":          perceptualHash,
	"crop_resistant": perceptualHash,
	"whash":          waveletHash,
	"ahash": func(p Picture, n int) []bool {
		return aboveMean(lanczos(p, n, n))
	},
	"phash_simple": func(p Picture, n int) []bool {
		return aboveMean(frequencies(lanczos(p, 4*n, 4*n)[:4*n*n], 4*n, 1, n))
	},
	"dhash": func(p Picture, n int) []bool {
		s := lanczos(p, n+1, n)
		return table(n*n, func(i int) bool { return s[i+i/n+1] > s[i+i/n] })
	},
	"dhash_vertical": func(p Picture, n int) []bool {
		s := lanczos(p, n, n+1)
		return table(n*n, func(i int) bool { return s[i+n] > s[i] })
	},
}

// Bytes returns the length of the hash, or an error if there is no such hash.
func (h Hash) Bytes() (int, error) {
	count := h.Size * h.Size
	switch {
	case h.Method == "whash" && bits.OnesCount(uint(h.Size)) != 1:
		return 0, fmt.Errorf("the size of a whash must be a power of 2, not %d", h.Size)
	case h.Method == "colorhash":
		count = (2 + 2*hueBins) * h.BinBits
	case h.Method == "crop_resistant":
		count *= h.Segments * h.Segments
	}
	return (count + 7) / 8, nil
}

// Hash returns the bits of a hash that passed [Hash.Bytes], from the top of the first byte.
func (w *Workspace) Hash(p Picture, h Hash) []byte {
	var flags []bool
	switch of := greyHashes[h.Method]; h.Method {
	case "colorhash":
		flags = colorHash(w.Convert(p, types.ModeRGB), h.BinBits)
	case "crop_resistant":
		p = w.Convert(p, types.ModeL)
		for i := range h.Segments * h.Segments {
			cut := func(at, length int) (start, size int) {
				start = at * length / h.Segments
				return start, max(1, (at+1)*length/h.Segments-start)
			}
			x, width := cut(i%h.Segments, p.Width)
			y, height := cut(i/h.Segments, p.Height)
			tile, _ := w.Crop(p, x, y, width, height)
			flags = append(flags, of(tile, h.Size)...)
		}
	default:
		flags = of(w.Convert(p, types.ModeL), h.Size)
	}
	packed := make([]byte, (len(flags)+7)/8)
	for i, set := range flags {
		if set {
			packed[i/8] |= 0x80 >> (i % 8)
		}
	}
	return packed
}

func table[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func above(values []float64, level float64) []bool {
	return table(len(values), func(i int) bool { return values[i] > level })
}

func aboveMean(values []float64) []bool {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return above(values, sum/float64(len(values)))
}

func aboveMedian(values []float64) []bool {
	sorted := slices.Sorted(slices.Values(values))
	return above(values, (sorted[(len(sorted)-1)/2]+sorted[len(sorted)/2])/2)
}

func perceptualHash(p Picture, n int) []bool {
	turned := func(s []float64, rows int) []float64 {
		return table(len(s), func(i int) float64 { return s[i%rows*n+i/rows] })
	}
	return aboveMedian(turned(frequencies(turned(frequencies(lanczos(p, 4*n, 4*n), 4*n, 0, n), 4*n), 4*n, 0, n), n))
}

// frequencies returns count terms of the cosine transform of each row, from the first on.
func frequencies(rows []float64, width, first, count int) []float64 {
	cosines := table(4*width, func(i int) float64 { return math.Cos(math.Pi * float64(i) / float64(2*width)) })
	return table(len(rows)/width*count, func(i int) (sum float64) {
		for x, sample := range rows[i/count*width:][:width] {
			sum += float64(sample * cosines[(2*x+1)*(first+i%count)%len(cosines)])
		}
		if math.Abs(sum) < 1e-6 { // or the bits of a flat picture would be those of rounding errors
			return 0
		}
		return sum
	})
}

// waveletHash compares the lowest band of a Haar transform, which is the sums of squares of samples.
func waveletHash(p Picture, n int) []bool {
	side, sums := max(n, 1<<(bits.Len(uint(min(p.Width, p.Height)))-1)), make([]float64, n*n)
	for i, sample := range lanczos(p, side, side) {
		sums[i/side*n/side*n+i%side*n/side] += sample
	}
	return aboveMedian(sums)
}

var lanczos3 = filter{3, func(x float64) float64 {
	if x *= math.Pi; x == 0 {
		return 1
	} else if math.Abs(x) >= 3*math.Pi {
		return 0
	}
	return math.Sin(x) / x * math.Sin(x/3) / (x / 3)
}}

// lanczos resizes a grey picture, rounding just as Pillow does, since one level can flip a bit.
func lanczos(p Picture, width, height int) []float64 {
	const weightBits = 22
	pass := func(in []byte, length, count int) []byte { // it turns rows into columns
		rows := len(in) / length
		out := make([]byte, count*rows)
		for x, w := range lanczos3.windows(float64(length), count) {
			weights := table(len(w.weights), func(k int) int { return int(math.Round(w.weights[k] * (1 << weightBits))) })
			for y := range rows {
				sum := 1 << (weightBits - 1)
				for k, sample := range in[y*length+w.first:][:len(weights)] {
					sum += int(sample) * weights[k]
				}
				out[x*rows+y] = byte(min(max(sum>>weightBits, 0), 255))
			}
		}
		return out
	}
	samples := pass(pass(p.Pixels, p.Width, width), p.Height, height)
	return table(len(samples), func(i int) float64 { return float64(samples[i]) })
}

// colorHash has the shares of black and of grey, and then among the colours those of each faint and each bright hue.
func colorHash(p Picture, binBits int) []bool {
	var counts [2 + 2*hueBins]int
	for c := range slices.Chunk(p.Pixels, 3) {
		top, spread := int(slices.Max(c)), int(slices.Max(c)-slices.Min(c))
		switch saturation := 255 * spread / max(top, 1); {
		case grey(c[0], c[1], c[2]) < 32:
			counts[0]++
		case saturation < 85:
			counts[1]++
		case saturation != 170:
			lead := slices.Index(c, byte(top))
			sixths := (2*lead+6)*spread + int(c[(lead+1)%3]) - int(c[(lead+2)%3])
			hue := 255 * (sixths % (6 * spread)) / (6 * spread)
			counts[2+saturation/171*hueBins+hue*hueBins/255]++
		}
	}
	return table(len(counts)*binBits, func(i int) bool {
		bin, total, rest := i/binBits, p.Width*p.Height, binBits-i%binBits
		if bin >= 2 {
			total = max(1, total-counts[0]-counts[1])
		}
		return min(counts[bin]<<binBits/total, 1<<binBits-1)>>(rest-1)%(1<<rest) > 0
	})
}

package jpeg

import (
	"fmt"
	"math"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// maxScans is far above the dozen of a progressive file. A few bytes of scan can cost a pass over the whole image.
const maxScans = 256

// Plane is one component's samples, in rows that start Stride apart.
type Plane struct {
	Samples []byte
	Stride  int
	// Width and Height are how much of the plane the image covers, which may end within a sample.
	Width, Height float64
}

type component struct {
	id, table    byte
	across, down int // its blocks in a unit
	seen         bool
	steps        kernel.Block
	dc, ac       *code
	predicted    int16
	blocks       []kernel.Block // a row of units, or the whole image
	perRow       int
	basis        [2]*kernel.Basis // across and down
	samples      []byte
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// Decode returns the planes of the file whose header was just read. They are valid until the next call. Each has at
// least the given size, or else all the samples that the file has.
func (d *Decoder) Decode(width, height int) ([]Plane, error) {
	for count := range maxScans {
		s, err := d.readScan()
		if err != nil {
			return nil, err
		}
		if count == 0 {
			s.streams = !d.progressive && len(s.components) == len(d.components)
			d.allocate(width, height, s.streams)
		}
		if err := d.decodeScan(&s); err != nil || s.streams {
			return d.planes, err
		}
		if more, err := d.findScan(); !more {
			for i := 0; i < len(d.components) && err == nil; i++ {
				d.components[i].transform(0)
			}
			return d.planes, err
		}
	}
	return nil, fmt.Errorf("it has more than %d scans", maxScans)
}

// Memory returns about how many bytes [Decoder.Decode] would take for that size.
func (d *Decoder) Memory(width, height int) (size int) {
	for i := range d.components {
		storedWidth, storedHeight := d.sizeOf(&d.components[i])
		_, across := reduce(storedWidth, width)
		_, down := reduce(storedHeight, height)
		if size += int(across * down); d.progressive {
			size += 2 * int(storedWidth*storedHeight)
		}
	}
	return size
}

func (d *Decoder) allocate(width, height int, streams bool) {
	columns, rows := ceilDiv(d.Width, 8*d.across), ceilDiv(d.Height, 8*d.down)
	d.planes = d.planes[:0]
	for i := range d.components {
		c := &d.components[i]
		var p Plane
		p.Width, p.Height = d.sizeOf(c)
		c.basis[0], p.Width = reduce(p.Width, width)
		c.basis[1], p.Height = reduce(p.Height, height)
		c.perRow = columns * c.across
		held := c.down * rows
		if streams {
			held = c.down
		}
		c.blocks = vector.Resize(c.blocks, held*c.perRow)
		clear(c.blocks)
		c.samples = vector.Resize(c.samples, rows*c.down*c.basis[1].Size*c.stride())
		p.Samples, p.Stride = c.samples, c.stride()
		d.planes = append(d.planes, p)
	}
}

func (d *Decoder) sizeOf(c *component) (width, height float64) {
	return float64(d.Width*c.across) / float64(d.across), float64(d.Height*c.down) / float64(d.down)
}

// stride leaves room for the transform to write 8 samples of the last block.
func (c *component) stride() int { return (c.perRow-1)*c.basis[0].Size + 8 }

// transform turns the blocks that are held into samples, from a row of blocks on.
func (c *component) transform(row int) {
	for at := 0; at < len(c.blocks); at, row = at+c.perRow, row+1 {
		kernel.InverseDCT(c.samples[row*c.basis[1].Size*c.stride():], c.stride(), c.blocks[at:][:c.perRow], &c.steps, c.basis[0], c.basis[1])
	}
}

// reduce halves a length for as long as that leaves the least, and returns the basis for it.
func reduce(length float64, least int) (*kernel.Basis, float64) {
	halvings := 0
	for ; halvings < 3 && length/2 >= float64(least); halvings++ {
		length /= 2
	}
	return bases()[halvings], length
}

// bases give 8, 4, 2 and 1 samples, each the mean of those of the full transform that it stands for.
var bases = sync.OnceValue(func() (list [4]*kernel.Basis) {
	for halvings := range list {
		merged := 1 << halvings
		list[halvings] = kernel.NewBasis(8/merged, func(sample, frequency int) (sum float64) {
			if frequency == 0 {
				return math.Sqrt2 / 4
			}
			for x := sample * merged; x < (sample+1)*merged; x++ {
				sum += math.Cos(float64((2*x+1)*frequency) * math.Pi / 16)
			}
			return sum / float64(2*merged)
		})
	}
	return list
})

package raster

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// bitmap is a BMP file.
type bitmap struct {
	types.ImageShape
	topDown bool
	bits    int
	runs    bool
	masks   [4]uint32 // of red, green, blue and alpha, in a pixel of 16 bits or more
	palette [256][3]byte
	data    []byte
}

// The kinds of compression.
const (
	bmpPlain = iota
	bmpRuns8
	bmpRuns4
	bmpMasks
	bmpMasksWithAlpha = 6
)

func readBitmap(file []byte) (*bitmap, error) {
	const info, os2Size, plainSize = 14, 12, 40
	var header [info + plainSize + 16]byte
	copy(header[:], file)
	short := func(at int) int { return int(binary.LittleEndian.Uint16(header[at:])) }
	long := func(at int) int { return int(int32(binary.LittleEndian.Uint32(header[at:]))) }
	start, size := long(10), long(info)
	if size < os2Size || start < info+size || start > len(file) {
		return nil, io.ErrUnexpectedEOF
	}
	b := &bitmap{ImageShape: shape(types.ModeRGB, long(18), long(22)), bits: short(28), data: file[start:]}
	compression, entrySize := long(30), 4
	if size == os2Size {
		b.Width, b.Height, b.bits, compression, entrySize = short(18), short(20), short(24), bmpPlain, 3
	}
	b.topDown, b.Height = b.Height < 0, max(b.Height, -b.Height)
	switch {
	case compression == bmpPlain && b.bits == 16:
		b.masks = [4]uint32{0x7c00, 0x3e0, 0x1f}
	case compression == bmpPlain && slices.Contains([]int{1, 2, 4, 8, 24, 32}, b.bits):
		b.masks = [4]uint32{0xff0000, 0xff00, 0xff}
	case compression == bmpRuns8 && b.bits == 8, compression == bmpRuns4 && b.bits == 4:
		b.runs = true
	case (compression == bmpMasks || compression == bmpMasksWithAlpha) && slices.Contains([]int{16, 24, 32}, b.bits):
		for i := range b.masks {
			if i < 3 || size >= plainSize+16 || compression == bmpMasksWithAlpha {
				b.masks[i] = uint32(long(info + plainSize + 4*i))
			}
		}
		b.Mode = modeOf(true, b.masks[3] != 0, false)
	default:
		return nil, fmt.Errorf("compression %d of %d bits a pixel is not supported", compression, b.bits)
	}
	for i, entries := 0, file[info+size:start]; i < len(b.palette) && len(entries) >= entrySize; i, entries = i+1, entries[entrySize:] {
		b.palette[i] = [3]byte{entries[2], entries[1], entries[0]}
	}
	return b, nil
}

func describeBMP(file []byte) (types.ImageShape, []byte, error) {
	b, err := readBitmap(file)
	return cmp.Or(b, new(bitmap)).ImageShape, nil, err
}

func (w *Workspace) decodeBMP(file []byte, _ types.ImageShape) (Picture, error) {
	b, err := readBitmap(file)
	if err != nil {
		return Picture{}, err
	}
	stride := (b.Width*b.bits + 31) / 32 * 4
	if !b.runs && len(b.data) < (b.Height-1)*stride+(b.Width*b.bits+7)/8 {
		return Picture{}, io.ErrUnexpectedEOF
	}
	p := w.canvas(b.ImageShape, nil)
	if b.runs {
		return p, b.expandRuns(p)
	}
	for y := range b.Height {
		b.expandRow(b.row(p, y), b.data[y*stride:])
	}
	return p, nil
}

// row returns the pixels of the file's row y.
func (b *bitmap) row(p Picture, y int) []byte {
	if !b.topDown {
		y = b.Height - 1 - y
	}
	return p.from(0, y)[:b.Width*b.Mode.Channels()]
}

// packed returns one of a row of numbers of up to 8 bits, which start at the high end of each byte.
func packed(row []byte, i, bits int) byte {
	return row[i*bits/8] << (i * bits % 8) >> (8 - bits)
}

func (b *bitmap) expandRow(out, in []byte) {
	if b.bits <= 8 {
		for x := range b.Width {
			*(*[3]byte)(out[3*x:]) = b.palette[packed(in, x, b.bits)]
		}
		return
	}
	size, channels := b.bits/8, b.Mode.Channels()
	for channel, mask := range b.masks[:channels] {
		shift := bits.TrailingZeros32(mask)
		full := uint64(max(mask>>shift, 1))
		if full == 255 && shift%8 == 0 && shift < b.bits {
			for x := range b.Width {
				out[x*channels+channel] = in[x*size+shift/8]
			}
			continue
		}
		for x := range b.Width {
			var pixel [4]byte
			copy(pixel[:size], in[x*size:])
			out[x*channels+channel] = byte(uint64(binary.LittleEndian.Uint32(pixel[:])&mask>>shift) * 255 / full)
		}
	}
}

// expandRuns gives the first colour to pixels that are skipped.
func (b *bitmap) expandRuns(p Picture) error {
	const endOfRow, endOfImage, skip = 0, 1, 2
	for pixel := range slices.Chunk(p.Pixels, 3) {
		copy(pixel, b.palette[0][:])
	}
	x, y := 0, 0
	draw := func(count int, indexes []byte) {
		for i, row := 0, b.row(p, y); i < count && x < b.Width; i, x = i+1, x+1 {
			*(*[3]byte)(row[3*x:]) = b.palette[packed(indexes, i%(len(indexes)*8/b.bits), b.bits)]
		}
	}
	for data := b.data; y < b.Height; {
		if len(data) < 2 {
			return io.ErrUnexpectedEOF
		}
		count, code, rest := int(data[0]), int(data[1]), data[2:]
		switch size := (code*b.bits + 15) / 16 * 2; {
		case count > 0:
			draw(count, data[1:2])
		case code == endOfRow:
			x, y = 0, y+1
		case code == endOfImage:
			return nil
		case len(rest) < size:
			return io.ErrUnexpectedEOF
		case code == skip:
			x, y, rest = x+int(rest[0]), y+int(rest[1]), rest[2:]
		default:
			draw(code, rest[:size])
			rest = rest[size:]
		}
		data = rest
	}
	return nil
}

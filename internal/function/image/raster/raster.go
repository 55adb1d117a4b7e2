// Package raster decodes, changes and encodes single images.
//
// A [Picture] is the pixels of an image column's value. A [Workspace] makes one picture from another in two buffers
// that it takes turns with, so a chain of steps allocates nothing once it has seen its largest image. Results follow
// Pillow's: its weights for grey, its bilinear filter, and its way with alpha.
package raster

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/klauspost/compress/zlib"

	"github.com/tailrace-engine/tailrace/internal/function/image/jpeg"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The limits on an image, which are checked before there is memory for it.
const (
	maxPixels = 1 << 27
	maxSide   = 1 << 20
	maxBytes  = 1 << 30
)

// Picture is an image, laid out as [types.Image] says.
type Picture struct {
	types.ImageShape
	Pixels []byte
}

func pixelBytes(m types.ImageMode) int { return m.Channels() * m.Depth() }
func hasAlpha(m types.ImageMode) bool  { return m.Channels()%2 == 0 }

// from returns the pixels from one on.
func (p Picture) from(x, y int) []byte { return p.Pixels[(y*p.Width+x)*pixelBytes(p.Mode):] }

// CheckSize returns an error if there can be no picture of that shape.
func CheckSize(s types.ImageShape) error {
	switch pixels := s.Width * s.Height; {
	case s.Width < 1 || s.Height < 1:
		return fmt.Errorf("an image cannot be %d wide and %d high", s.Width, s.Height)
	case s.Width > maxSide || s.Height > maxSide || pixels > maxPixels || pixels*pixelBytes(s.Mode) > maxBytes:
		return fmt.Errorf("an image %d wide and %d high is past the limit of %d pixels, %d on a side, or %d GiB",
			s.Width, s.Height, maxPixels, maxSide, maxBytes>>30)
	}
	return nil
}

// Check returns an error unless p is an image. A file or a cast can put anything under the label.
func (p Picture) Check() error {
	if p.Mode == types.AnyMode || int(p.Mode) >= len(types.ImageModes) {
		return fmt.Errorf("an image has the unknown mode %d", uint8(p.Mode))
	}
	err := CheckSize(p.ImageShape)
	if err == nil && len(p.Pixels) != p.Width*p.Height*pixelBytes(p.Mode) {
		return errors.New("an image's data does not fit its size and mode")
	}
	return err
}

// Workspace is the memory of one goroutine. A picture that it returns is valid until the next call, which may be
// given it. Its zero value is ready to use.
type Workspace struct {
	// Reserve, if set, is told how much memory a decode is about to need. It may wait.
	Reserve func(bytes int) error

	buffers  [2][]byte
	jpeg     jpeg.Decoder
	scalers  [4]scaler
	strips   [4][]byte
	deflater *zlib.Writer
}

// canvas returns a picture with arbitrary pixels, which shares no memory with source.
func (w *Workspace) canvas(s types.ImageShape, source []byte) Picture {
	buffer := &w.buffers[0]
	if unsafe.SliceData(*buffer) == unsafe.SliceData(source) {
		buffer = &w.buffers[1]
	}
	*buffer = vector.Resize(*buffer, s.Width*s.Height*pixelBytes(s.Mode))
	return Picture{s, *buffer}
}

func shape(mode types.ImageMode, width, height int) types.ImageShape {
	return types.ImageShape{Mode: mode, Width: width, Height: height}
}

// Crop returns the part of p within a box, and whether there is any. No number may be negative.
func (w *Workspace) Crop(p Picture, x, y, width, height int) (Picture, bool) {
	if width, height = min(width, p.Width-x), min(height, p.Height-y); width <= 0 || height <= 0 {
		return Picture{}, false
	}
	part, size := w.canvas(shape(p.Mode, width, height), p.Pixels), pixelBytes(p.Mode)
	for row := range height {
		copy(part.Pixels[row*width*size:][:width*size], p.from(x, y+row))
	}
	return part, true
}

// orientation is EXIF's number for how a picture is stored, from 1 to 8.
type orientation int

func (o orientation) transposes() bool { return o >= 5 }

// upright undoes an orientation.
func (w *Workspace) upright(p Picture, o orientation) Picture {
	if o == 1 {
		return p
	}
	size, s := pixelBytes(p.Mode), p.ImageShape
	start, across, down := 0, size, p.Width*size
	if o == 2 || o == 3 || o == 7 || o == 8 {
		start, across = start+(p.Width-1)*across, -across
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		start, down = start+(p.Height-1)*down, -down
	}
	if o.transposes() {
		s.Width, s.Height, across, down = s.Height, s.Width, down, across
	}
	result := w.canvas(s, p.Pixels)
	for y, out := 0, result.Pixels; y < s.Height; y++ {
		for x, at := 0, start+y*down; x < s.Width; x, at, out = x+1, at+across, out[size:] {
			if size == 3 {
				*(*[3]byte)(out) = [3]byte(p.Pixels[at:])
			} else {
				copy(out[:size], p.Pixels[at:])
			}
		}
	}
	return result
}

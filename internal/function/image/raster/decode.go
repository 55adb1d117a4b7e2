package raster

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"io"

	"github.com/tailrace-engine/tailrace/internal/function/image/jpeg"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// scaledMargin is how many times the wanted size a scaled decode keeps, since its means of blocks are a poor filter.
const scaledMargin = 2

// Decode returns the first picture of a file, in the wanted mode and size where those are not zero. A JPEG goes
// straight to a smaller size, which gives nearly what [Workspace.Resize] would.
func (w *Workspace) Decode(file []byte, want types.ImageShape, orient bool) (Picture, error) {
	h, err := w.Describe(file, orient)
	if err != nil {
		return Picture{}, err
	}
	want = shape(cmp.Or(want.Mode, h.Mode), cmp.Or(want.Width, h.Width), cmp.Or(want.Height, h.Height))
	if err := cmp.Or(CheckSize(h.ImageShape), CheckSize(shape(want.Mode, h.Width, h.Height)), CheckSize(want)); err != nil {
		return Picture{}, err
	}
	if err := w.makeRoom(h, want); err != nil {
		return Picture{}, err
	}
	p, err := w.decodeStored(file, h, min(want.Width, h.Width), min(want.Height, h.Height))
	if err != nil {
		return Picture{}, err
	}
	return w.Resize(w.upright(w.Convert(p, want.Mode), h.orientation), want.Width, want.Height), nil
}

// decodeStored returns the picture as it is stored. It may have the given size instead, once it is upright.
func (w *Workspace) decodeStored(file []byte, h Header, width, height int) (_ Picture, err error) {
	stored := h.ImageShape
	if h.orientation.transposes() {
		width, height, stored.Width, stored.Height = height, width, stored.Height, stored.Width
	}
	defer h.explain(&err)
	if h.format == nil {
		planes, err := w.jpeg.Decode(scaledMargin*width, scaledMargin*height)
		if err != nil {
			return Picture{}, err
		}
		return w.merge(planes, w.jpeg.Colors, width, height), nil
	}
	return h.format.decode(w, file, stored)
}

func decodedBy(library func(io.Reader) (image.Image, error)) decoder {
	return func(w *Workspace, file []byte, stored types.ImageShape) (Picture, error) {
		decoded, err := library(bytes.NewReader(file))
		if err != nil {
			return Picture{}, err
		}
		p := w.adopt(decoded, stored)
		return p, p.Check()
	}
}

// makeRoom asks for about as much memory as a decode takes: the file's own pixels, and the result before and after it is turned.
func (w *Workspace) makeRoom(h Header, want types.ImageShape) error {
	if w.Reserve == nil {
		return nil
	}
	stored := h.Width * h.Height * (max(4, pixelBytes(h.Mode)) + pixelBytes(want.Mode))
	if h.format == nil {
		stored = w.jpeg.Memory(scaledMargin*min(want.Width, h.Width), scaledMargin*min(want.Height, h.Height))
	}
	return w.Reserve(stored + 2*want.Width*want.Height*pixelBytes(want.Mode))
}

// merge brings each plane to the given size and converts the colours, a strip at a time.
func (w *Workspace) merge(planes []jpeg.Plane, colors jpeg.Colors, width, height int) Picture {
	result, count := w.canvas(shape(modeOf(colors != jpeg.Grey, false, false), width, height), nil), width*min(height, stripRows)
	for i, p := range planes {
		w.scalers[i].start(source{p.Samples, p.Stride, 1, p.Width, p.Height}, width, height)
		w.strips[i] = vector.Resize(w.strips[i], count)
	}
	s, channels := &w.strips, result.Mode.Channels()
	for y := range strips(height) {
		for i := range planes {
			w.scalers[i].strip(s[i], y)
		}
		out := result.Pixels[y*width*channels:][:count*channels]
		switch colors {
		case jpeg.Grey:
			copy(out, s[0])
		case jpeg.YCbCr, jpeg.YCCK:
			kernel.YCbCrToRGB(out, s[0], s[1], s[2])
		default:
			for i := range count {
				out[3*i], out[3*i+1], out[3*i+2] = s[0][i], s[1][i], s[2][i]
			}
		}
		for i := 0; len(planes) == 4 && i < len(out); i++ {
			if colors == jpeg.YCCK {
				out[i] = 255 - out[i]
			}
			out[i] = byte((int(out[i])*int(s[3][i/3]) + 127) / 255)
		}
	}
	return result
}

// adopt returns what a library decoded, in whatever mode is nearest. It may change and borrow that.
func (w *Workspace) adopt(decoded image.Image, s types.ImageShape) Picture {
	in := func(mode types.ImageMode, pixels []byte) Picture {
		return Picture{shape(mode, s.Width, s.Height), pixels}
	}
	switch m := decoded.(type) {
	case *image.Gray:
		return in(types.ModeL, m.Pix)
	case *image.Gray16:
		return in(types.ModeL16, swapBytes(m.Pix))
	case *image.NRGBA:
		return in(types.ModeRGBA, m.Pix)
	case *image.NRGBA64:
		return in(types.ModeRGBA16, swapBytes(m.Pix))
	case *image.RGBA: // opaque, like the next
		return in(types.ModeRGBA, m.Pix)
	case *image.RGBA64:
		return in(types.ModeRGBA16, swapBytes(m.Pix))
	case *image.Paletted:
		return w.fromPalette(m, s)
	case *image.YCbCr:
		return w.fromVideo(m)
	case *image.NYCbCrA:
		p := w.Convert(w.fromVideo(&m.YCbCr), types.ModeRGBA)
		for i := range p.Width * p.Height {
			p.Pixels[4*i+3] = m.A[i/p.Width*m.AStride+i%p.Width]
		}
		return p
	}
	panic(fmt.Sprintf("no picture is made of %T", decoded))
}

// swapBytes turns big-endian samples of 16 bits into little-endian ones, or back.
func swapBytes(samples []byte) []byte {
	for i := 1; i < len(samples); i += 2 {
		samples[i-1], samples[i] = samples[i], samples[i-1]
	}
	return samples
}

// straightened divides the colours by alpha, if they were multiplied by it.
func (p Picture) straightened(multiplied bool) Picture {
	for i := 0; multiplied && i < p.Width*p.Height; i++ {
		if c := p.at(i); c[3] > 0 {
			p.set(i, rgba{c[0] / c[3], c[1] / c[3], c[2] / c[3], c[3]})
		}
	}
	return p
}

// fromPalette leaves transparent whatever the frame of a GIF does not cover.
func (w *Workspace) fromPalette(m *image.Paletted, s types.ImageShape) Picture {
	var colors [256][4]byte
	for i, entry := range m.Palette[:min(len(m.Palette), len(colors))] {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		colors[i] = [4]byte{c.R, c.G, c.B, c.A}
	}
	p := w.canvas(shape(types.ModeRGBA, s.Width, s.Height), nil)
	clear(p.Pixels)
	for y := range m.Rect.Dy() {
		out := p.from(m.Rect.Min.X, m.Rect.Min.Y+y)
		for x, index := range m.Pix[y*m.Stride:][:m.Rect.Dx()] {
			*(*[4]byte)(out[4*x:]) = colors[index]
		}
	}
	return p
}

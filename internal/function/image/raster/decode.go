package raster

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"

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
	if h.library == nil {
		planes, err := w.jpeg.Decode(scaledMargin*width, scaledMargin*height)
		if err != nil {
			return Picture{}, err
		}
		return w.merge(planes, w.jpeg.Colors, width, height), nil
	}
	decoded, err := h.library.decode(bytes.NewReader(file))
	if err != nil {
		return Picture{}, err
	}
	p := w.adopt(decoded, stored)
	return p, p.Check()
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
	case *image.RGBA:
		return in(types.ModeRGBA, m.Pix).straightened(hasAlpha(s.Mode))
	case *image.RGBA64:
		return in(types.ModeRGBA16, swapBytes(m.Pix)).straightened(hasAlpha(s.Mode))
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
		out := p.Pixels[4*((m.Rect.Min.Y+y)*s.Width+m.Rect.Min.X):]
		for x, index := range m.Pix[y*m.Stride:][:m.Rect.Dx()] {
			*(*[4]byte)(out[4*x:]) = colors[index]
		}
	}
	return p
}

// fromVideo converts a lossy WebP. Its samples have video's range, from 16 up, though Go's type stands for JFIF's.
func (w *Workspace) fromVideo(m *image.YCbCr) Picture {
	width, height := m.Rect.Dx(), m.Rect.Dy()
	stretched := func(samples []byte, stride int, zero, to, span, size float64) jpeg.Plane {
		var table [256]byte
		for i := range table {
			table[i] = byte(min(max((float64(i)-zero)*255/span+to+0.5, 0), 255))
		}
		for i, sample := range samples {
			samples[i] = table[sample]
		}
		return jpeg.Plane{Samples: samples, Stride: stride, Width: float64(width) * size, Height: float64(height) * size}
	}
	return w.merge([]jpeg.Plane{
		stretched(m.Y, m.YStride, 16, 0, 219, 1), stretched(m.Cb, m.CStride, 128, 128, 224, 0.5), stretched(m.Cr, m.CStride, 128, 128, 224, 0.5),
	}, jpeg.YCbCr, width, height)
}

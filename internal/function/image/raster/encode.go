package raster

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"slices"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// An Encoder appends a file to out. It keeps as much of the mode as its format can.
type Encoder func(w *Workspace, out *bytes.Buffer, p Picture) error

// Encoders has the encoder of each format.
var Encoders = map[string]Encoder{
	"PNG": (*Workspace).encodePNG,
	"GIF": (*Workspace).encodeGIF,
	"JPEG": func(w *Workspace, out *bytes.Buffer, p Picture) error {
		return jpeg.Encode(out, w.export(p, false, false), nil)
	},
	"BMP": func(w *Workspace, out *bytes.Buffer, p Picture) error {
		return bmp.Encode(out, w.export(p, false, false))
	},
	"TIFF": func(w *Workspace, out *bytes.Buffer, p Picture) error {
		return tiff.Encode(out, w.export(p, hasAlpha(p.Mode), p.Mode.Depth() > 1), nil)
	},
}

// export returns p as Go's encoders take it.
func (w *Workspace) export(p Picture, alpha, deep bool) image.Image {
	colored, bounds := p.Mode.Channels() > 2, image.Rect(0, 0, p.Width, p.Height)
	if p = w.Convert(p, modeOf(colored, alpha, deep)); colored || alpha {
		p = w.Convert(p, modeOf(true, true, deep))
	}
	switch stride := p.Width * pixelBytes(p.Mode); {
	case p.Mode == types.ModeL:
		return &image.Gray{Pix: p.Pixels, Stride: stride, Rect: bounds}
	case p.Mode == types.ModeL16:
		return &image.Gray16{Pix: swapBytes(slices.Clone(p.Pixels)), Stride: stride, Rect: bounds}
	case deep:
		return &image.NRGBA64{Pix: swapBytes(slices.Clone(p.Pixels)), Stride: stride, Rect: bounds}
	case alpha:
		return &image.NRGBA{Pix: p.Pixels, Stride: stride, Rect: bounds}
	default:
		return &image.RGBA{Pix: p.Pixels, Stride: stride, Rect: bounds}
	}
}

// encodeGIF keeps up to 256 colours as they are, and dithers a picture that has more.
func (w *Workspace) encodeGIF(out *bytes.Buffer, p Picture) error {
	p = w.Convert(p, types.ModeRGBA)
	m, indices := image.NewPaletted(image.Rect(0, 0, p.Width, p.Height), nil), map[color.RGBA]int{}
	isClear := func(i int) bool { return p.Pixels[4*i+3] < 128 }
	for i := 0; i < len(m.Pix) && len(m.Palette) <= 256; i++ {
		var c color.RGBA
		if !isClear(i) {
			c = color.RGBA{p.Pixels[4*i], p.Pixels[4*i+1], p.Pixels[4*i+2], 255}
		}
		if indices[c] == 0 {
			m.Palette = append(m.Palette, c)
			indices[c] = len(m.Palette)
		}
		m.Pix[i] = byte(indices[c] - 1)
	}
	if len(m.Palette) > 256 {
		opaque := &image.RGBA{Pix: slices.Clone(p.Pixels), Stride: 4 * p.Width, Rect: m.Rect}
		for i := range m.Pix {
			opaque.Pix[4*i+3] = 255
		}
		m.Palette = slices.Clip(palette.WebSafe)
		draw.FloydSteinberg.Draw(m, m.Rect, opaque, image.Point{})
		m.Palette = append(m.Palette, color.RGBA{})
		for i := range m.Pix {
			if isClear(i) {
				m.Pix[i] = byte(len(palette.WebSafe))
			}
		}
	}
	return gif.Encode(out, m, nil)
}

// encodePNG is ours because Go's changes the mode: it has no grey with alpha, and drops an alpha that is opaque.
func (w *Workspace) encodePNG(out *bytes.Buffer, p Picture) error {
	p = w.Convert(p, modeOf(p.Mode.Channels() > 2, hasAlpha(p.Mode), p.Mode.Depth() > 1))
	chunk := func(name string, fill func()) {
		start := out.Len()
		out.WriteString("size" + name)
		fill()
		binary.BigEndian.PutUint32(out.Bytes()[start:], uint32(out.Len()-start-8))
		out.Write(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(out.Bytes()[start+4:])))
	}
	out.WriteString(formats[0].signatures[0])
	chunk("IHDR", func() {
		out.Write(binary.BigEndian.AppendUint64(nil, uint64(p.Width)<<32|uint64(p.Height)))
		out.Write([]byte{byte(8 * p.Mode.Depth()), [...]byte{1: 0, 2: 4, 3: 2, 4: 6}[p.Mode.Channels()], 0, 0, 0})
	})
	if w.deflater == nil {
		w.deflater = zlib.NewWriter(out)
	}
	var err error
	chunk("IDAT", func() {
		const filterUp = 2 // each byte less the one above it
		w.deflater.Reset(out)
		size := p.Width * pixelBytes(p.Mode)
		line, above := append(make([]byte, 0, 1+size), filterUp)[:1+size], make([]byte, size)
		for row := range slices.Chunk(p.Pixels, size) {
			for i, sample := range row {
				line[1+i] = sample - above[i]
			}
			if above = row; p.Mode.Depth() == 2 {
				swapBytes(line[1:])
			}
			_, _ = w.deflater.Write(line) // Close reports it
		}
		err = w.deflater.Close()
	})
	chunk("IEND", func() {})
	return err
}

package raster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"iter"
	"slices"

	"golang.org/x/image/webp"

	"github.com/tailrace-engine/tailrace/internal/function/image/jpeg"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	riffHeader = 12
	// frameHeader is the place and size of a frame of an animation, in three bytes each, and then its timing.
	frameHeader = 16
	alphaFlag   = 0x10
)

func chunks(rest []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for len(rest) >= 8 {
			body := rest[8:][:min(int(binary.LittleEndian.Uint32(rest[4:])), len(rest)-8)]
			if !yield(string(rest[:4]), body) {
				return
			}
			rest = rest[min(8+len(body)+len(body)%2, len(rest)):]
		}
	}
}

func chunk(name string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(body))), body...)
}

func describeWebP(file []byte) (_ types.ImageShape, exif []byte, err error) {
	config, err := webp.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return types.ImageShape{}, nil, err
	}
	alpha := config.ColorModel == color.NYCbCrAModel
	for name, body := range chunks(file[riffHeader:]) {
		switch name {
		case "VP8L":
			alpha = len(body) > 4 && body[4]&alphaFlag != 0
		case "EXIF":
			exif = body
		}
	}
	return shape(modeOf(true, alpha, false), config.Width, config.Height), exif, nil
}

func (w *Workspace) decodeWebP(file []byte, s types.ImageShape) (Picture, error) {
	for name, body := range chunks(file[riffHeader:]) {
		if name == "ANMF" && len(body) >= frameHeader {
			return w.decodeFrame(body, s)
		}
	}
	return decodedBy(webp.Decode)(w, file, s)
}

// decodeFrame makes a still file of a frame, which is all that the library reads, and draws that on a clear canvas.
func (w *Workspace) decodeFrame(frame []byte, s types.ImageShape) (Picture, error) {
	number := func(i int) int { return int(binary.LittleEndian.Uint32(frame[3*i:]) & 0xffffff) }
	x, y, size := 2*number(0), 2*number(1), shape(types.ModeRGBA, number(2)+1, number(3)+1)
	if x+size.Width > s.Width || y+size.Height > s.Height {
		return Picture{}, errors.New("its first frame lies outside the canvas")
	}
	flags, data := make([]byte, 4), frame[frameHeader:]
	if bytes.HasPrefix(data, []byte("ALPH")) {
		flags[0] = alphaFlag
	}
	part, err := decodedBy(webp.Decode)(w, chunk("RIFF", []byte("WEBP"), chunk("VP8X", flags, frame[6:12]), data), size)
	if err != nil {
		return Picture{}, err
	}
	part = w.Convert(part, types.ModeRGBA)
	p := w.canvas(shape(types.ModeRGBA, s.Width, s.Height), part.Pixels)
	clear(p.Pixels)
	for row := range part.Height {
		copy(p.from(x, y+row), part.from(0, row)[:4*part.Width])
	}
	return p, nil
}

// fromVideo converts a lossy WebP. Its samples have video's range, from 16 up, though Go's type stands for JFIF's.
func (w *Workspace) fromVideo(m *image.YCbCr) Picture {
	width, height := m.Rect.Dx(), m.Rect.Dy()
	plane := func(samples []byte, stride int, size float64) jpeg.Plane {
		return jpeg.Plane{Samples: samples, Stride: stride, Width: float64(width) * size, Height: float64(height) * size}
	}
	p := w.merge([]jpeg.Plane{plane(m.Y, m.YStride, 1), plane(m.Cb, m.CStride, 0.5), plane(m.Cr, m.CStride, 0.5)}, jpeg.RGB, width, height)
	const shift = 14 // of the factors of BT.601
	sample := func(n int32) byte { return byte(min(max(n>>shift, 0), 255)) }
	for pixel := range slices.Chunk(p.Pixels, 3) {
		y, blue, red := 19077*(int32(pixel[0])-16)+1<<(shift-1), int32(pixel[1])-128, int32(pixel[2])-128
		pixel[0], pixel[1], pixel[2] = sample(y+26149*red), sample(y-6419*blue-13320*red), sample(y+33050*blue)
	}
	return p
}

package raster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"io"
	"net/http"
	"slices"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"

	"github.com/tailrace-engine/tailrace/internal/function/image/jpeg"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Header describes a file: its size once it is upright, and the mode that loses nothing of it.
type Header struct {
	types.ImageShape
	Format      string
	orientation orientation
	library     *library // nil for JPEG
}

// library is a format that another package decodes.
type library struct {
	name       string
	signatures []string
	config     func(io.Reader) (image.Config, error)
	decode     func(io.Reader) (image.Image, error)
	// describe returns what config leaves out. It is given only files that config took.
	describe func(file []byte, model color.Model) (mode types.ImageMode, exif []byte)
}

var libraries = []library{
	{"PNG", []string{"\x89PNG\r\n\x1a\n"}, png.DecodeConfig, png.Decode, describePNG},
	{"WEBP", []string{"RIFF"}, webp.DecodeConfig, decodeWebP, describeWebP},
	{"TIFF", []string{"II*\x00", "MM\x00*"}, tiff.DecodeConfig, tiff.Decode, describeTIFF},
	{"BMP", []string{"BM"}, bmp.DecodeConfig, bmp.Decode, describeBMP},
	{"GIF", []string{"GIF8"}, gif.DecodeConfig, gif.Decode, func([]byte, color.Model) (types.ImageMode, []byte) { return types.ModeRGBA, nil }},
}

// Describe reads only the header of a file. Unless orient is set, the size is as stored.
func (w *Workspace) Describe(file []byte, orient bool) (h Header, err error) {
	defer h.explain(&err)
	var exif []byte
	for i, l := range libraries {
		if slices.ContainsFunc(l.signatures, func(s string) bool { return bytes.HasPrefix(file, []byte(s)) }) {
			h.library, h.Format = &libraries[i], l.name
		}
	}
	switch {
	case len(file) == 0:
		return h, errors.New("the data is empty")
	case bytes.HasPrefix(file, []byte("\xff\xd8")):
		h.Format, err = "JPEG", w.jpeg.ReadHeader(file)
		if h.ImageShape, exif = shape(types.ModeRGB, w.jpeg.Width, w.jpeg.Height), w.jpeg.Exif; w.jpeg.Colors == jpeg.Grey {
			h.Mode = types.ModeL
		}
	case h.library == nil:
		return h, fmt.Errorf("the data is not a JPEG, PNG, WebP, GIF, TIFF or BMP image: it looks like %s", http.DetectContentType(file))
	default:
		config, err := h.library.config(bytes.NewReader(file))
		if err != nil {
			return h, err
		}
		h.Width, h.Height = config.Width, config.Height
		h.Mode, exif = h.library.describe(file, config.ColorModel)
	}
	h.orientation = 1
	if o := orientation(tiffTag(bytes.TrimPrefix(exif, []byte("Exif\x00\x00")), tagOrientation)); orient && 1 < o && o <= 8 {
		if h.orientation = o; o.transposes() {
			h.Width, h.Height = h.Height, h.Width
		}
	}
	return h, err
}

// explain is deferred, to name the format in an error. A library that panics on a file has only failed to read it.
func (h *Header) explain(err *error) {
	if problem := recover(); problem != nil {
		*err = fmt.Errorf("it is damaged (%v)", problem)
	}
	if errors.Is(*err, io.EOF) || errors.Is(*err, io.ErrUnexpectedEOF) {
		*err = errors.New("the file is cut short")
	}
	if *err != nil && h.Format != "" {
		*err = fmt.Errorf("cannot read the %s: %w", h.Format, *err)
	}
}

const (
	tagOrientation = 274
	tagSamples     = 277
)

// tiffTag returns a number from the first directory of a TIFF file, which EXIF data is too, or 0.
func tiffTag(file []byte, tag uint16) int {
	if len(file) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.LittleEndian
	if file[0] == 'M' {
		order = binary.BigEndian
	}
	directory := file[min(int(order.Uint32(file[4:])), len(file)-2):]
	for left, entry := order.Uint16(directory), directory[2:]; left > 0 && len(entry) >= 12; left, entry = left-1, entry[12:] {
		const long = 4
		if order.Uint16(entry) == tag && order.Uint16(entry[2:]) == long {
			return int(order.Uint32(entry[8:]))
		} else if order.Uint16(entry) == tag {
			return int(order.Uint16(entry[8:]))
		}
	}
	return 0
}

func modeOf(colored, alpha, deep bool) types.ImageMode {
	mode := types.ModeL
	for i, is := range []bool{alpha, colored, deep} {
		if is {
			mode += 1 << i
		}
	}
	return mode
}

func describePNG(file []byte, _ color.Model) (_ types.ImageMode, exif []byte) {
	depth, kind := file[24], file[25]
	for rest := file[8:]; len(rest) >= 12; {
		body := rest[8:][:min(int(binary.BigEndian.Uint32(rest)), len(rest)-12)]
		switch string(rest[4:8]) {
		case "tRNS":
			kind |= 4
		case "eXIf":
			exif = body
		}
		rest = rest[12+len(body):]
	}
	return modeOf(kind&2 != 0, kind&4 != 0, depth == 16), exif
}

func decodeWebP(r io.Reader) (image.Image, error) {
	const flags, animated = 20, 2
	var start [flags + 1]byte
	n, _ := io.ReadFull(r, start[:]) // the library meets the same end
	if string(start[12:16]) == "VP8X" && start[flags]&animated != 0 {
		return nil, errors.New("animation is not supported")
	}
	return webp.Decode(io.MultiReader(bytes.NewReader(start[:n]), r))
}

func describeWebP(file []byte, model color.Model) (_ types.ImageMode, exif []byte) {
	alpha := model == color.NYCbCrAModel
	for rest := file[12:]; len(rest) >= 8; {
		body := rest[8:][:min(int(binary.LittleEndian.Uint32(rest[4:])), len(rest)-8)]
		switch string(rest[:4]) {
		case "VP8L":
			alpha = len(body) > 4 && body[4]&0x10 != 0
		case "EXIF":
			exif = body
		}
		rest = rest[min(8+len(body)+len(body)%2, len(rest)):]
	}
	return modeOf(true, alpha, false), exif
}

func describeTIFF(file []byte, model color.Model) (types.ImageMode, []byte) {
	if _, paletted := model.(color.Palette); paletted {
		return types.ModeRGB, file
	}
	deep := model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model
	return modeOf(model != color.GrayModel && model != color.Gray16Model, tiffTag(file, tagSamples) == 4, deep), file
}

// describeBMP finds alpha only under the longer headers. With the first one, a fourth byte is padding.
func describeBMP(file []byte, _ color.Model) (types.ImageMode, []byte) {
	return modeOf(true, file[28] == 32 && file[14] > 40, false), nil
}

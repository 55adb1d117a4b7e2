package raster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image/gif"
	"image/png"
	"io"
	"net/http"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function/image/jpeg"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Header describes a file: its size once it is upright, and the mode that loses nothing of it.
type Header struct {
	types.ImageShape
	Format      string
	orientation orientation
	format      *format // nil for JPEG
}

// format is one that is always decoded at its full size.
type format struct {
	name       string
	signatures []string
	describe   func(file []byte) (stored types.ImageShape, exif []byte, err error)
	decode     decoder
}

// A decoder is given the shape that the file's header has, and may return another mode.
type decoder func(w *Workspace, file []byte, stored types.ImageShape) (Picture, error)

var formats = []format{
	{"PNG", []string{"\x89PNG\r\n\x1a\n"}, describePNG, decodedBy(png.Decode)},
	{"WEBP", []string{"RIFF"}, describeWebP, (*Workspace).decodeWebP},
	{"TIFF", []string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, describeTIFF, (*Workspace).decodeTIFF},
	{"BMP", []string{"BM"}, describeBMP, (*Workspace).decodeBMP},
	{"GIF", []string{"GIF8"}, describeGIF, decodedBy(gif.Decode)},
}

// Describe reads only the header of a file. Unless orient is set, the size is as stored.
func (w *Workspace) Describe(file []byte, orient bool) (h Header, err error) {
	defer h.explain(&err)
	var exif []byte
	for i, f := range formats {
		if slices.ContainsFunc(f.signatures, func(s string) bool { return bytes.HasPrefix(file, []byte(s)) }) {
			h.format, h.Format = &formats[i], f.name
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
	case h.format == nil:
		return h, fmt.Errorf("the data is not a JPEG, PNG, WebP, GIF, TIFF or BMP image: it looks like %s", http.DetectContentType(file))
	default:
		h.ImageShape, exif, err = h.format.describe(file)
	}
	h.orientation = 1
	if o := orientation(readDirectory(bytes.TrimPrefix(exif, []byte("Exif\x00\x00"))).number(tagOrientation)); orient && 1 < o && o <= 8 {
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

// HoldsHeader reports whether the start of a file tells all that [Workspace.Describe] would find in the whole.
func (w *Workspace) HoldsHeader(start []byte, orient bool) bool {
	switch h, err := w.Describe(start, orient); {
	case err != nil:
		return h.Format == "" // the rest will not make an image of it
	case h.Format == "PNG":
		return !orient && bytes.Contains(start, []byte("IDAT")) // EXIF data may follow the pixels
	case h.Format == "WEBP":
		return !orient
	default:
		return h.Format != "TIFF" // whose tags may be anywhere
	}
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

func describePNG(file []byte) (_ types.ImageShape, exif []byte, err error) {
	config, err := png.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return types.ImageShape{}, nil, err
	}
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
	return shape(modeOf(kind&2 != 0, kind&4 != 0, depth == 16), config.Width, config.Height), exif, nil
}

func describeGIF(file []byte) (types.ImageShape, []byte, error) {
	config, err := gif.DecodeConfig(bytes.NewReader(file))
	return shape(types.ModeRGBA, config.Width, config.Height), nil, err
}

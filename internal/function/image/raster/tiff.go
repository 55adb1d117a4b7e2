package raster

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/ccitt"
	"golang.org/x/image/tiff/lzw"

	"github.com/tailrace-engine/tailrace/internal/function/image/jpeg"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// page is the first image of a TIFF file. It is stored in tiles, and a strip is a tile as wide as the image.
type page struct {
	directory
	types.ImageShape
	colors, compression, predictor int
	format, bits                   int // of a sample
	samples, colorSamples          int // in a pixel
	planes                         int // one, or one for each sample
	tileWidth, tileHeight          int
	stride                         int // of a row of a tile's plane
	multiplied                     bool
	offsets, sizes                 func(tile int) int

	palette  *[256][3]byte // if a pixel is one sample of up to 8 bits
	inflater io.ReadCloser
	zstd     *zstd.Decoder
	jpegs    *Workspace
}

// The colour models.
const (
	whiteIsZero = iota
	blackIsZero
	tiffRGB
	tiffPalette
	_
	tiffCMYK
	tiffYCbCr
	_
	tiffLab
)

var colorSamples = map[int]int{whiteIsZero: 1, blackIsZero: 1, tiffRGB: 3, tiffPalette: 1, tiffCMYK: 4, tiffYCbCr: 3, tiffLab: 3}

// The kinds of compression.
const (
	tiffPlain      = 1
	tiffFax3       = 3
	tiffFax4       = 4
	tiffLZW        = 5
	tiffJPEG       = 7
	tiffDeflate    = 8
	tiffPackBits   = 32773
	tiffOldDeflate = 32946
	tiffZstd       = 50000
)

// The formats of a sample, and what it may be stored as a difference from.
const (
	unsignedSample, signedSample, floatSample = 1, 2, 3
	sampleBefore, byteBefore                  = 2, 3
)

const maxSamples = 64

func readPage(file []byte) (*page, error) {
	d := readDirectory(file)
	if d.entries == nil {
		return nil, io.ErrUnexpectedEOF
	}
	orOne := func(tag uint16) int { return cmp.Or(d.number(tag), 1) }
	g := &page{
		directory: d, colors: d.number(tagColors), compression: orOne(tagCompression), predictor: d.number(tagPredictor),
		format: orOne(tagSampleFormat), bits: orOne(tagBits), samples: orOne(tagSamples), planes: 1,
	}
	if g.colorSamples = colorSamples[g.colors]; d.number(tagPlanar) == 2 {
		g.planes = g.samples
	}
	const unspecified, multiplied = 0, 1
	extras, _ := d.values(tagExtraSamples)
	alpha := g.samples > g.colorSamples && (extras == nil || d.number(tagExtraSamples) != unspecified)
	g.multiplied = alpha && d.number(tagExtraSamples) == multiplied
	g.ImageShape = shape(modeOf(g.colors > blackIsZero, alpha, g.bits > 8), d.number(tagWidth), d.number(tagHeight))
	if g.bits > 16 || g.format == floatSample {
		g.Mode = map[bool]types.ImageMode{false: types.ModeRGB32F, true: types.ModeRGBA32F}[alpha]
	}
	return g, g.checkKind()
}

func (g *page) checkKind() error {
	switch whole := slices.Contains([]int{8, 16, 32, 64}, g.bits); {
	case g.colorSamples == 0 || g.samples < g.colorSamples || g.samples > maxSamples:
		return fmt.Errorf("colour model %d with %d samples a pixel is not supported", g.colors, g.samples)
	case !whole && (g.bits > 32 || g.predictor >= sampleBefore), g.format > floatSample, g.format == floatSample && g.bits < 32,
		g.colors == tiffPalette && g.bits > 8, g.compression == tiffJPEG && g.bits != 8:
		return fmt.Errorf("samples of format %d and %d bits are not supported", g.format, g.bits)
	case g.colors == tiffYCbCr && g.compression != tiffJPEG && (g.list(tagSubsampling)(0) != 1 || g.list(tagSubsampling)(1) != 1):
		return errors.New("subsampled colours are supported only with JPEG compression")
	}
	return nil
}

func describeTIFF(file []byte) (types.ImageShape, []byte, error) {
	g, err := readPage(file)
	return cmp.Or(g, new(page)).ImageShape, file, err
}

func (g *page) findTiles() error {
	g.tileWidth, g.tileHeight = g.Width, min(cmp.Or(g.number(tagStripRows), g.Height), g.Height)
	g.offsets, g.sizes = g.list(tagStripOffsets), g.list(tagStripSizes)
	if width := g.number(tagTileWidth); width > 0 {
		g.tileWidth, g.tileHeight, g.offsets, g.sizes = width, max(g.number(tagTileHeight), 1), g.list(tagTileOffsets), g.list(tagTileSizes)
	}
	g.stride = (g.tileWidth*(g.samples/g.planes)*g.bits + 7) / 8
	if CheckSize(shape(types.ModeL, g.tileWidth, g.tileHeight)) != nil || ceilDiv(g.Width, g.tileWidth)*g.stride*g.planes*g.Height > 2*maxBytes {
		return errors.New("its tiles are too large")
	}
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (w *Workspace) decodeTIFF(file []byte, _ types.ImageShape) (Picture, error) {
	g, err := readPage(file)
	if err == nil {
		err = g.findTiles()
	}
	if err != nil {
		return Picture{}, err
	}
	if g.readPalette(); g.compression == tiffJPEG && g.planes == 1 && (g.colors == tiffYCbCr || g.colors == tiffCMYK) {
		g.colors, g.samples, g.colorSamples, g.stride = tiffRGB, 3, 3, 3*g.tileWidth // as the JPEG decoder leaves them
	}
	p, across := w.canvas(g.ImageShape, nil), ceilDiv(g.Width, g.tileWidth)
	tiles := across * ceilDiv(g.Height, g.tileHeight)
	planes, rows := make([][]byte, g.planes), make([][]byte, g.planes)
	for tile := range tiles {
		x, y := tile%across*g.tileWidth, tile/across*g.tileHeight
		height := min(g.tileHeight, g.Height-y)
		for i := range planes {
			planes[i] = vector.Resize(planes[i], height*g.stride)
			if err := g.decompress(planes[i], i*tiles+tile); err != nil {
				return Picture{}, err
			}
		}
		for row := range height {
			for i, plane := range planes {
				rows[i] = plane[row*g.stride:][:g.stride]
				g.addPredictions(rows[i])
			}
			g.convert(Picture{shape(p.Mode, min(g.tileWidth, g.Width-x), 1), p.from(x, y+row)}, rows)
		}
	}
	return p.straightened(g.multiplied), nil
}

// decompress fills out with the first rows of a tile.
func (g *page) decompress(out []byte, tile int) (err error) {
	data := g.part(uint64(g.offsets(tile)), uint64(g.sizes(tile)))
	if len(data) == 0 {
		return io.ErrUnexpectedEOF
	}
	if g.number(tagFillOrder) == 2 && g.compression != tiffJPEG {
		data = slices.Clone(data)
		for i, b := range data {
			data[i] = bits.Reverse8(b)
		}
	}
	var r io.Reader = bytes.NewReader(data)
	switch g.compression {
	case tiffPlain:
	case tiffFax3, tiffFax4:
		group := map[int]ccitt.SubFormat{tiffFax3: ccitt.Group3, tiffFax4: ccitt.Group4}[g.compression]
		r = ccitt.NewReader(r, ccitt.MSB, group, g.tileWidth, g.tileHeight, &ccitt.Options{Invert: true})
	case tiffLZW:
		r = lzw.NewReader(r, lzw.MSB, 8)
	case tiffDeflate, tiffOldDeflate:
		if g.inflater == nil {
			g.inflater, err = zlib.NewReader(r)
		} else {
			err = g.inflater.(zlib.Resetter).Reset(r, nil)
		}
		r = g.inflater
	case tiffZstd:
		if g.zstd == nil { // with a concurrency of one it starts no goroutine, and needs no closing
			g.zstd, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<27))
		} else {
			err = g.zstd.Reset(r)
		}
		r = g.zstd
	case tiffPackBits:
		return unpackBits(out, data)
	case tiffJPEG:
		return g.decodeJPEG(out, data)
	default:
		return fmt.Errorf("compression %d is not supported", g.compression)
	}
	if err == nil {
		_, err = io.ReadFull(r, out)
	}
	return err
}

func unpackBits(out, data []byte) error {
	for len(out) > 0 {
		if len(data) < 2 {
			return io.ErrUnexpectedEOF
		}
		switch n := int(int8(data[0])); {
		case n >= 0:
			copied := copy(out, data[1:min(n+2, len(data))])
			out, data = out[copied:], data[1+copied:]
		case n == -128:
			data = data[1:]
		default:
			for ; n <= 0 && len(out) > 0; n, out = n+1, out[1:] {
				out[0] = data[1]
			}
			data = data[2:]
		}
	}
	return nil
}

// decodeJPEG takes a file that may have left its tables in a tag, and whose markers need not tell its colours.
func (g *page) decodeJPEG(out, data []byte) error {
	const marker = 2 // at the end of the tables, and at the start of the tile
	if tables, _ := g.values(tagJPEGTables); len(tables) > marker && len(data) > marker {
		data = slices.Concat(tables[:len(tables)-marker], data[marker:])
	}
	if g.jpegs == nil {
		g.jpegs = new(Workspace)
	}
	d, errMisfit := &g.jpegs.jpeg, errors.New("a JPEG within it does not fit its tags")
	if err := d.ReadHeader(data); err != nil {
		return err
	}
	if d.Width != g.tileWidth || d.Height > g.tileHeight {
		return errMisfit
	}
	planes, err := d.Decode(d.Width, d.Height)
	if err != nil {
		return err
	}
	colors := map[int]jpeg.Colors{1: jpeg.Grey, 3: jpeg.RGB, 4: jpeg.CMYK}[len(planes)]
	switch stored := g.number(tagColors); {
	case len(planes) != g.number(tagSamples)/g.planes && len(planes) > 1, len(planes) == 4 && stored != tiffCMYK:
		return errMisfit
	case len(planes) == 3 && stored == tiffYCbCr:
		colors = jpeg.YCbCr
	case len(planes) == 4: // inks are not inverted here
		for _, plane := range planes {
			for i, ink := range plane.Samples {
				plane.Samples[i] = ^ink
			}
		}
	}
	if p := g.jpegs.merge(planes, colors, d.Width, d.Height); len(p.Pixels) != d.Height*g.stride || copy(out, p.Pixels) < len(out) {
		return errMisfit
	}
	return nil
}

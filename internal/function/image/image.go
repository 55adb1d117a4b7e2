// Package image declares the functions of images. Package raster does their work, a picture at a time.
//
// Decoding has a stage of its own, which spreads even one batch of files over the cores and sizes its batches by the
// pixels that come out. A kernel reads each row's size and mode from the row, since a type promises them only as far as
// a file or a cast can be trusted.
package image

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/image/raster"
	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The examples use a GIF of a red and a blue pixel.
const (
	file    = "from_base64('R0lGODlhAgABAIAAAP8AAAAA/ywAAAAAAgABAAACAkQKADs=')"
	example = "decode_image(" + file + ")"
)

// Functions returns the family.
func Functions() []function.Scalar {
	return []function.Scalar{
		{Name: "decode_image", Bind: bindDecode, Doc: function.Describe("decode_image(data, option := value, ...)",
			"Decodes a JPEG, PNG, WebP, GIF, TIFF or BMP. The `mode` is `RGB` unless given, and `any` keeps that of each file. "+
				"With `on_error` of `null` and not `raise`, a bad file gives NULL, is counted, and is noted in the file `rejects`. "+
				"Unless `orientation` is false, the image is turned as its EXIF data says.", example+".width", "2")},
		{Name: "image_header", Bind: bindHeader, Doc: function.Describe("image_header(data, option := value, ...)",
			"The `width`, `height`, `format` and `mode` of a file, from its header alone. It takes a BLOB or a reference, "+
				"and the options of `decode_image` but `mode`.", "image_header("+file+").format", "GIF")},
		{Name: "encode_image", Bind: bindEncode, Doc: function.Describe("encode_image(image, format)",
			"Encodes an image as `PNG`, `JPEG`, `TIFF`, `GIF` or `BMP`.", "image_header(encode_image("+example+", 'png')).mode", "RGB")},
		{Name: "resize_image", Bind: bindResize, Doc: function.Describe("resize_image(image, width, height)",
			"Scales an image with a bilinear filter. A constant size and one mode give a type of fixed size.", "resize_image("+example+", 5, 4).height", "4")},
		{Name: "crop_image", Bind: bindCrop, Doc: function.Describe("crop_image(image, x, y, width, height)",
			"The part of an image within a box, whose corner counts from 0 at the top left. It is NULL if there is none.",
			"hex(crop_image("+example+", 1, 0, 9, 9).data)", "0000FF")},
		{Name: "convert_image", Bind: bindConvert, Doc: function.Describe("convert_image(image, mode)",
			"The image in another mode. Alpha is dropped, or added as opaque.", "hex(convert_image("+example+", 'L').data)", "4C1D")},
		{Name: "image_to_tensor", Bind: bindToTensor, Doc: function.Describe("image_to_tensor(image)",
			"The samples as a tensor of rows, columns and channels.", "image_to_tensor("+example+").shape", "[1, 2, 3]")},
		{Name: "image_hash", Bind: bindHash, Doc: function.Describe("image_hash(image, option := value, ...)",
			"A BLOB in which similar images differ by few bits. The `method` is `phash` unless it is `phash_simple`, `dhash`, `dhash_vertical`, `ahash` "+
				"or `whash`, with `size` by `size` bits (8); `crop_resistant`, a phash for each of `segments` by `segments` tiles (3); "+
				"or `colorhash`, with `bin_bits` bits (3) for each of 14 kinds of colour.", "hex(image_hash("+example+", method := 'ahash', size := 4))", "CCCC")},
	}
}

// The names of the functions that only plans call.
const (
	decodeScaled = "image.decode_scaled"
	// Cast takes an image, or a tensor or a list. Then come a list whose type of elements is the result's, and whether
	// what does not fit that is NULL.
	Cast = "image.cast"
	// FromDaft takes a column for which [IsDafts] holds, and gives it our type.
	FromDaft = "image.from_daft"
)

// Unlisted returns the functions that only plans call.
func Unlisted() []function.Scalar {
	return []function.Scalar{{Name: decodeScaled, Bind: bindDecodeScaled}, {Name: Cast, Bind: bindCast}, {Name: FromDaft, Bind: bindFromDaft}}
}

// call is a kernel at work on one row.
type call struct {
	raster.Workspace
	ctx    context.Context
	args   []*vector.Vector
	result *vector.Vector
	row    int
	pixels []byte // of the results so far
	file   bytes.Buffer

	scratch int // the most that a row of this batch has reserved
}

// keptScratch is how much memory a kernel may keep from one batch to the next, when its stage does not count it.
const keptScratch = 16 << 20

// reserve makes room for a decode, which uses the memory of those before it again.
func (c *call) reserve(bytes int) error {
	more := max(bytes-c.scratch, 0)
	c.scratch += more
	if err := function.Reserve(c.ctx, more); err != nil {
		return transfer.Fatal{Err: err}
	}
	return nil
}

func (c *call) endBatch() {
	if c.scratch > keptScratch {
		c.Workspace, c.pixels = raster.Workspace{Reserve: c.Reserve}, nil
	}
	c.scratch = 0
}

// byRow returns a costly call of f.
func byRow(result types.Type, args []types.Type, f func(c *call) error) function.Bound {
	bound := function.Strict(func(ctx context.Context) function.Kernel {
		c := &call{ctx: ctx}
		c.Reserve = c.reserve
		return func(result *vector.Vector, args []*vector.Vector) error {
			defer c.endBatch()
			c.args, c.result, c.pixels = args, result, c.pixels[:0]
			for c.row = range result.Len {
				if err := cmp.Or(ctx.Err(), f(c)); err != nil {
					return err
				}
			}
			return nil
		}
	}, result, args...)
	bound.CanFail, bound.Expensive = true, true
	return bound
}

// ofImage is [byRow] for a call whose first argument is an image.
func ofImage(result types.Type, args []types.Type, f func(c *call, p raster.Picture) error) function.Bound {
	return byRow(result, args, func(c *call) error {
		if c.args[0].IsNull(c.row) {
			return c.setNull()
		}
		p := c.image()
		if err := p.Check(); err != nil {
			return err
		}
		return f(c, p)
	})
}

// element returns where the row of an argument is stored.
func (c *call) element(arg int) int { return function.Element(c.args[arg], c.row) }

func (c *call) int(arg int) int { return int(vector.Values[int64](c.args[arg])[c.element(arg)]) }

// image returns the first argument, unchecked.
func (c *call) image() raster.Picture {
	fields, at := c.args[0].Children, c.element(0)
	return raster.Picture{ImageShape: shapeAt(fields[1:], at), Pixels: fields[0].Bytes(at)}
}

// shapeAt reads the fields height, width and mode.
func shapeAt(fields []*vector.Vector, at int) types.ImageShape {
	return types.ImageShape{
		Height: int(vector.Values[uint32](fields[0])[at]), Width: int(vector.Values[uint32](fields[1])[at]), Mode: types.ImageMode(fields[2].Data[at]),
	}
}

func (c *call) setImage(p raster.Picture) error {
	fields, kept := c.result.Children, p.Pixels
	if start := len(c.pixels); c.row < c.result.Len-1 { // the last one can stay in the workspace, and a large one is alone
		c.pixels = append(c.pixels, kept...)
		kept = c.pixels[start:]
	}
	vector.Values[vector.View](fields[0])[c.row] = vector.NewView(kept, fields[0].AddBuffer(kept), 0)
	vector.Values[uint32](fields[1])[c.row], vector.Values[uint32](fields[2])[c.row] = uint32(p.Height), uint32(p.Width)
	fields[3].Data[c.row] = byte(p.Mode)
	return nil
}

func (c *call) setNull() error {
	c.result.SetNull(c.row)
	return nil
}

// imageAnd matches an image and then the other types. It returns what the images share, and the types to cast to.
func imageAnd(args []function.Arg, form string, others ...types.Type) (types.ImageShape, []types.Type, error) {
	if len(args) > 0 && function.Match(args[1:], others...) {
		if shape, ok := args[0].Type.ImageShape(); ok || args[0].Type.Kind == types.KindNull {
			return shape, append([]types.Type{types.Image(shape)}, others...), nil
		}
	}
	return types.ImageShape{}, nil, function.Mismatch(form)
}

func modeNamed(name string) (types.ImageMode, error) {
	if mode := slices.Index(types.ImageModes[:], strings.ToUpper(name)); mode > 0 {
		return types.ImageMode(mode), nil
	}
	return 0, fmt.Errorf("the mode must be a constant, one of %s, and not %s", strings.Join(types.ImageModes[1:], ", "), function.Brief(name))
}

// typeOf returns the type of images of a shape. A size can be fixed only with the mode.
func typeOf(s types.ImageShape) types.Type {
	if s.Mode == types.AnyMode {
		s = types.ImageShape{}
	}
	return types.Image(s)
}

package image

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/image/raster"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func bindResize(args []function.Arg) (function.Bound, error) {
	given, wanted, err := imageAnd(args, "image, width, height", types.Int64, types.Int64)
	if err != nil {
		return function.Bound{}, err
	}
	shape := types.ImageShape{Mode: given.Mode}
	fixed := !slices.ContainsFunc(args[1:], func(arg function.Arg) bool { return arg.Constant == nil || arg.IsNull() })
	if fixed {
		shape.Width, shape.Height = int(args[1].Constant.Int()), int(args[2].Constant.Int())
		err = raster.CheckSize(shape)
	}
	bound := ofImage(typeOf(shape), wanted, func(c *call, p raster.Picture) error {
		if err := raster.CheckSize(types.ImageShape{Mode: p.Mode, Width: c.int(1), Height: c.int(2)}); err != nil {
			return err
		}
		return c.setImage(c.Resize(p, c.int(1), c.int(2)))
	})
	bound.Scales = fixed
	return bound, err
}

func bindCrop(args []function.Arg) (function.Bound, error) {
	shape, wanted, err := imageAnd(args, "image, x, y, width, height", types.Int64, types.Int64, types.Int64, types.Int64)
	return ofImage(typeOf(types.ImageShape{Mode: shape.Mode}), wanted, func(c *call, p raster.Picture) error {
		if min(c.int(1), c.int(2), c.int(3), c.int(4)) < 0 {
			return errors.New("a box cannot have a negative corner or size")
		}
		if part, ok := c.Crop(p, c.int(1), c.int(2), c.int(3), c.int(4)); ok {
			return c.setImage(part)
		}
		return c.setNull()
	}), err
}

func bindConvert(args []function.Arg) (function.Bound, error) {
	shape, wanted, err := imageAnd(args, "image, mode", types.String)
	if err != nil {
		return function.Bound{}, err
	}
	name, _ := args[1].Text()
	shape.Mode, err = modeNamed(name)
	return ofImage(typeOf(shape), wanted, func(c *call, p raster.Picture) error {
		if err := raster.CheckSize(types.ImageShape{Mode: shape.Mode, Width: p.Width, Height: p.Height}); err != nil {
			return err
		}
		return c.setImage(c.Convert(p, shape.Mode))
	}), err
}

func bindHash(args []function.Arg) (function.Bound, error) {
	_, wanted, err := imageAnd(args[:min(1, len(args))], "image, option := value, ...")
	if err != nil {
		return function.Bound{}, err
	}
	o := function.ReadOptions(args[1:], "method", "size", "bin_bits", "segments")
	hash := raster.Hash{
		Method: o.Choice("method", raster.HashMethods...),
		Size:   o.Int("size", 8, 1, 64), BinBits: o.Int("bin_bits", 3, 1, 16), Segments: o.Int("segments", 3, 1, 16),
	}
	size, err := hash.Bytes()
	bound := ofImage(types.FixedBinary(size), append(wanted, function.Types(args[1:])...), func(c *call, p raster.Picture) error {
		c.result.SetBytes(c.row, c.Hash(p, hash))
		return nil
	})
	bound.Strict = false // an option may be NULL
	return bound, cmp.Or(o.Err, err)
}

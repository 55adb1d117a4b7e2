package image

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/image/raster"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// setList sets a row to the list whose elements have that memory.
func setList(lists *vector.Vector, row int, elements []byte) {
	child := lists.Children[0]
	width := child.Type.Layout().Width()
	start := child.Grow(len(elements) / width)
	copy(child.Data[start*width:], elements)
	vector.Values[vector.Span](lists)[row] = vector.Span{Start: uint32(start), Len: uint32(len(elements) / width)}
}

// listAt returns the memory of a list's elements, or nothing if one is NULL.
func listAt(lists *vector.Vector, at int) []byte {
	child, span := lists.Children[0], vector.Values[vector.Span](lists)[at]
	if child.Nulls != nil && slices.Contains(child.Nulls[span.Start:][:span.Len], true) {
		return nil
	}
	width := child.Type.Layout().Width()
	return child.Data[int(span.Start)*width:][:int(span.Len)*width]
}

func describe(s types.ImageShape) string {
	return fmt.Sprintf("an image of mode %s, %d wide and %d high", s.Mode, s.Width, s.Height)
}

// fits reports whether a type that has the wanted shape can hold an image.
func fits(have, want types.ImageShape) bool {
	return have == types.ImageShape{Mode: cmp.Or(want.Mode, have.Mode), Height: cmp.Or(want.Height, have.Height), Width: cmp.Or(want.Width, have.Width)}
}

func bindToTensor(args []function.Arg) (function.Bound, error) {
	shape, wanted, err := imageAnd(args, "image")
	result := types.Tensor(shape.Mode.Sample())
	if shape.Width > 0 {
		result, err = types.FixedTensor(shape.Mode.Sample(), shape.Height, shape.Width, shape.Mode.Channels()), raster.CheckSize(shape)
	}
	return ofImage(result, wanted, func(c *call, p raster.Picture) error {
		switch {
		case !fits(p.ImageShape, shape) || p.Mode.Depth() != max(1, shape.Mode.Depth()):
			return fmt.Errorf("%s cannot hold %s: use convert_image first", result, describe(p.ImageShape))
		case shape.Width > 0:
			setList(c.result, c.row, p.Pixels)
		default:
			setList(c.result.Children[0], c.row, p.Pixels)
			setList(c.result.Children[1], c.row, vector.BytesOf([]uint64{uint64(p.Height), uint64(p.Width), uint64(p.Mode.Channels())}))
		}
		return nil
	}), err
}

func bindCast(args []function.Arg) (function.Bound, error) {
	if len(args) != 3 || args[1].Type.Kind != types.KindList || args[2].Constant == nil {
		return function.Bound{}, function.Mismatch("image or tensor, list, BOOLEAN")
	}
	from, to, try := args[0].Type, args[1].Type.Elem(), args[2].Constant.Bool()
	want, isImage := to.ImageShape()
	read := picturesOf(from, want)
	if read == nil || !isImage {
		return function.Bound{}, fmt.Errorf("cannot cast %s to an image: it takes a tensor of UTINYINT, USMALLINT or FLOAT, and decode_image takes a file", from)
	}
	return byRow(to, function.Types(args), func(c *call) error {
		p, err := read(c)
		if err = cmp.Or(err, p.Check()); err == nil && !fits(p.ImageShape, want) {
			err = fmt.Errorf("the type cannot hold %s: use convert_image or resize", describe(p.ImageShape))
		}
		if err == nil {
			return c.setImage(p)
		} else if try {
			return c.setNull()
		}
		return err
	}), nil
}

// picturesOf returns what reads a first argument of type t as a picture, or nil. A plain list has the wanted shape.
func picturesOf(t types.Type, want types.ImageShape) func(c *call) (raster.Picture, error) {
	if _, isImage := t.ImageShape(); isImage {
		return func(c *call) (raster.Picture, error) { return c.image(), nil }
	}
	list, lengths := t, t.Shape()
	if t.Is(types.TensorName) && len(t.Fields) > 0 {
		list = t.Fields[0].Type
	}
	if list.Kind != types.KindList && list.Kind != types.KindFixedList ||
		!slices.ContainsFunc([]types.Type{types.Uint8, types.Uint16, types.Float32}, list.Elem().Equal) {
		return nil
	}
	switch sample := list.Elem(); {
	case t.Equal(types.Tensor(sample)):
		return func(c *call) (raster.Picture, error) {
			var lengths []int
			for _, length := range c.args[0].Children[1].Value(c.element(0)).Items {
				lengths = append(lengths, int(length.Int()))
			}
			return pictureOf(listAt(c.args[0].Children[0], c.element(0)), sample, lengths)
		}
	case t.Kind == types.KindStruct:
		return nil
	case lengths == nil:
		lengths = []int{want.Height, want.Width, want.Mode.Channels()}
	}
	return func(c *call) (raster.Picture, error) {
		return pictureOf(listAt(c.args[0], c.element(0)), list.Elem(), lengths)
	}
}

func pictureOf(samples []byte, sample types.Type, lengths []int) (raster.Picture, error) {
	if len(lengths) == 2 {
		lengths = []int{lengths[0], lengths[1], 1}
	}
	if len(lengths) != 3 {
		return raster.Picture{}, errors.New("only a tensor of rows, columns and perhaps channels is an image")
	}
	for mode := types.ModeL; int(mode) < len(types.ImageModes); mode++ {
		if mode.Channels() == lengths[2] && mode.Sample().Equal(sample) {
			return raster.Picture{ImageShape: types.ImageShape{Mode: mode, Height: lengths[0], Width: lengths[1]}, Pixels: samples}, nil
		}
	}
	return raster.Picture{}, fmt.Errorf("no mode has %d channels of %s", lengths[2], sample)
}

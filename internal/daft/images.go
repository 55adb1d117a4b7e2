package daft

import (
	"github.com/tailrace-engine/tailrace/internal/function/image"
	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func imageFunctions() []family {
	return []family{each("decode_image encode_image convert_image image_to_tensor image_hash", same), {
		"resize":          same("resize_image"),
		"crop":            binary(crop),
		"image_attribute": unary(imageAttribute),
		"image_header":    named("image_header"),
		"file_contents":   named(transfer.Contents),
	}}
}

func isImage(t types.Type) bool {
	_, ok := t.ImageShape()
	return ok
}

func crop(c *site, x, box operand) term {
	if !isList(box.Type) || box.Type.Kind == types.KindFixedList && box.Type.Size != 4 {
		return c.wants("a list of x, y, width and height", box)
	}
	args, numbers := []term{x}, conversion{}.of(box, box.Type, types.FixedList(types.Int64, 4))
	for i := range int64(4) {
		args = append(args, fn("list_extract", numbers, bigint(i+1)))
	}
	return fn("crop_image", args...)
}

func imageAttribute(c *site, x operand) term {
	if !isImage(x.Type) {
		return c.wants("an image", x)
	}
	if name := option[string](c, "name"); name != "channel" {
		return to(fieldOf(x, name), types.Uint32)
	}
	channels := types.Value{Type: types.List(types.Uint32)}
	for mode := types.ModeL; int(mode) < len(types.ImageModes); mode++ {
		channels.Items = append(channels.Items, types.IntValue(types.Uint32, int64(mode.Channels())))
	}
	return fn("list_extract", constant(channels), fieldOf(x, "mode"))
}

// ofImages converts to an image, or from one by way of the tensor of its samples.
func (v conversion) ofImages(e term, t types.Type) term {
	if isImage(t) {
		return fn(image.Cast, e, emptyList(t), truth(v.try))
	}
	return site{name: "cast"}.then(fn("image_to_tensor", e), func(_ *site, x operand) term { return v.of(x, x.Type, t) })
}

package image

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/function/image/raster"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// daftName is the one label of all of Daft's types. Its metadata is such as {"datatype": {"Embedding": ["Float32", 3]}}.
const daftName = "daft.super_extension"

// IsDafts reports whether t is how Daft stores an image, tensor, embedding or file.
func IsDafts(t types.Type) bool {
	_, err := bindFromDaft([]function.Arg{{Type: t}})
	return err == nil
}

var errNotDafts = function.Mismatch("one of Daft's types")

// bindFromDaft refuses a label that does not fit its storage.
func bindFromDaft(args []function.Arg) (function.Bound, error) {
	var label struct{ Datatype map[string]json.RawMessage }
	if len(args) != 1 || !args[0].Type.Is(daftName) || json.Unmarshal(args[0].Type.Extension.Metadata, &label) != nil {
		return function.Bound{}, errNotDafts
	}
	t, stored := args[0].Type, args[0].Type.Storage()
	// is reports whether the type is of a kind, and reads its parameters.
	is := func(kind string, parameters ...any) bool {
		if len(parameters) == 1 {
			return json.Unmarshal(label.Datatype[kind], parameters[0]) == nil
		}
		return json.Unmarshal(label.Datatype[kind], &parameters) == nil
	}
	relabelled := func(ours types.Type) (function.Bound, error) {
		bound, err := cast.Bind(stored, ours, false)
		return bound.Typed(ours, t), err
	}
	converted := func(ours types.Type, f func(c *call) error) (function.Bound, error) {
		bound := byRow(ours, []types.Type{t}, f)
		bound.Expensive = false
		return bound, nil
	}
	var name string
	var shape types.ImageShape
	var lengths []int
	var size int32
	isList := t.Kind == types.KindList || t.Kind == types.KindFixedList
	mode := func() types.ImageMode { return types.ImageMode(max(0, slices.Index(types.ImageModes[:], name))) }
	switch {
	case is("Embedding", new(any), &size) && isList && size > 0:
		return relabelled(types.Embedding(t.Elem(), int(size)))
	case is("FixedShapeTensor", new(any), &lengths) && isList && len(lengths) > 0 && slices.Min(lengths) > 0:
		return relabelled(types.FixedTensor(t.Elem(), lengths...))
	case is("Tensor", new(any)) && len(t.Fields) == 2 && t.Fields[0].Type.Kind == types.KindList:
		return relabelled(types.Tensor(t.Fields[0].Type.Elem()))
	case is("File", &name) && stored.Equal(daftFile):
		return converted(types.File(types.MediaType(strings.ToLower(name))), func(c *call) error {
			file := c.args[0].Value(c.element(0))
			file.Items[1] = types.NullValue(types.String) // only Daft can read its credentials
			c.result.SetValue(c.row, types.Value{Type: c.result.Type, Items: file.Items})
			return nil
		})
	case is("Image", &name) && stored.Equal(daftImage):
		return converted(types.Image(types.ImageShape{Mode: mode()}), func(c *call) error {
			fields, at := c.args[0].Children, c.element(0)
			return c.setChecked(listAt(fields[0], at), shapeAt(fields[2:], at))
		})
	case is("FixedShapeImage", &name, &shape.Height, &shape.Width) && isList && t.Elem().Equal(mode().Sample()):
		shape.Mode = mode()
		return converted(typeOf(shape), func(c *call) error { return c.setChecked(listAt(c.args[0], c.element(0)), shape) })
	}
	return function.Bound{}, errNotDafts
}

func record(names string, fields ...types.Type) types.Type {
	t := types.Struct()
	for i, name := range strings.Fields(names) {
		t.Fields = append(t.Fields, types.Field{Name: name, Type: fields[i]})
	}
	return t
}

var (
	daftImage = record("data channel height width mode", types.List(types.Uint8), types.Uint16, types.Uint32, types.Uint32, types.Uint8)
	daftFile  = record("url io_config position size", types.String, types.Binary, types.Int64, types.Int64)
)

func (c *call) setChecked(pixels []byte, shape types.ImageShape) error {
	p := raster.Picture{ImageShape: shape, Pixels: pixels}
	if err := p.Check(); err != nil {
		return err
	}
	return c.setImage(p)
}

package image

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/image/raster"
	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

var headerType = types.Struct(
	types.Field{Name: "width", Type: types.Uint32}, types.Field{Name: "height", Type: types.Uint32},
	types.Field{Name: "format", Type: types.String}, types.Field{Name: "mode", Type: types.String})

func headerValue(h raster.Header) types.Value {
	return types.Value{Type: headerType, Items: []types.Value{
		types.IntValue(types.Uint32, int64(h.Width)), types.IntValue(types.Uint32, int64(h.Height)),
		types.StringValue(h.Format), types.StringValue(h.Mode.String()),
	}}
}

func bindHeader(args []function.Arg) (function.Bound, error) {
	if file, ok := transfer.FileArg(args); ok && file.IsNested() {
		return bindFileHeader(file, args)
	}
	r, o := readingOf(args)
	if o.Err != nil {
		return function.Bound{}, o.Err
	}
	return r.bound("image_header", headerType, args, 0, func(c *call, file []byte) error {
		h, err := c.Describe(file, r.orient)
		if err == nil {
			c.result.SetValue(c.row, headerValue(h))
		}
		return err
	}), nil
}

// headBytes holds the header of nearly any file, with a camera's notes and a colour profile.
const headBytes = 128 << 10

func bindFileHeader(file types.Type, args []function.Arg) (function.Bound, error) {
	o := function.ReadOptions(args[1:], "orientation", "on_error", "rejects")
	orient := o.Choice("orientation", "true", "false") == "true"
	return transfer.Reaching{
		Name: "image_header", Args: []types.Type{file}, Result: headerType, Concurrency: transfer.DefaultConnections,
		Row: func(ctx context.Context, result *vector.Vector, args []*vector.Vector, row int) error {
			return transfer.ReferenceAt(args[0], row).Use(ctx, func(file *storage.Single) error {
				h, err := describeFile(ctx, file, orient)
				if err == nil {
					result.SetValue(row, headerValue(h))
				}
				return err
			})
		},
	}.Bind(args, o)
}

// describeFile reads the whole file only if its start leaves doubt.
func describeFile(ctx context.Context, file *storage.Single, orient bool) (raster.Header, error) {
	var w raster.Workspace
	data, err := transfer.Head(ctx, file, headBytes)
	if err == nil && file.Size() > headBytes && !w.HoldsHeader(data, orient) {
		data, err = transfer.Head(ctx, file, file.Size())
	}
	if err != nil {
		return raster.Header{}, err
	}
	return w.Describe(data, orient)
}

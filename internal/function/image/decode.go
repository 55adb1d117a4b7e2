package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/image/raster"
	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// mostDecodes bounds a batch, since small images say nothing of the ones that follow.
const mostDecodes = 8

// reading is the options of a function that reads files.
type reading struct {
	nulls, orient bool
	rejects       string
}

// readingOf matches a file and its options, which may be some of the function's own too.
func readingOf(args []function.Arg, own ...string) (reading, *function.Options) {
	o := function.ReadOptions(args[min(1, len(args)):], append(own, "orientation", "on_error", "rejects")...)
	if len(args) == 0 || !function.Match(args[:1], types.Binary) {
		o.Err = function.Mismatch("BLOB, option := value, ...")
	}
	r := reading{nulls: o.Choice("on_error", "raise", "null") == "null", orient: o.Choice("orientation", "true", "false") == "true"}
	if r.rejects, _ = o.Text("rejects"); !r.nulls && r.rejects != "" {
		o.Failf("option rejects needs on_error to be 'null'")
	}
	return r, o
}

// bound returns a call of f on the file in one of the arguments, with the policy for those that it cannot read.
func (r reading) bound(name string, result types.Type, args []function.Arg, at int, f func(c *call, file []byte) error) function.Bound {
	wanted := function.Types(args)
	wanted[at] = types.Binary
	bound := byRow(result, wanted, func(c *call) error {
		if c.args[at].IsNull(c.row) {
			return c.setNull()
		}
		file := c.args[at].Bytes(c.element(at))
		err := f(c, file)
		if err == nil {
			return nil
		} else if fatal, is := errors.AsType[transfer.Fatal](err); is {
			return fmt.Errorf("%s: %w", name, fatal.Err)
		}
		described := fmt.Sprintf("%d bytes that start with %q", len(file), file[:min(len(file), 16)])
		if !r.nulls {
			return fmt.Errorf("%s of %s: %w; on_error 'null' gives NULL for such files", name, described, err)
		}
		if c.result.SetNull(c.row); function.BadValuesOf(c.ctx) == nil {
			return nil
		}
		return function.BadValuesOf(c.ctx).Null(function.BadValue{Function: name, Arguments: described, Reason: err.Error()}, r.rejects)
	})
	bound.Strict = false // an option may be NULL
	newKernel := bound.NewKernel
	bound.NewKernel = func(ctx context.Context) function.Kernel {
		if report := function.BadValuesOf(ctx); r.nulls && report != nil {
			report.Expect(r.rejects)
		}
		return newKernel(ctx)
	}
	return bound
}

func bindDecode(args []function.Arg) (function.Bound, error) {
	bound, err := decoding(types.ImageShape{}, args, 0)
	bound.Scaled = decodeScaled
	return bound, err
}

func bindDecodeScaled(args []function.Arg) (function.Bound, error) {
	if len(args) < 2 || args[0].Constant == nil || args[1].Constant == nil {
		return function.Bound{}, function.Mismatch("width, height, BLOB, option := value, ...")
	}
	return decoding(types.ImageShape{Width: int(args[0].Constant.Int()), Height: int(args[1].Constant.Int())}, args, 2)
}

// decoding binds the arguments of decode_image, which start at the given place.
func decoding(want types.ImageShape, args []function.Arg, at int) (bound function.Bound, err error) {
	r, o := readingOf(args[at:], "mode")
	if mode, _ := o.Text("mode"); !strings.EqualFold(mode, "any") {
		want.Mode, err = modeNamed(cmp.Or(mode, "RGB"))
	}
	if err = cmp.Or(o.Err, err); err != nil {
		return bound, err
	}
	bound = r.bound("decode_image", typeOf(want), args, at, func(c *call, file []byte) error {
		p, err := c.Decode(file, want, r.orient)
		if err != nil {
			return err
		}
		return c.setImage(p)
	})
	bound.Waits, bound.Batching = true, function.Batching{Least: 1, Most: mostDecodes, Small: true}
	return bound, nil
}

func bindEncode(args []function.Arg) (function.Bound, error) {
	_, wanted, err := imageAnd(args, "image, format", types.String)
	if err != nil {
		return function.Bound{}, err
	}
	name, _ := args[1].Text()
	encode := raster.Encoders[strings.ToUpper(name)]
	if encode == nil {
		err = fmt.Errorf("the format must be a constant, one of PNG, JPEG, TIFF, GIF and BMP, and not %q", name)
	}
	return ofImage(types.Binary, wanted, func(c *call, p raster.Picture) error {
		c.file.Reset()
		err := encode(&c.Workspace, &c.file, p)
		c.result.SetBytes(c.row, c.file.Bytes())
		return err
	}), err
}

// Package cast converts values between types, and finds the type in which two others meet.
//
// Every conversion is written once, in its TRY_CAST form: it makes NULL of what it cannot convert. A
// plain CAST runs the same code, and then reports the first row that became NULL. So the loops have no
// error paths, and a nested conversion is made of those of its parts.
//
// Rounding is PostgreSQL's: decimals round halves away from zero, and floats round them to even.
package cast

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// conversion is a cast between two particular types.
type conversion struct {
	// run fills dst, which has been Reset, from the flat src. It may ignore the NULL flags of src.
	run      func(dst, src *vector.Vector)
	canFail  bool
	lossless bool
}

var errNoCast = errors.New("no such cast")

// Bind prepares a cast. If try is set, a value that cannot be converted gives NULL instead of an error.
func Bind(from, to types.Type, try bool) (function.Bound, error) {
	c, err := plan(from, to)
	if errors.Is(err, errNoCast) {
		return function.Bound{}, fmt.Errorf("cannot cast %s to %s", from, to)
	} else if err != nil {
		return function.Bound{}, err
	}
	canFail := c.canFail && !try
	return function.Strict(function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		c.run(result, args[0])
		if canFail && result.Nulls != nil {
			for row := range result.Len {
				if failed(result, args[0], row) {
					return failure(args[0].Value(row), to)
				}
			}
		}
		return nil
	}), to, from).FailsIf(canFail), nil
}

// Value casts one value.
func Value(v types.Value, to types.Type) (types.Value, error) {
	if v.Type.Equal(to) {
		return v, nil
	}
	bound, err := Bind(v.Type, to, false)
	if err != nil {
		return types.Value{}, err
	}
	if v.Null {
		return types.NullValue(to), nil
	}
	result := vector.New(to)
	result.Reset(1)
	if err := bound.NewKernel(context.Background())(result, []*vector.Vector{vector.FromValues(v.Type, v)}); err != nil {
		return types.Value{}, err
	}
	return result.Value(0), nil
}

// Lossless reports whether a cast keeps distinct values distinct and in order. Such a cast cannot fail,
// with one exception: a date or timestamp may lie beyond the years that a finer timestamp reaches.
func Lossless(from, to types.Type) bool {
	c, err := plan(from, to)
	return err == nil && c.lossless
}

func plan(from, to types.Type) (conversion, error) {
	if read := reader(from, to); read != nil {
		return conversion{run: read.run, canFail: true}, checkZones(to)
	}
	switch {
	case to.IsJSON() && from.Kind != types.KindString && from.Kind != types.KindNull:
		return conversion{run: formatWith(types.Value.AppendJSON)}, nil
	case from.HasMeaning() && to.HasMeaning() && from.Extension.Name != to.Extension.Name:
		return conversion{}, errNoCast
	}
	from, to = from.Storage(), to.Storage()
	switch {
	case from.Equal(to):
		return conversion{run: relabel, lossless: true}, nil
	case from.Kind == types.KindNull:
		return conversion{run: allNull, lossless: true}, nil
	case to.Kind == types.KindNull:
		return conversion{}, errNoCast
	case to.Kind == types.KindString:
		return conversion{run: formatWith(types.Value.AppendText)}, nil
	case isNumber(from) && isNumber(to):
		return planNumber(from, to), nil
	case from.IsNested() && to.IsNested():
		return planNested(from, to)
	}
	return planTemporal(from, to)
}

// failed reports whether a row became NULL without being NULL, or JSON's null, before.
func failed(dst, src *vector.Vector, row int) bool {
	return dst.IsNull(row) && !src.IsNull(row) && (!src.Type.IsJSON() || strings.Trim(function.TextAt(src, row), " \t\r\n") != "null")
}

func failure(v types.Value, to types.Type) error {
	reason := types.ErrRange
	switch read := reader(v.Type, to); {
	case read != nil:
		_, reason = read(string(v.Bytes), to)
	case to.Kind == types.KindFixedList && len(v.Items) != int(to.Size):
		reason = fmt.Errorf("it has %d elements", len(v.Items))
	case v.Type.IsNested():
		return itemFailure(v, to)
	}
	return fmt.Errorf("cannot cast %s to %s: %w", v.Brief(), to, reason)
}

func relabel(dst, src *vector.Vector) { dst.Gather(src, vector.Sequence(0, src.Len)) }

func allNull(dst, _ *vector.Vector) {
	for row := range dst.Len {
		dst.SetNull(row)
	}
}

func formatWith(appendText func(types.Value, []byte) []byte) func(dst, src *vector.Vector) {
	return func(dst, src *vector.Vector) {
		var text []byte
		for row := range dst.Len {
			text = appendText(src.Value(row), text[:0])
			dst.SetBytes(row, text)
		}
	}
}

// each makes a conversion's run of a function that converts one value, and reports whether it could.
// Its types are those of [function.Reader].
func each[S, D any](convert func(S) (D, bool)) func(dst, src *vector.Vector) {
	return func(dst, src *vector.Vector) {
		read, write := function.Reader[S](src), function.Writer[D](dst)
		for row := range dst.Len {
			if value, ok := convert(read(row)); ok {
				write(row, value)
			} else {
				dst.SetNull(row)
			}
		}
	}
}

package dialect

import (
	"context"
	"errors"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func lists() kernels {
	indices := types.List(types.Uint64)
	return kernels{
		"zero_nulls": ofList(func(t types.Type) function.Bound {
			if !t.Elem().IsFloat() {
				t = types.List(types.Float64)
			}
			return function.Strict(zeroNulls, t, t)
		}),
		"nonzero": ofList(func(types.Type) function.Bound {
			return function.ByRow(nonzero, indices, types.List(types.Float64), types.Bool)
		}),
		"densify": ofList(func(t types.Type) function.Bound {
			return function.ByRow(densify, t, t, indices, indices, types.Bool).FailsIf(true)
		}),
	}
}

// ofList binds a function whose first argument is a list.
func ofList(bind func(t types.Type) function.Bound) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		if len(args) > 0 && (args[0].Type.Kind == types.KindList || args[0].Type.Kind == types.KindFixedList) {
			if bound := bind(args[0].Type); len(bound.Args) == len(args) {
				return bound, nil
			}
		}
		return function.Bound{}, function.Mismatch("list")
	}
}

// zeroNulls copies no elements unless one is NULL, since embeddings are large and rarely hold any.
func zeroNulls(ctx context.Context) function.Kernel {
	return function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		elements := *args[0].Children[0]
		if width := elements.Type.Layout().Width(); slices.Contains(elements.Nulls, true) {
			elements.Data = slices.Clone(elements.Data)
			for i, null := range elements.Nulls {
				if null {
					clear(elements.Data[i*width:][:width])
				}
			}
		}
		lists := *args[0]
		elements.Nulls, lists.Children = nil, []*vector.Vector{&elements}
		result.Gather(&lists, vector.Sequence(0, result.Len))
		return nil
	})(ctx)
}

// nonzero takes a tensor's elements, and whether to count each index from the one before.
func nonzero(r *function.Row) error {
	offsets, origin := r.Value(1).Bool(), 0
	for i, item := range r.Value(0).Items {
		if item.Null || item.Float() == 0 {
			continue
		} else if err := r.AddValue(types.UintValue(types.Uint64, uint64(i-origin))); err != nil {
			return err
		}
		if offsets {
			origin = i
		}
	}
	return nil
}

var errSparse = errors.New("a sparse tensor needs an index within its shape for each value")

// densify takes a sparse tensor's values, indices and shape, and whether each index counts from the one before.
func densify(r *function.Row) error {
	values, indices, size := r.Value(0), r.Value(1).Items, 1.0
	for _, length := range r.Value(2).Items {
		size *= float64(length.Bits.Lo)
	}
	if size > function.MaxValueBytes {
		return function.ErrValueSize
	} else if len(indices) != len(values.Items) {
		return errSparse
	}
	placed, offsets, origin := map[uint64]types.Value{}, r.Value(3).Bool(), uint64(0)
	for i, index := range indices {
		at := origin + index.Bits.Lo
		if placed[at] = values.Items[i]; at >= uint64(size) {
			return errSparse
		} else if offsets {
			origin = at
		}
	}
	for at := range uint64(size) {
		value := placed[at]
		value.Type = values.Type.Elem()
		if err := r.AddValue(value); err != nil {
			return err
		}
	}
	return nil
}

package nested

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func bindMap(args []function.Arg) (function.Bound, error) {
	if len(args) == 0 {
		return function.Always(types.Value{Type: types.Map(types.Null, types.Null)}, args), nil
	}
	keys, okKeys := listOf(args, 0, 2)
	values, okValues := listOf(args, 1, 2)
	if !okKeys || !okValues {
		return function.Bound{}, function.Mismatch("list of keys, list of values")
	}
	return function.Strict(function.Flat(buildMaps), types.Map(keys.Elem(), values.Elem()), keys, values).FailsIf(true), nil
}

func buildMaps(result *vector.Vector, args []*vector.Vector) error {
	spans, entries := spansOf(result), result.Children[0]
	for row := range spans {
		keys := args[0].Value(row).Items
		if err := checkKeys(keys, int(spansOf(args[1])[row].Len)); err != nil {
			return err
		}
		spans[row] = vector.Span{Start: uint32(entries.Len), Len: uint32(len(keys))}
		entries.Len += len(keys)
		for i, column := range entries.Children {
			appendList(column, args[i], row)
		}
	}
	return nil
}

// checkKeys sorts the keys.
func checkKeys(keys []types.Value, values int) error {
	if len(keys) != values {
		return fmt.Errorf("a map needs as many keys as values, not %d and %d", len(keys), values)
	}
	slices.SortFunc(keys, types.Value.Compare)
	for i, key := range keys {
		if key.Null {
			return errors.New("a map's key cannot be NULL")
		}
		if i > 0 && key.Compare(keys[i-1]) == 0 {
			return fmt.Errorf("a map's keys must differ, but %s is repeated", key.Brief())
		}
	}
	return nil
}

// mapColumn binds the list of a map's keys, which are column 0 of its entries, or of its values.
func mapColumn(column int) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := commonMap(args)
		if !ok || len(args) != 1 {
			return function.Bound{}, function.Mismatch("map")
		}
		return strict(func(result *vector.Vector, args []*vector.Vector) {
			copy(result.Data, args[0].Data)
			result.Children = args[0].Children[0].Children[column : column+1]
		}, types.List(t.Elem().Fields[column].Type), t), nil
	}
}

// commonMap returns the type that holds all the arguments, which must be maps.
func commonMap(args []function.Arg) (types.Type, bool) {
	t, ok := cast.CommonOf(append(function.Types(args), types.Map(types.Null, types.Null)))
	return t, ok && t.Kind == types.KindMap && len(args) > 0
}

// shareElements makes result the same lists as its argument, under another type.
func shareElements(result *vector.Vector, args []*vector.Vector) {
	copy(result.Data, args[0].Data)
	entries := args[0].Children[0]
	result.Children[0].Gather(entries, vector.Sequence(0, entries.Len))
}

func bindMapEntries(args []function.Arg) (function.Bound, error) {
	t, ok := commonMap(args)
	if !ok || len(args) != 1 {
		return function.Bound{}, function.Mismatch("map")
	}
	return strict(shareElements, types.List(t.Elem()), t), nil
}

func bindMapFromEntries(args []function.Arg) (function.Bound, error) {
	t, ok := listOf(args, 0, 1)
	if ok && t.Elem().Kind == types.KindNull {
		t = types.List(types.Map(types.Null, types.Null).Elem())
	}
	if !ok || t.Elem().Kind != types.KindStruct || len(t.Elem().Fields) != 2 {
		return function.Bound{}, function.Mismatch("list of structs of a key and a value")
	}
	return function.Strict(function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		entries := args[0].Children[0]
		for _, span := range spansOf(args[0]) {
			var keys []types.Value
			for at := range each(span) {
				key := entries.Children[0].Value(at)
				key.Null = key.Null || entries.IsNull(at)
				keys = append(keys, key)
			}
			if err := checkKeys(keys, len(keys)); err != nil {
				return err
			}
		}
		shareElements(result, args)
		return nil
	}), types.Map(t.Elem().Fields[0].Type, t.Elem().Fields[1].Type), t).FailsIf(true), nil
}

// bindMapConcat keeps a key where it first occurs, with the value that it has last.
func bindMapConcat(args []function.Arg) (function.Bound, error) {
	t, ok := commonMap(args)
	if !ok {
		return function.Bound{}, function.Mismatch("map, ...")
	}
	bound := function.Bound{Args: slices.Repeat([]types.Type{t}, len(args)), Result: t}
	bound.NewKernel = func(ctx context.Context) function.Kernel {
		all, keys := vector.New(t.Elem()), newKeyer(t.Elem().Fields[0].Type, row.Order{})
		return building(func(result *vector.Vector, args []*vector.Vector, row int) {
			all.Reset(0)
			concat(all, result, args, row)
			var picked []int
			places := map[string]int{}
			for at, key := range keys.of(all.Children[0], vector.Span{Len: uint32(all.Len)}) {
				if place, seen := places[key]; seen {
					picked[place] = at
				} else {
					places[key], picked = len(picked), append(picked, at)
				}
			}
			for _, at := range picked {
				result.Children[0].Append(all, at, at+1)
			}
		}, t).NewKernel(ctx)
	}
	return bound, nil
}

// lookup binds a function of a map and a key. Its kernel is told where each row's entry is, unless that is missing.
func lookup(resultOf func(value types.Type) types.Type, kernel func(result, values *vector.Vector, place func(row int) int)) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := types.Type{}, len(args) == 2
		if ok {
			t, ok = commonMap([]function.Arg{args[0], {Type: types.Map(args[1].Type, types.Null)}})
		}
		if !ok {
			return function.Bound{}, function.Mismatch("map, key")
		}
		entry := t.Elem().Fields
		return strict(func(result *vector.Vector, args []*vector.Vector) {
			spans, columns := spansOf(args[0]), args[0].Children[0].Children
			kernel(result, columns[1], func(row int) int { return find(columns[0], spans[row], args[1], row) })
		}, resultOf(entry[1].Type), t, entry[0].Type), nil
	}
}

// bindMapElement gives the value under a key, or NULL if there is none.
func bindMapElement(args []function.Arg) (function.Bound, error) {
	return lookup(func(value types.Type) types.Type { return value }, pick)(args)
}

func bindMapContains(args []function.Arg) (function.Bound, error) {
	return lookup(func(types.Type) types.Type { return types.Bool }, func(result, _ *vector.Vector, place func(int) int) {
		for row := range result.Len {
			vector.Values[bool](result)[row] = place(row) != missing
		}
	})(args)
}

func bindMapExtract(args []function.Arg) (function.Bound, error) {
	return lookup(types.List, func(result, values *vector.Vector, place func(int) int) {
		clear(result.Data)
		result.Children = []*vector.Vector{values}
		for row := range result.Len {
			if at := place(row); at != missing {
				spansOf(result)[row] = vector.Span{Start: uint32(at), Len: 1}
			}
		}
	})(args)
}

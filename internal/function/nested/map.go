package nested

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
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
		t := types.Map(types.Null, types.Null)
		if !function.Match(args, t) {
			return function.Bound{}, function.Mismatch("map")
		}
		if args[0].Type.Kind == types.KindMap {
			t = args[0].Type
		}
		return strict(func(result *vector.Vector, args []*vector.Vector) {
			copy(result.Data, args[0].Data)
			result.Children = args[0].Children[0].Children[column : column+1]
		}, types.List(t.Elem().Fields[column].Type), t), nil
	}
}

// bindMapElement gives the value under a key, or NULL if there is none.
func bindMapElement(args []function.Arg) (function.Bound, error) {
	t, ok := types.Type{}, len(args) == 2 && (args[0].Type.Kind == types.KindMap || args[0].Type.Kind == types.KindNull)
	if ok {
		t, ok = cast.Common(args[0].Type, types.Map(args[1].Type, types.Null))
	}
	if !ok {
		return function.Bound{}, function.Mismatch("map, key")
	}
	entry := t.Elem().Fields
	return strict(func(result *vector.Vector, args []*vector.Vector) {
		spans, columns := spansOf(args[0]), args[0].Children[0].Children
		pick(result, columns[1], func(row int) int { return find(columns[0], spans[row], args[1], row) })
	}, entry[1].Type, t, entry[0].Type), nil
}

package nested

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// listOf returns the type of an argument that must be a list. A bare NULL is a list of them.
func listOf(args []function.Arg, i, count int) (types.Type, bool) {
	if len(args) != count {
		return types.Type{}, false
	}
	t := args[i].Type.Storage()
	if t.Kind == types.KindNull {
		t = types.List(t)
	}
	return t, t.Kind == types.KindList || t.Kind == types.KindFixedList
}

func bindListValue(args []function.Arg) (function.Bound, error) {
	elem, ok := cast.CommonOf(function.Types(args))
	if !ok {
		return function.Bound{}, function.Mismatch("values of a common type, ...")
	}
	kernel := func(result *vector.Vector, args []*vector.Vector) error {
		spans, elements := spansOf(result), result.Children[0]
		for row := range spans {
			spans[row] = vector.Span{Start: uint32(elements.Len), Len: uint32(len(args))}
			for _, arg := range args {
				elements.Append(arg, row, row+1)
			}
		}
		return nil
	}
	return function.Bound{Args: slices.Repeat([]types.Type{elem}, len(args)), Result: types.List(elem), NewKernel: function.Stateless(kernel)}, nil
}

func bindLength(args []function.Arg) (function.Bound, error) {
	t, ok := listOf(args, 0, 1)
	if !ok && t.Kind != types.KindMap {
		return function.Bound{}, function.Mismatch("list", "map")
	}
	return function.Pure1(func(span vector.Span) int64 { return int64(span.Len) }).Typed(types.Int64, t), nil
}

// bindListElement counts from the end if the index is negative, and gives NULL beyond either end.
func bindListElement(args []function.Arg) (function.Bound, error) {
	t, ok := listOf(args, 0, 2)
	if !ok || !function.Match(args[1:], types.Int64) {
		return function.Bound{}, function.Mismatch("list, integer")
	}
	return strict(func(result *vector.Vector, args []*vector.Vector) {
		spans, positions := spansOf(args[0]), vector.Values[int64](args[1])
		pick(result, args[0].Children[0], func(row int) int {
			position, size := positions[row], int64(spans[row].Len)
			if position < 0 {
				position += size + 1
			}
			if position < 1 || position > size {
				return missing
			}
			return int(spans[row].Start) + int(position) - 1
		})
	}, t.Elem(), t, types.Int64), nil
}

func bindContains(args []function.Arg) (function.Bound, error) {
	t, ok := listOf(args, 0, 2)
	if ok {
		t, ok = cast.Common(t, types.List(args[1].Type))
	}
	if !ok {
		return function.Bound{}, function.Mismatch("list, element")
	}
	return strict(func(result *vector.Vector, args []*vector.Vector) {
		out := vector.Values[bool](result)
		for row, span := range spansOf(args[0]) {
			out[row] = find(args[0].Children[0], span, args[1], row) != missing
		}
	}, types.Bool, t, t.Elem()), nil
}

// bindListJoin binds ||. As in PostgreSQL, a NULL list adds nothing, and only two of them give NULL.
func bindListJoin(args []function.Arg) (function.Bound, error) {
	first, okFirst := listOf(args, 0, 2)
	second, okSecond := listOf(args, 1, 2)
	common, ok := cast.Common(first, second)
	if !ok || !okFirst || !okSecond {
		return function.Bound{}, function.Mismatch("list, list")
	}
	t := types.List(common.Elem())
	return function.Bound{Args: []types.Type{t, t}, Result: t, NewKernel: function.Flat(joinLists)}, nil
}

func joinLists(result *vector.Vector, args []*vector.Vector) error {
	spans, elements := spansOf(result), result.Children[0]
	for row := range spans {
		start := elements.Len
		for _, list := range args {
			appendList(elements, list, row)
		}
		spans[row] = vector.Span{Start: uint32(start), Len: uint32(elements.Len - start)}
		if args[0].IsNull(row) && args[1].IsNull(row) {
			result.SetNull(row)
		}
	}
	return nil
}

// appendList copies the elements of one list to the end of dst.
func appendList(dst, lists *vector.Vector, row int) {
	if span := spansOf(lists)[row]; !lists.IsNull(row) {
		dst.Append(lists.Children[0], int(span.Start), int(span.Start+span.Len))
	}
}

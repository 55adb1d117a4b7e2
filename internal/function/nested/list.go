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

// listAndElement returns the type of list that suits two arguments: a list, at the given place, and an element.
func listAndElement(args []function.Arg, list int) (types.Type, bool) {
	t, ok := listOf(args, list, 2)
	if !ok {
		return t, false
	}
	return cast.Common(t, types.List(args[1-list].Type))
}

// bindPosition finds a NULL too.
func bindPosition(args []function.Arg) (function.Bound, error) {
	t, ok := listAndElement(args, 0)
	if !ok {
		return function.Bound{}, function.Mismatch("list, element")
	}
	bound := strict(func(result *vector.Vector, args []*vector.Vector) {
		out, elements := vector.Values[int32](result), args[0].Children[0]
		for row, span := range spansOf(args[0]) {
			out[row] = 0
			for at := range each(span) {
				if null := elements.IsNull(at); null == args[1].IsNull(row) && (null || equal(elements, at, args[1], row)) {
					out[row] = int32(at-int(span.Start)) + 1
					break
				}
			}
			if out[row] == 0 || args[0].IsNull(row) {
				result.SetNull(row)
			}
		}
	}, types.Int32, t, t.Elem())
	bound.Strict = false
	return bound, nil
}

func bindContains(args []function.Arg) (function.Bound, error) {
	t, ok := listAndElement(args, 0)
	if !ok {
		return function.Bound{}, function.Mismatch("list, element")
	}
	// Nothing is in an empty list, not even a value that is unknown, so the call is not strict.
	return function.Bound{Args: []types.Type{t, t.Elem()}, Result: types.Bool, NewKernel: function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		out := vector.Values[bool](result)
		for row, span := range spansOf(args[0]) {
			if args[0].IsNull(row) || args[1].IsNull(row) && span.Len > 0 {
				result.SetNull(row)
			} else {
				out[row] = find(args[0].Children[0], span, args[1], row) != missing
			}
		}
		return nil
	})}, nil
}

// commonList returns the type that holds all the arguments, which must be lists.
func commonList(args []function.Arg) (types.Type, bool) {
	elements := make([]types.Type, len(args))
	for i := range args {
		t, ok := listOf(args, i, len(args))
		if !ok {
			return t, false
		}
		elements[i] = t.Elem()
	}
	common, ok := cast.CommonOf(elements)
	return types.List(common), ok && len(args) > 0
}

// bindConcat binds list_concat and ||. As in PostgreSQL, a NULL list adds nothing, and only NULLs alone give NULL.
func bindConcat(args []function.Arg) (function.Bound, error) {
	t, ok := commonList(args)
	if !ok {
		return function.Bound{}, function.Mismatch("list, list")
	}
	return building(func(result *vector.Vector, args []*vector.Vector, row int) {
		concat(result.Children[0], result, args, row)
	}, t, slices.Repeat([]types.Type{t}, len(args))...), nil
}

// concat copies the elements of one row of lists to the end of dst, and makes the result NULL if all are.
func concat(dst, result *vector.Vector, lists []*vector.Vector, row int) {
	for _, list := range lists {
		appendList(dst, list, row)
	}
	if !slices.ContainsFunc(lists, func(list *vector.Vector) bool { return !list.IsNull(row) }) {
		result.SetNull(row)
	}
}

// extender binds list_append or list_prepend, given the place of the list among the two arguments.
func extender(list int) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := listAndElement(args, list)
		if !ok {
			return function.Bound{}, function.Mismatch([...]string{"list, element", "element, list"}[list])
		}
		t = types.List(t.Elem())
		wanted := []types.Type{t.Elem(), t.Elem()}
		wanted[list] = t
		return building(func(result *vector.Vector, args []*vector.Vector, row int) {
			for i, arg := range args {
				if i == list {
					appendList(result.Children[0], arg, row)
				} else {
					result.Children[0].Append(arg, row, row+1)
				}
			}
		}, t, wanted...), nil
	}
}

// bindZip pads the shorter lists with NULLs, and takes a NULL list for an empty one.
func bindZip(args []function.Arg) (function.Bound, error) {
	var lists, elements []types.Type
	for i := range max(len(args), 1) {
		t, ok := listOf(args, i, max(len(args), 1))
		if !ok {
			return function.Bound{}, function.Mismatch("list, ...")
		}
		lists, elements = append(lists, t), append(elements, t.Elem())
	}
	return building(func(result *vector.Vector, args []*vector.Vector, row int) {
		tuples := result.Children[0]
		for i, column := range tuples.Children {
			appendList(column, args[i], row)
			tuples.Len = max(tuples.Len, column.Len)
		}
		for _, column := range tuples.Children {
			for at := column.Grow(tuples.Len - column.Len); at < tuples.Len; at++ {
				column.SetNull(at)
			}
		}
	}, types.List(tupleOf(elements)), lists...), nil
}

// bindFlatten leaves out the inner lists that are NULL.
func bindFlatten(args []function.Arg) (function.Bound, error) {
	t, ok := listOf(args, 0, 1)
	if ok {
		t, ok = listOf([]function.Arg{{Type: t.Elem()}}, 0, 1)
	}
	if !ok {
		return function.Bound{}, function.Mismatch("list of lists")
	}
	bound := building(func(result *vector.Vector, args []*vector.Vector, row int) {
		for at := range each(spansOf(args[0])[row]) {
			appendList(result.Children[0], args[0].Children[0], at)
		}
	}, types.List(t.Elem()), types.List(t))
	bound.Strict = true
	return bound, nil
}

// building makes a call whose lists are what add copies from the arguments to the end of the result's elements.
func building(add func(result *vector.Vector, args []*vector.Vector, row int), result types.Type, args ...types.Type) function.Bound {
	return function.Bound{Args: args, Result: result, NewKernel: function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		spans, elements, total := spansOf(result), result.Children[0], 0
		for row := range spans {
			start, size := elements.Len, 0
			for _, arg := range args {
				size += arg.RowSize(row)
			}
			total += size
			if err := function.CheckSize(size, total); err != nil {
				return err
			}
			add(result, args, row)
			spans[row] = vector.Span{Start: uint32(start), Len: uint32(elements.Len - start)}
		}
		return nil
	})}
}

// appendList copies the elements of one list to the end of dst.
func appendList(dst, lists *vector.Vector, row int) {
	if span := spansOf(lists)[row]; !lists.IsNull(row) {
		dst.Append(lists.Children[0], int(span.Start), int(span.Start+span.Len))
	}
}

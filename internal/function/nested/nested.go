// Package nested declares the functions of lists, structs and maps, and typeof.
//
// Lists count from 1. Taking a value apart borrows from it, and building one copies its parts.
package nested

import (
	"bytes"
	"iter"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	return slices.Concat(basics(), listFunctions(), summaries(), recordFunctions())
}

func basics() []function.Scalar {
	return []function.Scalar{
		{Name: "list_value", Bind: bindListValue,
			Doc: function.Describe("list_value(value, ...)\n[value, ...]", "A list of the values.", "list_value(1, NULL)", "[1, NULL]")},
		{Name: "length", Aliases: []string{"array_length", "cardinality"}, Bind: bindLength,
			Doc: function.Describe("length(list)", "The number of elements of a list, or of entries of a map.", "length([4, 5])", "2")},
		{Name: "element_at", Aliases: []string{"list_extract", "list_element", "array_extract", "map_extract_value", "map_get"}, Bind: function.Overload(bindMapElement, bindListElement),
			Doc: function.Describe("list[position]\nmap[key]", "An element, from the end if the position is negative, or a key's value. NULL if there is none.", "[4, 5, 6][-1]", "6")},
		{Name: "list_contains", Aliases: []string{"array_contains", "list_has", "array_has"}, Bind: bindContains,
			Doc: function.Describe("list_contains(list, value)", "Whether an element equals the value.", "list_contains([4, 5], 5)", "true")},
		{Name: "contains", Bind: bindContains,
			Doc: function.Describe("contains(list, value)", "The same as list_contains.", "contains([4, 5], 6)", "false")},
		{Name: "||", Bind: bindConcat,
			Doc: function.Describe("list || list", "Two lists joined. A NULL list adds nothing.", "[1] || [2, 3]", "[1, 2, 3]")},
		{Name: "struct_pack", Bind: bindStructPack,
			Doc: function.Describe("struct_pack(name := value, ...)\n{'name': value, ...}", "A struct of the values.", "struct_pack(a := 1, b := 'x')", "{'a': 1, 'b': x}")},
		{Name: "struct_extract", Bind: bindStructExtract,
			Doc: function.Describe("struct_extract(struct, name)\nstruct.name", "A field.", "struct_extract({'a': 1}, 'a')", "1")},
		{Name: "map", Bind: bindMap,
			Doc: function.Describe("map(keys, values)", "A map from two lists.", "map(['a', 'b'], [1, 2])", "{a=1, b=2}")},
		{Name: "map_keys", Bind: mapColumn(0),
			Doc: function.Describe("map_keys(map)", "The list of the keys.", "map_keys(map(['a', 'b'], [1, 2]))", "[a, b]")},
		{Name: "map_values", Bind: mapColumn(1),
			Doc: function.Describe("map_values(map)", "The list of the values.", "map_values(map(['a', 'b'], [1, 2]))", "[1, 2]")},
		{Name: "typeof", Bind: bindTypeOf,
			Doc: function.Describe("typeof(value)", "The name of the value's type.", "typeof([1.5])", "DECIMAL(2,1)[]")},
	}
}

func bindTypeOf(args []function.Arg) (function.Bound, error) {
	if len(args) != 1 {
		return function.Bound{}, function.Mismatch("value")
	}
	return function.Always(types.StringValue(args[0].Type.String()), args), nil
}

// strict makes a strict call of a kernel that takes flat arguments and cannot fail.
func strict(kernel func(result *vector.Vector, args []*vector.Vector), result types.Type, args ...types.Type) function.Bound {
	return function.Strict(function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		kernel(result, args)
		return nil
	}), result, args...)
}

func spansOf(v *vector.Vector) []vector.Span { return vector.Values[vector.Span](v) }

// each yields the places of a span's elements.
func each(span vector.Span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := int(span.Start); at < int(span.Start+span.Len); at++ {
			if !yield(at) {
				return
			}
		}
	}
}

// missing stands for an element that is not there.
const missing = -1

// find returns the place of the first of the elements in span that equals a row of wanted.
func find(elements *vector.Vector, span vector.Span, wanted *vector.Vector, row int) int {
	for at := range each(span) {
		if !elements.IsNull(at) && equal(elements, at, wanted, row) {
			return at
		}
	}
	return missing
}

func equal(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	switch layout := a.Type.Layout(); {
	case layout == types.LayoutView:
		return bytes.Equal(a.Bytes(i), b.Bytes(j))
	case layout > types.LayoutInt128, a.Type.IsFloat(): // equal values may differ in their bytes
		return a.Value(i).Compare(b.Value(j)) == 0
	default:
		width := layout.Width()
		return bytes.Equal(a.Data[i*width:][:width], b.Data[j*width:][:width])
	}
}

// pick sets each row of result to the element at its place, or to NULL if that is missing.
func pick(result, elements *vector.Vector, place func(row int) int) {
	index := make([]uint32, result.Len)
	var absent []int
	for row := range index {
		if at := place(row); at == missing {
			absent = append(absent, row)
		} else {
			index[row] = uint32(at)
		}
	}
	if len(absent) < len(index) { // otherwise there may be no element to stand in for those missing
		result.Gather(elements, index)
	}
	for _, row := range absent {
		result.SetNull(row)
	}
}

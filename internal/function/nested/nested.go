// Package nested declares the functions of lists, structs and maps, and typeof.
//
// Lists count from 1. Taking a value apart borrows from it, and building one copies its parts.
package nested

import (
	"bytes"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	return []function.Scalar{
		{Name: "list_value", Bind: bindListValue},
		{Name: "length", Aliases: []string{"array_length", "cardinality"}, Bind: bindLength},
		{Name: "element_at", Aliases: []string{"list_extract"}, Bind: function.Overload(bindMapElement, bindListElement)},
		{Name: "list_contains", Aliases: []string{"array_contains"}, Bind: bindContains},
		{Name: "contains", Bind: bindContains},
		{Name: "||", Bind: bindListJoin},
		{Name: "struct_pack", Bind: bindStructPack},
		{Name: "struct_extract", Bind: bindStructExtract},
		{Name: "map", Bind: bindMap},
		{Name: "map_keys", Bind: mapColumn(0)},
		{Name: "map_values", Bind: mapColumn(1)},
		{Name: "typeof", Bind: bindTypeOf},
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

// missing stands for an element that is not there.
const missing = -1

// find returns the place of the first of the elements in span that equals a row of wanted.
func find(elements *vector.Vector, span vector.Span, wanted *vector.Vector, row int) int {
	for at := int(span.Start); at < int(span.Start+span.Len); at++ {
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

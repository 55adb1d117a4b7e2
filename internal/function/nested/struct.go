package nested

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// bindStructPack takes each field as two arguments: its name, which is a literal, and its value.
func bindStructPack(args []function.Arg) (function.Bound, error) {
	var fields []types.Field
	seen := map[string]bool{}
	for pair := range slices.Chunk(args, 2) {
		name, ok := pair[0].Text()
		if !ok || len(pair) != 2 {
			break
		}
		if seen[name] {
			return function.Bound{}, fmt.Errorf("the field name %q is given twice", name)
		}
		fields, seen[name] = append(fields, types.Field{Name: name, Type: pair[1].Type}), true
	}
	if len(fields) == 0 || 2*len(fields) != len(args) {
		return function.Bound{}, function.Mismatch("a literal name, value, ...")
	}
	kernel := func(result *vector.Vector, args []*vector.Vector) error {
		for i, field := range result.Children {
			field.Reset(0)
			field.Append(args[2*i+1], 0, result.Len)
		}
		return nil
	}
	return function.Bound{Args: function.Types(args), Result: types.Struct(fields...), NewKernel: function.Stateless(kernel)}, nil
}

// bindStructExtract finds the field of exactly that name, or else the first to have it in any case.
func bindStructExtract(args []function.Arg) (function.Bound, error) {
	if function.Match(args, types.Struct(), types.String) {
		if args[0].Type.Kind == types.KindNull || args[1].IsNull() {
			return function.Always(types.NullValue(types.Null), args), nil
		}
		if name, ok := args[1].Text(); ok {
			return extractField(args[0].Type, name)
		}
	}
	return function.Bound{}, function.Mismatch("struct, a literal name")
}

func extractField(t types.Type, name string) (function.Bound, error) {
	at := slices.IndexFunc(t.Fields, func(f types.Field) bool { return f.Name == name })
	if at < 0 {
		at = slices.IndexFunc(t.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
	}
	if at < 0 {
		return function.Bound{}, fmt.Errorf("there is no field %q in %s", name, t)
	}
	bound := strict(func(result *vector.Vector, args []*vector.Vector) {
		result.Gather(args[0].Children[at], vector.Sequence(0, result.Len))
	}, t.Fields[at].Type, t).Rearranged([]types.Type{t, types.String}, 0)
	bound.Field = t.Fields[at].Name
	return bound, nil
}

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
			copyColumn(field, args[2*i+1], result.Len)
		}
		return nil
	}
	return function.Bound{Args: function.Types(args), Result: types.Struct(fields...), NewKernel: function.Stateless(kernel)}, nil
}

func copyColumn(dst, src *vector.Vector, rows int) {
	dst.Reset(0)
	dst.Append(src, 0, rows)
}

// tupleOf returns the type of structs whose fields have no names of their own.
func tupleOf(columns []types.Type) types.Type {
	fields := make([]types.Field, len(columns))
	for i, t := range columns {
		fields[i] = types.Field{Name: fmt.Sprint("v", i+1), Type: t}
	}
	return types.Struct(fields...)
}

func bindRow(args []function.Arg) (function.Bound, error) {
	if len(args) == 0 {
		return function.Bound{}, function.Mismatch("value, ...")
	}
	kernel := func(result *vector.Vector, args []*vector.Vector) error {
		for i, field := range result.Children {
			copyColumn(field, args[i], result.Len)
		}
		return nil
	}
	return function.Bound{Args: function.Types(args), Result: tupleOf(function.Types(args)), NewKernel: function.Stateless(kernel)}, nil
}

// bindStructInsert takes a struct, and then fields as bindStructPack does. The fields of a NULL struct are NULL.
func bindStructInsert(args []function.Arg) (function.Bound, error) {
	if len(args) < 3 || !function.Match(args[:1], types.Struct()) {
		return function.Bound{}, function.Mismatch("struct, name := value, ...")
	}
	old, all := args[0].Type.Fields, []function.Arg{}
	for _, field := range old {
		all = append(all, function.Arg{Type: types.String, Constant: new(types.StringValue(field.Name))}, function.Arg{Type: field.Type})
	}
	bound, err := bindStructPack(append(all, args[1:]...))
	bound.Args, bound.NewKernel = function.Types(args), function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		for i, field := range result.Children {
			if i >= len(old) {
				copyColumn(field, args[2*(i-len(old))+2], result.Len)
				continue
			}
			copyColumn(field, args[0].Children[i], result.Len)
			for row, null := range args[0].Nulls {
				if null {
					field.SetNull(row)
				}
			}
		}
		return nil
	})
	return bound, err
}

func bindStructKeys(args []function.Arg) (function.Bound, error) {
	if !function.Match(args, types.Struct()) {
		return function.Bound{}, function.Mismatch("struct")
	}
	names := types.Value{Type: types.List(types.String)}
	for _, field := range args[0].Type.Fields {
		names.Items = append(names.Items, types.StringValue(field.Name))
	}
	bound := function.Always(names, args)
	bound.Strict = true
	return bound, nil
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

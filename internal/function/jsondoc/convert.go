package jsondoc

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func bindToJSON(args []function.Arg) (function.Bound, error) {
	if len(args) != 1 {
		return function.Bound{}, function.Mismatch("value")
	}
	return function.ByRow(func(r *function.Row) error {
		return r.SetBytes(r.Value(0).AppendJSON(r.Buffer()))
	}, types.JSON, args[0].Type), nil
}

func bindArray(args []function.Arg) (function.Bound, error) {
	return container("[]", 1, function.Types(args)), nil
}

func bindObject(args []function.Arg) (function.Bound, error) {
	wanted := function.Types(args)
	for i := 0; i < len(args); i += 2 {
		if i+1 == len(args) || !function.Match(args[i:i+1], types.String) {
			return function.Bound{}, function.Mismatch("VARCHAR, value, ...")
		}
		wanted[i] = types.String
	}
	return container("{}", 2, wanted), nil
}

// container makes an array or an object, each of whose members takes so many arguments.
func container(brackets string, perMember int, args []types.Type) function.Bound {
	bound := function.ByRow(func(r *function.Row) error {
		dst, comma := append(r.Buffer(), brackets[0]), ""
		for i := 0; i < r.Count(); i += perMember {
			if perMember == 2 && r.IsNull(i) {
				continue
			}
			if dst, comma = r.Value(i).AppendJSON(append(dst, comma...)), ","; perMember == 2 {
				dst = r.Value(i + 1).AppendJSON(append(dst, ':'))
			}
			if len(dst) > function.MaxValueBytes {
				return function.ErrValueSize
			}
		}
		return r.SetBytes(append(dst, brackets[1]))
	}, types.JSON, args...)
	bound.Strict = false
	return bound
}

func bindFromJSON(args []function.Arg) (function.Bound, error) {
	mismatch := function.Mismatch("JSON, literal structure")
	if !function.Match(args, types.String, types.String) {
		return function.Bound{}, mismatch
	}
	if args[1].IsNull() {
		return function.Always(types.NullValue(types.Null), args), nil
	}
	text, known := args[1].Text()
	if !known {
		return function.Bound{}, mismatch
	}
	structure, err := cast.ParseJSON(text)
	if err != nil {
		return function.Bound{}, err
	}
	t, err := describedBy(structure, 0)
	return function.ByRow(func(r *function.Row) error {
		value, err := cast.FromJSON(r.Text(0), t, true)
		if err != nil {
			return err
		}
		return r.SetValue(value)
	}, t, documentType(args), types.String).FailsIf(true), err
}

const maxStructureDepth = 100

// describedBy reads a structure: a type's name, an array of one structure, or an object of them.
func describedBy(structure gjson.Result, depth int) (types.Type, error) {
	if structure.Type == gjson.String {
		return typeNamed(structure.Str, depth)
	}
	if depth > maxStructureDepth {
		return types.Type{}, errDepth
	}
	var fields []types.Field
	seen := map[string]bool{}
	if structure.Type == gjson.JSON {
		for key, part := range structure.All() {
			t, err := describedBy(part, depth+1)
			if err != nil {
				return t, err
			}
			seen[strings.ToLower(key.Str)], fields = true, append(fields, types.Field{Name: key.Str, Type: t})
		}
	}
	switch {
	case structure.IsArray() && len(fields) == 1:
		return types.List(fields[0].Type), nil
	case structure.IsObject() && len(fields) > 0 && len(seen) == len(fields):
		return types.Struct(fields...), nil
	}
	return types.Type{}, fmt.Errorf("%s is no structure; write a type's name in quotes, an array of one structure, or an object of them with distinct keys",
		function.Brief(structure.Raw))
}

var errDepth = fmt.Errorf("the structure is nested deeper than the limit of %d", maxStructureDepth)

func typeNamed(name string, depth int) (types.Type, error) {
	if depth > maxStructureDepth {
		return types.Type{}, errDepth
	}
	if element, isList := strings.CutSuffix(name, "[]"); isList {
		t, err := typeNamed(element, depth+1)
		return types.List(t), err
	}
	key := strings.ToUpper(strings.ReplaceAll(name, " ", ""))
	var precision, scale int
	if _, err := fmt.Sscanf(key, "DECIMAL(%d,%d)", &precision, &scale); err == nil && strings.HasSuffix(key, ")") &&
		0 <= scale && max(scale, 1) <= precision && precision <= types.MaxPrecision {
		return types.Decimal(precision, scale), nil
	}
	if t, ok := types.Named(key); ok {
		return t, nil
	}
	return types.Type{}, fmt.Errorf("the structure has the unknown type %s; a cast from JSON takes any type", function.Brief(name))
}

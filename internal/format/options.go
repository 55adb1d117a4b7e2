package format

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Option declares an option of a reader or a writer.
type Option struct {
	Name    string // in lower case
	Aliases []string
	// Type is what a value is cast to. A list type also takes a lone element, and the zero Type takes anything.
	Type types.Type
	// Choices, if any, are all the texts that the option takes. They are in lower case, and match in any.
	Choices []string
	// NamesTypes marks an option that gives the types of columns, as {name: 'TYPE'} or, by place, ['TYPE'].
	// [Options.Schema] returns them.
	NamesTypes bool
	Doc        string
}

// FindOption returns the option that has a name or an alias, in any case.
func FindOption(declared []Option, name string) (Option, bool) {
	name = strings.ToLower(name)
	for _, o := range declared {
		if o.Name == name || slices.Contains(o.Aliases, name) {
			return o, true
		}
	}
	return Option{}, false
}

// Check returns a value in the form that the option declares.
func (o Option) Check(env *Env, v types.Value) (types.Value, error) {
	switch {
	case v.Null:
		return v, fmt.Errorf("option %s cannot be NULL", o.Name)
	case o.NamesTypes:
		return o.parseTypes(env, v)
	case o.Type.Kind == types.KindNull:
		return v, nil
	case o.Type.Kind == types.KindList && !v.Type.IsNested():
		v = types.Value{Type: types.List(v.Type), Items: []types.Value{v}}
	}
	checked, err := cast.Value(v, o.Type)
	if err != nil || v.Type.IsNested() != o.Type.IsNested() || slices.ContainsFunc(v.Items, isNull) {
		return v, fmt.Errorf("option %s takes a value of type %s, not %s", o.Name, o.Type, v.Brief())
	}
	if len(o.Choices) == 0 {
		return checked, nil
	}
	choice := strings.ToLower(checked.String())
	if !slices.Contains(o.Choices, choice) {
		return v, fmt.Errorf("option %s takes one of '%s', not %s", o.Name, strings.Join(o.Choices, "', '"), v.Brief())
	}
	return types.StringValue(choice), nil
}

func isNull(v types.Value) bool { return v.Null }

// parseTypes returns a struct with a NULL of each type. A struct may hold such NULLs in place of names already.
func (o Option) parseTypes(env *Env, v types.Value) (types.Value, error) {
	misshapen := fmt.Errorf("option %s takes names of types, as in {'id': 'BIGINT'}, not %s", o.Name, v.Brief())
	if !v.Type.IsNested() {
		return v, misshapen
	}
	fields, nulls := make([]types.Field, len(v.Items)), make([]types.Value, len(v.Items))
	for i, item := range v.Items {
		switch v.Type.Kind {
		case types.KindStruct:
			fields[i].Name = v.Type.Fields[i].Name
		case types.KindMap:
			fields[i].Name, item = item.Items[0].String(), item.Items[1]
		}
		var err error
		switch {
		case item.Null && item.Type.Kind != types.KindNull:
			fields[i].Type = item.Type
		case item.Type.Kind != types.KindString:
			return v, misshapen
		default:
			if fields[i].Type, err = env.ParseType(item.String()); err != nil {
				return v, fmt.Errorf("option %s: %s is not a type: %s", o.Name, item.Brief(), err.Error())
			}
		}
		nulls[i] = types.NullValue(fields[i].Type)
	}
	return types.Value{Type: types.Struct(fields...), Items: nulls}, nil
}

// Options holds the options that were given, checked, and by their names rather than their aliases.
type Options map[string]types.Value

// oneOfMany is no option's name, so no user can give it.
const oneOfMany = "one of many"

// ForOneOfMany returns the options for each of several files that are read as one table.
func (o Options) ForOneOfMany() Options {
	marked := Options{oneOfMany: types.BoolValue(true)}
	maps.Copy(marked, o)
	return marked
}

// IsOneOfMany reports whether a file may lack a column that the option "types" names, because another may have it.
func (o Options) IsOneOfMany() bool { return o.Has(oneOfMany) }

// Has reports whether an option was given.
func (o Options) Has(name string) bool {
	_, ok := o[name]
	return ok
}

func option[T any](o Options, name string, otherwise T, get func(types.Value) T) T {
	if v, ok := o[name]; ok {
		return get(v)
	}
	return otherwise
}

// String returns a text option, or otherwise if it was not given.
func (o Options) String(name, otherwise string) string {
	return option(o, name, otherwise, types.Value.String)
}

// Bool returns a boolean option, or otherwise if it was not given.
func (o Options) Bool(name string, otherwise bool) bool {
	return option(o, name, otherwise, types.Value.Bool)
}

// Int returns an integer option, or otherwise if it was not given.
func (o Options) Int(name string, otherwise int64) int64 {
	return option(o, name, otherwise, types.Value.Int)
}

// Strings returns an option that is a list of texts, or nil if it was not given.
func (o Options) Strings(name string) (texts []string) {
	for _, item := range o[name].Items {
		texts = append(texts, item.String())
	}
	return texts
}

// Schema returns an option that names types, or nil if it was not given. Types given by place have empty names.
func (o Options) Schema(name string) types.Schema { return o[name].Type.Fields }

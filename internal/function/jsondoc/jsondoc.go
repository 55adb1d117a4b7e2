// Package jsondoc declares the functions that look into JSON documents and make them.
//
// A document is text, of the type JSON or VARCHAR. Each call checks all of it, and then walks it in place
// without building a tree. Numbers keep the digits that they were written with.
package jsondoc

import (
	"errors"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	doc := function.Describe
	return []function.Scalar{
		{Name: "json_extract", Aliases: []string{"json_extract_path"}, Bind: view{types.JSON, asJSON, nil}.bind,
			Doc: doc("json_extract(json, path)\njson -> path", "The value at a path, as JSON.", `json_extract('{"a": [1, {"b": "x"}]}', '$.a[-1]')`, `{"b":"x"}`)},
		{Name: "json_extract_string", Aliases: []string{"json_extract_path_text"}, Bind: view{types.String, asText, nil}.bind,
			Doc: doc("json_extract_string(json, path)\njson ->> path", "The value at a path, as text. JSON's null is NULL.", `json_extract_string('{"a": [1, {"b": "x"}]}', '/a/1/b')`, "x")},
		{Name: "json_exists", Bind: view{types.Bool, func(gjson.Result) types.Value { return types.BoolValue(true) }, new(types.BoolValue(false))}.bind,
			Doc: doc("json_exists(json, path)", "Whether there is a value at a path.", `json_exists('{"a": null}', 'a')`, "true")},
		{Name: "json_type", Bind: view{types.String, typeName, nil}.bind,
			Doc: doc("json_type(json[, path])", "One of OBJECT, ARRAY, VARCHAR, UBIGINT, BIGINT, DOUBLE, BOOLEAN and NULL.", `json_type('[1, -2, 0.5]', '$[*]')`, "[UBIGINT, BIGINT, DOUBLE]")},
		{Name: "json_keys", Aliases: []string{"json_object_keys"}, Bind: view{types.List(types.String), keys, nil}.bind,
			Doc: doc("json_keys(json[, path])", "The list of an object's keys, which is empty for any other value.", `json_keys('{"b": 1, "a": 2}')`, "[b, a]")},
		{Name: "json_array_length", Bind: view{types.Int64, func(v gjson.Result) types.Value { return types.IntValue(types.Int64, length(v)) }, nil}.bind,
			Doc: doc("json_array_length(json[, path])", "The length of an array, or 0 for any other value.", `json_array_length('[1, [2, 3]]')`, "2")},
		{Name: "jq", Bind: bindJQ,
			Doc: doc("jq(json, filter)", "What a jq filter makes of the document: its one output, an array of several, or NULL for none. Objects have their keys sorted.", `jq('{"a": [1, 2]}', '.a[] + 1')`, "[2,3]")},
		{Name: "json_valid", Bind: function.Forms(function.Pure1(cast.ValidJSON)),
			Doc: doc("json_valid(text)", "Whether text is JSON.", `json_valid('{"a": }')`, "false")},
		{Name: "json", Bind: view{types.JSON, asJSON, nil}.bind,
			Doc: doc("json(text)", "The document without spaces.", `json('[1, 2]')`, "[1,2]")},
		{Name: "to_json", Aliases: []string{"json_quote", "row_to_json", "array_to_json"}, Bind: bindToJSON,
			Doc: doc("to_json(value)", "Any value as JSON. Dates and times become ISO 8601 strings. NaN and the infinities become strings too.", `to_json({'a': [1, NULL], 'b': 'x'})`, `{"a":[1,null],"b":"x"}`)},
		{Name: "json_array", Aliases: []string{"json_build_array"}, Bind: bindArray,
			Doc: doc("json_array(value, ...)", "An array of values of any types.", `json_array(1, 'a', NULL)`, `[1,"a",null]`)},
		{Name: "json_object", Aliases: []string{"json_build_object"}, Bind: bindObject,
			Doc: doc("json_object(key, value, ...)", "An object. A pair whose key is NULL is left out.", `json_object('a', 1, 'b', [true])`, `{"a":1,"b":[true]}`)},
		{Name: "from_json", Aliases: []string{"json_transform"}, Bind: bindFromJSON,
			Doc: doc("from_json(json, structure)",
				"The document as the type that a literal structure describes. A part that is missing or does not convert is NULL, where a cast from JSON fails for the latter.",
				`from_json('{"a": "1", "b": [2, "x"]}', '{"a": "INTEGER", "b": ["DOUBLE"]}')`, "{'a': 1, 'b': [2.0, NULL]}")},
	}
}

// view is a function of the value at a path.
type view struct {
	result    types.Type
	of        func(gjson.Result) types.Value
	ifMissing *types.Value // nil stands for NULL
}

func (v view) at(p path, document gjson.Result) types.Value {
	if found := p.find(document); found.Exists() {
		return v.of(found)
	} else if v.ifMissing != nil {
		return *v.ifMissing
	}
	return types.NullValue(v.result)
}

// documentType returns the type to ask of the first argument, so that JSON needs no cast.
func documentType(args []function.Arg) types.Type {
	if len(args) > 0 && args[0].Type.IsJSON() {
		return args[0].Type
	}
	return types.String
}

// parsed adapts a function of the document that is a row's first argument.
func parsed(f func(*function.Row, gjson.Result) error) function.RowFunc {
	return func(r *function.Row) error {
		document, err := cast.ParseJSON(r.Text(0))
		if err != nil {
			return err
		}
		return f(r, document)
	}
}

var errWildcard = errors.New("a JSON path with * gives a list, so it must be a literal, and stand alone")

func (v view) bind(args []function.Arg) (function.Bound, error) {
	text, result, isList := documentType(args), v.result, false
	if len(args) == 2 {
		literal, _ := args[1].Text()
		if p, err := parsePath(literal); err == nil && p.hasWildcard() {
			result, isList = types.List(result), true
		}
	}
	byPath := function.Compiler{Settings: []int{1}, CanFail: true, Compile: func(settings []string) (function.RowFunc, error) {
		p, err := parsePath(settings[0])
		if isList {
			return parsed(func(r *function.Row, document gjson.Result) error {
				return p.visit(document, func(found gjson.Result) error { return r.AddValue(v.of(found)) })
			}), err
		} else if p.hasWildcard() {
			err = errWildcard
		}
		return parsed(func(r *function.Row, document gjson.Result) error { return r.SetValue(v.at(p, document)) }), err
	}}
	return function.Overload(byPath.Forms(result, 1, text, types.String), function.Forms(
		function.ByRow(parsed(v.byIndex), result, text, types.Int64).FailsIf(true),
		function.ByRow(parsed(v.byPaths), types.List(result), text, types.List(types.String)).FailsIf(true),
	))(args)
}

func (v view) byIndex(r *function.Row, document gjson.Result) error {
	return r.SetValue(v.at(path{{index: r.Int(1), inArray: true}}, document))
}

func (v view) byPaths(r *function.Row, document gjson.Result) error {
	for _, text := range r.Value(1).Items {
		p, err := parsePath(string(text.Bytes))
		switch {
		case err != nil:
		case p.hasWildcard():
			err = errWildcard
		case text.Null:
			err = r.AddValue(types.NullValue(v.result))
		default:
			err = r.AddValue(v.at(p, document))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func asJSON(value gjson.Result) types.Value {
	return types.Value{Type: types.JSON, Bytes: []byte(cast.CompactJSON(value))}
}

func asText(value gjson.Result) types.Value {
	if value.Type == gjson.Null {
		return types.NullValue(types.String)
	}
	return types.StringValue(cast.JSONText(value))
}

func keys(value gjson.Result) types.Value {
	list := types.Value{Type: types.List(types.String)}
	if value.IsObject() {
		for key := range value.Keys() {
			list.Items = append(list.Items, types.StringValue(key.Str))
		}
	}
	return list
}

func typeName(value gjson.Result) types.Value {
	name := [...]string{gjson.Null: "NULL", gjson.False: "BOOLEAN", gjson.True: "BOOLEAN", gjson.String: "VARCHAR", gjson.JSON: "OBJECT"}[value.Type]
	switch {
	case value.IsArray():
		name = "ARRAY"
	case value.Type == gjson.Number:
		name = numberType(value.Raw)
	}
	return types.StringValue(name)
}

func numberType(number string) string {
	if _, err := strconv.ParseUint(number, 10, 64); err == nil {
		return "UBIGINT"
	}
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return "BIGINT"
	}
	return "DOUBLE"
}

package model

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// form is the shape that an answer is asked to have.
type form struct {
	result  types.Type
	schema  json.RawMessage // nil for plain text
	wrapped bool            // servers want an object, so any other value is the one field of one
}

func readForm(e *endpoint, returns types.Type) form {
	if _, given := e.Text("returns"); given {
		e.Failf("option returns takes a NULL of the type, such as NULL::STRUCT(city VARCHAR)")
	}
	e.object("schema")
	switch schema, given := e.Text("schema"); {
	case given && returns.Kind == types.KindNull:
		return form{result: types.JSON, schema: json.RawMessage(schema)}
	case given:
		return form{result: returns, schema: json.RawMessage(schema)}
	case returns.Kind == types.KindNull:
		return form{result: types.String}
	}
	f := form{result: returns, wrapped: returns.Kind != types.KindStruct}
	var err error
	if f.schema, err = schemaOf(f.asked()); err != nil {
		e.Failf("option returns: %w", err)
	}
	return f
}

func (f form) asked() types.Type {
	if f.wrapped {
		return types.Struct(types.Field{Name: "value", Type: f.result})
	}
	return f.result
}

func (f form) read(text string) (types.Value, error) {
	if f.schema == nil {
		return types.StringValue(text), nil
	}
	value, err := cast.FromJSON(text, f.asked(), false)
	if err == nil {
		err = checkFields(gjson.Parse(text), f.asked())
	}
	switch {
	case err != nil:
		return value, fmt.Errorf("the answer does not fit the schema: %w", err)
	case value.Null:
		return value, fmt.Errorf("the answer does not fit the schema: it is %s", function.Brief(text))
	case f.wrapped:
		return value.Items[0], nil
	}
	return value, nil
}

// checkFields finds a field that an answer lacks, which a cast would make NULL in silence.
func checkFields(value gjson.Result, t types.Type) error {
	switch {
	case value.IsObject() && t.Kind == types.KindStruct:
		fields := value.Map()
		for _, field := range t.Fields {
			inner, found := fields[field.Name]
			if !found {
				return fmt.Errorf("%s has no %q", function.Brief(value.Raw), field.Name)
			}
			if err := checkFields(inner, field.Type); err != nil {
				return err
			}
		}
	case value.IsArray() && (t.Kind == types.KindList || t.Kind == types.KindFixedList):
		for _, item := range value.Array() {
			if err := checkFields(item, t.Elem()); err != nil {
				return err
			}
		}
	}
	return nil
}

// schemaOf returns the JSON Schema of a type, within what OpenAI's strict mode takes.
func schemaOf(t types.Type) (json.RawMessage, error) {
	var schema object
	switch {
	case t.HasMeaning():
	case t.Kind == types.KindBool:
		schema = object{"type": "boolean"}
	case t.IsInteger():
		schema = object{"type": "integer"}
	case t.IsNumeric():
		schema = object{"type": "number"}
	case t.Kind == types.KindString:
		schema = object{"type": "string"}
	case t.Kind == types.KindDate:
		schema = object{"type": "string", "format": "date"}
	case t.Kind == types.KindTimestamp:
		schema = object{"type": "string", "format": "date-time"}
	case t.Kind == types.KindList || t.Kind == types.KindFixedList:
		items, err := schemaOf(t.Elem())
		if err != nil {
			return nil, err
		}
		if schema = (object{"type": "array", "items": items}); t.Kind == types.KindFixedList {
			schema["minItems"], schema["maxItems"] = t.Size, t.Size
		}
	case t.Kind == types.KindStruct:
		names, fields := make([]string, len(t.Fields)), make([]json.RawMessage, len(t.Fields))
		for i, field := range t.Fields {
			var err error
			if fields[i], err = schemaOf(field.Type); err != nil {
				return nil, err
			}
			names[i] = field.Name
		}
		return objectSchema(names, fields), nil
	}
	if schema == nil {
		return nil, fmt.Errorf("no schema follows from %s: give the option schema too", t)
	}
	return mustMarshal(schema), nil
}

// objectSchema keeps the fields in order, which is the order in which a model writes them.
func objectSchema(names []string, fields []json.RawMessage) json.RawMessage {
	properties := make([][]byte, len(names))
	for i, name := range names {
		properties[i] = fmt.Appendf(nil, "%s:%s", mustMarshal(name), fields[i])
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`,
		bytes.Join(properties, []byte(",")), mustMarshal(names))
}

// mustMarshal is for text, numbers and collections of them. It leaves < and & as they are, since a model may read them.
func mustMarshal(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(text.Bytes())
}

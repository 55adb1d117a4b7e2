package wire

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Schemas, types and values cross inside headers as bodies in Base64, so Arrow is the one mapping between the
// engine's types and Python's, apart from the few [plainTypes].
type (
	// Schema is a name and a [Type] for each column, so that Python can pass on any of them unread.
	Schema types.Schema
	// Type is a body with one column, or the name of a plain type.
	Type struct{ types.Type }
	// Value is a body with one column and one row, or a [plainValue].
	Value struct{ types.Value }
)

func decodeText(text []byte) (types.Schema, []*vector.Batch, error) {
	var body []byte
	if err := json.Unmarshal(text, &body); err != nil {
		return nil, nil, err
	}
	return Decode(body)
}

// columns is a schema as it crosses. Each of its types is the JSON of a [Type].
type columns struct {
	Names []string          `json:"names"`
	Types []json.RawMessage `json:"types"`
}

// MarshalJSON implements [json.Marshaler].
func (s Schema) MarshalJSON() ([]byte, error) {
	c := columns{make([]string, len(s)), make([]json.RawMessage, len(s))}
	for i, f := range s {
		var text any = plainName(f.Type)
		var err error
		if text == "" {
			text, err = Encode(types.Schema{{Type: f.Type}})
		}
		if c.Names[i] = f.Name; err == nil {
			c.Types[i], err = json.Marshal(text)
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(c)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Schema) UnmarshalJSON(text []byte) error {
	var c columns
	if err := json.Unmarshal(text, &c); err != nil || len(c.Names) != len(c.Types) {
		return errors.Join(errors.New("cannot read a schema"), err)
	}
	*s = make(Schema, len(c.Names))
	for i, name := range c.Names {
		var t Type
		if err := t.UnmarshalJSON(c.Types[i]); err != nil {
			return err
		}
		(*s)[i] = types.Field{Name: name, Type: t.Type}
	}
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) {
	body, err := Encode(types.Schema{{Type: v.Type}}, &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.FromValues(v.Type, v.Value)}})
	if err != nil {
		return nil, err
	}
	return json.Marshal(body)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Type) UnmarshalJSON(text []byte) error {
	if plain, ok := plainTypes[string(bytes.Trim(text, `"`))]; ok {
		t.Type = plain
		return nil
	}
	schema, _, err := decodeText(text)
	if err != nil || len(schema) != 1 {
		return errors.Join(errors.New("cannot read a type"), err)
	}
	t.Type = schema[0].Type
	return nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	if plain := (plainValue{}); text[0] == '{' {
		if err = json.Unmarshal(text, &plain); err == nil {
			v.Value, err = plain.value()
		}
		return err
	}
	schema, batches, err := decodeText(text)
	if err != nil || len(schema) != 1 || len(batches) != 1 || batches[0].Len != 1 {
		return errors.Join(errors.New("cannot read a value"), err)
	}
	v.Value = batches[0].Columns[0].Value(0)
	return nil
}

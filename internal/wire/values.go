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
	// Schema is a body with no rows. It goes to Python beside the names of its columns and of their plain types.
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

// MarshalJSON implements [json.Marshaler].
func (s Schema) MarshalJSON() ([]byte, error) {
	body, err := Encode(types.Schema(s))
	if err != nil {
		return nil, err
	}
	names, plain := make([]string, len(s)), make([]string, len(s))
	for i, f := range s {
		names[i], plain[i] = f.Name, plainName(f.Type)
	}
	return json.Marshal(map[string]any{"arrow": body, "names": names, "plain": plain})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Schema) UnmarshalJSON(text []byte) error {
	schema, _, err := decodeText(text)
	*s = Schema(schema)
	return err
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

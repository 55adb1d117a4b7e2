package cast

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// maxJSONDepth is the nesting that encoding/json allows.
const maxJSONDepth = 10000

// ValidJSON reports whether text is one JSON value.
func ValidJSON(text string) bool {
	if len(text) <= maxJSONDepth || strings.Count(text, "[")+strings.Count(text, "{") <= maxJSONDepth {
		return gjson.Valid(text) // which is quicker, but recurses without a limit
	}
	return json.Valid([]byte(text))
}

// ParseJSON checks text, and returns the value that it holds, which borrows from it.
func ParseJSON(text string) (gjson.Result, error) {
	if !ValidJSON(text) {
		return gjson.Result{}, fmt.Errorf("malformed JSON %s: %w", function.Brief(text), json.Unmarshal([]byte(text), new(json.RawMessage)))
	}
	return gjson.Parse(text), nil
}

// CompactJSON returns a value as JSON without spaces.
func CompactJSON(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.Raw
	}
	return string(pretty.Ugly([]byte(value.Raw)))
}

// JSONText returns the characters of a string, and any other value as JSON.
func JSONText(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return CompactJSON(value)
}

// FromJSON reads JSON as a value of any type. A struct ignores keys that it has no field for, and a field with
// no key is NULL. If lenient is set, so is any part that cannot be converted.
func FromJSON(text string, to types.Type, lenient bool) (types.Value, error) {
	value, err := ParseJSON(text)
	if err != nil {
		return types.Value{}, err
	}
	return (&builder{lenient: lenient}).fromJSON(value, to)
}

func (b *builder) fromJSON(value gjson.Result, to types.Type) (v types.Value, err error) {
	switch {
	case value.Type == gjson.Null:
		return types.NullValue(to), nil
	case to.IsJSON():
		return types.Value{Type: to, Bytes: []byte(CompactJSON(value))}, nil
	case to.IsNested():
		v, err = b.fromContainer(value, to)
	default:
		if v, err = scalarFromJSON(value, to); err != nil && !b.lenient {
			err = fmt.Errorf("%s is no %s: %w", function.Brief(value.Raw), to, err)
		}
	}
	if err != nil && b.lenient && !errors.Is(err, errTooManyParts) {
		return types.NullValue(to), nil
	}
	return v, err
}

func scalarFromJSON(value gjson.Result, to types.Type) (types.Value, error) {
	switch {
	case value.IsBool() && to.IsNumeric():
		return Value(types.BoolValue(value.Bool()), to)
	case value.Type == gjson.Number && to.Kind == types.KindBool:
		return types.BoolValue(value.Num != 0), nil
	case value.Type == gjson.Number && to.IsInteger(): // which may have a fraction or an exponent
		n, err := types.ParseDecimal(value.Raw, 0)
		if err == nil && !n.Between(to.Range()) {
			err = types.ErrRange
		}
		return types.Value{Type: to, Bits: n}, err
	}
	return types.Parse(JSONText(value), to)
}

func (b *builder) fromContainer(value gjson.Result, to types.Type) (types.Value, error) {
	wantsObject := to.Kind == types.KindStruct || to.Kind == types.KindMap
	if value.Type != gjson.JSON || value.IsObject() != wantsObject {
		return types.Value{}, fmt.Errorf("%s is no %s", function.Brief(value.Raw), to)
	}
	v, err := b.start(to)
	value.ForEach(func(key, item gjson.Result) bool {
		if err == nil && (to.Kind != types.KindStruct || fieldNamed(to, key.Str) >= 0) {
			err = b.add(&v, key.Str, func(t types.Type) (types.Value, error) { return b.fromJSON(item, t) })
		}
		return err == nil
	})
	if err != nil {
		return v, err
	}
	return v, check(v)
}

package wire

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// plainTypes are those that also cross by name, with their values as text. Importing Arrow takes Python longer than
// a small query does, so one that has only these does without.
var plainTypes = map[string]types.Type{
	"Bool": types.Bool, "Float32": types.Float32, "Float64": types.Float64, "String": types.String, "Date": types.Date,
	"Int8": types.Int8, "Int16": types.Int16, "Int32": types.Int32, "Int64": types.Int64,
	"UInt8": types.Uint8, "UInt16": types.Uint16, "UInt32": types.Uint32, "UInt64": types.Uint64, "Null": types.Null,
}

// plainName returns a type's name, or "" if it is not plain.
func plainName(t types.Type) string {
	if t.Extension != nil {
		return ""
	}
	return plainNames[t.Kind]
}

var plainNames = func() map[types.Kind]string {
	names := map[types.Kind]string{}
	for name, t := range plainTypes {
		names[t.Kind] = name
	}
	return names
}()

// plainValue is a value of a plain type, or with no text its NULL.
type plainValue struct {
	Plain string
	Text  *string
}

func (p plainValue) value() (types.Value, error) {
	t, ok := plainTypes[p.Plain]
	switch {
	case !ok:
		return types.Value{}, fmt.Errorf("no type is named %q", p.Plain)
	case p.Text == nil:
		return types.NullValue(t), nil
	}
	return types.Parse(*p.Text, t)
}

// PlainText returns the text of a value of a plain type, or nil for NULL. It fails for one that JSON would change.
func PlainText(v types.Value) (text any, ok bool) {
	switch {
	case v.Null:
		return nil, true
	case v.Type.IsFloat(): // all the digits that Python's wider float has
		return strconv.FormatFloat(v.Float(), 'g', -1, 64), true
	}
	return v.String(), utf8.Valid(v.Bytes)
}

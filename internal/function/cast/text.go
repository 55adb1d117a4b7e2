package cast

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// readFunc makes a value of text or bytes.
type readFunc func(text string, to types.Type) (types.Value, error)

// reader returns the function behind a cast that reads text or bytes, or nil for any other cast.
func reader(from, to types.Type) readFunc {
	switch {
	case from.Kind == types.KindBinary && !from.HasMeaning() && to.IsUUID():
		return readUUID
	case from.Kind != types.KindString, to.Kind == types.KindNull, to.Kind == types.KindString && (from.IsJSON() || !to.IsJSON()):
		return nil
	case from.IsJSON():
		return func(text string, to types.Type) (types.Value, error) { return FromJSON(text, to, false) }
	case to.IsNested():
		return func(text string, to types.Type) (types.Value, error) { return new(builder).fromText(text, to) }
	}
	return types.Parse
}

func (read readFunc) run(dst, src *vector.Vector) {
	for row := range dst.Len {
		if value, err := read(function.TextAt(src, row), dst.Type); err == nil {
			dst.SetValue(row, value)
		} else {
			dst.SetNull(row)
		}
	}
}

func checkZones(t types.Type) error {
	_, err := t.Clock()
	for i := 0; err == nil && i < len(t.Fields); i++ {
		err = checkZones(t.Fields[i].Type)
	}
	return err
}

func readUUID(data string, to types.Type) (types.Value, error) {
	if len(data) != types.UUIDBytes {
		return types.Value{}, fmt.Errorf("it has %d bytes, not %d", len(data), types.UUIDBytes)
	}
	return types.Value{Type: to, Bytes: []byte(data)}, nil
}

// maxParts bounds the elements and fields, at every depth, of a value that is read from text.
const maxParts = 1 << 20

var errTooManyParts = fmt.Errorf("it has more than the limit of %d elements and fields", maxParts)

// builder puts one nested value together, from text or JSON.
type builder struct {
	parts   int
	lenient bool // a part that cannot be converted is NULL
}

func (b *builder) count(parts int) error {
	if b.parts += parts; b.parts > maxParts {
		return errTooManyParts
	}
	return nil
}

// start returns a value of a nested type with no elements, or with NULL fields.
func (b *builder) start(to types.Type) (types.Value, error) {
	v := types.Value{Type: to}
	if to.Kind != types.KindStruct {
		return v, nil
	}
	v.Items = make([]types.Value, len(to.Fields))
	for i, field := range to.Fields {
		v.Items[i] = types.NullValue(field.Type)
	}
	return v, b.count(len(v.Items))
}

// fieldNamed returns the place of a field, preferring the same case, or -1.
func fieldNamed(t types.Type, name string) int {
	place := -1
	for i, field := range t.Fields {
		if field.Name == name {
			return i
		} else if place < 0 && strings.EqualFold(field.Name, name) {
			place = i
		}
	}
	return place
}

// add gives v an element, an entry or a field, whose value comes from read. A struct must have the field.
func (b *builder) add(v *types.Value, key string, read func(types.Type) (types.Value, error)) (err error) {
	var item types.Value
	switch v.Type.Kind {
	case types.KindStruct:
		place := fieldNamed(v.Type, key)
		if place < 0 {
			return fmt.Errorf("there is no field %s", function.Brief(key))
		}
		v.Items[place], err = read(v.Type.Fields[place].Type)
		return err
	case types.KindMap:
		item = types.Value{Type: v.Type.Elem(), Items: make([]types.Value, 2)}
		if item.Items[0], err = b.fromText(key, item.Type.Fields[0].Type); err == nil {
			item.Items[1], err = read(item.Type.Fields[1].Type)
		}
	default:
		item, err = read(v.Type.Elem())
	}
	if v.Items = append(v.Items, item); err != nil {
		return err
	}
	return b.count(1 + len(item.Type.Fields))
}

// check holds a finished value to the rules of its type.
func check(v types.Value) error {
	if v.Type.Kind == types.KindFixedList && len(v.Items) != int(v.Type.Size) {
		return fmt.Errorf("it has %d elements", len(v.Items))
	}
	if v.Type.Kind == types.KindMap {
		seen := map[string]bool{}
		for _, entry := range v.Items {
			key := entry.Items[0].String()
			if seen[key] {
				return fmt.Errorf("it has the key %s twice", function.Brief(key))
			}
			seen[key] = true
		}
	}
	return nil
}

// fromText reads what [types.Value.String] gives: [1, 2], {'a': 1} or {a=1}.
func (b *builder) fromText(text string, to types.Type) (types.Value, error) {
	if !to.IsNested() {
		return types.Parse(text, to)
	}
	brackets, afterKey := "[]", byte(0)
	switch to.Kind {
	case types.KindStruct:
		brackets, afterKey = "{}", ':'
	case types.KindMap:
		brackets, afterKey = "{}", '='
	}
	v, err := b.start(to)
	if text = strings.TrimSpace(text); len(text) < 2 || text[0] != brackets[0] || text[len(text)-1] != brackets[1] {
		return v, types.ErrSyntax
	}
	rest := strings.TrimSpace(text[1 : len(text)-1])
	for more := rest != ""; more && err == nil; {
		var key, item string
		if item, rest, more, err = cutOutside(rest, ','); err == nil && afterKey != 0 {
			key, item, err = cutKey(item, afterKey)
		}
		if err == nil {
			err = b.add(&v, key, func(t types.Type) (types.Value, error) { return b.fromItem(item, t) })
		}
	}
	if err != nil {
		return v, err
	}
	return v, check(v)
}

func cutKey(entry string, separator byte) (key, item string, err error) {
	key, item, found, err := cutOutside(entry, separator)
	switch {
	case err != nil || !found:
		return "", "", types.ErrSyntax
	case separator == '=' && strings.EqualFold(key, "null"):
		return "", "", errors.New("a map's key must not be NULL")
	}
	return unquote(key), item, nil
}

func (b *builder) fromItem(item string, to types.Type) (types.Value, error) {
	switch {
	case strings.EqualFold(item, "null"):
		return types.NullValue(to), nil
	case to.IsJSON():
		return types.Parse(item, to)
	}
	return b.fromText(unquote(item), to)
}

// cutOutside cuts text at the first separator that is outside quotes and brackets, and trims the parts.
// A quote counts only where a value starts, so that O'Neill needs none.
func cutOutside(text string, separator byte) (before, after string, found bool, err error) {
	depth, atStart := 0, true
	for i := 0; i < len(text) && depth >= 0; i++ {
		c := text[i]
		switch {
		case c == separator && depth == 0:
			return strings.TrimSpace(text[:i]), strings.TrimSpace(text[i+1:]), true, nil
		case atStart && (c == '\'' || c == '"'):
			length := quotedLength(text[i:])
			if length == 0 {
				return "", "", false, types.ErrSyntax
			}
			i += length - 1
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
		atStart = strings.IndexByte("[{,:=", c) >= 0 || atStart && c <= ' '
	}
	if depth != 0 {
		err = types.ErrSyntax
	}
	return strings.TrimSpace(text), "", false, err
}

// quotedLength returns the length of the quotation that text starts with, or 0 if that has no end.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\', text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return 0
}

func unquote(text string) string {
	if text == "" || text[0] != '\'' && text[0] != '"' || quotedLength(text) != len(text) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 1; i < len(text)-1; i++ {
		if text[i] == '\\' || text[i] == text[0] {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

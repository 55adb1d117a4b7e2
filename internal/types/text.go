package types

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// String returns the text that a cast to VARCHAR gives, or "NULL".
func (v Value) String() string { return string(v.AppendText(nil)) }

// AppendText appends what [Value.String] returns.
func (v Value) AppendText(dst []byte) []byte {
	t := v.Type
	switch {
	case v.Null:
		return append(dst, "NULL"...)
	case t.IsFloat():
		return appendFloat(dst, v.Float(), 8*t.Layout().Width())
	case t.IsNumeric():
		return v.Bits.AppendDecimal(dst, int(t.Scale))
	case t.IsNested():
		return v.appendNested(dst, textNotation, Value.appendItem)
	}
	switch t.Kind {
	case KindString:
		return append(dst, v.Bytes...)
	case KindBinary:
		if len(v.Bytes) == UUIDBytes && t.IsUUID() {
			return appendUUID(dst, v.Bytes)
		}
		return appendBinary(dst, v.Bytes)
	case KindDate, KindTimestamp:
		return v.appendCalendar(dst, false)
	case KindTime:
		return appendTime(dst, uint64(v.Int()*t.Unit.Nanos()))
	case KindInterval:
		return v.Duration().appendText(dst)
	}
	return strconv.AppendBool(dst, v.Bool())
}

// appendFloat appends the fewest digits that read back as f, with a point or an exponent.
func appendFloat(dst []byte, f float64, bitSize int) []byte {
	least := 1e-4
	if bitSize == 32 {
		least = float64(float32(least))
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case size >= 1e16 || size < least && f != 0:
		return strconv.AppendFloat(dst, f, 'e', -1, bitSize)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, bitSize), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
}

func appendBinary(dst, value []byte) []byte {
	const hex = "0123456789ABCDEF"
	for _, b := range value {
		if b < ' ' || b > '~' || b == '\\' || b == '\'' || b == '"' {
			dst = append(dst, '\\', 'x', hex[b>>4], hex[b&15])
		} else {
			dst = append(dst, b)
		}
	}
	return dst
}

// notation is the punctuation of a way to write nested values.
type notation struct {
	comma, afterName, mapOpen, afterKey string
	quotesKeys                          bool // map keys of any type are written as text
}

var (
	textNotation = notation{comma: ", ", afterName: ": ", mapOpen: "{", afterKey: "="}
	sqlNotation  = notation{comma: ", ", afterName: ": ", mapOpen: "MAP {", afterKey: ": "}
	jsonNotation = notation{comma: ",", afterName: ":", mapOpen: "{", afterKey: ":", quotesKeys: true}
)

func (v Value) appendNested(dst []byte, n notation, appendItem func(Value, []byte) []byte) []byte {
	opening, closing := "[", "]"
	switch v.Type.Kind {
	case KindMap:
		opening, closing = n.mapOpen, "}"
	case KindStruct:
		opening, closing = "{", "}"
	}
	dst = append(dst, opening...)
	for i, item := range v.Items {
		if i > 0 {
			dst = append(dst, n.comma...)
		}
		switch {
		case v.Type.Kind == KindStruct && n.quotesKeys:
			dst = append(appendJSONString(dst, []byte(v.Type.Fields[i].Name)), n.afterName...)
		case v.Type.Kind == KindStruct:
			dst = append(appendQuoted(dst, v.Type.Fields[i].Name), n.afterName...)
		case v.Type.Kind == KindMap && !item.Null:
			key := item.Items[0]
			if n.quotesKeys {
				key = StringValue(key.String())
			}
			dst, item = append(appendItem(key, dst), n.afterKey...), item.Items[1]
		}
		dst = appendItem(item, dst)
	}
	return append(dst, closing...)
}

var itemEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// appendItem appends a part of a nested value, in quotes if it could be mistaken for anything else.
func (v Value) appendItem(dst []byte) []byte {
	if v.Null || v.Type.IsNested() || v.Type.IsJSON() {
		return v.AppendText(dst)
	}
	start := len(dst)
	dst = v.AppendText(dst)
	text := dst[start:]
	if len(text) > 0 && len(bytes.TrimSpace(text)) == len(text) && !bytes.ContainsAny(text, `"'(),:=[]{}\`) &&
		!bytes.EqualFold(text, []byte("null")) {
		return dst
	}
	return fmt.Appendf(dst[:start], "'%s'", itemEscaper.Replace(string(text)))
}

func appendQuoted(dst []byte, text string) []byte {
	return fmt.Appendf(dst, "'%s'", strings.ReplaceAll(text, "'", "''"))
}

// SQL returns v as a literal.
func (v Value) SQL() string { return string(v.appendSQL(nil)) }

func (v Value) appendSQL(dst []byte) []byte {
	switch t := v.Type; {
	case v.Null, t.Kind == KindBool:
		return append(dst, strings.ToUpper(v.String())...)
	case t.IsNested():
		return v.appendNested(dst, sqlNotation, Value.appendSQL)
	case t.IsNumeric() && v.isFinite():
		return v.AppendText(dst)
	case t.Kind == KindString:
		return appendQuoted(dst, v.String())
	case t.IsUUID():
		return appendQuoted(append(dst, "UUID "...), v.String())
	case t.Kind == KindTimestamp && t.Zone != "":
		return appendQuoted(append(dst, "TIMESTAMPTZ "...), v.String())
	}
	return appendQuoted(append(dst, kindNames[v.Type.Kind]+" "...), v.String())
}

// Brief returns v as a literal, cut to a length that suits an error message.
func (v Value) Brief() string {
	const limit = 80
	if len(v.Bytes) > utf8.UTFMax*limit {
		v.Bytes = v.Bytes[:utf8.UTFMax*limit]
	}
	text := v.SQL()
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s...", limit, text)
}

func (v Value) isFinite() bool { return !v.Type.IsFloat() || math.Abs(v.Float()) <= math.MaxFloat64 }

// AppendJSON appends v as JSON. Dates, times and intervals are ISO 8601 text, and maps are objects. JSON
// has no numbers for NaN and the infinities, so they are the strings "NaN", "Infinity" and "-Infinity".
func (v Value) AppendJSON(dst []byte) []byte {
	switch t := v.Type; {
	case v.Null:
		return append(dst, "null"...)
	case t.IsNested():
		return v.appendNested(dst, jsonNotation, Value.AppendJSON)
	case !v.isFinite():
		return strconv.AppendQuote(dst, map[string]string{"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[v.String()])
	case t.IsNumeric(), t.Kind == KindBool:
		return v.AppendText(dst)
	case t.IsJSON():
		return appendDocument(dst, v.Bytes)
	case t.Kind == KindString:
		return appendJSONString(dst, v.Bytes)
	case t.Kind == KindDate, t.Kind == KindTimestamp:
		return append(v.appendCalendar(append(dst, '"'), true), '"')
	case t.Kind == KindInterval:
		return append(v.Duration().appendISO(append(dst, '"')), '"')
	}
	return appendJSONString(dst, v.AppendText(nil))
}

// appendJSONString quotes text, replacing bytes that are not UTF-8.
func appendJSONString(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, r := range string(text) {
		switch {
		case r >= ' ' && r != '"' && r != '\\':
			dst = utf8.AppendRune(dst, r)
		case strings.ContainsRune("\"\\\n\r\t", r):
			dst = append(dst, '\\', `"\nrt`[strings.IndexRune("\"\\\n\r\t", r)])
		default:
			dst = fmt.Appendf(dst, `\u%04x`, r)
		}
	}
	return append(dst, '"')
}

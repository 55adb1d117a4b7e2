// Package weburl declares the functions that take URLs apart and escape their parts.
package weburl

import (
	"encoding/hex"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	doc, text := function.Describe, types.String
	parts := types.Struct(
		types.Field{Name: "scheme", Type: text}, types.Field{Name: "username", Type: text}, types.Field{Name: "password", Type: text},
		types.Field{Name: "host", Type: text}, types.Field{Name: "port", Type: types.Int32}, types.Field{Name: "path", Type: text},
		types.Field{Name: "query", Type: text}, types.Field{Name: "fragment", Type: text})
	return []function.Scalar{
		{Name: "parse_url", Aliases: []string{"url_parse"}, Bind: function.Forms(function.ByRow(func(r *function.Row) error { return parse(r, parts) }, parts, text)),
			Doc: doc("parse_url(url)",
				"A struct of scheme, username, password, host, port, path, query and fragment, which stay escaped. A part that is absent is NULL, and so is the struct for text that is no absolute URL.",
				"parse_url('https://example.com:8080/a?b=1').port", "8080")},
		{Name: "url_parameter", Aliases: []string{"url_extract_parameter"}, Bind: function.Forms(function.ByRow(parameter, text, text, text)),
			Doc: doc("url_parameter(url, name)", "The first value of a query parameter, decoded as a form's is, or NULL.", "url_parameter('/find?q=tail+race%21&n=2', 'q')", "tail race!")},
		{Name: "url_encode", Bind: function.Forms(function.ByRow(encode, text, text)),
			Doc: doc("url_encode(text)", "Text with every byte escaped but letters, digits and `-._~`.", "url_encode('a b/é')", "a%20b%2F%C3%A9")},
		{Name: "url_decode", Bind: function.Forms(function.ByRow(decode, text, text).FailsIf(true)),
			Doc: doc("url_decode(text)", "Text with its escapes undone, which must give UTF-8. A `+` or a stray `%` stays.", "url_decode('a%20b+100%')", "a b+100%")},
	}
}

func parse(r *function.Row, parts types.Type) error {
	u, err := url.Parse(r.Text(0))
	if err != nil || !u.IsAbs() {
		return r.SetNull()
	}
	port := types.NullValue(types.Int32)
	if u.Port() != "" {
		n, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil {
			return r.SetNull()
		}
		port = types.IntValue(types.Int32, int64(n))
	}
	username, password, _ := strings.Cut(u.User.String(), ":")
	return r.SetValue(types.Value{Type: parts, Items: []types.Value{
		part(u.Scheme), part(username), part(password), part(strings.ToLower(u.Hostname())), port,
		part(u.Opaque + u.EscapedPath()), part(u.RawQuery), part(u.EscapedFragment()),
	}})
}

func part(text string) types.Value {
	if text == "" {
		return types.NullValue(types.String)
	}
	return types.StringValue(text)
}

func parameter(r *function.Row) error {
	address, _, _ := strings.Cut(r.Text(0), "#")
	_, query, _ := strings.Cut(address, "?")
	for pair := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' }) {
		name, value, _ := strings.Cut(strings.ReplaceAll(pair, "+", " "), "=")
		if string(appendDecoded(r.Buffer(), name)) == r.Text(1) {
			return r.SetText(strings.ToValidUTF8(string(appendDecoded(r.Buffer(), value)), "\uFFFD"))
		}
	}
	return r.SetNull()
}

func encode(r *function.Row) error {
	return r.SetText(strings.ReplaceAll(url.QueryEscape(r.Text(0)), "+", "%20"))
}

func decode(r *function.Row) error {
	text := appendDecoded(r.Buffer(), r.Text(0))
	if !utf8.Valid(text) {
		return fmt.Errorf("the escapes in %s do not give UTF-8", function.Brief(r.Text(0)))
	}
	return r.SetBytes(text)
}

// appendDecoded keeps a malformed escape, as browsers do. Package url refuses the whole text for one.
func appendDecoded(dst []byte, s string) []byte {
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if decoded, err := hex.AppendDecode(dst, []byte(s[i+1:i+3])); err == nil {
				dst, i = decoded, i+2
				continue
			}
		}
		dst = append(dst, s[i])
	}
	return dst
}

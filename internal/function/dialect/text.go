package dialect

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/regex"
	"github.com/tailrace-engine/tailrace/internal/function/text"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func texts() kernels {
	all := kernels{
		"upper": spelled(text.AppendFullUpper),
		"lower": spelled(text.AppendFullLower),
		"find":  function.Forms(function.Pure2(func(text, part string) int64 { return int64(strings.Index(text, part)) })),
		"first_byte": function.Forms(function.Pure1(func(text string) int64 {
			if text == "" {
				return 0
			}
			return int64(text[0])
		})),
		"repr":          function.Forms(function.ByRow(func(r *function.Row) error { return r.SetBytes(appendRepr(r.Buffer(), r.Bytes(0))) }, types.String, types.Binary)),
		"split":         function.Forms(function.ByRow(split, types.List(types.String), types.String, types.String)),
		"count_matches": function.Compiler{Settings: []int{1}, Compile: compileSearch}.Forms(types.Uint64, 2, types.String, types.String),
	}
	maps.Copy(all, regex.AsInRust())
	return all
}

func spelled(spell func(dst []byte, s string) []byte) function.Binder {
	return function.Forms(function.ByRow(func(r *function.Row) error { return r.SetBytes(spell(r.Buffer(), r.Text(0))) }, types.String, types.String))
}

// appendRepr spells bytes as Python does.
func appendRepr(dst, data []byte) []byte {
	quote := byte('\'')
	if slices.Contains(data, quote) && !slices.Contains(data, '"') {
		quote = '"'
	}
	dst = append(dst, 'b', quote)
	for _, c := range data {
		const hex = "0123456789abcdef"
		switch at := strings.IndexByte("\t\n\r", c); {
		case c == quote || c == '\\':
			dst = append(dst, '\\', c)
		case at >= 0:
			dst = append(dst, '\\', "tnr"[at])
		case c < ' ' || c > '~':
			dst = append(dst, '\\', 'x', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, quote)
}

// split finds an empty separator between all characters, and at both ends.
func split(r *function.Row) (err error) {
	add := func(part string) bool {
		err = r.AddText(part)
		return err == nil
	}
	atEnds := r.Text(1) == ""
	if !atEnds || add("") {
		strings.SplitSeq(r.Text(0), r.Text(1))(add)
	}
	if atEnds && err == nil {
		add("")
	}
	return err
}

// compileSearch counts the texts that its options list, taking the longest wherever several start.
func compileSearch(settings []string) (function.RowFunc, error) {
	var options struct {
		Patterns      []string
		WholeWords    bool `json:"whole_words"`
		CaseSensitive bool `json:"case_sensitive"`
	}
	if err := json.Unmarshal([]byte(settings[0]), &options); err != nil {
		return nil, err
	}
	choices := []string{`[^\x00-\x{10FFFF}]`} // matches nothing, for an empty list
	for _, text := range slices.DeleteFunc(options.Patterns, func(text string) bool { return text == "" }) {
		choices = append(choices, regexp.QuoteMeta(text))
	}
	pattern := strings.Join(choices, "|")
	if !options.CaseSensitive {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	re.Longest()
	return func(r *function.Row) error {
		count, text := uint64(0), r.Text(0)
		for at, match := 0, re.FindStringIndex(text); match != nil; match = re.FindStringIndex(text[at:]) {
			before, _ := utf8.DecodeLastRuneInString(text[:at+match[0]])
			at += match[1]
			after, _ := utf8.DecodeRuneInString(text[at:])
			if !options.WholeWords || !unicode.IsLetter(before) && !unicode.IsLetter(after) {
				count++
			}
		}
		return function.Set(r, count)
	}, nil
}

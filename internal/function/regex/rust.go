package regex

import (
	"regexp"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// AsInRust returns the functions as Python has them, by name: classes such as \w know Unicode, a group that takes
// no part is NULL, and a replacement may have $1 or ${name}.
func AsInRust() map[string]function.Binder {
	text, list := types.String, types.List(types.String)
	bind := func(search func(*matcher, *function.Row) error, result types.Type, more ...types.Type) function.Binder {
		return function.Compiler{Settings: []int{1}, CanFail: true, Compile: func(settings []string) (function.RowFunc, error) {
			re, err := compile(withUnicodeClasses(settings[0]), "")
			return func(r *function.Row) error { return search(re, r) }, err
		}}.Forms(result, 2+len(more), append([]types.Type{text, text}, more...)...)
	}
	return map[string]function.Binder{
		"regexp":             bind(matches, types.Bool),
		"regexp_count":       bind(count, types.Uint64),
		"regexp_extract":     bind(groupOrNull, text, types.Int64),
		"regexp_extract_all": bind(groupsThatTakePart, list, types.Int64),
		"regexp_split":       bind(splitAtAll, list),
		"regexp_replace":     bind(expandAll, text, text),
	}
}

var unicodeClasses = map[byte]string{'w': `\pL\pM\p{Nd}\p{Nl}\p{Pc}`, 'd': `\p{Nd}`, 's': `\pZ\t-\r\x{85}`}

// withUnicodeClasses rewrites \w, \d, \s and their negations. A negation within brackets stays ASCII, as does \b.
func withUnicodeClasses(pattern string) string {
	var b strings.Builder
	for inClass, i := false, 0; i < len(pattern); i++ {
		rest, taken := pattern[i:], 1
		switch {
		case rest[0] == '\\' && len(rest) > 1:
			class, negated := unicodeClasses[rest[1]|0x20], rest[1] < 'a'
			if taken = 2; class != "" && (!inClass || !negated) {
				if negated {
					class = "^" + class
				}
				if !inClass {
					class = "[" + class + "]"
				}
				b.WriteString(class)
				i++
				continue
			}
		case inClass && strings.HasPrefix(rest, "[:"):
			taken = max(1, strings.Index(rest[:min(len(rest), len("[:^xdigit:]"))], ":]")+2)
		case inClass:
			inClass = rest[0] != ']'
		case rest[0] == '[': // a bracket that comes first stands for itself
			inClass, taken = true, len(rest)-len(strings.TrimPrefix(strings.TrimPrefix(rest[1:], "^"), "]"))
		}
		b.WriteString(rest[:taken])
		i += taken - 1
	}
	return b.String()
}

func groupOrNull(re *matcher, r *function.Row) error {
	if text, ok := group(r.Text(0), re.first(r.Text(0)), r.Int(2)); ok {
		return r.SetText(text)
	}
	return r.SetNull()
}

func groupsThatTakePart(re *matcher, r *function.Row) error {
	found, err := findAll(re, r.Text(0))
	for i := 0; i < len(found) && err == nil; i++ {
		if text, ok := group(r.Text(0), found[i], r.Int(2)); ok {
			err = r.AddText(text)
		}
	}
	return err
}

// splitAtAll also splits at an empty match at either end.
func splitAtAll(re *matcher, r *function.Row) error {
	text, from := r.Text(0), 0
	found, err := findAll(re, text)
	for i := 0; i < len(found) && err == nil; i++ {
		err, from = r.AddText(text[from:found[i][0]]), found[i][1]
	}
	if err != nil {
		return err
	}
	return r.AddText(text[from:])
}

var backslashGroup = regexp.MustCompile(`\\(\d+)`)

func expandAll(re *matcher, r *function.Row) error {
	text, template, result, from := r.Text(0), r.Text(2), r.Buffer(), 0
	if strings.Contains(template, `\`) {
		template = backslashGroup.ReplaceAllString(template, "$${$1}")
	}
	found, err := findAll(re, text)
	if err != nil {
		return err
	}
	for _, match := range found {
		if most := len(template) + strings.Count(template, "$")*(match[1]-match[0]); len(result)+most > function.MaxValueBytes {
			return function.ErrValueSize
		}
		result, from = re.ExpandString(append(result, text[from:match[0]]...), template, text, match), match[1]
	}
	return r.SetBytes(append(result, text[from:]...))
}

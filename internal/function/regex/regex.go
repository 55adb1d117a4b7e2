// Package regex declares the functions of regular expressions.
//
// Patterns have RE2's syntax, so one search takes time in proportion to the text. A literal pattern is
// compiled when its call is bound.
package regex

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	doc, text, integer, texts := function.Describe, types.String, types.Int64, types.List(types.String)
	return []function.Scalar{
		{Name: "regexp_matches", Aliases: []string{"regexp_like", "regexp"}, Bind: searcher(2, matches).Forms(types.Bool, 2, text, text, text),
			Doc: doc("regexp_matches(text, pattern[, flags])", "Whether the pattern matches anywhere in text.", "regexp_matches('Route 66', 'route \\d+', 'i')", "true")},
		{Name: "regexp_full_match", Bind: function.Compiler{Settings: []int{1, 2}, Compile: compileFullMatch}.Forms(types.Bool, 2, text, text, text),
			Doc: doc("regexp_full_match(text, pattern[, flags])", "Whether the pattern matches all of text.", "regexp_full_match('ab', 'a|b')", "false")},
		{Name: "similar_to", Bind: function.Compiler{Settings: []int{1, 2}, Default: `\`, Compile: compileSimilar}.Forms(types.Bool, 2, text, text, text),
			Doc: doc("text SIMILAR TO pattern [ESCAPE character]",
				"Whether all of text matches a pattern of standard SQL: LIKE's `%` and `_` with `| * + ? {} () []`. A dot is itself.",
				"'abc' SIMILAR TO '%(b|d)_'", "true").InDuckDB("the pattern is an RE2 expression")},
		{Name: "regexp_count", Bind: searcher(2, count).Forms(integer, 2, text, text, text),
			Doc: doc("regexp_count(text, pattern[, flags])", "The number of matches.", "regexp_count('1, 22, 333', '\\d+')", "3")},
		{Name: "regexp_extract", Bind: function.Overload(extractor(extract, text), bindExtractNamed),
			Doc: doc("regexp_extract(text, pattern[, group][, flags])\nregexp_extract(text, pattern, names[, flags])",
				"A group of the first match, by default all of it, or empty text. With a literal list of names, a struct of the groups.",
				"regexp_extract('size=42', '(\\w+)=(\\d+)', 2)", "42")},
		{Name: "regexp_extract_all", Bind: extractor(extractAll, texts),
			Doc: doc("regexp_extract_all(text, pattern[, group][, flags])", "The list of a group of every match.", "regexp_extract_all('a=1 b=2', '(\\w)=', 1)", "[a, b]")},
		{Name: "regexp_replace", Bind: function.Compiler{Settings: []int{1, 2, 3}, Compile: compileReplace}.Forms(text, 3, text, text, text, text),
			Doc: doc("regexp_replace(text, pattern, new[, flags])", "Text with the first match replaced, or all with the flag `g`. In new, `\\1` is group 1 and `\\0` the match.",
				"regexp_replace('a=1 b=2', '(\\w)=(\\d)', '\\2\\1', 'g')", "1a 2b")},
		{Name: "regexp_split_to_array", Aliases: []string{"string_split_regex", "str_split_regex", "regexp_split"}, Bind: searcher(2, split).Forms(texts, 2, text, text, text),
			Doc: doc("regexp_split_to_array(text, pattern[, flags])", "The list of what lies between the matches.", "regexp_split_to_array('a, b;c', '[,;] *')", "[a, b, c]")},
		{Name: "regexp_escape", Bind: function.Forms(function.ByRow(escape, text, text)),
			Doc: doc("regexp_escape(text)", "A pattern that matches just that text.", "regexp_escape('1+1.0')", `1\+1\.0`)},
	}
}

// compile takes the flags that every function has. Of i and c, the later holds.
func compile(pattern, flags string) (*matcher, error) {
	modes := ""
	for _, flag := range flags {
		switch flag {
		case 'i', 'm', 's':
			modes += "(?" + string(flag) + ")"
		case 'c':
			modes += "(?-i)"
		case 'l':
		default:
			return nil, fmt.Errorf("unknown regular expression flags %s; use i, c, m, s or l, and g to replace", function.Brief(flags))
		}
		if len(modes) > maxPatternBytes {
			return nil, errPatternSize
		}
	}
	if len(pattern) > maxPatternBytes {
		return nil, errPatternSize
	}
	if strings.Contains(flags, "l") {
		pattern = regexp.QuoteMeta(pattern)
	}
	re, err := newMatcher(modes + pattern)
	if err != nil {
		return nil, fmt.Errorf("invalid pattern %s: %.200s", function.Brief(pattern), err.Error())
	}
	return re, nil
}

// maxPatternBytes leaves room for tens of thousands of alternatives.
const maxPatternBytes = 1 << 20

var errPatternSize = errors.New("the pattern is longer than the limit of 1 MiB")

// searcher compiles a function of (text, pattern, ...) whose flags are in the given place.
func searcher(flags int, search func(*matcher, *function.Row) error) function.Compiler {
	return function.Compiler{Settings: []int{1, flags}, Compile: func(settings []string) (function.RowFunc, error) {
		re, err := compile(settings[0], settings[1])
		return func(r *function.Row) error { return search(re, r) }, err
	}}
}

func matches(re *matcher, r *function.Row) error {
	return function.Set(r, re.matches(r.Text(0)))
}

func compileFullMatch(settings []string) (function.RowFunc, error) {
	re, err := compile(settings[0], settings[1])
	if err != nil {
		return nil, err
	}
	whole, err := newMatcher(`\A(?:` + re.String() + `)\z`)
	if err != nil { // the pattern ends inside \Q
		whole, err = newMatcher(`\A(?:` + re.String() + `\E)\z`)
	}
	return func(r *function.Row) error { return matches(whole, r) }, err
}

// compileSimilar rewrites a pattern of standard SQL for RE2.
func compileSimilar(settings []string) (function.RowFunc, error) {
	escapeCharacter := settings[1]
	if utf8.RuneCountInString(escapeCharacter) > 1 {
		return nil, fmt.Errorf("the escape must be one character or none, not %s", function.Brief(escapeCharacter))
	}
	var pattern strings.Builder
	escaped, depth, classStart := false, 0, 0 // depth counts brackets, as in [[:alpha:]]
	for at, c := range settings[0] {
		part := string(c)
		switch {
		case escaped:
			if escaped = false; c < utf8.RuneSelf && c != '_' {
				part = `\` + part
			}
		case part == escapeCharacter:
			escaped, part = true, ""
		case c == '[' && depth == 0:
			depth, classStart = 1, at+1
		case c == '[' && strings.HasPrefix(settings[0][at:], "[:"):
			depth++
		case c == '^' && depth == 1 && at == classStart:
			classStart++
		case c == ']' && depth > 0 && at > classStart:
			depth--
		case c == '\\' || depth == 0 && strings.ContainsRune(".^$", c):
			part = `\` + part
		case c == '%' && depth == 0:
			part = ".*"
		case c == '_' && depth == 0:
			part = "."
		}
		pattern.WriteString(part)
	}
	if escaped {
		return nil, errors.New("the pattern must not end with its escape character")
	}
	return compileFullMatch([]string{pattern.String(), "s"})
}

func escape(r *function.Row) error {
	dst := r.Buffer()
	for _, b := range r.Bytes(0) {
		if isPlain := b >= utf8.RuneSelf || b|0x20-'a' < 26 || b-'0' < 10 || b == '_'; !isPlain {
			dst = append(dst, '\\')
		}
		dst = append(dst, b)
	}
	return r.SetBytes(dst)
}

// Package text declares the functions of text and binary values.
//
// Positions and lengths count characters from 1, and a character is a Unicode code point. Text that is
// not UTF-8 causes no error: a character is then any byte and the continuation bytes after it.
package text

import (
	"errors"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var doc = function.Describe

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	return slices.Concat(measures(), searches(), parts(), builders(), forms(), formats())
}

func measures() []function.Scalar {
	text, binary, integer := types.String, types.Binary, types.Int64
	octets := function.Strict(function.Flat(octetLength), integer, text)
	return []function.Scalar{
		{Name: "length", Aliases: []string{"len", "char_length", "character_length"},
			Bind: function.Forms(function.Strict(function.Flat(length), integer, text), octets.Typed(integer, binary)),
			Doc:  doc("length(text)", "The number of characters, or of bytes in a BLOB.", "length('Dörte')", "5")},
		{Name: "octet_length", Aliases: []string{"strlen", "length_bytes"}, Bind: function.OfBytes(octets),
			Doc: doc("octet_length(text)", "The number of bytes in text or a BLOB.", "strlen('Dörte')", "6")},
		{Name: "bit_length", Bind: function.OfBytes(function.Pure1(func(s string) int64 { return 8 * int64(len(s)) })),
			Doc: doc("bit_length(text)", "The number of bits in text or a BLOB.", "bit_length('ö')", "16")},
		{Name: "unicode", Aliases: []string{"ord"}, Bind: firstCode(-1),
			Doc: doc("unicode(text)", "The code point of the first character, or -1 if there is none.", "unicode('öl')", "246")},
		{Name: "ascii", Bind: firstCode(0),
			Doc: doc("ascii(text)", "The code point of the first character, or 0 if there is none.", "ascii('A')", "65")},
		{Name: "chr", Bind: function.Forms(function.Checked1(fromCode)),
			Doc: doc("chr(code)", "The character with a code point.", "chr(246)", "ö")},
	}
}

func searches() []function.Scalar {
	return []function.Scalar{
		{Name: "like", Bind: bindLike(false),
			Doc: doc("text LIKE pattern [ESCAPE character]", "Whether all of text matches. `%` is any characters and `_` is one. The escape is a backslash by default.",
				"'tailrace' LIKE 't_il%'", "true")},
		{Name: "ilike", Bind: bindLike(true),
			Doc: doc("text ILIKE pattern [ESCAPE character]", "LIKE, in any case.", "'Öl' ILIKE 'ö%'", "true")},
		{Name: "strpos", Aliases: []string{"instr"}, Bind: function.Forms(function.Pure2(strpos)),
			Doc: doc("strpos(text, part)\nposition(part IN text)", "Where part first occurs, or 0.", "strpos('Dörte', 'r')", "3")},
		{Name: "starts_with", Aliases: []string{"prefix", "startswith"}, Bind: function.Forms(function.Pure2(strings.HasPrefix)),
			Doc: doc("starts_with(text, part)", "Whether text begins with part.", "starts_with('tailrace', 'tail')", "true")},
		{Name: "ends_with", Aliases: []string{"suffix", "endswith"}, Bind: function.Forms(function.Pure2(strings.HasSuffix)),
			Doc: doc("ends_with(text, part)", "Whether text ends with part.", "ends_with('tailrace', 'tail')", "false")},
		{Name: "contains", Bind: function.Forms(function.Pure2(strings.Contains)),
			Doc: doc("contains(text, part)", "Whether part occurs in text.", "contains('tailrace', 'lr')", "true")},
		{Name: "count_matches", Bind: function.Forms(function.Pure2(countMatches)),
			Doc: doc("count_matches(text, part)", "How often part occurs, without overlaps. An empty part never does.", "count_matches('banana', 'an')", "2")},
	}
}

func parts() []function.Scalar {
	text := types.String
	return []function.Scalar{
		{Name: "substring", Aliases: []string{"substr"}, Bind: bindSubstring,
			Doc: doc("substring(text, from[, count])", "The characters from a position on. Positions before 1 count towards count, as in PostgreSQL.",
				"substring('tailrace', 5, 2)", "ra")},
		{Name: "element_at", Bind: function.Forms(function.Pure2(func(s string, at int64) string { return slice(s, at, at) })),
			Doc: doc("text[position]", "One character, from the end if the position is negative, or empty text.", "'Dörte'[2]", "ö")},
		{Name: "array_slice", Bind: function.Forms(built(func(r *function.Row) error {
			return r.SetText(slice(r.Text(0), r.Int(1), r.Int(2)))
		}, text, types.Int64, types.Int64)),
			Doc: doc("text[from:to]", "The characters between two positions, both included. Either may be negative or left out.", "'Dörte'[2:-2]", "ört")},
		{Name: "left", Bind: function.Forms(function.Pure2(left)),
			Doc: doc("left(text, count)", "The first characters, or if count is negative all but the last.", "left('tailrace', -4)", "tail")},
		{Name: "right", Bind: function.Forms(function.Pure2(right)),
			Doc: doc("right(text, count)", "The last characters, or if count is negative all but the first.", "right('tailrace', 4)", "race")},
		{Name: "trim", Aliases: []string{"btrim", "strip"}, Bind: trimmer(strings.Trim),
			Doc: doc("trim(text[, characters])", "Text without any of the characters, by default a space, at either end.", "trim('<<a>', '<>')", "a")},
		{Name: "ltrim", Aliases: []string{"lstrip"}, Bind: trimmer(strings.TrimLeft),
			Doc: doc("ltrim(text[, characters])", "Text trimmed at its start.", "ltrim('0070', '0')", "70")},
		{Name: "rtrim", Aliases: []string{"rstrip"}, Bind: trimmer(strings.TrimRight),
			Doc: doc("rtrim(text[, characters])", "Text trimmed at its end.", "rtrim('0070', '0')", "007")},
		{Name: "string_split", Aliases: []string{"split", "str_split", "string_to_array"},
			Bind: function.Forms(function.ByRow(split, types.List(text), text, text)),
			Doc:  doc("string_split(text, separator)", "The list of the fields, or of the characters if the separator is empty.", "string_split('a,,b', ',')", "[a, '', b]")},
		{Name: "split_part", Bind: bindSplitPart,
			Doc: doc("split_part(text, separator, n)", "Field n, from the end if n is negative, or empty text if there is none.", "split_part('a,b,c', ',', -1)", "c")},
		{Name: "substring_index", Bind: function.Forms(built(func(r *function.Row) error {
			return r.SetText(firstFields(r.Text(0), r.Text(1), r.Int(2)))
		}, text, text, types.Int64)),
			Doc: doc("substring_index(text, separator, n)", "The first n fields, or the last if n is negative.", "substring_index('a.b.c.d', '.', 2)", "a.b")},
	}
}

func builders() []function.Scalar {
	text, integer := types.String, types.Int64
	return []function.Scalar{
		{Name: "||", Bind: bindJoin,
			Doc: doc("text || text", "Two values joined as text, or two BLOBs joined.", "'route ' || 66", "route 66")},
		{Name: "concat", Bind: bindConcat,
			Doc: doc("concat(value, ...)", "The values joined as text. NULLs are skipped.", "concat('a', NULL, 1)", "a1")},
		{Name: "concat_ws", Bind: bindConcatWith,
			Doc: doc("concat_ws(separator, value, ...)", "The values joined with a separator. NULL values are skipped.", "concat_ws('-', 'a', NULL, 1)", "a-1")},
		{Name: "reverse", Bind: function.Forms(built(reverse, text)),
			Doc: doc("reverse(text)", "The characters in reverse order.", "reverse('Dörte')", "etröD")},
		{Name: "replace", Bind: function.Forms(built(replace, text, text, text)),
			Doc: doc("replace(text, old, new)", "Text with every old made new.", "replace('banana', 'an', 'o')", "booa")},
		{Name: "translate", Bind: function.Compiler{Settings: []int{1, 2}, Compile: compileTranslation}.Forms(text, 3, text, text, text),
			Doc: doc("translate(text, from, to)", "Each character of from replaced by the one at its place in to, or dropped if there is none.",
				"translate('Dörte', 'öe', 'o')", "Dort")},
		{Name: "overlay", Bind: function.Forms(built(overlay, text, text, integer, integer).FailsIf(true).Optional(3)...),
			Doc: doc("overlay(text PLACING new FROM position [FOR count])", "Text with count characters replaced, by default as many as new has.",
				"overlay('abcdef' PLACING 'X' FROM 2 FOR 3)", "aXef")},
		{Name: "repeat", Bind: function.Forms(built(repeat, text, integer).FailsIf(true)),
			Doc: doc("repeat(text, count)", "Text count times over.", "repeat('ab', 3)", "ababab")},
		{Name: "space", Bind: function.Forms(built(space, integer).FailsIf(true)),
			Doc: doc("space(count)", "So many spaces.", "length(space(3))", "3")},
		{Name: "lpad", Bind: bindPad(true),
			Doc: doc("lpad(text, length[, fill])", "Text filled at its start to a length, by default with spaces, or cut down to it.", "lpad('7', 3, '0')", "007")},
		{Name: "rpad", Bind: bindPad(false),
			Doc: doc("rpad(text, length[, fill])", "Text filled at its end to a length, or cut down to it.", "rpad('a', 4, 'xy')", "axyx")},
	}
}

func trimmer(trim func(s, characters string) string) function.Binder {
	return function.Forms(function.Pure1(func(s string) string { return trim(s, " ") }), function.Pure2(trim))
}

// left returns the first n characters, or if n is negative all but the last -n.
func left(s string, n int64) string {
	if n < 0 {
		n += count(s)
	}
	return s[:skip(s, n)]
}

// right returns the last n characters, or if n is negative all but the first -n.
func right(s string, n int64) string {
	if n < 0 {
		return s[skip(s, -max(n, -int64(len(s)))):]
	}
	return s[skip(s, count(s)-n):]
}

// slice returns the characters from one position to another, which count from the end if they are negative.
func slice(s string, from, to int64) string {
	if from < 0 {
		from += count(s) + 1
	}
	if to < 0 {
		to += count(s) + 1
	}
	s = s[:skip(s, to)]
	return s[skip(s, from-1):]
}

func strpos(s, part string) int64 {
	before, _, found := strings.Cut(s, part)
	if !found {
		return 0
	}
	return count(before) + 1
}

func bindSplitPart(args []function.Arg) (function.Bound, error) {
	bound, err := function.Forms(function.Checked3(splitPart))(args)
	if err == nil && args[2].Constant != nil && args[2].Constant.Int() != 0 {
		bound.CanFail = false
	}
	return bound, err
}

// splitPart returns field n, counting from the end if n is negative.
func splitPart(s, delimiter string, n int64) (string, error) {
	switch {
	case n == 0:
		return "", errors.New("field position must not be zero; the first field is 1")
	case delimiter == "" && (n == 1 || n == -1):
		return s, nil
	case delimiter == "":
		return "", nil
	case n < 0:
		n += int64(strings.Count(s, delimiter)) + 2
	}
	for field := range strings.SplitSeq(s, delimiter) {
		if n--; n == 0 {
			return field, nil
		}
	}
	return "", nil
}

func countMatches(s, part string) int64 {
	if part == "" {
		return 0
	}
	return int64(strings.Count(s, part))
}

func split(r *function.Row) error {
	for field := range strings.SplitSeq(r.Text(0), r.Text(1)) {
		if err := r.AddText(field); err != nil {
			return err
		}
	}
	return nil
}

// firstFields returns the first n fields with the separators between them, or the last -n.
func firstFields(s, separator string, n int64) string {
	if n == 0 || separator == "" {
		return ""
	}
	rest, found := s, true
	for ; n > 0 && found; n-- {
		if _, rest, found = strings.Cut(rest, separator); found && n == 1 {
			return s[:len(s)-len(rest)-len(separator)]
		}
	}
	for end := len(s); n < 0 && end >= 0; n++ {
		if end = strings.LastIndex(s[:end], separator); end >= 0 && n == -1 {
			return s[end+len(separator):]
		}
	}
	return s
}

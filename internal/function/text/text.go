// Package text declares the functions of text and binary values.
//
// Positions and lengths count characters from 1, and a character is a Unicode code point. Text that is
// not UTF-8 causes no error: a character is then any byte and the continuation bytes after it.
package text

import (
	"crypto/md5"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	text, binary, integer := types.String, types.Binary, types.Int64
	octets := function.Strict(function.Flat(octetLength), integer, text)
	digest := function.Pure1(md5Hex)
	return []function.Scalar{
		{Name: "like", Bind: bindLike(false)},
		{Name: "ilike", Bind: bindLike(true)},
		{Name: "regexp_matches", Bind: bindRegexp},
		{Name: "substring", Aliases: []string{"substr"}, Bind: bindSubstring},
		{Name: "length", Aliases: []string{"len", "char_length", "character_length"}, Bind: function.Forms(
			function.Strict(function.Flat(length), integer, text), octets.Typed(integer, binary))},
		{Name: "octet_length", Bind: function.Forms(octets, octets.Typed(integer, binary))},
		{Name: "||", Bind: bindJoin},
		{Name: "concat", Bind: bindConcat},
		{Name: "lower", Aliases: []string{"lcase"}, Bind: function.Forms(built(lower, text))},
		{Name: "upper", Aliases: []string{"ucase"}, Bind: function.Forms(built(upper, text))},
		{Name: "reverse", Bind: function.Forms(built(reverse, text))},
		{Name: "replace", Bind: function.Forms(built(replace, text, text, text))},
		{Name: "repeat", Bind: function.Forms(built(repeat, text, integer).FailsIf(true))},
		{Name: "lpad", Bind: bindPad(true)},
		{Name: "rpad", Bind: bindPad(false)},
		{Name: "trim", Aliases: []string{"btrim"}, Bind: trimmer(strings.Trim)},
		{Name: "ltrim", Bind: trimmer(strings.TrimLeft)},
		{Name: "rtrim", Bind: trimmer(strings.TrimRight)},
		{Name: "left", Bind: function.Forms(function.Pure2(left))},
		{Name: "right", Bind: function.Forms(function.Pure2(right))},
		{Name: "split_part", Bind: bindSplitPart},
		{Name: "strpos", Aliases: []string{"instr"}, Bind: function.Forms(function.Pure2(strpos))},
		{Name: "starts_with", Aliases: []string{"prefix"}, Bind: function.Forms(function.Pure2(strings.HasPrefix))},
		{Name: "ends_with", Aliases: []string{"suffix"}, Bind: function.Forms(function.Pure2(strings.HasSuffix))},
		{Name: "contains", Bind: function.Forms(function.Pure2(strings.Contains))},
		{Name: "md5", Bind: function.Forms(digest, digest.Typed(text, binary))},
	}
}

func md5Hex(s string) string {
	sum := md5.Sum([]byte(s))
	return hex.EncodeToString(sum[:])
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

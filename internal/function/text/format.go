package text

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func formats() []function.Scalar {
	return []function.Scalar{
		{Name: "format", Bind: bindTemplate(braceField, "{}"),
			Doc: doc("format(template, value, ...)",
				"The template with its fields filled, as in Python: `{[index][:[[fill]align][sign][#][0][width][,][.precision][type]]}`. Indexes start at 0, and `{{` is a brace.",
				"format('{} cost {:,.2f}', 'tea', 1234.5)", "tea cost 1,234.50")},
		{Name: "printf", Bind: bindTemplate(percentField, "%"),
			Doc: doc("printf(template, value, ...)", "The template with its fields filled, as in C: `%[index$][flags][width][.precision]type`. The flag `,` groups digits.",
				"printf('%-4s%05.1f%%', 'up', 2.5)", "up  002.5%")},
		{Name: "format_bytes", Aliases: []string{"formatReadableSize"}, Bind: function.Forms(function.Pure1(byteSize)),
			Doc: doc("format_bytes(count)", "A size in binary units, cut to one decimal.", "format_bytes(1536)", "1.5 KiB")},
		{Name: "error", Bind: function.Forms(function.ByRow(raise, types.Null, types.String).FailsIf(true).AsVolatile()),
			Doc: doc("error(message)", "Fails the query, for any row that reaches it.", "CASE WHEN 1 > 0 THEN error('too big') ELSE 1 END", "error: too big")},
	}
}

func raise(r *function.Row) error { return errors.New(strings.Clone(r.Text(0))) }

func byteSize(n int64) string {
	size, sign := types.Int128From(n).Abs().Lo, ""
	if n < 0 {
		sign = "-"
	}
	switch {
	case size == 1:
		return sign + "1 byte"
	case size < 1024:
		return fmt.Sprintf("%d bytes", n)
	}
	units := "KMGTP"
	for ; size >= 1<<20 && len(units) > 1; size >>= 10 {
		units = units[1:]
	}
	return fmt.Sprintf("%s%d.%d %ciB", sign, size>>10, size&1023*10>>10, units[0])
}

// fieldParser reads the field that s starts with, and returns its length, which is 0 if it is malformed.
// A field whose place is negative takes the next value.
type fieldParser func(s string) (f field, length int)

// bindTemplate binds a function whose template has fields. Any of the special characters stands for itself when doubled.
func bindTemplate(parse fieldParser, special string) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		if len(args) == 0 || !function.Match(args[:1], types.String) {
			return function.Bound{}, function.Mismatch("VARCHAR, value, ...")
		}
		values := function.Types(args[1:])
		return function.Compiler{Settings: []int{0}, Compile: func(settings []string) (function.RowFunc, error) {
			t, err := parseTemplate(settings[0], parse, special, values)
			return t.fill, err
		}}.Forms(types.String, len(args), slices.Concat([]types.Type{types.String}, values)...)(args)
	}
}

// template is fields with literal text around them.
type template struct {
	literals []string // one more than the fields
	fields   []field
}

func parseTemplate(s string, parse fieldParser, special string, values []types.Type) (t template, err error) {
	var literal []byte
	for next := 0; ; {
		at := strings.IndexAny(s, special)
		if at < 0 {
			t.literals = append(t.literals, string(literal)+s)
			return t, nil
		}
		if literal, s = append(literal, s[:at]...), s[at:]; len(s) > 1 && s[1] == s[0] {
			literal, s = append(literal, s[0]), s[2:]
			continue
		}
		f, length := parse(s)
		if length == 0 {
			return t, fmt.Errorf("the template has a malformed field at %s; write %c%[2]c for the character itself", function.Brief(s), s[0])
		}
		if f.place < 0 {
			f.place, next = next, next+1
		}
		if err := f.check(values); err != nil {
			return t, fmt.Errorf("the template's field %s %w", function.Brief(s[:length]), err)
		}
		t.literals, t.fields = append(t.literals, string(literal)), append(t.fields, f)
		literal, s = literal[:0], s[length:]
	}
}

func (t template) fill(r *function.Row) error {
	dst := append(r.Buffer(), t.literals[0]...)
	for i, f := range t.fields {
		if dst = append(f.append(dst, r.Value(1+f.place)), t.literals[i+1]...); len(dst) > function.MaxValueBytes {
			return function.ErrValueSize
		}
	}
	return r.SetBytes(dst)
}

// The numbers in a field have few enough digits that no field is giant.
var (
	bracePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\{(\d{0,5})(?::(?:([^{}])?([<>^]))?([-+ ]?#?0?)(\d{0,5})(,?)(?:\.(\d{1,5}))?([sdxXobceEfFgG%]?))?\}`)
	})
	percentPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^%(?:([1-9]\d{0,4})\$)?([-+ #0,]*)(\d{0,5})(?:\.(\d{1,5}))?l{0,2}([sdixXobceEfFgG])`)
	})
)

func numberOr(digits string, fallback int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return fallback
}

func braceField(s string) (field, int) {
	m := bracePattern().FindStringSubmatch(s)
	if m == nil {
		return field{}, 0
	}
	return field{
		place: numberOr(m[1], -1), fill: cmp.Or(m[2], " "), align: m[3], flags: m[4] + m[6],
		width: numberOr(m[5], 0), precision: numberOr(m[7], -1), verb: m[8],
	}, len(m[0])
}

func percentField(s string) (field, int) {
	m := percentPattern().FindStringSubmatch(s)
	if m == nil {
		return field{}, 0
	}
	f := field{
		place: numberOr(m[1], 0) - 1, fill: " ", flags: m[2], width: numberOr(m[3], 0), precision: numberOr(m[4], -1),
		verb: strings.Replace(m[5], "i", "d", 1), isC: true,
	}
	switch {
	case f.has('-'):
		f.align = "<"
	case !f.has('0') || f.verb == "s":
		f.align = ">"
	}
	return f, len(m[0])
}

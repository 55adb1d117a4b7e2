package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// field says how a template shows one value.
type field struct {
	place            int    // among the values
	fill, align      string // a character, and "<", ">", "^" or nothing
	flags            string // any of "+ #0,"
	width, precision int    // the latter is negative if absent
	verb             string // one character, or nothing
	isC              bool   // precision is an integer's least digits, and other bases show the two's complement
}

func (f field) has(flag byte) bool { return strings.IndexByte(f.flags, flag) >= 0 }

func (f field) wantsInteger() bool { return strings.ContainsAny(f.verb, "dxXobc") }

func (f field) wantsFloat() bool { return strings.ContainsAny(f.verb, "eEfFgG%") }

func (f field) check(values []types.Type) error {
	if f.place >= len(values) {
		return fmt.Errorf("has no value: there are only %d", len(values))
	}
	switch t := values[f.place]; {
	case t.Kind == types.KindNull:
	case f.wantsInteger() && !t.IsInteger() && t.Kind != types.KindBool && (t.Kind != types.KindDecimal || t.Scale > 0):
		return fmt.Errorf("needs an integer, not %s", t)
	case f.wantsFloat() && !t.IsNumeric():
		return fmt.Errorf("needs a number, not %s", t)
	}
	return nil
}

func (f field) append(dst []byte, v types.Value) []byte {
	if f.verb == "c" {
		return f.pad(dst, string(rune(min(max(v.Int(), -1), math.MaxInt32))), "<")
	}
	if f.verb == "s" || !v.Type.IsNumeric() && !f.wantsInteger() {
		s := v.String()
		if f.precision >= 0 {
			s = s[:skip(s, int64(f.precision))]
		}
		return f.pad(dst, s, "<")
	}
	digits, negative := strings.CutPrefix(f.number(v), "-")
	prefix := f.prefix(negative)
	if f.has(',') && !strings.ContainsAny(f.verb, "xXob") {
		digits = grouped(digits)
	}
	if f.has('0') && f.align == "" {
		digits = withZeros(digits, f.width-len(prefix))
	}
	return f.pad(dst, prefix+digits, ">")
}

func withZeros(digits string, width int) string {
	return strings.Repeat("0", max(width-len(digits), 0)) + digits
}

func (f field) prefix(negative bool) (prefix string) {
	switch {
	case negative:
		prefix = "-"
	case f.has('+'):
		prefix = "+"
	case f.has(' '):
		prefix = " "
	}
	switch {
	case f.has('#') && f.verb == "o":
		return prefix + "0"
	case f.has('#') && strings.ContainsAny(f.verb, "xXb"):
		return prefix + "0" + f.verb
	}
	return prefix
}

func (f field) number(v types.Value) string {
	switch {
	case f.wantsInteger():
		return f.integer(v)
	case f.verb == "" && f.precision < 0:
		return v.String()
	}
	x, precision := v.Float(), f.precision
	if !v.Type.IsFloat() {
		x = v.Bits.Float64(int(v.Type.Scale))
	}
	if precision < 0 {
		precision = 6
	}
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return v.String()
	case f.verb == "%":
		return strconv.FormatFloat(100*x, 'f', precision, 64) + "%"
	}
	return strconv.FormatFloat(x, strings.Replace(f.verb+"g", "F", "f", 1)[0], precision, 64)
}

func (f field) integer(v types.Value) string {
	n, base := v.Bits, [...]int{10, 16, 16, 8, 2}[strings.Index("dxXob", f.verb)]
	if f.isC && base != 10 && n.IsInt64() {
		n.Hi = 0
	}
	digits := n.Abs().Big().Text(base)
	if f.isC {
		digits = withZeros(digits, f.precision)
	}
	if f.verb == "X" {
		digits = strings.ToUpper(digits)
	}
	if n.Sign() < 0 {
		return "-" + digits
	}
	return digits
}

// grouped puts commas between the thousands of the digits that a number starts with.
func grouped(number string) string {
	whole := len(number) - len(strings.TrimLeft(number, "0123456789"))
	var text strings.Builder
	for i := range len(number) {
		if 0 < i && i < whole && (whole-i)%3 == 0 {
			text.WriteByte(',')
		}
		text.WriteByte(number[i])
	}
	return text.String()
}

func (f field) pad(dst []byte, s, align string) []byte {
	if f.align != "" {
		align = f.align
	}
	missing := max(f.width-int(count(s)), 0)
	before := missing * strings.Index("<^>", align) / 2
	dst = append(append(dst, strings.Repeat(f.fill, before)...), s...)
	return append(dst, strings.Repeat(f.fill, missing-before)...)
}

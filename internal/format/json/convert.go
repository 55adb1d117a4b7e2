package json

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const inferenceRemedy = "set sample_size = -1 to infer from every record, or name the column's type in the types option"

// anyValue reads any value into a row of any column, or says why it does not fit.
func (d *decoder) anyValue(c *column, i, row int) int {
	if d.isSpace(d.data[i]) { // the lead was longer than expected
		return d.value(c, d.skipSpace(i), row)
	}
	if d.hasWord(i, "null") {
		c.setNull(row)
		return i + len("null")
	}
	end := d.skip(i, c.depth)
	if end == failed {
		d.fault.key = c.path
		return failed
	}
	if c.method == readIgnored || d.convert(c, i, end, row) {
		return end
	}
	if c.given {
		return d.reject(i, c.path, fmt.Sprintf("%s does not fit the type %s", excerpt(d.data[i:end]), c.typ))
	}
	return d.reject(i, c.path, fmt.Sprintf("%s does not fit the inferred type %s: %s", excerpt(d.data[i:end]), c.typ, inferenceRemedy))
}

// excerpt cuts a value to a length that suits an error message.
func excerpt(value []byte) string {
	const maxBytes = 60
	if len(value) > maxBytes {
		value = append(value[:maxBytes:maxBytes], "..."...)
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(value), "")), " ")
}

// convert stores the valid value that is at [from, to), and reports whether it fits.
func (d *decoder) convert(c *column, from, to, row int) bool {
	switch token := d.data[from:to]; {
	case c.typ.Kind == types.KindString && c.anyAsText:
		if c.kept {
			d.setMadeText(c, row, d.appendCompact(d.scratch(), from, to))
		}
		return true
	case token[0] == '"':
		spelling := token[1 : len(token)-1]
		return d.convertString(c, d.meaning(spelling, bytes.IndexByte(spelling, '\\') >= 0), row)
	case isDigit(token[len(token)-1]) || isNonFinite(token):
		return convertNumber(c, token, row)
	}
	return false
}

// convertString takes for an inferred type just what inference would have given that type, and for a
// given type all that a cast from text takes.
func (d *decoder) convertString(c *column, text []byte, row int) bool {
	if c.typ.IsFloat() && isNonFinite(text) {
		return convertNumber(c, text, row)
	}
	if (c.typ.Kind == types.KindTimestamp || c.typ.Kind == types.KindDate) && convertMoment(c, parseMoment(text), row) {
		return true
	}
	if !c.casts {
		return false
	}
	if c.typ.Kind == types.KindDate {
		text = bytes.ReplaceAll(text, []byte("/"), []byte("-")) // Daft takes 2024/01/05 for one
	}
	value, err := types.Parse(borrow(text), c.typ)
	switch {
	case err != nil:
		return false
	case c.typ.Kind == types.KindBinary:
		d.setMadeText(c, row, value.Bytes)
	case c.typ.Kind == types.KindFloat32:
		set(c, row, float32(value.Float()))
	default:
		setBits(c, row, value.Bits)
	}
	return true
}

func convertMoment(c *column, m moment, row int) bool {
	if c.typ.Kind == types.KindDate {
		set(c, row, int32(m.seconds/types.SecondsPerDay))
		return m.form == formDate
	}
	count, exact := m.in(c.typ.Unit)
	set(c, row, count)
	return exact && m.form != formText && (m.form == formInstant) == (c.typ.Zone != "")
}

func convertNumber(c *column, number []byte, row int) bool {
	switch {
	case c.typ.Kind == types.KindFloat64:
		f, faithful := parseDouble(number)
		set(c, row, f)
		return faithful || c.casts && !math.IsInf(f, 0)
	case c.typ.Kind == types.KindFloat32:
		f, err := strconv.ParseFloat(borrow(number), 32)
		set(c, row, float32(f))
		return err == nil
	case c.typ.IsNumeric():
		n, ok := parseExact(number, c.typ, c.given && c.typ.Kind == types.KindDecimal)
		setBits(c, row, n)
		return ok
	}
	return false
}

// setBits stores an element that is the low bytes of bits.
func setBits(c *column, row int, bits types.Int128) {
	if width := c.typ.Layout().Width(); c.kept {
		copy(c.data.Items[row*width:][:width], vector.BytesOf([]types.Int128{bits}))
	}
}

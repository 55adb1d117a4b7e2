package printer

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"strings"
	"unicode"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Dialect is a way of writing CSV. Fields are quoted as RFC 4180 says, and each row ends in a line feed.
type Dialect struct {
	Separator     byte
	Quote, Escape byte // by default the quote is ", and escapes itself
	Header        bool
	Null          string // a value that is spelled the same is quoted
	// EscapeFormulas puts an apostrophe before text that a spreadsheet would run. It also quotes all text, as
	// the spreadsheet may split lines at another separator.
	EscapeFormulas bool
}

// CSV prints a header and the rows. NULL is an empty field, and empty text is "".
func CSV(w io.Writer, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
	return Dialect{Separator: ',', Header: true}.layout(schema).print(w, batches)
}

// NewEncoder returns an encoder of files in the dialect. Of the options it reads [CompressionOption].
func (d Dialect) NewEncoder(schema types.Schema, options format.Options) format.Encoder {
	return newEncoder(func() *layout { return d.layout(schema) }, options)
}

func (d Dialect) layout(schema types.Schema) *layout {
	l := &layout{null: d.Null, lineEnd: "\n"}
	d.Quote = cmp.Or(d.Quote, '"')
	d.Escape = cmp.Or(d.Escape, d.Quote)
	q := &quoter{Dialect: d, special: byteSet{'\n': true, '\r': true}}
	q.special[d.Separator], q.special[d.Quote], q.special[d.Escape] = true, true, true
	before := ""
	for _, column := range schema {
		l.header = q.appendText(append(l.header, before...), []byte(column.Name))
		l.before, l.cells = append(l.before, before), append(l.cells, q.cell(column.Type))
		before = string(rune(d.Separator))
	}
	if l.header = append(l.header, l.lineEnd...); !d.Header {
		l.header = nil
	}
	return l
}

type quoter struct {
	Dialect
	special byteSet
}

func (q *quoter) cell(t types.Type) cell {
	if t.Kind == types.KindString {
		return func(dst []byte, v *vector.Vector, element int) []byte { return q.appendText(dst, v.Bytes(element)) }
	}
	spell, quote := valueCell(t, types.Value.AppendText), q.appendField
	if t.Kind == types.KindBinary || t.IsNested() {
		quote = q.appendText
	} else if q.Null == "" && strings.IndexByte(",;|\t", q.Separator) >= 0 {
		return spell // never empty, and never holds what needs quotes
	}
	var text []byte
	return func(dst []byte, v *vector.Vector, element int) []byte {
		text = spell(text[:0], v, element)
		return quote(dst, text)
	}
}

// appendText appends a field that could hold anything.
func (q *quoter) appendText(dst, text []byte) []byte {
	switch {
	case !q.EscapeFormulas:
		return q.appendField(dst, text)
	case isFormula(text):
		return q.appendQuoted(q.appendEscaped(append(dst, q.Quote), '\''), text)
	}
	return q.appendQuoted(append(dst, q.Quote), text)
}

// isFormula allows for spreadsheets that trim a field first, or that take the full-width signs for the usual ones.
func isFormula(text []byte) bool {
	for _, r := range string(text) {
		if strings.ContainsRune("=+-@\t\r\n＝＋－＠", r) {
			return true
		}
		if !unicode.IsSpace(r) && !unicode.IsControl(r) {
			break
		}
	}
	return false
}

// appendField also quotes a leading #, which some readers take for the start of a comment, and mere spaces, which
// could make a row look blank.
func (q *quoter) appendField(dst, text []byte) []byte {
	blank := len(text) == 0 || text[0] <= ' ' && len(bytes.TrimLeft(text, " \t")) == 0
	if !blank && text[0] != '#' && !q.special.meets(text) && string(text) != q.Null {
		return append(dst, text...)
	}
	return q.appendQuoted(append(dst, q.Quote), text)
}

// appendQuoted appends what follows a field's opening quote.
func (q *quoter) appendQuoted(dst, text []byte) []byte {
	if bytes.IndexByte(text, q.Quote) < 0 && (q.Escape == q.Quote || bytes.IndexByte(text, q.Escape) < 0) {
		return append(append(dst, text...), q.Quote)
	}
	for _, b := range text {
		dst = q.appendEscaped(dst, b)
	}
	return append(dst, q.Quote)
}

func (q *quoter) appendEscaped(dst []byte, b byte) []byte {
	if b == q.Quote || b == q.Escape {
		dst = append(dst, q.Escape)
	}
	return append(dst, b)
}

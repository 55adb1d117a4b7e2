package printer

import (
	"bytes"
	"io"
	"iter"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// CSV prints a header and the rows, quoted as RFC 4180 says, with a line feed after each. NULL is an empty
// field, and empty text is "".
func CSV(w io.Writer, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
	l := layout{lineEnd: "\n"}
	before := ""
	for _, column := range schema {
		l.header = appendField(append(l.header, before...), []byte(column.Name))
		l.before, l.cells = append(l.before, before), append(l.cells, csvCell(column.Type))
		before = ","
	}
	l.header = append(l.header, l.lineEnd...)
	return l.print(w, batches)
}

func csvCell(t types.Type) cell {
	if t.Kind == types.KindString {
		return func(dst []byte, v *vector.Vector, element int) []byte { return appendField(dst, v.Bytes(element)) }
	}
	spell := valueCell(t, types.Value.AppendText)
	if t.Kind != types.KindBinary && !t.IsNested() {
		return spell // never empty, and never holds what needs quotes
	}
	var text []byte
	return func(dst []byte, v *vector.Vector, element int) []byte {
		text = spell(text[:0], v, element)
		return appendField(dst, text)
	}
}

var needsQuotes = byteSet{',': true, '"': true, '\n': true, '\r': true}

func appendField(dst, text []byte) []byte {
	if len(text) > 0 && !needsQuotes.meets(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for {
		before, after, found := bytes.Cut(text, []byte{'"'})
		dst = append(append(dst, before...), '"')
		if !found {
			return dst
		}
		dst, text = append(dst, '"'), after
	}
}

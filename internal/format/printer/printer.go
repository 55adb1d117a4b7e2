// Package printer writes a query's result as text: an aligned table for people, or CSV or JSON lines for programs.
// The encoders of CSV and JSON files are here too, so that a file holds just what would be printed.
//
// A printer writes nothing, not even a header, until the first rows or the end have arrived, so a query that
// fails at once leaves no output. Values are spelled as [types.Value] spells them; the loops here only skip its
// dispatch for the commonest types.
package printer

import (
	"io"
	"iter"
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Func reads a result to its end and prints it. It stops at the first error of the result or of w.
type Func func(w io.Writer, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error

// cell appends an element of a flat or constant vector, which is not NULL.
type cell func(dst []byte, v *vector.Vector, element int) []byte

// layout is a format that prints each row as soon as it has it.
type layout struct {
	header    []byte
	before    []string // what precedes each column's cell
	cells     []cell
	null      string
	lineEnd   string
	omitNulls bool // of JSON objects
}

// flushBytes is the usual capacity of a pipe.
const flushBytes = 64 << 10

func (l *layout) print(w io.Writer, batches iter.Seq2[*vector.Batch, error]) error {
	pending := l.header
	flush := func() (err error) {
		if len(pending) > 0 {
			_, err = w.Write(pending)
		}
		pending = pending[:0]
		return err
	}
	for batch, err := range batches {
		if err != nil {
			return err
		}
		for row := range batch.Len {
			if pending = l.appendRow(pending, batch, row); len(pending) >= flushBytes || row == batch.Len-1 {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

func (l *layout) appendRow(dst []byte, batch *vector.Batch, row int) []byte {
	if l.omitNulls {
		return l.appendKnown(dst, batch, row)
	}
	for i, column := range batch.Columns {
		if before := l.before[i]; len(before) == 1 { // saves a call
			dst = append(dst, before[0])
		} else {
			dst = append(dst, before...)
		}
		if v, element := column.Locate(row); v.Nulls != nil && v.Nulls[element] {
			dst = append(dst, l.null...)
		} else {
			dst = l.cells[i](dst, v, element)
		}
	}
	return append(dst, l.lineEnd...)
}

// Lines prints a result of one text column bare, a line for each row.
func Lines(w io.Writer, _ types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
	l := layout{before: []string{""}, cells: []cell{valueCell(types.String, types.Value.AppendText)}, lineEnd: "\n"}
	return l.print(w, batches)
}

// valueCell prints as spell does. Numbers that text and JSON spell alike go straight from the vector. For the
// other types that are not nested, one Value is refilled, so only nested cells allocate.
func valueCell(t types.Type, spell func(types.Value, []byte) []byte) cell {
	value := types.Value{Type: t}
	switch layout := t.Layout(); {
	case t.Kind == types.KindInt32:
		return integerCell[int32]
	case t.Kind == types.KindInt64:
		return integerCell[int64]
	case t.Kind == types.KindDecimal && layout == types.LayoutInt64:
		return func(dst []byte, v *vector.Vector, element int) []byte {
			return appendDecimal(dst, vector.Values[int64](v)[element], int(t.Scale))
		}
	case t.Kind == types.KindDate:
		return dateCell(spell)
	case layout == types.LayoutInt64, layout == types.LayoutFloat64:
		return func(dst []byte, v *vector.Vector, element int) []byte {
			value.Bits.Lo = vector.Values[uint64](v)[element]
			return spell(value, dst)
		}
	case layout == types.LayoutView:
		return func(dst []byte, v *vector.Vector, element int) []byte {
			value.Bytes = v.Bytes(element)
			return spell(value, dst)
		}
	}
	return func(dst []byte, v *vector.Vector, element int) []byte { return spell(v.Value(element), dst) }
}

func integerCell[T types.Signed](dst []byte, v *vector.Vector, element int) []byte {
	return appendDecimal(dst, int64(vector.Values[T](v)[element]), 0)
}

// appendDecimal appends n with a point before its last scale digits. It writes them in place, from the last.
func appendDecimal(dst []byte, n int64, scale int) []byte {
	rest := uint64(n)
	if n < 0 {
		dst, rest = append(dst, '-'), -rest
	}
	digits := bits.Len64(rest) * 1233 >> 12 // 1233/4096 is about log10(2), so this is right or one short
	if rest >= types.Pow10(digits).Lo {
		digits++
	}
	start, at := len(dst), len(dst)+max(digits, scale+1)+min(scale, 1)
	dst = slices.Grow(dst, at-start)[:at]
	if scale > 0 {
		for range scale {
			at--
			dst[at], rest = '0'+byte(rest%10), rest/10
		}
		at--
		dst[at] = '.'
	}
	for at--; at >= start; at-- {
		dst[at], rest = '0'+byte(rest%10), rest/10
	}
	return dst
}

// dateCell remembers the text of the days that it has seen. Most tables span few years, and any eleven fit
// with no two days in one slot.
func dateCell(spell func(types.Value, []byte) []byte) cell {
	type entry struct {
		day, size int32
		text      [24]byte // of a fixed size, so that it is copied without a call
	}
	var seen [1 << 12]entry
	return func(dst []byte, v *vector.Vector, element int) []byte {
		day := vector.Values[int32](v)[element]
		slot := &seen[int(day)&(len(seen)-1)]
		if slot.size == 0 || slot.day != day {
			slot.day, slot.size = day, int32(len(spell(types.IntValue(types.Date, int64(day)), slot.text[:0])))
		}
		dst = slices.Grow(dst, len(slot.text))
		*(*[len(slot.text)]byte)(dst[len(dst):cap(dst)]) = slot.text
		return dst[:len(dst)+int(slot.size)]
	}
}

// byteSet is a set of bytes, for testing text at one look-up a byte.
type byteSet [256]bool

func (s *byteSet) meets(text []byte) bool {
	for _, b := range text {
		if s[b] {
			return true
		}
	}
	return false
}

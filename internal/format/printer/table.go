package printer

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/width"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// How much is shown at each end of a long result, and of a long cell.
const (
	edgeRows  = 20
	edgeRunes = 30
)

const ellipsis = "…"

// Table prints the columns aligned under their names and types, and then the number of rows. It leaves out the
// middle of a long result and of a long cell, and keeps only what it will show.
func Table(w io.Writer, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
	var shown [][]string
	var total int64
	for batch, err := range batches {
		if err != nil {
			return err
		}
		for row := 0; row < batch.Len; row++ {
			if len(shown) >= edgeRows {
				row = max(row, batch.Len-edgeRows)
			}
			if shown = append(shown, tableRow(batch, row)); len(shown) > 2*edgeRows {
				shown = slices.Delete(shown, edgeRows, edgeRows+1)
			}
		}
		total += int64(batch.Len)
	}

	footer := humanize.Comma(total) + " rows"
	if total == 1 {
		footer = "1 row"
	} else if total > int64(len(shown)) {
		footer += fmt.Sprintf(", %d shown", len(shown))
		shown = slices.Insert(shown, edgeRows, slices.Repeat([]string{ellipsis}, len(schema)))
	}
	_, err := fmt.Fprintf(w, "%s(%s)\n", draw(schema, shown), footer)
	return err
}

func tableRow(batch *vector.Batch, row int) []string {
	cells := make([]string, len(batch.Columns))
	for i, column := range batch.Columns {
		cells[i] = display(abridged(column, row).String())
	}
	return cells
}

// abridged returns a row's value without the middles of its long texts and lists, which no cell would show.
func abridged(v *vector.Vector, row int) types.Value {
	if v.IsNull(row) || v.Type.Layout() < types.LayoutView {
		return v.Value(row)
	}
	v, row = v.Locate(row)
	value := types.Value{Type: v.Type}
	switch v.Type.Layout() {
	case types.LayoutView:
		const edgeBytes = utf8.UTFMax * (edgeRunes + 1)
		if value.Bytes = v.Bytes(row); len(value.Bytes) > 2*edgeBytes {
			value.Bytes = slices.Concat(value.Bytes[:edgeBytes], value.Bytes[len(value.Bytes)-edgeBytes:])
		}
	case types.LayoutSpan:
		span := vector.Values[vector.Span](v)[row]
		for i := 0; i < int(span.Len); i++ {
			if i == edgeRunes {
				i = max(i, int(span.Len)-edgeRunes)
			}
			value.Items = append(value.Items, abridged(v.Children[0], int(span.Start)+i))
		}
	default:
		for _, field := range v.Children {
			value.Items = append(value.Items, abridged(field, row))
		}
	}
	return value
}

// display returns text short enough for a cell, and with nothing in it that a terminal would act on.
func display(text string) string {
	head, tail := 0, len(text)
	for i := 0; i < edgeRunes && head < tail; i++ {
		_, first := utf8.DecodeRuneInString(text[head:])
		_, last := utf8.DecodeLastRuneInString(text[:tail])
		head, tail = head+first, tail-last
	}
	if head < tail {
		text = text[:head] + ellipsis + text[tail:]
	}
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func draw(schema types.Schema, rows [][]string) string {
	var names, typeNames []string
	for _, column := range schema {
		names, typeNames = append(names, display(column.Name)), append(typeNames, display(column.Type.String()))
	}
	rows = slices.Concat([][]string{names, typeNames}, rows)
	widths, rules := make([]int, len(schema)), make([]string, len(schema))
	for i := range schema {
		for _, row := range rows {
			widths[i] = max(widths[i], Width(row[i]))
		}
		rules[i] = strings.Repeat("─", widths[i]+2)
	}

	var out strings.Builder
	for n, row := range rows {
		for i, text := range row {
			if padding := strings.Repeat(" ", widths[i]-Width(text)); schema[i].Type.IsNumeric() {
				row[i] = padding + text
			} else if i < len(row)-1 {
				row[i] = text + padding
			}
		}
		out.WriteString(" " + strings.Join(row, " │ ") + "\n")
		if n == 1 {
			out.WriteString(strings.Join(rules, "┼") + "\n")
		}
	}
	return out.String()
}

// Width returns how many columns of a terminal text takes.
func Width(text string) int {
	columns := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}

package printer

import (
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// How much is shown at each end of a long result, and of a long cell.
const (
	edgeRows  = 20
	edgeRunes = 30
)

// leastWidth is how far a column of text is squeezed before columns are left out.
const leastWidth = 16

const ellipsis = "…"

// Table prints the columns aligned under their names and types, and then the number of rows. It leaves out the
// middle of a long result and of a long cell, and keeps only what it will show.
func Table(w io.Writer, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
	return TableWithin(math.MaxInt32, w, schema, batches)
}

// TableWithin is [Table] for a screen of some width. It squeezes text, and then leaves out the middle columns.
func TableWithin(screen int, w io.Writer, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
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
	table, columns := draw(schema, shown, screen)
	if columns < len(schema) {
		footer += fmt.Sprintf("; %d columns, %d shown", len(schema), columns)
	}
	_, err := fmt.Fprintf(w, "%s(%s)\n", table, footer)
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
	return escape(text, "")
}

// draw lays out rows under a header, within the width of a screen, and says how many columns that had room for.
func draw(schema types.Schema, rows [][]string, screen int) (table string, columns int) {
	var names, typeNames []string
	for _, column := range schema {
		names, typeNames = append(names, display(column.Name)), append(typeNames, display(column.Type.String()))
	}
	rows = slices.Concat([][]string{names, typeNames}, rows)
	needs, wants := make([]int, len(schema)), make([]int, len(schema))
	for i, column := range schema {
		for n, row := range rows {
			width := max(Width(row[i]), 1)
			if wants[i] = max(wants[i], width); n < 2 || column.Type.Layout() >= types.LayoutView { // part of a number or a time would mislead
				width = min(width, leastWidth)
			}
			needs[i] = max(needs[i], width)
		}
	}
	widths := fit(screen, needs, wants)

	var out strings.Builder
	for n, row := range rows {
		var cells, rules []string
		for i, text := range row {
			width := widths[i]
			switch {
			case width == 0 && widths[i-1] == 0:
				continue
			case width == 0:
				text, width = ellipsis, Width(ellipsis)
			case n == 0:
				columns++
			}
			text = squeeze(text, width)
			if padding := strings.Repeat(" ", width-Width(text)); schema[i].Type.IsNumeric() {
				text = padding + text
			} else if i < len(row)-1 {
				text += padding
			}
			cells, rules = append(cells, text), append(rules, strings.Repeat("─", width+2))
		}
		out.WriteString(" " + strings.Join(cells, " │ ") + "\n")
		if n == 1 {
			out.WriteString(strings.Join(rules, "┼") + "\n")
		}
	}
	return out.String(), columns
}

package printer

import (
	"io"
	"iter"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func within(screen int) Func {
	return func(w io.Writer, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
		return TableWithin(screen, w, schema, batches)
	}
}

func TestNarrowScreensSqueezeTextAndThenDropColumns(t *testing.T) {
	number, text := column(t, types.Int64, "1234567890123456789"), column(t, types.String, "日本語のとても長い文字列です")
	expect(t, printed(t, within(41), "n text", batchOf(number, text)),
		"                   n │ text",
		"              BIGINT │ VARCHAR",
		"─────────────────────┼───────────────────",
		" 1234567890123456789 │ 日本語の…字列です",
		"(1 row)")
	expect(t, printed(t, within(47), "a b c d", batchOf(number, number, number, number)),
		"                   a │ … │                   d",
		"              BIGINT │ … │              BIGINT",
		"─────────────────────┼───┼─────────────────────",
		" 1234567890123456789 │ … │ 1234567890123456789",
		"(1 row; 4 columns, 2 shown)")
}

func TestTablesFitAndAreHarmless(outer *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "word ", "日", "👩‍👩‍👧", "e\u0301", "\x1b[2J", "\u009b", "\u202e", "\r", "\xff"}), 0, 30)
	rapid.Check(outer, func(t *rapid.T) {
		screen := rapid.IntRange(8, 200).Draw(t, "screen")
		var columns []*vector.Vector
		for _, cell := range rapid.SliceOfN(pieces, 1, 12).Draw(t, "cells") {
			columns = append(columns, vector.FromValues(types.String, types.StringValue(strings.Join(cell, ""))))
		}
		lines := strings.Split(printed(outer, within(screen), strings.Repeat("c ", len(columns)), batchOf(columns...)), "\n")
		for _, line := range lines[:4] {
			if Width(line) > screen || strings.ContainsFunc(line, unicode.IsControl) || strings.Contains(line, "\u202e") {
				t.Fatalf("%q on a screen of %d", line, screen)
			}
		}
	})
}

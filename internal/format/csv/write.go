package csv

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// WriteOptions returns the options that [NewEncoder] takes.
func WriteOptions() []format.Option {
	return []format.Option{
		{Name: "separator", Aliases: []string{"sep", "delim", "delimiter"}, Type: types.String, Doc: "one character; a comma by default"},
		{Name: "quote", Type: types.String, Doc: "the character around a field that needs it; a double quote by default"},
		{Name: "escape", Type: types.String, Doc: "the character before a quote inside a field; that quote by default"},
		{Name: "header", Type: types.Bool, Doc: "whether the first line names the columns; true by default"},
		{Name: "null", Aliases: []string{"nullstr"}, Type: types.String, Doc: "the text for NULL; empty by default"},
		{Name: "escape_formulas", Type: types.Bool, Doc: "whether to keep a spreadsheet from running text as a formula"},
		printer.CompressionOption(),
	}
}

// marks are the characters that can quote or escape: punctuation that no number, date or time is spelled with.
const marks = "\"'`\\|^~$%&*!?@=#_;<>"

func isMark(b byte) bool { return strings.IndexByte(marks, b) >= 0 }

// NewEncoder returns an encoder of CSV files.
func NewEncoder(schema types.Schema, options format.Options) (format.Encoder, error) {
	quote := options.String("quote", `"`)
	escape := options.String("escape", quote)
	if len(quote) != 1 || len(escape) != 1 || !isMark(quote[0]) || !isMark(escape[0]) {
		return nil, fmt.Errorf("options quote and escape each take one of %s, not %q and %q", marks, quote, escape)
	}
	reserved := quote + escape + "\r\n"
	separator, null := strings.ReplaceAll(options.String("separator", ","), `\t`, "\t"), options.String("null", "")
	if len(separator) != 1 || separator[0] >= utf8.RuneSelf || strings.Contains(reserved, separator) {
		return nil, fmt.Errorf("option separator takes one ASCII character other than a quote or a line break, not %q", separator)
	}
	if strings.ContainsAny(null, reserved+separator) {
		return nil, fmt.Errorf("option null cannot hold the separator, a quote or a line break, as %q does", null)
	}
	return printer.Dialect{
		Separator: separator[0], Quote: quote[0], Escape: escape[0],
		Header: options.Bool("header", true), Null: null, EscapeFormulas: options.Bool("escape_formulas", false),
	}.NewEncoder(schema, options), nil
}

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
		{Name: "header", Type: types.Bool, Doc: "whether the first line names the columns; true by default"},
		{Name: "null", Aliases: []string{"nullstr"}, Type: types.String, Doc: "the text for NULL; empty by default"},
		{Name: "escape_formulas", Type: types.Bool, Doc: "whether to keep a spreadsheet from running text as a formula"},
		printer.CompressionOption(),
	}
}

// NewEncoder returns an encoder of CSV files.
func NewEncoder(schema types.Schema, options format.Options) (format.Encoder, error) {
	const reserved = "\"\r\n"
	separator, null := strings.ReplaceAll(options.String("separator", ","), `\t`, "\t"), options.String("null", "")
	if len(separator) != 1 || separator[0] >= utf8.RuneSelf || strings.Contains(reserved, separator) {
		return nil, fmt.Errorf("option separator takes one ASCII character other than a quote or a line break, not %q", separator)
	}
	if strings.ContainsAny(null, reserved+separator) {
		return nil, fmt.Errorf("option null cannot hold the separator, a quote or a line break, as %q does", null)
	}
	return printer.Dialect{
		Separator: separator[0], Header: options.Bool("header", true), Null: null, EscapeFormulas: options.Bool("escape_formulas", false),
	}.NewEncoder(schema, options), nil
}

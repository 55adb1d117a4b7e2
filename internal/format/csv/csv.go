// Package csv reads and writes delimited text.
//
// Opening a file settles three things, each from the options or else from the text: its dialect (the
// separator and quotes), its layout (where the table starts, and whether it has a header), and each
// column's type and spelling. Whatever is inferred loses nothing: a value that the inferred type would
// change is a bad row, and a spelling with two meanings is an error.
//
// A record belongs to the split in which it starts. Whether a split begins inside quotes is worked out
// from the text before it, never guessed; see [boundaries]. A reader cuts a window of records into fields
// in one pass over their separators, and parses a field only when its row and column are asked for.
package csv

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Format describes CSV to the engine.
func Format() format.Format {
	return format.Format{
		Name: "csv", Extensions: []string{".csv", ".tsv"}, Compressible: true,
		ReadOptions: readOptions(), Open: open, WriteOptions: WriteOptions(), NewEncoder: NewEncoder,
	}
}

func readOptions() []format.Option {
	text, texts := types.String, types.List(types.String)
	return textfile.ReadOptions([]format.Option{
		{Name: "delim", Aliases: []string{"sep", "delimiter", "separator"}, Type: text, Doc: "the character between fields"},
		{Name: "quote", Type: text, Doc: "the character around a field, or '' for none"},
		{Name: "escape", Type: text, Doc: "the character before a quote inside a quoted field"},
		{Name: "comment", Type: text, Doc: "the character that starts a line to leave out"},
		{Name: "header", Type: types.Bool, Doc: "whether the first row names the columns"},
		{Name: "skip", Type: types.Int64, Doc: "how many lines come before the table"},
		{Name: "trim", Type: types.Bool, Doc: "whether spaces around unquoted text are padding"},
		{Name: "keep_blank_rows", Type: types.Bool, Doc: "whether a row of only separators is a row of NULLs"},
		{Name: "null_padding", Type: types.Bool, Doc: "whether a short row is filled with NULLs"},
		{Name: "nullstr", Aliases: []string{"null"}, Type: texts, Doc: "the texts that stand for NULL"},
		{Name: "columns", NamesTypes: true, Doc: "the names and types of all columns"},
		{Name: "names", Aliases: []string{"column_names"}, Type: texts, Doc: "the names of the first columns"},
		{Name: "types", Aliases: []string{"dtypes", "column_types"}, NamesTypes: true, Doc: "the types of some columns"},
		{Name: "all_varchar", Type: types.Bool, Doc: "whether columns without a given type are text"},
		{Name: "sample_size", Type: types.Int64, Doc: "how many of the first rows to infer types from, or -1 for all"},
		{Name: "decimal_separator", Type: text, Choices: []string{".", ","}, Doc: "the character before a fraction"},
		{Name: "thousands", Aliases: []string{"thousands_separator"}, Type: text, Doc: "the character between groups of digits"},
		{Name: "dateformat", Aliases: []string{"date_format"}, Type: text, Doc: "how dates are spelled, such as %d/%m/%Y"},
		{Name: "timestampformat", Aliases: []string{"timestamp_format"}, Type: text, Doc: "how timestamps are spelled"},
	}...)
}

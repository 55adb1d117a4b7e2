package daft

import (
	"regexp"
	"sync"
)

// remedies has what the engine's errors advise in terms of SQL or of the command line, and how Python does it.
var remedies = sync.OnceValue(func() (all []remedy) {
	for _, pair := range [][2]string{
		{`set types = \{('(?:[^']|'')*'): ('[^']*')\}(, or set nullstr if it means NULL)?`, `pass schema={$1: $2}`},
		{`set sample_size = -1 to infer from all, or `, ``},
		{`set sample_size = -1 to infer from every record, or name the column's type in the types option`, `give the column's type in schema`},
		{`(\.[ct]sv\b.*) \(on_error = 'skip' leaves such rows out\)`, `$1 (ignore_corrupt_files=True leaves such rows out)`},
		{`\(on_error = 'skip' leaves such rows out\)`, `(in tailrace.sql, the reader's on_error = 'skip' leaves such rows out)`},
		{`set null_padding = true`, `pass allow_variable_columns=True`},
		{`, or set delim or skip`, `, or pass another delimiter`},
		{`set escape, or set quote = '' if`, `pass escape_char, or pass quote="" if`},
		{`set quote = '' if`, `pass quote="" if`},
		{`name them all in option columns`, `name them all in schema, with infer_schema=False`},
		{`the options name`, `the schema has`},
		{`set the encoding option, for example encoding = 'windows-1252'`, `read_text and the readers of tailrace.sql take an encoding, such as 'windows-1252'`},
		{`may have its day or its month first: set dateformat to '([^']*)' or '([^']*)'`, `may have its day or its month first: read it as text, and use to_date with "$1" or "$2"`},
		{`set (records|format) = (false|'concatenated')`, `use read_json in tailrace.sql with $1 = $2`},
		{`list them all in the option fields`, `list them all in the option fields of read_webdataset in tailrace.sql`},
		{`as in filename = 'source'`, `as in file_path_column="source"`},
		{`give \S+ another type in hive_types, or set hive_partitioning = false`, `pass hive_partitioning=False`},
		{`cast before UNION ALL`, `cast before concat`},
		{`use read_lines or read_blob`, `leave out whole_text, or use read_blob`},
		{`set mode to append, overwrite or overwrite_partitions`, `pass write_mode="append", "overwrite" or "overwrite-partitions"`},
		{`set mode to overwrite`, `pass write_mode="overwrite"`},
		{`set partition_by to match, or mode to overwrite`, `pass the same partition_cols, or write_mode="overwrite"`},
		{`set format to match, or mode to overwrite`, `write that format, or pass write_mode="overwrite"`},
		{`give them in the environment or to the session`, `give them in the environment or in an IOConfig`},
		{`nullif\(divisor, 0\) gives`, `dividing by when(divisor != 0, divisor) gives`},
		{`must be in GROUP BY or inside`, `must be a group key or inside`},
		{`is not allowed in WHERE`, `is not allowed in a filter`},
		{`cast its argument to DOUBLE`, `cast its argument to float64`},
	} {
		all = append(all, remedy{regexp.MustCompile(pair[0]), pair[1]})
	}
	return all
})

type remedy struct {
	pattern *regexp.Regexp
	instead string
}

var flags = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(raise(?: it with)?|or) --(memory|spill)-limit`) })

// Reword returns an error's message with the remedies that Python has. Those of SQL stay if the user has written any.
func Reword(message string, hasSQL bool) string {
	message = flags().ReplaceAllString(message, "$1 set_execution_config(${2}_limit=...)")
	if !hasSQL {
		for _, r := range remedies() {
			message = r.pattern.ReplaceAllString(message, r.instead)
		}
	}
	return message
}

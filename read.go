package tailrace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Read is the rows of files whose extension gives their format, in the order of their paths. Each path is a file,
// a directory, a glob or a URL. The files are listed and read each time that the plan runs.
//
// Columns are united by name, and key=value directories beneath a path become columns too. [ReadWith] takes options.
func Read(paths ...string) DataFrame { return ReadWith(ReadOptions{}, paths...) }

// ReadParquet is [Read] for Parquet files of any extension.
func ReadParquet(paths ...string) DataFrame {
	return ReadWith(ReadOptions{Format: "parquet"}, paths...)
}

// ReadCSV is [Read] for CSV files of any extension. The separator, header and types are inferred.
func ReadCSV(paths ...string) DataFrame { return ReadWith(ReadOptions{Format: "csv"}, paths...) }

// ReadJSON is [Read] for JSON lines or arrays of any extension.
func ReadJSON(paths ...string) DataFrame { return ReadWith(ReadOptions{Format: "json"}, paths...) }

// ReadIPC is [Read] for Arrow IPC files or streams of any extension.
func ReadIPC(paths ...string) DataFrame { return ReadWith(ReadOptions{Format: "ipc"}, paths...) }

// ReadText is a row for each line of some files.
func ReadText(paths ...string) DataFrame { return ReadWith(ReadOptions{Format: "text"}, paths...) }

// ReadFiles is a row for each file, with the columns path, size, modified and content. A file is read only if
// its content is used.
func ReadFiles(paths ...string) DataFrame { return ReadWith(ReadOptions{Format: "blob"}, paths...) }

// ListFiles is [ReadFiles] without the content.
func ListFiles(paths ...string) DataFrame { return read("glob", nil, paths) }

// ReadOptions say how [ReadWith] reads. The zero value is ready to use.
type ReadOptions struct {
	// Format is "parquet", "csv", "json", "ipc", "text" or "blob". By default the extension picks it.
	Format string
	// PathColumn, unless empty, names a column that is added to hold the path of each row's file.
	PathColumn string
	// Partitions says which key=value directories become columns.
	Partitions Partitions
	// PartitionTypes gives the types of some partition keys. The others are inferred.
	PartitionTypes map[string]DataType
	// SchemaFromFirstFile takes the columns from the first file, so that the others are opened only to be read.
	SchemaFromFirstFile bool

	// SkipBadRows leaves out the rows that cannot be read, rather than failing. See [WithSkippedRows].
	SkipBadRows bool
	// Rejects is the path of a file that gets those rows, as JSON lines. It implies SkipBadRows.
	Rejects string

	// Types gives the types of some columns of CSV or JSON. The others are inferred.
	Types map[string]DataType
	// Encoding is that of CSV, JSON or text, such as "windows-1252". It is UTF-8 by default.
	Encoding string
	// CSV holds the usual options of that format.
	CSV CSVOptions
	// FormatOptions are any others, named as in SQL: {"sample_size": -1}, for one.
	FormatOptions map[string]any
}

// Partitions says which directories of the form key=value become columns.
type Partitions int

// The choices of directories.
const (
	PartitionsBeneath Partitions = iota // those beneath the directory that was named, or from a glob's first wildcard on
	AllPartitions                       // all in a file's path
	NoPartitions
)

// CSVOptions describe a CSV file. What is left empty is inferred.
type CSVOptions struct {
	Separator        string
	Header           *bool    // whether the first row names the columns: new(true) or new(false)
	Names            []string // of the first columns
	SkipLines        int      // before the table
	Nulls            []string // the texts that stand for NULL
	DecimalSeparator string   // "." or ","
	DateFormat       string   // such as "%d/%m/%Y"
	TimestampFormat  string
}

// ReadWith is [Read] with options.
func ReadWith(options ReadOptions, paths ...string) DataFrame {
	function := "read"
	switch options.Format {
	case "":
	case "parquet", "csv", "json", "ipc", "arrow", "text", "blob":
		function += "_" + options.Format
	default:
		return failed(fmt.Errorf("unknown format %q: use parquet, csv, json, ipc, text or blob", options.Format))
	}
	return read(function, options.named(), paths)
}

func read(function string, options namedOptions, paths []string) DataFrame {
	if len(paths) == 0 {
		return failed(errors.New("nothing to read: give at least one path"))
	}
	var df DataFrame
	call := &unbound.TableCall{Function: function, Args: []unbound.Expr{df.use(Lit(paths))}}
	for _, option := range options {
		call.Options = append(call.Options, unbound.Item{Alias: unbound.Name{Text: option.alias}, Expr: df.use(option)})
	}
	return df.then(call)
}

// namedOptions are constants, each with the name that SQL gives the option as its alias.
type namedOptions []Expr

func (o ReadOptions) named() (named namedOptions) {
	named.add("filename", o.PathColumn)
	if o.Partitions != PartitionsBeneath || len(o.PartitionTypes) > 0 {
		named.add("hive_partitioning", new(o.Partitions != NoPartitions))
	}
	named.addTypes("hive_types", o.PartitionTypes)
	if o.SchemaFromFirstFile {
		named.add("union_by_name", new(false))
	}
	if o.SkipBadRows {
		named.add("on_error", "skip")
	}
	named.add("rejects", o.Rejects)
	named.addTypes("types", o.Types)
	named.add("encoding", o.Encoding)
	named.add("delim", o.CSV.Separator)
	named.add("header", o.CSV.Header)
	named.add("names", o.CSV.Names)
	named.add("skip", o.CSV.SkipLines)
	named.add("nullstr", o.CSV.Nulls)
	named.add("decimal_separator", o.CSV.DecimalSeparator)
	named.add("dateformat", o.CSV.DateFormat)
	named.add("timestampformat", o.CSV.TimestampFormat)
	for _, name := range slices.Sorted(maps.Keys(o.FormatOptions)) {
		named = append(named, Lit(o.FormatOptions[name]).Alias(name))
	}
	return named
}

// add adds an option unless it is its type's zero value.
func (o *namedOptions) add(name string, value any) {
	if !reflect.ValueOf(value).IsZero() {
		*o = append(*o, Lit(value).Alias(name))
	}
}

// addTypes adds a struct with a NULL of each type, since not every type has a name that SQL can parse.
func (o *namedOptions) addTypes(name string, given map[string]DataType) {
	if len(given) == 0 {
		return
	}
	var e Expr
	var fields []types.Field
	var nulls []types.Value
	for _, column := range slices.Sorted(maps.Keys(given)) {
		t := given[column]
		e.fail(t.err)
		fields, nulls = append(fields, types.Field{Name: column, Type: t.t}), append(nulls, types.NullValue(t.t))
	}
	e.node = &unbound.Literal{Value: types.Value{Type: types.Struct(fields...), Items: nulls}}
	*o = append(*o, e.Alias(name))
}

// SkippedRows sums up the bad rows, or else the blank and title rows of CSV, that one run of a plan left out of
// one file. A file can be reported once for each.
type SkippedRows struct {
	Path string
	Rows int64
	// The first of them. Column is empty if the whole row is at fault.
	Line           int64
	Column, Reason string
}

// WithSkippedRows returns a context under which a run, as it ends, calls report for each file of which it left rows
// out. Under any other context it logs a warning with [log/slog], so that no row disappears in silence.
func WithSkippedRows(ctx context.Context, report func(SkippedRows)) context.Context {
	return engine.WithBadRows(ctx, func(file format.Skipped) {
		report(SkippedRows{file.First.File, file.Rows, file.First.Line, file.First.Column, file.First.Reason})
	})
}

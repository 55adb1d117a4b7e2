package format

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Env is what the formats may use during one query.
type Env struct {
	Storage *storage.Client
	Pool    *memory.Pool
	Threads int
	BadRows *BadRows
	// ParseType reads the name of a type as SQL spells it.
	ParseType func(string) (types.Type, error)
}

// Format is a way of keeping a table in a file.
type Format struct {
	Name         string
	Extensions   []string // in lower case and with their dots, the usual one first
	Compressible bool     // whether a name may go on with .gz or .zst
	Columnar     bool     // whether reading some columns spares the others' bytes

	// The format's own options. Those that all readers have are not listed.
	ReadOptions, WriteOptions []Option

	// Open reads what it must of one file. Its errors name the file. It may be called for thousands of files,
	// many at once. A file that is too empty to have columns gives a table with none.
	Open func(context.Context, *Env, storage.File, Options) (Table, error)
	// OpenAll stands in for Open where the files are the parts of one table, and mean nothing apart.
	OpenAll func(context.Context, *Env, Source) (Table, error)
	// NewEncoder is nil if the format cannot be written.
	NewEncoder func(types.Schema, Options) (Encoder, error)
}

// Matches reports whether a path or URL has one of the format's extensions, in any case.
func (f Format) Matches(path string) bool {
	if strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://") {
		path, _, _ = strings.Cut(path, "?")
	}
	path = strings.ToLower(path)
	if f.Compressible {
		path = strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zst")
	}
	return slices.ContainsFunc(f.Extensions, func(extension string) bool { return strings.HasSuffix(path, extension) })
}

// Encoder writes any number of files of one schema, and is safe for concurrent use.
type Encoder interface {
	NewFile(w io.Writer) (FileWriter, error)
	// PartRows returns how many rows fill a part.
	PartRows() int
}

// FileWriter writes one file out of parts, which are encoded in parallel and appended in order.
type FileWriter interface {
	// NewPart returns an empty part. It is safe for concurrent use.
	NewPart(*memory.Account) Part
	// Append writes a sealed part. It is called in row order, one part at a time.
	Append(Part) error
	// Close ends the file, and leaves the writer beneath it open.
	Close() error
}

// Part is a run of rows of a file, such as a row group or a block of lines. One goroutine uses it at a time.
type Part interface {
	Write(*vector.Batch) error
	// Size returns about how many bytes a sealed part will take in the file.
	Size() int
	// Seal finishes the encoding, so that little is left for [FileWriter.Append] to do.
	Seal() error
	// Release frees the part's memory, whether or not it was appended.
	Release()
}

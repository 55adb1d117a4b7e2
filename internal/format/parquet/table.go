// Package parquet reads Parquet files, and has the package encode write them. A split is a row group.
//
// Libraries parse most of the Thrift, and undo the compression. Pages are decoded here, so that dictionaries
// survive, values are borrowed from the page that holds them, and nothing is decoded for rows that a
// filter has dropped. From the top down:
//
//	pruner      finds the rows of a row group that statistics, Bloom filters and the page index leave
//	reader      cuts those rows into windows, and assembles nested columns from their leaves
//	leafReader  follows one column chunk, and catches up with the window only when asked for it
//	pager       walks a chunk's page headers, and fetches the bodies that are wanted
//	runs        decodes levels and dictionary codes
//	plain       gives random access to PLAIN values; other encodings are first rewritten as PLAIN
//
// An entry is one position in a chunk's levels: a value, a NULL or an empty list. A window never
// crosses a page of a column that has no lists, so each vector has one source and can borrow from it.
//
// Every length, count, code and level in a file is checked before it is used. Lower layers leave it
// to the reader to name the file and column in errors.
package parquet

import (
	"context"
	"fmt"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/parquet/encode"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// table is a file's footer.
type table struct {
	storage.File
	storage *storage.Client
	schema  types.Schema
	columns []*node
	rows    []int64 // of each row group
	chunks  chunks

	fetchIndex sync.Once // of a remote file
	index      []byte
	indexAt    storage.Range
}

// Format describes Parquet.
func Format() format.Format {
	return format.Format{
		Name: "parquet", Extensions: []string{".parquet", ".parq", ".pq"}, Columnar: true, Open: Open,
		WriteOptions: encode.Options(), NewEncoder: encode.New,
	}
}

// Open reads the footer of a file.
func Open(ctx context.Context, env *format.Env, file storage.File, options format.Options) (format.Table, error) {
	t := &table{File: file, storage: env.Storage}
	if err := t.readMetadata(ctx, options); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	return t, nil
}

func (t *table) chunk(split int, leaf *node) *chunk {
	return &t.chunks.at(split, leaf).Meta
}

func (t *table) Exact() bool { return true }

func (t *table) Schema() types.Schema { return t.schema }

func (t *table) Splits() int { return len(t.rows) }

func (t *table) Rows(split int) int64 { return t.rows[split] }

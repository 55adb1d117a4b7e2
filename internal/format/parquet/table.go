// Package parquet reads Parquet files. A split is a row group.
//
// Libraries parse the Thrift and undo the compression. Pages are decoded here, so that dictionaries
// survive, values are borrowed from the page that holds them, and nothing is decoded for rows that a
// filter has dropped. From the top down:
//
//	reader      cuts a row group into windows, and assembles nested columns from their leaves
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

type table struct {
	storage *storage.Client
	schema  types.Schema
	splits  []split
	stats   []func() []format.Stats // for each column, converted on first use
}

type split struct {
	file  *file
	group int
}

func (s split) rowGroup() *rowGroup { return &s.file.groups[s.group] }

func (s split) chunk(leaf *node) *chunk { return &s.rowGroup().Columns[leaf.ordinal].Meta }

// Format describes Parquet.
func Format() format.Format {
	return format.Format{Name: "parquet",
		Extensions: []string{".parquet", ".parq", ".pq"}, Open: Open,
		WriteOptions: encode.Options(), NewEncoder: encode.New,
	}
}

// Open reads the footer of a file.
func Open(ctx context.Context, env *format.Env, listed storage.File, _ format.Options) (format.Table, error) {
	f, err := openFile(ctx, env.Storage, listed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", listed.Path, err)
	}
	t := &table{storage: env.Storage}
	for i, column := range f.columns {
		t.schema = append(t.schema, types.Field{Name: column.name, Type: column.typ})
		t.stats = append(t.stats, sync.OnceValue(func() []format.Stats { return t.columnStats(i) }))
	}
	for group := range f.groups {
		t.splits = append(t.splits, split{f, group})
	}
	return t, nil
}

func (t *table) Exact() bool { return true }

func (t *table) Schema() types.Schema { return t.schema }

func (t *table) Splits() int { return len(t.splits) }

func (t *table) Rows(split int) int64 { return t.splits[split].rowGroup().Rows }

func (t *table) Stats(split, column int) format.Stats { return t.stats[column]()[split] }

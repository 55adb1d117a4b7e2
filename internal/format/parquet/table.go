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
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

type table struct {
	schema types.Schema
	splits []split
	stats  []func() []format.Stats // for each column, converted on first use
}

type split struct {
	file  *file
	group int
}

func (s split) rowGroup() *rowGroup { return &s.file.groups[s.group] }

func (s split) chunk(leaf *node) *chunk { return &s.rowGroup().Columns[leaf.ordinal].Meta }

// Open reads the footers of a source's files. It is a [format.Opener]. The first file gives the order of
// the columns, and the others must have the same names and types.
func Open(ctx context.Context, source format.Source) (format.Table, error) {
	files, err := openFiles(ctx, source)
	if err != nil {
		return nil, err
	}
	t := &table{}
	for i, column := range files[0].columns {
		t.schema = append(t.schema, types.Field{Name: column.name, Type: column.typ})
		t.stats = append(t.stats, sync.OnceValue(func() []format.Stats { return t.columnStats(i) }))
	}
	for _, f := range files {
		if err := f.align(files[0]); err != nil {
			return nil, err
		}
		for group := range f.groups {
			t.splits = append(t.splits, split{f, group})
		}
	}
	return t, nil
}

func openFiles(ctx context.Context, source format.Source) ([]*file, error) {
	if len(source.Files) == 0 {
		return nil, fmt.Errorf("%s: no files", source.Name)
	}
	files := make([]*file, len(source.Files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0)) // some wait for the disk while others parse
	for i, listed := range source.Files {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if files[i], err = openFile(listed); err != nil {
				return fmt.Errorf("%s: %w", listed.Path, err)
			}
			return nil
		})
	}
	return files, group.Wait()
}

// align puts f's columns in the order of first's.
func (f *file) align(first *file) error {
	byName := make(map[string][]*node, len(f.columns))
	for _, column := range f.columns {
		byName[column.name] = append(byName[column.name], column)
	}
	const remedy = "read them apart and combine the results"
	aligned := make([]*node, len(first.columns))
	for i, want := range first.columns {
		found := byName[want.name]
		if len(found) == 0 {
			return fmt.Errorf("column %q is in %s but not in %s: %s", want.name, first.Path, f.Path, remedy)
		}
		if !found[0].typ.Equal(want.typ) {
			return fmt.Errorf("column %q is %s in %s but %s in %s: %s", want.name, want.typ, first.Path, found[0].typ, f.Path, remedy)
		}
		aligned[i], byName[want.name] = found[0], found[1:]
	}
	if extra := slices.IndexFunc(f.columns, func(c *node) bool { return len(byName[c.name]) > 0 }); extra >= 0 {
		return fmt.Errorf("column %q is in %s but not in %s: %s", f.columns[extra].name, f.Path, first.Path, remedy)
	}
	f.columns = aligned
	return nil
}

func (t *table) Schema() types.Schema { return t.schema }

func (t *table) Splits() int { return len(t.splits) }

func (t *table) Rows(split int) int64 { return t.splits[split].rowGroup().Rows }

func (t *table) Stats(split, column int) format.Stats { return t.stats[column]()[split] }

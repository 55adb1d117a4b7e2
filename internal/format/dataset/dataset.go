// Package dataset makes one table of many files of one format.
package dataset

import (
	"context"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Open returns the table of a source's files.
func Open(ctx context.Context, env *format.Env, f format.Format, source format.Source) (format.Table, error) {
	t := &table{}
	for _, file := range source.Files {
		opened, err := f.Open(ctx, env, file, source.Options)
		if err != nil || len(source.Files) == 1 {
			return opened, err
		}
		if t.schema == nil {
			t.schema = opened.Schema()
		}
		if !types.Struct(t.schema...).Equal(types.Struct(opened.Schema()...)) {
			return nil, fmt.Errorf("%s and %s have different columns", source.Files[0].Path, file.Path)
		}
		for i := range opened.Splits() {
			t.splits = append(t.splits, split{opened, i})
		}
	}
	return t, nil
}

type table struct {
	schema types.Schema
	splits []split
}

type split struct {
	table  format.Table
	number int
}

func (t *table) Schema() types.Schema { return t.schema }
func (t *table) Splits() int          { return len(t.splits) }
func (t *table) Exact() bool          { return false }
func (t *table) Rows(i int) int64     { return t.splits[i].table.Rows(t.splits[i].number) }
func (t *table) Stats(i, column int) format.Stats {
	return t.splits[i].table.Stats(t.splits[i].number, column)
}

func (t *table) NewReader(request format.Request) format.Reader {
	return &reader{table: t, request: request}
}

type reader struct {
	format.Reader
	table   *table
	request format.Request
}

func (r *reader) Seek(i int) error {
	r.Close()
	r.Reader = r.table.splits[i].table.NewReader(r.request)
	return r.Reader.Seek(r.table.splits[i].number)
}

func (r *reader) Close() {
	if r.Reader != nil {
		r.Reader.Close()
	}
}

// Package formats lists the file formats, and picks one by its name or by the extension of a file.
package formats

import (
	"context"
	"maps"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/csv"
	"github.com/tailrace-engine/tailrace/internal/format/dataset"
	"github.com/tailrace-engine/tailrace/internal/format/ipc"
	"github.com/tailrace-engine/tailrace/internal/format/json"
	"github.com/tailrace-engine/tailrace/internal/format/lines"
	"github.com/tailrace-engine/tailrace/internal/format/matrix/systemds"
	"github.com/tailrace-engine/tailrace/internal/format/parquet"
	"github.com/tailrace-engine/tailrace/internal/format/records"
	"github.com/tailrace-engine/tailrace/internal/format/video"
	"github.com/tailrace-engine/tailrace/internal/format/wholefile"
)

// All returns every format.
func All() []format.Format {
	return []format.Format{
		parquet.Format(), csv.Format(), json.Format(), ipc.Format(), ipc.StreamFormat(),
		lines.Format(), wholefile.Binary(), wholefile.Text(), wholefile.Listing(), systemds.Format(),
		records.WARC(), records.WebDataset(), records.MCAP(), video.Format(),
	}
}

// Named returns the format that has a name.
func Named(name string) (format.Format, bool) {
	for _, f := range All() {
		if f.Name == name {
			return f, true
		}
	}
	return format.Format{}, false
}

// Of returns the format that a path's extension stands for.
func Of(path string) (format.Format, bool) {
	for _, f := range All() {
		if f.Matches(path) {
			return f, true
		}
	}
	return format.Format{}, false
}

// NewTables returns the tables of one query, which are files of any format or what the other openers give.
func NewTables(env *format.Env, others map[string]format.Opener) *format.Tables {
	openers := map[string]format.Opener{}
	for _, f := range All() {
		openers[f.Name] = func(ctx context.Context, source format.Source) (format.Table, error) {
			if f.OpenAll != nil {
				return f.OpenAll(ctx, env, source)
			}
			return dataset.Open(ctx, env, f, source)
		}
	}
	maps.Copy(openers, others)
	return format.NewTables(env, openers)
}

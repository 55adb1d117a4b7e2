// Package formats lists the file formats, and picks one by its name or by the extension of a file.
package formats

import (
	"context"
	"maps"
	"strings"
	"sync"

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
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// entry is a format, and the table functions of SQL that read it.
type entry struct {
	format  format.Format
	readers string // separated by spaces
}

var entries = sync.OnceValue(func() []entry {
	return []entry{
		{parquet.Format(), "read_parquet parquet_scan"},
		{csv.Format(), "read_csv read_csv_auto"},
		{json.Format(), "read_json read_json_auto read_ndjson read_ndjson_auto"},
		{ipc.Format(), "read_arrow read_ipc"},
		{ipc.StreamFormat(), ""},
		{lines.Format(), "read_text read_lines"},
		{wholefile.Binary(), "read_blob"},
		{wholefile.Text(), "read_whole_text"},
		{wholefile.Listing(), "glob"},
		{systemds.Format(), "read_systemds"},
		{records.WARC(), "read_warc"},
		{records.WebDataset(), "read_webdataset"},
		{records.MCAP(), "read_mcap"},
		{video.Format(), "read_video_frames"},
	}
})

// All returns every format.
func All() []format.Format {
	return slicefn.Map(entries(), func(e entry) format.Format { return e.format })
}

// Readers returns the name of the format that each table function reads. With none, the files' extension picks it.
func Readers() map[string]string {
	readers := map[string]string{"read": ""}
	for _, e := range entries() {
		for name := range strings.FieldsSeq(e.readers) {
			readers[name] = e.format.Name
		}
	}
	return readers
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

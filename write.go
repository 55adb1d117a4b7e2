package tailrace

import (
	"context"
	"maps"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// WriteMode says what a write does about data that is at its path already.
type WriteMode string

// The modes. Append and OverwritePartitions are only for a directory.
const (
	ErrorIfExists       WriteMode = "error"
	Append              WriteMode = "append"
	Overwrite           WriteMode = "overwrite"
	OverwritePartitions WriteMode = "overwrite_partitions" // replaces only the partitions that get rows
)

// WriteOptions say how [DataFrame.Write] writes. The zero value is ready to use.
type WriteOptions struct {
	// Format is "parquet", "csv", "json", "arrow" or "arrows". By default it is what the path's extension says, or else Parquet.
	Format string
	// Mode is ErrorIfExists by default.
	Mode WriteMode
	// PartitionBy names the columns whose values become directories, as in year=2024/month=2.
	PartitionBy []string
	// FileSize is about how many bytes each file of a directory gets: 256 MiB by default.
	FileSize int64
	// Checkpoint is a directory in which finished splits are recorded, so that the same write, run again after a
	// failure or a crash, does only the rest. The plan may only scan files and map their rows. The code of a [Func]
	// is not recorded, so give one that changes another name, or the job another checkpoint.
	Checkpoint string
	// FormatOptions are the format's own, named as in SQL's COPY: {"compression": "zstd"}, for one.
	FormatOptions map[string]any
}

// WrittenFile is a file that a write made.
type WrittenFile struct {
	Path        string
	Rows, Bytes int64
}

// Write runs the plan, writes its rows in order, and returns the files in sorted path order. A path that ends
// in a format's extension is written as one file, and any other as a directory of files. The data appears all
// at once, so a write that fails or is cancelled leaves what was there before, unless its error says otherwise.
func (df DataFrame) Write(ctx context.Context, path string, options WriteOptions) ([]WrittenFile, error) {
	write := &unbound.Write{Input: df.input(), Path: path}
	for _, name := range options.PartitionBy {
		write.PartitionBy = append(write.PartitionBy, unbound.Name{Text: name, Exact: true})
	}
	set := func(name string, value any) {
		write.Options = append(write.Options, unbound.Item{Alias: unbound.Name{Text: name}, Expr: df.use(Lit(value))})
	}
	if options.Format != "" {
		set("format", options.Format)
	}
	if options.Mode != "" {
		set("mode", string(options.Mode))
	}
	if options.FileSize != 0 {
		set("file_size", options.FileSize)
	}
	if options.Checkpoint != "" {
		set("checkpoint", options.Checkpoint)
	}
	for _, name := range slices.Sorted(maps.Keys(options.FormatOptions)) {
		set(name, options.FormatOptions[name])
	}
	return Collect[WrittenFile](ctx, df.then(write))
}

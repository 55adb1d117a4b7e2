package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// defaultFileSize keeps a listing short, and still gives a cluster many files to share out.
const defaultFileSize = 256 << 20

// targetOptions are those that every writer has.
func targetOptions() []format.Option {
	writable := slices.DeleteFunc(formats.All(), func(f format.Format) bool { return f.NewEncoder == nil })
	return []format.Option{
		{Name: "format", Type: types.String, Choices: slicefn.Map(writable, func(f format.Format) string { return f.Name })},
		{Name: "mode", Type: types.String, Choices: storage.Modes()},
		{Name: "file_size", Aliases: []string{"file_size_bytes"}, Type: types.String},
		{Name: "checkpoint", Type: types.String},
	}
}

func (b *binder) write(r *unbound.Write, in enclosing) relation {
	input := b.relation(r.Input, in)
	table := b.project(input.node, input.outputs())
	b.checkDistinctNames(r.Pos, table.fields)
	op := &logical.Write{
		Target:      b.target(r),
		Items:       slicefn.Map(table.node.Columns, expr.Column.Pass),
		PartitionBy: b.partitionColumns(r, table, in),
		Columns: []expr.Column{
			b.env.NewColumn("path", types.String), b.env.NewColumn("rows", types.Int64), b.env.NewColumn("bytes", types.Int64),
		},
	}
	if len(op.PartitionBy) > 0 && op.Target.Checkpoint == "" { // a resumable write sorts each split
		keys := slicefn.Map(op.PartitionBy, func(i int) expr.SortKey { return expr.SortKey{Expr: op.Items[i].Expr} })
		table.node = logical.New(&logical.Sort{Keys: keys}, table.node)
	}
	return relationOf(logical.New(op, table.node), "")
}

func (b *binder) checkDistinctNames(pos unbound.Pos, fields []field) {
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[f.name] {
			b.failf(pos, "two columns to be written are named %q; give one an alias", f.name)
		}
		seen[f.name] = true
	}
}

func (b *binder) partitionColumns(r *unbound.Write, table relation, in enclosing) (places []int) {
	s := b.newScope(table.fields, in, "")
	for _, name := range r.PartitionBy {
		column := s.mustFind(r.Pos, name).column
		place := expr.IndexOf(table.node.Columns, column.ID)
		if slices.Contains(places, place) {
			b.failf(r.Pos, "partition_by names column %q twice", column.Name)
		}
		if column.Type.IsNested() || column.Type.Kind == types.KindBinary {
			b.failf(r.Pos, "column %q is of type %s, which cannot name a partition; cast it to VARCHAR", column.Name, column.Type)
		}
		places = append(places, place)
	}
	if len(places) == len(table.fields) {
		b.failf(r.Pos, "no column is left for the files to hold; add one that is not in partition_by")
	}
	return places
}

func (b *binder) target(r *unbound.Write) format.Target {
	if r.Path == "" {
		b.failf(r.Pos, "no path was given: name a file or a directory")
	}
	byExtension, oneFile := formats.Of(r.Path)
	f := b.targetFormat(r, byExtension)
	options := b.options("the "+f.Name+" writer", slices.Concat(targetOptions(), f.WriteOptions), r.Options)
	target := format.Target{Format: f.Name, Path: r.Path, Options: options, Mode: storage.Mode(options.String("mode", string(storage.ErrorIfExists)))}
	if target.Checkpoint = options.String("checkpoint", ""); options.Has("checkpoint") && target.Checkpoint == "" {
		b.failf(r.Pos, "option checkpoint takes the path of a directory")
	}
	if target.Layout = r.Layout; oneFile || r.Layout.OneFile {
		b.checkOneFile(r, f, target)
	} else {
		target.FileSize = b.fileSize(r.Pos, options)
	}
	for _, option := range targetOptions() {
		delete(options, option.Name)
	}
	return target
}

// targetFormat returns the format that the options name, or else the one that the path does, or else Parquet.
func (b *binder) targetFormat(r *unbound.Write, byExtension format.Format) format.Format {
	items := slices.DeleteFunc(slices.Clone(r.Options), func(item unbound.Item) bool { return !strings.EqualFold(item.Alias.Text, "format") })
	f, _ := formats.Named(b.options("COPY", targetOptions(), items).String("format", cmp.Or(byExtension.Name, "parquet")))
	if f.NewEncoder == nil {
		b.failf(r.Pos, "files of the format %s cannot be written; choose another with the format option", f.Name)
	}
	return f
}

// checkOneFile refuses what only a directory can do, and has the file's name decide its compression.
func (b *binder) checkOneFile(r *unbound.Write, f format.Format, target format.Target) {
	if r.PartitionBy != nil || target.Options.Has("file_size") || target.Checkpoint != "" || target.Mode == storage.Append || target.Mode == storage.OverwritePartitions {
		b.failf(r.Pos, "this path names one file, but partition_by, file_size, checkpoint and the modes append and overwrite_partitions "+
			"need a directory; drop the extension, or end the path with /")
	}
	b.check(r.Pos, printer.ApplyName(f, r.Path, target.Options))
}

func (b *binder) fileSize(pos unbound.Pos, options format.Options) int64 {
	if !options.Has("file_size") {
		return defaultFileSize
	}
	size, err := humanize.ParseBytes(options.String("file_size", ""))
	if err != nil || int64(size) <= 0 {
		b.failf(pos, "option file_size takes a positive size such as '128MiB', not %s", options["file_size"].Brief())
	}
	return int64(size)
}

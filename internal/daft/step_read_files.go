package daft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// openedFiles is a table of files. Its stored columns, which come before those from paths, are found only if they
// must be, as that opens the files once more.
type openedFiles struct {
	relation unbound.Relation
	stored   types.Schema
}

func (r readStep) open(env Env) (files openedFiles, err error) {
	client, err := env.Session.Storage().As(r.Profile)
	if err != nil {
		return files, err
	}
	tables := formats.NewTables(&format.Env{
		Storage: client, Pool: env.Session.Pool(), Threads: env.Session.Threads(), BadRows: &format.BadRows{}, ParseType: sql.ParseType,
	}, nil)
	source, err := formats.NewSource(env.Context, tables.Env, r.Format, r.Paths...)
	if err != nil {
		return files, err
	}
	if source.Options, err = r.options(tables.Env); err != nil {
		return files, err
	}
	hasShare := r.keepShare(&source)
	if r.SkipCorrupt {
		if err := r.dropCorrupt(env, tables, &source); err != nil {
			return files, err
		}
	}
	scan := &unbound.Source{Source: source}
	if files.relation = scan; r.RowGroups != nil {
		files.relation, err = r.pickRowGroups(env, tables.Env, scan)
	}
	if !hasShare {
		files.relation = &unbound.Limit{Input: scan, Count: bigint(0)}
	}
	if err != nil || r.Types == nil && (r.Format != "csv" || r.Options["hive_partitioning"] != true) {
		return files, err
	}
	source.Options = maps.Clone(source.Options)
	delete(source.Options, "filename")
	source.Options["hive_partitioning"] = types.BoolValue(false)
	bare, err := tables.Open(env.Context, source)
	if err != nil {
		return files, err
	}
	if files.stored = bare.Schema(); r.parsesTypes() && !r.Only {
		r.hint(scan.Source.Options, files.stored)
	}
	return files, nil
}

// keepShare leaves the shard's files, and reports whether it has any. If not, one stays to give the columns.
func (r readStep) keepShare(source *format.Source) bool {
	if r.Shard.Ranks < 1 {
		return true
	}
	var share []storage.File
	for i, file := range source.Files {
		if i%r.Shard.Ranks == r.Shard.Rank {
			share = append(share, file)
		}
	}
	if share == nil {
		source.SetFiles(source.Files[:1])
		return false
	}
	source.SetFiles(share)
	return true
}

func (r readStep) parsesTypes() bool { return r.Format == "csv" || r.Format == "json" }

func (r readStep) options(env *format.Env) (format.Options, error) {
	wanted := slicefn.Map(slices.Concat(r.Types, r.Checked), func(f types.Field) types.Value { return types.StringValue(f.Name) })
	options := format.Options{format.AsDaft: {Type: types.List(types.String), Items: wanted}}
	if r.Int96 != nil {
		options[format.Int96Unit] = types.IntValue(types.Int64, int64(*r.Int96))
	}
	if r.Format == "webdataset" && r.Profile != 0 {
		options[format.FileProfile] = types.StringValue(env.Storage.Token(r.Profile))
	}
	for name, setting := range r.Options {
		declared, ok := format.FindOption(formats.ReadOptions(r.Format), name)
		if !ok {
			return nil, fmt.Errorf("internal error: reading %s has no option %q", r.Format, name)
		}
		value, err := declared.Check(env, valueOf(setting))
		if err != nil {
			return nil, err
		}
		options[declared.Name] = value
	}
	if r.Only && r.parsesTypes() {
		options["columns"] = typesOption(types.Schema(r.Types))
	}
	return options, nil
}

// hint has text parsed as the given types, which keeps what a later cast would lose, such as the zeros of 007.
func (r readStep) hint(options format.Options, stored types.Schema) {
	var hints types.Schema
	for i, f := range stored {
		name := r.nameOf(f, i, len(stored))
		if at := placeOf(types.Schema(r.Types), name); at >= 0 {
			hints = append(hints, types.Field{Name: f.Name, Type: r.Types[at].Type})
		}
	}
	if hints != nil {
		options["types"] = typesOption(hints)
	}
}

func typesOption(columns types.Schema) types.Value {
	return types.Value{Type: types.Struct(columns...), Items: slicefn.Map(columns, func(f types.Field) types.Value { return types.NullValue(f.Type) })}
}

// dropCorrupt leaves out the files that can be read but not opened as their format, and tells Python of each.
func (r readStep) dropCorrupt(env Env, tables *format.Tables, source *format.Source) error {
	if _, err := tables.Open(env.Context, *source); err == nil {
		return nil
	}
	f, _ := formats.Named(source.Format)
	var good []storage.File
	var first error
	for _, file := range source.Files {
		_, err := f.Open(env.Context, tables.Env, file, source.Options.ForOneOfMany())
		if err == nil {
			good = append(good, file)
			continue
		}
		if unreachable := reach(env, tables.Env.Storage, file); unreachable != nil {
			return fmt.Errorf("%s: %w", file.Path, unreachable)
		}
		if first = cmp.Or(first, err); r.Checked == nil { // this is only the check, and running will tell
			continue
		}
		wire.Notify(env.Context, "corrupt", map[string]any{"path": file.Path, "reason": strings.TrimPrefix(err.Error(), file.Path+": "), "partial": false})
	}
	if source.SetFiles(good); good == nil {
		return fmt.Errorf("every file is corrupt: %w", first)
	}
	return nil
}

// reach fails if a file's bytes cannot be had, which says nothing about them.
func reach(env Env, client *storage.Client, file storage.File) error {
	stored, err := client.Open(env.Context, file)
	if err != nil {
		return err
	}
	if file.Size > 0 {
		_, err = stored.ReadAt(make([]byte, 1), 0)
	}
	return errors.Join(env.Context.Err(), err, stored.Close())
}

func (r readStep) pickRowGroups(env Env, files *format.Env, scan *unbound.Source) (unbound.Relation, error) {
	if len(scan.Source.Files) != 1 {
		return nil, fmt.Errorf("%s: row_groups needs the path of one file", scan.Source.Name)
	}
	f, _ := formats.Named(r.Format)
	table, err := f.Open(env.Context, files, scan.Source.Files[0], nil)
	if err != nil {
		return nil, err
	}
	starts := make([]int64, table.Splits()+1)
	for group := range table.Splits() {
		starts[group+1] = starts[group] + table.Rows(group)
	}
	var picked unbound.Relation = &unbound.Limit{Input: scan, Count: bigint(0)}
	for _, group := range r.RowGroups {
		if group < 0 || group >= table.Splits() {
			return nil, fmt.Errorf("%s: there is no row group %d among its %d", scan.Source.Name, group, table.Splits())
		}
		picked = &unbound.SetOp{All: true, Left: picked, Right: &unbound.Limit{Input: scan, Offset: bigint(starts[group]), Count: bigint(table.Rows(group))}}
	}
	return picked, nil
}

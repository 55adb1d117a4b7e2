// Package dataset makes one table of many files of one format.
//
// Its columns are those of the files, united by name, then the keys of Hive partitions, then the file's path if
// that was asked for. A column that a file does not store is a constant there: a partition's value, the path, or
// NULL. Constants have exact statistics, so the pruning that skips row groups skips partitions too.
//
// A split is a list of pieces, each a share of one file's own splits. A large file gives many splits, and small
// neighbours of one partition share one. A reader has one file open at a time.
//
// A lone file that needs none of this is returned as its format opened it.
package dataset

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Options returns the options that reading files of any format takes.
func Options() []format.Option {
	return []format.Option{
		{Name: "filename", Doc: "true, or a name, adds a column with the path of each row's file"},
		{Name: "hive_partitioning", Type: types.Bool, Doc: "true makes a column of every key=value directory in the paths, and false of none"},
		{Name: "hive_types", NamesTypes: true, Doc: "the types of partition keys"},
		{Name: "union_by_name", Type: types.Bool, Doc: "false takes the columns from the first file, and opens the others only to read them"},
	}
}

// Open returns the table of a source's files.
func Open(ctx context.Context, env *format.Env, f format.Format, source format.Source) (format.Table, error) {
	if len(source.Files) == 0 {
		return nil, fmt.Errorf("%s: no files", source.Name)
	}
	if err := env.BadRows.Prepare(source); err != nil {
		return nil, err
	}
	if len(source.Files) > 1 {
		source.Options = source.Options.ForOneOfMany()
	}
	o := opener{ctx, env, f, source, new(atomic.Pointer[format.Table])}
	known := source.Files // those that decide the schema
	if !source.Options.Bool("union_by_name", true) {
		first := slices.IndexFunc(known, func(file storage.File) bool { return file.Size > 0 })
		known = known[:max(first, 0)+1]
	}
	views, stored, err := o.openAll(known)
	if err != nil {
		return nil, err
	}
	t := &table{schema: slices.Clone(stored.schema), exact: len(known) == len(source.Files)}
	members, err := t.addConstants(source, views)
	if err != nil {
		return nil, err
	}
	if err := o.forEach(len(views), func(i int) error { return t.conform(&views[i]) }); err != nil {
		return nil, err
	}
	if len(members) == 1 && len(t.overridden) == 0 && types.Struct(views[0].Schema()...).Equal(types.Struct(t.schema...)) {
		return views[0].Table, nil
	}
	sample := len(known) - 1
	t.rowsPerByte = float64(views[sample].rows()) / float64(max(known[sample].Size, 1))
	for i := range members {
		if m := &members[i]; i < len(views) {
			m.known, t.exact = &views[i], t.exact && views[i].Exact()
		} else {
			m.later = sync.OnceValues(func() (*view, error) { return o.openLater(t, stored, known[sample], m.File) })
		}
	}
	t.splits = t.pack(members)
	return t, nil
}

// opener opens the files of one source.
type opener struct {
	ctx    context.Context
	env    *format.Env
	format format.Format
	source format.Source
	model  *atomic.Pointer[format.Table] // the last file whose schema was new
}

// shrinker is a table that can take less memory as one of many. It reports whether it now shares the other's schema.
type shrinker interface{ Shrink(with format.Table) bool }

func (o opener) open(file storage.File) (format.Table, error) {
	t, err := o.format.Open(o.ctx, o.env, file, o.source.Options)
	if large, ok := t.(shrinker); ok && err == nil {
		if model := o.model.Load(); model == nil || !large.Shrink(*model) {
			o.model.Store(&t)
		}
	}
	return t, err
}

// openAll opens files and unites their columns.
func (o opener) openAll(files []storage.File) ([]view, *union, error) {
	views := make([]view, len(files))
	err := o.forEach(len(files), func(i int) (err error) {
		views[i].Table, err = o.open(files[i])
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	u := &union{text: slices.ContainsFunc(views, view.isText), firstOnly: o.source.Options.Has(format.AsDaft), wanted: o.source.Options.Strings(format.AsDaft)}
	for i := range views {
		v := &views[i]
		u.naming = u.naming.with(files[i].Path, v.Table)
		if i > 0 && types.Struct(v.Schema()...).Equal(types.Struct(views[i-1].Schema()...)) {
			v.places = views[i-1].places
		} else if v.places, err = u.add(files[i].Path, v.Schema()); err != nil {
			return nil, nil, err
		}
	}
	return views, u, cmp.Or(u.naming.check(), o.checkTypedColumns(u.schema))
}

// checkTypedColumns refuses a type that was given for a column which no file has, as its name is likely mistyped.
func (o opener) checkTypedColumns(schema types.Schema) error {
	given := o.source.Options.Schema("types")
	for i, place := range match(given, schema, true) {
		if place < 0 && given[i].Name != "" && len(schema) > 0 {
			return fmt.Errorf("%s: option types names %q, which is not among the columns", o.source.Name, given[i].Name)
		}
	}
	return nil
}

// openLater opens a file that had no say in the schema, which came from first.
func (o opener) openLater(t *table, stored *union, first, file storage.File) (*view, error) {
	opened, err := o.open(file)
	if err != nil {
		return nil, err
	}
	if err := stored.naming.with(file.Path, opened).check(); err != nil {
		return nil, err
	}
	v := &view{Table: opened, places: make([]int, len(stored.schema))}
	for column, place := range match(stored.schema, opened.Schema(), true) {
		if v.places[column] = place; place < 0 || t.overridden[column] {
			continue
		}
		field, own := t.schema[column], opened.Schema()[place].Type
		if united, ok := unite(field.Type, own, stored.text); !ok || !united.Equal(field.Type) {
			return nil, conflict(field, first.Path, own, file.Path, "leave out union_by_name = false")
		}
	}
	return v, t.conform(v)
}

// remoteOpens is how many remote files are opened at once. They spend their time waiting.
const remoteOpens = 64

// forEach does something to the first n files, several at a time. Its error is that of the first file that has
// one, however the work was timed.
func (o opener) forEach(n int, do func(i int) error) error {
	if n == 1 {
		return do(0)
	}
	workers := 2 * max(o.env.Threads, 1) // some wait for the disk while others parse
	if slices.ContainsFunc(o.source.Files, storage.File.Remote) {
		workers = max(workers, remoteOpens)
	}
	var next atomic.Int64
	var group sync.WaitGroup
	errs := make([]error, n)
	for range min(workers, n) {
		group.Go(func() {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				if errs[i] = o.try(do, i); errs[i] != nil {
					next.Store(int64(n))
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

// try turns a panic into an error, because nothing above a goroutine can.
func (o opener) try(do func(i int) error, i int) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s: internal error: %v\n%s", o.source.Files[i].Path, p, debug.Stack())
		}
	}()
	if err := o.ctx.Err(); err != nil {
		return err
	}
	return do(i)
}

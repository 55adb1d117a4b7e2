package bind

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/function/image"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// generators are the table functions that give bare values, whose one column an alias of the table also names.
var generators = []string{"generate_series", "range", "unnest"}

// TableFunctions returns the names of the functions that can stand in FROM.
func TableFunctions() []string {
	return slices.Concat(slices.Sorted(maps.Keys(formats.Readers())), generators, slices.Sorted(maps.Keys(transformers)))
}

func givesBareValues(r unbound.Relation) bool {
	call, ok := r.(*unbound.TableCall)
	return ok && slices.Contains(generators, strings.ToLower(call.Function))
}

func (b *binder) tableCall(c *unbound.TableCall, in enclosing) relation {
	name := strings.ToLower(c.Function)
	if _, ok := transformers[name]; ok {
		return b.transformCall(c, name, in)
	}
	formatName, isReader := formats.Readers()[name]
	if !isReader && !givesBareValues(c) {
		b.unknown(c.Pos, "table function", c.Function, TableFunctions())
	}
	if len(c.Options) > 0 && !isReader {
		b.failf(c.Options[0].Expr.Position(), "%s has no option %q", name, c.Options[0].Alias.Text)
	}
	switch {
	case isReader:
		return b.read(c, name, formatName)
	case name == "unnest":
		return b.unnestTable(c, in)
	}
	return b.series(c, name)
}

// opened is a source and its columns.
type opened struct {
	source format.Source
	schema types.Schema
}

func (b *binder) open(pos unbound.Pos, source format.Source) opened {
	table, err := b.env.Tables.Open(b.env.Context, source)
	b.check(pos, err)
	return opened{source, table.Schema()}
}

// scan reads every column of a table.
func (b *binder) scan(table opened, name string) relation {
	scan := &logical.Scan{Source: table.source, Limit: logical.NoLimit}
	for i, f := range table.schema {
		scan.Columns = append(scan.Columns, logical.ScanColumn{Column: b.env.NewColumn(f.Name, f.Type), Field: i})
	}
	return b.adoptDafts(relationOf(logical.New(scan), name), name)
}

// adoptDafts gives our types to the columns that Daft stored as its own.
func (b *binder) adoptDafts(read relation, name string) relation {
	if !slices.ContainsFunc(read.node.Columns, func(c expr.Column) bool { return image.IsDafts(c.Type) }) {
		return read
	}
	return relationOf(b.project(read.node, slicefn.Map(read.outputs(), func(o output) output {
		if image.IsDafts(o.value.Type) {
			o.value, _ = expr.Call(b.env.Functions.Scalar(image.FromDaft), o.value) // IsDafts has bound it
		}
		return o
	})).node, name)
}

// series binds generate_series, which includes its end, and range, which does not.
func (b *binder) series(c *unbound.TableCall, name string) relation {
	if len(c.Args) < 1 || len(c.Args) > 3 {
		b.failf(c.Pos, "%s takes (stop), (start, stop) or (start, stop, step)", name)
	}
	args := slicefn.Map(c.Args, func(arg unbound.Expr) types.Value { return b.integer(arg, name) })
	bounds := []int64{0, 0, 1}
	if given := slicefn.Map(args, types.Value.Int); len(given) == 1 {
		bounds[1] = given[0]
	} else {
		copy(bounds, given)
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	exclusive := name == "range"
	switch {
	case slices.ContainsFunc(args, func(v types.Value) bool { return v.Null }):
		start, stop, step = 1, 0, 1
	case step == 0:
		b.failf(c.Pos, "the step of %s must not be 0", name)
	case exclusive && cmp.Compare(stop, start) != cmp.Compare(step, 0):
		start, stop, step = 1, 0, 1
	case exclusive:
		stop -= int64(cmp.Compare(step, 0))
	}
	source := format.Source{Format: "series", Name: name}
	source.Args = slicefn.Map([]int64{start, stop, step}, func(n int64) types.Value { return types.IntValue(types.Int64, n) })
	series := b.scan(b.open(c.Pos, source), name)
	series.fields[0].name = name
	return series
}

func (b *binder) unnestTable(c *unbound.TableCall, in enclosing) relation {
	if len(c.Args) == 0 {
		b.failf(c.Pos, "unnest needs a list")
	}
	s, p := b.newScope(nil, in, "FROM"), b.newStack(oneRow())
	var fields []field
	p.add(&logical.RowWise{Op: &stream.Explode{Lists: slicefn.Map(c.Args, func(arg unbound.Expr) expr.Named {
		list := b.list(arg.Position(), s.expr(arg))
		column := b.env.NewColumn("unnest", list.Type.Elem())
		fields = append(fields, field{column.Name, column.Name, column, listed})
		return expr.Named{Column: column, Expr: list}
	})}})
	return relation{p.node, fields}
}

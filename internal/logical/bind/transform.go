package bind

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func (b *binder) transform(r *unbound.Transform, in enclosing) relation {
	b.check(r.Pos, r.Stage.Check())
	input := b.relation(r.Input, in)
	given := input.listed()
	inputs, carried, err := r.Stage.Match(slicefn.Map(given, func(f field) types.Field { return types.Field{Name: f.name, Type: f.column.Type} }), r.Keep)
	b.check(r.Pos, err)
	op := &logical.Transform{Stage: r.Stage, Args: slicefn.Map(inputs, func(at int) *expr.Expr {
		column := given[at].column
		return b.coerce(r.Pos, column.Ref(), r.Stage.InputType(column.Type))
	})}
	kept := slicefn.Map(carried, func(at int) field { return given[at] })
	fields := slices.Clone(kept)
	for _, made := range r.Stage.Schema() {
		if slices.ContainsFunc(kept, func(f field) bool { return f.name == made.Name }) {
			b.failf(r.Pos, "the transform makes a column named %q, so it cannot also keep one: rename that first", made.Name)
		}
		column := b.env.NewColumn(made.Name, made.Type)
		op.Columns, fields = append(op.Columns, column), append(fields, field{name: made.Name, column: column})
	}
	return relation{logical.New(op, input.node), fields}
}

// transformers are the table functions that use a fitted transform.
var transformers = map[string]transform.Kind{"transform_apply": transform.Encode, "transform_decode": transform.Decode}

// transformOptions are those of transform_apply. Only the first is also transform_decode's.
var transformOptions = []format.Option{
	{Name: "keep", Type: types.List(types.String)}, {Name: "layout", Type: types.String}, {Name: "unseen", Type: types.String},
}

func (b *binder) transformCall(c *unbound.TableCall, name string, in enclosing) relation {
	if len(c.Args) != 2 || tableArgument(c.Args[0]) == nil {
		b.failf(c.Pos, "%s takes a table (a name, a path or a query in parentheses) and the path of a fitted transform", name)
	}
	declared := transformOptions
	if transformers[name] == transform.Decode {
		declared = declared[:1]
	}
	options, env := b.options(name, declared, c.Options), b.env.Tables.Env
	path := b.constant(c.Args[1], name)
	if path.Null || path.Type.Kind != types.KindString {
		b.failf(c.Args[1].Position(), "%s takes the path of a fitted transform, not %s", name, path.Brief())
	}
	model, err := transform.Load(b.env.Context, env.Storage, path.String(), env.Pool.Account("the fitted transform"))
	b.check(c.Args[1].Position(), err)
	stage := transform.Stage{
		Kind: transformers[name], Model: model,
		Layout: transform.Layout(options.String("layout", "")), Unseen: transform.Policy(options.String("unseen", "")),
	}
	return b.transform(&unbound.Transform{Pos: c.Pos, Input: tableArgument(c.Args[0]), Stage: stage, Keep: options.Strings("keep")}, in)
}

// tableArgument returns the table that an argument stands for, or nil.
func tableArgument(arg unbound.Expr) unbound.Relation {
	switch arg := arg.(type) {
	case *unbound.Subquery:
		return arg.Query
	case *unbound.Literal:
		return &unbound.TableCall{Pos: arg.Pos, Function: "read", Args: []unbound.Expr{arg}}
	}
	return nil
}

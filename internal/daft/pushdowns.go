package daft

import (
	"errors"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// Pushdowns is what a plan needs of a source that is written in Python.
type Pushdowns struct {
	Columns []string // with those that the filters read
	Filters []*Filter
	Limit   *int64 // only if there are no filters, since a source may ignore those
}

// Filter is a condition, or a part of one, in the names of Python's operators.
type Filter struct {
	Name   string       // of a function, or with no Args of a column
	Args   []*Filter    `json:",omitempty"`
	Values []wire.Value `json:",omitempty"` // a constant, or the others of is_in
}

// Pushdowns optimizes the plan, and returns what is left for its wanted [unread] source to do.
func (p Plan) Pushdowns(env Env) (Pushdowns, error) {
	b, root := p.build(env)
	if b.err != nil {
		return Pushdowns{}, b.err
	}
	scans, err := env.Session.Scans(env.Context, root, b.wanted, b.attachments...)
	var needs Pushdowns
	for _, scan := range scans {
		names := map[expr.ColumnID]string{}
		for _, c := range scan.Columns {
			if names[c.ID] = b.wantedSchema[c.Field].Name; !slices.Contains(needs.Columns, names[c.ID]) {
				needs.Columns = append(needs.Columns, names[c.ID])
			}
		}
		if len(scans) > 1 { // the source is read once for all
			continue
		}
		needs.Filters = slices.DeleteFunc(slicefn.Map(scan.Filters, func(e *expr.Expr) *Filter { return filterOf(e, names) }), isNil)
		if len(scan.Filters) == 0 && scan.Limit != logical.NoLimit {
			needs.Limit = &scan.Limit
		}
	}
	return needs, err
}

func isNil(f *Filter) bool { return f == nil }

var filterNames = map[expr.Op]string{expr.OpIn: "is_in", expr.OpIsNull: "is_null", expr.OpNot: "not", expr.OpAnd: "&", expr.OpOr: "|"}

var comparisonNames = map[types.Comparison]string{types.Eq: "==", types.Ne: "!=", types.Lt: "<", types.Le: "<=", types.Gt: ">", types.Ge: ">="}

// filterOf returns nil unless e is only logic and comparisons of columns and constants.
func filterOf(e *expr.Expr, columns map[expr.ColumnID]string) *Filter {
	f := &Filter{Name: filterNames[e.Op], Values: slicefn.Map(e.Values, func(v types.Value) wire.Value { return wire.Value{Value: v} })}
	switch {
	case e.Type.IsNested() || e.Type.Extension != nil: // Python would compare these in another way
		return nil
	case e.Op == expr.OpColumn:
		return &Filter{Name: columns[e.Column]}
	case e.Op == expr.OpLiteral:
		return &Filter{Values: []wire.Value{{Value: *e.Value}}}
	case e.Op == expr.OpCompare:
		f.Name = comparisonNames[e.Comparison]
	}
	if f.Args = slicefn.Map(e.Args, func(arg *expr.Expr) *Filter { return filterOf(arg, columns) }); f.Name == "" || slices.Contains(f.Args, nil) {
		return nil
	}
	return f
}

// unread takes the place of a source that is written in Python, until that has been told what to read.
type unread struct {
	Schema wire.Schema
	Wanted bool
}

func (u unread) relation(b *builder) unbound.Relation {
	relation, attachment := engine.AttachTable("source", unreadTable(u.Schema))
	if b.attachments = append(b.attachments, attachment); u.Wanted {
		b.wanted, b.wantedSchema = attachment, types.Schema(u.Schema)
	}
	return relation
}

// unreadTable is a table of which the optimizer knows nothing.
type unreadTable types.Schema

func (t unreadTable) Schema() types.Schema                 { return types.Schema(t) }
func (unreadTable) Splits() int                            { return 1 }
func (unreadTable) Rows(int) int64                         { return 1 << 20 }
func (unreadTable) Exact() bool                            { return false }
func (unreadTable) Stats(int, int) format.Stats            { return format.Stats{Nulls: -1} }
func (unreadTable) NewReader(format.Request) format.Reader { return unreadRows{} }

// unreadRows fails at its first step, which only a plan takes that must run in order to be bound, as a pivot's does.
type unreadRows struct{ format.Reader }

func (unreadRows) Seek(int) error { return errors.New("the source has not been read") }
func (unreadRows) Close()         {}

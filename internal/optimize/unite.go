package optimize

import (
	"reflect"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

// uniter makes one plan of two that have the same rows, though perhaps other columns.
type uniter struct {
	env *logical.Env
	as  map[expr.ColumnID]*expr.Expr // the columns of the second plan that go by another id in the result
}

// unite returns a node with the columns of a and those that b has besides, or nil if their rows may differ.
func (u uniter) unite(a, b *logical.Node) *logical.Node {
	if reflect.TypeOf(a.Op) != reflect.TypeOf(b.Op) || len(a.Inputs) != len(b.Inputs) {
		return nil
	}
	inputs := make([]*logical.Node, len(a.Inputs))
	for i := range inputs {
		if inputs[i] = u.unite(a.Inputs[i], b.Inputs[i]); inputs[i] == nil {
			return nil
		}
	}
	if !all(slices.Concat(a.Exprs(), b.Exprs()), (*expr.Expr).Repeatable) {
		return nil
	}
	if op := u.operators(a.Op, b.Op); op != nil {
		return logical.New(op, inputs...)
	}
	return nil
}

func (u uniter) operators(first, second logical.Operator) logical.Operator {
	switch a := first.(type) {
	case *logical.Scan:
		return u.scans(a, second.(*logical.Scan))
	case *logical.Filter:
		if u.same(a.Conditions, second.(*logical.Filter).Conditions) {
			return a
		}
	case *logical.Join:
		if b := second.(*logical.Join); a.Kind == b.Kind && a.Kind != logical.MarkJoin && u.same(a.Conditions, b.Conditions) {
			return a
		}
	case *logical.Project:
		return &logical.Project{Items: u.items(a.Items, second.(*logical.Project).Items)}
	case *logical.Aggregate:
		if b := second.(*logical.Aggregate); u.same(expr.Exprs(a.Keys), expr.Exprs(b.Keys)) {
			return &logical.Aggregate{Calls: u.calls(a.Calls, b.Calls), Keys: u.items(a.Keys, b.Keys)}
		}
	}
	return nil
}

func (u uniter) same(a, b []*expr.Expr) bool {
	return slices.EqualFunc(a, substituteAll(b, u.as), (*expr.Expr).Equal)
}

func (u uniter) scans(a, b *logical.Scan) logical.Operator {
	if a.Limit != b.Limit || len(a.Filters) != len(b.Filters) || !a.Source.Same(b.Source) {
		return nil
	}
	both := *a
	both.Columns = slices.Clone(a.Columns)
	for _, column := range b.Columns {
		at := slices.IndexFunc(both.Columns, func(c logical.ScanColumn) bool { return c.Field == column.Field })
		if at < 0 {
			at, both.Columns = len(both.Columns), append(both.Columns, column)
			both.Columns[at].Column = u.env.NewColumn(column.Name, column.Type)
		}
		both.Columns[at].FilterOnly = both.Columns[at].FilterOnly && column.FilterOnly
		u.as[column.ID] = both.Columns[at].Ref()
	}
	if !u.same(a.Filters, b.Filters) {
		return nil
	}
	return &both
}

func (u uniter) items(a, b []expr.Named) []expr.Named {
	both := slices.Clone(a)
	for i, e := range substituteAll(expr.Exprs(b), u.as) {
		at := slices.IndexFunc(both, func(item expr.Named) bool { return item.Expr.Equal(e) })
		if at < 0 {
			at, both = len(both), append(both, expr.Named{Column: u.env.NewColumn(b[i].Column.Name, e.Type), Expr: e})
		}
		u.as[b[i].Column.ID] = both[at].Column.Ref()
	}
	return both
}

func (u uniter) calls(a, b []expr.AggregateCall) []expr.AggregateCall {
	both := slices.Clone(a)
	for _, call := range substituteOp(&logical.Aggregate{Calls: b}, u.as).(*logical.Aggregate).Calls {
		at := indexOfCall(both, call)
		if at < 0 {
			at, both = len(both), append(both, call)
			both[at].Column = u.env.NewColumn(call.Column.Name, call.Column.Type)
		}
		u.as[call.Column.ID] = both[at].Column.Ref()
	}
	return both
}

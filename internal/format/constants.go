package format

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// ConstantPruner prunes where [MayMatch] cannot, by running a filter such as year(day) = 2024 once for a split
// in which its columns have one value each, as a partition's keys do. It is for one goroutine.
type ConstantPruner struct {
	ctx       context.Context
	functions *function.Registry
	filters   []constantFilter
}

// constantFilter remembers its last answer, because the splits of a partition are neighbours.
type constantFilter struct {
	filter  *expr.Expr
	columns []expr.Column
	values  []types.Value
	passes  bool
}

// NewConstantPruner returns a pruner for the rows that pass all of the filters.
func NewConstantPruner(ctx context.Context, functions *function.Registry, filters []*expr.Expr) *ConstantPruner {
	p := &ConstantPruner{ctx: ctx, functions: functions}
	for _, filter := range filters {
		if columns := expr.Columns(filter); len(columns) > 0 && !isPlain(filter) && !filter.Volatile() && !filter.Expensive() {
			p.filters = append(p.filters, constantFilter{filter: filter, columns: columns})
		}
	}
	return p
}

// isPlain reports whether e only compares columns with literals, which [MayMatch] decides for less.
func isPlain(e *expr.Expr) bool {
	switch e.Op {
	case expr.OpColumn, expr.OpLiteral:
		return true
	case expr.OpCompare:
		return e.Args[0].Op != e.Args[1].Op && isLeaf(e.Args[0]) && isLeaf(e.Args[1])
	case expr.OpIn, expr.OpIsNull:
		return isLeaf(e.Args[0])
	case expr.OpNot, expr.OpAnd, expr.OpOr:
		return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !isPlain(arg) })
	}
	return false
}

func isLeaf(e *expr.Expr) bool { return e.Op == expr.OpColumn || e.Op == expr.OpLiteral }

// MayMatch is false if a filter rejects the one value that stats leave for each of its columns.
func (p *ConstantPruner) MayMatch(stats func(expr.ColumnID) Stats) bool {
	for i := range p.filters {
		f := &p.filters[i]
		values, ok := onlyValues(f.columns, stats)
		if !ok {
			continue
		}
		if !slices.EqualFunc(values, f.values, types.Value.Identical) {
			f.values, f.passes = values, p.mayPass(f, values)
		}
		if !f.passes {
			return false
		}
	}
	return true
}

// onlyValues leaves out floats and intervals, where values that are equal can still be told apart.
func onlyValues(columns []expr.Column, stats func(expr.ColumnID) Stats) (values []types.Value, ok bool) {
	for _, column := range columns {
		t := column.Type
		if t.IsFloat() || t.IsNested() || t.Kind == types.KindInterval {
			return nil, false
		}
		s := stats(column.ID)
		if !s.allNull() && (s.Nulls != 0 || s.Min == nil || s.Max == nil || s.Min.Compare(*s.Max) != 0) {
			return nil, false
		}
		values = append(values, *s.Min)
	}
	return values, true
}

// mayPass leaves a filter's error to the scan, which raises it only if a row gets that far.
func (p *ConstantPruner) mayPass(f *constantFilter, values []types.Value) bool {
	literals := make(map[expr.ColumnID]*expr.Expr, len(values))
	for i, value := range values {
		literals[f.columns[i].ID] = expr.Literal(value)
	}
	result, err := eval.Constant(p.ctx, p.functions, f.filter.Substitute(literals))
	return err != nil || !result.Null && result.Bool()
}

package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

// columnSet is a set of columns, as a bitmap of their ids.
type columnSet []uint64

func setOf(columns []expr.Column) (s columnSet) {
	s.addColumns(columns)
	return s
}

func (s *columnSet) add(id expr.ColumnID) {
	if missing := int(id/64) + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]uint64, missing)...)
	}
	(*s)[id/64] |= 1 << (id % 64)
}

func (s *columnSet) addColumns(columns []expr.Column) {
	for i := range columns {
		s.add(columns[i].ID)
	}
}

// with returns a new set that also has the columns that the expressions read.
func (s columnSet) with(exprs ...*expr.Expr) columnSet {
	s = slices.Clone(s)
	for _, e := range exprs {
		eachColumn(e, s.add)
	}
	return s
}

func (s columnSet) has(id expr.ColumnID) bool {
	return int(id/64) < len(s) && s[id/64]&(1<<(id%64)) != 0
}

func (s columnSet) hasAny(columns []expr.Column) bool {
	return slices.ContainsFunc(columns, func(c expr.Column) bool { return s.has(c.ID) })
}

// covers reports whether e reads no column outside s.
func (s columnSet) covers(e *expr.Expr) bool {
	return !e.Any(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && !s.has(e.Column) })
}

// feeds reports whether e reads some column of s.
func (s columnSet) feeds(e *expr.Expr) bool {
	return e.Any(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && s.has(e.Column) })
}

func columnsByID(columns []expr.Column) map[expr.ColumnID]expr.Column {
	byID := make(map[expr.ColumnID]expr.Column, len(columns))
	for _, c := range columns {
		byID[c.ID] = c
	}
	return byID
}

// fieldsOf maps a scan's columns to their places in its table's schema.
func fieldsOf(scan *logical.Scan) map[expr.ColumnID]int {
	fields := make(map[expr.ColumnID]int, len(scan.Columns))
	for _, c := range scan.Columns {
		fields[c.ID] = c.Field
	}
	return fields
}

// eachColumn calls f for every reference in e.
func eachColumn(e *expr.Expr, f func(expr.ColumnID)) {
	if e.Op == expr.OpColumn {
		f(e.Column)
	}
	for _, arg := range e.Args {
		eachColumn(arg, f)
	}
}

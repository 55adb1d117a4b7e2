package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// This file proves things about plans. Each function answers false when it cannot tell.

// rejectsNulls reports whether a condition cannot be TRUE when all the given columns are NULL.
func rejectsNulls(condition *expr.Expr, columns columnSet) bool {
	rejects := func(e *expr.Expr) bool { return rejectsNulls(e, columns) }
	switch {
	case condition.Op == expr.OpAnd:
		return slices.ContainsFunc(condition.Args, rejects)
	case condition.Op == expr.OpOr:
		return all(condition.Args, rejects)
	case condition.Op == expr.OpNot && condition.Args[0].Op == expr.OpIsNull:
		return isNullWith(condition.Args[0].Args[0], columns)
	}
	return isNullWith(condition, columns)
}

// isNullWith reports whether e is NULL when all the given columns are.
func isNullWith(e *expr.Expr, columns columnSet) bool {
	isNull := func(e *expr.Expr) bool { return isNullWith(e, columns) }
	switch e.Op {
	case expr.OpColumn:
		return columns.has(e.Column)
	case expr.OpAnd, expr.OpOr, expr.OpCoalesce:
		return all(e.Args, isNull)
	}
	return isNullLiteral(e) || isStrict(e) && slices.ContainsFunc(e.Args, isNull)
}

// neverNull reports whether e, which reads the columns of the inputs, is never NULL.
func neverNull(env *logical.Env, e *expr.Expr, inputs ...*logical.Node) bool {
	switch e.Op {
	case expr.OpLiteral:
		return !e.Value.Null
	case expr.OpIsNull:
		return true
	case expr.OpColumn:
		return slices.ContainsFunc(inputs, func(input *logical.Node) bool {
			return expr.IndexOf(input.Columns, e.Column) >= 0 && columnNeverNull(env, e, input)
		})
	case expr.OpCompare, expr.OpCast, expr.OpNot, expr.OpAnd, expr.OpOr:
		return all(e.Args, func(arg *expr.Expr) bool { return !arg.Type.IsNested() && neverNull(env, arg, inputs...) })
	}
	return false
}

func columnNeverNull(env *logical.Env, ref *expr.Expr, node *logical.Node) bool {
	rejected := func(conditions []*expr.Expr) bool {
		return rejectsNulls(expr.And(conditions...), columnSet{}.with(ref))
	}
	defined := func(items []expr.Named) bool {
		definition := expr.Definitions(items)[ref.Column]
		return definition != nil && neverNull(env, definition, node.Inputs...)
	}
	switch op := node.Op.(type) {
	case *logical.Scan:
		return rejected(op.Filters) || storesNoNull(env, op, ref.Column)
	case *logical.Values:
		at := expr.IndexOf(op.Columns, ref.Column)
		return all(op.Rows, func(row []types.Value) bool { return !row[at].Null })
	case *logical.Filter:
		return rejected(op.Conditions) || neverNull(env, ref, node.Inputs...)
	case *logical.Project:
		return defined(op.Items)
	case *logical.Aggregate:
		return defined(op.Keys)
	case *logical.Join:
		return !pads(op.Kind, 0) && neverNull(env, ref, node.Inputs[0]) || !pads(op.Kind, 1) && neverNull(env, ref, node.Inputs[1])
	case *logical.Sort, *logical.Limit, *logical.TopN, *logical.Repartition, *logical.Batches, *logical.RowWise, *logical.Window:
		return neverNull(env, ref, node.Inputs...)
	}
	return false
}

func storesNoNull(env *logical.Env, scan *logical.Scan, id expr.ColumnID) bool {
	table, err := env.Tables.Open(env.Context, scan.Source)
	if err != nil {
		return false
	}
	field := fieldsOf(scan)[id]
	for split := range table.Splits() {
		if table.Stats(split, field).Nulls != 0 {
			return false
		}
	}
	return true
}

// hasOneRow reports whether node gives exactly one row.
func hasOneRow(node *logical.Node) bool {
	switch op := node.Op.(type) {
	case *logical.Aggregate:
		return len(op.Keys) == 0
	case *logical.Values:
		return len(op.Rows) == 1
	case *logical.Project:
		return hasOneRow(node.Inputs[0])
	case *logical.Join:
		return op.Kind == logical.SingleJoin && hasOneRow(node.Inputs[0])
	}
	return false
}

// matchesOnce reports whether no row can match two rows of right under a join's conditions.
func matchesOnce(conditions []*expr.Expr, right *logical.Node) bool {
	var fixed columnSet
	given := setOf(right.Columns)
	for _, c := range where(conditions, isEquality) {
		for side, operand := range c.Args {
			if isLosslessCast(operand) {
				operand = operand.Args[0]
			}
			if operand.Op == expr.OpColumn && !given.feeds(c.Args[1-side]) && !c.Volatile() {
				fixed.add(operand.Column)
			}
		}
	}
	return uniqueOn(right, fixed)
}

// uniqueOn reports whether no two rows of node agree on all the given columns.
func uniqueOn(node *logical.Node, columns columnSet) bool {
	switch op := node.Op.(type) {
	case *logical.Aggregate:
		return all(op.Keys, func(key expr.Named) bool { return columns.has(key.Column.ID) })
	case *logical.Values:
		return len(op.Rows) <= 1
	case *logical.Project:
		var sources columnSet
		for _, item := range op.Items {
			if item.Expr.Op == expr.OpColumn && columns.has(item.Column.ID) {
				sources.add(item.Expr.Column)
			}
		}
		return uniqueOn(node.Inputs[0], sources)
	case *logical.Limit:
		return op.Count == 1 && !op.Local || uniqueOn(node.Inputs[0], columns)
	case *logical.TopN:
		return op.Count == 1 || uniqueOn(node.Inputs[0], columns)
	case *logical.Filter, *logical.Sort, *logical.Repartition, *logical.Batches, *logical.Window, *logical.AsOfJoin:
		return uniqueOn(node.Inputs[0], columns)
	case *logical.Join:
		repeatsLeft := (op.Kind == logical.InnerJoin || op.Kind == logical.LeftJoin) && !matchesOnce(op.Conditions, node.Inputs[1])
		return !pads(op.Kind, 0) && !repeatsLeft && uniqueOn(node.Inputs[0], columns)
	}
	return false
}

// hasUnlikeEquals reports whether a type may have values that are equal and yet can be told apart, like 0 and -0.
func hasUnlikeEquals(t types.Type) bool {
	return t.IsFloat() || t.IsNested() || t.Kind == types.KindInterval
}

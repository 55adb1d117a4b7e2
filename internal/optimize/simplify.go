package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// simplifyExpressions folds constants and puts expressions in the forms that other rules and the scan
// look for: NOT innermost, constants on the right, and one conjunct to a condition.
func simplifyExpressions(env *logical.Env, node *logical.Node) *logical.Node {
	node = node.RewriteExprs(func(e *expr.Expr) *expr.Expr { return simplify(env, e) })
	switch op := node.Op.(type) {
	case *logical.Filter:
		if conditions := costlyLast(conjuncts(op.Conditions)); len(conditions) == 0 || !slices.Equal(conditions, op.Conditions) {
			return filter(node.Inputs[0], conditions...)
		}
	case *logical.Join:
		if conditions := conjuncts(op.Conditions); !slices.Equal(conditions, op.Conditions) {
			return withConditions(op, conditions, node.Inputs...)
		}
	case *logical.Scan:
		if conditions := conjuncts(op.Filters); !slices.Equal(conditions, op.Filters) {
			return withFilters(op, conditions)
		}
	}
	return node
}

// conjuncts returns conditions with ANDs taken apart, and without TRUEs or repeats. If one is FALSE or
// NULL, it is the only one.
func conjuncts(conditions []*expr.Expr) []*expr.Expr {
	flat := where(expr.And(conditions...).Operands(expr.OpAnd), func(e *expr.Expr) bool { return !isTruth(e, true) })
	if i := slices.IndexFunc(flat, isLiteral); i >= 0 {
		return flat[i : i+1]
	}
	return withoutRepeats(flat)
}

// costlyLast moves costly conditions behind the others, as far as those can go first.
func costlyLast(conditions []*expr.Expr) []*expr.Expr {
	first, last := movable(conditions, anywhere)
	return append(first, last...)
}

func simplify(env *logical.Env, e *expr.Expr) *expr.Expr {
	return e.Rewrite(func(e *expr.Expr) *expr.Expr { return simplifyNode(env, e) })
}

// simplifyNode simplifies an expression whose arguments are already simple.
func simplifyNode(env *logical.Env, e *expr.Expr) *expr.Expr {
	switch {
	case isTrivial(e):
		return e
	case all(e.Args, isLiteral) && e.Repeatable():
		if v, err := eval.Constant(env.Context, env.Functions, e); err == nil {
			return expr.Literal(v)
		}
		return e // it is an error only if a row gets this far
	case isStrict(e) && slices.ContainsFunc(e.Args, isNullLiteral):
		return null(e.Type)
	}
	switch e.Op {
	case expr.OpNot:
		if inner := e.Args[0].Op; inner == expr.OpNot || inner == expr.OpCompare || inner == expr.OpAnd || inner == expr.OpOr {
			return negate(e.Args[0])
		}
	case expr.OpAnd, expr.OpOr:
		return simplifyConnective(e)
	case expr.OpCompare:
		return simplifyComparison(e)
	case expr.OpIn:
		return simplifyIn(e)
	case expr.OpCase:
		return simplifyCase(e)
	case expr.OpCoalesce:
		return simplifyCoalesce(e)
	}
	return e
}

// isStrict reports whether e is NULL whenever one of its arguments is.
func isStrict(e *expr.Expr) bool {
	switch e.Op {
	case expr.OpCast, expr.OpTryCast, expr.OpIn, expr.OpNot:
		return true
	case expr.OpCompare:
		return e.Comparison < types.NotDistinct
	}
	return e.Op == expr.OpCall && e.Properties.Strict
}

func simplifyCase(e *expr.Expr) *expr.Expr {
	var args []*expr.Expr
	otherwise := e.Args[len(e.Args)-1]
	for arm := range slices.Chunk(e.Args[:len(e.Args)-1], 2) {
		if isTruth(arm[0], true) {
			otherwise = arm[1]
			break
		}
		if !isLiteral(arm[0]) {
			args = append(args, arm...)
		}
	}
	switch len(args) {
	case 0:
		return otherwise
	case len(e.Args) - 1:
		return e
	}
	return expr.Case(append(args, otherwise)...)
}

func simplifyCoalesce(e *expr.Expr) *expr.Expr {
	args := where(e.Args, func(arg *expr.Expr) bool { return !isNullLiteral(arg) })
	if i := slices.IndexFunc(args, isLiteral); i >= 0 {
		args = args[:i+1]
	}
	switch len(args) {
	case 1:
		return args[0]
	case len(e.Args):
		return e
	}
	return expr.Coalesce(args...)
}

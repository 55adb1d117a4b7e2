package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// maxCompared bounds the operands that are compared with one another, which takes quadratic time.
const maxCompared = 128

// negate returns NOT e, with the NOT as far inside as it goes.
func negate(e *expr.Expr) *expr.Expr {
	switch e.Op {
	case expr.OpNot:
		return e.Args[0]
	case expr.OpCompare:
		return expr.Compare(e.Comparison.Negate(), e.Args[0], e.Args[1])
	case expr.OpAnd:
		return expr.Or(slicefn.Map(e.Args, negate)...)
	case expr.OpOr:
		return expr.And(slicefn.Map(e.Args, negate)...)
	}
	return expr.Not(e)
}

func simplifyConnective(e *expr.Expr) *expr.Expr {
	connect, neutral := expr.And, true
	if e.Op == expr.OpOr {
		connect, neutral = expr.Or, false
	}
	operands := where(connect(e.Args...).Operands(e.Op), func(e *expr.Expr) bool { return !isTruth(e, neutral) })
	if slices.ContainsFunc(operands, func(e *expr.Expr) bool { return isTruth(e, !neutral) }) {
		return expr.Bool(!neutral)
	}
	if e.Op == expr.OpOr {
		operands = factorCommon(mergeEqualities(withoutRepeats(operands)))
	}
	if operands = withoutRepeats(operands); slices.Equal(operands, e.Args) {
		return e
	}
	return connect(operands...)
}

func withoutRepeats(operands []*expr.Expr) (kept []*expr.Expr) {
	for _, e := range operands {
		if e.Volatile() || !slices.ContainsFunc(kept[:min(len(kept), maxCompared)], e.Equal) {
			kept = append(kept, e)
		}
	}
	return kept
}

// mergeEqualities turns the operands of an OR that equate one expression with constants into an IN.
func mergeEqualities(operands []*expr.Expr) (merged []*expr.Expr) {
	var tests []int // the places in merged of such operands
	gathered := map[int][]types.Value{}
	for _, e := range operands {
		if values := equatedValues(e); values != nil {
			if i := slices.IndexFunc(tests, func(at int) bool { return merged[at].Args[0].Equal(e.Args[0]) }); i >= 0 {
				gathered[tests[i]] = append(gathered[tests[i]], values...)
				continue
			}
			if len(tests) < maxCompared {
				tests = append(tests, len(merged))
			}
		}
		merged = append(merged, e)
	}
	for at, values := range gathered {
		merged[at] = expr.In(merged[at].Args[0], slices.Concat(equatedValues(merged[at]), values))
	}
	return merged
}

// equatedValues returns the constants that e tests its first argument against, if that is what it does.
func equatedValues(e *expr.Expr) []types.Value {
	switch {
	case len(e.Args) == 0 || e.Args[0].Type.IsNested() || e.Volatile():
		return nil
	case e.Op == expr.OpCompare && e.Comparison == types.Eq && isLiteral(e.Args[1]):
		return []types.Value{*e.Args[1].Value}
	}
	return e.Values
}

// factorCommon turns the operands of (a AND b) OR (a AND c) into the one operand a AND (b OR c), so
// that a can become a join key or move on its own.
func factorCommon(branches []*expr.Expr) []*expr.Expr {
	if len(branches) < 2 {
		return branches
	}
	candidates := branches[0].Operands(expr.OpAnd)
	common := where(candidates[:min(len(candidates), maxCompared)], func(c *expr.Expr) bool {
		inBranch := func(branch *expr.Expr) bool { return slices.ContainsFunc(branch.Operands(expr.OpAnd), c.Equal) }
		leads := func(branch *expr.Expr) bool { return branch.Operands(expr.OpAnd)[0].Equal(c) }
		return c.Repeatable() && all(branches, inBranch) && (!c.CanFail() || all(branches, leads))
	})
	if len(common) == 0 {
		return branches
	}
	rest := slicefn.Map(branches, func(branch *expr.Expr) *expr.Expr {
		return expr.And(where(branch.Operands(expr.OpAnd), func(e *expr.Expr) bool { return !slices.ContainsFunc(common, e.Equal) })...)
	})
	return []*expr.Expr{simplifyConnective(expr.And(append(common, simplifyConnective(expr.Or(rest...)))...))}
}

package format

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var (
	pruned     = expr.Column{ID: 1, Name: "x", Type: types.Float64}.Ref()
	nullDouble = types.NullValue(types.Float64)
)

func double(f float64) types.Value { return types.FloatValue(types.Float64, f) }

func comparedWith(c types.Comparison, v types.Value) *expr.Expr {
	return expr.Compare(c, pruned, expr.Literal(v))
}

func statsOf(values ...types.Value) Stats {
	stats := Stats{Min: &nullDouble, Max: &nullDouble}
	present := slices.DeleteFunc(slices.Clone(values), func(v types.Value) bool { return v.Null })
	if stats.Nulls = int64(len(values) - len(present)); len(present) > 0 {
		stats.Min, stats.Max = new(slices.MinFunc(present, types.Value.Compare)), new(slices.MaxFunc(present, types.Value.Compare))
	}
	return stats
}

func TestMayMatchRulesOut(t *testing.T) {
	oneToThree := statsOf(double(1), double(3))
	for _, c := range []struct {
		filter *expr.Expr
		stats  Stats
	}{
		{comparedWith(types.Lt, double(1)), oneToThree},
		{comparedWith(types.Eq, double(math.NaN())), oneToThree},
		{comparedWith(types.Ne, double(2)), statsOf(double(2), nullDouble)},
		{comparedWith(types.Le, double(math.Inf(1))), statsOf(double(math.NaN()))},
		{comparedWith(types.Ge, double(0)), statsOf(nullDouble)},
		{expr.Compare(types.Lt, expr.Literal(double(3)), pruned), oneToThree},
		{expr.IsNull(pruned), oneToThree},
		{expr.Not(expr.IsNull(pruned)), statsOf(nullDouble)},
		{expr.In(pruned, []types.Value{double(0), nullDouble, double(4)}), oneToThree},
		{expr.Not(expr.In(pruned, []types.Value{double(0), nullDouble})), oneToThree},
		{expr.Or(comparedWith(types.Lt, double(0)), comparedWith(types.Gt, double(3))), oneToThree},
		{expr.And(comparedWith(types.Gt, double(0)), comparedWith(types.Gt, double(3))), oneToThree},
	} {
		if MayMatch(c.filter, func(expr.ColumnID) Stats { return c.stats }) {
			t.Errorf("%s may match values from %s to %s with %d NULLs", c.filter, c.stats.Min, c.stats.Max, c.stats.Nulls)
		}
	}
}

func TestMayMatchKeepsEverySplitWithAMatch(t *testing.T) {
	value := rapid.SampledFrom([]types.Value{
		nullDouble, double(math.Inf(-1)), double(math.Copysign(0, -1)), double(0), double(1), double(2), double(math.NaN()),
	})
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(value, 1, 3).Draw(t, "rows")
		stats := statsOf(rows...)
		switch rapid.IntRange(0, 5).Draw(t, "unknown") {
		case 0:
			stats.Min = nil
		case 1:
			stats.Max = nil
		case 2:
			stats.Nulls = -1
		}
		filter := drawFilter(t, value, 3)
		matches := slices.ContainsFunc(rows, func(row types.Value) bool { return truthOf(filter, row) == 1 })
		if matches && !MayMatch(filter, func(expr.ColumnID) Stats { return stats }) {
			t.Fatalf("%s is ruled out for %v", filter, rows)
		}
	})
}

func drawFilter(t *rapid.T, value *rapid.Generator[types.Value], depth int) *expr.Expr {
	switch rapid.IntRange(0, 2+min(depth, 1)*3).Draw(t, "operator") {
	case 0:
		return comparedWith(types.Comparison(rapid.IntRange(0, int(types.Distinct)).Draw(t, "comparison")), value.Draw(t, "constant"))
	case 1:
		return expr.In(pruned, rapid.SliceOfN(value, 1, 3).Draw(t, "list"))
	case 2:
		return expr.IsNull(pruned)
	case 3:
		return expr.Not(drawFilter(t, value, depth-1))
	case 4:
		return expr.And(drawFilter(t, value, depth-1), drawFilter(t, value, depth-1))
	}
	return expr.Or(drawFilter(t, value, depth-1), drawFilter(t, value, depth-1))
}

// truthOf evaluates a filter in Kleene's logic: -1 is FALSE, 0 is NULL and 1 is TRUE.
func truthOf(e *expr.Expr, x types.Value) int {
	truth := map[bool]int{false: -1, true: 1}
	var operands []int
	switch e.Op {
	case expr.OpCompare:
		v := *e.Args[1].Value
		if (x.Null || v.Null) && e.Comparison < types.NotDistinct {
			return 0
		}
		return truth[e.Comparison.Holds(x.Compare(v))]
	case expr.OpIsNull:
		return truth[x.Null]
	case expr.OpNot:
		return -truthOf(e.Args[0], x)
	case expr.OpIn:
		for _, v := range e.Values {
			operands = append(operands, truthOf(comparedWith(types.Eq, v), x))
		}
		return slices.Max(operands)
	}
	for _, arg := range e.Args {
		operands = append(operands, truthOf(arg, x))
	}
	if e.Op == expr.OpAnd {
		return slices.Min(operands)
	}
	return slices.Max(operands)
}

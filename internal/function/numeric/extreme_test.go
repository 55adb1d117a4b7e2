package numeric

import (
	"math"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The loops for numbers must choose as the choosers for all other types do, on every triple of edge values.
func TestStepsAgreeWithChoosers(t *testing.T) {
	edges := []types.Value{types.NullValue(types.Float64)}
	for _, f := range []float64{math.Inf(-1), 0, 1, math.Inf(1), math.NaN()} {
		edges = append(edges, types.FloatValue(types.Float64, f))
	}
	var columns [3][]types.Value
	n := len(edges)
	for row := range n * n * n {
		for i, place := range []int{row % n, row / n % n, row / n / n} {
			columns[i] = append(columns[i], edges[place])
		}
	}
	var args []*vector.Vector
	for _, values := range columns {
		args = append(args, vector.FromValues(types.Float64, values...))
	}
	for name, c := range map[string]struct {
		choose chooser
		steps  []step
	}{"greatest": {extreme(1), []step{raise}}, "least": {extreme(-1), []step{lower}}, "clip": {clip, []step{raiseToBound, lowerToBound}}} {
		result := vector.New(types.Float64)
		result.Reset(args[0].Len)
		if err := inSteps[float64](c.steps)(result, args); err != nil {
			t.Fatal(err)
		}
		for row := range result.Len {
			if got, want := result.Value(row), c.choose(args, row).Value(row); got.Compare(want) != 0 {
				t.Errorf("%s(%s, %s, %s) = %s, want %s", name, columns[0][row], columns[1][row], columns[2][row], got, want)
			}
		}
	}
}

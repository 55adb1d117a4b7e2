package aggregate

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func quantiles() []function.Aggregate {
	const xs = " FROM (VALUES (1), (2), (3), (10), (NULL)) t(x)"
	return []function.Aggregate{
		{Name: "median", Bind: unary(bindMedian),
			Doc: function.Describe("median(x)", "The middle value. Of an even count it is the mean of the middle two numbers, or the first of any other two.", "median(x)"+xs, "2.5")},
		{Name: "quantile_cont", Bind: bindQuantile(true),
			Doc: function.Describe("quantile_cont(x, share)\nquantile_cont(x, shares)", "The number at a constant share of the way through the sorted values, interpolated, as a DOUBLE.",
				"quantile_cont(x, [0.25, 1])"+xs, "[1.75, 10.0]")},
		{Name: "quantile_disc", Aliases: []string{"quantile"}, Bind: bindQuantile(false),
			Doc: function.Describe("quantile_disc(x, share)\nquantile_disc(x, shares)", "The first value that has at least this share of the values at or below it.", "quantile_disc(x, 0.5)"+xs, "2")},
	}
}

var errShare = errors.New("a share must be a constant from 0 to 1")

// sharesOf reads a number, or a list of them.
func sharesOf(arg function.Arg) (shares []float64, err error) {
	if arg.Constant == nil || arg.Constant.Null {
		return nil, errShare
	}
	values := []types.Value{*arg.Constant}
	if arg.Type.Kind == types.KindList {
		values = arg.Constant.Items
	}
	for _, value := range values {
		share, err := cast.Value(value, types.Float64)
		if err != nil || share.Null || !(0 <= share.Float() && share.Float() <= 1) {
			return nil, errShare
		}
		shares = append(shares, share.Float())
	}
	return shares, nil
}

func bindMedian(t types.Type) (function.BoundAggregate, error) {
	t = orIfNull(t, types.Float64)
	c := quantileOf(t, []float64{0.5}, t.IsNumeric())
	return c.bind(c.args[0]), nil
}

func quantileOf(t types.Type, shares []float64, continuous bool) collection {
	finish, ranked := picked(shares), rankedPicked(shares)
	if continuous {
		t, finish, ranked = types.Float64, interpolated(shares), rankedInterpolated(shares)
	}
	c := ofOne(t, spilledRanked, finish)
	c.ranked = ranked
	return c
}

func bindQuantile(continuous bool) func([]function.Arg) (function.BoundAggregate, error) {
	return func(args []function.Arg) (function.BoundAggregate, error) {
		if len(args) != 2 || continuous && !function.Match(args[:1], types.Float64) {
			return function.BoundAggregate{}, function.Mismatch("(number, share)", "(number, shares)")
		}
		shares, err := sharesOf(args[1])
		c := quantileOf(args[0].Type, shares, continuous)
		c.args = append(c.args, args[1].Type)
		if args[1].Type.Kind != types.KindList {
			return c.bind(c.args[0]), err
		}
		itemsOf := func(lists *vector.Vector) *vector.Vector {
			for group := range lists.Len {
				elements[vector.Span](lists)[group] = vector.Span{Start: uint32(group * len(shares)), Len: uint32(len(shares))}
			}
			lists.Children[0].Reset(lists.Len * len(shares))
			return lists.Children[0]
		}
		finish, finishRanked := c.finish, c.ranked.Finish
		c.finish = func(result *vector.Vector, c *collector, groups [][]uint32) error {
			items := itemsOf(result)
			nullWhereEmpty(result, groups)
			return finish(items, c, groups)
		}
		c.ranked.Finish = func(result, found *vector.Vector, counts []int) {
			finishRanked(itemsOf(result), found, counts)
			for group, n := range counts {
				if n == 0 {
					result.SetNull(group)
				}
			}
		}
		return c.bind(types.List(c.args[0])), err
	}
}

func rankedPicked(shares []float64) *function.Ranked {
	return &function.Ranked{
		Places: func(places []int, n int) []int {
			for _, share := range shares {
				places = append(places, placeOf(share, n))
			}
			return places
		},
		Finish: func(result, found *vector.Vector, _ []int) {
			result.Reset(0)
			result.Append(found, 0, found.Len)
		},
	}
}

func rankedInterpolated(shares []float64) *function.Ranked {
	return &function.Ranked{
		Places: func(places []int, n int) []int {
			for _, share := range shares {
				at := share * float64(n-1)
				places = append(places, int(at), int(math.Ceil(at)))
			}
			return places
		},
		Finish: func(result, found *vector.Vector, counts []int) {
			around, out := elements[float64](found), elements[float64](result)
			for at := range out {
				n := counts[at/len(shares)]
				_, part := math.Modf(shares[at%len(shares)] * float64(n-1))
				if out[at] = between(around[2*at], around[2*at+1], part); n == 0 {
					result.SetNull(at)
				}
			}
		},
	}
}

// placeOf returns the first place among n that has at least a share of them at or before it.
func placeOf(share float64, n int) int {
	return max(n-int(math.Floor(float64(n)-float64(float64(n)*share)))-1, 0)
}

// picked writes a value for each share of each group.
func picked(shares []float64) func(*vector.Vector, *collector, [][]uint32) error {
	return func(result *vector.Vector, c *collector, groups [][]uint32) error {
		sorted, _ := c.sorted(groups, row.Order{})
		var picks [][]uint32
		for _, rows := range sorted {
			for _, share := range shares {
				picks = append(picks, rows[placeOf(share, len(rows)):])
			}
		}
		writeFirsts(result, c.rows.Columns[0], picks)
		return nil
	}
}

// interpolated is picked for numbers, between the two nearest.
func interpolated(shares []float64) func(*vector.Vector, *collector, [][]uint32) error {
	return func(result *vector.Vector, c *collector, groups [][]uint32) error {
		values, out := elements[float64](c.rows.Columns[0]), elements[float64](result)
		var numbers []float64
		for group, rows := range groups {
			numbers = numbers[:0]
			for _, row := range rows {
				if !math.IsNaN(values[row]) { // those come last, and need no sorting
					numbers = append(numbers, values[row])
				}
			}
			for i, share := range shares {
				at := group*len(shares) + i
				if len(rows) == 0 {
					result.SetNull(at)
					continue
				}
				whole, part := math.Modf(share * float64(len(rows)-1))
				if out[at] = nth(numbers, int(whole)); part > 0 {
					out[at] = between(out[at], nth(numbers, int(whole)+1), part)
				}
			}
		}
		return nil
	}
}

func between(low, high, part float64) float64 {
	if low == high {
		return low
	}
	return float64(low*(1-part)) + float64(high*part)
}

// nth returns the number that sorting would put at place n, or NaN past the end. It reorders them, in
// linear time on average whatever their order.
func nth(numbers []float64, n int) float64 {
	if n >= len(numbers) {
		return math.NaN()
	}
	for low, high := 0, len(numbers)-1; low < high; {
		pivot, i, j := numbers[low+rand.IntN(high-low+1)], low, high
		for i <= j {
			for numbers[i] < pivot {
				i++
			}
			for numbers[j] > pivot {
				j--
			}
			if i <= j {
				numbers[i], numbers[j] = numbers[j], numbers[i]
				i, j = i+1, j-1
			}
		}
		if n >= i {
			low = i
		} else if high = j; n > j {
			break
		}
	}
	return numbers[n]
}

package window

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func ranks() []Function {
	return []Function{
		{
			Name: "row_number", Ranks: true, LooksBack: true,
			Doc:  function.Describe("row_number()", "The row's place in its partition, from 1.", example("row_number() OVER (ORDER BY x, i)"), "1 2 3 4"),
			Bind: byPlace(types.Int64, func(row int, partition, _ Range) int64 { return int64(row-partition.Start) + 1 }),
		},
		{
			Name: "rank", Ranks: true, LooksBack: true,
			Doc:  function.Describe("rank()", "The place of the row's first peer.", example("rank() OVER (ORDER BY x)"), "1 2 2 4"),
			Bind: byPlace(types.Int64, func(_ int, partition, peers Range) int64 { return int64(peers.Start-partition.Start) + 1 }),
		},
		{
			Name: "dense_rank", LooksBack: true,
			Doc:  function.Describe("dense_rank()", "The rank, with no gaps after ties.", example("dense_rank() OVER (ORDER BY x)"), "1 2 2 3"),
			Bind: withoutArgs(types.Int64, denseRank),
		},
		{
			Name: "percent_rank",
			Doc: function.Describe("percent_rank()", "The share of the other rows that come before the row's peers.",
				example("round(percent_rank() OVER (ORDER BY x), 2)"), "0.0 0.33 0.33 1.0"),
			Bind: byPlace(types.Float64, func(_ int, partition, peers Range) float64 {
				return float64(peers.Start-partition.Start) / float64(max(partition.Len()-1, 1))
			}),
		},
		{
			Name: "cume_dist",
			Doc:  function.Describe("cume_dist()", "The share of the rows up to the row's last peer.", example("cume_dist() OVER (ORDER BY x)"), "0.25 0.75 0.75 1.0"),
			Bind: byPlace(types.Float64, func(_ int, partition, peers Range) float64 {
				return float64(peers.End-partition.Start) / float64(partition.Len())
			}),
		},
		{
			Name: "ntile",
			Doc: function.Describe("ntile(n)", "Which of n buckets the row is in. They are as equal as can be, with the larger ones first.",
				example("ntile(3) OVER (ORDER BY i)"), "1 1 2 3"),
			Bind: func(args []function.Arg) (Bound, error) {
				if !function.Match(args, types.Int64) {
					return Bound{}, function.Mismatch("(BIGINT)")
				}
				return Bound{[]types.Type{types.Int64}, types.Int64, ntile}, nil
			},
		},
	}
}

func withoutArgs(result types.Type, evaluate func(*vector.Vector, *Rows) error) func([]function.Arg) (Bound, error) {
	return func(args []function.Arg) (Bound, error) {
		if len(args) > 0 {
			return Bound{}, function.Mismatch("()")
		}
		return Bound{Result: result, Evaluate: evaluate}, nil
	}
}

// byPlace binds a function of where a row, its partition and its peers are.
func byPlace[T int64 | float64](t types.Type, of func(row int, partition, peers Range) T) func([]function.Arg) (Bound, error) {
	return withoutArgs(t, func(result *vector.Vector, rows *Rows) error {
		results := vector.Values[T](result)
		for row := range results {
			results[row] = of(rows.First+row, rows.Partitions[row], rows.Peers[row])
		}
		return nil
	})
}

func denseRank(result *vector.Vector, rows *Rows) error {
	results, rank := vector.Values[int64](result), int64(rows.Groups.Before(rows.First)-rows.Groups.Before(rows.Partitions[0].Start))
	for row := range results {
		switch rows.First + row {
		case rows.Partitions[row].Start:
			rank = 1
		case rows.Peers[row].Start:
			rank++
		}
		results[row] = rank
	}
	return nil
}

func ntile(result *vector.Vector, rows *Rows) error {
	results := vector.Values[int64](result)
	for row, buckets := range vector.Values[int64](rows.Args[0]) {
		if rows.Args[0].IsNull(row) {
			result.SetNull(row)
			continue
		}
		if buckets <= 0 {
			return fmt.Errorf("the number of buckets must be positive, but is %d", buckets)
		}
		place, n := int64(rows.First+row-rows.Partitions[row].Start), int64(rows.Partitions[row].Len())
		size, larger := n/buckets, n%buckets
		if results[row] = place/(size+1) + 1; results[row] > larger {
			results[row] = (place-larger)/size + 1
		}
	}
	return nil
}

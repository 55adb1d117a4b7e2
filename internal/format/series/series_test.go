package series

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func open(t *testing.T, args ...int64) (format.Table, error) {
	var source format.Source
	for _, arg := range args {
		source.Args = append(source.Args, types.IntValue(types.Int64, arg))
	}
	return Open(t.Context(), source)
}

// read returns every value, and checks each split against its statistics.
func read(t *testing.T, table format.Table) (all []int64) {
	reader := table.NewReader(format.Request{Columns: []int{0}})
	defer reader.Close()
	for split := range table.Splits() {
		first := len(all)
		_ = reader.Seek(split)
		for rows, _ := reader.Next(1000); rows > 0; rows, _ = reader.Next(1000) {
			column, _ := reader.Column(0, nil)
			all = append(all, vector.Values[int64](column)...)
		}
		values, stats := all[first:], table.Stats(split, 0)
		if int64(len(values)) != table.Rows(split) || stats.Min.Int() != slices.Min(values) || stats.Max.Int() != slices.Max(values) {
			t.Errorf("split %d has %d rows, but claims %d from %s to %s", split, len(values), table.Rows(split), stats.Min, stats.Max)
		}
	}
	return all
}

func TestValues(t *testing.T) {
	var long []int64
	for n := int64(7); n >= -900_000; n -= 3 {
		long = append(long, n)
	}
	for args, want := range map[[3]int64][]int64{
		{1, 10, 3}:        {1, 4, 7, 10},
		{5, 5, -1}:        {5},
		{1, 0, 1}:         nil,
		{0, 1, -1}:        nil,
		{7, -900_000, -3}: long,
		{math.MinInt64, math.MaxInt64, math.MaxInt64}: {math.MinInt64, -1, math.MaxInt64 - 1},
		{math.MaxInt64, math.MinInt64, math.MinInt64}: {math.MaxInt64, -1},
	} {
		table, err := open(t, args[:]...)
		if err != nil {
			t.Fatal(err)
		}
		if got := read(t, table); !slices.Equal(got, want) {
			t.Errorf("%d: got %d values, starting %d", args, len(got), got[:min(len(got), 5)])
		}
	}
}

func TestSelectionFarIntoAHugeSeries(t *testing.T) {
	table, err := open(t, 0, 1<<50-1, 1)
	if err != nil || table.Splits() != maxSplits {
		t.Fatal(table, err)
	}
	reader := table.NewReader(format.Request{Columns: []int{0}})
	_ = reader.Seek(maxSplits / 2)
	_, _ = reader.Next(10)
	column, _ := reader.Column(0, []uint32{2, 9})
	if got := vector.Values[int64](column); !slices.Equal(got, []int64{1<<49 + 2, 1<<49 + 9}) {
		t.Errorf("got %d", got)
	}
}

func TestRefusals(t *testing.T) {
	for want, args := range map[string][]int64{"zero": {1, 2, 0}, "over the limit": {math.MinInt64, math.MaxInt64, 1}, "needs": {1}} {
		if _, err := open(t, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d: got %v, want %q", args, err, want)
		}
	}
}

package parquet

import (
	"fmt"
	"testing"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func boundText(v *types.Value) string {
	if v == nil {
		return "?"
	}
	return text(*v)
}

func TestBoundsFollowEachTypesOrder(t *testing.T) {
	table := open(t, sample(t, "special/bounds"))
	for column, want := range []string{"1 4294967295 1", "3ff8000000000000 ? 0", "x61 xc3a9 0", "-20 10 0", "? ? -1"} {
		stats := table.Stats(0, column)
		if got := fmt.Sprint(boundText(stats.Min), " ", boundText(stats.Max), " ", stats.Nulls); got != want {
			t.Errorf("column %s: got min, max and NULLs %s, want %s", table.Schema()[column].Name, got, want)
		}
	}
}

func TestLegacyBoundsAreUsedOnlyWhereSigned(t *testing.T) {
	legacy := statistics{LegacyMin: []byte{1, 0, 0, 0}, LegacyMax: []byte{2, 0, 0, 0}}
	for _, c := range []struct {
		typ      types.Type
		physical spec.Type
		want     string
	}{
		{types.Int32, spec.Int32, "1 2"},
		{types.Uint32, spec.Int32, "? ?"},
		{types.Binary, spec.FixedLenByteArray, "? ?"},
		{types.Decimal(9, 0), spec.FixedLenByteArray, "? ?"},
	} {
		var decoder boundDecoder
		lo, hi := decoder.of(&node{typ: c.typ, leafType: leafType{physical: c.physical, width: 4}}, &legacy, 2)
		if got := boundText(lo) + " " + boundText(hi); got != c.want {
			t.Errorf("%s: got %s, want %s", c.typ, got, c.want)
		}
	}
}

func TestDistinctIsEstimatedFromTheDictionary(t *testing.T) {
	table := open(t, sample(t, "special/distinct"))
	for column, want := range []int64{500, 300} {
		if got := table.Stats(0, column).Distinct; got < want/2 || got > 2*want {
			t.Errorf("column %d: got %d, want about %d", column, got, want)
		}
	}
	if got := open(t, sample(t, "all/duckdb_long")).Stats(0, 2).Distinct; got != 300 {
		t.Errorf("got %d, want the 300 that DuckDB counted", got)
	}
}

package inmemory

import (
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func TestBatchesAreCutAndGroupedInOrder(t *testing.T) {
	var batches []*vector.Batch
	var want, got []int64
	for _, rows := range []int{0, 5, 2*splitRows + 1, 0, 7, 1} {
		batch := vector.NewBatch([]types.Type{types.Int64})
		batch.Reset(rows)
		for row := range rows {
			vector.Values[int64](batch.Columns[0])[row] = int64(len(want))
			want = append(want, int64(len(want)))
		}
		batches = append(batches, batch)
	}
	table := New(types.Schema{{Name: "n", Type: types.Int64}}, batches)
	if table.Splits() != 3 || table.Rows(0) != splitRows || table.Rows(2) != 14 {
		t.Fatalf("got %d splits, the first of %d rows", table.Splits(), table.Rows(0))
	}
	reader := table.NewReader(format.Request{Columns: []int{0}})
	for split := range table.Splits() {
		_ = reader.Seek(split)
		for rows, _ := reader.Next(1000); rows > 0; rows, _ = reader.Next(1000) {
			column, _ := reader.Column(0, nil)
			got = append(got, vector.Values[int64](column)...)
			if last, _ := reader.Column(0, []uint32{uint32(rows - 1)}); last.Len != 1 || last.Value(0).Int() != got[len(got)-1] {
				t.Fatalf("selecting the row with %d gave %s", got[len(got)-1], last.Value(0))
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d rows, want %d in order", len(got), len(want))
	}
}

func TestWindowsAreBoundedByTheColumnsRead(t *testing.T) {
	large, null := types.StringValue(strings.Repeat("x", vector.BatchBytes/2)), types.NullValue(types.String)
	batch := &vector.Batch{Len: 5, Columns: []*vector.Vector{
		vector.FromValues(types.String, large, large, large, null, large),
		vector.FromValues(types.String, null, null, null, null, null),
	}}
	table := New(types.Schema{{Name: "large", Type: types.String}, {Name: "small", Type: types.String}}, []*vector.Batch{batch})
	for column, want := range [][]int{{2, 3}, {5}} {
		reader := table.NewReader(format.Request{Columns: []int{column}})
		_ = reader.Seek(0)
		var windows []int
		for rows, _ := reader.Next(100); rows > 0; rows, _ = reader.Next(100) {
			windows = append(windows, rows)
		}
		if !slices.Equal(windows, want) {
			t.Errorf("column %d: got windows of %d rows, want %d", column, windows, want)
		}
	}
	if stats := table.Stats(0, 0); stats.Nulls != 1 || stats.Bytes < 2*vector.BatchBytes {
		t.Errorf("got %+v", stats)
	}
}

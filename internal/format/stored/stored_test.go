package stored

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/vectortest"
)

func keep(t *testing.T, limit int64, batches []*vector.Batch) (*Table, format.Reader) {
	pool := memory.NewPool(limit)
	pool.SetDisk(t.TempDir(), 0)
	var schema types.Schema
	request := format.Request{Account: pool.Account("reader")}
	for i, column := range batches[0].Columns {
		schema, request.Columns = append(schema, types.Field{Type: column.Type}), append(request.Columns, i)
	}
	table, err := New(schema, func(yield func(*vector.Batch, error) bool) {
		for _, batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
	}, pool.Account("table"))
	if err != nil {
		t.Fatal(err)
	}
	if pool.Used() > limit/poolShare+blockBytes/4 {
		t.Errorf("the table takes %d of %d bytes", pool.Used(), limit)
	}
	reader := table.NewReader(request)
	t.Cleanup(func() {
		reader.Close()
		if table.Release(); pool.Used() != 0 || pool.DiskUsed() != 0 {
			t.Errorf("%d bytes are left in memory and %d on disk", pool.Used(), pool.DiskUsed())
		}
	})
	return table, reader
}

func TestRowsComeBackInOrder(t *testing.T) {
	for seed, limit := range []int64{1 << 10, 1 << 30} {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		var batches []*vector.Batch
		var want [][]types.Value
		for _, n := range []int{3, 1, 2*vector.BatchRows + 5, 7, fewRows, 2} {
			batch, rows := vectortest.Batch(r, vectortest.Types, n)
			batches, want = append(batches, batch), append(want, rows...)
		}
		table, reader := keep(t, limit, batches)
		for split := range table.Splits() {
			_ = reader.Seek(split)
			for {
				n, err := reader.Next([]int{100, vector.BatchRows}[r.IntN(2)])
				if err != nil {
					t.Fatal(err)
				} else if n == 0 {
					break
				}
				for i := range vectortest.Types {
					sel := [][]uint32{nil, {uint32(r.IntN(n))}}[r.IntN(2)]
					column, _ := reader.Column(i, sel)
					if sel == nil {
						sel = vector.Sequence(0, n)
					}
					for at, row := range sel {
						if got, want := column.Value(at).SQL(), want[row][i].SQL(); got != want || column.Len != len(sel) {
							t.Fatalf("%s: got %s among %d rows, want %s among %d", column.Type, got, column.Len, want, len(sel))
						}
					}
				}
				want = want[n:]
			}
		}
		if len(want) > 0 {
			t.Errorf("%d rows are missing", len(want))
		}
	}
}

func TestLargeRowsMakeSmallWindowsAndSplits(t *testing.T) {
	value := vector.NewConstant(types.StringValue(strings.Repeat("x", 2*blockBytes)))
	value.Len = splitBytes / blockBytes
	table, reader := keep(t, 1<<30, []*vector.Batch{{Len: value.Len, Columns: []*vector.Vector{value}}})
	_ = reader.Seek(1)
	if n, _ := reader.Next(vector.BatchRows); n != 1 || table.Splits() != 2 {
		t.Errorf("got a window of %d rows, and %d splits", n, table.Splits())
	}
}

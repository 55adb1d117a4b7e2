package parquet

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// lineitem returns the path of TPC-H's largest table at scale 1, or of the file that TAILRACE_PARQUET names.
func lineitem(b *testing.B) string {
	path := cmp.Or(os.Getenv("TAILRACE_PARQUET"), filepath.FromSlash("../../../.cache/tpch/sf1/lineitem.parquet"))
	if _, err := os.Stat(path); err != nil {
		b.Skipf("run `make .cache/tpch/sf1`: %v", err)
	}
	return path
}

func BenchmarkOpen(b *testing.B) {
	path := lineitem(b)
	b.ReportAllocs()
	for b.Loop() {
		open(b, path)
	}
}

func BenchmarkColumn(b *testing.B) { benchmarkColumns(b, nil) }

func BenchmarkColumnOneRowInFifty(b *testing.B) {
	var sel []uint32
	for row := uint32(0); row < vector.BatchRows; row += 50 {
		sel = append(sel, row)
	}
	benchmarkColumns(b, sel)
}

func benchmarkColumns(b *testing.B, sel []uint32) {
	table := open(b, lineitem(b))
	for column, field := range table.Schema() {
		b.Run(field.Name, func(b *testing.B) {
			reader := table.NewReader(format.Request{Context: b.Context(), Account: memory.NewPool(1 << 30).Account("scan"), Columns: []int{column}})
			defer reader.Close()
			rows := 0
			for split := 0; b.Loop(); split = (split + 1) % table.Splits() {
				rows += drain(b, reader, split, sel)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(rows), "ns/row")
		})
	}
}

func drain(b *testing.B, reader format.Reader, split int, sel []uint32) (rows int) {
	err := reader.Seek(split)
	for err == nil {
		var n int
		if n, err = reader.Next(vector.BatchRows); n == 0 {
			break
		}
		inWindow, _ := slices.BinarySearch(sel, uint32(n))
		_, err = reader.Column(0, sel[:inWindow])
		rows += n
	}
	must(b, err)
	return rows
}

package parquet

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

var sqlNames = strings.NewReplacer("arrow.uuid<BLOB>", types.UUID.String(), "arrow.json<VARCHAR>", types.JSON.String())

// agree reads a file in full and in random ways, and holds its schema, rows and statistics against PyArrow's rows.
func agree(t *testing.T, path string, want []expectedColumn) {
	table := open(t, path)
	if len(table.Schema()) != len(want) {
		t.Fatalf("%d columns, want %d", len(table.Schema()), len(want))
	}
	for i, field := range table.Schema() {
		if field.Name != want[i].Name || field.Type.String() != sqlNames.Replace(want[i].Type) {
			t.Errorf("got column %s %s, want %s %s", field.Name, field.Type, want[i].Name, want[i].Type)
		}
	}
	for seed := range uint64(4) {
		s := scan{visit: func(column int, v *vector.Vector, rows []int) {
			if v.Len != len(rows) || !v.Type.Equal(table.Schema()[column].Type) {
				t.Fatalf("seed %d, column %s: %d rows of %s, want %d", seed, want[column].Name, v.Len, v.Type, len(rows))
			}
			for i, row := range rows {
				if got := text(v.Value(i)); got != want[column].Rows[row] {
					t.Fatalf("seed %d, column %s, row %d: got %s, want %s", seed, want[column].Name, row, got, want[column].Rows[row])
				}
			}
		}}
		if seed > 0 {
			s.random = rand.New(rand.NewPCG(seed, 0))
		}
		if rows, err := s.run(t, table); err != nil || rows != len(want[0].Rows) {
			t.Fatalf("seed %d: %d rows, want %d: %v", seed, rows, len(want[0].Rows), err)
		}
	}
	for column := range want {
		checkStats(t, table, column)
	}
}

func checkStats(t *testing.T, opened format.Table, column int) {
	values, name := readAll(t, opened, column), opened.Schema()[column].Name
	for split := range opened.Splits() {
		stats, nulls := prunerOf(t, opened, split).chunkStats(column), int64(0)
		for _, v := range values[:opened.Rows(split)] {
			switch {
			case v.Null:
				nulls++
			case stats.Min != nil && v.Compare(*stats.Min) < 0 || stats.Max != nil && v.Compare(*stats.Max) > 0:
				t.Fatalf("column %s: %s is outside the bounds %+v and %+v", name, text(v), stats.Min, stats.Max)
			case stats.MayContain != nil && !stats.MayContain(v):
				t.Fatalf("column %s: the Bloom filter rules out %s", name, text(v))
			}
		}
		if stats.Nulls != -1 && stats.Nulls != nulls {
			t.Errorf("column %s: statistics give %d NULLs, want %d", name, stats.Nulls, nulls)
		}
		values = values[opened.Rows(split):]
	}
}

func TestEveryTypeEncodingAndCodecAgreesWithPyArrow(t *testing.T) {
	agreeWithPyArrow(t, samples(t, "all/*")...)
}

func TestPublicFilesAgreeWithPyArrow(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(oracle.Shared(t, "data/parquet"), "*.parquet"))
	must(t, err)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return slices.Contains(testedApart, filepath.Base(path))
	})
	agreeWithPyArrow(t, paths...)
}

func TestTPCHAgreesWithPyArrow(t *testing.T) {
	agreeWithPyArrow(t, filepath.Join(oracle.TPCH(t, "0.01"), "orders.parquet"))
}

func agreeWithPyArrow(t *testing.T, paths ...string) {
	// PyArrow cannot read one of the files that DuckDB writes, so it gets another with the same rows.
	readable := make([]string, len(paths))
	for i, path := range paths {
		readable[i] = strings.Replace(path, "duckdb_v2.parquet", "duckdb.parquet", 1)
	}
	want := readElsewhere(t, readable...)
	for i, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { agree(t, path, want[i]) })
	}
}

var testedApart = []string{"rle-dict-uncompressed-corrupt-checksum.parquet", "incorrect_map_schema.parquet", "int96_from_spark.parquet"}

// PyArrow refuses or misreads these. The map is as DuckDB reads it, and the timestamps as arrow-rs does.
func TestPublicFilesAgreeWithOtherReaders(t *testing.T) {
	for name, want := range map[string]string{
		"incorrect_map_schema.parquet": fmt.Sprintf("[[x%x x%x] [x%x x%x]]", "parent", "another", "name", "report"),
		"int96_from_spark.parquet":     "1704141296123456 1704070800000000 253402225200000000 1735599600000000 NULL 9089380393200000000",
	} {
		var got []string
		for _, v := range readAll(t, open(t, oracle.Shared(t, "data/parquet/"+name)), 0) {
			got = append(got, text(v))
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestInterval(t *testing.T) {
	got := readAll(t, open(t, sample(t, "special/interval")), 0)[0]
	if want := types.IntervalValue(types.Duration{Months: 14, Days: 3, Nanos: 1.5e9}); !got.Identical(want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWindowsAreBoundedInBytes(t *testing.T) {
	for _, path := range append(samples(t, "special/huge_*"), sample(t, "special/long_lists")) {
		windows, total := 0, 0
		_, err := scan{visit: func(_ int, v *vector.Vector, _ []int) {
			size := v.Size(0, v.Len)
			if windows, total = windows+1, total+size; size > 11e6 {
				t.Errorf("%s: a window of %d bytes", path, size)
			}
		}}.run(t, open(t, path))
		if err != nil || windows > 12 || total < 24<<20 {
			t.Errorf("%s: %d bytes in %d windows: %v", path, total, windows, err)
		}
	}
}

func TestDictionariesAreKept(t *testing.T) {
	var ids []uint64
	chunk := scan{columns: []int{1}, visit: func(_ int, v *vector.Vector, _ []int) {
		if v.Form != vector.Indexed || v.Base.Len != 300 || v.MayHaveNulls() {
			t.Fatalf("got form %d, want codes into 300 entries with no NULL", v.Form)
		}
		ids = append(ids, v.Base.Dictionary)
	}}
	for range 2 {
		_, err := chunk.run(t, open(t, sample(t, "special/distinct")))
		must(t, err)
	}
	if ids = slices.Compact(ids); len(ids) != 2 || slices.Contains(ids, 0) {
		t.Errorf("got dictionaries %v, want one for each of two chunks", ids)
	}
}

func TestWindowsAllocateNothing(t *testing.T) {
	table := open(t, sample(t, "all/default"))
	columns := slices.DeleteFunc(allColumns(table), func(i int) bool { return table.Schema()[i].Type.IsNested() })
	reader := table.NewReader(format.Request{Context: t.Context(), Account: memory.NewPool(1 << 30).Account("scan"), Columns: columns})
	defer reader.Close()
	must(t, reader.Seek(0))
	if allocations := testing.AllocsPerRun(8, func() {
		_, err := reader.Next(64)
		for i := 0; i < len(columns) && err == nil; i++ {
			_, err = reader.Column(i, nil)
		}
		must(t, err)
	}); allocations > 0 {
		t.Errorf("%v allocations for each window", allocations)
	}
}

func TestAChangedFileIsAnError(t *testing.T) {
	data, err := os.ReadFile(sample(t, "special/ab"))
	must(t, err)
	path := filepath.Join(t.TempDir(), "changed.parquet")
	must(t, os.WriteFile(path, data, 0o600))
	table := open(t, path)
	_, err = scan{visit: func(int, *vector.Vector, []int) { must(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0))) }}.run(t, table)
	wantError(t, err, path, "has changed")
	_, err = scan{}.run(t, table)
	wantError(t, err, path, "has changed")
}

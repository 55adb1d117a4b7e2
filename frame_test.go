package tailrace

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// closing returns a function that takes a call's results, fails on its error, and has the test close its value.
func closing[T interface{ Close() }](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		check(t, err)
		t.Cleanup(value.Close)
		return value
	}
}

func failsWith(t *testing.T, want string) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func saved(t *testing.T, df DataFrame, name string, options map[string]any) string {
	path := filepath.Join(t.TempDir(), name)
	_, err := df.Write(t.Context(), path, WriteOptions{FormatOptions: options})
	check(t, err)
	return path
}

func expectCells(t *testing.T, m *Matrix, want string) {
	t.Helper()
	if got := fmt.Sprint(m.Dense()); got != want+" <nil>" {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestConversionsExchangeNothing(t *testing.T) {
	s, ctx, frame, matrix := newSession(t, Options{Threads: 3}), t.Context(), closing[*Frame](t), closing[*Matrix](t)
	const rows = 240_000
	table := s.SQL("SELECT n, n * 2e0 AS d, repeat('7', 40) AS s FROM range($1) t(n)", rows)
	for name, df := range map[string]DataFrame{
		"query":   table,
		"CSV":     ReadWith(ReadOptions{Types: map[string]DataType{"s": Type("VARCHAR")}}, saved(t, table, "t.csv", nil)).In(s),
		"Parquet": s.ReadParquet(saved(t, table, "t.parquet", map[string]any{"row_group_size": 50_000})),
	} {
		before := s.BytesExchanged()
		f := frame(df.ToFrame(ctx))
		if stays := name != "query"; stays != (f.frame.Files() != nil) || f.frame.Splits() < 2 {
			t.Errorf("%s: %d blocks, over the files %v", name, f.frame.Splits(), f.frame.Files())
		}
		ends := frame(frame(f.Slice(rows-2, rows, 0, 2)).Rbind(frame(f.Slice(0, 1, 0, 2))))
		expectTable(t, ends.DataFrame(), "n d; 239998 479996; 239999 479998; 0 0")
		saved(t, f.DataFrame(), "again.parquet", nil)
		if plan, err := ends.DataFrame().Explain(ctx); err != nil || strings.Contains(plan, "Exchange") || s.BytesExchanged() != before {
			t.Errorf("%s: exchanged %d bytes, with the error %v and the plan\n%s", name, s.BytesExchanged()-before, err, plan)
		}

		var straddling int64
		for block := range f.frame.Splits() {
			straddling += min((1000-f.frame.Offset(block)%1000)%1000, f.frame.Rows(block))
		}
		m := matrix(frame(f.Select("n", "d")).ToMatrix(ctx, MatrixOptions{}))
		back := frame(m.ToFrame())
		if !slices.Equal(collect[float64](t, back.DataFrame().Select("C2")), collect[float64](t, table.Select("d"))) {
			t.Errorf("%s: the matrix has other numbers", name)
		}
		if moved := s.BytesExchanged() - before; moved != 16*straddling {
			t.Errorf("%s: moved %d bytes for %d rows that straddle", name, moved, straddling)
		}
	}
	before := s.BytesExchanged()
	if collect[int64](t, numbers(s, 1000).Repartition(4, "n")); s.BytesExchanged()-before != 8000 {
		t.Errorf("a shuffle of 1000 BIGINTs counted %d bytes", s.BytesExchanged()-before)
	}
}

func TestASliceLeavesOtherRowGroupsUnread(t *testing.T) {
	s, frame := newSession(t, Options{}), closing[*Frame](t)
	path := saved(t, numbers(s, 40_000), "t.parquet", map[string]any{"row_group_size": 10_000, "compression": "zstd"})
	data, err := os.ReadFile(path)
	check(t, err)
	clear(data[4:200]) // the first row group
	check(t, os.WriteFile(path, data, 0o600))
	f := frame(s.ReadParquet(path).Select(Col("n").Alias("m")).ToFrame(t.Context()))
	expectTable(t, frame(f.Slice(19_999, 20_001, 0, 1)).DataFrame(), "m; 19999; 20000")
	expectError[int64](t, f.DataFrame(), "row group 0")

	check(t, os.WriteFile(path, append(data, 0), 0o600))
	expectError[int64](t, frame(f.Slice(39_999, 40_000, 0, 1)).DataFrame(), "has changed")
}

func TestAFrameIsComputedOnce(t *testing.T) {
	var calls atomic.Int64
	next := NewFunc("next", func(n int64) int64 { calls.Add(1); return n + 1 })
	f := closing[*Frame](t)(numbers(newSession(t, Options{}), 3).Select(next.Call(Col("n"))).ToFrame(t.Context()))
	expect[int64](t, f.DataFrame(), 1, 2, 3)
	if expect[int64](t, f.DataFrame(), 1, 2, 3); calls.Load() != 3 {
		t.Errorf("the function ran %d times for 3 rows", calls.Load())
	}
}

func TestFramesAndMatricesLargerThanMemory(t *testing.T) {
	const limit, rows = 16 << 20, 600_000
	s, ctx, frame := newSession(t, Options{MemoryLimit: limit, Threads: 2}), t.Context(), closing[*Frame](t)
	df := numbers(s, rows)
	for i := range 7 {
		df = df.WithColumn(fmt.Sprint("c", i), Col("n").Add(i))
	}
	f := frame(df.ToFrame(ctx))
	f = frame(frame(f.Slice(1, rows, 0, 7)).Cbind(frame(f.Slice(0, rows-1, 7, 8))))
	back := frame(closing[*Matrix](t)(f.ToMatrix(ctx, MatrixOptions{})).ToFrame())
	expect[int64](t, back.DataFrame().Filter(Col("C8").Sub(Col("C1")).Eq(5)).Agg(CountRows()), rows-1)
	if peak := s.engine.Pool().Peak(); peak > limit {
		t.Errorf("the pool reached %d bytes", peak)
	}
}

func TestTypesInAssignmentsAndAppends(t *testing.T) {
	s, ctx, frame := newSession(t, Options{}), t.Context(), closing[*Frame](t)
	of := func(query string) *Frame { return frame(s.SQL(query).ToFrame(ctx)) }
	f := of("FROM (VALUES (1, true, 1.5e0), (NULL, NULL, NULL)) t(i, b, d)")
	bound := frame(f.Rbind(of("SELECT 2.5e0, 7, 'x'"))).DataFrame()
	expectTypes(t, bound, "i DOUBLE, b INTEGER, d VARCHAR")
	expectTable(t, bound, "i b d; 1 1 1.5; - - -; 2.5 7 x")

	rounded := frame(f.Assign(ctx, 1, 2, 0, 1, of("SELECT 2.6e0")))
	expectTable(t, frame(f.Assign(ctx, 0, 2, 2, 3, frame(rounded.Select("i")))).DataFrame(), "i b d; 1 true 1; - - 3")
	failsWith(t, `column "i", row 1: cannot cast 'two' to INTEGER`)(f.Assign(ctx, 1, 2, 0, 1, of("SELECT 'two'")))
	for row := range int64(3) {
		expectTable(t, frame(f.Assign(ctx, row, row, 0, 1, of("SELECT 'two' WHERE false"))).DataFrame().Select("i"), "i; 1; -")
	}
	expectTable(t, frame(of("SELECT true AS b").Rbind(of("SELECT 0.5::DECIMAL(1,1)"))).DataFrame(), "b; 1.0; 0.5")
	failsWith(t, `two columns named "a"`)(s.SQL("SELECT 1 a, 2 a").ToFrame(ctx))
	huge := frame(numbers(s, 1<<40).ToFrame(ctx))
	failsWith(t, "blocks, and the limit is")(huge.Rbind(slices.Repeat([]*Frame{huge}, 1<<21/huge.frame.Splits())...))
	failsWith(t, "is nil")(f.Cbind(nil))
	(*Frame)(nil).Close() // as one that was deferred beside an error is
	(*Matrix)(nil).Close()
	f.Close()
	expectError[int](t, f.DataFrame(), "the frame is closed")
}

func TestWhatBecomesAMatrix(t *testing.T) {
	s, ctx, matrix := newSession(t, Options{}), t.Context(), closing[*Matrix](t)
	df := s.SQL(`FROM (VALUES (1, true, 2.50, ' 1e2', [1, NULL]::FLOAT[2]), (NULL, false, 0, 'TRUE', NULL)) t(i, b, d, s, v)`)
	for _, size := range []int{0, 1, 5} {
		m := matrix(df.ToMatrix(ctx, MatrixOptions{BlockSize: size}))
		expectCells(t, m, "2 6 [1 1 2.5 100 1 NaN NaN 0 0 1 NaN NaN]")
	}
	failsWith(t, `column "s", row 3000: 'west' is not a number`)(
		s.SQL("SELECT CASE WHEN n < 3000 THEN '1' ELSE 'west' END s FROM range(5000) t(n)").ToMatrix(ctx, MatrixOptions{}))
	failsWith(t, `column "d" is of type DATE`)(s.SQL("SELECT DATE '2020-01-01' d").ToMatrix(ctx, MatrixOptions{}))
	failsWith(t, "such as DOUBLE[3]")(s.SQL("SELECT [1] v").ToMatrix(ctx, MatrixOptions{}))
	failsWith(t, "the block size must be")(df.ToMatrix(ctx, MatrixOptions{BlockSize: -1}))
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	failsWith(t, "canceled")(numbers(s, math.MaxInt32).ToMatrix(cancelled, MatrixOptions{}))
}

func TestGonum(t *testing.T) {
	s, ctx, matrix := newSession(t, Options{}), t.Context(), closing[*Matrix](t)
	band := mat.NewBandDense(3, 1200, 0, 1, []float64{1, 2, 0, 4, 5, 6})
	for _, given := range []mat.Matrix{band, band.T(), mat.DenseCopyOf(band)} {
		m := matrix(s.NewMatrix(ctx, given, MatrixOptions{}))
		vectors := closing[*Frame](t)(m.ToVectors("v"))
		rows, columns, cells, err := matrix(vectors.ToMatrix(ctx, MatrixOptions{BlockSize: 7})).Dense()
		if check(t, err); !mat.Equal(mat.NewDense(rows, columns, cells), given) || m.NonZeros() != 5 {
			t.Errorf("a %T came back as another matrix", given)
		}
	}
	if got := fmt.Sprint(matrix(s.NewMatrix(ctx, band, MatrixOptions{BlockSize: 2})).CSR()); got != "[0 2 3 5] [0 1 2 2 3] [1 2 4 5 6] <nil>" {
		t.Errorf("got the rows %s", got)
	}
}

func TestSystemDSFilesInSQL(t *testing.T) {
	s, ctx, directory := newSession(t, Options{}), t.Context(), t.TempDir()
	f := closing[*Frame](t)(s.SQL("FROM (VALUES (1, 0.5, DATE '2020-01-02'), (2, NULL, NULL)) t(a, b, c)").ToFrame(ctx))
	m := closing[*Matrix](t)(f.DataFrame().Select("a", "b").ToMatrix(ctx, MatrixOptions{}))
	check(t, f.WriteSystemDS(ctx, directory+"/f", SystemDSOptions{}))
	check(t, m.WriteSystemDS(ctx, directory+"/m.mtx", SystemDSOptions{}))
	expectTable(t, s.SQL("FROM read_systemds($1) WHERE a < 2", directory+"/f"), "a b c; 1 0.5 2020-01-02")
	expectTable(t, ReadSystemDS(directory+"/m.mtx").In(s), "C1 C2; 1 0.5; 2 NaN")
	failsWith(t, "the file exists")(nil, m.WriteSystemDS(ctx, directory+"/f", SystemDSOptions{}))
	check(t, m.WriteSystemDS(ctx, directory+"/f", SystemDSOptions{Mode: Overwrite, Format: "libsvm"}))
	expectCells(t, closing[*Matrix](t)(s.ReadMatrix(ctx, directory+"/f", MatrixOptions{})), "2 2 [1 0.5 2 NaN]")
}

func TestPartsForSpark(t *testing.T) {
	s, ctx, frame, directory := newSession(t, Options{}), t.Context(), closing[*Frame](t), t.TempDir()
	f := frame(s.SQL("FROM (VALUES ('a', [1, 2]::DOUBLE[2]), (NULL, NULL)) t(s, v)").ToFrame(ctx))
	check(t, f.WriteSpark(ctx, directory, SparkOptions{Index: true}))
	expectTable(t, s.ReadParquet(directory).Select("__INDEX", "s"), "__INDEX s; 1 a; 2 -")
	back := frame(s.ReadSpark(ctx, directory)).DataFrame()
	expectTypes(t, back, "s VARCHAR, v DOUBLE[2]")
	expectTable(t, back, "s v; a [1 2]; - -")

	_, err := numbers(s, 1).Write(ctx, directory, WriteOptions{Mode: Append})
	check(t, err)
	failsWith(t, "_manifest.json does not describe the parts")(s.ReadSpark(ctx, directory))

	indexed := func(index string) (*Frame, error) {
		return s.ReadSpark(ctx, saved(t, s.SQL(`SELECT i AS "__INDEX", i * 10 AS x FROM unnest(`+index+") t(i)"), "parts", nil))
	}
	expectTable(t, frame(indexed("[3, 1, 2]")).DataFrame(), "x; 10; 20; 30")
	for index, want := range map[string]string{"[1, 3]": "lacks 2", "[1, NULL]": "lacks 2", "[2, 1, 2]": "has 2 twice", "[0, 1]": "has 0.0 where 1", "[1.5]": "has 1.5 where 1"} {
		failsWith(t, `column "__INDEX" `+want)(indexed(index))
	}

	directory = t.TempDir()
	for _, part := range []int{100_000, 99_999} {
		_, err := s.SQL("SELECT $1 AS part", part).Write(ctx, fmt.Sprintf("%s/part-%05d-c000.parquet", directory, part), WriteOptions{})
		check(t, err)
	}
	expectTable(t, frame(s.ReadSpark(ctx, directory)).DataFrame(), "part; 99999; 100000")
}

func TestFramesOfRemoteFiles(t *testing.T) {
	s, ctx, frame := newSession(t, Options{}), t.Context(), closing[*Frame](t)
	directory := filepath.Dir(saved(t, numbers(s, 40_000), "t.parquet", map[string]any{"row_group_size": 10_000}))
	server := httptest.NewServer(http.FileServer(http.Dir(directory)))
	defer server.Close()
	defer s.Close()
	part := frame(frame(s.ReadParquet(server.URL+"/t.parquet").ToFrame(ctx)).Slice(19_999, 20_001, 0, 1))
	check(t, part.WriteSystemDS(ctx, directory+"/f", SystemDSOptions{}))
	expectTable(t, ReadSystemDS(server.URL+"/f").In(s), "n; 19999; 20000")
	check(t, os.Remove(directory+"/f.mtd"))
	expectTable(t, ReadSystemDS(server.URL+"/f").In(s), "n; 19999; 20000")
}

package parquet

import (
	_ "embed"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

var (
	//go:embed testdata/indexed.py
	indexedScript string
	writeIndexed  sync.Once
)

// Columns of indexed.py. Those before the list are not nested.
const idColumn, evenColumn, listColumn, recordColumn = 0, 1, 6, 7

// indexed opens a file of indexed.py. The name "own" gives the same rows as we write them.
func indexed(t *testing.T, name string) *table {
	writeIndexed.Do(func() { oracle.Run(t, indexedScript, sampleDir) })
	if name != "own" {
		return open(t, filepath.Join(sampleDir, name+".parquet")).(*table)
	}
	source := indexed(t, "v1")
	path, err := tryWrite(t, source.schema, nil, []*vector.Batch{watch(t, source, format.Request{Columns: allColumns(source)}).rows})
	must(t, err)
	return open(t, path).(*table)
}

func allColumns(t format.Table) (columns []int) {
	for i := range t.Schema() {
		columns = append(columns, i)
	}
	return columns
}

func prunerOf(t *testing.T, opened format.Table, split int) *pruner {
	file := &lazyFile{ctx: t.Context(), table: opened.(*table)}
	t.Cleanup(file.close)
	return &pruner{table: file.table, request: format.Request{Columns: allColumns(opened)}, split: split, file: file}
}

// watched is a read, with what it took from the file.
type watched struct {
	storage.Reader
	rows   *vector.Batch
	bytes  int64
	ranges []storage.Range // those of the current split
	stray  int             // reads that were in none of them
}

func (w *watched) ReadAt(into []byte, offset int64) (int, error) {
	if w.bytes += int64(len(into)); !slices.ContainsFunc(w.ranges, func(r storage.Range) bool {
		return r.Offset <= offset && offset+int64(len(into)) <= r.Offset+r.Length
	}) {
		w.stray++
	}
	return w.Reader.ReadAt(into, offset)
}

// watch reads all that a request gives, and checks that no byte is read that would not have been fetched ahead.
func watch(t *testing.T, file *table, request format.Request) *watched {
	t.Helper()
	request.Context, request.Account = t.Context(), memory.NewPool(1<<30).Account("scan")
	opened, err := file.storage.Open(t.Context(), file.File)
	must(t, err)
	w, r := &watched{Reader: opened, rows: &vector.Batch{}}, file.NewReader(request).(*reader)
	r.file.reader = w
	defer r.Close()
	for _, column := range request.Columns {
		w.rows.Columns = append(w.rows.Columns, vector.New(file.schema[column].Type))
	}
	for split := range file.Splits() {
		_, w.ranges = file.Ranges(split, request)
		must(t, r.Seek(split))
		for n := -1; n != 0; w.rows.Len += n {
			n, err = r.Next(vector.BatchRows)
			for i := 0; i < len(request.Columns) && n > 0 && err == nil; i++ {
				var v *vector.Vector
				if v, err = r.Column(i, nil); err == nil {
					w.rows.Columns[i].Append(v, 0, n)
				}
			}
			must(t, err)
		}
	}
	if w.stray > 0 {
		t.Errorf("%d reads were outside the ranges", w.stray)
	}
	return w
}

func filtered(file *table, filter *expr.Expr) format.Request {
	return format.Request{Columns: allColumns(file), MayMatch: func(stats func(int) format.Stats) bool {
		return format.MayMatch(filter, func(id expr.ColumnID) format.Stats { return stats(int(id)) })
	}}
}

func columnOf(file *table, column int) *expr.Expr {
	return expr.Column{ID: expr.ColumnID(column), Type: file.schema[column].Type}.Ref()
}

func compare(file *table, column int, c types.Comparison, n int64) *expr.Expr {
	return expr.Compare(c, columnOf(file, column), expr.Literal(types.IntValue(file.schema[column].Type, n)))
}

// randomFilter returns a filter with constants from the rows, and the test that it stands for.
func randomFilter(r *rand.Rand, file *table, rows *vector.Batch, depth int) (*expr.Expr, func(row int) bool) {
	column := r.IntN(listColumn)
	values := rows.Columns[column]
	constant, c := values.Value(r.IntN(rows.Len)), []types.Comparison{types.Eq, types.Eq, types.Lt, types.Ge, types.Ne}[r.IntN(5)]
	switch choice := r.IntN(4); {
	case depth > 0 && choice < 3:
		a, inA := randomFilter(r, file, rows, depth-1)
		b, inB := randomFilter(r, file, rows, depth-1)
		if choice == 0 {
			return expr.Or(a, b), func(row int) bool { return inA(row) || inB(row) }
		}
		return expr.And(a, b), func(row int) bool { return inA(row) && inB(row) }
	case constant.Null:
		return expr.IsNull(columnOf(file, column)), values.IsNull
	}
	return expr.Compare(c, columnOf(file, column), expr.Literal(constant)), func(row int) bool {
		return !values.IsNull(row) && c.Holds(values.Value(row).Compare(constant))
	}
}

func TestPruningKeepsEveryRowThatMatches(t *testing.T) {
	for _, name := range []string{"v1", "v2", "duckdb", "own"} {
		file := indexed(t, name)
		all := watch(t, file, format.Request{Columns: allColumns(file)}).rows
		for column := range listColumn {
			checkStats(t, file, column)
		}
		for seed := range uint64(12) {
			filter, matches := randomFilter(rand.New(rand.NewPCG(seed, 3)), file, all, 2)
			kept, next := watch(t, file, filtered(file, filter)).rows, 0
			ids := vector.Values[int64](kept.Columns[idColumn])
			for row := range all.Len {
				if next == len(ids) || ids[next] != int64(row) {
					if matches(row) {
						t.Fatalf("%s, seed %d: row %d was skipped", name, seed, row)
					}
					continue
				}
				for c := 0; c < len(all.Columns) && (row%97 == 0 || next == 0 || ids[next-1] != int64(row-1)); c++ {
					if got, want := kept.Columns[c].Value(next), all.Columns[c].Value(row); !got.Identical(want) {
						t.Fatalf("%s, seed %d, row %d: got %s, want %s", name, seed, row, text(got), text(want))
					}
				}
				next++
			}
			if next != len(ids) {
				t.Fatalf("%s, seed %d: row %d is out of order", name, seed, ids[next])
			}
		}
	}
}

func TestPruningSkipsBytes(t *testing.T) {
	late := func(f *table) *expr.Expr { return compare(f, idColumn, types.Ge, 49_000) }
	odd := func(f *table) *expr.Expr { return compare(f, evenColumn, types.Eq, 7) }
	odds := func(f *table) *expr.Expr {
		return expr.In(columnOf(f, evenColumn), []types.Value{types.IntValue(types.Int16, -7), types.IntValue(types.Int16, 9)})
	}
	for _, c := range []struct {
		name    string
		filter  func(*table) *expr.Expr
		maxRows int
		percent int64
	}{{"v2", late, 1300, 5}, {"own", late, 10_000, 25}, {"v1", odd, 0, 1}, {"v1", odds, 0, 1}, {"duckdb", odd, 0, 1}} {
		file := indexed(t, c.name)
		if got := watch(t, file, filtered(file, c.filter(file))); got.rows.Len > c.maxRows || 100*got.bytes > c.percent*file.Size {
			t.Errorf("%s, %s: read %d rows, and %d of %d bytes", c.name, c.filter(file), got.rows.Len, got.bytes, file.Size)
		}
	}
}

func TestPublicBloomFiltersAreRead(t *testing.T) {
	for _, name := range []string{"stats", "with_length"} {
		file := open(t, oracle.Shared(t, "data/parquet/data_index_bloom_encoding_"+name+".parquet")).(*table)
		rowsFor := func(v types.Value) int {
			return watch(t, file, filtered(file, expr.Compare(types.Eq, columnOf(file, 0), expr.Literal(v)))).rows.Len
		}
		if slices.ContainsFunc(readAll(t, file, 0), func(v types.Value) bool { return rowsFor(v) == 0 }) || rowsFor(types.StringValue("absent")) > 0 {
			t.Errorf("%s: a value that is there was ruled out, or one that is not was let through", name)
		}
	}
}

// The file has each float type under each of the two orders, and a row group for each mix of NaN and numbers.
func TestCountsOfNaNGiveFloatsAnUpperBound(t *testing.T) {
	file := open(t, oracle.Shared(t, "data/parquet/floating_orders_nan_count.parquet"))
	for column, field := range file.Schema() {
		values := readAll(t, file, column)
		for split := range file.Splits() {
			group, stats := values[:file.Rows(split)], file.Stats(split, column)
			least, most := slices.MinFunc(group, types.Value.Compare), slices.MaxFunc(group, types.Value.Compare)
			if (!isNaN(&most) || isNaN(&least)) && (stats.Max == nil || stats.Max.Compare(most) != 0 || stats.Min.Compare(least) != 0) {
				t.Errorf("%s, row group %d: got the bounds %s and %s", field.Name, split, boundText(stats.Min), boundText(stats.Max))
			}
			values = values[len(group):]
		}
	}
}

func TestUnusedFieldsAreNotRead(t *testing.T) {
	file := indexed(t, "v2")
	read := func(paths ...[]string) *watched {
		return watch(t, file, format.Request{Columns: []int{recordColumn}, Subfields: [][][]string{paths}})
	}
	whole := read()
	for want, paths := range map[string][][]string{
		"NULL [1 NULL] [3 NULL]":             {{"a"}},
		"NULL [NULL [NULL [1]]] [NULL NULL]": {{"b", "d"}},
		"NULL [NULL [x31 [1]]] [NULL NULL]":  {{"b", "d"}, {"b"}},
		"NULL [1 [x31 NULL]] [3 NULL]":       {{"a"}, {"b", "in another file"}},
	} {
		part := read(paths...)
		v := part.rows.Columns[0]
		if got := text(v.Value(0)) + " " + text(v.Value(1)) + " " + text(v.Value(3)); got != want || v.Len != whole.rows.Len || 10*part.bytes > 8*whole.bytes {
			t.Errorf("%v: got %s from %d of %d bytes, want %s", paths, got, part.bytes, whole.bytes, want)
		}
	}
}

func TestRowsAreCountedFromTheFooter(t *testing.T) {
	if got := watch(t, indexed(t, "v2"), format.Request{}); got.rows.Len != 50_000 || got.bytes != 0 {
		t.Errorf("counted %d rows from %d bytes", got.rows.Len, got.bytes)
	}
}

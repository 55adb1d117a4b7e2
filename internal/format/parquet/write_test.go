package parquet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/vectortest"
)

func schemaOf(columns ...types.Type) (schema types.Schema) {
	for i, t := range columns {
		schema = append(schema, types.Field{Name: fmt.Sprint("c", i), Type: t})
	}
	return schema
}

// tryWrite writes a file with a part for each list of batches, and checks that the parts give back their memory.
func tryWrite(t testing.TB, schema types.Schema, options format.Options, parts ...[]*vector.Batch) (string, error) {
	encoder, err := Format().NewEncoder(schema, options)
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	file, err := encoder.NewFile(&out)
	must(t, err)
	pool := memory.NewPool(1 << 30)
	for _, batches := range parts {
		part := file.NewPart(pool.Account("write"))
		for i := 0; i < len(batches) && err == nil; i++ {
			err = part.Write(batches[i])
		}
		if err == nil {
			must(t, part.Seal())
			must(t, file.Append(part))
		}
		if part.Release(); pool.Used() != 0 {
			t.Errorf("%d bytes are held after Release", pool.Used())
		}
	}
	if err != nil {
		return "", err
	}
	must(t, file.Close())
	path := filepath.Join(t.TempDir(), "written.parquet")
	return path, os.WriteFile(path, out.Bytes(), 0o600)
}

func batchOf(t types.Type, values ...types.Value) *vector.Batch {
	return &vector.Batch{Len: len(values), Columns: []*vector.Vector{vector.FromValues(t, values...)}}
}

// roundTrip writes one column, with a part for each list of values, and checks that it reads back the same.
func roundTrip(t *testing.T, typ types.Type, parts ...[]types.Value) string {
	t.Helper()
	var batches [][]*vector.Batch
	for _, values := range parts {
		batches = append(batches, []*vector.Batch{batchOf(typ, values...)})
	}
	path, err := tryWrite(t, schemaOf(typ), nil, batches...)
	must(t, err)
	wantColumn(t, open(t, path), 0, typ, slices.Concat(parts...))
	return path
}

func wantColumn(t *testing.T, table format.Table, column int, typ types.Type, want []types.Value) {
	t.Helper()
	got := readAll(t, table, column)
	if gotType := table.Schema()[column].Type; !gotType.Equal(typ) || len(got) != len(want) {
		t.Fatalf("got %d rows of %s, want %d of %s", len(got), gotType, len(want), typ)
	}
	for row := range want {
		if !got[row].Identical(want[row]) {
			t.Fatalf("%s, row %d: got %.200s, want %.200s", typ, row, text(got[row]), text(want[row]))
		}
	}
	checkStats(t, table, column)
}

func clock(kind types.Kind, unit types.Unit, zone string) types.Type {
	return types.Type{Kind: kind, Unit: unit, Zone: zone}
}

func labelled(t types.Type) types.Type {
	t.Extension = &types.Extension{Name: "test.label", Metadata: []byte{0, 0xff}}
	return t
}

var (
	// commonLeaves are the types that PyArrow and DuckDB can both hold.
	commonLeaves = []types.Type{
		types.Bool, types.Int8, types.Int16, types.Int32, types.Int64, types.Uint8, types.Uint16, types.Uint32, types.Uint64,
		types.Float32, types.Float64, types.Decimal(9, 2), types.Decimal(18, 18), types.Decimal(38, 2), types.String, types.Binary,
		types.Date, types.Time, clock(types.KindTime, types.Milli, ""), clock(types.KindTime, types.Nano, ""), types.Timestamp,
		clock(types.KindTimestamp, types.Nano, ""), clock(types.KindTimestamp, types.Milli, "Europe/Paris"),
	}
	allLeaves = append([]types.Type{
		types.Null, types.Interval, types.Struct(), clock(types.KindTime, types.Second, ""), clock(types.KindTimestamp, types.Second, "+02:00"),
		clock(types.KindTimestamp, types.Nano, "UTC"), types.UUID, types.JSON,
		labelled(types.FixedList(types.Float32, 2)), types.FixedList(types.Int8, 0),
	}, commonLeaves...)
)

func randomType(r *rand.Rand, leaves []types.Type, depth int) types.Type {
	inner := func() types.Type { return randomType(r, leaves, r.IntN(depth)) }
	switch choice := r.IntN(4); {
	case depth == 0:
		return leaves[r.IntN(len(leaves))]
	case choice == 0:
		return types.List(inner())
	case choice == 1:
		return types.FixedList(inner(), 2)
	case choice == 2:
		return types.Map(types.Int32, inner())
	}
	return types.Struct(types.Field{Name: "a", Type: inner()}, types.Field{Name: "b é", Type: inner()})
}

// randomValue keeps to what the format can hold: distinct keys that are not NULL, and times within range.
func randomValue(r *rand.Rand, t types.Type) types.Value {
	v := types.Value{Type: t}
	switch {
	case t.Kind == types.KindNull || r.IntN(8) == 0:
		return types.NullValue(t)
	case t.Kind == types.KindStruct:
		for _, field := range t.Fields {
			v.Items = append(v.Items, randomValue(r, field.Type))
		}
	case t.IsNested():
		n := int(t.Size)
		if t.Kind != types.KindFixedList {
			n = r.IntN(4)
		}
		for i := range n {
			if t.Kind != types.KindMap {
				v.Items = append(v.Items, randomValue(r, t.Elem()))
				continue
			}
			entry := []types.Value{types.IntValue(types.Int32, int64(i)), randomValue(r, t.Elem().Fields[1].Type)}
			v.Items = append(v.Items, types.Value{Type: t.Elem(), Items: entry})
		}
	case t.Kind == types.KindTime:
		return types.IntValue(t, r.Int64N(86400*t.Unit.PerSecond()))
	case t.Kind == types.KindTimestamp, t.Kind == types.KindDate, t.Kind == types.KindDecimal && t.Precision <= types.MaxInt64Precision:
		return types.IntValue(t, r.Int64N(2e6)-1e6)
	case t.IsUUID():
		v.Bytes = fmt.Appendf(nil, "%016x", r.IntN(50))
	case t.Kind == types.KindString:
		v.Bytes = []byte(strings.Repeat(string([]rune("aé\U0010FFFF")[r.IntN(3)]), r.IntN(40)))
	default:
		v = vectortest.Value(r, t)
	}
	return v
}

// randomVector has any form. Its base is sometimes a dictionary, and has elements that no row uses.
func randomVector(r *rand.Rand, t types.Type, n int) *vector.Vector {
	values := make([]types.Value, n)
	for i := range values {
		values[i] = randomValue(r, t)
	}
	v := vector.FromValues(t, values...)
	switch form := r.IntN(4); form {
	case 0:
		v = vector.NewConstant(values[0])
		v.Len = n
	case 1, 2:
		base, index := v, make([]uint32, n)
		for i := range index {
			index[i] = r.Uint32N(uint32(n+9) / 10)
		}
		if v = vector.New(t); form == 1 {
			base.Dictionary = vector.NewDictionaryID()
		}
		v.SetIndexed(base, index)
	}
	return v
}

// randomFile has each of the leaves, and nested types of them. It returns the values of each column too.
func randomFile(t *testing.T, seed uint64, leaves []types.Type) (string, types.Schema, [][]types.Value) {
	r, columns := rand.New(rand.NewPCG(seed, 2)), slices.Clone(leaves)
	for range 8 {
		columns = append(columns, randomType(r, leaves, 4))
	}
	parts, values := make([][]*vector.Batch, 2), make([][]types.Value, len(columns))
	for i := range 4 {
		b := &vector.Batch{Len: 1 + r.IntN(150)}
		for c, typ := range columns {
			b.Columns = append(b.Columns, randomVector(r, typ, b.Len))
			for row := range b.Len {
				values[c] = append(values[c], b.Columns[c].Value(row))
			}
		}
		parts[i/2] = append(parts[i/2], b)
	}
	codecs := []string{"snappy", "zstd", "gzip", "lz4_raw", "brotli", "uncompressed"}
	options := format.Options{"compression": types.StringValue(codecs[seed%6]), "row_group_size": types.IntValue(types.Int64, 50+r.Int64N(300))}
	path, err := tryWrite(t, schemaOf(columns...), options, parts...)
	must(t, err)
	return path, schemaOf(columns...), values
}

func TestEveryTypeRoundTrips(t *testing.T) {
	for seed := range uint64(12) {
		path, schema, values := randomFile(t, seed, allLeaves)
		table := open(t, path)
		for i, field := range schema {
			wantColumn(t, table, i, field.Type, values[i])
		}
	}
}

func readElsewhere(t *testing.T, paths ...string) (files [][]expectedColumn) {
	must(t, json.Unmarshal(oracle.Run(t, expectScript, paths...), &files))
	return files
}

func TestPyArrowAndDuckDBReadWhatIsWritten(t *testing.T) {
	var paths []string
	var want [][][]types.Value
	for seed := range uint64(6) {
		path, _, values := randomFile(t, seed, commonLeaves)
		paths, want = append(paths, path, "duckdb:"+path), append(want, values, values)
	}
	for i, columns := range readElsewhere(t, paths...) {
		for c, column := range columns {
			if !slices.EqualFunc(column.Rows, want[i][c], func(got string, v types.Value) bool { return got == text(v) }) {
				t.Errorf("%s: the column of %s differs", paths[i], want[i][c][0].Type)
			}
		}
	}
}

func TestOtherReadersGetTypesThatParquetLacks(t *testing.T) {
	embedding, seconds := types.FixedList(types.Float32, 3), clock(types.KindTimestamp, types.Second, "Europe/Paris")
	from := func(first float64) types.Value {
		v := types.Value{Type: embedding}
		for i := range 3 {
			v.Items = append(v.Items, types.FloatValue(types.Float32, first+float64(i)))
		}
		return v
	}
	uuid := types.Value{Type: types.UUID, Bytes: []byte("0123456789abcdef")}
	var paths []string
	for _, values := range [][]types.Value{
		{from(1), types.NullValue(embedding), from(4)}, {from(1)}, {types.IntValue(seconds, 60)}, {uuid}, {types.NullValue(types.Null)},
		{types.IntervalValue(types.Duration{Months: 14, Days: 3, Nanos: 1.5e9})},
	} {
		paths = append(paths, roundTrip(t, values[0].Type, values))
	}
	got := oracle.Run(t, `import sys, duckdb, pyarrow.parquet as pq
duckdb.sql("SET TimeZone = 'UTC'")
for path in sys.argv[1:]:
    column = pq.read_table(path)[0]
    print(column.type, *column.to_pylist(), "|", *[v for v, in duckdb.sql(f"SELECT c0::VARCHAR FROM '{path}'").fetchall()])`, paths...)
	want := `list<element: float> [1.0, 2.0, 3.0] None [4.0, 5.0, 6.0] | [1.0, 2.0, 3.0] None [4.0, 5.0, 6.0]
fixed_size_list<element: float>[3] [1.0, 2.0, 3.0] | [1.0, 2.0, 3.0]
timestamp[ms, tz=Europe/Paris] 1970-01-01 01:01:00+01:00 | 1970-01-01 00:01:00+00
extension<arrow.uuid> 30313233-3435-3637-3839-616263646566 | 30313233-3435-3637-3839-616263646566
null None | None
fixed_size_binary[12] b'\x0e\x00\x00\x00\x03\x00\x00\x00\xdc\x05\x00\x00' | 1 year 2 months 3 days 00:00:01.5
`
	if string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAnIntervalWithNoStandardFormMayComeLate(t *testing.T) {
	usual := []types.Value{types.IntervalValue(types.Duration{Days: 1}), types.NullValue(types.Interval)}
	for _, d := range []types.Duration{{Months: -1}, {Days: -1}, {Nanos: -1e6}, {Nanos: 1}, {Nanos: 1e6 << 32}} {
		roundTrip(t, types.Interval, usual, []types.Value{types.IntervalValue(d)}, usual)
	}
}

func TestZeroRowsKeepTheSchema(t *testing.T) {
	path := roundTrip(t, types.List(types.Date), nil)
	for _, columns := range readElsewhere(t, path, "duckdb:"+path) {
		if len(columns) != 1 || columns[0].Type != "DATE[]" || len(columns[0].Rows) != 0 {
			t.Errorf("got %v, want an empty column of DATE[]", columns)
		}
	}
}

func TestPagesAreBoundedAndLargeValuesFit(t *testing.T) {
	var values []types.Value
	for i := range 40 {
		values = append(values, types.StringValue(strings.Repeat(fmt.Sprint(i%3), 100_000)))
	}
	values = append(values, types.StringValue(strings.Repeat("é", 5<<20)), types.StringValue(""))
	file := open(t, roundTrip(t, types.String, values)).(*table)
	pages := prunerOf(t, file, 0).locationsOf(file.columns[0])
	for page := range pages {
		if rows := pages.rowsOf(page, 42); rows.to-rows.from > 16 {
			t.Errorf("a page holds the rows %v, of 100 kB each", rows)
		}
	}
	if stats := file.chunk(0, file.columns[0]).Statistics; len(pages) == 0 || string(stats.Max) != strings.Repeat("é", 31)+"ê" {
		t.Errorf("got %d pages and the maximum %q", len(pages), stats.Max)
	}
}

// The dictionary is given up at once, in the middle of a later page, at the end, and never.
func TestDictionariesAreKeptOnlyWhereTheyPay(t *testing.T) {
	for name, c := range map[string]struct {
		value    func(row int64) int64
		distinct int64
	}{
		"unique": {func(row int64) int64 { return row }, 0},
		"late":   {func(row int64) int64 { return max(row, 30_000) }, 0},
		"pairs":  {func(row int64) int64 { return row / 2 }, 0},
		"few":    {func(row int64) int64 { return row * row % 1009 }, 505},
	} {
		values := make([]types.Value, 100_000)
		for row := range values {
			if values[row] = types.IntValue(types.Int64, c.value(int64(row))); row == 25_000 {
				values[row] = types.NullValue(types.Int64)
			}
		}
		file := open(t, roundTrip(t, types.Int64, values)).(*table)
		if got := file.chunk(0, file.columns[0]); got.Statistics.Distinct != c.distinct || (got.DictionaryOffset > 0) != (c.distinct > 0) {
			t.Errorf("%s: %d distinct values, a dictionary at %d; want %d", name, got.Statistics.Distinct, got.DictionaryOffset, c.distinct)
		}
	}
}

func TestDuckDBSeesTheStatistics(t *testing.T) {
	float := func(f float64) types.Value { return types.FloatValue(types.Float64, f) }
	var paths []string
	for _, values := range [][]types.Value{
		{types.UintValue(types.Uint64, math.MaxUint64), types.UintValue(types.Uint64, 1), types.NullValue(types.Uint64)},
		{float(1), float(math.NaN())},
		{float(0)},
		{types.IntValue(types.Decimal(38, 0), -1), types.IntValue(types.Decimal(38, 0), 1)},
		{types.StringValue(""), types.StringValue(strings.Repeat("z", 65))},
		{{Type: types.Binary, Bytes: bytes.Repeat([]byte{0xff}, 65)}},
	} {
		paths = append(paths, roundTrip(t, values[0].Type, values))
	}
	got := oracle.Run(t, `import sys, duckdb
for path in sys.argv[1:]:
    print(*duckdb.sql(f"SELECT stats_min_value, stats_max_value, min_is_exact, max_is_exact, stats_null_count FROM parquet_metadata('{path}')").fetchall()[0])
print(duckdb.sql(f"SELECT count(*) FROM '{sys.argv[2]}' WHERE c0 > 2").fetchall()[0][0])
print(duckdb.sql(f"SELECT created_by FROM parquet_file_metadata('{path}')").fetchall()[0][0][:16])`, paths...)
	want := "1 18446744073709551615 True True 1\nNone None None None 0\n-0.0 0.0 True True 0\n-1 1 True True 0\n" +
		" " + strings.Repeat("z", 63) + "{ True False 0\nNone None None None 0\n1\ntailrace version\n"
	if string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	pairs := types.Map(types.Int32, types.Int32)
	nullKey := types.Value{Type: pairs.Elem(), Items: []types.Value{types.NullValue(types.Int32), types.IntValue(types.Int32, 1)}}
	for reason, value := range map[string]types.Value{
		"NULL key":         {Type: pairs, Items: []types.Value{nullKey}},
		"beyond the range": types.IntValue(clock(types.KindTimestamp, types.Second, ""), math.MaxInt64/999),
		"not 16":           {Type: types.UUID},
	} {
		_, err := tryWrite(t, schemaOf(value.Type), nil, []*vector.Batch{batchOf(value.Type, value)})
		wantError(t, err, `column "c0"`, reason)
	}
	_, err := tryWrite(t, schemaOf(types.Bool), format.Options{"row_group_size": types.IntValue(types.Int64, 0)})
	wantError(t, err, "at least 1")
}

func TestTheDeepestTypeThatIsWrittenIsRead(t *testing.T) {
	v := types.IntValue(types.Int32, 1)
	for range maxSchemaDepth - 1 {
		v = types.Value{Type: types.List(v.Type), Items: []types.Value{v}}
	}
	roundTrip(t, v.Type, []types.Value{v, types.NullValue(v.Type)})
	_, err := tryWrite(t, schemaOf(types.List(v.Type)), nil)
	wantError(t, err, "nests more than")
}

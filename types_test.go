package tailrace

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// sample is an Arrow type, with a lesser and a greater value of it in Arrow's JSON.
type sample struct {
	field           arrow.Field
	lesser, greater string
}

func samples(t *testing.T) []sample {
	const long = `"a value too long to be inlined`
	primitive, fixed, text := arrow.PrimitiveTypes, arrow.FixedWidthTypes, arrow.BinaryTypes.String
	tensor := arrow.Field{Type: arrow.FixedSizeListOf(2, primitive.Float32), Metadata: arrow.MetadataFrom(map[string]string{
		"ARROW:extension:name": "example.tensor", "ARROW:extension:metadata": `{"shape":[2]}`,
	})}
	uuid := arrow.GetExtensionType("arrow.uuid")
	if uuid == nil {
		t.Fatal("Arrow's UUID type is not registered")
	}
	all := []sample{{tensor, `[1, 2]`, `[1, 3]`}}
	add := func(lesser, greater string, dataTypes ...arrow.DataType) {
		for _, dt := range dataTypes {
			all = append(all, sample{arrow.Field{Type: dt}, lesser, greater})
		}
	}
	add(`false`, `true`, fixed.Boolean)
	add(`-128`, `127`, primitive.Int8, primitive.Int16, primitive.Int32, primitive.Int64, primitive.Float32, primitive.Float64, fixed.Date32,
		fixed.Timestamp_s, &arrow.TimestampType{Unit: arrow.Nanosecond}, &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Asia/Tokyo"})
	add(`0`, `255`, primitive.Uint8, primitive.Uint16, primitive.Uint32, primitive.Uint64, fixed.Time32s, fixed.Time64ns)
	add(`"-1.25"`, `"0.50"`, &arrow.Decimal128Type{Precision: 9, Scale: 2}, &arrow.Decimal128Type{Precision: 38, Scale: 30})
	add(long+`: a"`, long+`: b"`, text)
	add(`""`, `"AAE="`, arrow.BinaryTypes.Binary)
	add(`{"months":0,"days":1,"nanoseconds":5}`, `{"months":1,"days":0,"nanoseconds":0}`, fixed.MonthDayNanoInterval)
	add(`[]`, `[[`+long+`", null], null]`, arrow.ListOf(arrow.ListOf(text)))
	add(`[1, 2]`, `[1, null]`, arrow.FixedSizeListOf(2, primitive.Int16))
	add(`[{"key":"a","value":1}]`, `[{"key":"a","value":null},{"key":"b","value":2}]`, arrow.MapOf(text, primitive.Int32))
	add(`{"a":1,"b":[3,4]}`, `{"a":null,"b":null}`, arrow.StructOf(arrow.Field{Name: "a", Type: primitive.Int8, Nullable: true},
		arrow.Field{Name: "b", Type: tensor.Type, Nullable: true, Metadata: tensor.Metadata}))
	add(`"00000000-0000-0000-0000-000000000001"`, `"ff000000-0000-0000-0000-000000000000"`, uuid)
	return all
}

// array returns the values that pattern spells: L for the lesser, G for the greater, and - for NULL.
func (s sample) array(t *testing.T, pattern string) arrow.Array {
	text := strings.NewReplacer("L", s.lesser, "G", s.greater, "-", "null").Replace(strings.Join(strings.Split(pattern, ""), ","))
	values, _, err := array.FromJSON(memory.DefaultAllocator, s.field.Type, strings.NewReader("["+text+"]"))
	check(t, err)
	return values
}

// table has the columns id, which counts from 0, and v.
func (s sample) table(t *testing.T, pattern string) DataFrame {
	ids := array.NewInt64Builder(memory.DefaultAllocator)
	for id := range len(pattern) {
		ids.Append(int64(id))
	}
	v := s.field
	v.Name, v.Nullable = "v", true
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: ids.Type()}, v}, nil)
	return FromArrow(array.NewRecordBatch(schema, []arrow.Array{ids.NewArray(), s.array(t, pattern)}, int64(len(pattern))))
}

// pattern spells the column v of df as [sample.array] does, having checked its type.
func (s sample) pattern(t *testing.T, df DataFrame) string {
	var pattern []byte
	known := s.array(t, "LG-")
	for record, err := range df.Select("v").Batches(t.Context()) {
		check(t, err)
		if got := record.Schema().Field(0); !arrow.TypeEqual(got.Type, s.field.Type, arrow.CheckMetadata()) || !got.Metadata.Equal(s.field.Metadata) {
			t.Fatalf("the type became %s", got)
		}
		for row := range record.NumRows() {
			pattern = append(pattern, '?')
			for i := range int64(3) {
				if array.SliceEqual(record.Column(0), row, row+1, known, i, i+1) {
					pattern[len(pattern)-1] = "LG-"[i]
				}
			}
		}
	}
	return string(pattern)
}

func TestEveryTypePassesThroughEveryOperator(t *testing.T) {
	stressed := engine.Settings{Threads: 3, BatchRows: 2, ForceSpill: true, PlanThroughJSON: true, Transit: arrowconv.ThroughIPC}
	for name, settings := range map[string]engine.Settings{"default": {}, "stressed": stressed} {
		settings.SpillDir = t.TempDir()
		session := &Session{engine: engine.NewSession(settings)}
		for _, s := range samples(t) {
			t.Run(fmt.Sprint(name, "/", TypeOfArrow(s.field.Type)), func(t *testing.T) {
				s.testOperators(t, s.table(t, "G-LG-").In(session))
				expectClean(t, session, settings.SpillDir)
			})
		}
	}
}

func (s sample) testOperators(t *testing.T, df DataFrame) {
	id, v := Col("id"), Col("v")
	schema, err := df.Schema(t.Context())
	check(t, err)
	ids, keys := FromColumns(Column{"id", []int64{0, 1, 2, 2, 9}}), s.table(t, "G-").Select("v")
	for _, c := range []struct {
		name string
		df   DataFrame
		want string // in the order LG- if it starts with a tilde, and then the rows may come in any
	}{
		{"scan", df, "G-LG-"},
		{"filter", df.Filter(id.Mod(3).Ne(0)), "-L-"},
		{"limit", df.Offset(1).Limit(3), "-LG"},
		{"case", df.WithColumn("v", When(id.Ne(0), v).Otherwise(nil)), "--LG-"},
		{"function", df.WithColumn("v", NewBatchFunc("same", schema[1].Type, firstArgument).Call(v)), "G-LG-"},
		{"union all", df.Limit(2).UnionAll(df.Offset(2)), "G-LG-"},
		{"sort payload", df.Sort(id.Desc()), "-GL-G"},
		{"top payload", df.Sort(id.Desc()).Limit(3), "-GL"},
		{"join payload", ids.Join(df, LeftJoin, "id"), "~LLG--"},
		{"join payload on the left", df.Join(ids, FullJoin, "id"), "~LLGG---"},
		{"cross join", df.CrossJoin(FromSlice([]int{1, 2})), "~LLGGGG----"},
		{"explode payload", df.Limit(3).WithColumn("list", []int{1, 2}).Explode("list"), "GG--LL"},
		{"explode", df.Limit(3).WithColumn("v", Call("list_value", v, v)).Explode("v"), "GG--LL"},
		{"aggregate payload", df.GroupBy(id.Mod(3)).Agg(Call("any_value", v).Alias("v")), "~LG-"},
		{"repartition payload", df.Repartition(3), "~LGG--"},
		{"repartition key", df.Repartition(2, "v"), "~LGG--"},
		{"sort key", df.Sort("v"), "LGG--"},
		{"top key", df.Sort(v.Desc().NullsLast()).Limit(3), "GGL"},
		{"group key", df.GroupBy("v").Agg(CountRows().Alias("n")).Filter(Col("n").Eq(2)), "~G-"},
		{"distinct", df.Select("v").Distinct(), "~LG-"},
		{"union", df.Select("v").Union(keys), "~LG-"},
		{"join key", df.Join(keys, InnerJoin, "v"), "~GG"},
		{"full join key", df.Join(keys, FullJoin, "v"), "~LGG---"},
		{"anti join key", df.Join(keys, AntiJoin, "v"), "~L--"},
		{"join condition", df.JoinOn(keys.Select(v.Alias("w")), SemiJoin, v.Lt(Col("w"))), "L"},
		{"min", df.Agg(v.Min().Alias("v")), "L"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := []byte(s.pattern(t, c.df))
			want, unordered := strings.CutPrefix(c.want, "~")
			if unordered {
				slices.Sort(got)
				slices.Reverse(got)
			}
			if string(got) != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestArrowSchemasMustAgree(t *testing.T) {
	var records []arrow.RecordBatch
	for _, df := range []DataFrame{FromSlice([]int{1}), FromSlice([]int{2}), FromSlice([]string{""})} {
		schema, err := df.Schema(t.Context())
		check(t, err)
		for record, err := range df.Batches(t.Context()) {
			if check(t, err); !record.Schema().Equal(schema.Arrow()) {
				t.Errorf("got %s, want %s", record.Schema(), schema.Arrow())
			}
			records = append(records, record)
		}
	}
	expect(t, FromArrow(records[:2]...), 1, 2)
	expectError[any](t, FromArrow(records...), "record batch 2 has the columns STRUCT(value VARCHAR)")
}

func TestTenMegabyteValues(t *testing.T) {
	const rows, size = 8, 10_000_000
	path := filepath.Join(t.TempDir(), "large.parquet")
	oracle.Run(t, fmt.Sprintf(`
import sys, pyarrow as pa, pyarrow.parquet as pq
ids = [i * 3 %% %d for i in range(%[1]d)]
blobs = [b"x" * (%d - 1) + bytes([i]) for i in ids]
pq.write_table(pa.table({"id": ids, "blob": blobs}), sys.argv[1], row_group_size=3, compression="zstd")`, rows, size), path)

	df := newSession(t, Options{Threads: 2, MemoryLimit: 128 << 20}).ReadParquet(path)
	prefix := bytes.Repeat([]byte("x"), size-1)
	for name, c := range map[string]struct {
		df   DataFrame
		want []byte
	}{
		"scan":      {df, []byte{0, 3, 6, 1, 4, 7, 2, 5}},
		"filter":    {df.Filter(Col("blob").Gt(append(prefix[:size-1:size-1], 5))), []byte{6, 7}},
		"sort":      {df.Sort(Col("id").Desc()), []byte{7, 6, 5, 4, 3, 2, 1, 0}},
		"sort key":  {df.Sort("blob"), []byte{0, 1, 2, 3, 4, 5, 6, 7}},
		"join":      {df.Join(FromColumns(Column{"id", []int{2, 6, 6}}), InnerJoin, "id").Sort("id"), []byte{2, 6, 6}},
		"self-join": {df.Join(df.Filter(Col("id").Lt(3)), InnerJoin, "blob").Sort("id"), []byte{0, 1, 2}},
	} {
		var got []byte
		for row, err := range Rows[struct {
			ID   byte
			Blob []byte
		}](t.Context(), c.df) {
			if err != nil || !bytes.HasPrefix(row.Blob, prefix) || !bytes.Equal(row.Blob[size-1:], []byte{row.ID}) {
				t.Fatalf("%s: row %d has a wrong value of %d bytes: %v", name, row.ID, len(row.Blob), err)
			}
			got = append(got, row.ID)
		}
		if !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

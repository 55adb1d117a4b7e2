package arrowconv

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// pyarrowCases defines arrays of three rows: a value, NULL, and another value. Each is named by what we must
// make of it, and is paired with the array that it must come back as.
const pyarrowCases = `
import sys, datetime as dt, numpy as np, pyarrow as pa
from decimal import Decimal as D
long = "longer than twelve bytes"
def case(name, a, b, *arrow_types):
    for t in arrow_types:
        yield name, pa.array([a, None, b], t), pa.array([a, None, b], arrow_types[0])
def change(name, source, result):
    yield name, source, result
ints, mdn = pa.list_(pa.int32()), pa.month_day_nano_interval()
tensor = pa.fixed_shape_tensor(pa.int8(), [1, 2])
tensors = pa.ExtensionArray.from_storage(tensor, pa.array([[1, 2], None, [3, 4]], tensor.storage_type))
cases = [c for group in [
    case("NULL: NULL; NULL", None, None, pa.null()),
    case("BOOLEAN: true; false", True, False, pa.bool_()),
    case("TINYINT: -128; 1", -128, 1, pa.int8()),
    case("SMALLINT: -300; 1", -300, 1, pa.int16()),
    case("INTEGER: -70000; 1", -70000, 1, pa.int32(), pa.dictionary(pa.int8(), pa.int32())),
    case("BIGINT: -9223372036854775808; 1", -2**63, 1, pa.int64()),
    case("UTINYINT: 255; 1", 255, 1, pa.uint8()),
    case("USMALLINT: 65535; 1", 65535, 1, pa.uint16()),
    case("UINTEGER: 4294967295; 1", 2**32 - 1, 1, pa.uint32()),
    case("UBIGINT: 18446744073709551615; 1", 2**64 - 1, 1, pa.uint64()),
    case("FLOAT: -1.5; inf", -1.5, float("inf"), pa.float32()),
    case("FLOAT: -1.5; 5.9604645e-08", np.float16(-1.5), np.float16(2**-24), pa.float16()),
    case("DOUBLE: 0.1; -inf", 0.1, float("-inf"), pa.float64()),
    case("DECIMAL(9,2): -1.50; 9999999.99", D("-1.5"), D("9999999.99"), pa.decimal128(9, 2), pa.decimal32(9, 2), pa.decimal64(9, 2)),
    case("DECIMAL(38,1): -100000000000000000000.5; 0.1", D("-100000000000000000000.5"), D("0.1"), pa.decimal128(38, 1)),
    case("VARCHAR: é; " + long, "é", long, pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())),
    case("BLOB: ; " + long, b"", long.encode(), pa.binary(), pa.large_binary(), pa.binary_view()),
    case("BLOB: ab; cd", b"ab", b"cd", pa.binary(2)),
    case("DATE: 1969-12-31; 2024-02-29", dt.date(1969, 12, 31), dt.date(2024, 2, 29), pa.date32(), pa.date64()),
    case("TIME(0): 00:00:01; 00:01:00", 1, 60, pa.time32("s")),
    case("TIME(3): 00:00:00.001; 00:00:00.06", 1, 60, pa.time32("ms")),
    case("TIME: 00:00:00.000001; 00:00:00", 1, 0, pa.time64("us")),
    case("TIME(9): 00:00:00.000000001; 00:00:00", 1, 0, pa.time64("ns")),
    case("TIMESTAMP(0): 1969-12-31 23:59:59; 1970-01-01 00:00:00", -1, 0, pa.timestamp("s")),
    case("TIMESTAMPTZ(3): 1969-12-31 23:59:59.999+00; 1970-01-01 00:00:00+00", -1, 0, pa.timestamp("ms", "UTC")),
    case("TIMESTAMPTZ 'Asia/Tokyo': 1970-01-01 09:00:00.000001+09; 1970-01-01 09:00:00+09", 1, 0, pa.timestamp("us", "Asia/Tokyo")),
    case("TIMESTAMP(9): 1970-01-01 00:00:00.000000001; 1970-01-01 00:00:00", 1, 0, pa.timestamp("ns")),
    case("INTERVAL: 1 month -2 days 00:00:03; 00:00:00", (1, -2, 3 * 10**9), (0, 0, 0), mdn),
    case("INTERVAL: -00:00:01.5; 00:00:00", -1500, 0, pa.duration("ms")),
    case("INTEGER[]: [1, NULL]; [3]", [1, None], [3], ints, pa.large_list(pa.int32()), pa.list_view(pa.int32()), pa.large_list_view(pa.int32())),
    case("INTEGER[][]: [[], NULL]; [[1], [2]]", [[], None], [[1], [2]], pa.list_(ints)),
    case("VARCHAR[2]: [a, NULL]; [b, c]", ["a", None], ["b", "c"], pa.list_(pa.string(), 2)),
    case("VARCHAR[2]: NULL; NULL", None, None, pa.list_(pa.string(), 2)),
    case("MAP(VARCHAR, INTEGER[]): {a=[1], b=NULL}; {c=[]}", [("a", [1]), ("b", None)], [("c", [])], pa.map_(pa.string(), ints)),
    case("STRUCT(a BOOLEAN, b INTEGER[]): {'a': true, 'b': [1]}; {'a': NULL, 'b': [2]}", {"a": True, "b": [1]}, {"b": [2]},
         pa.struct([("a", pa.bool_()), ("b", ints)])),
    case("UUID: 30313233-3435-3637-3839-616263646566; 66656463-6261-3938-3736-353433323130", b"0123456789abcdef", b"fedcba9876543210", pa.uuid()),
    change("arrow.fixed_shape_tensor<TINYINT[2]>: [1, 2]; [3, 4]", tensors, tensors),
    change("STRUCT(t arrow.fixed_shape_tensor<TINYINT[2]>): {'t': [1, 2]}; {'t': [3, 4]}",
           *[pa.StructArray.from_arrays([tensors], ["t"], mask=pa.array([False, True, False]))] * 2),
] for c in group]
`

func pyarrowRecord(t *testing.T) arrow.RecordBatch {
	reader, err := ipc.NewReader(bytes.NewReader(oracle.Run(t, pyarrowCases+`
batch = pa.record_batch([c[1] for c in cases], names=[c[0] for c in cases])
with pa.ipc.new_stream(sys.stdout.buffer, batch.schema) as writer:
    writer.write_batch(batch)`)))
	record, err := must(t, reader, err).Read()
	return must(t, record, err)
}

func must[T any](t *testing.T, value T, err error) T {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestEveryTypeAgainstPyArrow(t *testing.T) {
	record := pyarrowRecord(t)
	batch, err := FromArrow(record)
	must(t, batch, err)
	for i, column := range batch.Columns {
		got := column.Type.String() + ": " + column.Value(0).String() + "; " + column.Value(2).String()
		if want := record.ColumnName(i); got != want || !column.IsNull(1) {
			t.Errorf("%s became %s, with %s for NULL; want %s", record.Column(i).DataType(), got, column.Value(1), want)
		}
	}

	schema, err := SchemaFromArrow(record.Schema())
	back, err := ToArrow(SchemaToArrow(must(t, schema, err)), batch)
	var stream bytes.Buffer
	must(t, back, ipc.NewWriter(&stream, ipc.WithSchema(must(t, back, err).Schema())).Write(back))
	path := filepath.Join(t.TempDir(), "back.arrows")
	must(t, path, os.WriteFile(path, stream.Bytes(), 0o600))
	if differences := oracle.Run(t, pyarrowCases+`
batch = pa.ipc.open_stream(sys.argv[1]).read_next_batch()
batch.validate(full=True)
for (name, _, want), got in zip(cases, batch.columns, strict=True):
    if not got.equals(want):
        print(name, "came back as", got.type, got.to_pylist())`, path); len(differences) > 0 {
		t.Error(string(differences))
	}

	t.Run("slices", func(t *testing.T) {
		for _, bounds := range [][2]int{{1, 3}, {2, 3}, {1, 2}, {3, 3}} {
			slice, err := FromArrow(record.NewSlice(int64(bounds[0]), int64(bounds[1])))
			expectSame(t, must(t, slice, err), new(vector.Narrower).Narrow(batch, vector.Sequence(bounds[0], bounds[1])))
		}
	})
	t.Run("forms", func(t *testing.T) { testForms(t, batch) })
}

// testForms sends random selections of a batch's rows, and constants made of them, through IPC.
func testForms(t *testing.T, batch *vector.Batch) {
	random := rand.New(rand.NewPCG(3, 4))
	for rows := range 20 {
		sel := make([]uint32, rows)
		for i := range sel {
			sel[i] = random.Uint32N(3)
		}
		want := new(vector.Narrower).Narrow(batch, sel)
		for i, column := range want.Columns {
			if random.IntN(3) == 0 {
				column.SetConstant(batch.Columns[i], random.IntN(3), rows)
			}
		}
		got, err := ThroughIPC(want)
		expectSame(t, must(t, got, err), want)
	}
	got, err := ThroughIPC(&vector.Batch{Len: 7})
	expectSame(t, must(t, got, err), &vector.Batch{Len: 7})
}

func expectSame(t *testing.T, got, want *vector.Batch) {
	t.Helper()
	if got.Len != want.Len || len(got.Columns) != len(want.Columns) {
		t.Fatalf("got %d rows of %d columns, want %d of %d", got.Len, len(got.Columns), want.Len, len(want.Columns))
	}
	for i, column := range want.Columns {
		for row := range want.Len {
			if a, b := got.Columns[i].Value(row), column.Value(row); !a.Identical(b) {
				t.Errorf("row %d: got %s %s, want %s %s", row, a.Type, a, b.Type, b)
			}
		}
	}
}

func fromJSON(t *testing.T, dt arrow.DataType, text string) arrow.Array {
	values, _, err := array.FromJSON(memory.DefaultAllocator, dt, strings.NewReader(text))
	return must(t, values, err)
}

func convertOne(values arrow.Array) (*vector.Batch, error) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: values.DataType()}}, nil)
	return FromArrow(array.NewRecordBatch(schema, []arrow.Array{values}, int64(values.Len())))
}

// PyArrow cannot build these.
func TestOlderIntervals(t *testing.T) {
	for want, values := range map[string]arrow.Array{
		"1 year 2 months":   fromJSON(t, arrow.FixedWidthTypes.MonthInterval, `[{"months": 14}]`),
		"3 days 00:00:01.5": fromJSON(t, arrow.FixedWidthTypes.DayTimeInterval, `[{"days": 3, "milliseconds": 1500}]`),
	} {
		batch, err := convertOne(values)
		if got := must(t, batch, err).Columns[0].Value(0).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEveryHalfFloat(t *testing.T) {
	for bits := range 1 << 16 {
		exponent, fraction := bits>>10&31, float64(bits&1023)/1024
		want := math.Ldexp(1+fraction, exponent-15)
		switch exponent {
		case 0:
			want = math.Ldexp(fraction, -14)
		case 31:
			if want = math.Inf(1); fraction != 0 {
				want = math.NaN()
			}
		}
		want = math.Copysign(want, float64(int16(bits)))
		if got := float64(types.FromHalf(uint16(bits))); got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
			t.Fatalf("%#04x: got %g, want %g", bits, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	int8s := arrow.PrimitiveTypes.Int8
	overrun := array.NewData(arrow.ListOf(int8s), 1, []*memory.Buffer{nil, memory.NewBufferBytes(vector.BytesOf([]int32{0, 1 << 30}))},
		[]arrow.ArrayData{fromJSON(t, int8s, `[1]`).Data()}, 0, 0)
	for want, values := range map[string]arrow.Array{
		"decimal256(40, 0) is not supported": fromJSON(t, &arrow.Decimal256Type{Precision: 40}, `[]`),
		"decimal(5, -1) is not supported":    fromJSON(t, &arrow.Decimal128Type{Precision: 5, Scale: -1}, `[]`),
		`field "r": the Arrow type run_end`: fromJSON(t,
			arrow.StructOf(arrow.Field{Name: "r", Type: arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, int8s)}), `[]`),
		"out of range for INTERVAL": fromJSON(t, arrow.FixedWidthTypes.Duration_s, `[10000000000]`),
		"dictionary code is out of range": array.NewDictionaryArray(&arrow.DictionaryType{IndexType: int8s, ValueType: int8s},
			fromJSON(t, int8s, `[1]`), fromJSON(t, int8s, `[5]`)),
		"malformed Arrow array": array.MakeFromData(overrun),
	} {
		if _, err := convertOne(values); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), `column "c"`) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	uuid, _ := TypeFromArrow(arrow.Field{Type: extensions.NewUUIDType()})
	if _, err := VectorToArrow(extensions.NewUUIDType(), vector.FromValues(uuid, types.Value{Type: uuid, Bytes: []byte("short")})); err == nil {
		t.Error("five bytes passed for a UUID")
	}
}

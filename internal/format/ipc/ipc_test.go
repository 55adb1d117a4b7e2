package ipc

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formattest"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// everyType defines `want`, a table in the layouts that we write, and `other`, the same in other layouts.
const everyType = `
import sys, datetime as dt, pyarrow as pa
from decimal import Decimal as D
text, ints = ["é", "longer than twelve bytes"], pa.list_(pa.int32())
tensor = pa.fixed_shape_tensor(pa.int8(), [1, 2])
cases = [([None, None], pa.null()), ([True, False], pa.bool_()),
    *(([0, 127], t) for t in (pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64())),
    ([1.5, float("inf")], pa.float32()), ([0.1, -2.0], pa.float64()),
    ([D("-1.50"), D("9999999.99")], pa.decimal128(9, 2), pa.decimal64(9, 2)), ([D("1e30"), D("0.1")], pa.decimal128(38, 1)),
    (text, pa.string(), pa.large_string()), (text, pa.string(), pa.string_view()), (text, pa.string(), pa.dictionary(pa.int8(), pa.string())),
    ([b"\xff", b"\0"], pa.binary(1), pa.binary(1)), ([dt.date(1969, 12, 31), dt.date(2024, 2, 29)], pa.date32(), pa.date64()),
    *(([0, 61], t) for t in (pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns"))),
    *(([-1, 61], t) for t in (pa.timestamp("s"), pa.timestamp("ms", "UTC"), pa.timestamp("us", "Asia/Tokyo"), pa.timestamp("ns"))),
    ([(1, -2, 3), (0, 0, 0)], pa.month_day_nano_interval()), ([[1, None], []], ints, pa.large_list_view(pa.int32())),
    ([text, []], pa.list_(pa.string()), pa.list_(pa.dictionary(pa.int32(), pa.string()))), ([[1, 2], [None, 4]], pa.list_(pa.float32(), 2)),
    ([[("a", [1]), ("b", None)], []], pa.map_(pa.string(), ints)), ([{"a": True, "b": [1]}, {}], pa.struct([("a", pa.bool_()), ("b", ints)])),
    ([b"0123456789abcdef"] * 2, pa.uuid()), (["{}", "1"], pa.json_()), ([[1, 2], [3, 4]], tensor)]
def table(which, repeats):
    return pa.table({f"c{i}": pa.array([a, None, b] * repeats, kinds[which]) for i, ([a, b], *kinds) in enumerate(cases)})
want, other = table(0, 700), table(-1, 700)
`

// rewrite reads a file, and returns it in a format.
func rewrite(t *testing.T, path string, f format.Format, options format.Options) []byte {
	t.Helper()
	file, err := formattest.Open(t, f, path, nil)
	must(t, err)
	encoder, err := f.NewEncoder(file.Schema(), options)
	must(t, err)
	var out bytes.Buffer
	writer, err := encoder.NewFile(&out)
	must(t, err)
	columns := make([]int, len(file.Schema()))
	for i := range columns {
		columns[i] = i
	}
	must(t, file.Scan(columns, func(reader format.Reader, rows int) error {
		batch, part := &vector.Batch{Len: rows}, writer.NewPart(file.Env.Pool.Account("the writer"))
		defer part.Release()
		for i := range columns {
			column, err := reader.Column(i, nil)
			must(t, err)
			batch.Columns = append(batch.Columns, column)
		}
		must(t, part.Write(batch))
		must(t, part.Seal())
		return writer.Append(part)
	}))
	must(t, writer.Close())
	return out.Bytes()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func valuesAt(t testing.TB, path string) ([]types.Value, error) {
	file, err := formattest.Open(t, Format(), path, nil)
	if err != nil {
		return nil, err
	}
	return file.Values(nil)
}

func TestEveryTypeComesFromPyArrowAndGoesBack(t *testing.T) {
	dir := t.TempDir()
	oracle.Run(t, everyType+`
for codec in "none", "lz4", "zstd":
    for name, new in ("arrow", pa.ipc.new_file), ("arrows", pa.ipc.new_stream):
        options = pa.ipc.IpcWriteOptions(compression=None if codec == "none" else codec, use_legacy_format=codec == "none" and name == "arrows")
        with new(f"{sys.argv[1]}/{codec}.{name}", other.schema, options=options) as writer:
            writer.write_table(other, 2099)
`, dir)
	for _, codec := range []string{"none", "lz4", "zstd"} {
		for _, f := range []format.Format{Format(), StreamFormat()} {
			path := filepath.Join(dir, codec+f.Extensions[0])
			must(t, os.WriteFile(path+".back", rewrite(t, path, f, format.Options{"compression": types.StringValue(codec)}), 0o600))
			before, err := valuesAt(t, path)
			must(t, err)
			if after, err := valuesAt(t, path+".back"); err != nil || !slices.EqualFunc(before, after, types.Value.Identical) {
				t.Errorf("%s does not survive a round trip: %v", path, err)
			}
		}
	}
	oracle.Run(t, everyType+`
for codec in "none", "lz4", "zstd":
    for name, read in ("arrow", pa.ipc.open_file), ("arrows", pa.ipc.open_stream):
        got = read(f"{sys.argv[1]}/{codec}.{name}.back").read_all()
        got.validate(full=True)
        assert got.column_names == want.column_names
        for a, b in zip(got.columns, want.columns):
            assert a.equals(b), (codec, name, a.type, b.type)
`, dir)
}

func TestDictionariesThatChangeAndTablesWithNoRows(t *testing.T) {
	dir := t.TempDir()
	oracle.Run(t, `
import sys, pyarrow as pa
def batch(codes, entries):
    return pa.record_batch({"d": pa.DictionaryArray.from_arrays(pa.array(codes, "int8"), pa.array(entries, "string"))})
first, grown, replaced = batch([0, 0], ["a"]), batch([1, None], ["a", "b"]), batch([0], ["c"])
for name, new, batches in [("stream", pa.ipc.new_stream, [first, grown, first[:0], replaced]), ("file", pa.ipc.new_file, [first, grown]),
                           ("no-stream", pa.ipc.new_stream, []), ("no-file", pa.ipc.new_file, [])]:
    with new(f"{sys.argv[1]}/{name}", first.schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)) as writer:
        for b in batches:
            writer.write_batch(b)
`, dir)
	for name, want := range map[string]string{"stream": "a a b NULL c", "file": "a a b NULL", "no-stream": "", "no-file": ""} {
		file, err := formattest.Open(t, Format(), filepath.Join(dir, name), nil)
		must(t, err)
		rows, err := file.Values(nil)
		must(t, err)
		var got []string
		for _, row := range rows {
			got = append(got, row.Items[0].String())
		}
		counted, err := file.Values([]int{})
		if strings.Join(got, " ") != want || file.Columns() != "d VARCHAR" || err != nil || len(counted) != len(rows) {
			t.Errorf("%s gives %s: %q, and counts %d, %v; want %q", name, file.Columns(), got, len(counted), err, want)
		}
		if name == "file" && file.Splits() != 2 {
			t.Errorf("two record batches make %d splits", file.Splits())
		}
	}
}

func TestInvalidValuesAreRefused(t *testing.T) {
	dir := t.TempDir()
	oracle.Run(t, `
import sys, pyarrow as pa
from decimal import Decimal as D
for name, values in {
    "utf8": pa.array([b"\xff"]).view(pa.string()), "range for DECIMAL": pa.array([D(100)], pa.decimal128(3)).view(pa.decimal128(2)),
    "range for TIME": pa.array([-1], "int32").view(pa.time32("s")), "dictionary": pa.DictionaryArray.from_arrays([1], ["a"], safe=False),
    "memory limit": pa.ListArray.from_arrays([0, 2**31 - 1], pa.Array.from_buffers(pa.null(), 2**31 - 1, [None])),
}.items():
    with pa.ipc.new_file(f"{sys.argv[1]}/{name}", pa.schema({"x": values.type})) as writer:
        writer.write_batch(pa.record_batch({"x": values}))
`, dir)
	for _, reason := range []string{"utf8", "range for DECIMAL", "range for TIME", "dictionary", "memory limit"} {
		path := filepath.Join(dir, reason)
		_, err := valuesAt(t, path)
		if err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error()[len(path):], reason) {
			t.Errorf("got %v, want an error about %s", err, reason)
		}
	}
}

// samples returns a small file, and two small compressed streams.
func samples(t testing.TB) (encoded [][]byte) {
	pair := types.Struct(types.Field{Name: "at", Type: types.TimestampTZ}, types.Field{Name: "id", Type: types.JSON})
	schema := types.Schema{{Name: "list", Type: types.List(types.String)}, {Name: "pair", Type: pair}}
	list := types.Value{Type: schema[0].Type, Items: []types.Value{types.StringValue("longer than twelve bytes")}}
	batch := &vector.Batch{Len: 2, Columns: []*vector.Vector{
		vector.FromValues(list.Type, list, types.NullValue(list.Type)), vector.FromValues(pair, types.NullValue(pair), types.NullValue(pair)),
	}}
	for _, codec := range []string{"none", "zstd", "lz4"} {
		var out bytes.Buffer
		writer, err := newEncoder(schema, format.Options{"compression": types.StringValue(codec)}, codec != "none").NewFile(&out)
		must(t, err)
		part := writer.NewPart(memory.NewPool(1 << 20).Account("the writer"))
		for _, err := range []error{part.Write(batch), part.Seal(), writer.Append(part), writer.Close()} {
			must(t, err)
		}
		encoded = append(encoded, out.Bytes())
	}
	return encoded
}

// readDamaged returns how many rows there are, or -1 for an error, which must name the file.
func readDamaged(t *testing.T, path string, data []byte) int {
	formattest.Replace(t, path, data)
	file, err := formattest.Open(t, Format(), path, nil)
	var rows []types.Value
	if err == nil && len(file.Schema()) > 0 {
		rows, err = file.Values(nil)
	}
	if peak := file.Env.Pool.Peak(); peak > 64<<20 {
		t.Errorf("%d bytes took %d of memory", len(data), peak)
	}
	if err == nil {
		return len(rows)
	}
	if !strings.HasPrefix(err.Error(), path) {
		t.Errorf("the error does not name the file: %v", err)
	}
	return -1
}

func TestDamageGivesErrors(t *testing.T) {
	path, random := formattest.Write(t, "damaged.arrow", nil), rand.New(rand.NewPCG(1, 2))
	for kind, whole := range samples(t) {
		accepted := 0
		for at := range whole {
			if readDamaged(t, path, whole[:at]) >= 0 {
				accepted++
			}
			changed := slices.Clone(whole)
			changed[at] = []byte{0xff, 0x7f, byte(random.Uint32())}[random.IntN(3)]
			readDamaged(t, path, changed)
		}
		if want := 2 * min(kind, 1); accepted != want { // a stream may end after any whole message
			t.Errorf("%d truncations are accepted, want %d", accepted, want)
		}
		if readDamaged(t, path, whole) != 2 || readDamaged(t, path, append(whole, "more text"...)) != -1 {
			t.Error("the whole must be read, and nothing may follow it")
		}
	}
}

// A buffer that is cut down to the 8 bytes of its length makes the codec report the end of its input.
func TestAnEmptyFrameIsNotTheEndOfTheStream(t *testing.T) {
	path, whole := formattest.Write(t, "damaged.arrows", nil), samples(t)[2]
	for at := 0; at < len(whole); at += 8 {
		changed := slices.Clone(whole)
		if changed[at] = 8; readDamaged(t, path, changed) == 0 {
			t.Errorf("a change at %d loses the rows in silence", at)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples(f) {
		f.Add(sample)
	}
	path := formattest.Write(f, "fuzz.arrow", nil)
	f.Fuzz(func(t *testing.T, data []byte) { readDamaged(t, path, data) })
}

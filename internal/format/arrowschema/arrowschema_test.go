package arrowschema

import (
	"encoding/hex"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var example = types.Schema{
	{Name: "a", Type: types.Map(types.Uint16, types.FixedList(types.Interval, 2))},
	{Name: "b", Type: types.Struct(types.Field{Name: "t", Type: types.Type{Kind: types.KindTimestamp, Zone: "Asia/Tokyo"}})},
	{Name: "c", Type: types.List(types.Type{Kind: types.KindTime})},
	{Name: "d", Type: types.UUID},
	{Name: "e", Type: types.Decimal(20, 3)},
}

func TestPyArrowReadsTheMessage(t *testing.T) {
	got := oracle.Run(t, `import sys, pyarrow as pa
print(*pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(sys.argv[1]))).types, sep="\n")`, hex.EncodeToString(Encode(example)))
	want := `map<uint16, fixed_size_list<item: month_day_nano_interval>[2]>
struct<t: timestamp[s, tz=Asia/Tokyo]>
list<item: time32[s]>
extension<arrow.uuid>
decimal128(20, 3)
`
	if string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func count(fields []Field) int {
	n := len(fields)
	for _, field := range fields {
		n += count(field.Children)
	}
	return n
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode(example))
	f.Fuzz(func(t *testing.T, message []byte) {
		if fields, _ := Decode(message); count(fields) > len(message) {
			t.Errorf("%d bytes gave %d fields", len(message), count(fields))
		}
	})
}

func TestDamageIsNoticedOrHarmless(t *testing.T) {
	message, refused := Encode(example), 0
	if fields, err := Decode(message); err != nil || count(fields) != 11 {
		t.Fatalf("got %d fields, want 11: %v", count(fields), err)
	}
	for at, was := range message {
		for _, message[at] = range []byte{0, 0x7f, 0xff} {
			if _, err := Decode(message); err != nil {
				refused++
			}
		}
		message[at] = was
	}
	if _, err := Decode(message[:len(message)/2]); err == nil || refused < len(message)/2 {
		t.Errorf("%d damaged copies were refused, and half a message gave %v", refused, err)
	}
}

package cast

import (
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func labelled(t types.Type, name string) types.Type {
	t.Extension = &types.Extension{Name: name}
	return t
}

func TestCommon(t *testing.T) {
	nanos := types.Type{Kind: types.KindTimestamp, Unit: types.Nano}
	record := func(name string, t types.Type) types.Type { return types.Struct(types.Field{Name: name, Type: t}) }
	for _, c := range []struct {
		a, b types.Type
		want string // empty if there is none
	}{
		{types.Int8, types.Int64, "BIGINT"},
		{types.Uint8, types.Uint32, "UINTEGER"},
		{types.Int8, types.Uint16, "INTEGER"},
		{types.Int64, types.Uint8, "BIGINT"},
		{types.Int8, types.Uint64, "DECIMAL(20,0)"},
		{types.Int32, types.Decimal(5, 3), "DECIMAL(13,3)"},
		{types.Decimal(38, 0), types.Decimal(5, 3), "DECIMAL(38,3)"},
		{types.Float32, types.Float32, "FLOAT"},
		{types.Float32, types.Int8, "DOUBLE"},
		{types.Date, types.TimestampTZ, "TIMESTAMPTZ"},
		{nanos, types.TimestampTZ, "TIMESTAMPTZ(9)"},
		{types.Null, labelled(types.Binary, "image"), "image<BLOB>"},
		{types.Binary, labelled(types.Binary, "image"), "BLOB"},
		{types.FixedList(types.Int8, 2), types.List(types.Int32), "INTEGER[]"},
		{types.FixedList(types.Int8, 2), types.FixedList(types.Int32, 2), "INTEGER[2]"},
		{types.Map(types.Int8, types.Null), types.Map(types.Int16, types.Date), "MAP(SMALLINT, DATE)"},
		{record("a", types.Int8), record("a", types.Float32), "STRUCT(a DOUBLE)"},
		{record("a", types.Int8), record("b", types.Int8), ""},
		{labelled(types.Binary, "audio"), labelled(types.Binary, "image"), ""},
		{types.String, types.Int32, ""},
		{types.Bool, types.Int32, ""},
	} {
		for _, pair := range [][2]types.Type{{c.a, c.b}, {c.b, c.a}} {
			got, ok := Common(pair[0], pair[1])
			if ok != (c.want != "") || ok && got.String() != c.want {
				t.Errorf("Common%v = %s, %v; want %q", pair, got, ok, c.want)
			}
			if _, err := Bind(pair[0], got, false); ok && err != nil {
				t.Error(err)
			}
		}
	}
}

func TestLossless(t *testing.T) {
	for want, pairs := range map[bool][][2]types.Type{
		true: {
			{types.Int32, types.Int64}, {types.Int32, types.Float64}, {types.Decimal(15, 2), types.Float64},
			{types.Date, types.Timestamp}, {types.Timestamp, types.TimestampTZ}, {labelled(types.Int8, "flag"), types.Int8},
		},
		false: {
			{types.Int64, types.Int32}, {types.Int64, types.Float64}, {types.Int32, types.Float32}, {types.Int8, types.Uint64},
			{types.Decimal(16, 2), types.Float64}, {types.Int32, types.String}, {types.Timestamp, types.Date}, {types.Date, types.Int32},
		},
	} {
		for _, pair := range pairs {
			if Lossless(pair[0], pair[1]) != want {
				t.Errorf("Lossless%v is not %v", pair, want)
			}
		}
	}
}

// Elements that no row refers to, or that lie under a NULL, are not part of any value.
func TestHiddenElementsDoNotFail(t *testing.T) {
	from, to := types.List(types.Int32), types.List(types.Int8)
	list := func(n int64) types.Value {
		return types.Value{Type: from, Items: []types.Value{types.IntValue(types.Int32, n)}}
	}
	src := vector.New(from)
	src.Gather(vector.FromValues(from, list(1000), list(7), list(2000)), []uint32{1, 2})
	src.WritableNulls()[1] = true
	bound, err := Bind(from, to, false)
	if err != nil {
		t.Fatal(err)
	}
	result := vector.New(to)
	result.Reset(2)
	if err := bound.NewKernel(t.Context())(result, []*vector.Vector{src}); err != nil || result.Value(0).String() != "[7]" {
		t.Fatalf("got %s, %v", result.Value(0), err)
	}
}

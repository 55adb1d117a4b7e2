package printer

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"iter"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func stream(err error, batches ...*vector.Batch) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		for _, batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func batchOf(columns ...*vector.Vector) *vector.Batch {
	return &vector.Batch{Len: columns[0].Len, Columns: columns}
}

// column parses texts, of which "NULL" is NULL.
func column(t *testing.T, typ types.Type, texts ...string) *vector.Vector {
	var values []types.Value
	for _, text := range texts {
		value, err := types.Parse(text, typ)
		if text == "NULL" {
			value = types.NullValue(typ)
		} else if err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return vector.FromValues(typ, values...)
}

// printed names the columns with the words of names.
func printed(t *testing.T, f Func, names string, batches ...*vector.Batch) string {
	var schema types.Schema
	for i, name := range strings.Fields(names) {
		schema = append(schema, types.Field{Name: name, Type: batches[0].Columns[i].Type})
	}
	var out strings.Builder
	if err := f(&out, schema, stream(nil, batches...)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expect(t *testing.T, got string, lines ...string) {
	t.Helper()
	if want := strings.Join(lines, "\n") + "\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFormats(t *testing.T) {
	batch := batchOf(
		column(t, types.Decimal(5, 2), "-0.5", "NULL", "120"),
		column(t, types.Timestamp, "2024-02-29 01:02:03.5", "NULL", "1969-12-31"),
		column(t, types.String, "日本,\"x\"\n\x1b", "NULL", ""),
	)
	expect(t, printed(t, CSV, "price at a,b", batch),
		`price,at,"a,b"`, "-0.50,2024-02-29 01:02:03.5,\"日本,\"\"x\"\"\n\x1b\"", ",,", `120.00,1969-12-31 00:00:00,""`)
	expect(t, printed(t, JSONLines, "a a a_1", batch),
		`{"a":-0.50,"a_2":"2024-02-29T01:02:03.5","a_1":"日本,\"x\"\n\u001b"}`,
		`{"a":null,"a_2":null,"a_1":null}`,
		`{"a":120.00,"a_2":"1969-12-31T00:00:00","a_1":""}`)
	expect(t, printed(t, Table, "price at text", batchOf(batch.Columns[0], batch.Columns[2], batch.Columns[1])),
		`        price │ at             │ text`,
		` DECIMAL(5,2) │ VARCHAR        │ TIMESTAMP`,
		`──────────────┼────────────────┼───────────────────────`,
		`        -0.50 │ 日本,"x"\n\x1b │ 2024-02-29 01:02:03.5`,
		`         NULL │ NULL           │ NULL`,
		`       120.00 │                │ 1969-12-31 00:00:00`,
		`(3 rows)`)
}

func TestTableElidesTheMiddle(t *testing.T) {
	for _, batchRows := range []int{1, 7, 30, 1000} {
		var batches []*vector.Batch
		for n := range 1000 {
			if n%batchRows == 0 {
				batches = append(batches, vector.NewBatch([]types.Type{types.Int64}))
			}
			batches[len(batches)-1].Append(batchOf(column(t, types.Int64, strconv.Itoa(n))), 0, 1)
		}
		want := "n BIGINT ──────── 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 … " +
			"980 981 982 983 984 985 986 987 988 989 990 991 992 993 994 995 996 997 998 999 (1,000 rows, 40 shown)"
		if got := strings.Join(strings.Fields(printed(t, Table, "n", batches...)), " "); got != want {
			t.Errorf("batches of %d: got %s", batchRows, got)
		}
	}
	edge, list := strings.Repeat("é", edgeRunes), types.Value{Type: types.List(types.Int64)}
	for n := range int64(1000) {
		list.Items = append(list.Items, types.IntValue(types.Int64, n))
	}
	for want, value := range map[string]types.Value{
		edge + edge:       types.StringValue(edge + edge),
		edge + "…" + edge: types.StringValue(edge + strings.Repeat("€", 1<<20) + edge),
		"{'a': [0, 1, 2, 3, 4, 5, 6, 7,…994, 995, 996, 997, 998, 999]}": {
			Type: types.Struct(types.Field{Name: "a", Type: list.Type}), Items: []types.Value{list}},
	} {
		if got := tableRow(batchOf(vector.NewConstant(value)), 0)[0]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNothingIsPrintedBeforeAnEarlyError(t *testing.T) {
	schema, failure := types.Schema{{Name: "n", Type: types.String}}, errors.New("failure")
	for _, f := range []Func{CSV, JSONLines, Table, Lines} {
		var out bytes.Buffer
		if err := f(&out, schema, stream(failure, vector.NewBatch([]types.Type{types.String}))); !errors.Is(err, failure) || out.Len() > 0 {
			t.Errorf("got %q and %v", &out, err)
		}
	}
	expect(t, printed(t, CSV, "n", vector.NewBatch([]types.Type{types.Int8})), "n")
}

// TestReadersGetBackEachValue holds the fast paths to the general one, through Go's own CSV and JSON readers.
func TestReadersGetBackEachValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, typ := range []types.Type{
		types.Int8, types.Int32, types.Int64, types.Uint64, types.Float64, types.Decimal(18, 4), types.Decimal(38, 4), types.Date,
		types.Timestamp, types.TimestampTZ, types.String, types.Binary, types.List(types.String),
	} {
		values := vector.New(typ)
		for range 500 {
			values.SetValue(values.Grow(1), randomValue(random, typ))
		}
		index := make([]uint32, 1000)
		for i := range index {
			index[i] = random.Uint32N(500)
		}
		batch := new(vector.Narrower).Narrow(batchOf(values, values), index)
		records, err := csv.NewReader(strings.NewReader(printed(t, CSV, "a b", batch))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		objects := json.NewDecoder(strings.NewReader(printed(t, JSONLines, "a b", batch)))
		for row := range batch.Len {
			var object struct{ B json.RawMessage }
			want := batch.Columns[1].Value(row)
			if err := objects.Decode(&object); err != nil || !bytes.Equal(object.B, want.AppendJSON(nil)) || records[row+1][1] != want.String() {
				t.Fatalf("%s: %s came back as %q and %s: %v", typ, want.SQL(), records[row+1][1], object.B, err)
			}
		}
	}
}

func randomValue(random *rand.Rand, t types.Type) types.Value {
	value := types.IntValue(t, int64(random.Uint64())>>random.IntN(64))
	for range random.IntN(20) {
		if t.IsNested() {
			value.Items = append(value.Items, randomValue(random, t.Elem()))
		}
		value.Bytes = append(value.Bytes, []string{"a", " ", ",", `"`, "\n", `\`, "é", "\x00"}[random.IntN(8)]...)
	}
	return value
}

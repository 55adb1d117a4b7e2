package json

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func expect(t *testing.T, text string, options format.Options, wantSchema, wantRows string) {
	t.Helper()
	schema, rows, err := readAll(t, text, options)
	if err != nil || schema != wantSchema || rows != wantRows {
		t.Errorf("%.200q\ngives %.200s: %.200s, %v\n want %.200s: %.200s", text, schema, rows, err, wantSchema, wantRows)
	}
}

func expectError(t *testing.T, text string, options format.Options, parts ...string) {
	t.Helper()
	_, rows, err := readAll(t, text, options)
	for _, part := range append(parts, "data.json") {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%.200q gives %.200s, %v; want an error with %q", text, rows, err, part)
		}
	}
}

// keyed returns a line with the key "a" for each of some values that are set apart by bars.
func keyed(values string) string {
	return `{"a":` + strings.ReplaceAll(values, "|", "}\n{\"a\":") + "}\n"
}

func keyedRows(values string) string {
	return strings.ReplaceAll(strings.TrimSpace(keyed(values)), "\n", " ")
}

func TestEveryWayOfSavingGivesTheSameRows(t *testing.T) {
	const first, second = `{"id":1,"tags":["x"]}`, `{"id":2,"tags":[]}`
	const lines = first + "\n" + second + "\n"
	const pretty = "{\n  \"id\": 1,\n  \"tags\": [\n    \"x\"\n  ]\n}"
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	if _, err := zipper.Write([]byte(lines)); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		lines, first + "\n" + second, first + "\r\n" + second + "\r\n", first + "\r" + second + "\r", "\ufeff" + lines,
		"\n \n" + first + " \t\n\r\n\n  " + second + "\n\n", first + second, first + " " + second,
		`{ "id" : 1 , "tags" : [ "x" ] }` + "\n" + `{"tags":[ ],"\u0069d":  2}`,
		"[" + first + "," + second + "]", "\ufeff\n[\n" + pretty + ",\n" + second + "\n]\n", pretty + "\n" + second, pretty + second,
		zipped.String(), string(encoder.EncodeAll([]byte("["+first+","+second+"]"), nil)),
	} {
		expect(t, text, nil, "id BIGINT, tags VARCHAR[]", first+" "+second)
	}
	expect(t, pretty, nil, "id BIGINT, tags VARCHAR[]", first)
	for _, empty := range []string{"", "\n", "[]", " [ ]\n"} {
		expect(t, empty, nil, "", "")
	}
}

func TestInference(t *testing.T) {
	for _, c := range []struct{ values, typ, want string }{
		{`1|-9223372036854775808|null|9223372036854775807`, "BIGINT", ""},
		{`1|2.5|-0|1e2|9007199254740992|9007199254740994`, "DOUBLE", `1.0|2.5|-0.0|100.0|9007199254740992.0|9007199254740994.0`},
		{`1|9223372036854775808|-99999999999999999999999999999999999999`, "DECIMAL(38,0)", ""},
		{`NaN|Infinity|-Infinity|1`, "DOUBLE", `"NaN"|"Infinity"|"-Infinity"|1.0`},
		{`"NaN"|1.5|"-Infinity"`, "DOUBLE", ""},
		{`"NaN"|"Infinity"`, "VARCHAR", ""},
		{`true|false|null`, "BOOLEAN", ""},
		{`null`, "NULL", ""},
		{`"007"|"12"|""`, "VARCHAR", ""},
		{`"\u00e9\ud83d\ude00\/\"\\ and more"|"é😀\n"`, "VARCHAR", `"é😀/\"\\ and more"|"é😀\n"`},
		{`"2024-02-29"|"0001-01-01"`, "DATE", ""},
		{`"2024-02-29"|"2023-02-29"`, "VARCHAR", ""},
		{`"2024-01-02"|"2024-01-02 03:04:05.25"`, "TIMESTAMP", `"2024-01-02T00:00:00"|"2024-01-02T03:04:05.25"`},
		{`"2024-01-02T03:04:05.123456789"`, types.Type{Kind: types.KindTimestamp, Unit: types.Nano}.String(), ""},
		{`"2024-01-02T03:04:05.123456789"|"9999-01-02T03:04:05"`, "VARCHAR", ""},
		{`"2024-01-02T03:04:05.1234567891"`, "VARCHAR", ""},
		{`"2024-01-02T03:04:05Z"|"2024-01-02T03:04:05"`, "VARCHAR", ""},
		{`[]|[1,null]|[2.5]|null`, "DOUBLE[]", `[]|[1.0,null]|[2.5]|null`},
		{`{"x":1}|{"y":[{"z":true}]}|{}|null`, "STRUCT(x BIGINT, y STRUCT(z BOOLEAN)[])",
			`{"x":1,"y":null}|{"x":null,"y":[{"z":true}]}|{"x":null,"y":null}|null`},
	} {
		if c.want == "" {
			c.want = c.values
		}
		expect(t, keyed(c.values), nil, "a "+c.typ, keyedRows(c.want))
	}
}

func TestValuesWithNoCommonTypeStayJSON(t *testing.T) {
	for _, values := range []string{
		`1|100000000000000000000000000000000000001`, `0.5|9007199254740993`, `1e999`, `1e-999`, `1|"1"|[1,{"b":"c d"}]|true`,
	} {
		file, err := openText(t, keyed(strings.ReplaceAll(values, ",", " , ")), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := file.Values(nil)
		if err != nil || !slices.EqualFunc(rows, strings.Split(values, "|"), func(row types.Value, want string) bool {
			return row.Items[0].Identical(types.Value{Type: types.JSON, Bytes: []byte(want)})
		}) {
			t.Errorf("%s gives %s: %v, %v", values, file.Columns(), rows, err)
		}
	}
}

func TestOffsetsAreAppliedToInstants(t *testing.T) {
	file, err := openText(t, keyed(`"1970-01-01T00:00:01Z"|"1970-01-01T02:00:01+02:00"|"1969-12-31 18:30:01-0530"|"1970-01-01T01:00:01+01"`), nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := file.Values(nil)
	want := types.IntValue(types.TimestampTZ, 1e6)
	if err != nil || len(rows) != 4 || slices.ContainsFunc(rows, func(row types.Value) bool { return !row.Items[0].Identical(want) }) {
		t.Errorf("got %v, %v; want %v four times", rows, err, want)
	}
}

func TestRecordsThatAreNotObjects(t *testing.T) {
	expect(t, "[1,2,null]", nil, "json BIGINT", `{"json":1} {"json":2} {"json":null}`)
	expect(t, "\"a\"\n\"b\"", nil, "json VARCHAR", `{"json":"a"} {"json":"b"}`)
	expect(t, "[1,2]\n[3]\n", nil, "json BIGINT[]", `{"json":[1,2]} {"json":[3]}`)
	expect(t, "[1,2]", format.Options{"format": types.StringValue("lines")}, "json BIGINT[]", `{"json":[1,2]}`)
	expect(t, keyed("1"), format.Options{"records": types.BoolValue(false)}, "json STRUCT(a BIGINT)", `{"json":{"a":1}}`)
	expect(t, keyed("1")+"null", nil, "a BIGINT", keyedRows("1|null"))
	expectError(t, keyed("1|2")+"3", nil, "line 3", "records = false")
}

func TestKeysThatAreDataMakeAMap(t *testing.T) {
	var sparse, dense []string
	for i := range maxFields + 1 {
		sparse, dense = append(sparse, fmt.Sprintf(`{"k%d":%d}`, i, i)), append(dense, fmt.Sprintf(`"k%d":%d`, i, i))
	}
	values, object := strings.Join(sparse[:maxSparseFields+1], "|"), "{"+strings.Join(dense, ",")+"}"
	expect(t, keyed(values), nil, "a MAP(VARCHAR, BIGINT)", keyedRows(values))
	expect(t, object, nil, "json MAP(VARCHAR, BIGINT)", `{"json":`+object+"}")
	expectError(t, keyed(values+`|{"k":1,"\u006b":2}`), nil, "line 202", "twice")
}

func TestWhatComesLateIsNeverLost(t *testing.T) {
	for _, c := range []struct{ first, late, key string }{
		{`1`, `2,"tag":"x"`, "tag"}, {`1`, `2,"tag":null`, "tag"}, {`{"x":1}`, `{"x":1,"y":2}`, "a.y"}, {`[{"x":1}]`, `[{"y":2}]`, "a[].y"},
		{`1`, `1.5`, "a"}, {`1`, `1e-1`, "a"}, {`1`, `9223372036854775808`, "a"}, {`1`, `"1"`, "a"}, {`1`, `true`, "a"}, {`1`, `NaN`, "a"},
		{`1.5`, `9007199254740993`, "a"}, {`1.5`, `1e999`, "a"}, {`1.5`, `"1.5"`, "a"}, {`9223372036854775808`, `0.5`, "a"},
		{`"x"`, `1`, "a"}, {`"x"`, `{}`, "a"}, {`true`, `1`, "a"}, {`null`, `1`, "a"}, {`[]`, `[1]`, "a[]"}, {`[1]`, `1`, "a"}, {`{"x":1}`, `[]`, "a"},
		{`"2024-01-01"`, `"2024-01-01T10:00:00"`, "a"}, {`"2024-01-01"`, `"2024-02-30"`, "a"}, {`"2024-01-01"`, `""`, "a"},
		{`"2024-01-01T10:00:00"`, `"2024-01-01T10:00:00+01:00"`, "a"}, {`"2024-01-01T10:00:00"`, `"2024-01-01T10:00:00.0000001"`, "a"},
		{`"2024-01-01T10:00:00Z"`, `"2024-01-01"`, "a"},
	} {
		text := keyed(c.first + "|" + c.late + "|" + c.first)
		expectError(t, text, sampleSize(1), "line 2", `"`+c.key+`"`, "sample_size = -1")
		if _, _, err := readAll(t, text, sampleSize(-1)); err != nil {
			t.Errorf("%q with the remedy: %v", text, err)
		}
		schema, rows, _ := readAll(t, keyed(c.first+"|"+c.first), nil)
		expect(t, text, skipping(sampleSize(1)), schema, rows)
	}
	expect(t, keyed(`1|2.0|3e2|1200e-2|-0.0`), sampleSize(1), "a BIGINT", keyedRows(`1|2|300|12|0`))
}

func TestALargeFileIsSampledFromEndToEnd(t *testing.T) {
	const line = `{"id":1,"padding":"................................................"}` + "\n"
	lines := strings.Repeat(line, wholeBytes/len(line)+1)
	file, err := openText(t, lines+`{"id":2.5,"tag":"x"}`, nil, 0)
	if err != nil || file.Columns() != "id DOUBLE, padding VARCHAR, tag VARCHAR" || file.Splits() != 2 {
		t.Fatalf("got %s in %d splits, %v", file.Columns(), file.Splits(), err)
	}
	const between = 2 * stretchBytes / len(line)
	if file, err = openText(t, lines[:between*len(line)]+`{"tag":"x"}`+"\n"+lines, nil, 0); err == nil {
		_, err = file.Values([]int{})
	}
	if want := fmt.Sprintf(`line %d, column "tag"`, between+1); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error at %s", err, want)
	}
}

func TestBadLines(t *testing.T) {
	for line, reason := range map[string]string{
		`{"a":"x`: "quote that ends", `{"a":"x"`: "end of the line", `{"a":`: "concatenated", `{"a":"x",}`: "expected a key",
		`{'a':"x"}`: "double quotes", `{"a" "x"}`: "':'", `{"a":"x"} y`: "end of the line", `{"a":"x"},`: "end of the line",
		`{"a":01}`: "',' or '}'", `{"a":1.}`: "a digit", `{"a":-}`: "a digit", `{"a":+1}`: "a value", `{"a":nul}`: "a value",
		`{"a":"\x"}`: "an escape", `{"a":"\u12"}`: "an escape", `{"a":"\ud83d"}`: "surrogate", `{"a":"\ude00\ud83d"}`: "surrogate",
		"{\"a\":\"\xe9\"}": "encoding", "{\"\xff\":1}": "encoding", "{\"a\":\"\t\"}": "control character", "\x00": "a value",
		`{"a":"x","a":"y"}`: "twice", `{"a":null,"a":null}`: "twice",
		`{"a":` + strings.Repeat("[", 1e6): "limit of 256",
	} {
		text := keyed(`"first"`) + line + "\n" + keyed(`"last"`)
		expectError(t, text, sampleSize(1), "line 2", reason)
		expect(t, text, skipping(sampleSize(1)), "a VARCHAR", keyedRows(`"first"|"last"`))
	}
	expectError(t, keyed("1")+`{"a":2`, nil, "line 2", "end of the file")
	expectError(t, "name,age\nAnn,3\n", nil, "line 1", "invalid JSON")
}

func TestDamageBetweenRecordsCannotBeSkipped(t *testing.T) {
	for text, place := range map[string]string{
		"[{\"a\":1},\n{\"a\":2}": "line 2", "[{\"a\":1},\n{\"a\":": "line 2", "[{\"a\":1},\n\n]": "line 3", "[{\"a\":1}\n{\"a\":2}]": "line 2",
		"[": "line 1", "{\n \"a\": [\n  \"x\"\n": "line 4", "{\n\"a\":1}\n{\"a\" 2}": "line 3", "{\n\t\"a\": [\n\t\t1\n": "line 4",
	} {
		expectError(t, text, skipping(format.Options{}), place)
	}
	expect(t, "[{\"a\":1},{\"a\":\"\xff\"},{\"a\":1.5},{\"a\":2}]", skipping(sampleSize(1)), "a BIGINT", keyedRows("1|2"))
}

func TestGivenTypes(t *testing.T) {
	for _, c := range []struct {
		typ               types.Type
		values, want, bad string
	}{
		{types.Int8, `1|"-2"|3.0`, `1|-2|3`, `128|1.5|"x"|true`},
		{types.Uint64, `18446744073709551615`, `18446744073709551615`, `-1`},
		{types.Decimal(5, 2), `1|-999.99|0.125|"2.5"|1e2`, `1.00|-999.99|0.13|2.50|100.00`, `1000|999.995|NaN`},
		{types.Float32, `0.5|"1.5"`, `0.5|1.5`, `1e39`},
		{types.Float64, `9007199254740993`, `9007199254740992.0`, `1e999|[]`},
		{types.String, `"x"|1.50|{"b": [true]}`, `"x"|"1.50"|"{\"b\":[true]}"`, ``},
		{types.Binary, `"a\\x00 that is long"`, `"a\\x00 that is long"`, `1`},
		{types.Time, `"10:30:00"`, `"10:30:00"`, `"25:00:00"`},
		{types.FixedList(types.Float32, 2), `[1,2]|null`, `[1.0,2.0]|null`, `[1]|[1,2,3]`},
		{types.Map(types.Int32, types.Bool), `{"1":true,"2":null}`, `{"1":true,"2":null}`, `{"x":true}|[]`},
		{types.Struct(field("x", types.Int64)), `{"y":[1],"x":2,"y":3}`, `{"x":2}`, `{"y":[1,]}`},
	} {
		options := format.Options{"types": given(field("a", c.typ))}
		expect(t, keyed(c.values), options, "a "+c.typ.String(), keyedRows(c.want))
		for bad := range strings.FieldsFuncSeq(c.bad, func(r rune) bool { return r == '|' }) {
			expectError(t, keyed("null|"+bad), options, "line 2")
		}
	}
	const text = `{"a":1,"b":{"c":2}}`
	expect(t, text, format.Options{"columns": given(field("z", types.Date), field("a", types.Int8))}, "z DATE, a TINYINT", `{"z":null,"a":1}`)
	expect(t, `{"a":1}`, format.Options{"types": given(field("z", types.Date))}, "a BIGINT, z DATE", `{"a":1,"z":null}`)
	expect(t, "[1]", format.Options{"columns": given(field("n", types.Int8))}, "n TINYINT", `{"n":1}`)
}

func TestReadingAsAUnitedSchema(t *testing.T) {
	file, err := openText(t, `{"n":1,"d":"2024-01-02","s":{"x":7}}`, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	file.Table, err = file.Table.(format.Retyper).WithSchema(types.Schema{
		field("n", types.Float64), field("d", types.Timestamp),
		field("s", types.Struct(field("w", types.Bool), field("x", types.String))),
	})
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"n":1.0,"d":"2024-01-02T00:00:00","s":{"w":null,"x":"7"}}`
	if rows, err := file.JSON(nil); err != nil || !slices.Equal(rows, []string{want}) {
		t.Errorf("got %v, %v; want %s", rows, err, want)
	}
}

func TestLongAndDeepValues(t *testing.T) {
	const repeats = 1 << 20
	records := []string{`{"a":"` + strings.Repeat(`word é\n `, repeats) + `"}`, `{"a":"x"}`}
	for _, text := range []string{strings.Join(records, "\n"), "[" + strings.Join(records, ",") + "]"} {
		file, err := openText(t, text, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := file.Values(nil)
		if err != nil || len(rows) != 2 || string(rows[0].Items[0].Bytes) != strings.Repeat("word é\n ", repeats) {
			t.Errorf("got %d rows, %v", len(rows), err)
		}
	}
	deepest := strings.Repeat("[", maxDepth-1) + "1" + strings.Repeat("]", maxDepth-1)
	expect(t, keyed(deepest), nil, "a BIGINT"+strings.Repeat("[]", maxDepth-1), keyedRows(deepest))
}

func TestAShortRecordCannotTakeAllMemory(t *testing.T) {
	var wide []string
	for i := range maxSparseFields {
		wide = append(wide, fmt.Sprintf(`"k%d":"x"`, i))
	}
	expectError(t, keyed("[{"+strings.Join(wide, ",")+"}"+strings.Repeat(",{}", 300_000)+"]"), skipping(format.Options{}), "memory limit")
}

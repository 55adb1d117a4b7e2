package json

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formattest"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// maker makes values that mostly have one type.
type maker func() any

func newMaker(random *rand.Rand, depth int) maker {
	makers := []maker{
		func() any { return random.Int64() >> random.IntN(64) * int64(1-2*random.IntN(2)) },
		func() any { return float64(random.Int64()>>random.IntN(64)) / math.Pow10(random.IntN(20)) },
		func() any { return random.NormFloat64() * math.Pow10(random.IntN(60)-30) },
		func() any { return random.IntN(2) == 0 },
		func() any { return time.Unix(random.Int64N(4e9), 0).UTC().Format(time.DateOnly) },
		func() any {
			letters, text := []rune("abcdefghijklmnop !#]{,:\"\\\n\x01\x7f<é\u2028😀"), make([]rune, random.IntN(30))
			for i, choice := 0, 1+random.IntN(len(letters)); i < len(text); i++ {
				text[i] = letters[random.IntN(choice)]
			}
			return string(text)
		},
	}
	one, other := makers[random.IntN(len(makers))], makers[random.IntN(len(makers))]
	switch choice := random.IntN(3 + 3*depth); {
	case choice >= 3 && choice%2 == 0:
		one = newObjectMaker(random, depth-1)
	case choice >= 3:
		element := newMaker(random, depth-1)
		one = func() any {
			list := make([]any, random.IntN(4))
			for i := range list {
				list[i] = element()
			}
			return list
		}
	}
	return func() any {
		switch n := random.IntN(100); {
		case n < 10:
			return nil
		case n == 10:
			return other()
		}
		return one()
	}
}

func newObjectMaker(random *rand.Rand, depth int) maker {
	keys := []string{"a", "ab", "", "é\"", "a key that is longer than a lead's words", "a key that is longer than a lead's wordz"}
	makers := make([]maker, 1+random.IntN(len(keys)))
	for i := range makers {
		makers[i] = newMaker(random, depth)
	}
	return func() any {
		object := map[string]any{}
		for i, value := range makers {
			if random.IntN(5) > 0 {
				object[keys[i]] = value()
			}
		}
		return object
	}
}

func makeRecords(t *testing.T, seed uint64, count int, indent string) (records []string) {
	record := newObjectMaker(rand.New(rand.NewPCG(seed, 0)), 2)
	for range count {
		var text strings.Builder
		encoder := stdjson.NewEncoder(&text)
		encoder.SetIndent("", indent)
		if err := encoder.Encode(record()); err != nil {
			t.Fatal(err)
		}
		records = append(records, text.String())
	}
	return records
}

func decodeStandard(text []byte) (value any) {
	decoder := stdjson.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return value
}

// agrees reports whether a value is what encoding/json made of the same text.
func agrees(got types.Value, want any) bool {
	if got.Null || want == nil {
		return got.Null == (want == nil)
	}
	if got.Type.IsJSON() {
		a, errA := stdjson.Marshal(decodeStandard(got.Bytes))
		b, errB := stdjson.Marshal(want)
		return errA == nil && errB == nil && bytes.Equal(a, b)
	}
	switch want := want.(type) {
	case []any:
		return got.Type.Kind == types.KindList && slices.EqualFunc(got.Items, want, agrees)
	case map[string]any:
		found := 0
		for i, f := range got.Type.Fields {
			value, ok := want[f.Name]
			if ok {
				found++
			}
			if !agrees(got.Items[i], value) {
				return false
			}
		}
		return found == len(want)
	case stdjson.Number:
		if f, err := want.Float64(); got.Type.IsFloat() {
			return err == nil && math.Float64bits(f) == math.Float64bits(got.Float())
		}
		n, ok := new(big.Int).SetString(want.String(), 10)
		return ok && n.Cmp(got.Bits.Big()) == 0
	case bool:
		return got.Identical(types.BoolValue(want))
	}
	return got.String() == want
}

func expectRecords(t *testing.T, file *formattest.File, records []string) {
	t.Helper()
	rows, err := file.Values(nil)
	if err != nil || len(rows) != len(records) {
		t.Fatalf("got %d rows and %v, want %d", len(rows), err, len(records))
	}
	for i, row := range rows {
		if !agrees(row, decodeStandard([]byte(records[i]))) {
			t.Fatalf("row %d of %s is %s, want %s", i, file.Columns(), row, records[i])
		}
	}
}

func TestEverySplitSizeAgreesWithTheStandardLibrary(t *testing.T) {
	for seed := range uint64(60) {
		records := makeRecords(t, seed, 12, "")
		text := strings.Join(records, []string{"", "\r\n"}[seed%2])
		file, err := openText(t, text, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for size := 1; size <= len(text); size += 1 + size*int(min(seed, 4))/4 {
			file.Table.(*table).file.SplitBytes, file.WindowRows = int64(size), 1+size%13
			expectRecords(t, file, records)
		}
	}
}

func TestEveryLayoutAgreesAcrossBuffers(t *testing.T) {
	for seed := range uint64(6) {
		records := makeRecords(t, seed, 4000, []string{"", "\t", " "}[seed%3])
		text := strings.Join(records, "")
		if seed%3 == 2 {
			text = "[" + strings.Join(records, ",") + "]"
		}
		file, err := openText(t, text, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		expectRecords(t, file, records)
	}
}

func TestDoublesAreRoundedAsStrconvRoundsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	records := strings.Fields("9007199254740993.0 9007199254740995.0 9007199254740993.001 0.9999999999999999999 -0.0000000000000000")
	for range 50_000 {
		digits := strconv.FormatUint(random.Uint64()>>random.IntN(20), 10)
		point := random.IntN(len(digits))
		records = append(records, cmp.Or(digits[:point], "-0")+"."+digits[point:])
	}
	for i, number := range records {
		records[i] = keyed(number)
	}
	file, err := openText(t, strings.Join(records, ""), nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	expectRecords(t, file, records)
}

// Padding moves the end of the first buffer over every byte of a record.
func TestARecordMayBeCutAnywhere(t *testing.T) {
	const record = `{"s":"é\ud83d\ude00\"","n":[-1.5e+3,-Infinity,12],"b":false,"d":"2024-01-02"}`
	const want = `{"s":"é😀\"","n":[-1500.0,"-Infinity",12.0],"b":false,"d":"2024-01-02"}`
	const firstBuffer = 256<<10 - 64
	for cut := range len(record) + 3 {
		padding := strings.Repeat(" ", firstBuffer-cut)
		for _, text := range []string{"[" + padding + record + "]", padding + record + "\n"} {
			if _, rows, err := readAll(t, text, nil); err != nil || rows != want {
				t.Fatalf("cut at %d: got %s, %v", cut, rows, err)
			}
		}
		expect(t, padding+"1234.5e1", nil, "json DOUBLE", `{"json":12345.0}`)
	}
}

func TestBadRowsDependOnNeitherColumnsNorSplits(t *testing.T) {
	for seed := range uint64(60) {
		random, records := rand.New(rand.NewPCG(seed, 1)), makeRecords(t, seed, 60, "")
		for i := range records {
			record := []byte(strings.Replace(records[i], "{", `{"id":`+strconv.Itoa(i)+",", 1))
			if i > 2 && random.IntN(4) == 0 {
				record[9+random.IntN(len(record)-9)] = "\"{}[],:\\ 1e.\xff\n"[random.IntN(14)]
			}
			records[i] = string(record)
		}
		options := skipping(sampleSize(20))
		options["format"] = types.StringValue("lines")
		var outcomes []string
		for _, splitBytes := range []int64{0, 100} {
			file, err := openText(t, strings.Join(records, "\n"), options, splitBytes)
			if err != nil {
				t.Fatal(err)
			}
			rows, err := file.Values([][]int{nil, {0}}[splitBytes/100])
			outcome := strconv.AppendInt(nil, file.Env.BadRows.Count(), 10)
			for _, row := range rows {
				outcome = row.Items[0].AppendText(append(outcome, ' '))
			}
			if outcomes = append(outcomes, string(outcome)); err != nil || outcomes[0] != string(outcome) {
				t.Fatalf("seed %d: %v, %q", seed, err, outcomes)
			}
		}
	}
}

func TestAgreesWithDuckDB(t *testing.T) {
	path := formattest.Write(t, "items.jsonl", []byte(lineitems(300)+`{"extra":{"list":[{"x":1.5},null],"at":"2024-01-02 03:04:05"}}`))
	out := oracle.Run(t, `
import duckdb, json, sys
table = duckdb.read_json(sys.argv[1])
print(", ".join(f"{name} {kind}".replace('"', '') for name, kind in zip(table.columns, table.types)))
for row in table.fetchall():
    print(json.dumps(dict(zip(table.columns, row)), separators=(",", ":"), default=lambda moment: moment.isoformat()))
`, path)
	file, err := formattest.Open(t, Format(), path, nil)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := file.JSON(nil)
	for i, want := range strings.Split(strings.TrimSpace(string(out)), "\n") {
		if got := append([]string{file.Columns()}, rows...); err != nil || got[i] != want {
			t.Fatalf("got %s, %v\nwant %s", got[min(i, len(got)-1)], err, want)
		}
	}
}

// FuzzRead holds that any text gives rows or an error, and that the scanner takes what encoding/json does.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,2.5e3,{"b":"\u00e9"}],"c":null}` + "\n" + `{"c":"2024-01-02T03:04:05.5+01:00","a":[]}`,
		"[\n{\"a\":-0.10},\n{\"a\":NaN}, true]", "12345678901234567890\n\"x\"\r", `{"a":{"b":1}}{"a":{"c":"\ud83d\ude00"}}`,
	} {
		f.Add([]byte(seed), uint8(1))
	}
	path := formattest.Write(f, "fuzz.json", nil)
	f.Fuzz(func(t *testing.T, text []byte, sample uint8) {
		s := scanner{data: append(slices.Clone(text), make([]byte, 64)...), size: len(text), spaces: allSpaces}
		end := s.skip(s.skipSpace(0), 0)
		valid := end != failed && s.skipSpace(end) == len(text)
		differsOnPurpose := !utf8.Valid(text) || bytes.ContainsAny(text, "NI") ||
			strings.Contains(s.fault.reason, "surrogate") || strings.Contains(s.fault.reason, "nested")
		if valid != stdjson.Valid(text) && !differsOnPurpose {
			t.Fatalf("valid is %v: %+v", valid, s.fault)
		}
		formattest.Replace(t, path, text)
		options := skipping(format.Options{"sample_size": types.IntValue(types.Int64, int64(sample%4))})
		if file, err := formattest.Open(t, Format(), path, options); err == nil {
			all, errAll := file.Values(nil)
			none, errNone := file.Values([]int{})
			if errAll == nil && (errNone != nil || len(all) != len(none)) {
				t.Fatalf("%d rows with all columns, but %d and %v with none", len(all), len(none), errNone)
			}
		}
	})
}

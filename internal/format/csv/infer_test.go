package csv

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// values is an example of one column, whose values are separated by bars.
func values(separator, text, want string, options ...any) example {
	if !strings.HasPrefix(want, "error: ") {
		want = "x " + want
	}
	return example{"x\n\"" + strings.ReplaceAll(text, "|", "\"\n\"") + "\"\n", with(append(options, "delim", separator)...), want}
}

func TestNumbers(t *testing.T) {
	check(t, map[string]example{
		"integers":           values(",", "-9223372036854775808|0|9223372036854775807", "BIGINT | -9223372036854775808 | 0 | 9223372036854775807"),
		"leading zero":       values(",", "12|007", "VARCHAR | '12' | '007'"),
		"leading plus":       values(",", "+4930123", "VARCHAR | '+4930123'"),
		"long integer":       values(",", "1|9223372036854775808", "DECIMAL(38,0) | 1 | 9223372036854775808"),
		"longer integer":     values(",", strings.Repeat("1", 39), "VARCHAR | '"+strings.Repeat("1", 39)+"'"),
		"long and fraction":  values(",", "9007199254740993|0.5", "DECIMAL(38,1) | 9007199254740993.0 | 0.5"),
		"long fraction":      values(",", "0.12345678901234567891", "DECIMAL(38,20) | 0.12345678901234567891"),
		"fractions":          values(",", "1.234|.5|-2.|+0.25||-0.0", "DOUBLE | 1.234 | 0.5 | -2.0 | 0.25 | NULL | -0.0"),
		"not finite":         values(",", "1|NaN|-Infinity", "DOUBLE | 1.0 | nan | -inf"),
		"a name":             values(",", "Nan", "VARCHAR | 'Nan'"),
		"out of range":       values(",", "1e999|1e-999", "VARCHAR | '1e999' | '1e-999'"),
		"not quite":          values(",", "0x10|1_000|1e1_0|-|.|e5", "VARCHAR | '0x10' | '1_000' | '1e1_0' | '-' | '.' | 'e5'"),
		"booleans":           values(",", "TRUE|False", "BOOLEAN | true | false"),
		"thousands commas":   values(",", "1,234|1,234,567", "BIGINT | 1234 | 1234567"),
		"thousands points":   values(";", "1.234|1.234,5", "DOUBLE | 1234.0 | 1234.5"),
		"thousands spaces":   values(";", "1\u00a0234,5", "DOUBLE | 1234.5"),
		"lists":              values(",", "1,2|3,4", "VARCHAR | '1,2' | '3,4'"),
		"addresses":          values("\t", "192.168.100.200", "VARCHAR | '192.168.100.200'"),
		"both styles":        values(";", "1,5|2.5", "VARCHAR | '1,5' | '2.5'"),
		"a point among tabs": values("\t", "1.234", "DOUBLE | 1.234"),
		"either point":       values(";", "7|1.234", `error: line 3, column "x": "1.234" may have a fraction or a thousands separator: set decimal_separator`),
		"three places":       values(";", "1,789|12,375", "DOUBLE | 1.789 | 12.375"),
		"three after each":   values(";", "1,789|1.789", `error: "1,789" may have a fraction`),
		"either comma":       values(",", "1,234", `error: line 2, column "x": "1,234" may have a fraction`),
		"given comma":        values(";", "1.234", "BIGINT | 1234", "decimal_separator", ","),
		"given point":        values(";", "1.234", "DOUBLE | 1.234", "decimal_separator", "."),
		"given thousands":    values(",", "1 234.5", "DOUBLE | 1234.5", "thousands", " "),
		"all text":           values(";", "1.234", "VARCHAR | '1.234'", "all_varchar", true),
		"given decimal":      values(";", "1,5|12e-1|100e-4|7", "DECIMAL(4,2) | 1.50 | 1.20 | 0.01 | 7.00", "types", typed("x", types.Decimal(4, 2))),
		"never rounded":      values(",", "1.005", `error: "1.005" does not fit DECIMAL(4,2)`, "types", typed("x", types.Decimal(4, 2))),
		"never wrapped":      values(",", "2147483648", `error: "2147483648" does not fit INTEGER: set types = {'x': 'BIGINT'}`, "types", typed("x", types.Int32)),
		"given unsigned":     values(",", "18446744073709551615", "UBIGINT | 18446744073709551615", "types", typed("x", types.Uint64)),
		"given boolean":      values(",", "yes|0", "BOOLEAN | true | false", "types", typed("x", types.Bool)),
		"another settles it": {"a;b\n1.234;2,5\n", nil, "a BIGINT, b DOUBLE | 1234 2.5"},
	})
}

func TestMoments(t *testing.T) {
	const day = "DATE | 2024-03-05"
	check(t, map[string]example{
		"year first":     values(",", "2024-03-05|2024/3/5", day+" | 2024-03-05"),
		"day first":      values(",", "05.03.2024|31.12.1999", day+" | 1999-12-31"),
		"month first":    values(",", "3/5/24|12/31/69", day+" | 1969-12-31"),
		"month names":    values(",", "5 March 2024|Mar 5, 2024|05-MAR-24|Sept. 1st, 2024", day+" | 2024-03-05 | 2024-03-05 | 2024-09-01"),
		"either order":   values(",", "1/1/2024|05/03/2024", `error: line 3, column "x": "05/03/2024" may have its day or its month first: set dateformat to '%d/%m/%Y' or '%m/%d/%Y'`),
		"both orders":    values(",", "13/01/2024|01/13/2024", "VARCHAR | '13/01/2024' | '01/13/2024'"),
		"no such day":    values(",", "2023-02-29", "VARCHAR | '2023-02-29'"),
		"versions":       values(",", "1.2.10", "VARCHAR | '1.2.10'"),
		"given format":   values(",", "05/03/2024", day, "dateformat", "%d/%m/%Y"),
		"digits alone":   values(",", "20240305", day, "dateformat", "%Y%m%d"),
		"against format": values(",", "12/31/2024", "VARCHAR | '12/31/2024'", "dateformat", "%d/%m/%Y"),
		"bad format":     values(",", "1", "error: option dateformat has the unknown directive %Q", "dateformat", "%Q"),
		"order for time": values(",", "05/03/2024 9:30", "TIMESTAMP | 2024-03-05 09:30:00", "dateformat", "%d/%m/%Y"),
		"given stamp":    values(",", "05032024 10h07.5+0100", "TIMESTAMPTZ | 2024-03-05 09:00:07.5+00", "timestampformat", "%d%m%Y %Hh%S.%f%z"),
		"timestamps":     values(",", "2024-03-05|2024-03-05T01:02:03.25|3/15/2024 12:05 AM", "TIMESTAMP | 2024-03-05 00:00:00 | 2024-03-05 01:02:03.25 | 2024-03-15 00:05:00"),
		"nanoseconds":    values(",", "2024-03-05 01:02:03.123456789", "TIMESTAMP(9) | 2024-03-05 01:02:03.123456789"),
		"offsets":        values(",", "2024-03-05T01:00:00Z|2024-03-05 01:00:00+05:30", "TIMESTAMPTZ | 2024-03-05 01:00:00+00 | 2024-03-04 19:30:00+00"),
		"some offsets":   values(",", "2024-03-05 01:00Z|2024-03-05 01:00", "VARCHAR | '2024-03-05 01:00Z' | '2024-03-05 01:00'"),
		"times":          values(",", "09:30|1:02:03 pm", "TIME | 09:30:00 | 13:02:03"),
		"scores":         values(",", "3:10", "VARCHAR | '3:10'"),
		"time is kept":   values(",", "2024-03-05 01:00", `error: does not fit DATE: set types = {'x': 'TIMESTAMP'}`, "types", typed("x", types.Date)),
		"another column": {"a,b\n05/03/2024,31/03/2024\n", nil, "a DATE, b DATE | 2024-03-05 2024-03-31"},
	})
}

func TestLateValuesFailOrWiden(t *testing.T) {
	examples := map[string]example{}
	for _, c := range []struct{ early, late, remedy string }{
		{"1", "1.5", "'DOUBLE'"},
		{"1", "007", "'VARCHAR'"},
		{"1", "n/a", "'VARCHAR'}, or set nullstr"},
		{"1", `"1,234"`, ""},
		{"1", "9223372036854775808", "'DECIMAL(38,0)'"},
		{"1.5", "9007199254740993", "'BIGINT'"},
		{"1.5", "0.12345678901234567891", "'DECIMAL(38,20)'"},
		{"true", "1", "'VARCHAR'"},
		{"2024-01-31", "2024-01-31 10:00:00", "'TIMESTAMP'"},
		{"2024-01-31", "2024-02-30", "'VARCHAR'"},
		{"2024-01-31", "01/02/2024", ""},
		{"2024-01-31 10:00:00", "2024-01-31 10:00:00+01", "'TIMESTAMPTZ'"},
		{"2024-01-31 10:00:00", "2024-01-31 10:00:00.0000001", "'TIMESTAMP(9)'"},
	} {
		text, options := "x\n"+c.early+"\n"+c.late+"\n", with("sample_size", 1)
		examples[c.late] = example{text, options, fmt.Sprintf(`error: data.csv: line 3, column "x": %q`, strings.Trim(c.late, `"`))}
		examples[c.late+" remedy"] = example{text, options, "error: " + c.remedy}
	}
	check(t, examples)
}

func TestLargeFilesAreSampledThroughout(t *testing.T) {
	const rows = wholeBytes / 100
	filler := strings.Repeat("z", 100)
	var text strings.Builder
	text.WriteString("last,half,one,filler\n")
	for row := range rows {
		last, half, one := "1", "", "1"
		switch {
		case row == rows-1:
			last = "0.5"
		case row == rows/2+400:
			one = "0.5"
		case row > rows/2:
			half = "2024-01-31"
		}
		fmt.Fprintf(&text, "%s,%s,%s,%s\n", last, half, one, filler)
	}
	path := save(t, t.TempDir(), text.String())
	got, err := scan{splitBytes: 1 << 20, backwards: true, columns: []int{2}}.read(t, path)
	if want := fmt.Sprintf(`line %d, column "one": "0.5" does not fit BIGINT`, rows/2+402); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	if got, want := (result{schema: got.schema}).String(), "last DOUBLE, half DATE, one BIGINT, filler VARCHAR"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, err = (scan{options: with("sample_size", -1), columns: []int{2}}).read(t, path); err != nil || got.rows[rows/2+400][0].Float() != 0.5 {
		t.Errorf("with all rows sampled: %v", err)
	}
}

func TestUnitedSchemaRereadsTheText(t *testing.T) {
	table, env, err := scan{}.open(t, save(t, t.TempDir(), "a,b,c\n1.50,2,2024-01-31\n"))
	if err != nil {
		t.Fatal(err)
	}
	schema := types.Schema{{Name: "a", Type: types.String}, {Name: "b", Type: types.Float64}, {Name: "c", Type: types.Timestamp}}
	if table, err = table.(format.Retyper).WithSchema(schema); err != nil {
		t.Fatal(err)
	}
	all := scan{columns: []int{0, 1, 2}}
	reader := table.NewReader(format.Request{Context: t.Context(), Account: env.Pool.Account("test"), Columns: all.columns})
	defer reader.Close()
	rows, err := all.readSplit(reader, 0)
	if got, want := (result{rows: rows}).String(), " | '1.50' 2.0 2024-01-31 00:00:00"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestShortNumbersAgreeWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`-?[0-9]{0,12}[./:]?[0-9]{0,8}`), 50, 50).Draw(t, "texts") {
			digits, scale, ok := readShort([]byte(text), '.')
			want, err := strconv.ParseFloat(text, 64)
			if got, _ := strconv.ParseFloat(fmt.Sprintf("%de-%d", digits, scale), 64); ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
				t.Fatalf("%q is read as %d with scale %d", text, digits, scale)
			}
		}
	})
}

func TestISODatesAgreeWithTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[0-9]{3}[/-:]-[01/][/-:]-[0-3:][/-:]`), 50, 50).Draw(t, "texts") {
			days, ok := readISODate([]byte(text))
			if want, err := time.Parse(time.DateOnly, text); ok != (err == nil) || ok && int64(days)*types.SecondsPerDay != want.Unix() {
				t.Fatalf("%q is read as day %d, %t", text, days, ok)
			}
		}
	})
}

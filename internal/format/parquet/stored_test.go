package parquet

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/arrowschema"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

//go:embed testdata/typed.py
var typedScript string

func TestTypesComeFromPyArrowsStoredSchema(t *testing.T) {
	path := filepath.Join(t.TempDir(), "typed.parquet")
	oracle.Run(t, typedScript, path)
	table := open(t, path)
	duration := func(nanos int64) string { return text(types.IntervalValue(types.Duration{Nanos: nanos})) }
	for i, want := range []string{
		"TIMESTAMPTZ(9) 'Europe/Paris' 1", "TIMESTAMPTZ(0) '+02:00' -2", "TIME(0) 3", "INTERVAL " + duration(-4e6), "SMALLINT[2] [5 6]",
		"arrow.fixed_shape_tensor<TINYINT[2]> [1 2]", "STRUCT(at TIMESTAMPTZ(9) 'Europe/Paris')[] [[7]]",
		"MAP(VARCHAR, INTERVAL) [[x6b " + duration(8e9) + "]]", "VARCHAR x78",
	} {
		if got := table.Schema()[i].Type.String() + " " + text(readAll(t, table, i)[0]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		checkStats(t, table, i)
	}
}

// patched writes a value, and opens the file with some of its bytes replaced.
func patched(t *testing.T, value types.Value, old, replacement []byte) format.Table {
	path, err := tryWrite(t, schemaOf(value.Type), nil, []*vector.Batch{batchOf(value.Type, value)})
	must(t, err)
	data, err := os.ReadFile(path)
	if must(t, err); !bytes.Contains(data, old) || len(old) != len(replacement) {
		t.Fatalf("cannot replace %q by %q", old, replacement)
	}
	must(t, os.WriteFile(path, bytes.Replace(data, old, replacement, 1), 0o600))
	return open(t, path)
}

func storedAs(t types.Type) []byte {
	return base64.StdEncoding.AppendEncode(nil, arrowschema.Encode(schemaOf(t)))
}

func TestAStoredSchemaThatLiesIsAnErrorOrIgnored(t *testing.T) {
	pair := types.Value{Type: types.FixedList(types.Bool, 2), Items: []types.Value{types.BoolValue(true), types.BoolValue(false)}}
	_, err := scan{}.run(t, patched(t, pair, storedAs(pair.Type), storedAs(types.FixedList(types.Bool, 3))))
	wantError(t, err, "a list has 2 elements", "BOOLEAN[3]")

	millis := types.IntValue(clock(types.KindTimestamp, types.Milli, ""), 1500)
	_, err = scan{}.run(t, patched(t, millis, storedAs(millis.Type), storedAs(clock(types.KindTimestamp, types.Second, ""))))
	wantError(t, err, "does not fit TIMESTAMP(0)")

	zoned := types.IntValue(clock(types.KindTimestamp, types.Micro, "Europe/Paris"), 1)
	damaged := slices.Repeat([]byte("A"), len(storedAs(zoned.Type)))
	wantColumn(t, patched(t, zoned, storedAs(zoned.Type), damaged), 0, types.TimestampTZ, []types.Value{types.IntValue(types.TimestampTZ, 1)})
}

func TestADecimalWithTooManyDigitsIsAnError(t *testing.T) {
	for _, precision := range []int{2, 12, 20} {
		for _, rows := range []int{1, 100} { // PLAIN, and in a dictionary
			for _, value := range []types.Int128{types.Pow10(precision), types.Pow10(precision).Neg()} {
				long := types.Value{Type: types.Decimal(precision, 0), Bits: value}
				path, err := tryWrite(t, schemaOf(long.Type), nil, []*vector.Batch{batchOf(long.Type, slices.Repeat([]types.Value{long}, rows)...)})
				must(t, err)
				_, err = scan{}.run(t, open(t, path))
				wantError(t, err, `column "c0"`, "too large for "+long.Type.String())
			}
		}
	}
}

// The example is the one in Parquet's Encodings.md.
func TestLegacyLevelsArePackedFromTheHighestBit(t *testing.T) {
	data := append(make([]byte, 0, 32), 0b00000101, 0b00111001, 0b01110111, 0b11100100, 42)
	levels, rest, err := cutLegacyLevels(data, 3, 10)
	must(t, err)
	got := make([]uint32, 10)
	if must(t, levels.read(got)); !slices.Equal(got, []uint32{0, 1, 2, 3, 4, 5, 6, 7, 7, 1}) || !bytes.Equal(rest, []byte{42}) {
		t.Errorf("got %v, and then %v", got, rest)
	}
	_, _, err = cutLegacyLevels(data, 3, 14)
	wantError(t, err, "do not fit")
}

package types

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

func randomInt128(r *rand.Rand) Int128 {
	return Int128{r.Uint64(), r.Int64()}.shift(-r.IntN(128)).negIf(r.IntN(2) == 0)
}

func TestInt128AgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		a, b, scale := randomInt128(r), randomInt128(r), r.IntN(MaxPrecision+1)
		want := new(big.Int).Mul(a.Big(), b.Big())
		if got, ok := a.CheckedMul(b); ok != (want.BitLen() < 128) || ok && got.Big().Cmp(want) != 0 {
			t.Fatalf("%s * %s = %s, %v", a.Big(), b.Big(), got.Big(), ok)
		}
		if b.Sign() != 0 {
			wantQuo, wantRem := new(big.Int).QuoRem(a.Big(), b.Big(), new(big.Int))
			if quo, rem := a.QuoRem(b); quo.Big().Cmp(wantQuo) != 0 || rem.Big().Cmp(wantRem) != 0 {
				t.Fatalf("%s / %s = %s, %s", a.Big(), b.Big(), quo.Big(), rem.Big())
			}
		}
		exact := new(big.Rat).SetFrac(a.Big(), Pow10(scale).Big())
		if want, _ := exact.Float64(); a.Float64(scale) != want {
			t.Fatalf("%s is %v as a float, not %v", exact, want, a.Float64(scale))
		}
		if got := string(a.AppendDecimal(nil, scale)); got != exact.FloatString(scale) {
			t.Fatalf("%s printed as %s", exact, got)
		}
	}
}

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for i := range int64(2 * daysPerEra) {
		days := i - daysPerEra/2
		if i >= daysPerEra {
			days = int64(int32(r.Uint32()))
		}
		year, month, day := time.Unix(days*SecondsPerDay, 0).UTC().Date()
		want := Civil{int64(year), int64(month), int64(day)}
		if CivilOf(days) != want || YearOf(days) != want.Year || want.Days() != days || !want.Valid() {
			t.Fatalf("day %d is %v: got %v, year %d, and day %d back", days, want, CivilOf(days), YearOf(days), want.Days())
		}
	}
}

func TestTextAndJSONReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	anyInt := func() int64 { return int64(r.Uint64()) >> r.IntN(64) }
	for range 3000 {
		zone := []string{"", "UTC", "Europe/Berlin", "-03:30"}[r.IntN(4)]
		digits, _ := randomInt128(r).Rescale(-1)
		for _, v := range []Value{
			IntValue(Int64, anyInt()), UintValue(Uint64, r.Uint64()), BoolValue(r.IntN(2) == 0),
			{Type: Decimal(MaxPrecision, r.IntN(MaxPrecision+1)), Bits: digits},
			FloatValue(Float64, math.Ldexp(r.NormFloat64(), r.IntN(200)-100)), FloatValue(Float32, float64(r.Float32())),
			IntValue(Date, int64(int32(anyInt()))), IntValue(Time, r.Int64N(SecondsPerDay*1e6)),
			IntValue(Type{Kind: KindTimestamp, Unit: Unit(r.IntN(4)), Zone: zone}, anyInt()/2),
			IntervalValue(Duration{int32(anyInt()), int32(anyInt()), anyInt()}),
			{Type: Binary, Bytes: []byte{byte(r.Uint32()), 'x', byte(r.Uint32())}},
		} {
			fromJSON := string(v.AppendJSON(nil))
			if fromJSON[0] == '"' {
				if err := json.Unmarshal([]byte(fromJSON), &fromJSON); err != nil {
					t.Fatal(fromJSON, err)
				}
			}
			for _, text := range []string{v.String(), fromJSON} {
				if got, err := Parse(text, v.Type); err != nil || !got.Identical(v) {
					t.Fatalf("%s %s read back as %s, %v", v.Type, text, got, err)
				}
			}
		}
	}
}

func TestLiteralsAndJSON(t *testing.T) {
	entries := Map(Int32, String)
	entry := Value{Type: entries.Elem(), Items: []Value{IntValue(Int32, 1), NullValue(String)}}
	for _, c := range []struct {
		value     Value
		sql, json string
	}{
		{BoolValue(true), "TRUE", "true"},
		{IntValue(Decimal(4, 2), -5), "-0.05", "-0.05"},
		{FloatValue(Float64, math.Inf(-1)), "DOUBLE '-inf'", `"-Infinity"`},
		{StringValue("it's\n\"é\x01"), "'it''s\n\"é\x01'", `"it's\n\"é\u0001"`},
		{IntValue(Date, 0), "DATE '1970-01-01'", `"1970-01-01"`},
		{IntValue(TimestampTZ, 1500), "TIMESTAMPTZ '1970-01-01 00:00:00.0015+00'", `"1970-01-01T00:00:00.0015+00:00"`},
		{IntervalValue(Duration{14, 1, 90 * NanosPerSecond}), "INTERVAL '1 year 2 months 1 day 00:01:30'", `"P1Y2M1DT1M30S"`},
		{entry, "{'key': 1, 'value': NULL}", `{"key":1,"value":null}`},
		{Value{Type: entries, Items: []Value{entry}}, "MAP {1: NULL}", `{"1":null}`},
	} {
		if sql, json := c.value.SQL(), string(c.value.AppendJSON(nil)); sql != c.sql || json != c.json {
			t.Errorf("got %s and %s; want %s and %s", sql, json, c.sql, c.json)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"-1.5e3", "2025-10-26T02:30:00.5+02:00", "1 year -2.5 days 04:05 ago", "P1DT2H", `\x00`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, typ := range []Type{Int8, Decimal(38, 4), Date, Time, TimestampTZ, Interval, Binary} {
			if v, err := Parse(text, typ); err == nil {
				if again, err := Parse(v.String(), typ); err != nil || !again.Identical(v) {
					t.Fatalf("%s %q gave %s, which read back as %s, %v", typ, text, v, again, err)
				}
			}
		}
	})
}

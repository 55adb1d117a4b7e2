package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// column is a type and a source of its values.
type column struct {
	types.Type
	random func(*rand.Rand) types.Value
}

func columns() []column {
	text := column{types.String, func(r *rand.Rand) types.Value {
		return types.StringValue(strings.Repeat("\xc3\xa9"[:2*r.IntN(2)]+"ab"[r.IntN(2):], r.IntN(30)))
	}}
	all := []column{
		text,
		{types.Bool, func(r *rand.Rand) types.Value { return types.BoolValue(r.IntN(2) == 0) }},
		{types.Interval, func(r *rand.Rand) types.Value {
			return types.IntervalValue(types.Duration{Months: r.Int32N(50) - 20, Days: r.Int32N(99) - 50, Nanos: r.Int64N(1e14) - 4e13})
		}},
		integers(types.Int8, 8), integers(types.Int16, 16), integers(types.Int32, 32), integers(types.Date, 32),
		integers(types.Int64, 64), integers(types.Int64, 45), integers(types.Decimal(18, 2), 60), integers(types.Decimal(15, 2), 30),
		integers(types.Uint8, 8), integers(types.Uint16, 16), integers(types.Uint32, 32), integers(types.Uint64, 64),
		integers(types.Decimal(38, 6), 40), integers(types.Decimal(38, 0), 100), integers(types.Decimal(38, 38), 127),
	}
	for _, t := range []types.Type{types.Float32, types.Float64} {
		special := []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, 1, -1}
		all = append(all, // quarters add up exactly in any order
			column{t, func(r *rand.Rand) types.Value { return types.FloatValue(t, float64(r.IntN(4000)-2000)/4) }},
			column{t, func(r *rand.Rand) types.Value { return types.FloatValue(t, special[r.IntN(len(special))]) }})
	}
	list, record := types.List(text.Type), types.Struct(types.Field{Name: "a", Type: text.Type}, types.Field{Name: "b", Type: text.Type})
	items := func(r *rand.Rand) []types.Value { return []types.Value{text.random(r), types.NullValue(text.Type)} }
	return append(all,
		column{list, func(r *rand.Rand) types.Value { return types.Value{Type: list, Items: items(r)[:r.IntN(3)]} }},
		column{record, func(r *rand.Rand) types.Value { return types.Value{Type: record, Items: items(r)} }})
}

// integers gives values of t that fill so many bits.
func integers(t types.Type, bits uint) column {
	return column{t, func(r *rand.Rand) types.Value {
		if t.IsUnsigned() {
			return types.UintValue(t, r.Uint64()>>(64-bits))
		}
		n := types.Int128{Lo: r.Uint64(), Hi: int64(r.Uint64())}.Big()
		return fromBig(t, n.Rsh(n, 128-bits))
	}}
}

func fromBig(t types.Type, n *big.Int) types.Value {
	bits, _ := types.Int128FromBig(n)
	return types.Value{Type: t, Bits: bits}
}

func parseBig(digits string) *big.Int {
	n, _ := new(big.Int).SetString(digits, 10)
	return n
}

func powerOfTen(n uint8) *big.Int { return parseBig("1" + strings.Repeat("0", int(n))) }

// reference aggregates values, none of them NULL, the slow and plain way.
func reference(name string, result types.Type, values []types.Value) (want types.Value, fits bool) {
	switch {
	case name == "count":
		return types.IntValue(result, int64(len(values))), true
	case len(values) == 0:
		return types.NullValue(result), true
	case name == "any_value":
		return values[0], true
	case name == "min" || name == "bool_and":
		return slices.MinFunc(values, types.Value.Compare), true
	case name == "max" || name == "bool_or":
		return slices.MaxFunc(values, types.Value.Compare), true
	}
	divisor := int64(1)
	if name == "avg" {
		divisor = int64(len(values))
	}
	t := values[0].Type
	exact, float := new(big.Int), 0.0
	var months, days, nanos int64
	for _, v := range values {
		exact.Add(exact, v.Bits.Big())
		float += v.Float()
		d := v.Duration()
		months, days, nanos = months+int64(d.Months), days+int64(d.Days), nanos+d.Nanos
	}
	switch {
	case t.IsFloat():
		return types.FloatValue(result, float/float64(divisor)), true
	case t.Kind == types.KindInterval:
		days += months % divisor * 30
		nanos += days % divisor * types.NanosPerDay
		return types.IntervalValue(types.Duration{Months: int32(months / divisor), Days: int32(days / divisor), Nanos: nanos / divisor}), true
	case name == "avg":
		average, _ := new(big.Rat).SetFrac(exact, new(big.Int).Mul(powerOfTen(t.Scale), big.NewInt(divisor))).Float64()
		return types.FloatValue(result, average), true
	}
	return fromBig(result, exact), exact.CmpAbs(powerOfTen(38)) < 0
}

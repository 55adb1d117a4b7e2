// Package vectortest makes random vectors of every type and form, for tests.
package vectortest

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Types has every layout, and nesting of each kind.
var Types = []types.Type{
	types.Bool, types.Int8, types.Int16, types.Int32, types.Int64, types.Uint8, types.Uint16, types.Uint32, types.Uint64,
	types.Float32, types.Float64, types.Decimal(38, 2), types.String, types.Binary, types.Interval,
	types.List(types.Float64), types.FixedList(types.String, 2), types.Map(types.Int32, types.List(types.String)),
	types.Struct(types.Field{Name: "a", Type: types.Interval}, types.Field{Name: "b", Type: types.List(types.Int8)}),
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Value returns a value that is often NULL, at an edge of its type, or equal to others.
func Value(r *rand.Rand, t types.Type) types.Value {
	v := types.Value{Type: t}
	unused := 64 - 8*min(t.Layout().Width(), 8)
	word := pick(r, 0, 1, 255, 256, -1, -256, -257, r.Int64N(1000), r.Int64()>>r.IntN(64), math.MinInt64>>unused, math.MaxInt64>>unused) << unused
	switch {
	case r.IntN(8) == 0:
		v.Null = true
	case t.Kind == types.KindBool:
		return types.BoolValue(r.IntN(2) == 0)
	case t.IsUnsigned():
		return types.UintValue(t, uint64(word)>>unused)
	case t.IsFloat():
		return types.FloatValue(t, pick(r, 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), float64(float32(math.NaN())), float64(float32(r.NormFloat64()))))
	case t.Kind == types.KindInterval:
		return types.IntervalValue(types.Duration{Months: pick[int32](r, 0, 1, -1), Days: pick[int32](r, 0, 30, -1), Nanos: pick[int64](r, 0, 1, -1, types.NanosPerDay)})
	case t.Layout() == types.LayoutInt128:
		v.Bits = types.Int128{Lo: uint64(word), Hi: pick[int64](r, 0, -1, 7, -7)}
	case t.Layout() == types.LayoutView:
		v.Bytes = []byte(pick(r, "", "a", "twelve bytes", strings.Repeat("long ", 9)) + pick(r, "", "", "\x00", "\x01", "\x00b", "b", "é"))
	case t.IsNested():
		v.Items = items(r, t)
	default:
		return types.IntValue(t, word>>unused)
	}
	return v
}

func items(r *rand.Rand, t types.Type) (values []types.Value) {
	n := r.IntN(3)
	switch t.Kind {
	case types.KindStruct:
		for _, field := range t.Fields {
			values = append(values, Value(r, field.Type))
		}
		return values
	case types.KindFixedList:
		n = int(t.Size)
	}
	for range n {
		values = append(values, Value(r, t.Elem()))
	}
	return values
}

// Vector returns n random rows, with n above zero, in a random form, and their values.
func Vector(r *rand.Rand, t types.Type, n int) (*vector.Vector, []types.Value) {
	values := make([]types.Value, n)
	for i := range values {
		values[i] = Value(r, t)
	}
	flat, form := vector.FromValues(t, values...), r.IntN(5)
	if form > 1 {
		return flat, values
	}
	index, picked := make([]uint32, n), make([]types.Value, n)
	for i := range index {
		index[i] = uint32(form * r.IntN(n))
		picked[i] = values[index[i]]
	}
	v := vector.New(t)
	if v.SetIndexed(flat, index); form == 0 {
		v.SetConstant(flat, 0, n)
	}
	return v, picked
}

// Batch returns n random rows, and each row's values.
func Batch(r *rand.Rand, columns []types.Type, n int) (*vector.Batch, [][]types.Value) {
	b, rows := &vector.Batch{Len: n}, make([][]types.Value, n)
	for _, t := range columns {
		v, values := Vector(r, t, n)
		b.Columns = append(b.Columns, v)
		for i, value := range values {
			rows[i] = append(rows[i], value)
		}
	}
	return b, rows
}

// Rows returns the values of each row of b.
func Rows(b *vector.Batch) [][]types.Value {
	rows := make([][]types.Value, b.Len)
	for i := range rows {
		for _, v := range b.Columns {
			rows[i] = append(rows[i], v.Value(i))
		}
	}
	return rows
}

package temporal

import (
	"context"
	"fmt"
	"math"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// present binds the time at which the query started, as a value of t.
func present(t types.Type) function.Binder {
	return function.Forms(function.Strict(func(ctx context.Context) function.Kernel {
		now, err := cast.Value(types.IntValue(types.Timestamp, function.StartTime(ctx).UnixMicro()), t)
		return func(result *vector.Vector, _ []*vector.Vector) error {
			for row := 0; row < result.Len && err == nil; row++ {
				result.SetValue(row, now)
			}
			return err
		}
	}, t))
}

func toTimestamp(seconds float64) (int64, error) {
	micros := math.RoundToEven(seconds * 1e6)
	if !(math.Abs(micros) < 1<<63) {
		return 0, outOfRange(types.TimestampTZ, "%g", seconds)
	}
	return int64(micros), nil
}

// epochIn binds the whole units from 1970 to a timestamp, rounded down.
func epochIn(unit types.Unit) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := momentOf(args)
		if !ok || len(args) != 1 {
			return function.Bound{}, function.Mismatch("TIMESTAMP")
		}
		return function.Checked1(func(n int64) (int64, error) { return rescale(n, t.Unit, unit) }).Typed(types.Int64, t).FailsIf(unit > t.Unit), nil
	}
}

func rescale(n int64, from, to types.Unit) (int64, error) {
	if to <= from {
		return floorDiv(n, to.Nanos()/from.Nanos()), nil
	}
	product := types.Mul64(n, from.Nanos()/to.Nanos())
	if !product.IsInt64() {
		return 0, outOfRange(types.Int64, "%d * %d", n, from.Nanos()/to.Nanos())
	}
	return int64(product.Lo), nil
}

func fromEpoch(unit types.Unit) function.Bound {
	return function.Checked1(func(n int64) (int64, error) { return rescale(n, unit, types.Micro) }).Typed(types.Timestamp, types.Int64)
}

// makeTime gives microseconds since midnight. As in PostgreSQL, second 60 and the time 24:00 are allowed.
func makeTime(hour, minute int64, second float64) (int64, error) {
	micros := (hour*60+minute)*60e6 + int64(math.Round(second*1e6))
	if hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(second >= 0 && second <= 60) || micros > types.SecondsPerDay*1e6 {
		return 0, fmt.Errorf("hour %d, minute %d, second %g is not a time", hour, minute, second)
	}
	return micros, nil
}

// timestampMaker binds a call of six fields and, up to the given count, the zone in which they are read.
func timestampMaker(result types.Type, count int) function.Binder {
	wanted := []types.Type{types.Int64, types.Int64, types.Int64, types.Int64, types.Int64, types.Float64, types.String}
	return function.Compiler{Settings: []int{6}, CanFail: true, Compile: func(zone []string) (function.RowFunc, error) {
		clock, err := types.Type{Unit: types.Micro, Zone: zone[0]}.Clock()
		return func(r *function.Row) error {
			days, err := makeDate(r.Int(0), r.Int(1), r.Int(2))
			if err != nil {
				return err
			}
			micros, err := makeTime(r.Int(3), r.Int(4), r.Float(5))
			if err != nil {
				return err
			}
			timestamp, ok := clock.Timestamp(types.Wall{Days: int64(days), Nanos: micros * types.Micro.Nanos()})
			if !ok {
				return outOfRange(result, "the year %d", r.Int(0))
			}
			return function.Set(r, timestamp)
		}, err
	}}.Forms(result, 6, wanted[:count]...)
}

// rezone binds a timestamp's move into a type with another zone. It keeps the instant, or else the wall clock.
func rezone(keepInstant bool) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := momentOf(args)
		if !ok || len(args) != 2 {
			return function.Bound{}, function.Mismatch("TIMESTAMP, a literal zone")
		}
		zone, ok := args[1].Text()
		if !ok && !args[1].IsNull() {
			return function.Bound{}, function.Mismatch("TIMESTAMP, a literal zone")
		}
		result := types.Type{Kind: types.KindTimestamp, Unit: t.Unit, Zone: zone}
		to, err := result.Clock()
		if err != nil {
			return function.Bound{}, err
		}
		from, err := t.Clock()
		return function.Checked1(func(timestamp int64) (int64, error) {
			if keepInstant {
				return timestamp, nil
			}
			moved, ok := to.Timestamp(from.Wall(timestamp))
			if !ok {
				return 0, outOfRange(result, "%s", types.IntValue(t, timestamp))
			}
			return moved, nil
		}).Typed(result, t, types.String).FailsIf(!keepInstant), err
	}
}

// total binds the whole units in an interval, whose months have 30 days.
func total(name string) function.Binder {
	unit, _ := types.UnitLength(name)
	length := func(d types.Duration) types.Int128 {
		return types.Mul64(int64(d.Months)*types.DaysPerMonth+int64(d.Days), types.NanosPerDay).Add(types.Int128From(d.Nanos))
	}
	return function.Forms(function.Checked1(func(d types.Duration) (int64, error) {
		count, _ := length(d).QuoRem(length(unit))
		if !count.IsInt64() {
			return 0, outOfRange(types.Int64, "%s in %ss", types.IntervalValue(d), name)
		}
		return int64(count.Lo), nil
	}))
}

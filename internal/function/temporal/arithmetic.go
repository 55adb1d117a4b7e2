package temporal

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/function/numeric"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// direction is 1 to add and -1 to subtract.
type direction int64

func (d direction) String() string { return [...]string{"-", "", "+"}[d+1] }

func bindPlus() function.Binder {
	const forward direction = 1
	ordered := function.Overload(forward.bindShift, function.Forms(
		function.Checked2(dateAtTime).Typed(types.Timestamp, types.Date, types.Time)))
	return function.Overload(ordered, commuted(ordered))
}

func bindMinus() function.Binder {
	const backward direction = -1
	return function.Overload(bindElapsed, backward.bindShift, function.Forms(
		function.Checked1(func(d types.Duration) (types.Duration, error) { return intervalTimes(d, -1) }),
		function.Pure2(func(a, b int32) int64 { return int64(a) - int64(b) }).Typed(types.Int64, types.Date, types.Date),
	))
}

func bindTimes() function.Binder {
	ordered := function.Forms(function.Checked2(intervalTimes), function.Checked2(scaleInterval))
	return function.Overload(ordered, commuted(ordered))
}

// commuted returns a Binder that takes the two arguments of bind the other way round.
func commuted(bind function.Binder) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		if len(args) != 2 {
			return function.Bound{}, function.Mismatch()
		}
		bound, err := bind([]function.Arg{args[1], args[0]})
		if function.IsMismatch(err) {
			err = function.Mismatch()
		}
		swapped := slices.Clone(bound.Args)
		slices.Reverse(swapped)
		return bound.Rearranged(swapped, 1, 0), err
	}
}

// bindShift binds the forms that move something by an amount.
func (d direction) bindShift(args []function.Arg) (function.Bound, error) {
	switch {
	case function.Match(args, types.Date, types.Int64):
		return function.Checked2(d.addDays).Typed(types.Date, types.Date, types.Int64), nil
	case function.Match(args, types.Interval, types.Interval):
		return function.Checked2(d.addIntervals), nil
	case function.Match(args, types.Time, types.Interval):
		return d.shiftTime(atLeastMicro(args[0].Type.Storage())), nil
	case function.Match(args, types.Timestamp, types.Interval), function.Match(args, types.Date, types.Interval):
		t, _ := timestampOf(args[0].Type)
		return d.shiftTimestamp(atLeastMicro(t))
	}
	return function.Bound{}, function.Mismatch("DATE, integer", "date or time or INTERVAL, INTERVAL")
}

func atLeastMicro(t types.Type) types.Type {
	t.Unit = max(t.Unit, types.Micro)
	return t
}

func (d direction) addDays(date int32, days int64) (int32, error) {
	moved := int64(date) + int64(d)*days // if this wraps around, it lands far outside an int32
	if !fitsInt32(moved) {
		return 0, outOfRange(types.Date, "%s %s %d", types.IntValue(types.Date, int64(date)), d, days)
	}
	return int32(moved), nil
}

func (d direction) addIntervals(a, b types.Duration) (types.Duration, error) {
	signed, okSign := b.Times(int64(d))
	sum, ok := a.Add(signed)
	if !ok || !okSign {
		return sum, outOfRange(types.Interval, "%s %s %s", types.IntervalValue(a), d, types.IntervalValue(b))
	}
	return sum, nil
}

// shiftTime wraps around midnight.
func (d direction) shiftTime(t types.Type) function.Bound {
	return function.Pure2(func(time int64, by types.Duration) int64 {
		_, moved := types.FloorDivMod(time+int64(d)*(by.Nanos%types.NanosPerDay/t.Unit.Nanos()), types.NanosPerDay/t.Unit.Nanos())
		return moved
	}).Typed(t, t, types.Interval)
}

// shiftTimestamp moves by months and then days on the wall, and then by elapsed time.
func (d direction) shiftTimestamp(t types.Type) (function.Bound, error) {
	clock, err := t.Clock()
	return function.Checked2(func(timestamp int64, by types.Duration) (int64, error) {
		moved, ok := stepped(clock, timestamp, by, int64(d))
		if !ok {
			return 0, outOfRange(t, "%s %s %s", types.IntValue(t, timestamp), d, types.IntervalValue(by))
		}
		return moved, nil
	}).Typed(t, t, types.Interval), err
}

func dateAtTime(date int32, time int64) (int64, error) {
	timestamp, ok := types.Clock{Unit: types.Micro}.Timestamp(types.Wall{Days: int64(date), Nanos: time * types.Micro.Nanos()})
	if !ok {
		return 0, outOfRange(types.Timestamp, "%s", types.IntValue(types.Date, int64(date)))
	}
	return timestamp, nil
}

// bindElapsed binds the difference of two times or timestamps, in days of 24 hours and the rest.
func bindElapsed(args []function.Arg) (function.Bound, error) {
	t, ok := cast.CommonOf(function.Types(args))
	if !ok || len(args) != 2 || t.Kind != types.KindTime && t.Kind != types.KindTimestamp {
		return function.Bound{}, function.Mismatch("TIME, TIME", "TIMESTAMP, TIMESTAMP")
	}
	canFail := t.Kind == types.KindTimestamp && t.Unit < types.Micro
	perDay := types.Int128From(types.NanosPerDay / t.Unit.Nanos())
	return function.Checked2(func(a, b int64) (types.Duration, error) {
		days, rest := types.Int128From(a).Sub(types.Int128From(b)).QuoRem(perDay)
		if canFail && !fitsInt32(int64(days.Lo)) {
			return types.Duration{}, outOfRange(types.Interval, "%s - %s", types.IntValue(t, a), types.IntValue(t, b))
		}
		return types.Duration{Days: int32(days.Lo), Nanos: int64(rest.Lo) * t.Unit.Nanos()}, nil
	}).Typed(types.Interval, t, t).FailsIf(canFail), nil
}

func intervalTimes(d types.Duration, n int64) (types.Duration, error) {
	product, ok := d.Times(n)
	if !ok {
		return product, outOfRange(types.Interval, "%s * %d", types.IntervalValue(d), n)
	}
	return product, nil
}

func scaleInterval(d types.Duration, factor float64) (types.Duration, error) {
	product, ok := d.Scale(factor, 1)
	if !ok {
		return product, outOfRange(types.Interval, "%s * %g", types.IntervalValue(d), factor)
	}
	return product, nil
}

func divideInterval(d types.Duration, divisor float64) (types.Duration, error) {
	quotient, ok := d.Scale(1, divisor)
	switch {
	case divisor == 0:
		return quotient, numeric.ErrDivisionByZero
	case !ok:
		return quotient, outOfRange(types.Interval, "%s / %g", types.IntervalValue(d), divisor)
	}
	return quotient, nil
}

package temporal

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// dateFinder binds a function from the day of a timestamp, and perhaps some text, to a date.
func dateFinder(find func(days int64, r *function.Row) (int64, error), more ...types.Type) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := momentOf(args)
		if !ok || !function.Match(args[1:], more...) {
			return function.Bound{}, function.Mismatch("DATE" + strings.Repeat(", VARCHAR", len(more)))
		}
		clock, err := t.Clock()
		return function.ByRow(func(r *function.Row) error {
			days, err := find(clock.Wall(r.Int(0)).Days, r)
			if err != nil {
				return err
			}
			if !fitsInt32(days) {
				return outOfRange(types.Date, "the result for %s", r.Value(0))
			}
			return function.Set(r, int32(days))
		}, types.Date, append([]types.Type{t}, more...)...).FailsIf(true), err
	}
}

func lastDay(days int64, _ *function.Row) (int64, error) {
	date := types.CivilOf(days)
	date.Day = 1
	return date.AddMonths(1).Days() - 1, nil
}

func nextDay(days int64, r *function.Row) (int64, error) {
	given := r.Text(1)
	for day := range time.Weekday(7) {
		if name := day.String(); len(given) >= 2 && strings.EqualFold(given, name[:min(len(given), len(name))]) {
			return days + int64(day-weekday(days)+6)%7 + 1, nil
		}
	}
	return 0, fmt.Errorf("%s is not a day of the week", function.Brief(given))
}

// commonMoment returns the type of timestamp that holds two arguments.
func commonMoment(args []function.Arg) (types.Type, bool) {
	common, okCommon := cast.CommonOf(function.Types(args))
	t, ok := timestampOf(common)
	return t, ok && okCommon && len(args) == 2
}

// bindAge subtracts field by field on the wall, and borrows days from the earlier time's month, as PostgreSQL does.
func bindAge(args []function.Arg) (function.Bound, error) {
	t, ok := commonMoment(args)
	if !ok {
		return function.Bound{}, function.Mismatch("TIMESTAMP, TIMESTAMP")
	}
	clock, err := t.Clock()
	return function.Checked2(func(a, b int64) (types.Duration, error) {
		late, early := clock.Wall(max(a, b)), clock.Wall(min(a, b))
		start := types.CivilOf(early.Days)
		borrow, nanos := types.FloorDivMod(late.Nanos-early.Nanos, types.NanosPerDay)
		months, days := monthNumber(late.Days)-monthNumber(early.Days), types.CivilOf(late.Days).Day-start.Day+borrow
		if start.Day = 1; days < 0 {
			months, days = months-1, days+start.AddMonths(1).Days()-start.Days()
		}
		if months < 0 { // the clocks went back in between
			months, days, nanos = 0, 0, nanos-types.NanosPerDay
		}
		if !fitsInt32(months) {
			return types.Duration{}, outOfRange(types.Interval, "%d months", months)
		}
		age := types.Duration{Months: int32(months), Days: int32(days), Nanos: nanos}
		if a < b {
			return intervalTimes(age, -1)
		}
		return age, nil
	}).Typed(types.Interval, t, t), err
}

// bindWholeParts binds how many of a unit can be added to the earlier of two times without passing the later.
func bindWholeParts(part string, args []function.Arg) (function.Bound, error) {
	t, ok := commonMoment(args)
	if !ok {
		return function.Bound{}, function.Mismatch("TIMESTAMP, TIMESTAMP")
	}
	unit, ok := types.UnitLength(part)
	if !ok {
		return function.Bound{}, unknownPart(part, t)
	}
	clock, err := t.Clock()
	return function.Checked2(func(from, to int64) (int64, error) {
		n := wholeSteps(clock, min(from, to), max(from, to), unit)
		if from > to {
			n = n.Neg()
		}
		if !n.IsInt64() {
			return 0, outOfRange(types.Int64, "each %s from %s to %s", part, types.IntValue(t, from), types.IntValue(t, to))
		}
		return int64(n.Lo), nil
	}).Typed(types.Int64, t, t), err
}

// wholeSteps returns the greatest n for which from + n*step is at most to. The step is positive, and is in
// months, days or time alone.
func wholeSteps(clock types.Clock, from, to int64, step types.Duration) types.Int128 {
	if step.Nanos != 0 {
		elapsed := types.Mul64(to, clock.Unit.Nanos()).Sub(types.Mul64(from, clock.Unit.Nanos()))
		n, rest := elapsed.QuoRem(types.Int128From(step.Nanos))
		return n.Add(types.Int128From(int64(min(rest.Sign(), 0))))
	}
	start, end := clock.Wall(from).Days, clock.Wall(to).Days
	if step.Months != 0 {
		start, end = monthNumber(start), monthNumber(end)
	}
	n := floorDiv(end-start, int64(step.Months+step.Days))
	if reached, ok := stepped(clock, from, step, n); reached > to && ok || !ok && n > 0 {
		n--
	}
	return types.Int128From(n)
}

// stepped returns from + n*step, moving by months and days on the wall, and whether that is in range.
func stepped(clock types.Clock, from int64, step types.Duration, n int64) (int64, bool) {
	ok := true
	if n != 0 && (step.Months != 0 || step.Days != 0) {
		wall := clock.Wall(from)
		if step.Months != 0 {
			wall.Days = types.CivilOf(wall.Days).AddMonths(n * int64(step.Months)).Days()
		}
		wall.Days += n * int64(step.Days)
		from, ok = clock.Timestamp(wall)
	}
	moved := types.Int128From(from).Add(types.Mul64(n, step.Nanos/clock.Unit.Nanos()))
	return int64(moved.Lo), ok && moved.IsInt64()
}

var errBucketWidth = errors.New("the width must be positive, at least one tick of the timestamp, and in months, days or time alone")

// bindBucket counts buckets from the first Monday of 2000, or from its first day for months, as DuckDB does.
func bindBucket(args []function.Arg) (function.Bound, error) {
	t, ok := momentOf(args[min(len(args), 1):])
	if !ok || len(args) != 2 || !function.Match(args[:1], types.Interval) {
		return function.Bound{}, function.Mismatch("INTERVAL, TIMESTAMP")
	}
	t = atLeastMicro(t)
	clock, err := t.Clock()
	bucket := func(width types.Duration, timestamp int64) (int64, error) {
		if t.Zone == "" && width.Nanos != 0 && width.Days > 0 && width.Days < 50_000 && width.Nanos < 1<<62 { // all days are equally long
			width.Days, width.Nanos = 0, width.Nanos+int64(width.Days)*types.NanosPerDay
		}
		if min(int64(width.Months), int64(width.Days), width.Nanos) < 0 || width.Nanos%t.Unit.Nanos() != 0 ||
			min(width.Months, 1)+min(width.Days, 1)+int32(min(width.Nanos, 1)) != 1 {
			return 0, errBucketWidth
		}
		origin, _ := clock.Timestamp(types.Wall{Days: types.Civil{Year: 2000, Month: 1, Day: 3 - 2*int64(min(width.Months, 1))}.Days()})
		n := wholeSteps(clock, origin, timestamp, width)
		start, ok := stepped(clock, origin, width, int64(n.Lo))
		if !ok || !n.IsInt64() {
			return 0, outOfRange(t, "the bucket of %s", types.IntValue(t, timestamp))
		}
		return start, nil
	}
	if args[1].Type.Kind != types.KindDate {
		return function.Checked2(bucket).Typed(t, types.Interval, t), err
	}
	return function.Checked2(func(width types.Duration, date int32) (int32, error) {
		start, err := dateAtTime(date, 0)
		if err == nil {
			start, err = bucket(width, start)
		}
		return int32(clock.Wall(start).Days), err
	}).Typed(types.Date, types.Interval, types.Date), nil
}

var errSeriesStep = errors.New("the step's months, days and time must not differ in sign")

// series binds the lists of timestamps up to an end, or through it. Each is the one before plus the step.
func series(inclusive bool) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := commonMoment(args[:min(len(args), 2)])
		if !ok || !function.Match(args[2:], types.Interval) {
			return function.Bound{}, function.Mismatch("TIMESTAMP, TIMESTAMP, INTERVAL")
		}
		t = atLeastMicro(t)
		clock, err := t.Clock()
		return function.Strict(function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
			elements := result.Children[0]
			for row := range result.Len {
				start := elements.Len
				from, to, step := vector.Values[int64](args[0])[row], vector.Values[int64](args[1])[row], vector.Values[types.Duration](args[2])[row]
				if err := appendSeries(elements, clock, from, to, step, inclusive); err != nil {
					return err
				}
				vector.Values[vector.Span](result)[row] = vector.Span{Start: uint32(start), Len: uint32(elements.Len - start)}
			}
			return nil
		}), types.List(t), t, t, types.Interval).FailsIf(true), err
	}
}

func appendSeries(elements *vector.Vector, clock types.Clock, at, end int64, step types.Duration, inclusive bool) error {
	up, down := step.Months > 0 || step.Days > 0 || step.Nanos > 0, step.Months < 0 || step.Days < 0 || step.Nanos < 0
	if up == down {
		if up {
			return errSeriesStep
		}
		return nil
	}
	nanos := float64((float64(float64(step.Months)*30.436875)+float64(step.Days))*types.NanosPerDay) + float64(step.Nanos) // with the average month
	size := 8 * int(min(max((float64(end)-float64(at))*float64(clock.Unit.Nanos())/nanos, 0), function.MaxValueBytes))
	if err := function.CheckSize(size, 8*elements.Len+size); err != nil {
		return err
	}
	for up && at < end || down && at > end || inclusive && at == end {
		place := elements.Grow(1)
		vector.Values[int64](elements)[place] = at
		next, ok := stepped(clock, at, step, 1)
		if !ok || next == at { // a step finer than the type, or back into a day that a zone skipped, gets nowhere
			break
		}
		at = next
	}
	return nil
}

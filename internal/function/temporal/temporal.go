// Package temporal declares the functions of dates, times, timestamps and intervals.
//
// A timestamp with a zone is an instant, and its type's zone says which calendar it is read in. So days,
// months and years are those on the wall there, whatever their length, while hours and finer units always
// measure elapsed time. The calendar is the proleptic Gregorian one, and is computed with integers.
package temporal

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	scalars := []function.Scalar{
		{Name: "+", Bind: bindPlus(),
			Doc: function.Describe("time + interval\ndate + days", "A later date or time, or the sum of two intervals.", "TIMESTAMP '2024-01-31' + INTERVAL 1 MONTH", "2024-02-29 00:00:00")},
		{Name: "-", Bind: bindMinus(),
			Doc: function.Describe("time - interval\ntime - time", "An earlier date or time, or the difference of two. That of two dates is in days.", "DATE '2024-03-01' - DATE '2024-02-01'", "29")},
		{Name: "*", Bind: bindTimes(),
			Doc: function.Describe("interval * number", "An interval multiplied.", "INTERVAL 2 DAY * 3", "6 days")},
		{Name: "/", Bind: function.Forms(function.Checked2(divideInterval)),
			Doc: function.Describe("interval / number", "An interval divided.", "INTERVAL 1 HOUR / 4", "00:15:00")},
		{Name: "date_part", Aliases: []string{"datepart"}, Bind: withPart(bindPart),
			Doc: function.Describe("date_part(part, time)\nextract(part FROM time)", "A part of a date, time or interval. Its name is a literal.", "date_part('doy', DATE '2024-02-01')", "32")},
		{Name: "date_trunc", Aliases: []string{"datetrunc"}, Bind: withPart(bindTrunc),
			Doc: function.Describe("date_trunc(part, time)", "A time with all that is finer than the part cut off.", "date_trunc('hour', TIMESTAMP '2024-05-17 13:45:30')", "2024-05-17 13:00:00")},
		{Name: "date_diff", Aliases: []string{"datediff"}, Bind: withPart(bindDiff),
			Doc: function.Describe("date_diff(part, from, to)", "How many boundaries of the part lie between two times.", "date_diff('year', DATE '2023-12-31', DATE '2024-01-01')", "1")},
		{Name: "make_date", Bind: function.Forms(
			function.Checked3(makeDate).Typed(types.Date, types.Int64, types.Int64, types.Int64)),
			Doc: function.Describe("make_date(year, month, day)", "A date.", "make_date(2024, 2, 29)", "2024-02-29")},
		{Name: "timezone", Bind: bindTimezone,
			Doc: function.Describe("timezone(zone, timestamp)", "The wall-clock time of an instant in a zone, or the instant of a wall-clock time there.", "timezone('Asia/Tokyo', TIMESTAMPTZ '2024-01-01 00:00:00+00')", "2024-01-01 09:00:00")},
	}
	return slices.Concat(scalars, partFunctions(), conversions(), calendarFunctions())
}

// withPart binds a function whose first argument names a part of a date. The name must be a literal.
func withPart(bind func(part string, args []function.Arg) (function.Bound, error)) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		if len(args) > 0 && args[0].IsNull() {
			return function.Always(types.NullValue(types.Null), args), nil
		}
		if len(args) > 0 {
			if part, ok := args[0].Text(); ok {
				bound, err := bind(strings.ToLower(part), args[1:])
				return bound.Rearranged(append([]types.Type{types.String}, bound.Args...), []int{1, 2}[:len(bound.Args)]...), err
			}
		}
		return function.Bound{}, function.Mismatch("a literal such as 'year', date or time, ...")
	}
}

// timestampOf returns the type in which an argument is a timestamp, if it can be one.
func timestampOf(t types.Type) (types.Type, bool) {
	if t.Kind == types.KindTimestamp {
		return t.Storage(), true
	}
	return types.Timestamp, t.Kind == types.KindDate || t.Kind == types.KindNull
}

func outOfRange(t types.Type, format string, operands ...any) error {
	return fmt.Errorf("overflow: %s is out of range for %s", fmt.Sprintf(format, operands...), t)
}

// makeDate takes years before 1 AD as negative, with no year 0.
func makeDate(year, month, day int64) (int32, error) {
	date := types.Civil{Year: year, Month: month, Day: day}
	if year < 0 {
		date.Year++
	}
	days := date.Days()
	if year == 0 || !fitsInt32(year) || !date.Valid() || !fitsInt32(days) {
		return 0, fmt.Errorf("year %d, month %d, day %d is not a date", year, month, day)
	}
	return int32(days), nil
}

func fitsInt32(n int64) bool { return math.MinInt32 <= n && n <= math.MaxInt32 }

func toInterval(name string) function.Binder {
	unit, _ := types.UnitLength(name)
	return function.Forms(
		function.Checked1(func(n int64) (types.Duration, error) { return intervalTimes(unit, n) }),
		function.Checked1(func(f float64) (types.Duration, error) { return scaleInterval(unit, f) }))
}

// bindTimezone gives the wall-clock time of an instant in a zone, or the instant of a wall-clock time there.
func bindTimezone(args []function.Arg) (function.Bound, error) {
	if !function.Match(args, types.String, types.Timestamp) && !function.Match(args, types.String, types.Date) {
		return function.Bound{}, function.Mismatch("VARCHAR, TIMESTAMP")
	}
	t, _ := timestampOf(args[1].Type)
	result := types.Type{Kind: types.KindTimestamp, Unit: t.Unit}
	if t.Zone == "" {
		result.Zone = "UTC"
	}
	literal, isLiteral := args[0].Text()
	clock, err := types.Type{Unit: t.Unit, Zone: literal}.Clock()
	return function.Checked2(func(zone string, timestamp int64) (_ int64, err error) {
		from := clock
		if !isLiteral {
			from, err = types.Type{Unit: t.Unit, Zone: zone}.Clock()
		}
		to := types.Clock{Unit: t.Unit}
		if t.Zone == "" {
			from, to = to, from
		}
		moved, ok := to.Timestamp(from.Wall(timestamp))
		if err == nil && !ok {
			err = outOfRange(result, "%s in the zone %s", types.IntValue(t, timestamp), zone)
		}
		return moved, err
	}).Typed(result, types.String, t), err
}

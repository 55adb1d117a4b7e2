package temporal

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func unknownPart(part string, t types.Type) error {
	return fmt.Errorf("%s has no part %.40q; the usual ones are year, quarter, month, week, day, hour, minute and second", t, part)
}

// bindPart binds the extraction of a part, which is a BIGINT unless it is the epoch.
func bindPart(part string, args []function.Arg) (function.Bound, error) {
	if len(args) != 1 {
		return function.Bound{}, function.Mismatch("date or time")
	}
	t := args[0].Type.Storage()
	if t.Kind == types.KindNull {
		t = types.Timestamp
	}
	switch t.Kind {
	case types.KindInterval:
		return intervalPart(part)
	case types.KindDate:
		return datePart(part)
	case types.KindTime, types.KindTimestamp:
		return timestampPart(part, t)
	}
	return function.Bound{}, function.Mismatch("DATE", "TIME", "TIMESTAMP", "INTERVAL")
}

func datePart(part string) (function.Bound, error) {
	if part == "epoch" {
		return function.Pure1(func(days int32) float64 { return float64(days) * types.SecondsPerDay }).Typed(types.Float64, types.Date), nil
	}
	ofDay := dayPart(part)
	if timePart(part) != nil {
		ofDay = func(int64) int64 { return 0 }
	}
	if ofDay == nil {
		return function.Bound{}, unknownPart(part, types.Date)
	}
	unit, _ := types.UnitLength(part)
	return function.Strict(function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		dates := vector.Values[int32](args[0])
		out := vector.Values[int64](result)[:len(dates)]
		if unit.Months == 12 { // by far the commonest, and small enough to inline
			for i, days := range dates {
				out[i] = withoutYearZero(types.YearOf(int64(days)))
			}
			return nil
		}
		for i, days := range dates {
			out[i] = ofDay(int64(days))
		}
		return nil
	}), types.Int64, types.Date), nil
}

func timestampPart(part string, t types.Type) (function.Bound, error) {
	clock, err := t.Clock()
	var extract func(timestamp int64) int64
	switch ofDay, ofTime := dayPart(part), timePart(part); {
	case part == "epoch":
		return function.Pure1(func(n int64) float64 { return types.Int128From(n).Float64(3 * int(t.Unit)) }).Typed(types.Float64, t), nil
	case part == "timezone" && t.Zone != "":
		extract = clock.Offset
	case ofTime != nil && t.Kind == types.KindTime:
		extract = func(time int64) int64 { return ofTime(time * t.Unit.Nanos()) }
	case ofTime != nil:
		extract = func(timestamp int64) int64 { return ofTime(clock.Wall(timestamp).Nanos) }
	case ofDay != nil && t.Kind == types.KindTimestamp:
		extract = func(timestamp int64) int64 { return ofDay(clock.Wall(timestamp).Days) }
	default:
		return function.Bound{}, unknownPart(part, t)
	}
	return function.Pure1(extract).Typed(types.Int64, t), err
}

func intervalPart(part string) (function.Bound, error) {
	var extract func(d types.Duration) int64
	switch unit, _ := types.UnitLength(part); {
	case part == "epoch": // a year is 365.25 days here, as in PostgreSQL
		return function.Pure1(func(d types.Duration) float64 {
			days := float64(365.25*float64(d.Months/12)) + float64(types.DaysPerMonth*float64(d.Months%12)) + float64(d.Days)
			return float64(days*types.SecondsPerDay) + float64(d.Nanos)/types.NanosPerSecond
		}), nil
	case unit.Months >= 12:
		extract = func(d types.Duration) int64 { return int64(d.Months / unit.Months) }
	case unit.Months == 3:
		extract = func(d types.Duration) int64 { return int64(d.Months%12/3 + 1) }
	case unit.Months == 1:
		extract = func(d types.Duration) int64 { return int64(d.Months % 12) }
	case unit.Days != 0:
		extract = func(d types.Duration) int64 { return int64(d.Days / unit.Days) }
	case unit.Nanos != 0:
		ofTime := timePart(part)
		extract = func(d types.Duration) int64 { return ofTime(d.Nanos) }
	default:
		return function.Bound{}, unknownPart(part, types.Interval)
	}
	return function.Pure1(extract), nil
}

// timePart returns the function that takes a part from nanoseconds, or nil. As in PostgreSQL, the
// fractions of a second include the whole seconds.
func timePart(part string) func(nanos int64) int64 {
	switch unit, _ := types.UnitLength(part); unit.Nanos {
	case 0:
		return nil
	case types.NanosPerHour:
		return func(nanos int64) int64 { return nanos / types.NanosPerHour }
	case types.NanosPerMinute:
		return func(nanos int64) int64 { return nanos / types.NanosPerMinute % 60 }
	default:
		return func(nanos int64) int64 { return nanos % types.NanosPerMinute / unit.Nanos }
	}
}

// dayPart returns the function that takes a part from days since 1970, or nil.
func dayPart(part string) func(days int64) int64 {
	switch unit, _ := types.UnitLength(part); {
	case part == "dow", part == "dayofweek":
		return func(days int64) int64 { return (sinceMonday(days) + 1) % 7 }
	case part == "isodow":
		return func(days int64) int64 { return sinceMonday(days) + 1 }
	case part == "doy", part == "dayofyear":
		return dayOfYear
	case part == "isoyear":
		return func(days int64) int64 { return withoutYearZero(types.YearOf(thursday(days))) }
	case unit.Days == 7:
		return func(days int64) int64 { return (dayOfYear(thursday(days)) + 6) / 7 }
	case unit.Days == 1:
		return func(days int64) int64 { return types.CivilOf(days).Day }
	case unit.Months == 1:
		return func(days int64) int64 { return types.CivilOf(days).Month }
	case unit.Months == 3:
		return func(days int64) int64 { return (types.CivilOf(days).Month + 2) / 3 }
	case unit.Months == 12:
		return func(days int64) int64 { return withoutYearZero(types.YearOf(days)) }
	case unit.Months == 120:
		return func(days int64) int64 { return floorDiv(types.YearOf(days), 10) }
	case unit.Months != 0: // centuries and millennia begin with their year 1
		return func(days int64) int64 {
			return withoutYearZero(floorDiv(types.YearOf(days)-1, int64(unit.Months/12)) + 1)
		}
	}
	return nil
}

// withoutYearZero numbers the years before 1 AD from -1 down.
func withoutYearZero(year int64) int64 { return year + (year-1)>>63 }

func floorDiv(a, b int64) int64 {
	quo, _ := types.FloorDivMod(a, b)
	return quo
}

func sinceMonday(days int64) int64 {
	_, weekday := types.FloorDivMod(days+3, 7) // 1970 began on a Thursday
	return weekday
}

// thursday returns the day of a week that decides which year the week belongs to in ISO 8601.
func thursday(days int64) int64 { return days - sinceMonday(days) + 3 }

func dayOfYear(days int64) int64 {
	return days - types.Civil{Year: types.YearOf(days), Month: 1, Day: 1}.Days() + 1
}

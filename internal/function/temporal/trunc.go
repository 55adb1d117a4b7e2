package temporal

import (
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// bindTrunc binds the beginning of the year, day or other unit that a timestamp lies in.
func bindTrunc(part string, args []function.Arg) (function.Bound, error) {
	if !function.Match(args, types.Timestamp) && !function.Match(args, types.Date) {
		return function.Bound{}, function.Mismatch("TIMESTAMP")
	}
	t, _ := timestampOf(args[0].Type)
	unit, ok := types.UnitLength(part)
	if !ok {
		return function.Bound{}, unknownPart(part, t)
	}
	clock, err := t.Clock()
	return function.Checked1(func(timestamp int64) (int64, error) {
		start, ok := truncate(clock, timestamp, unit)
		if !ok {
			return 0, outOfRange(t, "the %s of %s", part, types.IntValue(t, timestamp))
		}
		return start, nil
	}).Typed(t, t), err
}

func truncate(clock types.Clock, timestamp int64, unit types.Duration) (int64, bool) {
	wall := clock.Wall(timestamp)
	switch {
	case unit.Nanos != 0: // stay on the same side of a clock change
		start := timestamp - wall.Nanos%unit.Nanos/clock.Unit.Nanos()
		return start, start <= timestamp
	case unit.Days == 7:
		wall.Days -= sinceMonday(wall.Days)
	case unit.Months != 0:
		first := int64(0)
		if unit.Months > 120 { // centuries and millennia begin with their year 1
			first = 12
		}
		months := floorDiv(monthNumber(wall.Days)-first, int64(unit.Months))*int64(unit.Months) + first
		wall.Days = types.Civil{Month: 1, Day: 1}.AddMonths(months).Days()
	}
	return clock.Timestamp(types.Wall{Days: wall.Days})
}

// monthNumber counts the months from the beginning of year 0.
func monthNumber(days int64) int64 {
	date := types.CivilOf(days)
	return 12*date.Year + date.Month - 1
}

// bindDiff binds the number of a unit's boundaries between two moments. As in DuckDB, weeks are whole
// runs of seven days instead.
func bindDiff(part string, args []function.Arg) (function.Bound, error) {
	common, okCommon := cast.CommonOf(function.Types(args))
	t, ok := timestampOf(common)
	if !ok || !okCommon || len(args) != 2 {
		return function.Bound{}, function.Mismatch("TIMESTAMP, TIMESTAMP")
	}
	if common.Kind == types.KindDate {
		t.Unit = types.Second // which every date fits
	}
	unit, ok := types.UnitLength(part)
	if !ok {
		return function.Bound{}, unknownPart(part, t)
	}
	clock, err := t.Clock()
	canFail := unit.Nanos != 0 && unit.Nanos <= t.Unit.Nanos()
	return function.Checked2(func(from, to int64) (int64, error) {
		n := boundaries(clock, to, unit).Sub(boundaries(clock, from, unit))
		if canFail && !n.IsInt64() {
			return 0, outOfRange(types.Int64, "each %s from %s to %s", part, types.IntValue(t, from), types.IntValue(t, to))
		}
		return int64(n.Lo) / int64(max(unit.Days, 1)), nil
	}).Typed(types.Int64, t, t).FailsIf(canFail), err
}

// boundaries counts the beginnings of a unit, or of days for weeks, from a fixed moment to a timestamp.
func boundaries(clock types.Clock, timestamp int64, unit types.Duration) types.Int128 {
	switch tick := clock.Unit.Nanos(); {
	case unit.Months != 0:
		return types.Int128From(floorDiv(monthNumber(clock.Wall(timestamp).Days), int64(unit.Months)))
	case unit.Days != 0:
		return types.Int128From(clock.Wall(timestamp).Days)
	case unit.Nanos <= tick:
		return types.Mul64(timestamp, tick/unit.Nanos)
	default:
		start, _ := truncate(clock, timestamp, unit)
		return types.Int128From(floorDiv(start, unit.Nanos/tick))
	}
}

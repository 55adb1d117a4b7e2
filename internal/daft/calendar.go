package daft

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func calendarFunctions() []family {
	return []family{
		each("month quarter day day_of_month day_of_year week_of_year hour minute second", func(name string) meaning {
			return same(name).giving(types.Uint32)
		}),
		each("total_days total_hours total_minutes total_seconds total_milliseconds total_microseconds total_nanoseconds", same),
		{
			"year":        same("year").giving(types.Int32),
			"day_of_week": unary(func(_ *site, x operand) term { return fn("-", fn("isodow", x), bigint(1)) }).giving(types.Uint32),
			"millisecond": fraction("millisecond", types.Milli), "microsecond": fraction("microsecond", types.Micro), "nanosecond": fraction("nanosecond", types.Nano),
			"date":      unary(dateOf),
			"time":      unary(timeOfDay),
			"unix_date": unary(func(c *site, x operand) term { return daysSince1970(utcDate(c, x)) }).giving(types.Uint64),
			"last_day":  same("last_day"),
			"next_day":  same("next_day"),
			"date_add":  binary(func(c *site, x, days operand) term { return fn("+", dateOf(c, x), to(days, types.Int32)) }),
			"date_sub":  binary(func(c *site, x, days operand) term { return fn("-", dateOf(c, x), to(days, types.Int32)) }),
			"date_diff": binary(func(c *site, end, start operand) term { return fn("-", dateOf(c, end), dateOf(c, start)) }).giving(types.Int32),
			"add_months": binary(func(c *site, x, months operand) term {
				return fn("+", dateOf(c, x), fn("to_months", months))
			}).giving(types.Date),
			"months_between":      binary(monthsBetween),
			"date_trunc":          binary(truncateTime),
			"date_from_unix_date": unary(func(_ *site, days operand) term { return fn("+", epochDate(), to(days, types.Int32)) }),
			"make_date":           ternary(func(_ *site, y, m, d operand) term { return validDate(y, m, d) }),
			"make_timestamp":      taking(6, 6, validTimestamp),
			"timestamp_seconds":   sinceEpoch(types.Second), "timestamp_millis": sinceEpoch(types.Milli), "timestamp_micros": sinceEpoch(types.Micro),
			"to_unix_epoch":     unary(toEpoch),
			"current_date":      same("current_date"),
			"current_timestamp": same("now").giving(types.Timestamp),
		},
	}
}

func epochDate() term { return constant(types.IntValue(types.Date, 0)) }

func daysSince1970(date term) term { return fn("-", date, epochDate()) }

// dateOf gives the date on the wall, in a timestamp's own zone.
func dateOf(c *site, x operand) term {
	if x.Type.Kind != types.KindDate && x.Type.Kind != types.KindTimestamp && !isUntyped(x.Type) {
		return c.wants("a date or a timestamp", x)
	}
	return to(x, types.Date)
}

func utcDate(c *site, x operand) term { return c.daft("date", inUTC(x)) }

// inUTC gives a timestamp with a zone as UTC's wall clock has it, and leaves anything else.
func inUTC(x operand) term {
	if x.Type.Zone == "" {
		return x
	}
	return wallClock(x, "UTC")
}

func wallClock(instant term, zone string) term { return fn("timezone", varchar(zone), instant) }

// fraction leaves out the whole seconds, which SQL counts in.
func fraction(part string, unit types.Unit) meaning {
	return unary(func(_ *site, x operand) term { return fn("%", fn(part, x), bigint(unit.PerSecond())) }).giving(types.Uint32)
}

func timeOfDay(_ *site, x operand) term {
	return to(x, types.Type{Kind: types.KindTime, Unit: max(x.Type.Unit, types.Micro)})
}

// monthsBetween is Spark's: whole if both are on the same day of their months or on the last, and otherwise
// with 31 days to a month.
func monthsBetween(c *site, end, start operand) term {
	difference := func(of func(x term) term) term { return fn("-", of(end), of(start)) }
	months := difference(func(x term) term { return fn("+", fn("*", fn("year", x), bigint(12)), fn("month", x)) })
	days := difference(func(x term) term { return fn("day", x) })
	seconds := difference(func(x term) term { return fn("epoch", to(to(x, types.Timestamp), types.Time)) })
	isLast := func(x operand) term { return compare(dateOf(c, x), types.Eq, fn("last_day", x)) }
	rest := fn("/", fn("+", days, fn("/", seconds, bigint(86400))), bigint(31))
	whole := anyOf(compare(days, types.Eq, bigint(0)), allOf(isLast(end), isLast(start)))
	return choose(whole, to(months, types.Float64), fn("round", fn("+", months, rest), bigint(8)))
}

// ticks gives a timestamp as the count of its units that it is stored as.
func ticks(x term, t types.Type) term { return conversion{}.of(x, t, types.Int64) }

// truncateTime rounds down on the wall clock, to a whole number of widths from an origin or else from 1970.
func truncateTime(c *site, x, origin operand) term {
	if x.Type.Kind != types.KindTimestamp {
		return c.wants("a timestamp", x)
	}
	text := option[string](c, "interval")
	number, unit, _ := strings.Cut(strings.TrimSpace(text), " ")
	count, err := strconv.ParseInt(number, 10, 32)
	length, ok := types.UnitLength(strings.TrimSpace(unit))
	width := types.Mul64(count, int64(length.Days)*types.NanosPerDay+length.Nanos)
	if err != nil || !ok || count < 1 || length.Months != 0 || !width.IsInt64() {
		return c.failf("the interval %q must be a count and a unit from nanoseconds to weeks, as in \"15 minutes\"", text)
	}
	wall := types.Type{Kind: types.KindTimestamp, Unit: x.Type.Unit}
	since := ticks(to(x, wall), wall)
	if !isUntyped(origin.Type) {
		since = fn("-", since, ticks(to(origin, wall), wall))
	}
	excess := fn("pmod", since, bigint(max(1, int64(width.Lo)/x.Type.Unit.Nanos())))
	return conversion{}.of(fn("-", ticks(x, x.Type), excess), types.Int64, x.Type)
}

// validDate is NULL for a day that the calendar lacks.
func validDate(year, month, day term) term {
	text := fn("printf", varchar("%04d-%02d-%02d"), to(year, types.Int32), to(month, types.Int32), to(day, types.Int32))
	return conversion{try: true}.sql(text, types.Date)
}

func validTimestamp(_ *site, args []operand) term {
	hour, minute, second := args[3], args[4], args[5]
	below := func(x term, limit int64) term { return allOf(not(isNegative(x)), compare(x, types.Lt, bigint(limit))) }
	timestamp := fn("+", validDate(args[0], args[1], args[2]), fn("make_time", hour, minute, second))
	return choose(allOf(below(hour, 24), below(minute, 60), below(second, 60)), timestamp, nil)
}

func sinceEpoch(unit types.Unit) meaning {
	return unary(func(_ *site, count operand) term {
		whole := conversion{}.of(count, count.Type, types.Int64)
		return fn("make_timestamp", fn("*", whole, bigint(types.Micro.PerSecond()/unit.PerSecond())))
	})
}

var unitsBySymbol = map[string]types.Unit{"s": types.Second, "ms": types.Milli, "us": types.Micro, "ns": types.Nano}

// toEpoch rounds towards 1970.
func toEpoch(c *site, x operand) term {
	from, unit := x.Type, unitsBySymbol[cmp.Or(option[string](c, "time_unit"), "s")]
	if from.Kind == types.KindDate {
		from = types.Type{Kind: types.KindTimestamp}
	} else if from.Kind != types.KindTimestamp {
		return c.wants("a date or a timestamp", x)
	}
	count := ticks(to(x, from), from)
	if unit < from.Unit {
		return fn("//", count, bigint(unit.Nanos()/from.Unit.Nanos()))
	}
	return fn("*", count, bigint(from.Unit.Nanos()/unit.Nanos()))
}

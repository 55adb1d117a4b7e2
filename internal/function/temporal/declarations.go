package temporal

import (
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// conversions declares the functions between times and text, numbers or other zones.
func conversions() []function.Scalar {
	return []function.Scalar{
		{Name: "strftime", Bind: formatter(2, ""),
			Doc: function.Describe("strftime(time, format)", "A date or timestamp as text. The specifiers are those of strptime, and `%C %G %s %U %V %W %u %w %Z`. `%-d` and the like are not padded, and `%_d` is padded with spaces. `%:z` and `%0z` always have minutes, with and without a colon.", "strftime(DATE '2024-05-07', '%a %-d %B %Y')", "Tue 7 May 2024")},
		{Name: "strptime", Bind: scanner(false),
			Doc: function.Describe("strptime(text, format)", "Text as a timestamp, with a zone if a literal format has `%z` and in nanoseconds if it has `%n`. The specifiers are C's `%Y %y %m %b %B %d %e %j %a %A %H %k %I %l %p %P %M %S %z %D %F %R %r %T %%`; `%g %f %n` for 3, 6 and 9 digits of a second; and `%.f` for a point and a fraction, if there is one.", "strptime('7/5/24 1:30 PM', '%d/%m/%y %I:%M %p')", "2024-05-07 13:30:00")},
		{Name: "try_strptime", Bind: scanner(true),
			Doc: function.Describe("try_strptime(text, format)", "strptime, with NULL for text that does not fit.", "try_strptime('2023-02-29', '%Y-%m-%d')", "NULL")},
		{Name: "dayname", Bind: formatter(1, "%A"),
			Doc: function.Describe("dayname(time)", "The day of the week, in English.", "dayname(DATE '2024-05-17')", "Friday")},
		{Name: "monthname", Bind: formatter(1, "%B"),
			Doc: function.Describe("monthname(time)", "The month, in English.", "monthname(DATE '2024-06-17')", "June")},
		{Name: "to_timestamp", Bind: function.Forms(function.Checked1(toTimestamp).Typed(types.TimestampTZ, types.Float64)),
			Doc: function.Describe("to_timestamp(seconds)", "The instant so long after 1970 began.", "to_timestamp(86400.5)::TIMESTAMP", "1970-01-02 00:00:00.5")},
		{Name: "epoch_ms", Bind: function.Overload(epochIn(types.Milli), function.Forms(fromEpoch(types.Milli))),
			Doc: function.Describe("epoch_ms(time)\nepoch_ms(integer)", "The milliseconds since 1970 began, or the timestamp of so many.", "epoch_ms(DATE '1970-01-02')", "86400000")},
		{Name: "epoch_us", Bind: epochIn(types.Micro),
			Doc: function.Describe("epoch_us(time)", "The microseconds since 1970 began.", "epoch_us(TIMESTAMP '1970-01-01 00:00:01')", "1000000")},
		{Name: "epoch_ns", Bind: epochIn(types.Nano),
			Doc: function.Describe("epoch_ns(time)", "The nanoseconds since 1970 began.", "epoch_ns(TIMESTAMP '1970-01-01 00:00:01')", "1000000000")},
		{Name: "make_time", Bind: function.Forms(function.Checked3(makeTime).Typed(types.Time, types.Int64, types.Int64, types.Float64)),
			Doc: function.Describe("make_time(hour, minute, second)", "A time of day.", "make_time(13, 45, 30.5)", "13:45:30.5")},
		{Name: "make_timestamp", Bind: function.Overload(timestampMaker(types.Timestamp, 6), function.Forms(fromEpoch(types.Micro))),
			Doc: function.Describe("make_timestamp(year, month, day, hour, minute, second)\nmake_timestamp(microseconds)", "A timestamp.", "make_timestamp(2024, 5, 17, 13, 45, 30)", "2024-05-17 13:45:30")},
		{Name: "make_timestamptz", Bind: timestampMaker(types.TimestampTZ, 7),
			Doc: function.Describe("make_timestamptz(year, month, day, hour, minute, second[, zone])", "The instant of a wall-clock time in a zone, or in UTC.", "make_timestamptz(2024, 5, 17, 9, 0, 0, 'Asia/Tokyo')::TIMESTAMP", "2024-05-17 00:00:00")},
		{Name: "convert_time_zone", Bind: rezone(true),
			Doc: function.Describe("convert_time_zone(timestamp, zone)", "The same instant, in a type whose calendar is that zone's. A timestamp without a zone is read in UTC.", "hour(convert_time_zone(TIMESTAMPTZ '2024-01-01 00:00:00+00', 'Asia/Tokyo'))", "9")},
		{Name: "replace_time_zone", Bind: rezone(false),
			Doc: function.Describe("replace_time_zone(timestamp, zone)", "The same wall-clock time, in a type of that zone.", "epoch_ms(replace_time_zone(TIMESTAMP '1970-01-01 09:00:00', 'Asia/Tokyo'))", "0")},
	}
}

// calendarFunctions declares the functions that move or measure along the calendar.
func calendarFunctions() []function.Scalar {
	return []function.Scalar{
		{Name: "now", Aliases: []string{"current_timestamp", "get_current_timestamp", "transaction_timestamp"}, Bind: present(types.TimestampTZ),
			Doc: function.Describe("now()\ncurrent_timestamp", "The instant at which the query started.", "now() = current_timestamp", "true")},
		{Name: "current_date", Aliases: []string{"today"}, Bind: present(types.Date),
			Doc: function.Describe("current_date", "The date of now() in UTC.", "current_date = now()::DATE", "true")},
		{Name: "localtimestamp", Bind: present(types.Timestamp),
			Doc: function.Describe("localtimestamp", "The wall-clock time of now() in UTC.", "localtimestamp = now()::TIMESTAMP", "true")},
		{Name: "localtime", Bind: present(types.Time),
			Doc: function.Describe("localtime", "The time of day of now() in UTC.", "localtime = localtimestamp::TIME", "true")},
		{Name: "date_add", Bind: direction(1).bindShift,
			Doc: function.Describe("date_add(time, interval)\ndate_add(date, days)", "The same as +.", "date_add(DATE '2024-02-28', 2)", "2024-03-01")},
		{Name: "date_sub", Aliases: []string{"datesub"}, Bind: withPart(bindWholeParts),
			Doc: function.Describe("date_sub(part, from, to)", "How many whole parts lie between two times.", "date_sub('year', DATE '2022-12-31', DATE '2024-01-01')", "1")},
		{Name: "age", Bind: bindAge,
			Doc: function.Describe("age(to, from)", "The difference in years, months, days and time.", "age(DATE '2001-04-10', DATE '1957-06-13')", "43 years 9 months 27 days")},
		{Name: "time_bucket", Bind: bindBucket,
			Doc: function.Describe("time_bucket(width, time)", "The start of the bucket that holds a time. Buckets count from Monday 2000-01-03, or for months from 2000-01-01.", "time_bucket(INTERVAL 20 MINUTE, TIMESTAMP '2024-05-17 13:45:30')", "2024-05-17 13:40:00")},
		{Name: "last_day", Bind: dateFinder(lastDay),
			Doc: function.Describe("last_day(time)", "The last date of the month.", "last_day(DATE '2024-02-10')", "2024-02-29")},
		{Name: "next_day", Bind: dateFinder(nextDay, types.String),
			Doc: function.Describe("next_day(time, weekday)", "The first later date on that day of the week, of whose name two letters will do.", "next_day(DATE '2024-05-17', 'Fri')", "2024-05-24")},
		{Name: "range", Bind: series(false),
			Doc: function.Describe("range(start, end, interval)", "The timestamps from start up to end.", "range(DATE '2024-01-01', DATE '2024-01-03', INTERVAL 1 DAY)[-1]", "2024-01-02 00:00:00")},
		{Name: "generate_series", Bind: series(true),
			Doc: function.Describe("generate_series(start, end, interval)", "The timestamps from start through end.", "generate_series(DATE '2024-01-01', DATE '2024-01-03', INTERVAL 1 DAY)[-1]", "2024-01-03 00:00:00")},
	}
}

// partFunctions declares a function for each part of a time, and for each unit of an interval.
func partFunctions() []function.Scalar {
	var scalars []function.Scalar
	for _, part := range []struct {
		name, inExample string
		aliases         []string
	}{
		{"year", "2024", nil}, {"quarter", "2", nil}, {"month", "5", nil}, {"week", "20", []string{"weekofyear", "week_of_year"}},
		{"day", "17", []string{"dayofmonth", "day_of_month"}}, {"hour", "13", nil}, {"minute", "45", nil}, {"second", "30", nil},
		{"millisecond", "30000", nil}, {"microsecond", "30000000", nil}, {"nanosecond", "30000000000", nil},
		{"dayofweek", "5", []string{"weekday"}}, {"isodow", "5", nil}, {"dayofyear", "138", []string{"day_of_year"}}, {"isoyear", "2024", nil},
		{"decade", "202", nil}, {"century", "21", nil}, {"millennium", "3", nil}, {"epoch", "1715953530.0", nil},
	} {
		name := part.name
		scalars = append(scalars, function.Scalar{Name: name, Aliases: part.aliases,
			Bind: func(args []function.Arg) (function.Bound, error) { return bindPart(name, args) },
			Doc:  function.Describe(name+"(time)", "date_part('"+name+"', time).", name+"(TIMESTAMP '2024-05-17 13:45:30')", part.inExample)})
	}
	for _, unit := range []struct{ name, twice, inTwoDays string }{
		{"decade", "20 years", ""}, {"year", "2 years", ""}, {"quarter", "6 months", ""}, {"month", "2 months", ""}, {"week", "14 days", ""},
		{"day", "2 days", "2"}, {"hour", "02:00:00", "48"}, {"minute", "00:02:00", "2880"}, {"second", "00:00:02", "172800"},
		{"millisecond", "00:00:00.002", "172800000"}, {"microsecond", "00:00:00.000002", "172800000000"},
		{"nanosecond", "00:00:00.000000002", "172800000000000"},
	} {
		maker, counter := "to_"+unit.name+"s", "total_"+unit.name+"s"
		scalars = append(scalars, function.Scalar{Name: maker, Bind: toInterval(unit.name),
			Doc: function.Describe(maker+"(count)", "An interval of so many "+unit.name+"s.", maker+"(2)", unit.twice)})
		if unit.inTwoDays != "" {
			scalars = append(scalars, function.Scalar{Name: counter, Bind: total(unit.name),
				Doc: function.Describe(counter+"(interval)", "The whole "+unit.name+"s in an interval, with 30 days to a month.", counter+"(INTERVAL 2 DAY)", unit.inTwoDays)})
		}
	}
	return scalars
}

"""Functions of dates, times and durations. A timestamp with a zone has that zone's calendar."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tailrace.datatype import TimeUnit
from tailrace.functions._calls import call, to_value

if TYPE_CHECKING:
    from tailrace.expression import Expression

_PARTS = (
    "date",
    "year",
    "quarter",
    "month",
    "day",
    "day_of_week",
    "day_of_month",
    "day_of_year",
    "week_of_year",
    "hour",
    "minute",
    "second",
    "millisecond",
    "microsecond",
    "nanosecond",
    "unix_date",
)


def date(expr: Expression) -> Expression:
    """Give the date of a timestamp."""
    return call("date", expr)


def time(expr: Expression) -> Expression:
    """Give the time of day of a timestamp."""
    return call("time", expr)


def year(expr: Expression) -> Expression:
    """Give the year."""
    return call("year", expr)


def quarter(expr: Expression) -> Expression:
    """Give the quarter, from 1 to 4."""
    return call("quarter", expr)


def month(expr: Expression) -> Expression:
    """Give the month, from 1 to 12."""
    return call("month", expr)


def week_of_year(expr: Expression) -> Expression:
    """Give the ISO week, from 1 to 53."""
    return call("week_of_year", expr)


def day(expr: Expression) -> Expression:
    """Give the day of the month, from 1."""
    return call("day", expr)


def day_of_month(expr: Expression) -> Expression:
    """Give the day of the month, from 1."""
    return call("day_of_month", expr)


def day_of_week(expr: Expression) -> Expression:
    """Give the day of the week, from 0 for Monday."""
    return call("day_of_week", expr)


def day_of_year(expr: Expression) -> Expression:
    """Give the day of the year, from 1."""
    return call("day_of_year", expr)


def hour(expr: Expression) -> Expression:
    """Give the hour, from 0 to 23."""
    return call("hour", expr)


def minute(expr: Expression) -> Expression:
    """Give the minute, from 0 to 59."""
    return call("minute", expr)


def second(expr: Expression) -> Expression:
    """Give the second, from 0 to 59."""
    return call("second", expr)


def millisecond(expr: Expression) -> Expression:
    """Give the milliseconds past the second."""
    return call("millisecond", expr)


def microsecond(expr: Expression) -> Expression:
    """Give the microseconds past the second."""
    return call("microsecond", expr)


def nanosecond(expr: Expression) -> Expression:
    """Give the nanoseconds past the second."""
    return call("nanosecond", expr)


def unix_date(expr: Expression) -> Expression:
    """Count the days since 1970 in UTC. An earlier date is an error."""
    return call("unix_date", expr)


def to_unix_epoch(expr: Expression, time_unit: str | TimeUnit | None = None) -> Expression:
    """Count the seconds, or other units, since 1970."""
    return call("to_unix_epoch", expr, time_unit=str(TimeUnit.from_str(str(time_unit or "s"))))


def datepart(part: str, expr: Expression) -> Expression:
    """Give a part by the name of its function, such as "year" or "dayofweek"."""
    wanted = part.strip().lower().replace(" ", "").replace("_", "")
    wanted = {"weekday": "dayofweek", "week": "weekofyear"}.get(wanted, wanted)
    name = next((name for name in _PARTS if name.replace("_", "") == wanted), None)
    if name is None:
        raise ValueError(f"unknown part {part!r}: use one of {', '.join(_PARTS)}")
    return call(name, expr)


def total_days(expr: Expression) -> Expression:
    """Count the whole days in a duration."""
    return call("total_days", expr)


def total_hours(expr: Expression) -> Expression:
    """Count the whole hours in a duration."""
    return call("total_hours", expr)


def total_minutes(expr: Expression) -> Expression:
    """Count the whole minutes in a duration."""
    return call("total_minutes", expr)


def total_seconds(expr: Expression) -> Expression:
    """Count the whole seconds in a duration."""
    return call("total_seconds", expr)


def total_milliseconds(expr: Expression) -> Expression:
    """Count the whole milliseconds in a duration."""
    return call("total_milliseconds", expr)


def total_microseconds(expr: Expression) -> Expression:
    """Count the whole microseconds in a duration."""
    return call("total_microseconds", expr)


def total_nanoseconds(expr: Expression) -> Expression:
    """Count the whole nanoseconds in a duration."""
    return call("total_nanoseconds", expr)


def date_add(expr: Expression, days: Expression) -> Expression:
    """Give the date so many days later."""
    return call("date_add", expr, days)


def date_sub(expr: Expression, days: Expression) -> Expression:
    """Give the date so many days earlier."""
    return call("date_sub", expr, days)


def add_months(expr: Expression, months: Expression) -> Expression:
    """Give the date so many months later, or that month's last if it is too short."""
    return call("add_months", expr, months)


def date_diff(end: Expression, start: Expression) -> Expression:
    """Count the days from start to end."""
    return call("date_diff", end, start)


def months_between(end: Expression, start: Expression) -> Expression:
    """Count the months from start to end, with 31 days to a month in the fraction."""
    return call("months_between", end, start)


def last_day(expr: Expression) -> Expression:
    """Give the last date of the month."""
    return call("last_day", expr)


def next_day(expr: Expression, day_of_week: str) -> Expression:
    """Give the first later date that is on a day of the week, such as "Mon"."""
    return call("next_day", expr, day_of_week)


def date_trunc(
    interval: str, expr: Expression, relative_to: Expression | None = None
) -> Expression:
    """Round down to whole intervals, such as "15 minutes", since relative_to or else 1970."""
    return call("date_trunc", expr, relative_to, interval=interval)


def trunc(expr: Expression, interval: str, relative_to: Expression | None = None) -> Expression:
    """Do as `date_trunc` does."""
    return date_trunc(interval, expr, relative_to)


def make_date(year: Expression, month: Expression, day: Expression) -> Expression:
    """Make a date, or NULL if the calendar has none such."""
    return call("make_date", year, month, day)


def make_timestamp(
    year: Expression,
    month: Expression,
    day: Expression,
    hour: Expression,
    minute: Expression,
    second: Expression,
    timezone: str | None = None,
) -> Expression:
    """Make a timestamp in a zone or without one, or NULL if a part is out of range."""
    wall = call("make_timestamp", year, month, day, hour, minute, second)
    return replace_time_zone(wall, timezone)


def make_timestamp_ltz(
    year: Expression,
    month: Expression,
    day: Expression,
    hour: Expression,
    minute: Expression,
    second: Expression,
    timezone: str | None = None,
) -> Expression:
    """Make a timestamp in UTC of the time on a zone's wall clock."""
    local = make_timestamp(year, month, day, hour, minute, second, timezone or "UTC")
    return convert_time_zone(local, "UTC")


def date_from_unix_date(expr: Expression) -> Expression:
    """Give the date so many days after 1970 began."""
    return call("date_from_unix_date", expr)


def timestamp_seconds(expr: Expression) -> Expression:
    """Give the timestamp so many seconds after 1970 began."""
    return call("timestamp_seconds", expr)


def timestamp_millis(expr: Expression) -> Expression:
    """Give the timestamp so many milliseconds after 1970 began."""
    return call("timestamp_millis", expr)


def timestamp_micros(expr: Expression) -> Expression:
    """Give the timestamp so many microseconds after 1970 began."""
    return call("timestamp_micros", expr)


def current_date() -> Expression:
    """Give the date in UTC on which the query started."""
    return call("current_date", named="")


def current_timestamp() -> Expression:
    """Give the time in UTC at which the query started."""
    return call("current_timestamp", named="")


def current_timezone() -> Expression:
    """Give "UTC", which is every session's zone."""
    return to_value("UTC").alias("")


def convert_time_zone(
    expr: Expression, to_timezone: str, from_timezone: str | None = None
) -> Expression:
    """Give the same instant in another zone. A timestamp without a zone needs from_timezone."""
    return call("convert_time_zone", expr, to_timezone=to_timezone, from_timezone=from_timezone)


def convert_timezone(target_timezone: str, source_timestamp: Expression) -> Expression:
    """Give the same instant in another zone."""
    return convert_time_zone(source_timestamp, target_timezone)


def replace_time_zone(expr: Expression, timezone: str | None = None) -> Expression:
    """Give the same time on the wall clock of another zone, or of none."""
    return call("replace_time_zone", expr, timezone=timezone)


def from_utc_timestamp(expr: Expression, timezone: str) -> Expression:
    """Give what a zone's wall clock shows when UTC's shows this."""
    return call("from_utc_timestamp", expr, timezone=timezone)


def to_utc_timestamp(expr: Expression, timezone: str) -> Expression:
    """Give what UTC's wall clock shows when a zone's shows this."""
    return call("to_utc_timestamp", expr, timezone=timezone)


def strftime(expr: Expression, format: str | None = None) -> Expression:
    """Write a date or time in a format such as "%d/%m/%Y", or else as in ISO 8601."""
    return call("strftime", expr, format=format)


def from_unixtime(expr: Expression, format: str | None = None) -> Expression:
    """Write the time so many seconds after 1970 began."""
    return strftime(timestamp_seconds(expr), format or "%Y-%m-%d %H:%M:%S")


def to_date(expr: Expression, format: str) -> Expression:
    """Read text as a date, in a format such as "%d/%m/%Y"."""
    return call("to_date", expr, format=format)


def to_datetime(expr: Expression, format: str, timezone: str | None = None) -> Expression:
    """Read text as a timestamp. It has a zone if one is given, or if the format has an offset."""
    return call("to_datetime", expr, format=format, timezone=timezone)


# Spark's names.

date_format, dateadd, datediff = strftime, date_add, date_diff

dayofmonth, dayofyear, weekofyear = day_of_month, day_of_year, week_of_year


class _Methods:
    date = date
    time = time
    year = year
    quarter = quarter
    month = month
    week_of_year = week_of_year
    day = day
    day_of_month = day_of_month
    day_of_week = day_of_week
    day_of_year = day_of_year
    hour = hour
    minute = minute
    second = second
    millisecond = millisecond
    microsecond = microsecond
    nanosecond = nanosecond
    unix_date = unix_date
    to_unix_epoch = to_unix_epoch
    total_days = total_days
    total_hours = total_hours
    total_minutes = total_minutes
    total_seconds = total_seconds
    total_milliseconds = total_milliseconds
    total_microseconds = total_microseconds
    total_nanoseconds = total_nanoseconds
    convert_time_zone = convert_time_zone
    replace_time_zone = replace_time_zone
    strftime = strftime
    to_date = to_date
    to_datetime = to_datetime

    def date_trunc(self: Any, interval: str, relative_to: Expression | None = None) -> Expression:
        """Round down to whole intervals, such as "15 minutes", since relative_to or else 1970."""
        return date_trunc(interval, self, relative_to)

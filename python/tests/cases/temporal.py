import datetime as dt
from decimal import Decimal

import pyarrow as pa

from parity import Case, both

TOKYO, PARIS = "Asia/Tokyo", "Europe/Paris"
TIMES = [
    dt.datetime(2024, 1, 31, 13, 45, 30, 123456),
    dt.datetime(1969, 12, 28, 23, 59, 58, 500000),
    None,
    dt.datetime(2025, 7, 6),
]
UUID = bytes.fromhex("018f3b6e7a0070008000000000000000")
ROWS = pa.table(
    {
        "t": TIMES,
        "tz": pa.array(TIMES, pa.timestamp("us", TOKYO)),
        "ms": pa.array(TIMES).cast(pa.timestamp("ms"), safe=False),
        "ns": pa.array(TIMES, pa.timestamp("ns", PARIS)),
        "late": [TIMES[0], TIMES[3], None, dt.datetime(1970, 1, 1)],
        "d": [dt.date(2024, 1, 31), dt.date(1969, 12, 28), None, dt.date(2024, 2, 29)],
        "other": [dt.date(2023, 2, 28), dt.date(1970, 3, 1), dt.date(2000, 1, 1), None],
        "early": [dt.date(2023, 2, 28), None, dt.date(2000, 1, 1), dt.date(2001, 5, 9)],
        "clock": [dt.time(1, 2, 3, 4005), dt.time(0), None, dt.time(23, 59, 59, 100000)],
        "span": [dt.timedelta(1, 3725, 7), dt.timedelta(seconds=-90.5), None, dt.timedelta()],
        "n": [2, -1, None, 31],
        "small": [1, 2, None, 12],
        "f": [1.5, 0.0, None, 59.25],
        "price": [Decimal("14.20"), Decimal("-0.05"), None, Decimal("-1.28")],
        "cost": [Decimal("14.20"), Decimal("1.27"), None, Decimal("0.01")],
        "text": ["2024-01-02 03:04:05.500", "1969-12-31 23:59:59.000", None, None],
        "offset": ["2024-01-02 03:04:05 +0200", "1969-12-31 23:59:59 -0530", None, None],
        "id": pa.array([UUID, UUID, None, UUID], pa.binary(16)),
    }
)
FORMAT = "%f|%.f|%.3f|%3f|%e|%j|%y|%D|%R|%U|%W|%h|%k|%l|%P|%C|%c|%x|%X|%r|%-d|%u|%V|%%f|%n"


def case(name, *calls):
    return both(name, ROWS, *calls)


def only(names, build):
    return [both(name, ROWS, build, method=False) for name in names.split()]


def each(names, build):
    return [case(name, build) for name in names.split()]


def now(e, df):
    f = e.functions
    today, moment = f.current_date(), f.current_timestamp()
    return [f.current_timezone(), today == moment.date(), moment.year() >= 2025]


def timestamps(f, c):
    parts = c.n + 2000, c.small, c.small, c.small, c.small, c.f
    return [f(*parts), f(*parts, TOKYO), f(*parts[:3], c.n, *parts[4:])]


TOTALS = "days hours minutes seconds milliseconds microseconds nanoseconds"

CASES = [
    *each(
        "date year quarter month day day_of_month day_of_week day_of_year week_of_year",
        lambda f, c: [f(c.t), f(c.tz), f(c.d)],
    ),
    *only("dayofmonth dayofyear weekofyear last_day", lambda f, c: [f(c.t), f(c.d)]),
    *each(
        "hour minute second millisecond microsecond nanosecond",
        lambda f, c: [f(c.t), f(c.tz), f(c.ns), f(c.clock)],
    ),
    *(case(f"total_{unit}", lambda f, c: f(c.span)) for unit in TOTALS.split()),
    case("time", lambda f, c: [f(c.tz), f(c.ms), f(c.t)]),
    case("unix_date", lambda f, c: f(c.late)),
    case("to_unix_epoch", lambda f, c: [f(c.t), f(c.d, "ms"), f(c.tz, "ns"), f(c.ns, "us")]),
    *only("datepart", lambda f, c: [f(p, c.t) for p in ["year", " Day of week", "week", "date"]]),
    *only("date_add dateadd date_sub", lambda f, c: f(c.d, c.n)),
    *only("add_months", lambda f, c: [f(c.d, c.n), f(c.t, c.n)]),
    *only("date_diff datediff", lambda f, c: [f(c.d, c.other), f(c.t, c.other)]),
    *only("months_between", lambda f, c: [f(c.d, c.early), f(c.late, c.early), f(c.early, c.d)]),
    *only("next_day", lambda f, c: [f(c.t, "Mon"), f(c.d, "sunday")]),
    *only("date_trunc", lambda f, c: [f("1 hour", c.t), f("2 days", c.tz), f("1 week", c.ms)]),
    *only("trunc", lambda f, c: f(c.t, "7 minutes")),
    Case(
        "functions.trunc",
        ROWS,
        lambda e, df: e.functions.trunc(df["t"], "5 hours", e.lit(TIMES[1])),
    ),
    Case("Expression.date_trunc", ROWS, lambda e, df: df["t"].date_trunc("15 minutes")),
    *only("make_date", lambda f, c: [f(c.n + 2000, c.small, c.n), f(c.small, c.small, c.small)]),
    *only("make_timestamp make_timestamp_ltz", timestamps),
    *only(
        "date_from_unix_date timestamp_seconds timestamp_millis timestamp_micros from_unixtime",
        lambda f, c: f(c.n),
    ),
    Case(
        "functions.current_date functions.current_timestamp functions.current_timezone", ROWS, now
    ),
    case("convert_time_zone", lambda f, c: [f(c.t, "UTC", TOKYO), f(c.tz, "+02:00")]),
    *only("convert_timezone", lambda f, c: f(PARIS, c.tz)),
    case("replace_time_zone", lambda f, c: [f(c.tz), f(c.ms, TOKYO), f(c.tz, PARIS)]),
    *only("from_utc_timestamp to_utc_timestamp", lambda f, c: [f(c.t, PARIS), f(c.tz, TOKYO)]),
    case(
        "strftime",
        lambda f, c: [f(x) for x in (c.t, c.tz, c.d, c.clock, c.ms)],
        lambda f, c: [f(c.t, FORMAT), f(c.tz, "%z|%:z|%Z|%+|%s"), f(c.clock, "%H.%M")],
    ),
    *only("date_format", lambda f, c: [f(c.t), f(c.d, "%A %B")]),
    case("to_date", lambda f, c: f(c.text.left(10), "%Y-%m-%d")),
    case(
        "to_datetime",
        lambda f, c: [f(c.text, f"%Y-%m-%d %H:%M:%S{end}") for end in ["%.f", "%.3f"]],
        lambda f, c: [f(c.offset, "%F %T %z"), f(c.offset, "%F %T %z", TOKYO)],
    ),
    *each("partition_years partition_months partition_days", lambda f, c: [f(c.d), f(c.tz)]),
    case("partition_hours", lambda f, c: f(c.late)),
    case(
        "partition_iceberg_bucket",
        lambda f, c: [f(x, 1000) for x in (c.n, c.text, c.cost, c.d, c.ms)],
    ),
    case("partition_iceberg_truncate", lambda f, c: [f(c.n, 10), f(c.text, 4), f(c.price, 50)]),
    *only(
        "extract_minute_uuid7 extract_hour_uuid7 extract_day_uuid7 extract_month_uuid7",
        lambda f, c: f(c.id),
    ),
]

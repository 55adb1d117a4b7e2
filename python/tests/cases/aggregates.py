"""Aggregates and windows."""

import datetime as dt

from parity import Case
from sample import ROWS, both, case, each_way


def summarised(df, exprs):
    return [df.agg(*exprs), df.groupby("key").agg(*exprs).sort("key")]


def aggregates(names, arguments):
    return each_way(names, arguments, run=summarised)


def as_sets(df, exprs):
    return [[sorted(values) for values in row.values()] for row in df.agg(*exprs).to_pylist()]


def estimates(tr, df):
    """The sketches differ, but each is within a few hundredths of the true value."""
    many = df.where(df["id"] == 1).select(tr.lit([*range(1, 1001)]).alias("x")).explode("x")
    median, ends = many["x"].approx_percentiles(0.5), tr.functions.approx_percentiles
    result = many.agg(median.alias("median"), ends(many["x"], [0.1, 0.9]).alias("ends"))
    found = result["median"], result["ends"][0], result["ends"][1]
    return [result.limit(0), *(result.select((each / 100).round()) for each in found)]


def windowed(names, build):
    return case(names, build, run=lambda df, exprs: df.select("id", *exprs).sort("id"))


def frames(tr, c):
    w = tr.Window
    whole = w().partition_by(c.nothing.is_null())
    up, down = whole.order_by("id"), whole.order_by("id", desc=True)
    first, last = w.unbounded_preceding, w.unbounded_following
    ends = [(-1, 0), (-2, 1), (1, 2), (-3, -1), (first, w.current_row), (first, 1), (-1, last)]
    windows = [
        *(w().partition_by("key"), w().partition_by(["key", c.b]), up),
        *(order.rows_between(*pair) for order in (up, down) for pair in ends),
        *(order.range_between(*pair) for order in (up, down) for pair in ends),
        *(up.rows_between(-1, 1, min_periods=3), up.range_between(-1, 0, min_periods=2)),
        whole.order_by(c.id.cast(tr.DataType.date())).range_between(
            dt.timedelta(-2), dt.timedelta(0)
        ),
    ]
    summaries = c.i.sum(), c.j.mean(), c.i.count(), c.u8.min(), c.j.max()
    return [summary.over(window) for window in windows for summary in summaries]


def ranks(tr, c):
    f, w = tr.functions, tr.Window
    ties = [w().order_by("j"), w().partition_by("key").order_by("j", desc=True, nulls_first=False)]
    return [
        *(f.over(rank(), window) for rank in (f.rank, f.dense_rank) for window in ties),
        f.row_number().over(w().partition_by("key").order_by("j", "id", desc=[True, False])),
    ]


def neighbours(tr, c):
    w = tr.Window().partition_by(c.id > 1).order_by("id")
    near = w.rows_between(-1, 1)
    return [
        *(
            getattr(home, name)(c.i, *args).over(w)
            for home in (tr.functions, tr.Expression)
            for name in ("lag", "lead")
            for args in [(), (2,), (0,), (-1,), (1, tr.lit(99)), (1, c.j)]
        ),
        *(
            getattr(home, name)(c.i, ignore_nulls).over(near)
            for home in (tr.functions, tr.Expression)
            for name in ("first_value", "last_value")
            for ignore_nulls in (False, True)
        ),
    ]


CASES = [
    aggregates("sum", lambda tr, c: [(x,) for x in (c.i8, c.u8, c.f32, c.f, c.g, c.d, c.i + 1)]),
    aggregates("product", lambda tr, c: [(c.j,), (c.i8,), (c.u8 + c.u8,), (c.f32,), (c.id / 2,)]),
    aggregates("mean avg", lambda tr, c: [(c.i8,), (c.u64,), (c.f32,), (c.j,)]),
    aggregates("min max", lambda tr, c: [(x,) for x in (c.i8, c.f, c.d, c.s, c.b, c.at, c.span)]),
    aggregates("count", lambda tr, c: [(c.i,), (c.nothing,), (c.j, "all"), (c.ints, "null")]),
    aggregates("count_distinct approx_count_distinct", lambda tr, c: [(c.j,), (c.key,)]),
    aggregates("var stddev", lambda tr, c: [(c.i,), (c.j, 0), (c.id, 2), (c.d,), (c.f32,)]),
    aggregates("skew median", lambda tr, c: [(c.i8,), (c.j,), (c.id / 2,)]),
    aggregates("percentile", lambda tr, c: [(c.i, 0.3), (c.id, 0), (c.j, 1)]),
    aggregates("bool_and bool_or", lambda tr, c: [(c.b,), (c.c,)]),
    aggregates("any_value", lambda tr, c: [(c.c,), (c.c, True), (c.s,)]),
    aggregates("list_agg", lambda tr, c: [(c.i,), (c.ints,)]),
    aggregates("string_agg", lambda tr, c: [(c.s,), (c.key, ", "), (c.ints,), (c.texts,)]),
    each_way("list_agg_distinct", lambda tr, c: [(c.j,), (c.key,)], run=as_sets),
    case("Expression.sum", lambda tr, c: [c.i.sum() / c.j.count() + 1], run=summarised),
    Case(both("approx_percentiles"), ROWS, estimates),
    windowed("Window Expression.over", frames),
    windowed("functions.over functions.row_number functions.rank functions.dense_rank", ranks),
    windowed(both("lag lead first_value last_value"), neighbours),
]

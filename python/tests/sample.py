"""Rows of many types with their edge values, and shorthands for cases about expressions."""

import datetime as dt
import math
import types
from decimal import Decimal

import pyarrow as pa

from parity import Case

nan, inf = math.nan, math.inf
_WIDTHS = (8, 16, 32, 64)
_VECTOR = pa.list_(pa.float32(), 3)

ROWS = pa.table(
    {
        **{f"i{n}": pa.array([7, -7, 0, None, 3], f"int{n}") for n in _WIDTHS},
        **{f"u{n}": pa.array([7, 2, 0, None, 3], f"uint{n}") for n in _WIDTHS},
        "i": [7, -7, 0, None, 3],
        "j": [2, 2, -3, 1, None],
        "id": [1, 2, 3, 5, 6],
        "f32": pa.array([2.5, -2.5, 0.0, None, nan], pa.float32()),
        "f": [2.5, -2.5, 0.0, None, nan],
        "g": [inf, nan, 0.5, 1.0, -inf],
        "d": pa.array(
            [Decimal("2.50"), Decimal("-2.55"), Decimal(0), None, Decimal("1.01")],
            pa.decimal128(10, 2),
        ),
        "b": [True, False, True, None, False],
        "c": [None, None, False, True, True],
        "s": ["a", "12", "", None, "é1.5"],
        "key": ["a", "a", "b", "b", None],
        "digits": ["1", " 2", "-3", None, "4"],
        "blob": [b"a", b"12", b"", None, b"xyz"],
        "nothing": pa.nulls(5),
        "date": [
            *(dt.date(2020, 1, 31), dt.date(1969, 1, 1), dt.date(1970, 1, 1)),
            *(None, dt.date(2024, 2, 29)),
        ],
        "at": [
            *(dt.datetime(2020, 1, 31, 3), dt.datetime(1969, 1, 1, 1), dt.datetime(1970, 1, 1)),
            *(None, dt.datetime(2024, 2, 29, 0, 0, 1, 500_000)),
        ],
        "time": [dt.time(1), dt.time(2, 3, 4, 5), dt.time(0), None, dt.time(23)],
        "span": [
            *(dt.timedelta(1), dt.timedelta(hours=-5), dt.timedelta(0)),
            *(None, dt.timedelta(seconds=1.5)),
        ],
        "ints": [[3, 1, None, 3], [], [None], None, [5]],
        "bytes": pa.array([[100, 100, None], [], [None], None, [5]], pa.list_(pa.int8())),
        "floats": [[1.5, inf, None, -1.0], [], [None], None, [nan]],
        "texts": [["b", "a", None, "b"], [], [None], None, ["x"]],
        "truths": [[True, None], [], [None], None, [False, True]],
        "lists": [[[1], None, [2, None]], [], [None], None, [[]]],
        "v": pa.array([[1, 2, 3], [0, 0, 0], [1, 0, -1], None, [2, 2, 2]], _VECTOR),
        "w": pa.array([[3, 2, 1.5], [1, 0, 0], [1, 5, 2], [1, 1, 1], [0, 1, None]], _VECTOR),
        "record": [
            *({"x": 1, "y": "a"}, {"x": None, "y": "b"}, {"x": 3, "y": None}),
            *(None, {"x": 5, "y": "e"}),
        ],
        "pairs": pa.array(
            [[("a", 1), ("b", None)], [], [("b", 2)], None, [("a", 5)]],
            pa.map_(pa.string(), pa.int64()),
        ),
    }
)


def columns(engine):
    """Return an object with each column of ROWS as an attribute."""
    return types.SimpleNamespace(**{name: engine.col(name) for name in ROWS.column_names})


def numbered(exprs):
    return [expr.alias(f"#{place}") for place, expr in enumerate(exprs)]


def case(names, build, run=lambda df, exprs: df.select(*exprs)):
    """Return a case of many expressions in one query. build gets the engine and `columns`."""

    def together(engine, df):
        exprs = build(engine, columns(engine))
        return [[expr.name() for expr in exprs], run(df, numbered(exprs))]

    return Case(names, ROWS, together)


def both(names):
    """Return the names as those of functions and of methods."""
    return " ".join(f"functions.{name} Expression.{name}" for name in names.split())


def each_way(names, arguments, **options):
    """Return a case that calls functions and their methods on each list of arguments."""

    def build(engine, c):
        calls = [(name, args) for name in names.split() for args in arguments(engine, c)]
        functions = [getattr(engine.functions, name)(*args) for name, args in calls]
        return functions + [getattr(args[0], name)(*args[1:]) for name, args in calls]

    return case(both(names), build, **options)

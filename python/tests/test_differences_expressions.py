"""Where Daft would corrupt a value, Tailrace raises; and decimals and NOT IN follow SQL."""

import datetime as dt
from decimal import Decimal

import daft
import pyarrow as pa
import pytest

import tailrace
from sample import ROWS, both, columns, nan
from tailrace.exceptions import TailraceError

NAMES = both("cast sum product list_sum negate abs shift_left mean avg is_in").split()
NAMES += ["DataFrame.drop_nan"]

LARGEST = 2**63 - 1


def values(engine, build):
    df = engine.from_arrow(ROWS)
    return df.select(build(engine, columns(engine)).alias("x")).to_pydict()["x"]


@pytest.mark.parametrize(
    ("build", "corrupted"),
    [
        (lambda tr, c: c.i + LARGEST, -LARGEST + 5),
        (lambda tr, c: c.u8 - (c.u8 + c.u8), 249),
        (lambda tr, c: c.i8 * c.i8 * c.i8, 87),
        (lambda tr, c: c.i8.shift_left(tr.lit(7)), -128),
        (lambda tr, c: (c.i * 0 - LARGEST - 1).abs(), -LARGEST - 1),
        (lambda tr, c: c.u8.negate(), None),
        (lambda tr, c: (c.id * 0 + LARGEST).sum(), LARGEST - 4),
        (lambda tr, c: (c.id * 0 + 2**13).product(), 0),
        (lambda tr, c: tr.functions.to_list(c.i, tr.lit(LARGEST)).list_sum(), -LARGEST + 5),
    ],
)
def test_overflow(build, corrupted):
    assert values(daft, build)[0] == corrupted
    with pytest.raises(TailraceError, match=r"overflow|out of range"):
        values(tailrace, build)


@pytest.mark.parametrize(
    ("column", "dtype"),
    [
        (lambda c: c.s, lambda t: t.int64()),
        (lambda c: c.s, lambda t: t.date()),
        (lambda c: c.g, lambda t: t.int64()),
        (lambda c: c.i * 100, lambda t: t.int8()),
        (lambda c: c.i * -1, lambda t: t.uint64()),
    ],
)
def test_a_cast_that_fails(column, dtype):
    assert values(daft, lambda tr, c: column(c).cast(dtype(tr.DataType)))[0] is None
    assert values(tailrace, lambda tr, c: column(c).try_cast(dtype(tr.DataType)))[0] is None
    with pytest.raises(TailraceError, match="cannot cast"):
        values(tailrace, lambda tr, c: column(c).cast(dtype(tr.DataType)))


@pytest.mark.parametrize(
    ("column", "items"),
    [
        *(("i", items) for items in ([7, 3], [7, None], {3}, range(5), range(-9, 5))),
        *(("f", [nan, 2.5]), ("i8", [7, 1000]), ("s", ["a", ""]), ("span", [dt.timedelta(0)])),
        ("date", [dt.date(1970, 1, day) for day in range(1, 9)]),
    ],
)
def test_is_in_agrees_otherwise(column, items):
    def build(tr, c):
        return tr.col(column).is_in(items)

    assert values(tailrace, build) == values(daft, build)


def test_not_in_is_unknown_beside_null():
    def build(tr, c):
        return ~c.id.is_in([c.j, tr.lit(1)])

    assert values(daft, build) == [False, False, True, True, True]
    assert values(tailrace, build) == [False, False, True, True, None]


@pytest.mark.parametrize(
    ("build", "decimal", "double"),
    [
        (lambda tr, c: c.d / 4, Decimal("0.625"), 0.625),
        (lambda tr, c: c.d.mean(), Decimal("0.24"), 0.24),
    ],
)
def test_decimal_quotients_are_doubles(build, decimal, double):
    theirs, ours = values(daft, build)[0], values(tailrace, build)[0]
    assert (type(theirs), theirs) == (Decimal, decimal)
    assert (type(ours), ours) == (float, pytest.approx(double))


def test_decimals_are_not_refused_for_their_types():
    rows = pa.table({"x": pa.array([Decimal("1.5")], pa.decimal128(38, 1))})
    with pytest.raises(daft.exceptions.DaftCoreException):
        daft.from_arrow(rows).select(daft.col("x") * daft.col("x"))
    squares = tailrace.from_arrow(rows).select(tailrace.col("x") * tailrace.col("x"))
    assert squares.to_pydict() == {"x": [Decimal("2.25")]}


def test_a_column_is_no_set_of_values():
    def found(engine, size):
        df = engine.from_pydict({"a": [1, 2], "b": [2, 1]}).into_batches(size)
        return df.select(df["a"].is_in(df["b"])).to_pydict()["a"]

    assert (found(daft, 2), found(daft, 1)) == ([True, True], [False, False])
    with pytest.raises(TailraceError, match='how="semi"'):
        found(tailrace, 2)


def test_lists_and_structs_that_hold_null_compare_as_in_sql():
    def equal(engine):
        df = engine.from_pydict({"l": [[3, None], []], "r": [{"a": 1, "b": None}, {"b": 2}]})
        return df.select(df["l"] == df["l"], df["r"] == df["r"]).to_pylist()[:1]

    assert (equal(daft), equal(tailrace)) == ([{"l": None, "r": None}], [{"l": True, "r": True}])


def test_drop_nan_keeps_null():
    rows = {"x": [1.0, None, nan]}
    assert daft.from_pydict(rows).drop_nan().to_pydict() == {"x": [1.0]}
    assert tailrace.from_pydict(rows).drop_nan().to_pydict() == {"x": [1.0, None]}

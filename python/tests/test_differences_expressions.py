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
NAMES += ["DataFrame.sample", "DataFrame.shuffle", "functions.random_int"]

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


def test_a_column_is_looked_in_whole_and_not_by_batch():
    def found(engine, size):
        df = engine.from_pydict({"a": [1, 2, 3, None], "b": [2, 1, 2, 5]}).into_batches(size)
        among = df["a"].is_in(df["b"])
        marked = df.with_column("found", among).sort("a").to_pydict()["found"]
        return marked, df.where(~among).to_pydict()["a"]

    whole = [True, True, False, None], [3]
    assert found(tailrace, 1) == found(tailrace, 4) == found(daft, 4) == whole != found(daft, 1)


@pytest.mark.parametrize(
    "query",
    [
        lambda tr, df, found: df.agg(found.bool_or()).with_column("k", tr.lit(0)),
        lambda tr, df, found: df.groupby("k").agg(found.cast(tr.DataType.int64()).sum()),
        lambda tr, df, found: df.groupby(found.alias("k")).agg(df["b"].sum()),
        lambda tr, df, found: df.select(
            "k", n=found.cast(tr.DataType.int64()).sum().over(tr.Window().partition_by("k"))
        ),
    ],
    ids=["whole", "groups", "key", "window"],
)
def test_a_column_is_looked_in_within_an_aggregate(query):
    def rows(engine):
        df = engine.from_pydict({"k": [0, 0, 1, 1], "a": [1, 2, 3, 5], "b": [2, 1, 2, 5]})
        return query(engine, df, df["a"].is_in(df["b"])).sort("k").to_pydict()

    assert rows(tailrace) == rows(daft)


def test_the_column_that_is_looked_in_is_computed_once():
    df = tailrace.range(100).select(u=tailrace.functions.uuid())
    assert df.where(df["u"].is_in(df["u"])).count_rows() == 100


@pytest.mark.parametrize(
    "draw",
    [
        lambda tr, df: df.sample(0.5, seed=1),
        lambda tr, df: df.shuffle(seed=1),
        lambda tr, df: df.select(tr.functions.random_int(0, 1000, seed=1)),
    ],
)
def test_seeded_draws_do_not_depend_on_batches(draw):
    def drawn(engine, size):
        return draw(engine, engine.range(40).into_batches(size)).to_pydict()

    assert drawn(tailrace, 3) == drawn(tailrace, 40) != drawn(daft, 40)


def test_a_fraction_is_of_all_rows_and_not_of_each_batch():
    sizes = [e.range(30).into_batches(3).sample(0.5).count_rows() for e in (daft, tailrace)]
    assert sizes == [20, 15]

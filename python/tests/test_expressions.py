"""What comparing with Daft cannot show: size, cost, mistakes, and inputs that Daft gets wrong."""

import contextlib
import datetime as dt
import functools
import io
import operator
import pickle
import random
from decimal import Decimal

import daft
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tailrace as tr
from sample import ROWS, columns
from tailrace import DataType, Window, col, element, functions, lit
from tailrace.exceptions import TailraceError

c = columns(tr)


def values(expr):
    return tr.from_arrow(ROWS).select(expr.alias("x")).to_pydict()["x"]


def repeated(step, start, times):
    return functools.reduce(lambda expr, _: step(expr), range(times), start)


def test_a_thousand_operators_deep():
    deep = repeated(lambda x: x + 1, c.i, 1000)
    assert values(pickle.loads(pickle.dumps(deep))) == [1007, 993, 1000, None, 1003]
    assert repr(deep).endswith("] + lit(1)")
    either = functools.reduce(lambda x, n: x | (c.i == n), range(1000), lit(False))
    assert values(either) == [True, False, True, None, True]


def test_a_thousand_branches():
    choice = functools.reduce(
        lambda x, n: x.when(c.i == n, -n), range(1000), functions.when(False, 0)
    )
    assert values(choice) == [-7, None, 0, None, -3]


def test_too_large_is_refused():
    with pytest.raises(TailraceError, match="levels deep"):
        values(repeated(lambda x: ~x, c.b, 10_001))
    with pytest.raises(TailraceError, match="expands to more than"):
        values(repeated(lambda x: x + x, c.f, 60))


@pytest.mark.parametrize(
    ("step", "start", "expected"),
    [
        (lambda x: x.clip(-1, 1), c.f.fill_nan(0.5), [1, -1, 0, None, 0.5]),
        (lambda x: functions.when(x, False).otherwise(True), c.b, [True, False, True, None, False]),
        (lambda x: x.between(True, True), c.b, [True, False, True, None, False]),
        (lambda x: lit([1, 0]).get(x, 0), c.id % 2, [1, 0, 1, 1, 0]),
    ],
)
def test_an_argument_used_twice_does_not_double_at_each_level(step, start, expected):
    assert values(repeated(step, start, 100)) == expected


def test_an_argument_used_twice_within_a_lambda():
    clipped = repeated(lambda x: x.clip(0.0, 2.0), element(), 50)
    assert values(c.ints.list_map(clipped)) == [[2, 1, None, 2], [], [None], None, [2]]


@pytest.mark.parametrize(
    "build",
    [
        lambda x: x.clip(0.0, 1.0),
        lambda x: functions.when(x > 1, 1).otherwise(0),
        lambda x: x.var(2),
        lambda x: x.skew().over(Window().partition_by("key")),
        lambda x: repeated(lambda y: y.clip(0.0, 9.0), x, 30),
    ],
)
def test_a_function_runs_once_for_each_row(build, tmp_path):
    log = tmp_path / "calls"

    def noted(n):
        with log.open("a") as file:
            print(n, file=file)
        return float(n)

    values(build(c.id.apply(noted, float)))
    assert sorted(map(int, log.read_text().split())) == ROWS["id"].to_pylist()


def test_a_random_argument_is_drawn_once():
    draw = functions.random_int(0, 1)
    df = tr.from_pydict({"n": list(range(2000))})
    df = df.select(functions.when(draw == 0, 0).otherwise(1), lit([5]).get(draw, 7).alias("got"))
    assert set(df.to_pydict()["got"]) == {5, 7}


def test_a_seed_repeats_the_draws():
    df = tr.from_pydict({"n": list(range(6000))})
    first, again, other = (
        df.select(functions.random_int(1, 6, seed)).to_pydict()["random_int"] for seed in (1, 1, 2)
    )
    assert first == again != other
    assert all(850 < first.count(face) < 1150 for face in range(1, 7))


@pytest.mark.parametrize(
    ("test", "pushed"),
    [(c.i8 < 127, "i8 < 127"), (c.f32 >= 2.5, "f32 >= 2.5"), (c.s.is_in(["a", "b"]), "s IN (")],
)
def test_a_comparison_reaches_the_scan(test, pushed, tmp_path):
    pq.write_table(ROWS.select(["i8", "f32", "s"]), tmp_path / "rows.parquet")
    with contextlib.redirect_stdout(io.StringIO()) as shown:
        tr.read_parquet(str(tmp_path / "rows.parquet")).where(test).explain(show_all=True)
    assert any("Scan" in line and pushed in line for line in shown.getvalue().splitlines())


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (c.date - dt.date(2020, 1, 1), dt.date(2020, 1, 31) - dt.date(2020, 1, 1)),
        (c.date.cast(str), dt.date(2020, 1, 31).isoformat()),
        (c.f * -0.0 == 0, True),
        ((c.d + 1).fill_null(1).product(), Decimal("-10.91")),
        (c.g.min(), float("-inf")),
        (c.ints.list_map(element() + c.i), [10, 8, None, 10]),
        (c.ints.list_filter(element() >= c.j), [3, 3]),
        (c.i.pow(c.j), 49),
        (c.i.is_in([]), False),
        (c.j.is_in(c.ints), False),
        (c.u64.hash() & 0, 0),
        (c.i.negate().hamming_distance(c.i), 63),
        (lit(b"abc").slice(0, -1), b"ab"),
        (lit("dörte")[1:-1], "ört"),
        (c.i.sum().over(Window()), 3),
    ],
)
def test_what_daft_refuses_or_gets_wrong(expr, expected):
    assert values(expr)[0] == expected


@pytest.mark.parametrize(
    ("expr", "message"),
    [
        (c.i // 0, "division by zero"),
        (c.i % (c.i - c.i), "division by zero"),
        (c.s.list_sum(), "list_sum: it needs a list, not VARCHAR"),
        (c.i.fill_null([1]), "cannot mix BIGINT and BIGINT"),
        (c.i.sum().sum(), "aggregate is not allowed"),
        (c.ints.explode().sum(), "cannot be exploded"),
        (functions.rank(), r"needs a window: add \.over"),
        ((c.i.sum() + 1).over(Window()), "over needs an aggregate"),
        (c.i.sum().over(Window().order_by("id").rows_between(1, -1)), "a frame cannot start"),
        (element() + 1, r"element\(\)"),
        (c.record["z"], 'unknown field "z"'),
        (c.i.hash(hash_function="md5"), "must be xxhash"),
        (functions.seq(c.i), "must not be negative"),
        (c.s.cast(DataType.fixed_size_binary(1)), "another length"),
        (c.v.as_tensor(DataType.float32()).as_tensor(DataType.float32(), (1, 3)), "another shape"),
    ],
)
def test_mistakes(expr, message):
    with pytest.raises(TailraceError, match=message):
        values(expr)


def test_an_expression_is_neither_true_nor_iterable():
    with pytest.raises(ValueError, match="write &"):
        _ = 0 < col("x") < 1
    with pytest.raises(TypeError, match="not iterable"):
        list(col("x"))


def test_values_of_numpy_and_arrow_are_taken_as_pythons():
    assert values(c.ints.get(np.int64(1))) == [1, None, None, None, None]
    for others in (pa.array([1, 5]), pa.chunked_array([[1], [5]]), np.array([1, 5])):
        assert values(c.id.is_in(others)) == [True, False, False, True, False]


def test_lists_and_structs_that_hold_null_compare_as_in_daft():
    r = random.Random(0)

    def value(kind):
        if r.random() < 0.2:
            return None
        if kind == "list":
            return [value("int") for _ in range(r.randint(0, 3))]
        if kind == "struct":
            return {"x": value("int"), "y": value("list")}
        if kind == "deep":
            return [value("struct") for _ in range(r.randint(0, 2))]
        return r.randint(0, 1)

    for kind in "list", "struct", "deep":
        rows = pa.table({side: [value(kind) for _ in range(300)] for side in "ab"})
        for name in "eq", "ne", "lt", "le", "gt", "ge":
            compare = getattr(operator, name)
            theirs, ours = (
                e.from_arrow(rows).select(compare(e.col("a"), e.col("b"))).to_pydict()
                for e in (daft, tr)
            )
            assert ours == theirs, (kind, name)


def test_a_percentile_of_lists_is_of_all_their_elements():
    rows = {"g": [1, 1, 2, 3, 4], "l": [[1, 2, None], [10], [5], None, []]}

    def found(e):
        both = e.col("l").median(), e.col("l").percentile(0.75).alias("high")
        return e.from_pydict(rows).groupby("g").agg(*both).sort("g").to_pydict()

    assert found(tr) == found(daft)

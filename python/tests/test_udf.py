"""What Python functions compute, and how their errors and output reach the user."""

import asyncio
import json
import logging
import os
import random
import sys
import threading
import traceback
from collections.abc import AsyncIterator

import numpy as np
import pytest

import tailrace as tr
from tailrace.errors import RetryAfterError
from tailrace.exceptions import BadRowsWarning, TailraceError
from tailrace.functions import when

x = tr.col("x")


def numbers(count):
    return tr.from_pydict({"x": list(range(count))})


def values(df, expression):
    return df.select(expression.alias("result")).to_pydict()["result"]


@pytest.fixture
def seen(tmp_path):
    """Return a function that gives back its argument, and one that lists what it has been given."""
    log = tmp_path / "calls"
    log.touch()

    @tr.func
    def note(value: int) -> int:
        with log.open("a") as file:
            print(value, file=file)
        return value

    return note, lambda: sorted(map(int, log.read_text().split()))


def test_rows_keep_their_order_through_a_chain():
    @tr.func
    def text(n: int) -> str:
        return "ab" * (n % 11) + str(n)

    @tr.func.batch(return_dtype=int)
    def size(texts):
        return np.array([len(each) for each in texts])

    count = 70_001
    result = numbers(count).select(x, size(text(x)).alias("size")).to_pydict()
    assert result["x"] == list(range(count))
    assert result["size"] == [len(text(n)) for n in range(count)]


def test_nested_values_and_nulls_survive_large_batches():
    def nested(n):
        return {"list": [str(n) * 4] * (n % 3), "n": n if n % 5 else None} if n % 7 else None

    dtype = tr.DataType.struct(
        {"list": tr.DataType.list(tr.DataType.string()), "n": tr.DataType.int64()}
    )
    first = numbers(20_000).with_column("y", x.apply(nested, dtype))
    both = first.with_column("z", tr.col("y").apply(lambda y: y, dtype)).to_pydict()
    assert both["y"] == both["z"] == [nested(n) for n in range(20_000)]


def test_runs_once_for_a_row_and_after_filters_and_limits(seen):
    note, calls = seen
    df = numbers(5000).with_column("y", note(x)).where(x % 2 == 1).limit(3)
    assert values(df, tr.col("y") + tr.col("y")) == [2, 6, 10]
    assert calls() == [1, 3, 5]


def test_never_runs_on_a_branch_not_taken(seen):
    note, calls = seen
    assert values(numbers(9), when(x > 6, note(x)).otherwise(-1)) == [-1] * 7 + [7, 8]
    assert calls() == [7, 8]


def test_unnest_calls_once(seen):
    note, calls = seen

    @tr.func(unnest=True)
    def pair(n: int) -> tuple[int, int]:
        return note(n), -n

    assert numbers(3).select(pair(x)).to_pydict() == {"_0": [0, 1, 2], "_1": [0, -1, -2]}
    assert calls() == [0, 1, 2]


def test_a_limit_over_a_slow_filter_wastes_little(seen):
    note, calls = seen

    @tr.func
    def slow(n: int) -> bool:
        threading.Event().wait(0.06)
        return note(n) >= 0

    assert values(numbers(10_000).where(slow(x)).limit(2), x) == [0, 1]
    assert len(calls()) < 16 * os.cpu_count()


def test_batches_are_full_or_bounded_in_bytes():
    def lengths(df, **options):
        return values(
            df, tr.func.batch(return_dtype=int, **options)(lambda s: [len(s)] * len(s))(x)
        )

    assert lengths(numbers(12_000), batch_size=5000) == [5000] * 10_000 + [2000] * 2000
    assert max(lengths(tr.from_pydict({"x": [b"." * 2**20] * 24}))) <= 4


def test_objects_and_tensors_pass_between_functions():
    class Box:
        def __init__(self, n):
            self.n = n

    @tr.func
    def pack(n: int) -> Box:
        return Box(n)

    @tr.func(return_dtype=tr.DataType.tensor(tr.DataType.float32()))
    def square(box):
        return np.full((box.n, box.n), 0.5)

    @tr.func
    def total(tensor) -> float:
        return tensor.sum()

    assert values(numbers(4), total(square(pack(x)))) == [0, 0.5, 2, 4.5]


def test_coroutines_wait_together_up_to_their_bound():
    @tr.cls(max_concurrency=10)
    class Gate:
        def __init__(self):
            self.inside, self.full = 0, asyncio.Event()

        async def __call__(self, n: int) -> int:
            self.inside += 1
            if (inside := self.inside) == 10:
                self.full.set()
            await asyncio.wait_for(self.full.wait(), 30)
            await asyncio.sleep(0.001)
            self.inside -= 1
            return inside

        @tr.method.batch(return_dtype=int, batch_size=2)
        async def many(self, ns):
            return [await self(0)] * len(ns)

    assert max(values(numbers(200), Gate()(x))) == 10
    assert max(values(numbers(200), Gate().many(x))) == 10


def test_async_generator():
    @tr.func
    async def upto(n: int) -> AsyncIterator[int]:
        for each in range(n):
            yield each

    assert values(numbers(3), upto(x)) == [None, 0, 0, 1]


class Refused(Exception):
    def __init__(self, code, *, lock):
        super().__init__(f"code {code}")
        self.code, self.lock = code, lock


@pytest.mark.parametrize("is_async", [False, True])
def test_an_exception_keeps_its_type_cause_traceback_and_row(is_async):
    def check(n):
        try:
            return {0: 0, 1: 1}[n]
        except KeyError as error:
            raise Refused(n, lock=threading.Lock()) from error

    async def later(n):
        return check(n)

    with pytest.raises(Refused, match="code 2") as caught:
        values(numbers(3), tr.func(later if is_async else check, return_dtype=int)(x))
    assert caught.value.code == 2
    assert isinstance(caught.value.__cause__, KeyError)
    shown = "".join(traceback.format_exception(caught.value))
    assert "in check\n    raise Refused(n, lock=threading.Lock()) from error" in shown
    assert "called with x=2" in shown


async def exit_later(_):
    sys.exit(4)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (
            lambda: tr.func(lambda n: [n] if n == 2 else n, return_dtype=int),
            TypeError,
            r"(?s)\[2\].*x=2",
        ),
        (lambda: tr.func(lambda n: n * 100, return_dtype=tr.DataType.int8()), TypeError, "200"),
        (
            lambda: tr.func(lambda n: next(iter(())), return_dtype=int),
            StopIteration | RuntimeError,
            "",
        ),
        (lambda: tr.func(lambda n: sys.exit(3), return_dtype=int), TailraceError, "SystemExit: 3"),
        (lambda: tr.func(exit_later, return_dtype=int), TailraceError, "SystemExit: 4"),
        (lambda: tr.func.batch(return_dtype=int)(lambda s: [1, 2]), TypeError, "3 rows need"),
        (lambda: tr.func.batch(return_dtype=int)(lambda s: None), TypeError, "expected a Series"),
        (lambda: tr.func.batch(return_dtype=int)(lambda s: np.full(3, 1e30)), TypeError, "fit"),
    ],
)
def test_wrong_results_are_errors(make, error, message):
    with pytest.raises(getattr(error, "__args__", error), match=message or None):
        values(numbers(3), make()(x))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tr.func(lambda n: n), "return type hint"),
        (lambda: tr.func(abs, return_dtype=int, unnest=True), "needs a struct"),
        (lambda: tr.func(abs, return_dtype=int, max_concurrency=2), "async"),
        (lambda: tr.func(on_error="skip"), "on_error"),
        (lambda: tr.func(on_error="raise", rejects="bad.jsonl"), "rejects"),
        (lambda: tr.func.batch(return_dtype=int, batch_size=0), "batch_size"),
        (lambda: tr.cls(gpus=1.5), "whole number"),
        (lambda: tr.cls(max_concurrency=0), "max_concurrency"),
        (lambda: tr.func(threading.Lock().acquire, return_dtype=int)(x), "serializable"),
        (lambda: tr.udaf(dict, return_dtype=int, state=int), "needs the method"),
        (lambda: numbers(1).groupby("x").map_groups(x.apply(abs, int)), "func.batch"),
        (lambda: tr.attach_function(tr.func(abs, return_dtype=int)), "built-in"),
    ],
)
def test_mistakes_are_named_at_once(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_bad_rows_are_counted_logged_and_kept(tmp_path, caplog):
    rejects = tmp_path / "bad.jsonl"

    @tr.func(on_error="log", rejects=rejects)
    def invert(n: int) -> int:
        return "three" if n == 3 else 12 // n

    with pytest.warns(BadRowsWarning, match=r'(?s)2 rows.*function "invert"'):
        assert values(numbers(5), invert(x)) == [None, 12, 6, None, 3]
    kept = {row["text"]: row for row in map(json.loads, rejects.read_text().splitlines())}
    assert sorted(kept) == ["x=0", "x=3"]
    assert kept["x=0"]["reason"].startswith("ZeroDivisionError")
    assert len(caplog.records) == 2
    values(numbers(3).where(x > 0), invert(x))
    assert rejects.read_text() == ""


def test_a_batch_that_fails_is_null_as_a_whole():
    @tr.func.batch(return_dtype=int, batch_size=2, on_error="ignore")
    def invert(ns):
        return [12 // n for n in ns]

    with pytest.warns(BadRowsWarning, match="2 rows"):
        assert values(numbers(4), invert(x)) == [None, None, 6, 4]


def test_only_the_row_that_fails_is_retried(seen):
    note, calls = seen

    def flaky(n):
        if note(n) == 1 and calls().count(1) < 3:
            raise ConnectionError if calls().count(1) == 1 else RetryAfterError(0)
        return n

    assert values(numbers(3), tr.func(flaky, return_dtype=int, max_retries=2)(x)) == [0, 1, 2]
    assert calls() == [0, 1, 1, 1, 2]


def test_output_and_logs_reach_the_user(capsys, caplog):
    @tr.func
    def chatty(n: int) -> int:
        print("row é", n)
        print("no newline", end="", file=sys.stderr)
        logging.getLogger("mine").info("took %d", n, extra={"row": n})
        logging.getLogger("mine").debug("hidden")
        return n

    caplog.set_level(logging.INFO, "mine")
    values(numbers(1), chatty(x))
    assert capsys.readouterr() == ("row é 0\n", "no newline")
    assert [(r.name, r.getMessage(), r.row) for r in caplog.records] == [("mine", "took 0", 0)]


@tr.udaf(return_dtype=int, state=int)
class Squares:
    def aggregate(self, ns):
        return sum(n * n for n in ns if n is not None)

    def combine(self, states):
        return sum(states)

    def finalize(self, state):
        return state


@pytest.mark.parametrize(("rows", "groups"), [(700_000, 3), (20_000, 5000)])
def test_an_aggregate_agrees_with_the_built_in_one(rows, groups):
    rng = np.random.default_rng(rows)
    df = tr.from_pydict({"g": rng.integers(groups, size=rows), "x": rng.integers(99, size=rows)})
    result = df.groupby("g").agg(Squares()(x), (x * x).sum().alias("sum")).to_pydict()
    assert result["x"] == result["sum"]


def test_sql_calls_attached_functions_and_aggregates():
    tr.attach_function(Squares())
    tr.attach_function(tr.func(lambda: random.Random(1).randrange(9), return_dtype=int), "Roll")
    t = numbers(4)
    query = "SELECT squares(x) a, squares(x) FILTER (WHERE x > 9) b, roll() c FROM t"
    assert tr.sql(query, t=t).to_pylist() == [{"a": 14, "b": 0, "c": random.Random(1).randrange(9)}]
    running = tr.sql("SELECT squares(x) OVER (ORDER BY x) s FROM t ORDER BY x", t=t)
    assert running.to_pydict() == {"s": [0, 1, 5, 14]}
    assert t.agg(tr.get_aggregate_function("squares", x)).to_pydict() == {"x": [14]}
    tr.detach_function("roll")
    with pytest.raises(TailraceError, match="roll"):
        tr.sql("SELECT roll()")
    with pytest.raises(TailraceError, match="attach_function"):
        tr.get_function("roll")


def test_a_function_of_elements_keeps_its_batch_size_and_names_the_one_at_fault():
    df = tr.from_pydict({"x": [[*range(7)], None, [], [7, 8, 9]]})
    sizes = tr.func.batch(return_dtype=int, batch_size=3)(lambda v: [len(v)] * len(v))
    assert max(df.select(x.list_map(sizes(tr.element())).list_max().max()).to_pydict()["x"]) == 3
    plus = tr.func.batch(return_dtype=int, batch_size=3)(lambda v: [n + 1 for n in v])
    results = df.select(x.list_map(plus(tr.element()))).to_pydict()["x"]
    assert results == [[*range(1, 8)], None, [], [8, 9, 10]]
    inverse = tr.func(lambda n: 1 / n, return_dtype=float)
    with pytest.raises(ZeroDivisionError, match=r"element\(\)=0"):
        df.select(x.list_map(inverse(tr.element()))).collect()


def test_wide_rows_still_fill_an_async_functions_concurrency():
    waiting = []

    @tr.func(max_concurrency=64)
    async def company(image: bytes) -> int:
        waiting.append(None)
        for _ in range(500):
            if len(waiting) < 64:
                await asyncio.sleep(0.01)
        return len(waiting)

    df = tr.from_pydict({"image": [os.urandom(150_000) for _ in range(64)]})
    assert df.select(company(df["image"])).to_pydict() == {"image": [64] * 64}

import asyncio
import warnings
from collections.abc import Iterator
from datetime import date
from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parity import Case

ROWS = pa.table(
    {
        "g": ["a", "b", "a", None, "b", "a"],
        "n": [1, 0, None, 3, 2, 2],
        "f": [0.5, None, -2.75, 8.0, 1.0, 3.5],
        "d": [date(2020, 1, day) for day in range(1, 6)] + [None],
        "l": [[1, None], [], None, [3], [4, 5], [6]],
    }
)


def of_rows(e, df):
    class Parts(TypedDict):
        head: str
        size: int

    @e.func
    def add(a: int, b: int = 10, *, times=1) -> int:
        return -1 if a is None or b is None else (a + b) * times

    @e.func
    def same(value) -> str:
        return repr(value)

    @e.func(unnest=True)
    def parts(text: str) -> Parts:
        return text and {"head": text, "size": len(text)}

    @e.func
    def repeat(text: str, count: int) -> Iterator[str]:
        yield from [text] * (count or 0)

    @e.func
    async def later(value: float) -> list[float]:
        await asyncio.sleep(0)
        return [value, 1.0]

    n = df["n"]
    return [
        add(n),
        add(5, n),
        add(b=n, a=2, times=3),
        add(add(n), times=e.lit(2)),
        add(1, 2),
        *(same(df[name]) for name in ROWS.column_names),
        parts(df["g"]),
        df.select("n", repeat(df["g"], n)),
        later(df["f"]),
        df.where(add(n) > 10),
        e.func(lambda x: x, return_dtype=e.DataType.int32())(n),
        e.func(lambda x: x, return_dtype=float)(n),
        e.func(lambda x: 6 // x, return_dtype=int, on_error="ignore")(n),
        df["f"].apply(lambda x: x and -x, return_dtype=e.DataType.float32()),
    ]


def of_batches(e, df):
    def batch(fn, dtype=int, **options):
        return e.func.batch(return_dtype=dtype, **options)(fn)

    async def later(values):
        return values

    n = df["n"]
    return [
        batch(lambda a, k: pc.multiply(a.to_arrow(), k))(n, 3),
        batch(lambda a: a.to_pylist(), float)(n),
        batch(lambda a: np.full(len(a), 1.7))(n),
        batch(lambda a: a, e.DataType.int8())(n),
        batch(lambda a: [len(a)] * len(a), batch_size=4)(n),
        batch(lambda a: [7])(n),
        batch(lambda a, b: [a.name() + b.name()] * len(a), str)(n.alias("m"), b=df["g"]),
        batch(later)(n),
        batch(lambda a: np.ones((len(a), 2)), e.DataType.embedding(e.DataType.float32(), 2))(n),
    ]


def of_classes(e, df):
    @e.cls(max_concurrency=1)
    class Scale:
        def __init__(self, factor):
            self.factor = factor

        def __call__(self, value: int) -> int:
            return value and value * self.factor

        @e.method(return_dtype=e.DataType.struct({"twice": e.DataType.int64()}), unnest=True)
        def fields(self, value):
            return {"twice": self(self(value))}

        @e.method.batch(return_dtype=e.DataType.float64())
        def many(self, values):
            return pc.multiply(values.to_arrow(), self.factor)

    scale = Scale(factor=3)
    return [scale(df["n"]), scale(4), scale.fields(df["n"]), scale.many(df["f"])]


def of_aggregates(e, df):
    @e.udaf(return_dtype=float, state={"sum": float, "count": int})
    class Mean:
        def __init__(self, empty):
            self.empty = empty

        def aggregate(self, values, scale):
            present = [value * scale for value in values.to_pylist() if value is not None]
            return {"sum": float(sum(present)), "count": len(present)}

        def combine(self, states):
            return {name: sum(values.to_pylist()) for name, values in states.items()}

        def finalize(self, state):
            return state["sum"] / state["count"] if state["count"] else self.empty

    mean = Mean(-1.0)(df["f"], 2)
    return [df.agg(mean), df.groupby("g").agg(mean, df["n"].sum())]


def of_groups(e, df):
    @e.func.batch(return_dtype=int)
    def present(values, extra):
        return [value for value in values.to_pylist() if value] + extra

    groups = df.groupby("g")
    return [
        groups.map_groups(present(df["n"], [])),
        groups.agg(present(df["n"], [9])),
        groups.map_groups(present(df["n"] + 1, [None]).alias("m")),
    ]


def of_the_older_form(e, df):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):

        @e.udf(return_dtype=e.DataType.int64())
        class Shift:
            def __init__(self, by=1):
                self.by = by

            def __call__(self, values):
                return pc.add(values.to_arrow(), self.by)

        @e.udf(return_dtype=str)
        def spelled(values):
            return [str(value) for value in values.to_pylist()]

    request = e.ResourceRequest(num_cpus=1).with_memory_bytes(5)
    most = e.ResourceRequest.max_resources([request, request.with_num_cpus(2)])
    return [
        Shift.with_init_args(by=5).override_options(batch_size=2)(df["n"]),
        e.sql("SELECT spelled(n) AS s FROM t", t=df),
        (most.num_cpus, most.num_gpus, most.memory_bytes),
    ]


def of_sql(e, df):
    @e.func
    def counted(a: int, b: int) -> int:
        e.metrics.increment_counter("rows")
        return (a or 0) + b

    e.attach_function(counted, "plus")
    result = e.sql("SELECT plus(n, 2) AS m FROM t", t=df).collect()
    e.detach_function("plus")
    return result


def of_elements(e, df):
    @e.func
    def bigger(a: int) -> int:
        return (a or 0) + 1

    @e.func
    def is_odd(a: int) -> bool:
        return bool(a and a % 2)

    return [df["l"].list_map(bigger(e.element())), df["l"].list_filter(is_odd(e.element()))]


CASES = [
    Case("func Expression.list_map Expression.list_filter", ROWS, of_elements),
    Case("func Expression.apply", ROWS, of_rows),
    Case("func", ROWS, of_batches),
    Case("cls method", ROWS, of_classes),
    Case("udaf", ROWS, of_aggregates, ordered=False),
    Case("GroupedDataFrame.map_groups", ROWS, of_groups, ordered=False),
    Case("udf ResourceRequest", ROWS, of_the_older_form),
    Case("attach_function detach_function metrics", ROWS, of_sql),
]

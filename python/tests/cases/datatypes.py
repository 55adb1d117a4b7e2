import datetime as dt
import typing
from decimal import Decimal

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pydantic

from parity import Case

ROWS = pa.table(
    {
        "n": [3, None, -1, 3],
        "f": [1.5, 2.25, None, float("nan")],
        "s": ["Ab", "c,d", None, ""],
        "b": [True, None, False, True],
        "at": [dt.datetime(2024, 2, 29, 1), None, dt.datetime(1999, 1, 1), None],
        "list": [[2, 1], None, [], [None, 5]],
        "span": pa.array([1500, None, -1, 0], pa.duration("ms")),
        "pair": pa.array([b"ab", None, b"\0\xff", b"zz"], pa.binary(2)),
        "half": pa.array(np.array([1.5, 0, 2**-24, -2], "f2"), mask=np.array([0, 1, 0, 0], bool)),
    }
)
PARTS = "size shape timeunit timezone dtype fields precision scale key_type value_type"


class Point(typing.TypedDict):
    x: float
    tags: list[str]


class Person(pydantic.BaseModel):
    name: str
    age: int | None


HINTS = [
    *(bool, int, float, str, bytes, dt.date, dt.time, dt.datetime, dt.timedelta, type(None)),
    *(int | None, int | str, list[int], list, dict[str, float], tuple[int, str], tuple[int, ...]),
    *(Point, Person, np.int8, np.float32, npt.NDArray[np.int32], set[int], object),
]
LISTS = [
    *([], [None], [1, 2.5], [1, True], [1, "a"], [2**63], [(1, "a")], [{"a": 1}, {"b": "x"}]),
    *([{1: 2}], [{}], [[1], [], None], [[]], [[1, 2.0]], [Decimal("1.25"), Decimal("100.5")]),
    *([dt.datetime(2020, 1, 1, tzinfo=dt.UTC)], [dt.date(2020, 1, 1), dt.datetime(2020, 1, 2)]),
    *([dt.time(1)], [dt.timedelta(1), None], [b"a", "a"], [{1, 2}], [np.eye(2), None]),
    *([np.int8(1)], [{"a": {1}}], [Person(name="x", age=None)]),
]


def every_type(e):
    t = e.DataType
    plain = "null bool int8 uint64 float16 float32 string binary uuid date interval python"
    return [
        *(getattr(t, name)() for name in plain.split()),
        *(t.fixed_size_binary(3), t.decimal128(5, 2), t.time("us"), t.duration(e.TimeUnit.s())),
        *(t.timestamp("ms"), t.timestamp("ms", "UTC"), t.list(t.int8), t.struct({})),
        *(t.fixed_size_list(t.int8, 2), t.map(t.string, t.int8), t.struct({"a": t.int8})),
        *(t.extension("x", t.int8, "m"), t.embedding(t.float32, 3), t.tensor(t.int8)),
        *(t.tensor(t.int8, (2, 3)), t.sparse_tensor(t.int8), t.sparse_tensor(t.int8, (2, 3), True)),
    ]


def described(e, df):
    tests = [name for name in dir(e.DataType) if name.startswith("is_")]
    return [
        (
            repr(t),
            [name for name in tests if getattr(t, name)()],
            [str(getattr(t, part, None)) for part in PARTS.split()],
            [t == other for other in every_type(e)],
        )
        for t in every_type(e)
    ]


def inferred(e, df):
    names = ["INT", "BIGINT[]", "DECIMAL(9,2)", "STRUCT(a TEXT)"]
    return [
        *(repr(e.DataType.infer_from_type(hint)) for hint in HINTS),
        *(repr(e.DataType.from_sql(name)) for name in names),
        *(repr(e.DataType.from_arrow_type(field.type)) for field in ROWS.schema),
    ]


def schemas(e, df):
    schema, hint = df.schema(), e.Schema.from_pydict({"n": e.DataType.int8()})
    other = e.Schema.from_field_name_and_types([("x", e.DataType.bool())])
    variants = schema, schema.apply_hints(hint), schema.union(other)
    return [
        df,
        [([repr(field) for field in s], len(s), s == schema, s.column_names()) for s in variants],
        schema == e.Schema.from_pyarrow_schema(ROWS.schema),
    ]


def made(e, df):
    t, series = e.DataType, e.Series
    arrays = [np.arange(6).reshape(2, 3), None]
    return [
        *(series.from_pylist(values) for values in LISTS),
        *(series.from_pylist(arrays, dtype=t.tensor(t.int64, shape)) for shape in [None, (2, 3)]),
        series.from_pylist([np.ones(2, "f4"), None], dtype=t.embedding(t.float32, 2)),
        series.from_pylist([{"a": 1}, None], dtype=t.map(t.string, t.int8)),
        series.from_pylist([1, None], "x", pyobj="force"),
        series.from_numpy(np.arange(3)),
        series.from_numpy(np.eye(2)),
        series.from_pandas(pd.Series([1.5, None])),
    ]


def computed(e, df):
    n, f, s, b, at, lists = (
        e.Series.from_arrow(df.to_arrow()[c], c) for c in ROWS.column_names[:6]
    )
    one = e.Series.from_pylist([2])
    return [
        *(n + f, n * one, n // one, n < f, n == n, ~b, b & b, abs(n), f.sqrt(), f.round(1)),
        *(n.cast(e.DataType.string()), n.is_null(), n.fill_null(one), n.sum(), f.float.is_nan()),
        *(n.sort(), n.sort(descending=True), s.argsort(), n.filter(b), n.slice(1, 3), n[-2:]),
        *(s.str.upper(), s.str.length(), s.str.concat(s), at.dt.year(), lists.list.sort()),
        *(b.if_else(n, n + n), e.Series.concat([n, n]), n.rename("m"), len(n), list(n)),
    ]


def unions(e, df):
    members = {"i": e.DataType.int64(), "s": e.DataType.string()}
    same = df["dense"].as_union(members, [5, 2], e.UnionMode.Dense)
    dtype = df.schema()["sparse"].dtype
    return [df, same, str(dtype.union_mode), dtype.type_ids, repr(dtype.union_fields)]


TAGS, PLACES = pa.array([5, 2, 5], pa.int8()), pa.array([0, 0, 1], pa.int32())
DENSE, SPARSE = [pa.array([1, None]), pa.array(["x"])], [pa.array([1, 2, None]), pa.array("abc")]
UNIONS = pa.table(
    {
        "dense": pa.UnionArray.from_dense(TAGS, PLACES, DENSE, ["i", "s"], [5, 2]),
        "sparse": pa.UnionArray.from_sparse(TAGS, SPARSE, ["i", "s"], [5, 2]),
        "n": [1, None, 3],
    }
)

CASES = [
    Case("UnionMode Expression.as_union", UNIONS, unions),
    Case("DataType TimeUnit", ROWS, described),
    Case("DataType", ROWS, inferred),
    Case("Schema", ROWS, schemas),
    Case("Series", ROWS, made),
    Case("Series", ROWS, computed),
]

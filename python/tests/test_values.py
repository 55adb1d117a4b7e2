import datetime as dt
import pickle
import random
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tailrace as tr
from cases.datatypes import UNIONS
from parity import plain
from tailrace import DataType, Series

LEAVES = [
    (DataType.int8, lambda r: r.randint(-128, 127)),
    (DataType.string, lambda r: "é" * r.randint(0, 20)),
    (DataType.python, lambda r: {r.random()}),
    (DataType.decimal128(20, 2), lambda r: Decimal(r.randint(-(10**19), 10**19)) / 100),
    (DataType.duration("ms"), lambda r: dt.timedelta(milliseconds=r.randint(-(10**9), 10**9))),
    (DataType.fixed_size_binary(3), lambda r: r.randbytes(3)),
    (DataType.embedding(DataType.float64, 2), lambda r: np.array([r.random(), 0])),
    (DataType.tensor(DataType.int64), lambda r: np.full((r.randint(0, 2), 2), r.randint(0, 9))),
    (DataType.tensor(DataType.bool, (1, 2)), lambda r: np.array([[r.random() < 0.5, True]])),
]


def random_type(r, depth):
    """Return a type, and what makes its values, NULL among them."""
    dtype, make = r.choice(LEAVES)
    if depth:
        inner, item = random_type(r, depth - 1)
        dtype, make = r.choice(
            [
                (DataType.list(inner), lambda r: [item(r) for _ in range(r.randint(0, 3))]),
                (DataType.fixed_size_list(inner, 2), lambda r: [item(r), item(r)]),
                (DataType.struct({"a": inner, "b": inner}), lambda r: {"a": item(r), "b": item(r)}),
                (
                    DataType.map(DataType.string, inner),
                    lambda r: [("k", item(r))][: r.randint(0, 1)],
                ),
            ]
        )
    return dtype, lambda r: None if r.random() < 0.2 else make(r)


@pytest.mark.parametrize("seed", range(60))
def test_any_value_comes_back_from_the_engine(seed):
    r = random.Random(seed)
    dtype, make = random_type(r, seed % 3)
    values = [make(r) for _ in range(8)]
    series = pickle.loads(pickle.dumps(Series.from_pylist(values, dtype=dtype)))
    assert plain(series[3:].to_pylist()) == plain(values[3:])
    df = tr.from_pydict({"x": series, "n": list(range(8))}).sort("n", desc=True)
    assert df.schema()["x"].dtype == dtype
    assert plain(df.to_pydict()["x"]) == plain(values[::-1])


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([300], DataType.int8),
        ([2**70], None),
        (["abc"], DataType.list(DataType.string)),
        ([[1]], DataType.fixed_size_list(DataType.int8, 2)),
        ([np.ones(3)], DataType.embedding(DataType.float32, 2)),
        ([np.array([300])], DataType.tensor(DataType.uint8)),
        ([float("nan")], DataType.int64),
    ],
)
def test_a_value_that_does_not_fit_is_refused(values, dtype):
    with pytest.raises((ValueError, TypeError, OverflowError)):
        Series.from_pylist(values, dtype=dtype)


def test_durations_cross_parquet_both_ways(tmp_path):
    rows = pa.table({"took": pa.array([1500, None, -1], pa.duration("ms"))})
    pq.write_table(rows, tmp_path / "in.parquet")
    tr.read_parquet(str(tmp_path / "in.parquet")).write_parquet(str(tmp_path / "out"))
    assert pq.read_table(tmp_path / "out") == rows


def test_a_series_is_an_array_to_others():
    series = Series.from_pandas(pd.Series([1.5, 2.5]))
    assert np.asarray(series).tolist() == pa.array(series).to_pylist() == [1.5, 2.5]


def test_a_schema_escapes_its_names():
    assert "<b>" not in tr.Schema.from_pydict({"<b>": DataType.int8})._repr_html_()


def test_unions_pass_through_operators_and_files(tmp_path):
    rows = UNIONS.append_column(
        "lists", pa.ListArray.from_arrays([0, 1, 1, 3], UNIONS["dense"].chunk(0))
    )
    rows = pa.concat_tables([rows, rows.slice(1)])
    tr.from_arrow(rows).write_parquet(str(tmp_path))
    for df in tr.from_arrow(rows), tr.read_parquet(str(tmp_path)):
        assert df.sort("n").to_arrow().to_pylist() == rows.sort_by("n").to_pylist()
    padded = tr.from_pydict({"n": [7]}).join(tr.from_arrow(UNIONS), on="n", how="left")
    assert padded.to_pylist() == [{"n": 7, "dense": None, "sparse": None}]


def test_plain_values_cross_as_they_do_in_arrow():
    r = random.Random(0)
    floats = [-0.0, 5e-324, float("inf"), float("-inf"), float("nan")]
    floats += [r.uniform(-1, 1) * 10 ** r.randint(-30, 30) for _ in range(20)]
    columns = {
        pa.bool_(): [True, False],
        pa.int8(): [-128, 127],
        pa.int64(): [-(2**63), 2**63 - 1],
        pa.uint64(): [2**63, 2**64 - 1],
        pa.float32(): floats,
        pa.float64(): floats,
        pa.string(): ["", " a ", "NULL", '\0<\u2028\\"😀'],
        pa.date32(): [dt.date.min, dt.date.max, dt.date(1969, 12, 31)],
    }
    for arrow, values in columns.items():
        rows = pa.table({"x": pa.array([*values, None], arrow)})
        assert repr(tr.from_arrow(rows).to_pydict()) == repr(rows.to_pydict())
        constants = tr.range(1).select(**{str(i): tr.lit(v) for i, v in enumerate([*values, None])})
        assert repr([*constants.to_arrow().to_pylist()[0].values()]) == repr([*values, None])
    assert tr.from_pydict({"s": ["a" * 2**21]}).to_pylist() == [{"s": "a" * 2**21}]
    with pytest.raises(UnicodeEncodeError):
        tr.lit("\ud800")

"""Frames to and from real Spark."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from pyspark.ml.linalg import DenseVector, SparseVector, VectorUDT
from pyspark.sql import functions

import tailrace as tr
from tailrace.exceptions import TailraceError

ROWS, PART_SIZE = 20_000, 200_000  # Several parts.
START = dt.datetime(2024, 2, 29, 1, 2, 3, 456789, dt.UTC)


def orders(ids):
    def gappy(values, every, kind=None):
        return pa.array(values, kind, mask=ids % every == 0)

    return pa.table({
        "day": gappy((ids % 20_000).astype(np.int32), 13).cast(pa.date32()),
        "id": ids,
        "moment": gappy(ids * 1_000_003, 17).cast(pa.timestamp("us", "UTC")),
        "note": gappy(np.char.multiply("é", ids % 3), 5, pa.large_string()),
        "paid": gappy(ids % 2 == 0, 11),
        "price": gappy(ids, 3).cast(pa.decimal128(38, 18)),
        "weight": gappy(ids / 7, 7),
    })  # fmt: skip


ORDERS = orders(np.random.default_rng(1).permutation(ROWS))


def test_a_round_trip_keeps_order_types_and_nulls(spark, tmp_path):
    before = tr.bytes_exchanged()
    there = (
        tr.from_arrow(ORDERS).to_frame().to_spark(spark, tmp_path / "to [1]", part_size=PART_SIZE)
    )
    parts = json.loads((tmp_path / "to [1]/_manifest.json").read_text())["parts"]
    assert len(parts) > 2
    assert [part["offset"] for part in parts[1:]] == np.cumsum([p["rows"] for p in parts])[
        :-1
    ].tolist()
    assert there.select("id").toArrow()["id"] == ORDERS["id"]
    assert "Exchange" not in there._jdf.queryExecution().executedPlan().toString()
    assert tr.from_spark(there, tmp_path / "from").to_arrow() == ORDERS
    assert tr.bytes_exchanged() == before
    assert spark.conf.get("spark.sql.parquet.outputTimestampType") == "INT96"


def test_a_typed_dataset_in_java(spark, tmp_path):
    tr.from_arrow(ORDERS).to_frame().write_spark(tmp_path / "in", part_size=PART_SIZE)
    spark._jvm.RoundTrip.run(spark._jsparkSession, str(tmp_path / "in"), str(tmp_path / "out"))
    expected = ORDERS.set_column(1, "id", pa.array(ORDERS["id"].to_numpy() + 1))
    assert tr.read_spark(tmp_path / "out").to_arrow() == expected


def test_every_type(spark):
    columns = {
        "tinyint": (pa.int8(), -128),
        "smallint": (pa.int16(), 300),
        "int": (pa.int32(), 2**31 - 1),
        "float": (pa.float32(), 0.5),
        "decimal(7,2)": (pa.decimal128(7, 2), Decimal("-12.30")),
        "binary": (pa.binary(), b"\0\xff"),
        "date": (pa.date32(), dt.date(1500, 1, 1)),
        "timestamp": (pa.timestamp("us", "UTC"), START),
        "timestamp_ntz": (pa.timestamp("us"), START.replace(tzinfo=None)),
        "array<bigint>": (pa.list_(pa.int64()), [1, None]),
        "map<string,double>": (pa.map_(pa.string(), pa.float64()), [("a", None), ("b", 1)]),
        "struct<x:int>": (pa.struct({"x": pa.int32()}), {"x": None}),
    }
    table = pa.table(
        {f"c {i}": pa.array([v, None], t) for i, (t, v) in enumerate(columns.values())}
    )
    frame = tr.from_arrow(table).to_frame()
    there = frame.to_spark(spark)
    assert [kind for _, kind in there.dtypes] == list(columns)
    back = tr.from_spark(there)
    assert (back.schema(), back.to_pydict()) == (frame.schema(), frame.to_pydict())
    assert tr.from_spark(frame[:0].to_spark(spark)).shape == (0, len(columns))


def test_the_order_of_sparks_partitions_is_kept(spark):
    numbers = spark.range(1000, numPartitions=12).sort(functions.desc("id"))
    assert tr.from_spark(numbers).to_pydict() == {"id": list(range(999, -1, -1))}


def test_the_index_column(spark):
    frame = tr.from_pydict({"x": list("abcdefgh")}).to_frame()
    there = frame.to_spark(spark, index=True)
    assert there.dtypes == [("__INDEX", "double"), ("x", "string")]
    assert there.first().asDict() == {"__INDEX": 1.0, "x": "a"}
    for table in (there, there.sort(functions.desc("x")), there.repartition(3)):
        assert tr.from_spark(table).to_pydict() == frame.to_pydict()
    with pytest.raises(TailraceError, match='"__INDEX" lacks 3'):
        tr.from_spark(there.where("x != 'c'"))
    with pytest.raises(TailraceError, match='"__INDEX" has 2 twice'):
        tr.from_spark(there.union(there.where("x = 'b'")))


def test_vectors_reach_spark_as_its_own(spark):
    dense, sparse = np.array([[1.0, 2.0], [0.0, 4.0]]), scipy.sparse.eye_array(2, 5, k=3)
    frames = [
        tr.Matrix.from_numpy(dense).to_vectors("d"),
        tr.Matrix.from_scipy(sparse).to_vectors("s"),
    ]
    frame = frames[0].cbind(frames[1])
    there = frame.to_spark(spark)
    assert [field.dataType for field in there.schema] == [VectorUDT(), VectorUDT()]
    assert tuple(there.collect()[1]) == (DenseVector([0, 4]), SparseVector(5, {4: 1}))
    back = tr.from_spark(there)
    assert back.schema() == frame.schema()
    assert_array_equal(back.to_matrix().to_numpy(), np.hstack([dense, sparse.toarray()]))


def test_sparks_vectors_of_both_kinds(spark):
    rows = [(1, DenseVector([1, 0, 3])), (2, SparseVector(3, {1: 5})), (3, None)]
    frame = tr.from_spark(spark.createDataFrame(rows, ["label", "features"]))
    expected = [[1, 1, 0, 3], [2, 0, 5, 0], [3, np.nan, np.nan, np.nan]]
    assert_array_equal(frame.to_matrix().to_numpy(), expected)
    with pytest.raises(TailraceError, match=r'"features", row 1: the vector has 1 elements'):
        tr.from_spark(
            spark.createDataFrame([rows[0], (2, DenseVector([1]))], ["label", "features"])
        )


def test_what_would_lose_its_type_is_refused(spark):
    with pytest.raises(TypeError, match="'wait' holds intervals"):
        tr.from_spark(spark.sql("SELECT array(INTERVAL 1 DAY) AS wait"))
    with pytest.raises(TailraceError, match='"at" has the type TIME'):
        tr.from_pydict({"at": [dt.time(1)]}).to_frame().to_spark(spark)

"""Rows on their way into the engine and out of it."""

import copy
import datetime
import decimal
import multiprocessing
import os
import pickle

import daft
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tailrace as tr
from programs import ENDLESS, eventually, output, usage
from tailrace import _plain
from tailrace.exceptions import BadRowsWarning

LONG = "longer than twelve bytes"
ROWS = [
    {
        "i": i,
        "flag": i % 2 == 0,
        "text": LONG * (i % 3) + str(i),
        "day": datetime.date(2020, 1, 1 + i),
        "price": decimal.Decimal(i) / 4,
        "words": [LONG, None, "a"][: i % 4],
        "pair": {"a": i, "b": [LONG] * (i % 2)},
    }
    for i in range(10)
] + [dict.fromkeys(["i", "flag", "text", "day", "price", "words", "pair"])]
TABLE = pa.Table.from_pylist(ROWS)


def test_polars_and_duckdb_take_our_frames():
    ours = tr.from_arrow(TABLE)
    assert pl.DataFrame(ours).to_dicts() == ROWS
    assert pa.table(duckdb.sql("SELECT * FROM ours")).to_pylist() == ROWS
    assert duckdb.sql("SELECT count(*) FROM ours a JOIN ours b USING (i)").fetchall() == [(10,)]
    assert pa.schema(ours) == pa.table(ours).schema == daft.from_arrow(TABLE).to_arrow().schema


def test_we_take_the_frames_of_polars_and_duckdb():
    assert tr.from_arrow(pl.from_arrow(TABLE)).to_pylist() == ROWS
    assert tr.from_arrow(duckdb.from_arrow(TABLE)).to_pylist() == ROWS
    kinds = pl.DataFrame({"c": ["b", None, LONG]}, {"c": pl.Categorical})
    assert tr.from_arrow(kinds).to_pydict() == {"c": ["b", None, LONG]}
    assert tr.from_pydict({"c": kinds["c"]}).to_pydict() == {"c": ["b", None, LONG]}


@pytest.mark.parametrize(
    "layout",
    [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())],
    ids=str,
)
def test_many_pieces_keep_their_order(layout):
    values = [None if i % 7 == 0 else str(i) * (i % 9) for i in range(150_000)]
    flat = pa.array(values).cast(layout)
    lists = pa.LargeListArray.from_arrays(pa.array(range(len(values) + 1)), flat)
    back = tr.from_arrow(pa.table({"s": flat, "l": lists}).slice(5)).to_arrow()
    assert back["s"].to_pylist() == values[5:]
    assert back["l"].combine_chunks().flatten().to_pylist() == values[5:]


@pytest.mark.parametrize(
    "values", [[-(2**63), 2**63 - 1], [-0.0, float("inf")], [True, False, True], ["é", "", LONG]]
)
def test_arrays_that_are_built_by_hand_are_those_of_arrow(values):
    for column in (values, [None, *values] * 5):
        built = _plain.to_array(column, pa.array(column).type)
        built.validate(full=True)
        assert built == pa.array(column) and repr(built.to_pylist()) == repr(column)


def test_columns_of_every_origin():
    df = tr.from_pydict(
        {
            "numpy": np.array([1.5, 2.5], np.float32),
            "pandas": pd.Series(["a", None]),
            "series": tr.Series.from_pylist([True, None]),
            "chunks": pa.chunked_array([[1], [2]]),
            "objects": [{1}, range(3)],
            "rows": np.eye(2),
        }
    )
    frame = df.to_pandas()
    assert frame["objects"].tolist() == [{1}, range(3)] and frame["numpy"].dtype == np.float32
    assert np.array_equal(np.stack(frame["rows"]), np.eye(2))
    assert df.exclude("rows").to_pylist()[1] == {
        "numpy": 2.5, "pandas": None, "series": None, "chunks": 2, "objects": range(3)
    }  # fmt: skip
    assert tr.from_pandas(frame[["objects"]]).to_pydict() == {"objects": [{1}, range(3)]}
    assert tr.from_pydict({}).to_pydict() == {} and tr.from_pylist([]).to_pylist() == []


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tr.from_pydict({"a": [1], "b": [1, 2]}), "'a' has 1 and 'b' has 2"),
        (lambda: tr.from_pydict({"a": 1}), "'a' must be a list or an array"),
        (lambda: tr.from_pylist([1]), "each row must be a dict"),
        (lambda: tr.from_arrow([]), "at least one table"),
        (lambda: tr.from_arrow([TABLE, TABLE.select(["i"])]), "the one at index 1"),
        (lambda: tr.from_arrow(pa.table([[1], [2]], ["a", "a"])), "two columns are named 'a'"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_source_that_fails_leaves_nothing_behind():
    def tables():
        yield pa.table({"a": np.arange(1_000_000)})
        raise ConnectionError("the source's own")

    before = usage("memory")
    with pytest.raises(ConnectionError, match="the source's own"):
        tr.from_arrow(tables())
    eventually(lambda: usage("memory") <= before and usage("queries") == 0)


def test_collect_runs_once_and_in_place():
    df = tr.sql("SELECT random() AS r FROM range(5)")
    with pytest.raises(RuntimeError, match="count_rows"):
        len(df)
    assert len(list(df)) == 5
    first = df.to_pydict()
    assert df.collect() is df and len(df) == 5
    assert df.select("r").to_pydict() == df.to_arrow().to_pydict() == first
    assert dict(df.metrics.to_pydict()["stats"][0])["rows.out"]["value"] == 5


@pytest.mark.parametrize("method", ["iter_rows", "to_arrow_iter", "iter_partitions"])
def test_an_endless_query_streams_and_ends_with_its_iterator(method):
    rows = getattr(tr.sql(ENDLESS), method)()
    assert len(next(rows)) > 0 and usage("queries") == 1
    del rows
    eventually(lambda: usage("queries") == 0)


def test_a_capsule_streams_too():
    reader = pa.RecordBatchReader.from_stream(tr.sql(ENDLESS))
    assert reader.read_next_batch()["n"][0].as_py() == 0
    reader.close()
    eventually(lambda: usage("queries") == 0)


def test_a_row_arrives_while_the_query_finds_no_more():
    assert next(iter(tr.sql(f"{ENDLESS} WHERE n // 2 + 1 = 1 AND n % 2 = 0"))) == {"n": 0}


def test_a_fast_stream_goes_in_few_messages_and_parts_have_the_size_asked_for():
    df = tr.from_pydict({"n": np.arange(1_000_000)})
    assert sum(1 for _ in df.to_arrow_iter()) < 1_000_000 / 2048 / 2
    assert [len(b) for b in df.into_batches(300_000).to_arrow_iter()] == [300_000] * 3 + [100_000]
    assert [len(p) for p in df.limit(10).into_partitions(3).iter_partitions()] == [4, 3, 3]


def test_uploaded_and_collected_rows_spill_in_order():
    program = """
    import numpy as np, psutil, pyarrow as pa, pytest
    tr.set_execution_config(memory_limit="32MiB")
    n = 12_000_000
    numbers = np.random.default_rng(1).integers(1 << 60, size=n)
    df = tr.from_pydict({"a": numbers}).select(tr.col("a") + 1).collect()
    assert usage("memory") <= 8 << 20 and usage("disk") > 6 * n
    assert np.array_equal(df.to_arrow()["a"], numbers + 1)
    assert psutil.Process(_process.current.process.pid).memory_info().rss < (40 + 48) << 20
    del df
    eventually(lambda: usage("memory") == usage("disk") == 0)
    tr.set_execution_config(spill_limit="10MB")
    with pytest.raises(ValueError, match="spill limit"):
        tr.from_pydict({"a": numbers})
    print(usage("disk"))
    """
    assert output(program) == ["0"]


def test_values_of_ten_megabytes():
    values = [b"", *(os.urandom(10_000_000) for _ in range(3)), None, *[b"x"] * 5000]
    assert tr.from_pydict({"b": values}).select("b").to_pydict() == {"b": values}


@pytest.mark.skipif(not os.environ.get("TAILRACE_LONG"), reason="moves gigabytes")
def test_a_column_of_more_than_two_gibibytes():
    size, rows = 10_000_000, 220
    data = np.repeat(np.arange(rows, dtype=np.uint8), size)
    buffers = [None, pa.py_buffer(np.arange(rows + 1) * size), pa.py_buffer(data)]
    df = tr.from_pydict({"b": pa.Array.from_buffers(pa.large_binary(), rows, buffers)})
    assert all(v.as_py() == bytes([i]) * size for i, v in enumerate(df.to_arrow()["b"]))
    shared = df.limit(1).join(tr.sql(f"FROM range({rows})"), how="cross")
    assert shared.to_arrow()["b"].nbytes >= size * rows


def test_a_pickle_carries_the_rows_to_another_engine():
    df = tr.from_arrow(TABLE).where(tr.col("i") < 2)
    assert pickle.loads(pickle.dumps(df)).to_pylist() == copy.deepcopy(df).to_pylist() == ROWS[:2]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(tr.DataFrame.to_pylist, [df]) == ROWS[:2]


def test_bad_rows_are_a_warning_on_the_users_line(tmp_path):
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n3,4,5\n6,7\n")
    df = tr.sql(f"FROM read_csv('{tmp_path / 'bad.csv'}', on_error => 'skip')")
    with pytest.warns(BadRowsWarning, match=r"skipped 1 bad row\n.*bad\.csv") as caught:
        assert df.to_pydict() == {"a": [1, 6], "b": [2, 7]}
    assert caught[0].filename == __file__


def test_arrow_types_that_we_lack_become_python_objects_at_any_depth():
    wide = pa.array([decimal.Decimal(10) ** 40, None], pa.decimal256(50, 0))
    fields, lists = (
        pa.StructArray.from_arrays([wide], ["d"]),
        pa.ListArray.from_arrays([0, 0, 2], wide),
    )
    table = pa.table({"alone": wide, "fields": fields, "lists": lists})
    df = tr.from_arrow(table)
    assert df.schema()["lists"].dtype == tr.DataType.list(tr.DataType.python())
    assert df.to_pydict() == table.to_pydict()

"""Where files and SQL are not as in Daft, and how much the engines still share."""

import datetime
import decimal

import daft
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parity
import tailrace

NAMES = [
    *(f"DataFrame.write_{kind}" for kind in ("parquet", "csv", "json")),
    *(f"read_{kind}" for kind in ("parquet", "csv", "json")),
    *("sql", "sql_expr"),
]

ROWS = pa.table({"k": [1, 2, None, 2], "s": ["a,b", None, "é", "z"], "x": [1.5, None, -2.0, 0.25]})
KINDS = ["parquet", "csv", "json"]


def agree(build, rows=ROWS):
    parity.check(parity.Case("", rows, build, ordered=False), rows)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("writer", [daft, tailrace])
def test_each_reads_what_the_other_wrote(tmp_path, kind, writer):
    files = getattr(writer.from_arrow(ROWS), f"write_{kind}")(str(tmp_path), partition_cols=["k"])
    assert files.sort("k").exclude("path").to_pydict() == {"k": [1, 2, None]}
    path = f"{tmp_path}/k=2/*.{kind}"

    def read(e, _):
        reader, types = (
            getattr(e, f"read_{kind}"),
            {"x": e.DataType.float32(), "new": e.DataType.int8()},
        )
        all_types = {"s": e.DataType.string(), "x": e.DataType.float64()}
        return [
            reader(path, file_path_column="file", hive_partitioning=True),
            reader(path, schema=types),
            reader(path, infer_schema=False, schema=all_types),
            reader(path).where("x > 5"),
        ]

    agree(read)


@pytest.mark.parametrize("kind", KINDS)
def test_a_second_write_needs_a_mode(tmp_path, kind):
    def write(engine, **options):
        path = str(tmp_path / engine.__name__)
        getattr(engine.from_arrow(ROWS), f"write_{kind}")(path, **options)
        return getattr(engine, f"read_{kind}")(f"{path}/*.{kind}").count_rows()

    assert [write(daft), write(daft), write(tailrace)] == [4, 8, 4]
    with pytest.raises(ValueError, match="mode"):
        write(tailrace)
    for engine in daft, tailrace:
        assert [write(engine, write_mode=mode) for mode in ("overwrite", "append")] == [4, 8]


@pytest.mark.parametrize(
    ("kind", "good", "bad"), [("csv", "1", "x"), ("json", '{"n":1}', '{"n":"x"}')]
)
def test_a_value_that_does_not_fit(tmp_path, kind, good, bad):
    (path := tmp_path / f"a.{kind}").write_text("n\n" * (kind == "csv") + f"{good}\n{bad}\n")

    def read(e):
        return getattr(e, f"read_{kind}")(str(path), schema={"n": e.DataType.int64()}).to_pydict()

    assert read(daft) == {"n": [1, None]}
    with pytest.raises(ValueError, match=r'line \d, column "n"'):
        read(tailrace)


@pytest.mark.parametrize(
    ("kind", "text", "theirs", "ours"),
    [
        ("csv", "x\n1\n\n2\n", [1, 2], [1, None, 2]),
        ("json", '{"x":[1]}\n{"x":2}', [[1], None], ["[1]", "2"]),
        ("json", '{"x":[]}', [None], [[]]),
    ],
)
def test_nothing_is_lost_in_silence(tmp_path, kind, text, theirs, ours):
    (path := tmp_path / f"a.{kind}").write_text(text)
    found = [getattr(e, f"read_{kind}")(str(path)).to_pydict()["x"] for e in (daft, tailrace)]
    assert found == [theirs, ours]


def test_a_later_file_widens_a_column(tmp_path):
    paths = [str(tmp_path / name) for name in ("a.parquet", "b.parquet")]
    pq.write_table(pa.table({"k": [1]}), paths[0])
    pq.write_table(pa.table({"k": [1.5]}), paths[1])
    found = [sorted(e.read_parquet(paths).to_pydict()["k"]) for e in (daft, tailrace)]
    assert found == [[1, 1], [1, 1.5]]


def test_an_int96_does_not_wrap_around(tmp_path):
    path, rows = str(tmp_path / "a.parquet"), {"t": [datetime.datetime(9999, 12, 31)]}
    pq.write_table(pa.table(rows), path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert daft.read_parquet(path).to_pydict() != rows
    with pytest.raises(ValueError, match='coerce_int96_timestamp_unit="us"'):
        tailrace.read_parquet(path).to_pydict()
    assert tailrace.read_parquet(path, coerce_int96_timestamp_unit="us").to_pydict() == rows


@pytest.mark.parametrize("rows", [ROWS, ROWS.slice(0, 0)], ids=["nulls", "empty"])
def test_the_dialects_share_names_and_types(rows):
    queries = [
        "SELECT k + 1, abs(x), upper(s) AS loud, 'a' FROM t WHERE s <> ''",
        "SELECT count(*), sum(k), avg(x) FROM t",
        "SELECT s, count(k) AS n, max(x) FROM t GROUP BY s",
        "SELECT * FROM t JOIN t AS u ON t.k = u.k",
    ]
    agree(lambda e, df: [e.sql(query, t=df) for query in queries], rows)
    agree(lambda e, _: [e.sql_expr(text) for text in ("k + 1", "x AS y", "*", "s IS NULL")], rows)


def test_positions_and_casts_in_sql_are_dafts():
    rows = pa.table({"l": [[1, 2, 3], [4], [], None], "x": [2.7, -2.7, 0.5, None]})
    texts = ["l[0]", "l[1]", "l[-1]", "l[1:3]", "l[0:2]", "CAST(x AS INT)", "CAST(2.7 AS BIGINT)"]
    texts += ["TRY_CAST(x AS INT)", "CAST(l[0] AS INT)"]
    agree(lambda e, df: [e.sql(f"SELECT {text} FROM t", t=df) for text in texts], rows)
    agree(lambda e, df: e.sql_expr("CAST(x AS INT)"), rows)
    df = tailrace.from_pydict({"l": [[1, 2, 3]], "r": [{"a": 5}]})
    texts = ["l[1:]", "l[:-1]", "r['a']", "element_at(l, 1)", "'7'::INT", "l[0]"]
    columns = [tailrace.sql_expr(text).alias(text) for text in texts]
    assert [*df.select(*columns).to_pylist()[0].values()] == [[2, 3], [1, 2], 5, 1, 7, 1]


def test_the_dialects_differ():
    def value(e, text):
        df = e.from_pydict({"k": [1]})
        (first,), (second,) = (
            rows.to_pydict()["v"]
            for rows in (
                df.select(e.sql_expr(text).alias("v")),
                e.sql(f"SELECT {text} AS v FROM df"),
            )
        )
        assert first == second
        return first

    assert [type(value(e, "1.5")) for e in (daft, tailrace)] == [float, decimal.Decimal]
    assert (value(daft, "k / 0"), value(tailrace, "K")) == (float("inf"), 1)
    with pytest.raises(ValueError, match="by zero"):
        value(tailrace, "k / 0")
    with pytest.raises(ValueError, match="not found"):
        value(daft, "K")

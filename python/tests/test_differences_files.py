"""Where files and SQL are not as in Daft, and how much the engines still share."""

import decimal

import daft
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parity
import tailrace
from test_io import shard

NAMES = [
    *(f"DataFrame.write_{kind}" for kind in ("parquet", "csv", "json")),
    *(f"read_{kind}" for kind in ("parquet", "csv", "json", "webdataset", "mcap")),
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


def test_inference_keeps_leading_zeros(tmp_path):
    (path := tmp_path / "a.csv").write_text("code\n007\n")
    assert [e.read_csv(str(path)).to_pydict()["code"] for e in (daft, tailrace)] == [[7], ["007"]]


def test_a_column_of_a_later_file(tmp_path):
    paths = [str(tmp_path / name) for name in ("a.parquet", "b.parquet")]
    pq.write_table(ROWS.select(["k"]), paths[0])
    pq.write_table(ROWS, paths[1])
    assert [e.read_parquet(paths).column_names for e in (daft, tailrace)] == [
        ["k"],
        ["k", "s", "x"],
    ]


def test_members_of_a_shard_are_bytes(tmp_path):
    members = {
        "d/a.jpg": b"\xff",
        "d/a.CLS": b"3",
        "d/a.meta.json": b'{"n":[1]}',
        "__x__/y.txt": b"",
    }
    path = shard(tmp_path / "a.tar", members | {"b.txt": "é".encode(), "b.meta.json": b'{"n":[2]}'})
    agree(lambda e, _: e.read_webdataset(path).exclude("jpg", "__url__"))
    assert daft.read_webdataset(path).schema()["jpg"].dtype.is_file()
    assert tailrace.read_webdataset(path).to_pydict()["jpg"] == [b"\xff", None]


@pytest.mark.parametrize("compression", ["NONE", "LZ4", "ZSTD"])
def test_messages_are_bytes(tmp_path, compression):
    mcap = pytest.importorskip("mcap.writer", reason="the mcap package writes the file")
    with (path := tmp_path / "a.mcap").open("wb") as file:
        writer = mcap.Writer(file, chunk_size=200, compression=mcap.CompressionType[compression])
        writer.start()
        channels = [writer.register_channel(topic, "raw", 0) for topic in ("/a", "/b", "/c")]
        for i in range(30):
            writer.add_message(channels[i % 3], i * 7 % 30, b"\xff%d" % i, i, i)
        writer.finish()
    options = {"start_time": 3, "end_time": 25, "topics": ["/a", "/c"]}
    theirs, ours = (e.read_mcap(str(path), **options).to_pylist() for e in (daft, tailrace))
    assert len(ours) > 10
    assert theirs == [row | {"data": str(row["data"])} for row in ours] != ours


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


def test_the_names_in_a_csv_header_are_tidied(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,A,b ,\n1,2,3,4\n")
    assert daft.read_csv(str(path)).column_names == ["a", "A", "b ", ""]
    assert tailrace.read_csv(str(path)).column_names == ["a", "A_1", "b", "column3"]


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

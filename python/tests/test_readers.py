"""The readers give the names, types and values that Daft's do, and their errors speak Python."""

import json
import random

import daft
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parity
import tailrace
from test_io import shard

NUMBERS = ["1", "007", "+5", "-0", "007.5", "1.", "1e5", ".5", "nan", "-inf", "9223372036854775808"]
DATES = ["2024-01-05", "2024/01/05", "2024-1-5", "05/03/2024", "5 March 2024", "2023-02-29"]
TIMES = ["01:02:03", "01:02:03.5", "01:02", "1:02:03 pm", "2024-01-05 01:02"]
CLOCKS = ["03", "03.000", "03.5", "03.123456", "03.123456789", "03Z", "03.25+02:00", "03-0200"]
STAMPS = [f"2024-01-05{gap}01:02:{clock}" for gap in "T " for clock in CLOCKS]
OTHERS = ["", "TRUE", "false", "yes", "1,234", " 1", "0x10", "1_0", "null"]


def agree(read):
    parity.check(parity.Case("", None, lambda e, _: read(e), ordered=False), pa.table({"x": [1]}))


def test_csv_types(tmp_path):
    r, texts = random.Random(0), NUMBERS + DATES + TIMES + STAMPS + OTHERS
    columns = [[text, ""] for text in texts] + [r.sample(texts, 2) for _ in range(100)]
    columns += [r.sample(family, 2) for family in (NUMBERS, DATES, STAMPS) for _ in range(20)]
    rows = [range(len(columns)), *zip(*columns, strict=True)]
    lines = (",".join(f'"{cell}"' for cell in row) for row in rows)
    (path := tmp_path / "a.csv").write_text("\n".join(lines))
    agree(lambda e: e.read_csv(str(path)))


def test_json_types(tmp_path):
    columns = [[text, None] for text in ["007", "nan", *DATES, *TIMES, *STAMPS]]
    columns += [[1, "a"], [True, "a"], [1, 1.5], [2**63, None], [2**53 + 1, 0.5], [None, None]]
    columns += [[[1, "a"], []], [{"t": STAMPS[0], "n": 1}, {"t": None, "n": "x"}], [DATES[0], "a"]]
    rows = (json.dumps(dict(enumerate(row))) for row in zip(*columns, strict=True))
    (path := tmp_path / "a.json").write_text("\n".join(rows))
    agree(lambda e: e.read_json(str(path)))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,A,b ,\n1,2,3,4\n", {}),
        ("a,A\n1,2\n", {"schema": {"A": "string"}}),
        (",a\n0,1\n", {}),
        ("a, b,\n1, 2,\n", {}),
        ("a;b\n1;2\n", {}),
        ("a;b\n1,5;2\n", {"delimiter": ";"}),
        ("a,b\n'x',2\n", {}),
        ("a,b\n", {}),
        ("007,x\n3,4\n", {"has_headers": False}),
        ("a,b\n1\n1,2,3\n", {"allow_variable_columns": True}),
    ],
)
def test_csv_layouts(tmp_path, text, options):
    (path := tmp_path / "a.csv").write_text(text)

    def read(e):
        types = {name: getattr(e.DataType, t)() for name, t in options.get("schema", {}).items()}
        return e.read_csv(str(path), **options | {"schema": types or None})

    agree(read)


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_the_first_file_gives_the_columns(tmp_path, kind):
    tables = [{"k": [1], "a": [2]}, {"b": [3], "k": [4]}]
    writes = (getattr(tailrace.from_pydict(t), f"write_{kind}") for t in tables)
    paths = [write(tmp_path / str(i)).to_pydict()["path"][0] for i, write in enumerate(writes)]
    read = getattr(tailrace, f"read_{kind}")
    assert getattr(daft, f"read_{kind}")(paths).column_names == ["k", "a"]
    assert read(paths).to_pydict() == {"k": [1, 4], "a": [2, None]}
    assert read(paths, schema={"b": int}).to_pydict()["b"] == [None, 3]


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("unit", [None, "s", "ms", "us"])
def test_int96(tmp_path, stored, unit):
    times = pa.array([1234567891, -1, None], pa.timestamp("us" if stored else "ns"))
    rows = pa.table({"t": times, "l": pa.ListArray.from_arrays([0, 3, 3, 3], times)})
    path = str(tmp_path / "a.parquet")
    pq.write_table(rows, path, use_deprecated_int96_timestamps=True, store_schema=stored)
    agree(lambda e: e.read_parquet(path, coerce_int96_timestamp_unit=unit))


def test_members_of_a_shard_are_files(tmp_path):
    members = {"d/a.jpg": b"\xff" * 700, "d/a.CLS": b"3", "d/a.meta.json": b'{"n":[1]}'}
    members |= {"__x__/y.txt": b"", "b.txt": "é".encode(), f"{'c' * 200}.npy": b"far"}
    path = shard(tmp_path / "a.tar", members | {"e.wav": b"w"})

    def read(e):
        def content(file):
            with file.open() as opened:
                return opened.read()

        df, files = e.read_webdataset(path), ("jpg", "npy", "wav")
        contents = [file and content(file) for name in files for file in df.to_pydict()[name]]
        return [df.exclude(*files), [str(field.dtype) for field in df.schema()], contents]

    agree(read)


@pytest.mark.parametrize("compression", ["NONE", "LZ4", "ZSTD"])
def test_messages_are_spelled_as_python_does(tmp_path, compression):
    mcap = pytest.importorskip("mcap.writer", reason="the mcap package writes the file")
    r = random.Random(0)
    with (path := tmp_path / "a.mcap").open("wb") as file:
        writer = mcap.Writer(file, chunk_size=200, compression=mcap.CompressionType[compression])
        writer.start()
        channels = [writer.register_channel(topic, "raw", 0) for topic in ("/a", "/b", "/c")]
        for i in range(90):
            data = bytes(r.choices(b"\0\t\n\r \"'\\a~\x7f\xff", k=i % 6))
            writer.add_message(channels[i % 3], i * 7 % 90, data, i, i)
        writer.finish()
    options = {"start_time": 3, "end_time": 85, "topics": ["/a", "/c"]}
    theirs, ours = (e.read_mcap(str(path), **options).to_pylist() for e in (daft, tailrace))
    assert len(ours) > 40
    assert ours == theirs


@pytest.mark.parametrize(
    ("name", "text", "options", "remedy"),
    [
        ("a.csv", b"n\nx\n", {"schema": {"n": int}}, "pass schema={'n': 'VARCHAR'} (ignore_"),
        ("a.csv", b"a,b\n1\n", {}, "pass allow_variable_columns=True"),
        ("a.csv", b"a,b\n1,2,3\n", {}, "pass another delimiter"),
        ("a.csv", b'a\n"x"y\n', {}, 'pass escape_char, or pass quote=""'),
        ("a.csv", b'a\n"x\n', {}, 'pass quote=""'),
        ("a.csv", b"a,a\n1,2\n", {}, "with infer_schema=False"),
        ("a.csv", b"a\n\xe9\n", {}, "readers of tailrace.sql take an encoding"),
        ("a.csv", b"a\n1\n", {"file_path_column": "a"}, 'file_path_column="source"'),
        ("a.json", b'{"a":1e400}', {}, "give the column's type in schema (in tailrace.sql"),
        ("a.json", b'{"a":1}\n{"a":1}\n2', {}, "read_json in tailrace.sql with records = false"),
    ],
)
def test_errors_name_pythons_remedies(tmp_path, name, text, options, remedy):
    (path := tmp_path / name).write_bytes(text)
    with pytest.raises(ValueError, match=name) as error:
        getattr(tailrace, f"read_{path.suffix[1:]}")(path, **options).collect()
    assert remedy in str(error.value)


def test_errors_in_sql_name_its_own_remedies(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n1,2\n1\n")
    with pytest.raises(ValueError, match="set null_padding = true"):
        tailrace.sql(f"FROM '{path}'").collect()


def test_errors_of_writers_and_limits_name_pythons_remedies(tmp_path):
    df = tailrace.from_pydict({"k": [1], "v": [2]})
    df.write_parquet(tmp_path)
    with pytest.raises(ValueError, match='pass write_mode="append"'):
        df.write_parquet(tmp_path)
    with pytest.raises(ValueError, match="pass the same partition_cols"):
        df.write_parquet(tmp_path, partition_cols=["k"], write_mode="append")
    with (
        tailrace.execution_config_ctx(memory_limit="16MiB", spill_limit="1MiB"),
        pytest.raises(ValueError, match=r"raise set_execution_config\(spill_limit="),
    ):
        tailrace.range(10**7).shuffle().collect()

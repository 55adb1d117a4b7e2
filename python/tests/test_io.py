"""Readers and writers, and the settings of stores."""

import csv
import datetime as dt
import io
import pickle
import tarfile

import daft
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tailrace as tr
from stores import serving
from tailrace import DataType, col
from tailrace._node import Node
from tailrace.io import HTTPConfig, IOConfig, S3Config, S3Credentials

ROWS = pa.table({"k": [1, 2, None], "s": ["a/b=c", None, "it's"]})


def parquet(rows=ROWS, **options):
    pq.write_table(rows, out := io.BytesIO(), **options)
    return out.getvalue()


def s3(engine, store, **options):
    keys = (
        {} if "credentials_provider" in options else {"key_id": store.key, "access_key": "SECRET"}
    )
    settings = engine.io.S3Config(endpoint_url=store.url, region_name="us-east-1", **keys | options)
    return engine.IOConfig(s3=settings)


@pytest.mark.parametrize("rows", [ROWS, ROWS.slice(0, 0)], ids=["nulls", "empty"])
@pytest.mark.parametrize("engine", [daft, tr])
def test_io_config_works_as_in_daft(engine, rows):
    with serving("KEY", {"/b/a.parquet": parquet(rows)}) as store:
        web = engine.IOConfig(http=engine.io.HTTPConfig(bearer_token="KEY"))
        for path, config in (
            (f"{store.url}/b/a.parquet", web),
            ("s3://b/a.parquet", s3(engine, store)),
        ):
            assert engine.read_parquet(path, io_config=config).to_pylist() == rows.to_pylist()


def test_each_read_and_write_has_its_own_credentials():
    with serving("ONE", {"/b/a.parquet": parquet()}) as one, serving("TWO", {}) as two:
        df = tr.read_parquet("s3://b/a.parquet", io_config=s3(tr, one, requester_pays=True))
        df = pickle.loads(pickle.dumps(df))
        df.write_parquet("s3://b/a.parquet", io_config=s3(tr, two), single_file=True)
        with tr.planning_config_ctx(default_io_config=s3(tr, two)):
            copy = tr.read_parquet("s3a://b/a.parquet")
        assert df.concat(copy).to_pylist() == ROWS.to_pylist() * 2
        assert all("ONE" in h["Authorization"] and h["X-Amz-Request-Payer"] for h in one.seen)
        assert all("TWO" in h["Authorization"] and not h["X-Amz-Request-Payer"] for h in two.seen)


def test_credentials_that_are_set_after_the_first_query_are_used(monkeypatch):
    assert tr.range(1).count_rows() == 1
    with serving("NEW", {"/b/a.parquet": parquet()}) as store:
        monkeypatch.setenv("AWS_ENDPOINT_URL", store.url)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "SECRET")
        monkeypatch.setenv("AWS_SESSION_TOKEN", "TOKEN")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "OLD")
        configs = None, IOConfig(s3=S3Config(endpoint_url=store.url, region_name="us-east-1"))
        for config in configs:
            with pytest.raises(PermissionError):
                tr.read_parquet("s3://b/a.parquet", io_config=config)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "NEW")
        monkeypatch.delenv("AWS_SESSION_TOKEN")
        for config in configs:
            assert tr.read_parquet("s3://b/a.parquet", io_config=config).count_rows() == 3
            assert not store.seen[-1]["X-Amz-Security-Token"]


def test_secrets_do_not_show(capsys):
    with serving("KEY", {"/b/a.parquet": parquet()}) as store:
        config = s3(tr, store, session_token="SECRET").replace(http=HTTPConfig("SECRET"))
        df = tr.read_parquet("s3://b/a.parquet", io_config=config)
        df.explain(show_all=True)
        with pytest.raises(PermissionError) as refusal:
            tr.read_csv(f"{store.url}/b/a.csv?sig=SECRET", io_config=config)
        assert "SECRET" not in f"{capsys.readouterr()} {config} {df} {refusal.value}"


def test_a_provider_is_asked_again_when_its_keys_expire():
    expiries = [dt.datetime(2000, 1, 1), dt.datetime(2999, 1, 1, tzinfo=dt.UTC)]
    with serving("KEY", {"/b/a.parquet": parquet()}) as store:
        config = s3(
            tr, store, credentials_provider=lambda: S3Credentials("KEY", "s", None, expiries.pop(0))
        )
        df = tr.read_parquet("s3://b/a.parquet", io_config=config)
        assert (df.count_rows(), df.count_rows(), expiries) == (3, 3, [])
    with pytest.raises(ValueError, match="both key_id and access_key"):
        S3Config(key_id="a")
    with pytest.raises(ValueError, match="only s3, http and hf"):
        IOConfig(gcs=object())


@pytest.mark.parametrize("rows", [ROWS, ROWS.slice(0, 0)], ids=["nulls", "empty"])
def test_read_huggingface(rows, monkeypatch):
    """Daft can reach only the real Hub, so it is given the same file by its URL."""
    path = "/datasets/me/set/resolve/c0/train.parquet"
    with serving("KEY", {path: parquet(rows)}) as store:
        monkeypatch.setenv("HF_ENDPOINT", store.url)
        ours = tr.read_huggingface("me/set", IOConfig(hf=tr.io.HuggingFaceConfig(token="KEY")))
        config = daft.IOConfig(http=daft.io.HTTPConfig(bearer_token="KEY"))
        assert ours.to_pylist() == daft.read_parquet(store.url + path, io_config=config).to_pylist()


def test_parquet_options(tmp_path):
    path = tmp_path / "a.parquet"
    path.write_bytes(parquet(pa.table({"n": range(10)}), row_group_size=4))
    assert tr.read_parquet([path], row_groups=[[2, 0]]).to_pydict() == {"n": [8, 9, 0, 1, 2, 3]}
    with pytest.raises(ValueError, match="no row group 3"):
        tr.read_parquet([path], row_groups=[[3]])
    with pytest.raises(FileNotFoundError):
        tr.read_parquet(tmp_path / "*.none")
    (tmp_path / "b.parquet").write_bytes(b"not Parquet at all")
    with pytest.raises(ValueError, match=r"b\.parquet"):
        tr.read_parquet(tmp_path)
    df = tr.read_parquet(tmp_path, ignore_corrupt_files=True)
    with pytest.warns(UserWarning, match="skipped the corrupt file"):
        assert len(df.collect()) == 10
    assert [file for file, _, _ in df.skipped_corrupt_files] == [str(tmp_path / "b.parquet")]


def test_a_blob_that_cannot_be_read(tmp_path):
    (tmp_path / "a").write_bytes(b"a")
    with (tmp_path / "b").open("wb") as sparse:
        sparse.truncate(3 << 30)
    with pytest.raises(ValueError, match="limit of 2 GiB"):
        tr.read_blob(tmp_path).collect()
    with pytest.warns(tr.exceptions.BadRowsWarning, match="made 1 row NULL"):
        assert tr.read_blob(tmp_path, on_error="null").to_pydict()["content"] == [b"a", None]


def test_columns_hold_when_the_files_change(tmp_path):
    (path := tmp_path / "a.parquet").write_bytes(parquet())
    df = tr.read_parquet(path)
    path.write_bytes(parquet(pa.table({"new": [0], "s": ["x"], "k": [5]})))
    assert df.to_pylist() == [{"k": 5, "s": "x"}]


def test_each_shard_has_the_types_of_the_whole(tmp_path):
    (tmp_path / "a.csv").write_text("n,code\n1,x\n")
    (tmp_path / "b.csv").write_text("n,code\n,1.50\n")
    read = tr.read_csv(tmp_path)._node.fields
    shards = [Node("read", **read, shard={"rank": rank, "ranks": 3}) for rank in range(3)]
    rows = [tr.DataFrame(node).to_pylist() for node in shards]
    assert rows == [[{"n": 1, "code": "x"}], [{"n": None, "code": "1.50"}], []]


def test_csv_comments_and_hints(tmp_path):
    (path := tmp_path / "a.csv").write_text('# it"s a note\n1;"a\n#b"\n#\n2\n')
    options = {
        "comment": "#",
        "delimiter": ";",
        "allow_variable_columns": True,
        "has_headers": False,
    }
    df = tr.read_csv(path, schema={"column_1": DataType.string()}, **options)
    assert df.to_pydict() == {"column_1": ["1", "2"], "column_2": ["a\n#b", ""]}


def test_writers_options(tmp_path):
    df = tr.from_arrow(ROWS).with_column("d", tr.lit(dt.date(2024, 2, 29)))

    def written(files):
        (path,) = files.to_pydict()["path"]
        return tmp_path / path

    file = written(
        df.write_csv(tmp_path / "c", delimiter="|", quote="'", escape="\\", date_format="%d/%m/%Y")
    )
    rows = csv.reader(file.read_text().splitlines(), delimiter="|", quotechar="'", escapechar="\\")
    assert list(rows)[2:] == [["2", "", "29/02/2024"], ["", "it's", "29/02/2024"]]
    file = written(df.exclude("d").write_json(tmp_path / "j", ignore_null_fields=True))
    assert file.suffix == ".json"
    assert file.read_text().splitlines()[1:] == ['{"k":2}', '{"s":"it\'s"}']
    options = {"column_compression": {"s": "gzip"}, "write_success_file": True}
    group = pq.read_metadata(
        written(df.write_parquet(tmp_path / "p", "zstd", **options))
    ).row_group(0)
    assert [group.column(i).compression for i in range(3)] == ["ZSTD", "GZIP", "ZSTD"]
    assert (tmp_path / "p/_SUCCESS").read_bytes() == b""
    with pytest.raises(ValueError, match="column_compression"):
        df.write_parquet(tmp_path / "q", column_compression={"z": "gzip"})


def test_partitions(tmp_path):
    df, keys = tr.from_arrow(ROWS), ["s", (col("k") > 1).alias("big")]
    files = df.write_parquet(tmp_path, partition_cols=keys).sort("s").exclude("path")
    assert files.to_pydict() == {"s": ["a/b=c", "it's", None], "big": [False, None, True]}
    changed = df.limit(1).with_column("k", tr.lit(0))
    changed.write_parquet(tmp_path, partition_cols=keys, write_mode="overwrite-partitions")
    for engine in daft, tr:
        rows = engine.read_parquet(f"{tmp_path}/**/*.parquet", hive_partitioning=True)
        assert rows.sort("k").exclude("big").to_pydict() == {
            "k": [0, 2, None],
            "s": ["a/b=c", None, "it's"],
        }


def shard(path, members):
    with tarfile.open(path, "w") as archive:
        for name, content in members.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return str(path)


def test_damaged_archives_name_the_place(tmp_path):
    late = {f"{i}.txt": b"t" for i in range(200)} | {"z.jpg": b""}
    with pytest.raises(ValueError, match=r"a\.tar: record 201: z\.jpg has an extension"):
        tr.read_webdataset(shard(tmp_path / "a.tar", late)).collect()
    (tmp_path / "a.warc").write_bytes(b"WARC/1.0\r\nContent-Length: 2000000000\r\n\r\nshort")
    with pytest.raises(ValueError, match=r"a\.warc: record 1: the file ends within a record"):
        tr.read_warc(tmp_path / "a.warc").collect()


def test_a_source_is_read_by_each_query_and_its_errors_come_back():
    runs = []

    class Task(tr.io.DataSourceTask):
        schema = tr.Schema.from_pydict({"n": DataType.int64()})

        def get_micro_partitions(self):
            runs.append(1 // (2 - len(runs)))
            yield tr.recordbatch.MicroPartition.from_pydict({"n": [len(runs)]})

    class Source(tr.io.DataSource):
        name, schema = "counter", Task.schema

        def get_tasks(self, pushdowns):
            yield Task()

    df = Source().read().select(col("n") * 10)
    assert runs == []
    assert [list(df.iter_rows()), list(df.iter_rows())] == [[{"n": 10}], [{"n": 20}]]
    with pytest.raises(ZeroDivisionError):
        df.collect()

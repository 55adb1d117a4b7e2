"""Readers, users' own sources and sinks, and sessions."""

import functools
import gzip
import importlib
import logging
import tempfile
from pathlib import Path

import pyarrow as pa

from parity import Case

ROWS = pa.table({"id": [1, 2, 3], "s": ["one", None, " two é"]})


@functools.cache
def scratch():
    return tempfile.TemporaryDirectory()


def saved(name, content):
    path = Path(scratch().name, name)
    path.write_bytes(content)
    return str(path)


def lines(df):
    return "".join(f"{text or ''}\r\n" for text in df.to_pydict()["s"]).encode()


def texts(e, df):
    path = saved("lines.txt", lines(df))
    return [
        e.read_text(path, file_path_column="file"),
        e.read_text(path, skip_blank_lines=False),
        e.read_text(path, whole_text=True),
    ]


def blobs(e, df):
    pattern = saved("a.blob", lines(df) + b"\xff").replace("a.blob", "*.blob")
    saved("b.blob", b"b")
    return [e.from_glob_path(pattern).sort("path"), e.read_blob(pattern).sort("path")]


def warc_record(number, text):
    content = (text or "").encode()
    fields = [
        "WARC/1.0",
        "WARC-Type: response",
        f"WARC-Date: 2024-01-02T03:04:0{number}Z",
        f"WARC-Record-ID: <urn:uuid:12345678-1234-1234-1234-12345678900{number}>",
        *([f"WARC-Target-URI: http://example.com/{number}"] if text else []),
        'Content-Type: text/plain; name="a"',
        f"Content-Length: {len(content)}",
    ]
    return "\r\n".join([*fields, "", ""]).encode() + content + b"\r\n\r\n"


def archives(e, df):
    records = [warc_record(row["id"], row["s"]) for row in df.to_pylist()]
    zipped = b"".join(map(gzip.compress, records or [b""]))
    plain = e.read_warc(saved("a.warc", b"".join(records)), file_path_column="file")
    # Daft gives this column's UUIDs as text, unlike any other's.
    ids = [str(each) for each in plain.to_pydict()["WARC-Record-ID"]]
    both = (plain, e.read_warc(saved("a.warc.gz", zipped)))
    return [
        ids,
        repr(plain.schema()["WARC-Record-ID"].dtype),
        *(each.exclude("WARC-Record-ID") for each in both),
    ]


def module(e, name):
    return importlib.import_module(f"{e.__name__}.{name}")


def source(e, df):
    rows, batch = df.to_arrow(), module(e, "recordbatch").RecordBatch

    class Task(e.io.DataSourceTask):
        schema = df.schema()

        async def read(self):
            yield batch.from_arrow_table(rows)

    class Twice(e.io.DataSource):
        name, schema = "twice", df.schema()

        async def get_tasks(self, pushdowns):
            yield Task()
            yield Task()

    return [Twice().read(), Twice().read().where("id > 1").select("s")]


def sink(e, df):
    class Total(e.io.DataSink):
        def schema(self):
            return e.Schema.from_pydict({"total": e.DataType.int64()})

        def write(self, micropartitions):
            for part in micropartitions:
                yield module(e, "io.sink").WriteResult(sum(part.to_pydict()["id"]), 0, len(part))

        def finalize(self, write_results):
            total = sum(each.result for each in write_results)
            return module(e, "recordbatch").MicroPartition.from_pydict({"total": [total]})

    return df.write_sink(Total())


def names(identifiers):
    return sorted(map(str, identifiers))


def temporary(e, df):
    with e.session() as session:
        e.create_temp_table("empty", df.limit(0))
        e.create_temp_view("v", df.limit(1))
        e.create_temp_view("v", df)
        e.attach_view(df.select("s"), "w")
        e.attach(df, "gone")
        e.detach_table("gone")
        e.attach_table(e.Table.from_df("t", df))
        e.write_table("t", df)
        return [
            e.current_session() is session,
            *(
                names(e.list_tables()),
                names(e.list_tables("mp")),
                e.has_table("v"),
                e.has_table("V"),
            ),
            *(e.read_table(name) for name in ("empty", "v", "w")),
            e.get_table("t").select("id").sort("id"),
            session.sql("SELECT id + 1, upper(s) FROM v"),
        ]


def catalogs(e, df):
    with e.Session():
        e.attach_catalog(e.Catalog.from_pydict({"n.u": df, "v": {"a": [1]}}, "cat"))
        e.attach_catalog(e.Catalog.from_pydict({}), "other")
        e.create_namespace("m")
        e.create_namespace_if_not_exists("m")
        e.create_table("m.t", df.schema())
        e.create_table_if_not_exists("m.t", df)
        e.create_table("other.copy", df)
        seen = [names(e.list_tables()), sorted(e.list_catalogs()), e.read_table("cat.m.t")]
        seen += [e.sql("SELECT u.s FROM n.u"), e.read_table("other.copy"), e.has_namespace("m")]
        e.set_namespace("n")
        e.write_table("u", df.limit(1), mode="overwrite")
        seen += [e.read_table("u"), str(e.current_namespace()), e.get_catalog("cat").name]
        e.drop_table("m.t")
        e.drop_namespace("m")
        seen += [names(e.list_tables()), e.has_namespace("m")]
        e.set_catalog("other")
        e.detach_catalog("cat")
        return [*seen, e.current_catalog().name, e.has_catalog("cat")]


def identifiers(e, _):
    name = e.Identifier.from_sql('A."b.C".D', normalize=True)
    return [list(name), list(name.drop(2) + name), str(name), name == e.Identifier("a", "b.C", "d")]


def replaced_session(e, df):
    before = e.current_session()
    e.set_session(fresh := e.Session())
    try:
        fresh.create_temp_table("t", df)
        return e.read_table("t")
    finally:
        e.set_session(before)


def hooked(e, df):
    class Mark:
        pass

    e.register_viz_hook(Mark, lambda _: "<b>marked</b>")
    marks = e.from_pydict({"m": [Mark()] * df.count_rows() + [None]}).collect()
    return "<b>marked</b>" in marks._repr_html_()


def modules(e, df):
    return [
        isinstance(df, e.DataFrame),
        e.context.get_context is e.get_context,
        e.functions.upper(df["s"]),
    ]


def runner(e, _):
    level = logging.getLogger().level
    return (
        e.refresh_logger(),
        logging.getLogger().level == level,
        e.runners.get_or_create_runner().name,
    )


CASES = [
    Case("read_text", ROWS, texts),
    Case("from_glob_path read_blob", ROWS, blobs),
    Case("read_warc", ROWS, archives),
    Case("io", ROWS, source, ordered=False),
    Case("DataFrame.write_sink", ROWS, sink),
    Case(
        "session current_session create_temp_table create_temp_view attach attach_view attach_table"
        " detach_table write_table read_table get_table has_table list_tables Table",
        ROWS,
        temporary,
    ),
    Case(
        "Catalog Session attach_catalog detach_catalog get_catalog has_catalog list_catalogs"
        " set_catalog current_catalog create_namespace create_namespace_if_not_exists"
        " drop_namespace has_namespace set_namespace current_namespace create_table"
        " create_table_if_not_exists drop_table",
        ROWS,
        catalogs,
    ),
    Case("DataFrame context functions", ROWS, modules),
    Case("Identifier", ROWS, identifiers),
    Case("set_session", ROWS, replaced_session),
    Case("register_viz_hook", ROWS, hooked),
    Case("refresh_logger runners", ROWS, runner),
]

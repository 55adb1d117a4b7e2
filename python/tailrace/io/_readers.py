"""Readers of files.

A path is a file, a directory, a glob or a URL, or a list of those. Rows come in the order of the
sorted paths. Arguments that start with an underscore tune Daft's readers, and have no effect.
"""

from __future__ import annotations

import functools
import json
import operator
from collections.abc import Callable
from typing import Any, Literal

from tailrace._checks import at_least, one_of
from tailrace._node import Node
from tailrace.checkpoint import CheckpointConfig
from tailrace.dataframe import DataFrame, concat
from tailrace.datatype import DataType, TimeUnit
from tailrace.expression import Expression, col, lit
from tailrace.functions import when
from tailrace.io._config import IOConfig, Paths, locate
from tailrace.schema import Schema
from tailrace.series import Series

Types = dict[str, DataType] | Schema | None

_JSON_SAMPLES = 100


def _read(
    format: str,
    path: Paths,
    io_config: IOConfig | None,
    options: dict[str, Any] | None = None,
    *,
    infer: bool = True,
    schema: Types = None,
    checkpoint: CheckpointConfig | None = None,
    **fields: Any,
) -> DataFrame:
    if not infer and not schema:
        raise ValueError("with infer_schema=False, a schema is needed")
    paths, profile = locate(path, io_config)
    options = {"hive_partitioning": False} | (options or {})
    if isinstance(schema, dict):
        schema = Schema.from_pydict({name: DataType._infer(each) for name, each in schema.items()})
    node = Node(
        "read",
        format=format,
        paths=paths,
        profile=profile,
        options={name: value for name, value in options.items() if value is not None},
        only=not infer,
        **({"types": schema} if schema else {}),
        **fields,
    )
    node.fields["checked"] = node.checked()
    return _tracked(DataFrame(node), checkpoint)


def _tracked(df: DataFrame, checkpoint: CheckpointConfig | None) -> DataFrame:
    if checkpoint is None:
        return df
    from tailrace._resuming import track

    return track(df, checkpoint)


def range(start: int, end: int | None = None, step: int = 1, partitions: int = 1) -> DataFrame:
    """Give the integers from start up to end, or from 0 up to start, in a column named id."""
    start, end = (0, start) if end is None else (start, end)
    start, end, step = map(operator.index, (start, end, step))
    df = DataFrame(Node("range", start=start, end=end, step=step))
    return df if partitions == 1 else df.into_partitions(partitions)


def read_parquet(
    path: Paths,
    row_groups: list[list[int]] | None = None,
    infer_schema: bool = True,
    schema: Types = None,
    io_config: IOConfig | None = None,
    file_path_column: str | None = None,
    hive_partitioning: bool = False,
    coerce_int96_timestamp_unit: str | TimeUnit | None = None,
    ignore_corrupt_files: bool = False,
    _multithreaded_io: bool | None = None,
    _chunk_size: int | None = None,
    checkpoint: CheckpointConfig | None = None,
) -> DataFrame:
    """Read Parquet files. The first gives the columns, each in a type that holds all files' values.

    Args:
        path: The files.
        row_groups: For each of a list of files, the row groups to read.
        infer_schema: False makes schema the whole list of columns.
        schema: The types of some columns. One that no file has is NULL.
        io_config: How to reach the store.
        file_path_column: The name of a column to add, with each row's file.
        hive_partitioning: Make a column of each key=value directory.
        coerce_int96_timestamp_unit: The unit of such timestamps, by default "ns".
        ignore_corrupt_files: Leave out, with a warning, the files that are not Parquet at all.
        checkpoint: Leave out the rows whose keys an earlier write has dealt with.
    """
    unit = TimeUnit.from_str(str(coerce_int96_timestamp_unit or "ns"))
    read = functools.partial(
        _read,
        "parquet",
        io_config=io_config,
        options={"filename": file_path_column, "hive_partitioning": hive_partitioning},
        infer=infer_schema,
        schema=schema,
        skipCorrupt=ignore_corrupt_files,
        int96=("s", "ms", "us", "ns").index(str(unit)),
    )
    if row_groups is None:
        return read(path, checkpoint=checkpoint)
    if not isinstance(path, list) or len(path) != len(row_groups):
        raise ValueError("row_groups needs a list of paths, and a list of groups for each")
    parts = (read(file, rowGroups=groups) for file, groups in zip(path, row_groups, strict=True))
    return _tracked(concat(parts), checkpoint)


def read_csv(
    path: Paths,
    infer_schema: bool = True,
    schema: Types = None,
    has_headers: bool = True,
    delimiter: str | None = None,
    double_quote: bool = True,
    quote: str | None = None,
    escape_char: str | None = None,
    comment: str | None = None,
    allow_variable_columns: bool = False,
    io_config: IOConfig | None = None,
    file_path_column: str | None = None,
    hive_partitioning: bool = False,
    ignore_corrupt_files: bool = False,
    _buffer_size: int | None = None,
    _chunk_size: int | None = None,
    checkpoint: CheckpointConfig | None = None,
) -> DataFrame:
    """Read CSV files. See `read_parquet` too, and `read_csv` in SQL, which finds out a dialect.

    A value that its column cannot hold is an error that names its line; with ignore_corrupt_files
    its row is left out and counted. allow_variable_columns fills a short row and cuts a long one.
    With infer_schema=False, the schema gives the columns by position.
    """
    options = {
        "header": has_headers,
        "delim": delimiter or ",",
        "quote": '"' if quote is None else quote,
        "escape": escape_char or "",
        "skip": 0,
        "trim": False,
        "comment": comment,
        "null_padding": allow_variable_columns,
        "keep_blank_rows": True,
        "filename": file_path_column,
        "hive_partitioning": hive_partitioning,
        "on_error": "skip" if ignore_corrupt_files else None,
    }
    return _read(
        "csv",
        path,
        io_config,
        options,
        infer=infer_schema,
        schema=schema,
        checkpoint=checkpoint,
        skipCorrupt=ignore_corrupt_files,
    )


def read_json(
    path: Paths,
    infer_schema: bool = True,
    schema: Types = None,
    io_config: IOConfig | None = None,
    file_path_column: str | None = None,
    hive_partitioning: bool = False,
    skip_empty_files: bool = False,
    _buffer_size: int | None = None,
    _chunk_size: int | None = None,
    checkpoint: CheckpointConfig | None = None,
) -> DataFrame:
    """Read JSON lines or arrays. An empty file always gives no rows. See `read_parquet` too."""
    options = {"filename": file_path_column, "hive_partitioning": hive_partitioning}
    return _read(
        "json", path, io_config, options, infer=infer_schema, schema=schema, checkpoint=checkpoint
    )


def read_text(
    path: Paths,
    *,
    encoding: str = "utf-8",
    skip_blank_lines: bool = True,
    whole_text: bool = False,
    file_path_column: str | None = None,
    hive_partitioning: bool = False,
    io_config: IOConfig | None = None,
    _buffer_size: int | None = None,
    _chunk_size: int | None = None,
) -> DataFrame:
    """Read a row for each line, or with whole_text for each file, into a column named text."""
    options = {"encoding": encoding, "hive_partitioning": hive_partitioning}
    if not whole_text:
        options |= {"filename": file_path_column, "skip_blank_lines": skip_blank_lines}
        return _read("lines", path, io_config, options)
    df = _read("text", path, io_config, options)
    if skip_blank_lines:
        df = df.where(r"regexp_matches(content, '\S')")
    keys = df.column_names[df.column_names.index("content") + 1 :]
    source = [col("path").alias(file_path_column)] if file_path_column else []
    return df.select(col("content").alias("text"), *keys, *source)


def _url(path: Expression) -> Expression:
    """Spell a local path as Daft's listings do, unless that URL would not lead back to it."""
    fits_a_url = path.startswith("/") & ~path.contains("%")
    return when(fits_a_url, lit("file://") + path).otherwise(path).alias("path")


def from_glob_path(path: Paths, io_config: IOConfig | None = None) -> DataFrame:
    """List files: the path and size of each, and num_rows, which is NULL. There may be none."""
    unknown = lit(None).cast(DataType.int64()).alias("num_rows")
    try:
        files = _read("glob", path, io_config)
    except FileNotFoundError:
        if isinstance(path, list) or "*" not in str(path):
            raise
        files = range(0).select(lit("").alias("path"), col("id").alias("size"))
    return files.select(_url(col("path")), "size", unknown)


def read_blob(
    path: Paths,
    *,
    max_connections: int = 32,
    on_error: Literal["raise", "null"] = "raise",
    io_config: IOConfig | None = None,
) -> DataFrame:
    """Read each file as one row: its path, size and content. Filters on the others come first."""
    options = {"null_if_unreadable": one_of("on_error", on_error, "raise", "null") == "null"}
    return _read("blob", path, io_config, options).select(_url(col("path")), "size", "content")


def read_warc(
    path: Paths,
    io_config: IOConfig | None = None,
    file_path_column: str | None = None,
    _multithreaded_io: bool | None = None,
    checkpoint: CheckpointConfig | None = None,
) -> DataFrame:
    """Read web archives: a row for each record, with its content and its other headers as JSON."""
    df = _read("warc", path, io_config, {"filename": file_path_column}, checkpoint=checkpoint)
    content = when(col("Content-Length") > 0, col("warc_content"))  # Daft gives NULL for none.
    return df.with_column("warc_content", content)


def read_webdataset(
    path: Paths, io_config: IOConfig | None = None, batch_size: int = 1000
) -> DataFrame:
    """Read tar shards: a row for each sample, and a column for each extension of its members.

    Text, class numbers and JSON are decoded, the last as the first samples suggest. Other members
    are `File`s, or bytes if the shards are compressed.
    """
    df = _read("webdataset", path, io_config).into_batches(batch_size)
    df = df.with_column("__url__", _url(col("__url__")))
    documents = [name for name in df.column_names if name.rpartition(".")[2] in ("json", "jsn")]
    for name, texts in df.select(*documents).limit(_JSON_SAMPLES).to_pydict().items():
        dtype = Series.from_pylist([text and json.loads(text) for text in texts]).datatype()
        df = df.with_column(name, col(name).deserialize("json", dtype))
    return df


def read_mcap(
    path: Paths,
    io_config: IOConfig | None = None,
    start_time: int | None = None,
    end_time: int | None = None,
    topics: list[str] | None = None,
    batch_size: int = 1000,
    topic_start_time_resolver: Callable[[str], dict[str, int]] | None = None,
) -> DataFrame:
    """Read robots' logs: each file's messages from start_time up to end_time, in order of log_time.

    topic_start_time_resolver is given each file's path, and returns when each of its topics starts.
    """
    at_least(1, "batch_size", batch_size)
    df, time, topic = (
        _read("mcap", path, io_config, {"filename": "file"}),
        col("log_time"),
        col("topic"),
    )
    if start_time is not None:
        df = df.where(time >= start_time)
    if end_time is not None:
        df = df.where(time < end_time)
    if topics is not None:
        df = df.where(topic.is_in(topics))
    if topic_start_time_resolver is not None:
        for file in _read("glob", path, io_config).to_pydict()["path"]:
            if starts := topic_start_time_resolver(file):
                wanted = [
                    (topic == name) & (time >= starts.get(name, 0)) for name in topics or starts
                ]
                df = df.where(functools.reduce(operator.or_, wanted, col("file") != file))
    return df.sort(["file", "log_time"]).exclude("file").into_batches(batch_size)


def read_huggingface(
    repo: str,
    io_config: IOConfig | None = None,
    format: Literal["parquet", "webdataset"] | None = None,
) -> DataFrame:
    """Read the data set OWNER/NAME: the Hub's conversion to Parquet, or else its own files."""
    if one_of("format", format, None, "parquet", "webdataset") == "webdataset":
        return read_webdataset(f"hf://datasets/{repo}/**/*.tar", io_config)
    if "@" not in repo and repo.count("/") == 1:
        try:
            return read_parquet(f"hf://datasets/{repo}@~parquet", io_config=io_config)
        except FileNotFoundError:
            pass  # A private data set has no conversion.
    return read_parquet(f"hf://datasets/{repo}", io_config=io_config)

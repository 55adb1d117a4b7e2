"""Frames to and from Apache Spark, through Parquet parts, so that no rows pass through a driver."""

import atexit
import contextlib
import os
import pathlib
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

from tailrace._checks import one_of
from tailrace.frame import Frame, Mode, Path

# Spark's default, INT96, does not say that its timestamps are instants.
_TIMESTAMPS = "spark.sql.parquet.outputTimestampType"


def read_spark(path: Path) -> Frame:
    """Read a directory of Parquet parts that Spark or `Frame.write_spark` wrote, in their order.

    A column __INDEX gives the order instead, and is dropped. Spark ML's vectors become ours.
    """
    return Frame._from("spark_read", path=os.fspath(path), inPlace=True)


def from_spark(table: Any, path: Path | None = None, *, write_mode: Mode = "error") -> Frame:
    """Return the rows of a DataFrame of Spark, in its order or that of its column __INDEX.

    Spark writes them to a path that both sides can reach, where the frame reads them. With a local
    master the default is a temporary directory, and the engine keeps a copy of the rows.
    """
    one_of("write_mode", write_mode, "error", "overwrite")
    if not hasattr(table, "sparkSession"):
        raise TypeError(f"expected a DataFrame of Spark, but got {type(table).__name__}")
    for field in table.schema.fields:
        if _has_interval(field.dataType.jsonValue()):
            raise TypeError(
                f"column {field.name!r} holds intervals, which Spark writes as bare integers: "
                "cast them to a number or a string"
            )
    with contextlib.ExitStack() as stack:
        where = _staging(table.sparkSession, kept=False) if path is None else os.fspath(path)
        if path is None:
            stack.callback(shutil.rmtree, where, ignore_errors=True)
        with _setting(table.sparkSession, _TIMESTAMPS, "TIMESTAMP_MICROS"):
            table.write.mode("overwrite" if path is None else write_mode).parquet(_for_spark(where))
        return Frame._from("spark_read", path=where, inPlace=path is not None)


def _has_interval(described: Any) -> bool:
    if isinstance(described, str):
        return described.startswith("interval")
    inner = [described.get(key) for key in ("elementType", "keyType", "valueType")]
    inner += [field["type"] for field in described.get("fields", ())]
    return any(map(_has_interval, filter(None, inner)))


@contextlib.contextmanager
def _setting(spark: Any, name: str, value: str) -> Iterator[None]:
    before = spark.conf.get(name)
    spark.conf.set(name, value)
    try:
        yield
    finally:
        spark.conf.set(name, before)


def _staging(spark: Any, *, kept: bool) -> str:
    """Return a new temporary directory. One that is kept is removed when Python exits."""
    if not spark.conf.get("spark.master", "").startswith("local"):
        raise ValueError(
            "Spark is not local: give a path that its executors and this machine share"
        )
    directory = tempfile.mkdtemp(prefix="tailrace-spark-")
    if kept:
        atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return directory


def _for_spark(path: Path) -> str:
    """Spell a path as Hadoop does, which would look for a bare one on the cluster's file system."""
    text = os.fspath(path)
    if text.startswith("s3://"):
        return "s3a" + text.removeprefix("s3")
    return (
        text if "://" in text else "file:" + pathlib.Path(text).expanduser().absolute().as_posix()
    )


def _union(spark: Any, path: Path, manifest: dict[str, Any]) -> Any:
    """Return the parts in order. Given the directory, Spark would take the largest first."""
    directory = _for_spark(path).rstrip("/")
    directory = "".join("\\" * (letter in "\\*?[]{}") + letter for letter in directory)
    files = [f"{directory}/{part['name']}" for part in manifest["parts"]]
    schema = spark.read.parquet(files[0]).schema
    if manifest["vectors"]:
        from pyspark.ml.linalg import VectorUDT

        for name in manifest["vectors"]:
            schema[name].dataType = VectorUDT()
    parts = [spark.read.schema(schema).parquet(file) for file in files]
    while len(parts) > 1:  # In pairs, since each union analyses all that is beneath it.
        pairs = zip(parts[::2], parts[1::2], strict=False)
        parts = [left.union(right) for left, right in pairs] + parts[len(parts) & ~1 :]
    return parts[0]

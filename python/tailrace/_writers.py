"""The methods by which a DataFrame is written."""

from __future__ import annotations

import contextlib
import urllib.parse
from typing import TYPE_CHECKING, Any, Literal, cast

from tailrace._checks import one_of
from tailrace._wildcards import Column
from tailrace.context import get_context
from tailrace.datatype import DataType
from tailrace.expression import col

if TYPE_CHECKING:
    from tailrace.checkpoint import CheckpointStore, IdempotentCommit
    from tailrace.dataframe import DataFrame
    from tailrace.io._config import IOConfig, Path
    from tailrace.io.sink import DataSink

    Checkpoint = Path | CheckpointStore | IdempotentCommit | None

WriteMode = Literal["append", "overwrite", "overwrite-partitions"] | None

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Writers:
    """Each writer runs the plan, and returns the path and the partition of each file that it made.

    The files appear all at once, or not at all. Without a write_mode, it is an error to write where
    there is data already.
    """

    def write_parquet(
        self,
        root_dir: Path,
        compression: str = "snappy",
        write_mode: WriteMode = None,
        write_success_file: bool = False,
        partition_cols: list[Column] | None = None,
        io_config: IOConfig | None = None,
        column_compression: dict[str, str] | None = None,
        single_file: bool = False,
        *,
        checkpoint: Checkpoint = None,
    ) -> DataFrame:
        """Write a directory of Parquet files, or with single_file one file at that path.

        Args:
            root_dir: Where to write.
            compression: snappy, zstd, gzip, lz4, brotli or none.
            write_mode: What to do if data is there already, which by default is an error.
            write_success_file: Add an empty file named _SUCCESS at the end.
            partition_cols: Columns or expressions whose values become key=value directories.
            io_config: How to reach the store.
            column_compression: Other codecs for some columns, by their dotted paths.
            single_file: Write one file, and not a directory.
            checkpoint: Where to record finished splits, so that the same write, run again after
                a crash, does only the rest.
        """
        if single_file and (partition_cols or write_mode == "overwrite-partitions"):
            raise ValueError("a single file cannot have partitions")
        options: dict[str, Any] = {"format": "parquet", "compression": compression}
        if column_compression:
            options["column_compression"] = [f"{k}={v}" for k, v in column_compression.items()]
        place = root_dir, write_mode, partition_cols, io_config
        return self._write(
            *place, options, one_file=single_file, mark=write_success_file, checkpoint=checkpoint
        )

    def write_csv(
        self,
        root_dir: Path,
        write_mode: WriteMode = None,
        partition_cols: list[Column] | None = None,
        io_config: IOConfig | None = None,
        delimiter: str | None = None,
        quote: str | None = None,
        escape: str | None = None,
        header: bool | None = True,
        date_format: str | None = None,
        timestamp_format: str | None = None,
        *,
        checkpoint: Checkpoint = None,
    ) -> DataFrame:
        """Write a directory of CSV files. Formats are as in strftime. See `write_parquet` too."""
        options = {"format": "csv", "separator": delimiter, "quote": quote, "escape": escape}
        place = root_dir, write_mode, partition_cols, io_config
        return self._write(
            *place,
            {**options, "header": header},
            date_format,
            timestamp_format,
            checkpoint=checkpoint,
        )

    def write_json(
        self,
        root_dir: Path,
        write_mode: WriteMode = None,
        partition_cols: list[Column] | None = None,
        io_config: IOConfig | None = None,
        ignore_null_fields: bool | None = False,
        date_format: str | None = None,
        timestamp_format: str | None = None,
        *,
        checkpoint: Checkpoint = None,
    ) -> DataFrame:
        """Write a directory of JSON lines. Formats are as in strftime. See `write_parquet` too."""
        options = {"format": "json", "omit_nulls": ignore_null_fields}
        place = root_dir, write_mode, partition_cols, io_config
        return self._write(*place, options, date_format, timestamp_format, checkpoint=checkpoint)

    def _write(
        self,
        root_dir: Path,
        mode: WriteMode,
        partition_cols: list[Column] | None,
        io_config: IOConfig | None,
        options: dict[str, Any],
        date_format: str | None = None,
        timestamp_format: str | None = None,
        *,
        one_file: bool = False,
        mark: bool = False,
        checkpoint: Checkpoint = None,
    ) -> DataFrame:
        from tailrace._resuming import resume
        from tailrace.io._config import locate

        one_of("write_mode", mode, None, "append", "overwrite", "overwrite-partitions")
        if mode == "overwrite-partitions" and not partition_cols:
            raise ValueError("overwrite-partitions needs partition_cols")
        df = cast("DataFrame", self)
        keys = df._expanded(partition_cols or [])
        typed = df.select(*keys).schema()
        df = df.select("*", *(key for key in keys if not key.is_column()))
        df = _formatted(df, date_format, timestamp_format, typed.column_names())

        (path,), profile = locate([root_dir], io_config)
        directory = path[: path.rfind("/") + 1] if one_file else path and path.rstrip("/") + "/"
        if mode and not (one_file and mode == "append"):
            options["mode"] = mode.replace("-", "_")

        def write(rows: DataFrame, job: CheckpointStore | None, follows: bool) -> list[str]:
            (kept,), keeper = (
                locate([job.path], job.io_config or io_config) if job else ([None], None)
            )
            more = {"checkpoint": kept, "mode": "append" if follows else None}
            written = rows._then(
                "write",
                path=path if one_file else directory,
                keys=typed.column_names(),
                options=_sized(more | options, one_file),
                profile=profile,
                checkpointProfile=keeper,
                oneFile=one_file,
                extension=".json" if options["format"] == "json" else None,
                marker=directory + "_SUCCESS" if mark else None,
            )
            return list(written.to_arrow()["path"].to_pylist())

        return _files(resume(df, checkpoint, write), {f.name: f.dtype for f in typed})

    def write_sink(self, sink: DataSink[Any]) -> DataFrame:
        """Stream the rows through a sink of your own, in this process, and return its report."""
        from tailrace.convert import from_arrow

        sink.start()
        with contextlib.closing(cast("Any", self).iter_partitions()) as partitions:
            results = list(sink.safe_write(partitions))
        report = sink.finalize(results)
        if report.schema() != sink.schema():
            raise ValueError(
                f"{sink.name()} promised\n{sink.schema()}\nbut gave\n{report.schema()}"
            )
        return from_arrow(report.to_arrow())


def _formatted(
    df: DataFrame, dates: str | None, timestamps: str | None, keys: list[str]
) -> DataFrame:
    spelled = {}
    for field in df.schema():
        spelling = dates if field.dtype.is_date() else field.dtype.is_timestamp() and timestamps
        if spelling and field.name not in keys:
            spelled[field.name] = col(field.name).strftime(spelling)
    return df.with_columns(spelled)


def _sized(options: dict[str, Any], one_file: bool) -> dict[str, Any]:
    size = getattr(get_context().daft_execution_config, f"{options['format']}_target_filesize")
    options = options | {"file_size": None if one_file or size is None else str(size)}
    return {name: value for name, value in options.items() if value is not None}


def _files(paths: list[str], keys: dict[str, DataType]) -> DataFrame:
    """Return paths with the values that their last directories spell."""
    from tailrace import _values
    from tailrace.convert import from_arrow

    columns: dict[str, list[str | None]] = {"path": list(paths)}
    for depth, name in enumerate(keys, -1 - len(keys)):
        directories = [path.replace("\\", "/").split("/")[depth:][0] for path in paths]
        values = [
            each.partition("=")[2] if "=" in each else _NULL_PARTITION for each in directories
        ]
        if name != "path":
            columns[name] = [
                None if v == _NULL_PARTITION else urllib.parse.unquote(v) for v in values
            ]
    texts = {name: _values.column(each, DataType.string()) for name, each in columns.items()}
    df = from_arrow(_values.table(texts))
    return df.select("path", *(col(k).cast(t) for k, t in keys.items() if k != "path")).collect()

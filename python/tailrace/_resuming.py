"""Daft's checkpoints, which go by keys, made of the engine's, which go by splits.

A store holds a job for each write, and a write that is cut short resumes its job:

    jobs/NAME/           the engine's checkpoint
    keys/NAME.parquet    the keys of a job that has finished
    rows/NAME/           the rows that were new when a job began, until it finishes

The first job reads the source itself. A later one reads a copy of the new rows, as a join cannot be
resumed.
"""

from __future__ import annotations

import json
import logging
import urllib.parse
from collections.abc import Callable
from typing import Any

from tailrace import _engine
from tailrace._checks import one_of
from tailrace._node import Node
from tailrace.checkpoint import CheckpointConfig, CheckpointStore, IdempotentCommit
from tailrace.dataframe import DataFrame
from tailrace.expression import col
from tailrace.functions import monotonically_increasing_id
from tailrace.io import _readers
from tailrace.io._config import Path

# Writes rows with a checkpoint, and returns the files. The flag is for a later job.
Write = Callable[[DataFrame, CheckpointStore | None, bool], list[str]]

_PLACE = "__tailrace_place"
_JOB_VERSION = 1  # Of the engine's record of a job, from which this reads the inputs.
# A copy of new rows is cut into about so many splits, within bounds on their rows.
_SPLITS, _LEAST_ROWS, _MOST_ROWS = 64, 1024, 122_880


class _Tracked(Node):
    """A reader's rows without those whose keys are done."""

    __slots__ = ("config", "source")
    config: CheckpointConfig
    source: DataFrame


def track(source: DataFrame, config: CheckpointConfig) -> DataFrame:
    """Return the rows that a reader with a checkpoint gives."""
    if not isinstance(config, CheckpointConfig):
        raise TypeError(f"checkpoint must be a CheckpointConfig, not {type(config).__name__}")
    if config.on not in source.column_names:
        raise ValueError(f"the checkpoint's key {config.on!r} is none of {source.column_names}")
    rest = _new_rows(source, config)._node
    node = _Tracked(rest.op, **rest.fields)
    node.schema, node.source, node.config = rest.schema, source, config
    return DataFrame(node)


def _without_keys(df: DataFrame, done: DataFrame, keys: list[str]) -> DataFrame:
    """Return the rows whose keys done does not have."""

    def comparable(key: str) -> Any:
        ours, theirs = df.schema()[key].dtype, done.schema()[key].dtype
        return col(key) if ours.is_numeric() and theirs.is_numeric() else col(key).cast(ours)

    for side, name in (df, "the DataFrame"), (done, "the existing data"):
        if lacking := [key for key in keys if key not in side.column_names]:
            raise ValueError(f"{name} has no key column {lacking[0]!r}: it has {side.column_names}")
    return df.join(done.select(*map(comparable, keys)), on=list(keys), how="anti")


def skip_existing(
    df: DataFrame, paths: list[str], keys: list[str], file_format: str, options: dict[str, Any]
) -> DataFrame:
    """Do as `DataFrame.skip_existing` says."""
    kind = str(file_format).strip().lower()
    one_of("file_format", kind, "parquet", "csv", "json", "jsonl", "ndjson")
    if not paths or not all(paths):
        raise ValueError("existing_path must be one or more paths")
    if not keys or not all(key and isinstance(key, str) for key in keys):
        raise ValueError("key_column must be one or more names of columns")
    found = []
    for path in paths:
        if _files(CheckpointStore(path, options["io_config"])):
            found.append(path)
        else:
            logging.getLogger("tailrace").warning("skip_existing: there is no data at %s", path)
    if not found:
        return df
    done = getattr(_readers, "read_json" if "json" in kind else f"read_{kind}")(found, **options)
    # JSON with no rows has no columns either.
    return _without_keys(df, done, keys) if done.column_names else df


def _files(place: CheckpointStore) -> list[str]:
    try:
        return list(_readers._read("glob", place.path, place.io_config).to_pydict()["path"])
    except FileNotFoundError:
        return []


def _read(place: CheckpointStore) -> DataFrame:
    return _readers.read_parquet(place.path, io_config=place.io_config)


def _new_rows(source: DataFrame, config: CheckpointConfig) -> DataFrame:
    if not _files(config.store._at("keys/")):
        return source
    done, key = _read(config.store._at("keys/")), col(config.on)
    numbered = source.with_column(_PLACE, monotonically_increasing_id())
    rest = _without_keys(numbered, done, [config.on])
    if done.where(key.is_null()).limit(1).count_rows():  # A join would never match NULL.
        rest = rest.where(key.not_null())
    return rest.sort(_PLACE).exclude(_PLACE)


def _inputs(node: Node) -> list[Node]:
    def among(value: Any) -> list[Node]:
        if isinstance(value, dict | list | tuple):
            items = value.values() if isinstance(value, dict) else value
            return [found for item in items for found in among(item)]
        return [value] if isinstance(value, Node) else []

    return [] if isinstance(node, _Tracked) else among(node.fields)


def _in_order(root: Node) -> list[Node]:
    """List a plan's nodes, each after those that it refers to."""
    listed: dict[Node, None] = {}
    pending = [root]
    while pending:
        unlisted = [each for each in _inputs(pending[-1]) if each not in listed]
        if pending[-1] in listed or not unlisted:
            listed.setdefault(pending.pop())
        else:
            pending += unlisted
    return list(listed)


def _replaced(df: DataFrame, old: Node, new: Node) -> DataFrame:
    copies = {old: new}

    def copy(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: copy(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(copy, value))
        return copies.get(value, value) if isinstance(value, Node) else value

    for node in _in_order(df._node):
        if any(each in copies for each in _inputs(node)):
            copies[node] = Node(node.op, **copy(node.fields))
            copies[node].schema = node.schema
    return DataFrame(copies[df._node])


def resume(
    df: DataFrame, checkpoint: Path | CheckpointStore | IdempotentCommit | None, write: Write
) -> list[str]:
    """Write under a checkpoint, which a reader may have given, and return the files."""
    tracked = [node for node in _in_order(df._node) if isinstance(node, _Tracked)]
    name = None
    if isinstance(checkpoint, IdempotentCommit):
        name = "key-" + urllib.parse.quote(checkpoint.idempotence_key, safe="")
        checkpoint = checkpoint.store
    elif checkpoint is not None and not isinstance(checkpoint, CheckpointStore):
        checkpoint = CheckpointStore(str(checkpoint))
    if tracked:
        if len(tracked) > 1:
            raise ValueError("a write can have only one reader with a checkpoint")
        if checkpoint and checkpoint.path != tracked[0].config.store.path:
            raise ValueError("the reader and the write have different stores: give them the same")
        return _Keyed(df, tracked[0], write).run(name)
    if checkpoint and name and _has_finished(checkpoint := checkpoint._at(f"jobs/{name}")):
        return _nothing(f"a write with this idempotence_key has finished: see {checkpoint.path}")
    return write(df, checkpoint, False)


def _has_finished(job: CheckpointStore) -> bool:
    return bool(_files(job._at("finished")))


def _nothing(why: str) -> list[str]:
    _engine.warn(f"nothing was written, as {why}")
    return []


class _Keyed:
    """A write of what is made from a reader that has a checkpoint."""

    def __init__(self, df: DataFrame, tracked: _Tracked, write: Write) -> None:
        self._df, self._tracked, self._write = df, tracked, write
        self._source, self._config, self._store = (
            tracked.source,
            tracked.config,
            tracked.config.store,
        )

    def run(self, name: str | None) -> list[str]:
        self._catch_up()
        earlier = len(_files(self._store._at("keys/")))
        name = name or str(earlier)
        job = self._store._at(f"jobs/{name}")
        if _has_finished(job):
            return _nothing(f"this write has finished: see {job.path}")
        rows = self._copy_new_rows(name) if earlier else self._source
        if rows is None:
            return _nothing(f"the checkpoint {self._store.path} has every key")
        files = self._write(_replaced(self._df, self._tracked, rows._node), job, earlier > 0)
        self._keep_keys(name)
        return files

    def _catch_up(self) -> None:
        """Keep the keys of any job that was cut short just after it finished."""
        for file in _files(self._store._at("jobs/*/finished")):
            name = file.replace("\\", "/").split("/")[-2]
            if not _files(self._store._at(f"keys/{name}.parquet")):
                self._keep_keys(name)

    def _copy_new_rows(self, name: str) -> DataFrame | None:
        copy = self._store._at(f"rows/{name}/")
        if not _files(copy):
            rows = _new_rows(self._source, self._config)
            if not (count := rows.count_rows()):
                return None
            size = min(max(count // _SPLITS, _LEAST_ROWS), _MOST_ROWS)
            options = {"format": "parquet", "row_group_size": size}
            rows._write(copy.path, None, None, copy.io_config, options)
        return _read(copy).select(*(col(f.name).cast(f.dtype) for f in self._source.schema()))

    def _keep_keys(self, name: str) -> None:
        copy, keys = self._store._at(f"rows/{name}/"), self._store._at(f"keys/{name}.parquet")
        is_copied = bool(_files(copy))
        rows = _read(copy) if is_copied else self._as_read_by(name)
        rows.select(self._config.on).write_parquet(
            keys.path, io_config=keys.io_config, single_file=True
        )
        if is_copied:
            rows.limit(0).write_parquet(copy.path, write_mode="overwrite", io_config=copy.io_config)

    def _as_read_by(self, name: str) -> DataFrame:
        """Return the source without the files that have come since a job began."""
        node = self._source._node
        if node.op != "read" or node.fields["paths"][0].startswith("http"):  # Its files are named.
            return self._source
        record = self._store._at(f"jobs/{name}/job")
        blob = _readers.read_blob(record.path, io_config=record.io_config).to_pydict()["content"][0]
        job = json.loads(blob)
        if job["Version"] > _JOB_VERSION:
            raise ValueError(
                f"{record.path} is of version {job['Version']}, and this build reads up to"
                f" version {_JOB_VERSION}: upgrade Tailrace"
            )
        paths = [file["Path"] for file in job["Content"]["Inputs"] or []]
        if not paths:
            return self._source.limit(0)
        return DataFrame(Node("read", **{**node.fields, "paths": paths}))

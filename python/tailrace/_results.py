"""The methods by which rows leave a DataFrame."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from tailrace import _engine, _metrics, _plain, _rows, _values
from tailrace._lazy import pa
from tailrace._node import Node
from tailrace.partition import Partition
from tailrace.schema import Schema

if TYPE_CHECKING:
    import pandas as pd

    from tailrace import _torch

BufferSize = int | Literal["num_cpus"] | None

# Python's objects are much larger than Arrow's, so an iterator makes few at a time.
_ROWS_AT_ONCE = 4096
_FEW_VALUES = 4096  # As text, these take about a millisecond.


class _NoLengthError(RuntimeError, TypeError):
    """Daft's error, and also the one after which list() iterates without knowing the length."""


class _Shard(Node):
    """A step whose reader takes only one rank's share of the files."""

    def plan(self, *, stand_ins: bool = False) -> list[dict[str, Any]]:
        nodes: list[dict[str, Any]] = self.fields["input"].plan()
        readers = [node for node in nodes if node["op"] == "read"]
        if len(readers) != 1:
            raise ValueError(
                f"sharding by file needs one reader, but the plan has {len(readers)}"
                " (collect() leaves none)"
            )
        readers[0].update(op="shard", rank=self.fields["rank"], ranks=self.fields["ranks"])
        return nodes


class Results:
    """Runs a DataFrame's plan.

    The iterators run it only a few batches ahead of their reader, whatever `results_buffer_size`
    says, and cancel it when they are closed or dropped.
    """

    _node: Node
    _schema: Schema
    _preview_rows = 8
    _run: _metrics.Run | None = None
    _batch_rows: int | None = None  # How into_batches wants the rows cut,
    _partitions: int | None = None  # or else into_partitions.

    @property
    def _cached_rows(self) -> int | None:
        held = self._node.fields.get("held") if self._node.op == "table" else None
        return held.count if isinstance(held, _rows.Rows) else None

    def collect(self, num_preview_rows: int | None = 8) -> Self:
        """Run the plan, and keep its rows in the engine for as long as this DataFrame is in use.

        Its repr then shows num_preview_rows of them, or all for None.
        """
        if self._cached_rows is None:
            self._keep(send=False)
        self._preview_rows = len(self) if num_preview_rows is None else num_preview_rows
        return self

    def _keep(self, *, send: bool) -> list[pa.Table]:
        tables: list[pa.Table] = []
        with _metrics.recording() as run:
            rows = _engine.stream("collect", plan=self._node.plan(), send=send)
            self._node = _rows.Rows(_engine.finish(rows, tables.append)).node()
        self._run = run
        return tables

    @property
    def metrics(self) -> Partition | None:
        """The run that collected this DataFrame: a row for the query, and one for each operator."""
        run = self._last_run()
        return None if run is None else run.metrics(len(self), self._profile())

    def save_profile(self, path: str | os.PathLike[str]) -> None:
        """Write the profile of the run that collected this DataFrame, as JSON for the dashboard."""
        if self._last_run() is None or (profile := self._profile()) is None:
            raise ValueError("the DataFrame has no profile: no recorded query gave its rows")
        Path(path).write_text(json.dumps(profile), encoding="utf-8")

    def _profile(self) -> Any:
        return _engine.call("profile", rows=self._node.fields["held"])

    @property
    def skipped_corrupt_files(self) -> list[tuple[str, str, bool]]:
        """The path of each file that collecting left out, why, and whether only a part of it."""
        return [] if (run := self._last_run()) is None else run.corrupt_files

    def _last_run(self) -> _metrics.Run | None:
        if self._cached_rows is None:
            raise ValueError("the DataFrame has not run yet: call collect() first")
        return self._run

    def _collected(self) -> Partition:
        """Collect the rows, and fetch them in the same run."""
        if self._cached_rows is not None:
            return Partition(self.to_arrow(), self._schema)
        tables, arrow = self._keep(send=True), self._schema.to_pyarrow_schema()
        batches = [batch for table in tables for batch in _rows.batches_of(table, arrow)]
        return Partition(pa.Table.from_batches(batches, arrow), self._schema)

    def __len__(self) -> int:
        if self._cached_rows is None:
            raise _NoLengthError("len() needs rows: call collect() first, or use count_rows()")
        return self._cached_rows

    def to_pydict(self, maps_as_pydicts: _values.MapsAsDicts = None) -> dict[str, list[Any]]:
        """Collect the rows, and return a list of values for each column.

        A map is a list of pairs, or a dict if maps_as_pydicts says what to do with repeated keys.
        """
        columns = None if maps_as_pydicts else self._plain_columns()
        return columns or self._collected().to_pydict(maps_as_pydicts)

    def _plain_columns(self) -> dict[str, list[Any]] | None:
        """Collect rows of plain types, and fetch them without Arrow if they are few."""
        kinds = self._schema._texts.values()
        if not kinds or not _plain.READERS.keys() >= set(kinds):
            return None
        if self._cached_rows is None:
            self._keep(send=False)
        few = len(self) * len(kinds) <= _FEW_VALUES
        if not few or (texts := _engine.call("texts", plan=self._node.plan())) is None:
            return None
        columns = map(_plain.from_texts, kinds, texts)
        return dict(zip(self._schema.column_names(), columns, strict=True))

    def to_pylist(self, maps_as_pydicts: _values.MapsAsDicts = None) -> list[Any]:
        """Collect the rows, and return a dict for each. Maps are as in `to_pydict`."""
        if columns := None if maps_as_pydicts else self._plain_columns():
            rows = zip(*columns.values(), strict=True)
            return [dict(zip(columns, row, strict=True)) for row in rows]
        return self._collected().to_pylist(maps_as_pydicts)

    def to_pandas(self, coerce_temporal_nanoseconds: bool = False) -> pd.DataFrame:
        """Collect the rows, and return them as a DataFrame of pandas."""
        return self._collected().to_pandas(coerce_temporal_nanoseconds=coerce_temporal_nanoseconds)

    def to_arrow(self) -> pa.Table:
        """Return the rows as an Arrow table. The engine keeps no copy."""
        return pa.Table.from_batches(self._batches(), self._schema.to_pyarrow_schema())

    def _batches(self) -> Generator[pa.RecordBatch, None, None]:
        return _rows.download(self._node, self._schema)

    def iter_partitions(self, results_buffer_size: BufferSize = "num_cpus") -> Iterator[Partition]:
        """Yield the rows in parts, which `into_batches` or `into_partitions` may have sized."""
        if results_buffer_size not in (None, "num_cpus") and int(results_buffer_size or 0) < 1:
            raise ValueError(f"results_buffer_size must be above 0, not {results_buffer_size}")
        sizes: Iterable[int] | None = None
        if self._batch_rows:
            sizes = itertools.repeat(self._batch_rows)
        elif parts := self._partitions:
            held = self._of(self._node)
            size, longer = divmod(len(held.collect()), parts)
            self, sizes = held, [size + (i < longer) for i in range(parts)]
        arrow = self._schema.to_pyarrow_schema()
        with contextlib.closing(self._batches()) as batches:
            for part in ([batch] for batch in batches) if sizes is None else _cut(batches, sizes):
                yield Partition(pa.Table.from_batches(part, arrow), self._schema)

    def to_arrow_iter(
        self, results_buffer_size: BufferSize = "num_cpus"
    ) -> Iterator[pa.RecordBatch]:
        """Yield the rows as Arrow batches, one for each part of `iter_partitions`."""
        for partition in self.iter_partitions(results_buffer_size):
            yield from partition.to_arrow(concat_record_batches=True).to_batches()

    def iter_rows(
        self,
        results_buffer_size: BufferSize = "num_cpus",
        column_format: Literal["python", "arrow"] = "python",
    ) -> Iterator[dict[str, Any]]:
        """Yield a dict for each row, of Python's values or of Arrow's scalars."""
        if column_format not in ("python", "arrow"):
            raise ValueError(f"column_format must be 'python' or 'arrow', not {column_format!r}")
        names = self._schema.column_names()
        for partition in self.iter_partitions(results_buffer_size):
            for start in range(0, len(partition), _ROWS_AT_ONCE):
                rows = partition.slice(start, start + _ROWS_AT_ONCE)
                if column_format == "python":
                    yield from rows.to_pylist()
                else:
                    for row in zip(*rows.to_arrow().columns, strict=True):
                        yield dict(zip(names, row, strict=True))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self.iter_rows()

    def __arrow_c_schema__(self) -> Any:
        return self._schema.to_pyarrow_schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        """Return a stream that runs the plan as it is read."""
        arrow = self._schema.to_pyarrow_schema()
        reader = pa.RecordBatchReader.from_batches(arrow, self._batches())
        return reader.__arrow_c_stream__(requested_schema)

    def _of(self, node: Node) -> Results:
        """Return the results of a step with the same columns."""
        results = Results()
        results._node, results._schema = node, self._schema
        return results

    def _shard(self, strategy: str | None, world_size: int | None, rank: int | None) -> Results:
        if strategy is None:
            return self
        if strategy != "file":
            raise ValueError(f"shard_strategy must be 'file' or None, not {strategy!r}")
        if world_size is None or rank is None or not 0 <= rank < world_size:
            raise ValueError("sharding needs a world_size, and a rank from 0 to one less than that")
        return self._of(_Shard("shard", input=self._node, rank=rank, ranks=world_size))

    def to_ray_dataset(self) -> Any:
        """Run the plan, and return its rows as a Ray Dataset, which Ray's object store holds."""
        from tailrace import _ray

        return _ray.to_dataset(self)

    def to_torch_map_dataset(
        self,
        shard_strategy: Literal["file"] | None = None,
        world_size: int | None = None,
        rank: int | None = None,
    ) -> _torch.MapDataset:
        """Return a PyTorch dataset of all the rows, or of one rank's share of them."""
        from tailrace import _torch

        rows = self._shard(shard_strategy, world_size, rank)._collected()
        return _torch.MapDataset(rows.to_pydict(), len(rows))

    def to_torch_iter_dataset(
        self,
        shard_strategy: Literal["file"] | None = None,
        world_size: int | None = None,
        rank: int | None = None,
    ) -> _torch.IterableDataset:
        """Return a PyTorch dataset that streams all the rows, or one rank's share of them."""
        from tailrace import _torch

        return _torch.IterableDataset(self._shard(shard_strategy, world_size, rank))

    def to_torch_dataloader(
        self,
        batch_size: int = 1,
        *,
        pin_memory: bool = False,
        pin_memory_device: str = "",
        prefetch_count: int = 0,
    ) -> _torch.Loader:
        """Return an iterable of batches, each a dict with a tensor for every column of numbers."""
        from tailrace import _torch

        if batch_size < 1:
            raise ValueError(f"batch_size must be above 0, not {batch_size}")
        batched = self._of(self._node)
        batched._batch_rows = batch_size
        return _torch.Loader(batched, pin_memory, pin_memory_device)


def _cut(batches: Iterator[pa.RecordBatch], sizes: Iterable[int]) -> Iterator[list[pa.RecordBatch]]:
    """Yield parts of the given numbers of rows, and stop after one that comes out short."""
    rest = None
    for size in sizes:
        part: list[pa.RecordBatch] = []
        while size:
            if not rest and (rest := next(batches, None)) is None:
                yield from [part] if part else []
                return
            part.append(rest[:size])
            size, rest = size - len(part[-1]), rest[len(part[-1]) :]
        yield part
    next(batches, None)  # The query's last words come after its rows.

"""Sources of users' own."""

from __future__ import annotations

import abc
import inspect
import threading
from collections.abc import AsyncIterator, Iterator
from typing import Any

from tailrace import _engine, _rows
from tailrace._lazy import pa
from tailrace._node import Node
from tailrace.dataframe import DataFrame
from tailrace.io.pushdowns import Pushdowns
from tailrace.partition import Partition
from tailrace.schema import Schema


class DataSourceTask(abc.ABC):
    """A share of a source's rows. Override `read`, or else `get_micro_partitions`."""

    @property
    @abc.abstractmethod
    def schema(self) -> Schema:
        """The columns of the rows."""

    async def read(self) -> AsyncIterator[Partition]:
        """Yield the rows, as `RecordBatch.from_pydict` makes them."""
        for partition in self.get_micro_partitions():
            yield partition

    def get_micro_partitions(self) -> Iterator[Partition]:
        """Yield the rows, without async."""
        raise NotImplementedError(f"{type(self).__name__} needs a method `async def read(self)`")


class DataSource(abc.ABC):
    """A table that Python code gives.

    Each query first runs all its tasks in turn, in this process. The engine keeps their rows, on
    disk if they pass the memory limit.
    """

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """What errors call it."""

    @property
    @abc.abstractmethod
    def schema(self) -> Schema:
        """The columns of the rows."""

    @abc.abstractmethod
    def get_tasks(self, pushdowns: Pushdowns) -> AsyncIterator[DataSourceTask]:
        """Yield the tasks, with async or without."""

    def read(self) -> DataFrame:
        """Return a DataFrame of the rows. No task runs until a query does."""
        node = Node("table", held=_SourceRows(self))
        node.schema = self.schema
        return DataFrame(node)


class _SourceRows(_engine.Handle):
    """Reads a source whenever a plan is sent, and keeps the rows until that thread's next query."""

    def __init__(self, source: DataSource) -> None:
        self._source, self._latest = source, threading.local()

    @property
    def number(self) -> int:
        """What the engine knows the rows by."""
        self._latest.rows = None
        self._latest.rows = rows = _rows.upload(
            self._source.schema.to_pyarrow_schema(), self._batches()
        )
        return rows.number

    def _batches(self) -> Iterator[pa.RecordBatch]:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        source, loop = self._source, asyncio.new_event_loop()
        arrow = source.schema.to_pyarrow_schema()

        def each(items: Any) -> Iterator[Any]:
            if not inspect.isasyncgen(items):
                yield from items
                return
            # The loop has a thread of its own, as a notebook's is running one already.
            while item := thread.submit(loop.run_until_complete, _next(items)).result():
                yield item[0]

        try:
            with ThreadPoolExecutor(1) as thread:
                for task in each(source.get_tasks(Pushdowns())):
                    for part in each(task.read()):
                        if missing := set(arrow.names) - set(part.column_names()):
                            raise ValueError(f"{source.name} gave rows without {sorted(missing)}")
                        yield from _rows.batches_of(part.to_arrow().select(arrow.names), arrow)
        finally:
            loop.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _SourceRows, (self._source,)


async def _next(items: AsyncIterator[Any]) -> list[Any]:
    async for item in items:
        return [item]
    return []

"""Sources of users' own."""

from __future__ import annotations

import abc
import contextlib
import dataclasses
import inspect
from collections.abc import AsyncIterator, Generator, Iterator
from typing import Any

from tailrace import _engine, _rows, _values
from tailrace._lazy import pa
from tailrace._node import Node
from tailrace.dataframe import DataFrame
from tailrace.exceptions import TailraceError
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

    Each query first runs its tasks in turn, in this process, until it has the rows of any limit.
    The engine keeps those, on disk if they pass the memory limit.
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
        node = Node("table", held=_Unread(self))
        node.schema = self.schema
        return DataFrame(node)


@dataclasses.dataclass(eq=False)
class _Unread:
    """Stands for a source's rows in a DataFrame."""

    source: DataSource

    def within(self, plan: list[dict[str, Any]]) -> _Reading:
        """Return what stands for them in one call."""

        def unread(node: dict[str, Any]) -> dict[str, Any]:
            if not isinstance(held := node.get("held"), _Unread):
                return node
            schema = held.source.schema._to_header()
            return {"op": "unread", "schema": schema, "wanted": held is self}

        return _Reading(self.source, list(map(unread, plan)))


class _Reading:
    """Reads what a plan needs of a source when the plan is sent, and keeps that for the call."""

    def __init__(self, source: DataSource, plan: list[dict[str, Any]]) -> None:
        self._source, self._plan = source, plan

    @property
    def number(self) -> int:
        """What the engine knows the rows by."""
        schema, hints = self._source.schema, Pushdowns()
        with contextlib.suppress(TailraceError):  # The plan needs rows to bind, or will say why.
            reply = _engine.call("pushdowns", plan=self._plan)
            hints = Pushdowns._from_reply(reply, schema.column_names())
        self._rows = _rows.upload(schema.to_pyarrow_schema(), self._batches(hints))
        return self._rows.number

    def _batches(self, hints: Pushdowns) -> Iterator[pa.RecordBatch]:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        source, loop, count = self._source, asyncio.new_event_loop(), 0
        arrow = source.schema.to_pyarrow_schema()
        needed = set(hints.columns or arrow.names)

        def each(items: Any) -> Generator[Any, None, None]:
            if not inspect.isasyncgen(items):
                yield from items
                return
            # The loop has a thread of its own, as a notebook's is running one already.
            while item := thread.submit(loop.run_until_complete, _next(items)).result():
                yield item[0]

        with contextlib.closing(loop), ThreadPoolExecutor(1) as thread:
            try:
                for task in each(source.get_tasks(hints)):
                    for part in each(task.read()):
                        if missing := needed - set(part.column_names()):
                            raise ValueError(f"{source.name} gave rows without {sorted(missing)}")
                        rows, count = part.to_arrow(), count + len(part)
                        columns = {
                            f.name: rows[f.name]
                            if f.name in needed
                            else pa.nulls(len(rows), f.type)
                            for f in arrow
                        }
                        yield from _rows.batches_of(_values.table(columns), arrow)
                        if hints.limit is not None and count >= hints.limit:
                            return
            finally:  # Generators that were left early still run their own finally.
                thread.submit(loop.run_until_complete, loop.shutdown_asyncgens()).result()


async def _next(items: AsyncIterator[Any]) -> list[Any]:
    async for item in items:
        return [item]
    return []

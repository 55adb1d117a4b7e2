"""What is known of a query's run."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import datetime
import time
from collections.abc import Iterator
from typing import Any

from tailrace import _engine
from tailrace._lazy import pa
from tailrace.partition import Partition
from tailrace.schema import Schema


class Run:
    """One run of a plan."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.counters: collections.Counter[str] = collections.Counter()
        self.corrupt_files: list[tuple[str, str, bool]] = []

    def metrics(self, rows: int) -> Partition:
        """Return a row for the whole query, in the columns that Daft has for each operator."""
        stats = {"duration": (self.seconds * 1e6, "µs"), "rows.out": (rows, None)}
        stats |= {name: (count, None) for name, count in self.counters.items()}
        stat = pa.struct({"value": pa.float64(), "unit": pa.string()})
        table = pa.table(
            {
                "id": pa.array([0], pa.uint64()),
                **{name: ["Query"] for name in ("name", "type", "category")},
                "duration": pa.array([datetime.timedelta(seconds=self.seconds)], pa.duration("ms")),
                "stats": pa.array([stats], pa.map_(pa.string(), stat)),
            }
        )
        return Partition(table, Schema.from_pyarrow_schema(table.schema))


_current: contextvars.ContextVar[Run] = contextvars.ContextVar("run")


@contextlib.contextmanager
def recording() -> Iterator[Run]:
    """Note the time and the notices of this thread's calls."""
    run, start = Run(), time.perf_counter()
    token = _current.set(run)
    try:
        yield run
    finally:
        _current.reset(token)
        run.seconds = time.perf_counter() - start


def _count(counters: list[dict[str, Any]]) -> None:
    for counter in counters:
        _current.get(Run()).counters[counter["name"]] += counter["amount"]


def _note_corrupt(file: dict[str, Any]) -> None:
    _current.get(Run()).corrupt_files.append((file["path"], file["reason"], file["partial"]))
    _engine.warn(f"skipped the corrupt file {file['path']}: {file['reason']}")


_engine.NOTICES |= {"counters": _count, "corrupt": _note_corrupt}

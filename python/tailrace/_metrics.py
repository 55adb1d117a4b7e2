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

_Stats = dict[str, tuple[float, str | None]]

# An operator's stats, with their keys in a profile and their units.
_COUNTS = {
    "rows.out": ("rows", None),
    "rows.estimated": ("estimated_rows", None),
    "rows.bad": ("bad_rows", None),
    "time.share": ("share", None),
    "memory.peak": ("peak_memory", "B"),
    "requests": ("requests", None),
    "retries": ("retries", None),
    **{
        f"bytes.{name}": (f"bytes_{name}", "B")
        for name in ("read", "pruned", "spilled", "shuffled")
    },
}
_TIMES = ("cpu", "calls", "storage", "waiting", "blocked")


class Run:
    """One run of a plan."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.counters: collections.Counter[str] = collections.Counter()
        self.corrupt_files: list[tuple[str, str, bool]] = []

    def metrics(self, rows: int, profile: dict[str, Any] | None) -> Partition:
        """Return a row for the whole query and one for each operator, in Daft's columns."""
        whole: _Stats = {"duration": (self.seconds * 1e6, "µs"), "rows.out": (rows, None)}
        whole |= {name: (count, None) for name, count in self.counters.items()}
        entries = [(0, "Query", "Query", "Query", whole)]
        if profile:
            whole["memory.peak"] = profile["peak_memory"], "B"
            by_id = {operator["id"]: operator for operator in profile["operators"]}
            entries += [_entry(operator, by_id) for operator in profile["operators"]]
        ids, names, kinds, categories, stats = zip(*entries, strict=True)
        stat = pa.struct({"value": pa.float64(), "unit": pa.string()})
        durations = [datetime.timedelta(microseconds=each["duration"][0]) for each in stats]
        table = pa.table(
            {
                "id": pa.array(ids, pa.uint64()),
                "name": names,
                "type": kinds,
                "category": categories,
                "duration": pa.array(durations, pa.duration("ms")),
                "stats": pa.array(stats, pa.map_(pa.string(), stat)),
            }
        )
        return Partition(table, Schema.from_pyarrow_schema(table.schema))


def _entry(operator: dict[str, Any], by_id: dict[int, Any]) -> tuple[int, str, str, str, _Stats]:
    inputs = operator.get("inputs", [])
    busy = operator["cpu_ns"] + operator["calls_ns"] + operator["storage_ns"]
    stats: _Stats = {
        "duration": (busy / 1e3, "µs"),
        "rows.in": (sum(by_id[each]["rows"] for each in inputs), None),
    }
    stats |= {name: (operator[key], unit) for name, (key, unit) in _COUNTS.items()}
    stats |= {f"time.{name}": (operator[f"{name}_ns"] / 1e3, "µs") for name in _TIMES}
    name = f"{operator['name']} {operator.get('detail', '')}".strip()
    return operator["id"], name, operator["name"], "Intermediate" if inputs else "Source", stats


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

"""Runs one query in one engine, and measures what it costs."""

import json
import os
import pkgutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bench import measure, peers, reference
from bench.answers import Table, read_csv
from bench.suites import ROOT, Query

TAILRACE = "tailrace"
BINARY = os.environ.get("TAILRACE_BINARY", str(ROOT / "bin/tailrace"))
PEERS = [module.name for module in pkgutil.iter_modules(peers.__path__)]
TIMEOUT = 180


@dataclass(frozen=True)
class Settings:
    threads: int
    repeats: int
    timeout: int  # Seconds that one process may take.


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak: float  # Resident bytes.
    idle: float = 0  # The part of the peak that Python and the import hold before any query.
    size: float = 0  # Bytes of the file, if one was written.


class EngineError(Exception):
    """An engine refused a query, crashed or ran out of time."""


def run(
    engine: str, query: Query, places: dict[str, str], settings: Settings
) -> tuple[Cost, Table]:
    """Run a query once to warm up and then repeatedly; return the median cost and the result."""
    tables = [f"{name}={place}" for name, place in places.items()]
    timed = run_tailrace if engine == TAILRACE else partial(run_peer, engine)
    with tempfile.TemporaryDirectory() as scratch:
        if not query.copies:
            result = Path(scratch, "result.csv")
            return timed(query.sql, tables, result, settings), read_csv(result)
        written = Path(scratch, "written.parquet")
        cost = timed(f"SELECT * FROM {query.copies}", tables, written, settings)
        check = replace(query, tables={query.copies: written}, answer=None)
        return replace(cost, size=written.stat().st_size), reference.answer(check, 1).rows


def run_tailrace(sql: str, tables: list[str], result: Path, settings: Settings) -> Cost:
    """Time the whole process, start-up included."""
    if result.suffix == ".parquet":
        sql, result = f"COPY ({sql}) TO '{result}' (MODE 'overwrite')", result.with_suffix(".csv")
    command = [BINARY, "sql", "-f", saved(sql, result), "--format", "csv"]
    command += ["--threads", str(settings.threads), *(f"--table={table}" for table in tables)]
    _, *costs = (
        run_process(command, result, settings.timeout) for _ in range(1 + settings.repeats)
    )
    return Cost(
        seconds=statistics.median(cost.seconds for cost in costs),
        peak=statistics.median(cost.peak for cost in costs),
    )


def run_peer(peer: str, sql: str, tables: list[str], result: Path, settings: Settings) -> Cost:
    """Have the worker time the query alone, without Python's start-up and imports."""
    cost = result.with_name("cost.json")
    arguments = [peer, settings.threads, settings.repeats, saved(sql, result), result, *tables]
    run_process([sys.executable, "-m", "bench.worker", *arguments], cost, settings.timeout)
    return Cost(**json.loads(cost.read_text()))


def saved(sql: str, beside: Path) -> Path:
    path = beside.with_name("query.sql")
    path.write_text(sql)
    return path


def run_process(command: list[object], stdout: Path, timeout: int) -> Cost:
    """Run a command with its output going to a file, and return what the process cost."""
    arguments = [sys.executable, "-I", "-S", measure.__file__, timeout, stdout, *command]
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, cwd=ROOT)
    message = " ".join(done.stderr.split())
    if done.returncode != 0:
        raise EngineError(message)
    status, seconds, peak = map(float, done.stdout.split())
    if seconds >= timeout:
        raise EngineError(f"timed out after {timeout} s")
    if status != 0:
        raise EngineError(message or f"exit status {status:.0f}")
    return Cost(seconds, peak)

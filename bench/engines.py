"""Runs one query in one engine, and measures what it costs."""

import json
import pkgutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench import measure, peers
from bench.answers import Table, read_csv
from bench.suites import ROOT, Query

TAILRACE = "tailrace"
PEERS = [module.name for module in pkgutil.iter_modules(peers.__path__)]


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


class EngineError(Exception):
    """An engine refused a query, crashed or ran out of time."""


def run(engine: str, query: Query, settings: Settings) -> tuple[Cost, Table]:
    """Run a query once to warm up and then repeatedly; return the median cost and the result."""
    tables = [f"{name}={path}" for name, path in query.tables.items()]
    with tempfile.TemporaryDirectory() as scratch:
        sql, result = Path(scratch, "query.sql"), Path(scratch, "result.csv")
        sql.write_text(query.sql)
        if engine == TAILRACE:
            cost = run_tailrace(sql, tables, result, settings)
        else:
            cost = run_peer(engine, sql, tables, result, settings)
        return cost, read_csv(result)


def run_tailrace(sql: Path, tables: list[str], result: Path, settings: Settings) -> Cost:
    """Time the whole process, start-up included."""
    command = [ROOT / "bin/tailrace", "sql", "-f", sql, "--format", "csv"]
    command += ["--threads", str(settings.threads), *(f"--table={table}" for table in tables)]
    _, *costs = (
        run_process(command, result, settings.timeout) for _ in range(1 + settings.repeats)
    )
    return Cost(
        seconds=statistics.median(cost.seconds for cost in costs),
        peak=statistics.median(cost.peak for cost in costs),
    )


def run_peer(peer: str, sql: Path, tables: list[str], result: Path, settings: Settings) -> Cost:
    """Have the worker time the query alone, without Python's start-up and imports."""
    cost = result.with_name("cost.json")
    arguments = [peer, settings.threads, settings.repeats, sql, result, *tables]
    run_process([sys.executable, "-m", "bench.worker", *arguments], cost, settings.timeout)
    return Cost(**json.loads(cost.read_text()))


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

"""What it costs to use the engine from Python: starting, moving rows, and running queries."""

import compileall
import importlib
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from bench import suites
from bench.contest import Contest, Goal, python
from bench.engines import BINARY, TAILRACE, Settings
from bench.targets import seconds

if TYPE_CHECKING:
    import pyarrow as pa

GIGABYTE = 10**9
BARE, COMMAND = "bare IPC", "command"

FIRST_QUERY = """
import json, sys, {0} as engine
df = engine.read_parquet(sys.argv[1])
rows = df.where(df["n_regionkey"] == 1).sort("n_name").select("n_name").to_pydict()
print(json.dumps(dict(answer=rows)), flush=True)
"""


def gigabyte(kind: str) -> "pa.Table":
    """Return numbers alone, or numbers with NULLs beside short and long text."""
    import numpy as np
    import pyarrow as pa

    random, rows = np.random.default_rng(1), 1 << 16

    def text(longest: int) -> "pa.Array":
        return pa.array(["x" * n for n in random.integers(longest, size=rows)], pa.large_string())

    columns = {"id": np.arange(rows), "value": random.random(rows)}
    if kind == "mixed":
        columns["count"] = pa.array(np.arange(rows), mask=random.random(rows) < 0.1)
        columns |= {"code": text(12), "comment": text(120)}
    batch = pa.record_batch(columns)
    copies = range(GIGABYTE // batch.nbytes + 1)
    return pa.Table.from_batches(pa.concat_batches([batch]) for _ in copies)


def send(table: "pa.Table", stream: socket.socket) -> None:
    import pyarrow as pa

    with stream.makefile("wb") as file, pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


def receive(stream: socket.socket) -> "pa.Table":
    import pyarrow as pa

    with stream.makefile("rb") as file:
        return pa.ipc.open_stream(file).read_all()


def round_trip(who: str, kind: str) -> dict[str, Any]:
    """Hand a table to another process, which keeps it, and then fetch it."""
    if who == BARE:
        ours, theirs = socket.socketpair()
        if os.fork() == 0:
            send(receive(theirs), theirs)
            os._exit(0)
    else:
        engine = importlib.import_module(who)
        engine.from_pydict({"a": [1]}).to_arrow()
    table = gigabyte(kind)
    start = time.perf_counter()
    if who == BARE:
        send(table, ours)
        back = receive(ours)
    else:
        back = engine.from_arrow(table).to_arrow()
    took = time.perf_counter() - start
    if not back.equals(table):
        sys.exit("the rows came back changed")
    return {"seconds": took}


def tpch(who: str, threads: str) -> dict[str, Any]:
    """Run the 22 queries, each in a new process of the command or all in one session of Python."""
    if who != COMMAND:
        engine = importlib.import_module(who)
        engine.set_execution_config(threads=int(threads))
    counts, start = [], time.perf_counter()
    for query in suites.tpch("1"):
        if who == COMMAND:
            command = [BINARY, "sql", query.sql, "--format=jsonl"]
            command += [f"--table={name}={path}" for name, path in query.tables.items()]
            counts.append(subprocess.check_output([*command, "--threads", threads]).count(b"\n"))
        else:
            tables = {name: engine.read_parquet(str(path)) for name, path in query.tables.items()}
            counts.append(len(engine.sql(query.sql, **tables).to_arrow()))
    return {"seconds": time.perf_counter() - start, "answer": counts}


def contests(settings: Settings) -> Iterator[Contest]:
    compileall.compile_dir(suites.ROOT / "python/tailrace", quiet=1)  # As installing it would.
    os.environ.update(DO_NOT_TRACK="1", DAFT_ANALYTICS_ENABLED="0", DAFT_PROGRESS_BAR="0")
    nation = suites.tpch_directory("1") / "nation.parquet"
    yield Contest(
        "first-query",
        {
            who: [sys.executable, "-c", FIRST_QUERY.format(who), nation]
            for who in (TAILRACE, "daft")
        },
        [Goal("time to import and run a first query", seconds, 1, "daft")],
    )
    for kind in ("numbers", "mixed"):
        yield Contest(
            f"arrow-{kind}",
            {who: python(__name__, "round_trip", who, kind) for who in (TAILRACE, BARE)},
            [Goal("time for 1 GB in and out", seconds, 2, BARE)],
        )
    yield Contest(
        "tpch-python",
        {who: python(__name__, "tpch", who, settings.threads) for who in (TAILRACE, COMMAND)},
        [Goal("time for TPC-H at scale 1", seconds, 1.05, COMMAND)],
    )


if __name__ == "__main__":
    work: Any = {"round_trip": round_trip, "tpch": tpch}[sys.argv[1]]
    print(json.dumps(work(*sys.argv[2:])))

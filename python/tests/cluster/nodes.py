"""What the tests know of the cluster's nodes, and their data. Workers import this too."""

import contextlib
import os
import time
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tailrace as tr
from bench.local_ray import NAME

ROOT = Path(__file__).parents[3]
LONG = bool(os.environ.get("TAILRACE_LONG"))
long = pytest.mark.skipif(not LONG, reason="set TAILRACE_LONG=1")

NODES = {"head": {}, "cpu": {}, "gpu": {"num_gpus": 1}}
FILES, ROWS = 12, 12_000


def numbers(folder="numbers"):
    """Write the ids up to ROWS to several files, and return their DataFrame."""
    Path(folder).mkdir()
    for file in range(FILES):
        ids = range(file * ROWS // FILES, (file + 1) * ROWS // FILES)
        table = pa.table({"id": ids, "name": [f"n{i % 1000}" for i in ids]})
        pq.write_table(table, f"{folder}/{file:02}.parquet")
    return tr.read_parquet(folder)


def here():
    """Return the node on which a function is running."""
    return os.environ[NAME]


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
    return result


def meet(folder, count):
    """In a function, wait until it is running on so many nodes."""
    Path(folder, f"{here()}.met").touch()
    until(lambda: len(list(Path(folder).glob("*.met"))) >= count)


def running(cluster, name, chosen):
    found = []
    for process in cluster.processes(name):
        with contextlib.suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE and chosen(" ".join(process.cmdline())):
                found.append(process)
    return found


def engines(cluster, *names):
    def is_engine(command):
        return command.startswith(f"{cluster.home}/.cache/tailrace/engines/") and " " not in command

    return [each for name in names or cluster.nodes for each in running(cluster, name, is_engine)]


def actors(cluster):
    def is_ours(command):
        return command.startswith("ray::Supervisor")

    return [each for name in cluster.nodes for each in running(cluster, name, is_ours)]

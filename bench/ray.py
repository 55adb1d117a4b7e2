"""Tailrace on Ray, against Daft on the same cluster and against its own single process.

The cluster has up to three nodes on this machine, whose CPUs add up to the threads. Each contestant
joins it and does a little of the work before the clock starts, so its workers are up. TPC-H is the
sum of the 22 queries; against Daft, which refuses some on decimals, both get the data as doubles.
"""

import importlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench import images, local_ray, reference, suites
from bench.contest import Contest, Goal, python
from bench.engines import TAILRACE, Settings
from bench.rewrites import REWRITES
from bench.targets import seconds

ALONE, HERE = f"{TAILRACE} alone", "here"
MOST_NODES = 3


def tpch(engine: Any, queries_file: str) -> tuple[float, Any]:
    """Return the time of all queries, and how many rows each has."""

    def run(query: dict[str, Any]) -> int:
        tables = {name: engine.read_parquet(path) for name, path in query["tables"].items()}
        text = REWRITES.get((engine.__name__, query["name"]), str)(query["sql"])
        return len(engine.sql(text, register_globals=False, **tables).to_arrow())

    queries = json.loads(Path(queries_file).read_text())
    run(queries[5])
    start = time.perf_counter()
    rows = [run(query) for query in queries]
    return time.perf_counter() - start, rows


def resize(engine: Any, prefix: str) -> tuple[float, Any]:
    """Return the time of the images suite's pipeline, and how many rows it writes."""
    # Both engines count connections for each node, and Daft spreads only what is partitioned.
    nodes = int(os.environ["BENCH_NODES"])

    def run(count: int, folder: str) -> None:
        df = engine.from_pydict({"url": [f"{prefix}/{n}" for n in range(count)]})
        data = engine.col("url").download(max_connections=images.CONNECTIONS // nodes)
        image = data.decode_image().resize(images.SIDE, images.SIDE)
        df.into_partitions(nodes).with_column("image", image).write_parquet(folder)

    with tempfile.TemporaryDirectory() as folder:
        run(4 * nodes, f"{folder}/warm")
        start = time.perf_counter()
        run(images.COUNT, f"{folder}/timed")
        return time.perf_counter() - start, engine.read_parquet(f"{folder}/timed").count_rows()


def compete(who: str, address: str, work: str, argument: str) -> None:
    os.environ["DAFT_PROGRESS_BAR"] = "0"
    engine = importlib.import_module(who)
    if address != HERE:
        engine.set_runner_ray(address)
    took, answer = {"tpch": tpch, "resize": resize}[work](engine, argument)
    print(json.dumps({"seconds": took, "answer": answer}), flush=True)
    if who == TAILRACE:
        engine.set_runner_native()  # Its workers are gone before the next contestant starts.


def contests(settings: Settings) -> Iterator[Contest]:
    nodes = min(MOST_NODES, settings.threads)
    with (
        local_ray.cluster() as cluster,
        tempfile.TemporaryDirectory() as scratch,
        images.serve() as server,
    ):
        os.environ["BENCH_NODES"] = str(nodes)
        for node in range(nodes):  # Daft keeps its rows in the object store.
            cpus = len(range(node, settings.threads, nodes))
            cluster.add(str(node), num_cpus=cpus, object_store_memory=2 << 30)

        def saved(name: str, queries: list[suites.Query]) -> str:
            plain = [{"name": q.name, "sql": q.sql, "tables": q.tables} for q in queries]
            (path := Path(scratch, name)).write_text(json.dumps(plain, default=str))
            return str(path)

        def against(peer: str, limit: float, name: str, *work: str) -> Contest:
            theirs = (TAILRACE, HERE) if peer == ALONE else (peer, cluster.address)
            commands = {
                TAILRACE: python(__name__, TAILRACE, cluster.address, *work),
                peer: python(__name__, *theirs, *work),
            }
            goals = [Goal("time", seconds, limit, peer)]
            return Contest(name, dict(commands), goals, dict.fromkeys(commands, settings.repeats))

        for scale, peer, limit in ("1", "daft", 0.33), ("10", ALONE, 1.5):
            if not (queries := suites.tpch(scale)):
                print(f"There is no TPC-H at scale {scale}: run make .cache/tpch/sf{scale}")
                continue
            if peer == "daft":
                queries = [reference.on_doubles(query, settings.threads) for query in queries]
            name = f"tpch-sf{int(scale):02}"
            yield against(peer, limit, name, "tpch", saved(name, queries))
        yield against(
            "daft", 0.5, "images", "resize", f"http://127.0.0.1:{server.server_port}/usual"
        )
        server.shutdown()


if __name__ == "__main__":
    compete(*sys.argv[1:])

"""Times one query in one peer, and prints the fields of an `engines.Cost` as JSON.

Usage: python -m bench.worker PEER THREADS REPEATS SQL_FILE RESULT_FILE NAME=PATH...
"""

import importlib
import json
import os
import resource
import statistics
import sys
import threading
import time
import timeit
from pathlib import Path

from bench.measure import peak_bytes


def peak_so_far() -> int:
    return peak_bytes(resource.getrusage(resource.RUSAGE_SELF))


def guard_memory() -> None:
    """Give up on a plan that has run away, before the system has to choose a process to kill."""
    limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 2 // 3
    while peak_so_far() < limit:
        time.sleep(0.2)
    print("used two thirds of the machine's memory", file=sys.stderr, flush=True)
    os._exit(1)


def main(peer: str, threads: str, repeats: str, sql_file: str, result: str, *tables: str) -> None:
    # The peers read these when they are imported.
    os.environ.update(
        POLARS_MAX_THREADS=threads,
        DO_NOT_TRACK="1",
        DAFT_ANALYTICS_ENABLED="0",
        DAFT_PROGRESS_BAR="0",
    )
    module = importlib.import_module(f"bench.peers.{peer}")
    idle = peak_so_far()
    threading.Thread(target=guard_memory, daemon=True).start()

    paths = dict(table.split("=", 1) for table in tables)
    run = module.connect(paths, int(threads))
    sql = Path(sql_file).read_text()
    run(sql, Path(result))
    # Taken after one run, as Tailrace's is: later ones add what the allocator has kept.
    peak = peak_so_far()

    times = timeit.repeat(lambda: run(sql, Path(result)), number=1, repeat=int(repeats))
    print(json.dumps({"seconds": statistics.median(times), "peak": peak, "idle": idle}))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
    # Daft's threads can abort the interpreter while it shuts down, so leave without that.
    sys.stdout.flush()
    os._exit(0)

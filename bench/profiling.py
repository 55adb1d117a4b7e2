"""TPC-H at scale 1 with every query recorded, as it is by default, and with none.

The machine drifts by more than is to be measured. So the two sides take turns at each query, and
each side's best times are added up. That needs one process, and so there is no contest to hand out.
"""

import subprocess
import time
from collections.abc import Iterator

from bench import suites
from bench.contest import Contest
from bench.engines import BINARY, Settings

LIMIT = 1.02


def timed(query: suites.Query, recorded: bool, threads: int) -> float:
    command = [BINARY, "sql", f"SET profiling = {recorded}; {query.sql}"]
    command += ["--format=csv", f"--threads={threads}"]
    command += [f"--table={name}={path}" for name, path in query.tables.items()]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def contests(settings: Settings) -> Iterator[Contest]:
    totals = {True: 0.0, False: 0.0}
    for query in suites.tpch("1"):
        times: dict[bool, list[float]] = {True: [], False: []}
        for turn in range(settings.repeats):
            for recorded in turn % 2 == 0, turn % 2 == 1:
                times[recorded].append(timed(query, recorded, settings.threads))
        for recorded in totals:
            totals[recorded] += min(times[recorded])
    ratio = totals[True] / totals[False]
    verdict = "met" if ratio <= LIMIT else "NOT MET"
    print(f"\nprofiling: {totals[True] * 1e3:.0f} ms recorded, {totals[False] * 1e3:.0f} ms not")
    print(f"Target: time, at most {LIMIT} x not recorded: {verdict} ({ratio:.3f})")
    return iter(())

"""TPC-H at scale 1 with every query recorded, as it is by default, and with none.

As a program, this runs one side. Usage: python -m bench.profiling true|false THREADS REPEATS
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator

from bench import suites
from bench.contest import Contest, Goal, python
from bench.engines import TAILRACE, Settings
from bench.targets import seconds

UNRECORDED = f"{TAILRACE}, not recorded"


def contests(settings: Settings) -> Iterator[Contest]:
    commands = {
        who: python("bench.profiling", on, settings.threads, settings.repeats)
        for who, on in ((TAILRACE, "true"), (UNRECORDED, "false"))
    }
    goals = [Goal("time", seconds, 1.02, UNRECORDED)]
    yield Contest("profiling", dict(commands), goals, repeats=dict.fromkeys(commands, 1))


def timed(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main(on: str, threads: str, repeats: str) -> None:
    """Add up each query's best time, since medians differ by more than is to be measured."""
    commands = [
        [os.environ["TAILRACE_BINARY"], "sql", f"SET profiling = {on}; {query.sql}", "--format=csv"]
        + [f"--threads={threads}"]
        + [f"--table={name}={path}" for name, path in query.tables.items()]
        for query in suites.tpch("1")
    ]
    rounds = [[timed(command) for command in commands] for _ in range(int(repeats))]
    print(json.dumps({"seconds": sum(map(min, zip(*rounds, strict=True)))}))


if __name__ == "__main__":
    main(*sys.argv[1:])

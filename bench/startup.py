"""`select 1` from the command line, against DuckDB's own executable.

Each takes milliseconds, which a contest is too coarse to measure. So the two take many turns here,
and there is no contest to hand out.
"""

import importlib.metadata
import importlib.resources
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

from bench.contest import Contest, Goal, verdict
from bench.engines import BINARY, TAILRACE, Cost, Settings
from bench.report import print_line
from bench.targets import seconds

TURNS_PER_REPEAT = 40
GOAL = Goal("time", seconds, 1, "duckdb")


def timed(command: list[str]) -> float:
    start = time.perf_counter()
    output = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)
    took = time.perf_counter() - start
    if "1" not in output.split():
        sys.exit(f"{command[0]} answered {output!r}")
    return took


def contests(settings: Settings) -> Iterator[Contest]:
    # The package also installs a script of this name, which would add Python's start-up.
    duckdb = importlib.resources.files("duckdb_cli") / "duckdb"
    commands = {
        TAILRACE: [BINARY, "sql", "select 1"],
        "duckdb": [str(duckdb), "-c", "select 1"],
    }
    times: dict[str, list[float]] = {who: [] for who in commands}
    for turn in range(TURNS_PER_REPEAT * settings.repeats):
        for who in sorted(commands, reverse=turn % 2 == 1):
            times[who].append(timed(commands[who]))
    costs = {who: Cost(statistics.median(times[who]), peak=0) for who in commands}
    print(f"\nDuckDB's command line is {importlib.metadata.version('duckdb-cli')}.")
    print_line("startup", ["ms", "least"])
    for who, cost in costs.items():
        print_line(who, [f"{cost.seconds * 1e3:.1f}", f"{min(times[who]) * 1e3:.1f}"])
    print(f"Target: {GOAL.what}, at most {GOAL.limit} x {GOAL.peer}: {verdict(GOAL, costs)}")
    return iter(())

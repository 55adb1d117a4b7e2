"""How the time of all of TPC-H grows from scale 1 to scale 10, with no memory limit."""

from collections.abc import Iterator

from bench.contest import Contest, Goal
from bench.engines import BINARY, TAILRACE, Settings
from bench.suites import generated, tpch
from bench.targets import seconds

SMALL, LARGE = f"{TAILRACE}, scale 1", f"{TAILRACE}, scale 10"


def command(scale: str, threads: int) -> list[object]:
    """Return the command that runs all 22 queries."""
    data = generated("tpch", scale)
    tables = [f"--table={file.stem}={file}" for file in data.glob("*.parquet")]
    sql = ";\n".join(query.sql for query in tpch(scale))
    return [BINARY, "sql", sql, "--format=csv", f"--threads={threads}", *tables]


def contests(settings: Settings) -> Iterator[Contest]:
    yield Contest(
        "tpch",
        {SMALL: command("1", settings.threads), LARGE: command("10", settings.threads)},
        [Goal("time at scale 10", seconds, 12, SMALL, of=LARGE)],
        repeats={LARGE: 3},
    )

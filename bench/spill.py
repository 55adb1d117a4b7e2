"""A sort, a join, a group-by and a window, each over twenty times the memory limit.

As a program, this runs one of them in DuckDB. Usage: python -m bench.spill NAME THREADS LIMIT
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence

from bench.contest import Contest, Goal, python
from bench.engines import BINARY, TAILRACE, Settings
from bench.peers import duckdb
from bench.report import MIB
from bench.suites import ROOT
from bench.targets import peak, seconds

LIMIT = 192 * MIB
# DuckDB runs out of memory on most of these under the same limit, and so also gets a larger one.
ROOMY = "duckdb, twice the limit"
UNLIMITED = f"{TAILRACE}, no limit"

# A row has four integers and 80 bytes of text. Both parent and name are unique, and in no order.
ROW_BYTES = 4 * 8 + 24 + 56
ROWS = 20 * LIMIT // ROW_BYTES + 1
EVENTS = ROOT / f".cache/spill/events-{ROWS}.parquet"
MAKE_EVENTS = f"""
    SELECT i AS id, i * 2654435761 % {ROWS} AS parent, (hash(i) % 100000)::BIGINT AS account,
        (hash(i, 1) % 1000000)::BIGINT AS amount,
        'customer' || 1000000000000000 + i * 2654435761 % 8999999999999999 AS name,
        'order ' || 100000000 + hash(i, 2) % 900000000 || ' was sent to depot ' || 100 + i % 877
            || ', and came on time.' AS note
    FROM range({ROWS}) t(i)
"""

# Each gives the same six columns and a number n, which depends on the whole of its work.
QUERIES = {
    "sort": "SELECT *, row_number() OVER () AS n FROM (FROM events ORDER BY amount, parent)",
    "join": """
        SELECT a.id, a.parent, a.account, b.amount, a.name, b.note, b.amount AS n
        FROM events a JOIN events b ON a.parent = b.id""",
    "group": """
        SELECT min(id) AS id, max(parent) AS parent, max(account) AS account, sum(amount) AS amount,
            name, note, count(*) AS n
        FROM events GROUP BY name, note""",
    "window": """
        SELECT *, sum(amount) OVER (PARTITION BY account ORDER BY parent) AS n FROM events""",
}


def summary(name: str) -> str:
    """Return a query whose one value checks every column of the named one."""
    return f"""
        SELECT concat_ws(' ', count(*), sum(n % 1009 * (id % 1013)), sum(parent), sum(account),
            sum(amount), max(name), max(note)) AS answer
        FROM ({QUERIES[name]})"""


def make_events(threads: int) -> None:
    if not EVENTS.exists():
        EVENTS.parent.mkdir(parents=True, exist_ok=True)
        staged = EVENTS.with_stem("staged")
        with duckdb.open_database({}, threads) as db:
            db.execute(f"COPY ({MAKE_EVENTS}) TO '{staged}'")
        staged.rename(EVENTS)


def contests(settings: Settings) -> Iterator[Contest]:
    make_events(settings.threads)
    goals = [
        Goal("time", seconds, 1, "duckdb"),
        Goal("time", seconds, 1, ROOMY),
        Goal("time", seconds, 2.5, UNLIMITED),
        Goal("resident memory, at most 1.25 x limit + 48 MiB", peak, 1.25 * LIMIT + 48 * MIB, None),
    ]
    for name in QUERIES:
        tailrace = [BINARY, "sql", summary(name), "--format=jsonl"]
        tailrace += [f"--table=events={EVENTS}", f"--threads={settings.threads}"]
        commands: dict[str, Sequence[object]] = {
            TAILRACE: [*tailrace, f"--memory-limit={LIMIT // MIB}MiB"],
            "duckdb": python("bench.spill", name, settings.threads, LIMIT),
            ROOMY: python("bench.spill", name, settings.threads, 2 * LIMIT),
            UNLIMITED: tailrace,
        }
        yield Contest(name, commands, goals, repeats=dict.fromkeys(commands, 1))


def main(name: str, threads: str, limit: str) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        duckdb.open_database({"events": EVENTS}, int(threads)) as db,
    ):
        db.execute(f"SET memory_limit = '{limit}B'; SET temp_directory = '{scratch}'")
        start = time.perf_counter()
        [(answer,)] = db.execute(summary(name)).fetchall()
        print(json.dumps({"seconds": time.perf_counter() - start, "answer": answer}))


if __name__ == "__main__":
    main(*sys.argv[1:])

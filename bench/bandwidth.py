"""Scans and simple aggregates of TPC-H's lineitem, beside the speeds of the codec and of memory.

The bytes of a query are those of its columns' Parquet pages, decompressed but still encoded. The
codec's speed is that of Tailrace's Snappy decoder alone on the same pages, with as many threads.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator

from bench import trial
from bench.contest import Contest
from bench.engines import TAILRACE, Settings
from bench.report import brief, print_line
from bench.suites import ROOT, Query, generated

ENGINES = [TAILRACE, "duckdb"]

# Statistics can answer none of these, and rule out no page.
QUERIES = {
    "sum of one column": "SELECT sum(l_extendedprice) FROM lineitem",
    "sums of four columns": """
        SELECT sum(l_orderkey), sum(l_partkey), sum(l_suppkey), sum(l_quantity) FROM lineitem""",
    "count with a filter": "SELECT count(*) FROM lineitem WHERE l_shipdate < DATE '1995-01-01'",
    "sum in three groups": "SELECT l_returnflag, sum(l_quantity) FROM lineitem GROUP BY 1",
    "search in text": "SELECT count(*) FROM lineitem WHERE l_comment LIKE '%special%'",
}


def ceilings(query: Query, threads: int) -> dict[str, float]:
    command = [ROOT / ".cache/bin/ceilings", threads, query.tables["lineitem"]]
    command += re.findall(r"\bl_\w+", query.sql)
    return dict(json.loads(subprocess.check_output(list(map(str, command)))))


def contests(settings: Settings) -> Iterator[Contest]:
    """Print the table. There is no target, and so no contest to hand out."""
    tables = {"lineitem": generated("tpch", "1") / "lineitem.parquet"}
    print()
    print_line("", ["MB", *["GB/s"] * (len(ENGINES) + 2)])
    print_line("bandwidth", ["", *ENGINES, "codec", "memory"])
    for name, sql in QUERIES.items():
        query = Query(name, sql, tables, None)
        outcome = trial.run_as_given(query, ENGINES, settings)
        for engine, why in outcome.failures.items():
            sys.exit(brief(f"{name}: {engine} FAILED: {why}"))
        found = ceilings(query, settings.threads)
        speeds = [found["bytes"] / outcome.costs[engine].seconds for engine in ENGINES]
        speeds += [found["codec"], found["memory"]]
        print_line(name, [f"{found['bytes'] / 1e6:.0f}", *(f"{s / 1e9:.2f}" for s in speeds)])
    return iter(())

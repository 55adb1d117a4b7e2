"""The suites: for each its queries, the peers that can run them, and the targets that apply."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bench import files, s3, suites
from bench.engines import PEERS
from bench.suites import Query
from bench.targets import Target, peak, peak_over_idle, seconds, size


@dataclass(frozen=True)
class Suite:
    queries: Callable[[str], list[Query]]  # Given the scale.
    targets: list[Target]
    peers: list[str] = field(default_factory=PEERS.copy)


DUCKDB_MEAN_TIME = Target("time, geometric mean", "duckdb", seconds, 1.25, of_mean=True)
QUERY_TARGETS = [
    DUCKDB_MEAN_TIME,
    Target("time, geometric mean", "daft", seconds, 0.5, of_mean=True),
    Target("time, every query", "duckdb", seconds, 2.5),
    Target("peak memory, every query", "duckdb", peak, 2),
    Target("peak memory less idle Python, every query", "duckdb", peak_over_idle, 2),
]
DUCKDB_TIME = Target("time, every query", "duckdb", seconds, 1)

SUITES = {
    "tpch": Suite(suites.tpch, QUERY_TARGETS),
    "tpcds": Suite(
        suites.tpcds,
        [DUCKDB_MEAN_TIME, Target("time, every query", "duckdb", seconds, 4)],
        ["duckdb"],
    ),
    "h2o": Suite(suites.h2o, QUERY_TARGETS),
    "clicks": Suite(suites.clicks, QUERY_TARGETS),
    "shapes": Suite(suites.shapes, QUERY_TARGETS),
    "read": Suite(files.read, [DUCKDB_TIME], ["duckdb"]),
    "write": Suite(
        files.write, [DUCKDB_TIME, Target("size of the file", "duckdb", size, 1.1)], ["duckdb"]
    ),
    # DuckDB would have to download an extension to read from S3.
    "s3": Suite(s3.queries, [Target("time, every query", "daft", seconds, 1)], ["daft", "polars"]),
}

# The suites of bench.contest. Each module has contests(settings), and is imported only to run.
CONTESTS = {
    "python": "bench.interop",
    "udf": "bench.udfs",
    "transforms": "bench.transforms",
    "images": "bench.images",
    "spill": "bench.spill",
    "growth": "bench.growth",
    "ray": "bench.ray",
    "profiling": "bench.profiling",
}

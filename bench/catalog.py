"""The suites: for each its queries, the peers that can run them, and the targets that apply."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bench import files, s3, suites
from bench.engines import PEERS, TIMEOUT
from bench.suites import Query
from bench.targets import Target, peak, peak_over_idle, seconds, size


@dataclass(frozen=True)
class Suite:
    queries: Callable[[str], list[Query]]  # Given the scale.
    targets: list[Target]
    peers: list[str] = field(default_factory=PEERS.copy)
    timeout: int = TIMEOUT


FASTEST = ["duckdb", "polars"]
MEAN_TIME = Target("time", FASTEST, seconds, 1, of_mean=True)
DUCKDB_TIME = Target("time", ["duckdb"], seconds, 1)
DAFT_TIME = Target("time", ["daft"], seconds, 0.33, of_mean=True)
MEMORY = Target("peak memory", ["duckdb"], peak, 1.25)
MEMORY_OVER_IDLE = Target("peak memory less idle Python", ["duckdb"], peak_over_idle, 2)

SUITES = {
    "tpch": Suite(
        suites.tpch,
        [
            Target("time", FASTEST, seconds, 0.8, of_mean=True),
            Target("time", FASTEST, seconds, 1.5),
            DAFT_TIME,
            MEMORY,
            MEMORY_OVER_IDLE,
        ],
    ),
    "tpcds": Suite(
        suites.tpcds,
        [MEAN_TIME, Target("time", ["duckdb"], seconds, 4), DAFT_TIME, MEMORY],
        timeout=30,  # Polars and Daft would take far longer over some, where they can run them.
    ),
    "h2o": Suite(suites.h2o, [MEAN_TIME, DAFT_TIME, MEMORY]),
    "clicks": Suite(suites.clicks, [MEAN_TIME, DAFT_TIME, MEMORY]),
    "shapes": Suite(
        suites.shapes,
        [
            Target("time", ["duckdb"], seconds, 1.25, of_mean=True),
            Target("time", ["duckdb"], seconds, 2.5),
            Target("time", ["daft"], seconds, 0.5, of_mean=True),
            Target("peak memory", ["duckdb"], peak, 2),
            MEMORY_OVER_IDLE,
        ],
    ),
    "read": Suite(files.read, [DUCKDB_TIME], ["duckdb"]),
    "write": Suite(
        files.write, [DUCKDB_TIME, Target("size of the file", ["duckdb"], size, 1.1)], ["duckdb"]
    ),
    # DuckDB would have to download an extension to read from S3.
    "s3": Suite(s3.queries, [Target("time", ["daft"], seconds, 1)], ["daft", "polars"]),
}

# The suites of bench.contest. Each module has contests(settings), and is imported only to run.
CONTESTS = {
    "startup": "bench.startup",
    "bandwidth": "bench.bandwidth",
    "python": "bench.interop",
    "udf": "bench.udfs",
    "transforms": "bench.transforms",
    "images": "bench.images",
    "spill": "bench.spill",
    "growth": "bench.growth",
    "ray": "bench.ray",
    "profiling": "bench.profiling",
}

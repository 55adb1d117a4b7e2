"""The queries to run, and the files they read."""

import re
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).parent.parent

Stage = Callable[[dict[str, Path]], AbstractContextManager[dict[str, str]]]
"""Puts tables where the timed engines are to read them, and gives their paths or URLs."""


def in_place(tables: dict[str, Path]) -> AbstractContextManager[dict[str, str]]:
    return nullcontext({name: str(path) for name, path in tables.items()})


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    tables: dict[str, Path]
    answer: Path | None  # The reference answer as CSV. Without one, DuckDB's is taken.
    stage: Stage = in_place
    # If set, what is timed is writing this table to a Parquet file. DuckDB then runs the query on
    # that file, to check it.
    copies: str | None = None
    on_doubles: bool = True  # Whether to run again on doubles if a peer refuses the decimals.


def read_queries(texts: Path, data: Path, answers: Path | None = None) -> list[Query]:
    """Read each .sql file in texts, and give it the Parquet files in data that it names."""
    queries = []
    for path in sorted(texts.glob("*.sql")):
        sql = path.read_text().strip().removesuffix(";")
        words = set(re.findall(r"\w+", sql))
        tables = {file.stem: file for file in data.glob("*.parquet") if file.stem in words}
        answer = answers / f"{path.stem}.csv" if answers else None
        queries.append(Query(path.stem, sql, tables, answer))
    return queries


def generated(benchmark: str, scale: str) -> Path:
    """Return the directory of a benchmark's data, and first make it if it is missing."""
    target = f".cache/{benchmark}/sf{scale}"
    if not (ROOT / target).exists():
        subprocess.run(["make", target], cwd=ROOT, check=True)
    return ROOT / target


def tpch_directory(scale: str) -> Path:
    return ROOT / f".cache/tpch/sf{scale}"


def tpch(scale: str) -> list[Query]:
    """The 22 TPC-H queries as written."""
    data = tpch_directory(scale)
    return read_queries(data / "queries", data, data / "answers")


def tpcds(scale: str) -> list[Query]:
    """The 99 TPC-DS queries as written, named d01 to d99 to tell them from TPC-H's.

    Polars and Daft are compared on those that they answer rightly. None is run again on doubles,
    where the order of a sum would decide ranks and ties.
    """
    data = generated("tpcds", scale)
    queries = read_queries(data / "queries", data)
    return [replace(q, name=f"d{q.name[1:]}", on_doubles=False) for q in queries]


def shapes(scale: str) -> list[Query]:
    """Queries unlike TPC-H's on its files, to show tuning that is specific to the benchmark."""
    return read_queries(ROOT / "bench/shapes", tpch_directory(scale))


def h2o(scale: str) -> list[Query]:
    """The group-by and join questions of h2o's db-benchmark, over 10 million rows at scale 1.

    Some give millions of rows, and printing those is not what is to be measured. So for every
    engine each question is inside an aggregate that uses all its columns, and that row is checked.
    """
    return read_queries(ROOT / "bench/h2o", generated("h2o", scale))


def clicks(scale: str) -> list[Query]:
    """Queries in the style of ClickBench, over 5 million generated page views at scale 1.

    This is not ClickBench: both data and texts are our own, so its figures cannot be compared.
    """
    return read_queries(ROOT / "bench/clicks", generated("clicks", scale))

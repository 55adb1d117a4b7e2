"""Suites that read TPC-H's lineitem as text, and write it as Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench.peers import duckdb
from bench.suites import Query, tpch_directory

# Uses every field of every row, so that no engine can leave one unparsed or unwritten.
EVERY_COLUMN = """
    SELECT count(*), sum(l_orderkey), sum(l_partkey), sum(l_suppkey), sum(l_linenumber),
        sum(l_quantity::DOUBLE), sum(l_extendedprice::DOUBLE), sum(l_discount::DOUBLE),
        sum(l_tax::DOUBLE), max(l_returnflag), max(l_linestatus),
        max(l_shipdate), max(l_commitdate), max(l_receiptdate),
        sum(length(l_shipinstruct)), sum(length(l_shipmode)), sum(length(l_comment))
    FROM lineitem
"""

FEW_COLUMNS = """
    SELECT count(*), sum(l_extendedprice::DOUBLE) FROM lineitem
    WHERE l_shipdate::DATE < DATE '1993-01-01'
"""


def read(scale: str) -> list[Query]:
    """Every column of lineitem and then a few, from CSV and JSON lines, with types inferred."""
    tables = {"lineitem": tpch_directory(scale) / "lineitem.parquet"}
    return [
        Query(name + variant, sql, tables, None, stage=partial(as_text, f".{name}"))
        for name in ("csv", "jsonl")
        for variant, sql in (("", EVERY_COLUMN), ("_narrow", FEW_COLUMNS))
    ]


def write(scale: str) -> list[Query]:
    """All of lineitem, from Parquet to Parquet, with each engine's default settings."""
    tables = {"lineitem": tpch_directory(scale) / "lineitem.parquet"}
    return [Query("parquet", EVERY_COLUMN, tables, None, copies="lineitem")]


@contextmanager
def as_text(suffix: str, tables: dict[str, Path]) -> Iterator[dict[str, str]]:
    yield {name: str(copy_as_text(path, suffix)) for name, path in tables.items()}


def copy_as_text(source: Path, suffix: str) -> Path:
    copy = source.parent / "text" / source.with_suffix(suffix).name
    if not copy.exists():
        copy.parent.mkdir(exist_ok=True)
        staged = copy.with_stem("staged")
        with duckdb.open_database({"source": source}, threads=1) as db:
            db.execute(f"COPY source TO '{staged}' (FORMAT {suffix[1:].removesuffix('l')})")
        staged.rename(copy)
    return copy

"""What DuckDB provides to the benchmark when it is not being timed."""

import dataclasses
import re
import tempfile
from pathlib import Path

from bench.answers import Answer, Kind, order_columns, read_csv
from bench.peers import duckdb
from bench.suites import Query


def answer(query: Query, threads: int) -> Answer:
    """Return the query's reference answer or, if it has none, DuckDB's."""
    columns = describe(query.sql, query.tables)
    if query.answer:
        rows = read_csv(query.answer)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            result = Path(scratch, "answer.csv")
            duckdb.connect(query.tables, threads)(query.sql, result)
            rows = read_csv(result)
    order = order_columns(query.sql, [name.lower() for name, _ in columns])
    return Answer(rows, [kind_of(sql_type) for _, sql_type in columns], order)


def describe(sql: str, tables: dict[str, Path]) -> list[tuple[str, str]]:
    """Return the name and type of each column of a query's result."""
    with duckdb.open_database(tables, threads=1) as db:
        return [(name, sql_type) for name, sql_type, *_ in db.execute(f"DESCRIBE {sql}").fetchall()]


def kind_of(sql_type: str) -> Kind:
    if sql_type in ("DOUBLE", "FLOAT"):
        return Kind.FLOAT
    if sql_type == "TIMESTAMP":
        return Kind.TIMESTAMP
    return Kind.EXACT if re.fullmatch(r"DECIMAL\(.*\)|\w*INT(EGER)?", sql_type) else Kind.TEXT


def on_doubles(query: Query, threads: int) -> Query:
    """Return the same query over copies of its files that have doubles in place of decimals."""
    tables = {name: copy_with_doubles(path, threads) for name, path in query.tables.items()}
    return dataclasses.replace(query, tables=tables, answer=None)


def copy_with_doubles(source: Path, threads: int) -> Path:
    copy = source.parent / "doubles" / source.name
    if not copy.exists():
        copy.parent.mkdir(exist_ok=True)
        tables = {"source": source}
        columns = ", ".join(
            f'"{name}"::DOUBLE AS "{name}"' if sql_type.startswith("DECIMAL") else f'"{name}"'
            for name, sql_type in describe("FROM source", tables)
        )
        staged = copy.with_suffix(".staged")
        with duckdb.open_database(tables, threads) as db:
            db.execute(f"COPY (SELECT {columns} FROM source) TO '{staged}' (FORMAT parquet)")
        staged.rename(copy)
    return copy

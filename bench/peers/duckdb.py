"""DuckDB, with its caches of file contents and Parquet footers off."""

from pathlib import Path

import duckdb

from bench.peers import Run, Tables


def open_database(tables: Tables, threads: int) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(config={"threads": threads, "autoinstall_known_extensions": False})
    db.execute("SET enable_external_file_cache = false")
    db.execute("SET parquet_metadata_cache = false")
    db.execute("SET enable_progress_bar = false")
    db.execute("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
    for name, path in tables.items():
        db.execute(f"CREATE VIEW {name} AS FROM '{path}'")
    return db


def connect(tables: Tables, threads: int) -> Run:
    db = open_database(tables, threads)

    def run(sql: str, result: Path) -> None:
        db.execute(f"COPY ({sql}) TO '{result}'")

    return run

"""Polars, through its SQL front end and with its default engine."""

from pathlib import Path

import polars

from bench.peers import Run


def connect(tables: dict[str, Path], threads: int) -> Run:
    if polars.thread_pool_size() != threads:
        raise RuntimeError("Polars did not take its thread count from POLARS_MAX_THREADS")

    def run(sql: str, result: Path) -> None:
        scans = {name: polars.scan_parquet(path) for name, path in tables.items()}
        polars.SQLContext(scans).execute(sql).collect().write_csv(result)

    return run

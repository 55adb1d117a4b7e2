"""Polars, through its SQL front end and with its default engine."""

import os
from pathlib import Path

import polars

from bench.peers import Run, Tables


def connect(tables: Tables, threads: int) -> Run:
    if polars.thread_pool_size() != threads:
        raise RuntimeError("Polars did not take its thread count from POLARS_MAX_THREADS")
    options = None
    if any(str(path).startswith("s3://") for path in tables.values()):
        names = ("AWS_ENDPOINT_URL", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
        options = {name.lower(): os.environ[name] for name in names} | {"aws_allow_http": "true"}

    def run(sql: str, result: Path) -> None:
        scans = {
            name: polars.scan_parquet(path, storage_options=options)
            for name, path in tables.items()
        }
        polars.SQLContext(scans).execute(sql).collect().write_csv(result)

    return run

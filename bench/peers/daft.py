"""Daft, through its SQL front end and with its native runner."""

import os
from pathlib import Path

import daft
import pyarrow.csv

from bench.peers import Run, Tables


def connect(tables: Tables, threads: int) -> Run:
    daft.set_runner_native(num_threads=threads)
    io_config = None
    if any(str(path).startswith("s3://") for path in tables.values()):
        s3 = daft.io.S3Config(
            endpoint_url=os.environ["AWS_ENDPOINT_URL"],
            region_name=os.environ["AWS_REGION"],
            key_id=os.environ["AWS_ACCESS_KEY_ID"],
            access_key=os.environ["AWS_SECRET_ACCESS_KEY"],
            use_ssl=False,
        )
        io_config = daft.io.IOConfig(s3=s3)

    def run(sql: str, result: Path) -> None:
        scans = {
            name: daft.read_parquet(str(path), io_config=io_config) for name, path in tables.items()
        }
        pyarrow.csv.write_csv(daft.sql(sql, register_globals=False, **scans).to_arrow(), result)

    return run

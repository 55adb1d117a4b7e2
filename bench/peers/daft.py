"""Daft, through its SQL front end and with its native runner."""

from pathlib import Path

import daft
import pyarrow.csv

from bench.peers import Run


def connect(tables: dict[str, Path], threads: int) -> Run:
    daft.set_runner_native(num_threads=threads)

    def run(sql: str, result: Path) -> None:
        scans = {name: daft.read_parquet(str(path)) for name, path in tables.items()}
        pyarrow.csv.write_csv(daft.sql(sql, register_globals=False, **scans).to_arrow(), result)

    return run

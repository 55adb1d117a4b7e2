"""Writes the TPC-H tables, queries and answers. Usage: generate_tpch SCALE DIRECTORY."""

import csv
import sys
import tempfile
from pathlib import Path

import duckdb


def generate(scale: float, directory: Path) -> None:
    """Fill a new directory with TABLE.parquet, queries/qNN.sql and answers/qNN.csv."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    answers = db.execute(
        "SELECT query_nr, query, answer FROM tpch_queries() JOIN tpch_answers() USING (query_nr)"
        " WHERE scale_factor = ?",
        [scale],
    ).fetchall()
    if not answers:
        sys.exit(f"TPC-H has no reference answers at scale {scale}: choose 0.01, 0.1 or 1")

    (directory / "queries").mkdir(parents=True)
    (directory / "answers").mkdir()
    for number, query, answer in answers:
        (directory / f"queries/q{number:02}.sql").write_text(query)
        with (directory / f"answers/q{number:02}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(map(fields, answer.splitlines()))

    db.execute(f"CALL dbgen(sf = {scale})")
    for (table,) in db.execute("SHOW TABLES").fetchall():
        db.execute(f"COPY {table} TO '{directory / table}.parquet'")


def fields(line: str) -> list[str]:
    """Split a line of a reference answer, giving an empty field for NULL."""
    return ["" if field == "NULL" else field for field in line.split("|")]


def main(scale: str, destination: Path) -> None:
    """Generate beside the destination and rename, so that it is either whole or absent."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        staged = Path(scratch, "staged")
        generate(float(scale), staged)
        staged.rename(destination)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))

"""Writes a benchmark's data. Usage: generate tpch|tpcds|h2o|clicks SCALE DIRECTORY."""

import csv
import sys
import tempfile
from pathlib import Path

import duckdb

SCRIPTS = Path(__file__).with_name("tables")


def tpch(db: duckdb.DuckDBPyConnection, scale: float, directory: Path) -> None:
    """Make the tables, and write queries/qNN.sql and answers/qNN.csv."""
    db.execute(f"CALL dbgen(sf = {scale})")
    known = "SELECT query_nr, answer FROM tpch_answers() WHERE scale_factor = ?"
    answers = dict(db.execute(known, [scale]).fetchall())
    (directory / "answers").mkdir()
    for number, query in db.execute("SELECT query_nr, query FROM tpch_queries()").fetchall():
        (directory / f"queries/q{number:02}.sql").write_text(query)
        path = directory / f"answers/q{number:02}.csv"
        if number not in answers:  # Only scales 0.01, 0.1 and 1 come with reference answers.
            db.sql(query).write_csv(str(path))
            continue
        with path.open("w", newline="") as file:
            lines = answers[number].splitlines()
            csv.writer(file, lineterminator="\n").writerows(map(fields, lines))


def tpcds(db: duckdb.DuckDBPyConnection, scale: float, directory: Path) -> None:
    """Make the tables, and write queries/qNN.sql."""
    for number, query in db.execute("SELECT query_nr, query FROM tpcds_queries()").fetchall():
        # One query calls a table AT, which later releases of DuckDB reserve.
        (directory / f"queries/q{number:02}.sql").write_text(query.replace(") AT,", ') "AT",'))
    db.execute(f"CALL dsdgen(sf = {scale})")


def seeded(db: duckdb.DuckDBPyConnection, scale: float, benchmark: str) -> None:
    """Make the tables that one of our own scripts defines."""
    db.execute(f"SET VARIABLE scale = {scale}")
    for script in ("random", benchmark):
        db.execute((SCRIPTS / f"{script}.sql").read_text(encoding="utf-8"))


def generate(benchmark: str, scale: float, directory: Path) -> None:
    """Fill a new directory with a benchmark's texts, and with TABLE.parquet for each table."""
    config = {"autoinstall_known_extensions": False, "memory_limit": "4GB"}
    db = duckdb.connect(directory.with_name("generated.duckdb"), config=config)
    directory.mkdir()
    if tpc := {"tpch": tpch, "tpcds": tpcds}.get(benchmark):
        (directory / "queries").mkdir()
        tpc(db, scale, directory)
    else:
        seeded(db, scale, benchmark)
    for (table,) in db.execute("SHOW TABLES").fetchall():
        db.execute(f"COPY {table} TO '{directory / table}.parquet'")


def fields(line: str) -> list[str]:
    """Split a line of a reference answer, giving an empty field for NULL."""
    return ["" if field == "NULL" else field for field in line.split("|")]


def main(benchmark: str, scale: str, destination: Path) -> None:
    """Generate beside the destination and rename, so that it is either whole or absent."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        staged = Path(scratch, "staged")
        generate(benchmark, float(scale), staged)
        staged.rename(destination)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))

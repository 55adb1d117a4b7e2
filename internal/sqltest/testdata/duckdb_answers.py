"""Runs the statements in a JSON file, and prints a JSON list of their answers as text."""

import json
import sys
from pathlib import Path

import duckdb


def answer(db: duckdb.DuckDBPyConnection, statement: str) -> dict[str, object]:
    """Run a statement. A table keeps the order of a query's rows while they are cast to text."""
    try:
        # A PIVOT that must find its values is several statements in one.
        queries = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)
        if db.extract_statements(statement)[-1].type not in queries:
            db.execute(statement)
            return {}
        relation = db.sql(statement)
        db.execute(f"CREATE OR REPLACE TEMP TABLE answer AS {statement}")
        rows = db.execute("SELECT COLUMNS(*)::VARCHAR FROM answer").fetchall()
    except duckdb.Error as error:
        return {"Error": str(error)}
    return {"Names": relation.columns, "Types": list(map(str, relation.types)), "Rows": rows}


def write_tables(db: duckdb.DuckDBPyConnection, directory: Path) -> None:
    """Write each table as Parquet in about four row groups."""
    tables = db.execute(
        "SELECT table_name, estimated_size FROM duckdb_tables() WHERE NOT temporary"
    )
    for table, rows in tables.fetchall():
        size = rows // 4 + 1
        # A row group ends only where a chunk does, and each branch of a union starts a chunk.
        parts = " UNION ALL ".join(f"FROM {table} WHERE rowid // {size} = {i}" for i in range(4))
        db.execute(f"COPY ({parts}) TO '{directory / table}.parquet' (ROW_GROUP_SIZE {size})")


def main(statements: str, directory: str = "") -> None:
    """Answer the statements, then write the tables they made to the directory, if there is one."""
    db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    db.execute("SET default_null_order = 'nulls_last_on_asc_first_on_desc'; SET TimeZone = 'UTC'")
    json.dump([answer(db, s) for s in json.loads(Path(statements).read_text())], sys.stdout)
    if directory:
        write_tables(db, Path(directory))


if __name__ == "__main__":
    main(*sys.argv[1:])

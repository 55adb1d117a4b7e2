"""The engines that Tailrace is compared with: a module for each, named as its Python package.

A module has `connect(tables, threads) -> Run`. Neither importing it nor connecting is timed, so
whatever reads the files belongs in the `Run`, which must keep nothing from one call to the next.
"""

from collections.abc import Callable, Mapping
from pathlib import Path

Run = Callable[[str, Path], None]
"""Runs a query and writes its result as CSV with a header. DuckDB goes by the file's name."""

Tables = Mapping[str, Path | str]
"""The path or URL of each table."""

"""Tables of references to files."""

from tailrace.dataframe import DataFrame
from tailrace.expression import col
from tailrace.functions.files import file
from tailrace.io._config import IOConfig, Paths
from tailrace.io._readers import from_glob_path


def from_files(path: Paths, io_config: IOConfig | None = None) -> DataFrame:
    """List files as a column of references, named file."""
    return from_glob_path(path, io_config).select(file(col("path"), io_config).alias("file"))
